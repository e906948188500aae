//! Where things stand in a segment.
//!
//! ```text
//! segment:  header | status array | channel of rank 0 | channel of rank 1 | ...
//! channel:  credit | CTS | head and tail | envelopes | ring of eager payloads
//! ```
//!
//! Everything in a channel is written by the one rank that it is named for. A segment starts as
//! zeros.

use crate::fabric::{Geometry, Offset, Quad};
use crate::types::Rank;

/// The number of message IDs in the status array proper. `MOC_ISsend` and `MOC_Bsend` refuse to go
/// beyond it; other sends ask the fabric for more.
pub const MESSAGE_IDS: u32 = 256;

/// The room for one envelope.
const ENVELOPE_BYTES: u32 = 2 * Quad::BYTES;

impl Geometry {
    /// The largest eager payload. A quarter of the ring always fits once the receiver has caught up,
    /// whatever credit it still holds back and wherever the ring wraps.
    pub const fn largest_eager(&self) -> u32 {
        self.ring_bytes / 4
    }

    /// The first entry of the status array.
    pub const fn status_array(&self) -> Offset {
        Offset(self.header_bytes as i32)
    }

    /// The size of one channel.
    #[inline(always)]
    pub const fn channel_bytes(&self) -> u32 {
        self.control_bytes() + self.queue_size * ENVELOPE_BYTES + self.ring_bytes
    }

    /// The size of a segment in a job of `ranks` ranks.
    #[inline(always)]
    pub const fn segment_bytes(&self, ranks: u32) -> u32 {
        self.credit(Rank(ranks)).0 as u32
    }

    /// How much `peer` has taken from the queue that this segment's owner fills.
    #[inline(always)]
    pub const fn credit(&self, peer: Rank) -> Offset {
        let first = MESSAGE_IDS * Quad::BYTES + self.spacing;
        self.status_array()
            .plus(first + peer.0 * (self.channel_bytes() + self.spacing))
    }

    /// Where `peer` writes its CTS. It is polled, and so lies apart from the credit.
    #[inline(always)]
    pub(super) const fn cts(&self, peer: Rank) -> Offset {
        self.credit(peer).plus(self.alignment)
    }

    /// Two quadwords, which begin with the head and with the tail of what `peer` has put.
    #[inline(always)]
    pub const fn head_and_tail(&self, peer: Rank) -> Offset {
        self.cts(peer).plus(Quad::BYTES)
    }

    /// Which pipeline buffers `peer` has given back. A peer that has those never puts.
    #[inline(always)]
    pub(super) const fn given_back(&self, peer: Rank) -> Offset {
        self.head_and_tail(peer)
    }

    /// The place of `sender`'s envelope with this number.
    #[inline(always)]
    pub(super) const fn envelope(&self, sender: Rank, number: u32) -> Offset {
        let slot = number % self.queue_size;
        self.credit(sender)
            .plus(self.control_bytes() + slot * ENVELOPE_BYTES)
    }

    /// The place of the byte at this position in the stream of `sender`'s eager payloads.
    #[inline(always)]
    pub(super) const fn eager(&self, sender: Rank, position: u32) -> Offset {
        self.envelope(sender, 0)
            .plus(self.queue_size * ENVELOPE_BYTES + position % self.ring_bytes)
    }

    #[inline(always)]
    const fn control_bytes(&self) -> u32 {
        self.alignment + (3 * Quad::BYTES).next_multiple_of(self.alignment)
    }
}
