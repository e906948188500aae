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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Where its element is in a [`File`], in bytes.
    #[inline(always)]
    pub fn offset<T>(self) -> usize {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<u64>())) };
        usize::from(self.0) * (size_of::<T>() / size_of::<u64>())
    }
}

/// Something for each of the SPU's registers, and for two that stand for no register.
#[derive(Clone)]
#[repr(transparent)]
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

impl Scoreboard {
    /// The registers that cannot yet be read in `cycle`, each with the cycles that it lacks.
    pub fn pending(&self, cycle: u64) -> Vec<(RegIndex, u32)> {
        const GROUP: usize = 16;
        let mut pending = Vec::new();
        let (groups, _) = self.0[1..].as_chunks::<GROUP>();
        for (first, group) in (1..).step_by(GROUP).zip(groups) {
            // Few are pending, and the signs of a whole group are quickly gathered.
            if group
                .iter()
                .fold(0, |signs, &ready| signs | cycle.wrapping_sub(ready))
                >> 63
                == 1
            {
                let late = (first..).zip(group).filter(|&(_, &ready)| ready > cycle);
                pending.extend(
                    late.map(|(index, ready)| (RegIndex::new(index), (ready - cycle) as u32)),
                );
            }
        }
        pending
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
