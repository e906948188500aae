//! `malloc` and its relatives.

use core::ffi::c_int;
use core::ptr::null_mut;

use super::errno;
use crate::heap::{self, GRAIN};

/// Passes on the heap's answer, and sets `errno` if that is a refusal.
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        core::hint::cold_path();
        errno::set(errno::ENOMEM);
    }
    memory
}

// A program may replace the allocator, so the library must really call it.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn malloc(size: usize) -> *mut u8 {
    checked(heap::allocate(size, GRAIN))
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
    let memory = checked(heap::allocate(bytes, GRAIN));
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
        checked(heap::reallocate(memory, size, GRAIN))
    }
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(align: usize, size: usize) -> *mut u8 {
    if !align.is_power_of_two() {
        errno::set(errno::EINVAL);
        return null_mut();
    }
    checked(heap::allocate(size, align))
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
    let memory = heap::allocate(size, align);
    if memory.is_null() {
        return errno::ENOMEM;
    }
    *result = memory;
    0
}
