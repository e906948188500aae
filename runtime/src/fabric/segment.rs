//! The units and sizes of a segment. [`wire`](crate::wire) lays it out.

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

/// A distance in bytes from the start of a segment. An SPE's extra status entries may lie before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset(pub i32);

impl Offset {
    #[inline(always)]
    #[must_use]
    pub const fn plus(self, bytes: u32) -> Self {
        Self(self.0 + bytes as i32)
    }
}

/// The sizes that all the ranks of a job agree on.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The fabric's own bytes at the start of a segment.
    pub header_bytes: u32,
    /// The envelopes in a queue: a power of two.
    pub queue_size: u32,
    /// The size of a queue's ring of eager payloads: a power of two.
    pub ring_bytes: u32,
    /// What an eager payload's place is a multiple of: a power of two, and at least a quadword.
    pub alignment: u32,
    /// What is left free after an eager payload of up to this size, so that a cache which reads
    /// ahead of the receiver takes no lines from the sender. At most a sixteenth of the ring.
    pub gap: u32,
    /// What is left free before each channel, so that it can be mapped apart from its neighbours: a
    /// page, or zero.
    pub spacing: u32,
}
