//! Heap memory that may be refused. A rank on an SPE must go on when its program has taken it all.

use alloc::alloc::{Layout, alloc, dealloc};
use core::ptr::NonNull;

use crate::layout::Quad;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), align_of::<Quad>()).ok()
}

/// Allocates uninitialised bytes, aligned to a quadword.
pub(crate) fn allocate(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the layout's size is not zero.
    NonNull::new(unsafe { alloc(layout(bytes)?) })
}

/// # Safety
/// `block` came from [`allocate`] with this size, and is not used again.
pub(crate) unsafe fn free(block: NonNull<u8>, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: that is the layout with which it was allocated.
        unsafe { dealloc(block.as_ptr(), layout) }
    }
}

/// How much memory a rank holds for messages, against its fabric's budget.
#[derive(Default)]
pub(crate) struct Budget {
    spent: usize,
}

impl Budget {
    /// Allocates, unless that would take the total beyond `limit`.
    #[inline]
    pub fn allocate(&mut self, bytes: usize, limit: Option<usize>) -> Option<NonNull<u8>> {
        if limit.is_some_and(|limit| bytes > limit - self.spent) {
            return None;
        }
        let block = allocate(bytes)?;
        self.spent += bytes;
        Some(block)
    }

    /// # Safety
    /// `block` came from this budget with this size, and is not used again.
    #[inline]
    pub unsafe fn free(&mut self, block: NonNull<u8>, bytes: usize) {
        self.spent -= bytes;
        // SAFETY: as the caller promises.
        unsafe { free(block, bytes) }
    }
}
