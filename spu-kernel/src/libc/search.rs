//! Searching and comparing, 16 bytes at a time. A local store has no protection, so reading past
//! the end of a string is harmless.

use core::ffi::c_int;
use core::ptr::null;

use super::memory::{containing, load, load_unaligned};
use crate::spu::{self, Quad};

/// One bit for each of 16 bytes; the first byte's is the highest.
const ALL_BYTES: u32 = 0xffff;

/// The bytes in which two quadwords agree.
#[inline(always)]
fn equal(a: Quad, b: Quad) -> u32 {
    spu::gbb(spu::ceqb(a, b))
}

/// The position of the first of some bytes.
#[inline(always)]
fn first(bytes: u32) -> usize {
    (bytes.leading_zeros() - ALL_BYTES.leading_zeros()) as usize
}

/// The index of the first byte that `chosen` picks, or `limit` if that is less.
#[inline(always)]
unsafe fn find(start: *const u8, limit: usize, chosen: impl Fn(Quad) -> u32) -> usize {
    let (mut quad, skipped) = (containing(start), start.addr() % 16);
    let mut found = chosen(load(quad, 0)) & ALL_BYTES >> skipped;
    let mut seen = 16 - skipped;
    while found == 0 && seen < limit {
        quad = quad.wrapping_add(1);
        found = chosen(load(quad, 0));
        seen += 16;
    }
    (seen + first(found) - 16).min(limit)
}

/// Compares up to `limit` bytes, but none after the first that `ends` picks.
#[inline(always)]
unsafe fn compare(a: *const u8, b: *const u8, limit: usize, ends: impl Fn(Quad) -> u32) -> c_int {
    let mut done = 0;
    loop {
        let left = load_unaligned(a.wrapping_add(done));
        let right = load_unaligned(b.wrapping_add(done));
        let stops = equal(left, right) ^ ALL_BYTES | ends(left);
        let index = first(stops);
        if done + index >= limit {
            return 0;
        }
        if stops != 0 {
            let byte = |quad| (spu::rotqby(quad, index as u32).word() >> 24).cast_signed();
            return byte(left) - byte(right);
        }
        done += 16;
    }
}

#[inline(always)]
fn zeros(quad: Quad) -> u32 {
    equal(quad, Quad::ZERO)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strlen(text: *const u8) -> usize {
    find(text, usize::MAX, zeros)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strnlen(text: *const u8, limit: usize) -> usize {
    find(text, limit, zeros)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn memchr(memory: *const u8, byte: c_int, size: usize) -> *const u8 {
    let wanted = Quad::splat_byte(byte as u8);
    let index = find(memory, size, |quad| equal(quad, wanted));
    if index < size {
        memory.add(index)
    } else {
        null()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strchr(text: *const u8, byte: c_int) -> *const u8 {
    let wanted = Quad::splat_byte(byte as u8);
    let found = text.add(find(text, usize::MAX, |quad| {
        equal(quad, wanted) | zeros(quad)
    }));
    if *found == byte as u8 { found } else { null() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, size: usize) -> c_int {
    compare(a, b, size, |_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, size: usize) -> c_int {
    memcmp(a, b, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strcmp(a: *const u8, b: *const u8) -> c_int {
    compare(a, b, usize::MAX, zeros)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strncmp(a: *const u8, b: *const u8, limit: usize) -> c_int {
    compare(a, b, limit, zeros)
}
