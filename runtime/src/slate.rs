//! The slate: a cache line that two ranks both write, to answer each other's tiny messages.
//!
//! Through the queues, a message moves a line twice: away from the rank that polls it, and back.
//! A rank that has just read the slate holds its line, and writes its next message there for free.
//!
//! A memo on the slate is only an early copy of an envelope, which goes into the queue as well and
//! keeps its number. So a memo may be overwritten or overlooked, and matching, sleep and diagnosis
//! need know nothing of it.

use crate::communicator::{Destination, Label, Pattern, Rank};
use crate::envelope::{Envelope, Kind};
use crate::progress::Peer;
use crate::trace::Step;
use crate::{Data, Element, Fabric, Runtime};

/// The bits of an envelope's number that a heading has room for.
const NUMBER_BITS: u32 = 12;
/// How often a collective looks at the slate for each look at the queue. As long as it does not,
/// the queue's lines stay with the sender and cost nothing.
const LOOKS: u32 = 32;

/// The copy of an envelope.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memo {
    /// Which envelope it is, and all that it says. Zero is none.
    pub heading: u64,
    pub payload: u64,
}

/// From the top: the number, one more than the size, and the label without its source.
#[inline(always)]
fn heading(number: u32, label: Label, bytes: usize) -> u64 {
    let high = number << (32 - NUMBER_BITS) | (bytes as u32 + 1) << 16 | label.route >> 16;
    u64::from(high) << 32 | u64::from(label.tag as u32)
}

/// Wipes this rank's memos now and then, as credit comes, so that none is left when its number
/// comes round again.
#[inline(always)]
pub(crate) fn age<F: Fabric>(fabric: &mut F, peer: Rank, old_credit: u32, new_credit: u32) {
    const { assert!(F::GEOMETRY.queue_size <= 1 << (NUMBER_BITS - 2)) };
    if (old_credit ^ new_credit) >> (NUMBER_BITS - 2) != 0 && fabric.is_at_hand(peer) {
        (0..2).for_each(|_| fabric.write_slate(peer, Memo::default()));
    }
}

impl Peer {
    /// Copies a tiny envelope that is about to be sent to the slate, if this rank holds that.
    #[inline(always)]
    pub(crate) fn write_memo<F: Fabric>(&mut self, fabric: &mut F, to: Rank, envelope: &Envelope) {
        if F::TRAY_BYTES > 0 && core::mem::take(&mut self.holds_slate) {
            let heading = heading(self.outlet.number(), envelope.label(), envelope.bytes());
            let payload = envelope.tiny();
            fabric.write_slate(to, Memo { heading, payload });
        }
    }

    /// Receives the next message from the slate, if it is there with exactly this label and size.
    ///
    /// # Safety
    /// `data` is writable and tiny, the peer is at hand, and no earlier message or receive waits.
    #[inline(always)]
    pub(crate) unsafe fn take_memo<F: Fabric>(
        &mut self,
        fabric: &mut F,
        from: Pattern,
        data: Data,
    ) -> Option<Envelope> {
        self.holds_slate = true;
        let heading = heading(self.inlet.number(), from.label, data.bytes);
        let payload = fabric.read_slate(from.peer, heading)?;
        let mut envelope = Envelope::new(Kind::TINY, from.label, Element::U8, data.bytes);
        envelope.replace_tiny(payload);
        // SAFETY: as the caller promises.
        unsafe { envelope.copy_tiny(data.address, data.bytes) };
        fabric.trace(Step::Taken(from.peer, envelope));
        self.inlet.skip(fabric, from.peer, &envelope);
        Some(envelope)
    }
}

impl<F: Fabric> Runtime<F> {
    /// Sends a tiny part of a collective with a memo. Returns false if it cannot leave now.
    ///
    /// # Safety
    /// `data` is readable and tiny, and the peer is at hand.
    #[inline(always)]
    pub(crate) unsafe fn send_with_memo(&mut self, data: Data, to: Destination) -> bool {
        self.peer(to.peer).holds_slate = true;
        // SAFETY: as the caller promises.
        unsafe { self.send_at_once(data, to) }
    }

    /// Waits a while for the memo of a part of a collective, which has this tag. Returns false if
    /// the message is still to be received.
    ///
    /// # Safety
    /// `data` is writable and tiny, and the peer is at hand.
    #[inline(always)]
    pub(crate) unsafe fn receive_memo(&mut self, data: Data, mut from: Pattern, tag: i32) -> bool {
        if !self.is_at_rest() {
            return false;
        }
        let (peer, fabric) = self.peer_and_fabric(from.peer);
        from.label.tag = tag;
        fabric.trace(Step::Poll);
        for look in 1..fabric.patience() {
            // SAFETY: as the caller promises, and the rank is at rest.
            if unsafe { peer.take_memo(fabric, from, data) }.is_some() {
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
