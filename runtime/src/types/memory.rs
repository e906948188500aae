//! Heap memory that may be refused. A rank on an SPE must go on when its program has taken it all.

use alloc::alloc::{Layout, alloc, dealloc};
use core::hint::black_box;
use core::ptr::NonNull;

/// A quadword, as DMA requires. It suits every element too.
pub const ALIGNMENT: usize = 16;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), ALIGNMENT).ok()
}

/// Allocates uninitialised bytes.
pub fn allocate(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the layout's size is not zero.
    NonNull::new(unsafe { alloc(layout(bytes)?) })
}

/// Whether a copy that could go to main storage may be in the local store. A long one must leave
/// more than as much again, for a receive's copy, which cannot.
#[cfg_attr(spu, inline(never))]
pub fn can_spare(bytes: usize) -> bool {
    const SHORT: usize = 4096;
    let more = bytes.min(1 << 24) * 2 + SHORT;
    // SAFETY: the block has just been allocated with that size.
    cfg!(not(spu))
        || bytes <= SHORT
        || black_box(allocate(more))
            .map(|it| unsafe { free(it, more) })
            .is_some()
}

/// # Safety
/// `block` came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: that is the layout with which it was allocated.
        unsafe { dealloc(block.as_ptr(), layout) }
    }
}
