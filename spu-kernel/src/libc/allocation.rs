//! `malloc` and its relatives. In the large model all their blocks are in main storage.

use core::ffi::c_int;
use core::ptr::null_mut;

use moc_spe_abi::assist::Moc;

use super::errno;
use crate::heap::{self, GRAIN};
use crate::spu::Quad;
use crate::{assist, far};

#[inline(always)]
fn allocate(size: usize, align: usize) -> *mut u8 {
    match far::is_large() {
        true => far::heap::allocate(size, align),
        false => heap::allocate(size, align),
    }
}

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
    checked(allocate(size, GRAIN), size)
}

#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn free(memory: *mut u8) {
    if memory.is_null() {
    } else if far::is_large() {
        far::heap::free(memory);
    } else {
        heap::free(memory);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let bytes = count.saturating_mul(size);
    if far::is_large() {
        return checked(far::heap::allocate_zeroed(bytes), bytes);
    }
    let memory = checked(allocate(bytes, GRAIN), bytes);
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
    } else if far::is_large() {
        checked(far::heap::reallocate(memory, size, GRAIN), size)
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
    checked(allocate(size, align), size)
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
