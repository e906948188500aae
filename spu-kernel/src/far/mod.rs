//! Main storage as the large model's programs have it. [`moc_spe_abi::large`] explains the words.
//!
//! The kernel is compiled once for each model, so all of it takes far pointers in the large one.
//! Only DMA must tell them apart. The cache itself is in `large/`.

mod frames;
pub mod heap;
mod regions;

use moc_spe_abi::assist::Fatal;
use moc_spe_abi::large::LOCAL_END;

use crate::assist;

unsafe extern "C" {
    /// The compiler puts 1 or 0 in the place of this call, and drops the code that cannot run.
    #[cfg_attr(spu, unsafe(ffi_const))]
    safe fn __moc_is_large() -> u32;

    /// Makes the cache ready for the host to read and write.
    #[link_name = "__moc_cache_settle"]
    pub safe fn settle();
    /// Brings main storage up to date, and gives the effective address of a far pointer.
    #[link_name = "__moc_cache_publish"]
    pub safe fn publish(pointer: *const u8) -> u64;
    /// Fills whole lines from an effective address that is aligned to a quadword.
    #[link_name = "__moc_cache_bypass"]
    pub fn bypass(first: *mut u8, from: u64, bytes: usize);
    /// Drops whole lines from the cache, with whatever was written to them.
    #[link_name = "__moc_cache_discard"]
    fn discard(first: *mut u8, bytes: usize);

    #[link_name = "__moc_far_move"]
    pub fn memmove(to: *mut u8, from: *const u8, size: usize) -> *mut u8;
    #[link_name = "__moc_far_fill"]
    pub fn memset(to: *mut u8, byte: i32, size: usize) -> *mut u8;
}

/// Whether the program has the large model. In the small one, what depends on it costs nothing.
#[inline(always)]
pub fn is_large() -> bool {
    __moc_is_large() != 0
}

#[inline(always)]
pub fn is_far(pointer: *const u8) -> bool {
    is_large() && pointer.addr() >= LOCAL_END as usize
}

/// The cache calls this with the MFC and the overlays in order, and does not go on.
#[unsafe(no_mangle)]
extern "C" fn __moc_bad_pointer(pointer: u32) -> ! {
    assist::die(Fatal::BadPointer, pointer, 0, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __moc_far_dma(pointer: u32) -> ! {
    assist::die(Fatal::FarDma, pointer, 0, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __moc_stack_full() -> ! {
    assist::die(Fatal::StackFull, 0, 0, 0)
}
