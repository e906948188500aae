//! The status array: one quadword for each message whose sender waits to hear what became of it.
//!
//! An entry has one writer at a time. The sender writes it before the envelope leaves, the receiver
//! writes it once, and the sender touches it again only after it has seen that.

use super::{Channel, MESSAGE_IDS};
use crate::fabric::{Fabric, Offset, Order, Quad};
use crate::types::Rank;

/// The first word of an entry that waits for its receiver.
const OUTSTANDING: u32 = 1;

/// What a receiver writes into an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acknowledgement {
    /// The message has been matched or kept, and its buffer is free.
    Taken = 2,
    /// The message has been dropped at its sender's request.
    Cancelled = 3,
}

/// Names an entry of the sender's status array, by its distance in quadwords from the first. Only
/// [`StatusArray::take`] makes new ones, so the entry is a valid place in that sender's segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageId(i32);

impl MessageId {
    pub(super) const fn from_word(word: u32) -> Self {
        Self(word as i32)
    }

    pub(super) const fn to_word(self) -> u32 {
        self.0 as u32
    }

    fn at<F: Fabric>(entry: Offset) -> Self {
        Self((entry.0 - F::GEOMETRY.status_array().0) / Quad::BYTES as i32)
    }

    #[inline(always)]
    fn entry<F: Fabric>(self) -> Offset {
        Offset(F::GEOMETRY.status_array().0 + self.0 * Quad::BYTES as i32)
    }

    /// As the receiver: answers the channel's peer.
    ///
    /// # Safety
    /// The ID is that of a message from the peer, which has not been acknowledged yet.
    #[inline(always)]
    pub unsafe fn acknowledge<F: Fabric>(self, channel: &mut Channel<F>, answer: Acknowledgement) {
        let sender = channel.peer();
        // SAFETY: as the caller promises.
        unsafe { self.publish(channel.fabric, sender, answer) }
    }

    #[cfg_attr(spu, inline(never))]
    unsafe fn publish<F: Fabric>(self, fabric: &mut F, sender: Rank, answer: Acknowledgement) {
        let entry = [Quad([answer as u32, 0, 0, 0])];
        // SAFETY: the sender has given this rank the entry to write once.
        unsafe { fabric.publish(sender, self.entry::<F>(), entry, Order::Any) }
    }

    /// As the sender: what the receiver has answered, if anything.
    ///
    /// # Safety
    /// The ID is this rank's.
    #[inline(always)]
    pub unsafe fn acknowledgement<F: Fabric>(self, fabric: &mut F) -> Option<Acknowledgement> {
        // SAFETY: as the caller promises.
        match unsafe { fabric.load(self.entry::<F>()) }.0[0] {
            OUTSTANDING => None,
            word if word == Acknowledgement::Cancelled as u32 => Some(Acknowledgement::Cancelled),
            _ => Some(Acknowledgement::Taken),
        }
    }

    /// As the sender: what was noted for a message, or zero once it has been acknowledged.
    ///
    /// # Safety
    /// The ID is this rank's.
    pub(crate) unsafe fn note<F: Fabric>(self, fabric: &mut F) -> u64 {
        // SAFETY: as the caller promises.
        unsafe { fabric.load(self.entry::<F>()) }.doubleword()
    }
}

/// A sender's account of its message IDs.
pub struct StatusArray {
    in_use: u32,
    /// How many IDs are free again. Each one's entry names the next.
    returned: u32,
    last_returned: MessageId,
    /// The IDs that have never been used, as numbers.
    fresh: core::ops::Range<i32>,
}

impl Default for StatusArray {
    fn default() -> Self {
        Self {
            in_use: 0,
            returned: 0,
            last_returned: MessageId(0),
            fresh: 0..MESSAGE_IDS as i32,
        }
    }
}

impl StatusArray {
    /// Whether another message would need more than [`MESSAGE_IDS`] IDs.
    pub fn is_exhausted(&self) -> bool {
        self.in_use >= MESSAGE_IDS
    }

    /// Takes an ID, and marks its entry as outstanding with a note. Fails only if memory is out.
    ///
    /// # Safety
    /// The array is used with this one fabric, of which it is the only one.
    #[inline(always)]
    pub unsafe fn take<F: Fabric>(&mut self, fabric: &mut F, note: u64) -> Option<MessageId> {
        // SAFETY: the entries are this rank's, and free.
        unsafe {
            let id = if self.returned > 0 {
                let id = self.last_returned;
                self.last_returned = MessageId::from_word(fabric.load(id.entry::<F>()).0[1]);
                self.returned -= 1;
                id
            } else {
                self.take_fresh(fabric)?
            };
            self.in_use += 1;
            fabric.store(id.entry::<F>(), Quad::with_doubleword(OUTSTANDING, 0, note));
            Some(id)
        }
    }

    /// # Safety
    /// The ID was taken from this array, and no receiver will write its entry any more.
    #[inline(always)]
    pub unsafe fn release<F: Fabric>(&mut self, fabric: &mut F, id: MessageId) {
        let link = Quad([0, self.last_returned.to_word(), 0, 0]);
        // SAFETY: as the caller promises.
        unsafe { fabric.store(id.entry::<F>(), link) };
        self.last_returned = id;
        self.returned += 1;
        self.in_use -= 1;
    }

    #[cold]
    fn take_fresh<F: Fabric>(&mut self, fabric: &mut F) -> Option<MessageId> {
        if self.fresh.is_empty() {
            let more = fabric.more_status_entries()?;
            self.fresh = MessageId::at::<F>(more.start).0..MessageId::at::<F>(more.end).0;
        }
        self.fresh.next().map(MessageId)
    }
}
