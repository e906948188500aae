//! Where things stand in a rank's region: the memory that others write and only its owner reads.
//!
//! ```text
//! region:  header | status array | lane of rank 0 | lane of rank 1 | ...
//! lane:    credit | answer | edges | envelopes | bodies
//! ```
//!
//! Everything in a lane is written by the one rank that it is named for. A region starts as zeros.
//! A change to this file or to the envelope needs a new `LAYOUT_VERSION` in `moc-spe-abi`.

use crate::communicator::Rank;

/// The unit of publication: the largest write that a Cell is sure to deliver whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Quad(pub [u32; 4]);

impl Quad {
    pub const BYTES: u32 = 16;

    /// Two words and then a doubleword.
    #[inline(always)]
    pub(crate) const fn with_doubleword(first: u32, second: u32, doubleword: u64) -> Self {
        Self([first, second, (doubleword >> 32) as u32, doubleword as u32])
    }

    /// The last two words.
    #[inline(always)]
    pub(crate) const fn doubleword(self) -> u64 {
        (self.0[2] as u64) << 32 | self.0[3] as u64
    }
}

/// A distance in bytes from the start of a region. An SPE's extra status entries may lie before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset(pub i32);

impl Offset {
    #[inline(always)]
    #[must_use]
    pub const fn plus(self, bytes: u32) -> Self {
        Self(self.0 + bytes as i32)
    }
}

/// The number of message IDs in the status array proper. `MOC_ISsend` and `MOC_Bsend` refuse to go
/// beyond it; other sends take more from [`crate::Fabric::more_status_entries`].
pub const MESSAGE_IDS: u32 = 256;

/// The room for one envelope.
pub(crate) const ENVELOPE_BYTES: u32 = 2 * Quad::BYTES;

/// The sizes that all the ranks of a job agree on.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The fabric's own bytes at the start of a region.
    pub header_bytes: u32,
    /// The envelopes in a queue: a power of two.
    pub queue_size: u32,
    /// The size of a queue's ring of bodies: a power of two.
    pub body_bytes: u32,
    /// What a body's place is a multiple of: a power of two, and at least a quadword.
    pub alignment: u32,
    /// What is left free after a body of up to this size, so that a cache which reads ahead of the
    /// receiver takes no lines from the sender. At most a sixteenth of the ring.
    pub gap: u32,
}

impl Geometry {
    /// The largest body. A quarter of the ring always fits once the receiver has caught up,
    /// whatever credit it still holds back and wherever the ring wraps.
    pub const fn largest_body(&self) -> u32 {
        self.body_bytes / 4
    }

    /// The first entry of the status array.
    pub const fn status_array(&self) -> Offset {
        Offset(self.header_bytes as i32)
    }

    /// The size of a region in a job of `ranks` ranks.
    pub const fn region_bytes(&self, ranks: u32) -> u32 {
        self.credit(Rank(ranks)).0 as u32
    }

    /// How much `peer` has taken from the queue that this region's owner fills.
    #[inline(always)]
    pub const fn credit(&self, peer: Rank) -> Offset {
        let lane = self.control_bytes() + self.queue_size * ENVELOPE_BYTES + self.body_bytes;
        self.status_array()
            .plus(MESSAGE_IDS * Quad::BYTES + peer.0 * lane)
    }

    /// Where `peer` asks for an offered payload to be streamed. It is polled, and so is apart from
    /// the credit.
    #[inline(always)]
    pub(crate) const fn answer(&self, peer: Rank) -> Offset {
        self.credit(peer).plus(self.alignment)
    }

    /// Two quadwords, which begin with the head and with the tail of what `peer` has placed.
    #[inline(always)]
    pub const fn edges(&self, peer: Rank) -> Offset {
        self.answer(peer).plus(Quad::BYTES)
    }

    /// The place of `sender`'s envelope with this number.
    #[inline(always)]
    pub(crate) const fn envelope(&self, sender: Rank, number: u32) -> Offset {
        let slot = number % self.queue_size;
        self.credit(sender)
            .plus(self.control_bytes() + slot * ENVELOPE_BYTES)
    }

    /// The place of the body at this position in the stream of `sender`'s bodies.
    #[inline(always)]
    pub(crate) const fn body(&self, sender: Rank, position: u32) -> Offset {
        self.envelope(sender, 0)
            .plus(self.queue_size * ENVELOPE_BYTES + position % self.body_bytes)
    }

    const fn control_bytes(&self) -> u32 {
        self.alignment + (3 * Quad::BYTES).next_multiple_of(self.alignment)
    }
}
