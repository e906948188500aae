//! The status array: one quadword for each message whose sender waits to hear that it was taken.
//!
//! An entry has one writer at a time. The sender writes it before the envelope leaves, the receiver
//! writes it once, and the sender touches it again only after it has seen that.

use crate::communicator::Rank;
use crate::fabric::{Fabric, Order};
use crate::layout::{MESSAGE_IDS, Offset, Quad};

const OUTSTANDING: u32 = 1;
const TAKEN: u32 = 2;

/// Names an entry of the sender's status array, by its distance in quadwords from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageId(i32);

impl MessageId {
    pub(crate) const fn from_word(word: u32) -> Self {
        Self(word as i32)
    }

    pub(crate) const fn to_word(self) -> u32 {
        self.0 as u32
    }

    fn at<F: Fabric>(entry: Offset) -> Self {
        Self((entry.0 - F::GEOMETRY.status_array().0) / Quad::BYTES as i32)
    }

    #[inline(always)]
    fn entry<F: Fabric>(self) -> Offset {
        Offset(F::GEOMETRY.status_array().0 + self.0 * Quad::BYTES as i32)
    }

    /// As the receiver: tells `sender` that the message has been taken, and its buffer is free.
    #[cfg_attr(spu, inline(never))]
    pub fn acknowledge<F: Fabric>(self, fabric: &mut F, sender: Rank) {
        fabric.publish(
            sender,
            self.entry::<F>(),
            [Quad([TAKEN, 0, 0, 0])],
            Order::Any,
        );
    }

    /// As the sender: whether the message has been taken.
    #[inline(always)]
    pub fn is_taken<F: Fabric>(self, fabric: &mut F) -> bool {
        fabric.load(self.entry::<F>()).0[0] == TAKEN
    }

    /// As the sender: what was noted for a message that is still outstanding.
    pub(crate) fn note<F: Fabric>(self, fabric: &mut F) -> u64 {
        fabric.load(self.entry::<F>()).doubleword()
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
    #[inline(always)]
    pub fn take<F: Fabric>(&mut self, fabric: &mut F, note: u64) -> Option<MessageId> {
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

    /// Frees an ID whose entry no receiver will write any more.
    #[inline(always)]
    pub fn release<F: Fabric>(&mut self, fabric: &mut F, id: MessageId) {
        fabric.store(
            id.entry::<F>(),
            Quad([0, self.last_returned.to_word(), 0, 0]),
        );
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
