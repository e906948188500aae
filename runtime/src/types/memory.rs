//! Heap memory that may be refused. A rank on an SPE must go on when its program has taken it all.

use alloc::alloc::{Layout, alloc, dealloc};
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

/// # Safety
/// `block` came from [`allocate`] with this size, and is not used again.
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: that is the layout with which it was allocated.
        unsafe { dealloc(block.as_ptr(), layout) }
    }
}
