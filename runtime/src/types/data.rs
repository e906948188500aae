//! Pieces of a rank's memory.

use core::ptr::NonNull;

use super::Element;

/// An array of one element.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Data {
    pub address: *mut u8,
    pub bytes: usize,
    pub element: Element,
}

impl Data {
    /// No bytes.
    pub const EMPTY: Self = Self::raw(NonNull::dangling().as_ptr(), 0);

    /// Bytes that are never converted.
    pub const fn raw(address: *mut u8, bytes: usize) -> Self {
        Self {
            address,
            bytes,
            element: Element::U8,
        }
    }

    /// Up to `bytes` bytes, from `start` on.
    #[inline]
    #[must_use]
    pub fn part(self, start: usize, bytes: usize) -> Self {
        Self {
            address: self.address.wrapping_add(start),
            bytes: bytes.min(self.bytes - start),
            ..self
        }
    }
}

/// `count` pieces of memory, `stride` bytes apart, of `bytes` each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rows {
    pub address: *mut u8,
    pub count: usize,
    pub stride: isize,
    pub bytes: usize,
}

impl Rows {
    /// One row.
    #[inline(always)]
    pub fn one(address: *mut u8, bytes: usize) -> Self {
        Self {
            address,
            count: 1,
            stride: 0,
            bytes,
        }
    }

    /// The bytes of all of them.
    #[inline(always)]
    pub fn total(&self) -> usize {
        self.count * self.bytes
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> *mut u8 {
        self.address
            .wrapping_offset(self.stride.wrapping_mul(index as isize))
    }
}
