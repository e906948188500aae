//! Groups.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Deref;

use moc_calls::abi;

use crate::mpi::base::handle::{Handled, Kind};

/// Ranks of the job, in order.
#[derive(Clone, Default)]
pub struct Group(Rc<[u16]>);

impl Handled for Group {
    const KIND: Kind = Kind::Group;
}

impl Deref for Group {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.0
    }
}

impl Group {
    pub(crate) fn new(ranks: Vec<u16>) -> Self {
        Self(ranks.into())
    }

    /// The number that one rank of the job has in the group.
    pub(crate) fn number_of(&self, rank: u16) -> Option<usize> {
        self.iter().position(|&member| member == rank)
    }

    /// The same for many ranks, each in constant time.
    #[inline(never)]
    pub(crate) fn index(&self) -> Index {
        let mut numbers = vec![0; self.iter().max().map_or(0, |&last| usize::from(last) + 1)];
        for (number, &rank) in (1..).zip(self.iter()) {
            numbers[usize::from(rank)] = number;
        }
        Index(numbers)
    }

    /// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
    pub(crate) fn compare(&self, other: &Self) -> i32 {
        let index = other.index();
        if self.0 == other.0 {
            abi::MPI_IDENT
        } else if self.len() == other.len() && self.iter().all(|&rank| index.has(rank)) {
            abi::MPI_SIMILAR
        } else {
            abi::MPI_UNEQUAL
        }
    }
}

/// For each rank of the job, one more than its number in a group, or zero.
pub struct Index(Vec<u32>);

impl Index {
    pub fn number_of(&self, rank: u16) -> Option<usize> {
        (*self.0.get(usize::from(rank))? as usize).checked_sub(1)
    }

    pub fn has(&self, rank: u16) -> bool {
        self.number_of(rank).is_some()
    }
}
