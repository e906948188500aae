//! The slate: a cache line that two ranks both write, to swap tiny messages in a collective.
//!
//! Through the queues, a message moves a line twice: away from the rank that polls it, and back.
//! A rank that has just read the slate holds its line, and writes its next message there for free.
//!
//! A memo on the slate is only an early copy of an envelope, which goes into the queue as well and
//! keeps its number. So a memo may be overwritten or overlooked, and matching, sleep and diagnosis
//! need know nothing of it. While the receiver reads only memos, the queue's lines stay with the
//! sender and cost nothing either.

use crate::communicator::{Context, Destination, Label, Pattern, Rank};
use crate::envelope::{Envelope, Kind};
use crate::trace::Step;
use crate::{Data, Fabric, Runtime};

/// The bits of an envelope's number that a heading has room for.
const NUMBER_BITS: u32 = 24;
/// How many looks at the slate there are to each look at the queue, which takes the queue's line
/// from the sender.
const LOOKS: u32 = 32;

/// The copy of an envelope.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memo {
    /// Which envelope it is, and all that it says. Zero is none.
    pub heading: u64,
    pub payload: u64,
}

/// From the top: the number, the tag without its sequence, the context, the size, and a one.
#[inline(always)]
fn heading(number: u32, label: Label, bytes: usize) -> u64 {
    let tag = label.tag as u32 >> Label::SEQUENCE.count_ones();
    let Context(context) = label.context();
    u64::from(number) << (64 - NUMBER_BITS)
        | u64::from(tag) << 19
        | u64::from(context) << 5
        | (bytes as u64) << 1
        | 1
}

/// Wipes this rank's memos now and then, as credit comes, so that none is left when its number
/// comes round again.
#[inline(always)]
pub(crate) fn age<F: Fabric>(fabric: &mut F, peer: Rank, old_credit: u32, new_credit: u32) {
    if (old_credit ^ new_credit) >> (NUMBER_BITS - 2) != 0 && fabric.is_at_hand(peer) {
        (0..2).for_each(|_| fabric.write_slate(peer, Memo::default()));
    }
}

impl<F: Fabric> Runtime<F> {
    /// Sends a tiny part of a blocking collective, and writes its memo on the slate. Returns false if it
    /// cannot enter the queue now.
    ///
    /// # Safety
    /// `data` is readable and tiny, and the peer is at hand.
    #[inline(always)]
    pub(crate) unsafe fn send_with_memo(&mut self, data: Data, to: Destination) -> bool {
        let mut envelope = Envelope::new(Kind::TINY, to.label, data.element, data.bytes);
        let (peer, fabric) = self.peer_and_fabric(to.peer);
        if !(peer.is_clear() && peer.outlet.has_room(fabric, to.peer, &envelope)) {
            return false;
        }
        // SAFETY: the caller vouches for `data`, and there is room.
        unsafe {
            envelope.set_tiny(data.address, data.bytes);
            let heading = heading(peer.outlet.number(), to.label, data.bytes);
            let payload = envelope.tiny();
            fabric.write_slate(to.peer, Memo { heading, payload });
            peer.outlet.write(fabric, to.peer, &envelope, data.address);
        }
        true
    }

    /// Waits a while for the memo of the peer's next message, with exactly this tag and size.
    /// Returns false if the message is still to be received.
    ///
    /// # Safety
    /// `data` is writable and tiny, and the peer is at hand.
    #[inline(always)]
    pub(crate) unsafe fn receive_memo(&mut self, data: Data, from: Pattern, tag: i32) -> bool {
        if !self.is_at_rest() {
            return false;
        }
        let (peer, fabric) = self.peer_and_fabric(from.peer);
        let label = Label { tag, ..from.label };
        let heading = heading(peer.inlet.number(), label, data.bytes);
        fabric.trace(Step::Poll);
        for look in 1..fabric.patience() {
            if let Some(payload) = fabric.read_slate(from.peer, heading) {
                let mut envelope = Envelope::new(Kind::TINY, label, data.element, data.bytes);
                envelope.replace_tiny(payload);
                // SAFETY: as the caller promises.
                unsafe { envelope.copy_tiny(data.address, data.bytes) };
                fabric.trace(Step::Taken(from.peer, envelope));
                peer.inlet.skip(fabric, from.peer, &envelope);
                return true;
            }
            if look % LOOKS == 0 && peer.inlet.peek(fabric, from.peer).is_some() {
                break;
            }
            fabric.spin();
        }
        false
    }
}
