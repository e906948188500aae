//! `malloc` and its relatives.

use core::ffi::c_int;
use core::ptr::null_mut;

use moc_spe_abi::assist::Moc;

use super::errno;
use crate::assist;
use crate::heap::{self, GRAIN};
use crate::spu::Quad;

/// Passes on the heap's answer to a request for `size` bytes.
#[inline(always)]
fn checked(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        refuse(size)
    } else {
        memory
    }
}

/// A store through a null pointer overwrites the program, so the host is told while it can be.
#[cold]
#[inline(never)]
fn refuse(size: usize) -> *mut u8 {
    // SAFETY: the call takes no pointer.
    unsafe { assist::call(Moc::Refused, [Quad::preferred(size as u32)]) };
    errno::set(errno::ENOMEM);
    null_mut()
}

// A program may replace the allocator, so the library must really call it.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn malloc(size: usize) -> *mut u8 {
    checked(heap::allocate(size, GRAIN), size)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn free(memory: *mut u8) {
    if !memory.is_null() {
        heap::free(memory);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let bytes = count.saturating_mul(size);
    let memory = checked(heap::allocate(bytes, GRAIN), bytes);
    if !memory.is_null() {
        memory.write_bytes(0, bytes);
    }
    memory
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        malloc(size)
    } else if size == 0 {
        free(memory);
        null_mut()
    } else {
        checked(heap::reallocate(memory, size, GRAIN), size)
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn aligned_alloc(align: usize, size: usize) -> *mut u8 {
    if !align.is_power_of_two() {
        errno::set(errno::EINVAL);
        return null_mut();
    }
    checked(heap::allocate(size, align), size)
}

#[unsafe(no_mangle)]
extern "C" fn memalign(align: usize, size: usize) -> *mut u8 {
    aligned_alloc(align, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut *mut u8, align: usize, size: usize) -> c_int {
    if !align.is_power_of_two() || align < size_of::<usize>() {
        return errno::EINVAL;
    }
    let memory = aligned_alloc(align, size);
    if memory.is_null() {
        return errno::ENOMEM;
    }
    *result = memory;
    0
}
