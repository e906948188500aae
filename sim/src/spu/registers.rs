//! The register file: each register's value, and the cycle in which it can be read.
//!
//! An instruction's registers are turned into offsets when it is decoded, so that the loop neither
//! scales nor checks them.

#![allow(unsafe_code)]

use std::ops::{Index, IndexMut};

use moc_isa::Reg;

use super::quad::Quad;

const COUNT: usize = Reg::COUNT + 2;

/// One of the `COUNT` registers, as its offset in bytes in an array of `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegIndex(u16);

impl RegIndex {
    pub const STACK: RegIndex = RegIndex::of(Reg::STACK);
    /// Never written, so it is zero and always ready.
    pub const NO_SOURCE: RegIndex = RegIndex::new(0);
    /// Never read.
    pub const NO_TARGET: RegIndex = RegIndex::new(COUNT - 1);

    const fn new(index: usize) -> RegIndex {
        assert!(index < COUNT);
        RegIndex((index * size_of::<u64>()) as u16)
    }

    pub const fn of(register: Reg) -> RegIndex {
        RegIndex::new(1 + register.index())
    }

    #[inline(always)]
    fn offset<T>(self) -> usize {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<u64>())) };
        usize::from(self.0) * (size_of::<T>() / size_of::<u64>())
    }
}

/// Something for each of the SPU's registers, and for two that stand for no register.
#[derive(Clone)]
pub struct File<T>([T; COUNT]);

/// The registers' contents.
pub type Registers = File<Quad>;
/// The first cycle in which each register can be read.
pub type Scoreboard = File<u64>;

impl<T: Copy + Default> Default for File<T> {
    fn default() -> Self {
        File([T::default(); COUNT])
    }
}

impl<T> Index<RegIndex> for File<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: RegIndex) -> &T {
        // SAFETY: an index is zero or comes from `RegIndex::new`, so the offset is an element's.
        unsafe { &*self.0.as_ptr().byte_add(index.offset::<T>()) }
    }
}

impl<T> IndexMut<RegIndex> for File<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: RegIndex) -> &mut T {
        // SAFETY: as in `index`.
        unsafe { &mut *self.0.as_mut_ptr().byte_add(index.offset::<T>()) }
    }
}
