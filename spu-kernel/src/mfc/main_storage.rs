//! The allocator of the main storage to which messages spill.
//!
//! Asking the PPE takes microseconds, so blocks are cut from large slabs and never given back.
//! Their sizes are powers of two, and a free one holds the address of the next of its size.
//! A block that no slab can hold, which only the large model has, is an allocation of its own.

use moc_runtime::fabric::Address;
use moc_spe_abi::assist::Moc;

use super::transfer;
use crate::{assist, far, spu};

const SMALLEST_BLOCK: usize = 64;
/// More than any message from a local store needs.
const SLAB_BYTES: usize = 512 * 1024;
const SIZES: usize = (SLAB_BYTES / SMALLEST_BLOCK).ilog2() as usize + 1;

const NONE: Address = Address(0);

/// What a free block holds.
#[repr(C, align(16))]
struct Link(Address);

#[inline(always)]
pub fn ask_for(bytes: usize) -> Option<Address> {
    // SAFETY: the call takes no pointer.
    let block = unsafe { assist::call(Moc::EaAlloc, [spu::Quad::preferred(bytes as u32)]) };
    Some(Address(block.doubleword())).filter(|&block| block != NONE)
}

#[derive(Default)]
pub struct MainStorage {
    free: [Address; SIZES],
    /// What is left of the newest slab.
    rest: Address,
    rest_bytes: usize,
}

impl MainStorage {
    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        if far::is_large() && bytes > SLAB_BYTES {
            return ask_for(bytes);
        }
        let (list, size) = self.list_for(bytes)?;
        let block = *list;
        if block != NONE {
            let mut link = Link(NONE);
            // SAFETY: the link is writable, and the block holds one.
            unsafe { transfer::get_quadwords(block, (&raw mut link).cast(), size_of::<Link>()) };
            *list = link.0;
            return Some(block);
        }
        if self.rest_bytes < size {
            self.rest = ask_for(SLAB_BYTES)?;
            self.rest_bytes = SLAB_BYTES;
        }
        self.rest_bytes -= size;
        Some(self.rest.plus(self.rest_bytes))
    }

    /// # Safety
    /// The block was allocated with this size, and is not used again.
    pub unsafe fn free(&mut self, block: Address, bytes: usize) {
        if far::is_large() && bytes > SLAB_BYTES {
            // SAFETY: the block is the host's allocation.
            unsafe { assist::call(Moc::EaFree, [spu::Quad::preferred_doubleword(block.0)]) };
        } else if let Some((list, _)) = self.list_for(bytes) {
            let link = Link(core::mem::replace(list, block));
            // SAFETY: the block is this rank's, and larger than a link.
            unsafe { transfer::put_quadwords(block, (&raw const link).cast(), size_of::<Link>()) };
        }
    }

    /// The free list for blocks that hold `bytes`, and their size.
    fn list_for(&mut self, bytes: usize) -> Option<(&mut Address, usize)> {
        let size = bytes.max(SMALLEST_BLOCK).next_power_of_two();
        Some((
            self.free
                .get_mut((size / SMALLEST_BLOCK).trailing_zeros() as usize)?,
            size,
        ))
    }
}
