//! Which pages of a segment make up each part.

use std::ops::Range;

use moc_runtime::fabric::{Geometry, Quad};
use moc_runtime::types::Rank;
use moc_runtime::wire::MESSAGE_IDS;

use super::Header;
use super::header::STATUS_BLOCKS;

/// The largest page that Linux has on this processor.
pub const PAGE_BYTES: usize = if cfg!(target_arch = "x86_64") {
    4096
} else {
    64 * 1024
};
/// Two cache lines of an x86, which fetches them in pairs, and one of a Cell or a POWER.
const LINE_BYTES: u32 = 128;
/// See [`Geometry::gap`].
const GAP: u32 = 1024;

const HEADER_BYTES: u32 = (size_of::<Header>() as u32).next_multiple_of(LINE_BYTES);
/// The header and the status array.
pub const FIXED_BYTES: usize = (HEADER_BYTES + MESSAGE_IDS * Quad::BYTES) as usize;
const FIRST_BLOCK_BYTES: usize = 64 * 1024;

/// The geometry of native segments with queues of these sizes.
pub const fn geometry(queue_size: u32, ring_bytes: u32) -> Geometry {
    Geometry {
        header_bytes: HEADER_BYTES,
        queue_size,
        ring_bytes,
        alignment: LINE_BYTES,
        gap: if ring_bytes < 16 * GAP { 0 } else { GAP },
        spacing: PAGE_BYTES as u32,
    }
}

/// The layout of the segments of one job. All its ranges are offsets in a segment.
#[derive(Clone, Copy)]
pub struct Layout {
    pub geometry: Geometry,
    pub ranks: u32,
    /// Those of the job's ranks, and those that are kept for external ones.
    pub channels: u32,
}

impl Layout {
    pub fn channel(&self, sender: Rank) -> Range<usize> {
        assert!(sender.0 < self.channels);
        let start = self.geometry.credit(sender).0 as usize;
        start..start + self.geometry.channel_bytes() as usize
    }

    /// The pages that hold a channel, and nothing else.
    pub fn channel_pages(&self, sender: Rank) -> Range<usize> {
        let Range { start, end } = self.channel(sender);
        start - start % PAGE_BYTES..end.next_multiple_of(PAGE_BYTES)
    }

    /// The blocks of more status entries. Each after the first doubles their number.
    pub fn status_blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let first =
            (self.geometry.segment_bytes(self.channels) as usize).next_multiple_of(PAGE_BYTES);
        let end = move |block: usize| first + (FIRST_BLOCK_BYTES << block);
        (0..STATUS_BLOCKS).map(move |block| block.checked_sub(1).map_or(first, end)..end(block))
    }

    pub fn segment_bytes(&self) -> usize {
        self.status_blocks().last().map_or(0, |block| block.end)
    }
}
