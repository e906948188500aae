//! The memory that a rank holds for unexpected messages and for the copies of buffered sends.

use core::ops::RangeInclusive;
use core::ptr::NonNull;

use crate::fabric::Fabric;
use crate::types::memory;

/// `free` may give a block of such a size back to the kernel. The next one would then cost a fault
/// for each page, which is more than its copy.
const WORTH_KEEPING: RangeInclusive<u64> = 128 << 10..=32 << 20;

/// A block that waits for the next message of its size.
struct Spare {
    block: NonNull<u8>,
    bytes: usize,
}

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: it was allocated with that size, and this is its one owner.
        unsafe { memory::free(self.block, self.bytes) }
    }
}

/// It counts against the fabric's limit, if that has one.
#[derive(Default)]
pub struct Budget {
    spent: usize,
    /// Only a host keeps one.
    spare: Option<Spare>,
}

impl Budget {
    /// Allocates, unless that would take the total beyond the limit.
    #[inline]
    pub fn allocate(&mut self, fabric: &mut impl Fabric, bytes: usize) -> Option<NonNull<u8>> {
        if (fabric.spill()).is_some_and(|it| bytes > it.budget() - self.spent) {
            return None;
        }
        memory::can_spare(bytes).then_some(())?;
        let block = match self.spare.take_if(|it| cfg!(not(spu)) && it.bytes == bytes) {
            Some(spare) => core::mem::ManuallyDrop::new(spare).block,
            None => memory::allocate(bytes)?,
        };
        self.spent += bytes;
        Some(block)
    }

    /// # Safety
    /// `block` came from this budget with this size, and is not used again.
    #[inline]
    pub unsafe fn free(&mut self, block: NonNull<u8>, bytes: usize) {
        self.spent -= bytes;
        let freed = Spare { block, bytes };
        if cfg!(not(spu)) && WORTH_KEEPING.contains(&(bytes as u64)) {
            self.spare = Some(freed);
        }
    }
}
