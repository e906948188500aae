//! Memory and addresses.

use alloc::alloc::{Layout, alloc, dealloc};

use moc_calls::Problem;
use moc_runtime::mpi::{At, Error, Outcome};

use crate::library::{Anytime, Running};

/// A block from the heap is aligned to a cache line, which is also best for DMA, and has its size in
/// the line before.
const LINE: usize = 128;

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(LINE)?, LINE).ok()
}

impl Running {
    pub fn alloc_mem(&self, size: At<isize>) -> Outcome<*mut u8> {
        let size = size.natural()?;
        if let Some(block) = self.engine.allocate_mapped(size) {
            return Ok(block.as_ptr());
        }
        // SAFETY: the layout is not empty, and its first line has room for the size.
        unsafe {
            let block = layout(size).map(|it| alloc(it)).filter(|it| !it.is_null());
            let block = block.ok_or_else(|| Error::of(Problem::OutOfMemory))?;
            block.cast::<usize>().write(size);
            Ok(block.add(LINE))
        }
    }

    /// # Safety
    /// The address is null, or one that `alloc_mem` has given.
    pub unsafe fn free_mem(&self, base: *mut u8) -> Outcome {
        let block = base.wrapping_sub(LINE);
        // SAFETY: as the caller promises.
        unsafe {
            if !base.is_null()
                && !self.engine.free_mapped(base)
                && let Some(layout) = layout(block.cast::<usize>().read())
            {
                dealloc(block, layout);
            }
        }
        Ok(())
    }
}

impl Anytime {
    pub fn get_address(&self, location: *mut u8) -> Outcome<isize> {
        Ok(location.expose_provenance() as isize)
    }

    pub fn aint_add(&self, base: isize, displacement: isize) -> isize {
        base.wrapping_add(displacement)
    }

    pub fn aint_diff(&self, one: isize, other: isize) -> isize {
        one.wrapping_sub(other)
    }
}
