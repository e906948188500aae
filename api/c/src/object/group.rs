//! Groups.

use alloc::rc::Rc;

use moc_calls::abi;

use crate::handle::{Handle, Kind, Table};

/// Ranks of the job, in order.
pub type Group = Rc<[u16]>;

pub const EMPTY: Handle = Handle(abi::MPI_GROUP_EMPTY);

pub static GROUPS: Table<Group> = Table::new(Kind::Group);

pub fn find(handle: Handle) -> Option<Group> {
    if handle == EMPTY {
        Some(Rc::new([]))
    } else {
        GROUPS.get(handle)
    }
}

pub fn publish(ranks: &[u16]) -> Handle {
    if ranks.is_empty() {
        EMPTY
    } else {
        GROUPS.insert(ranks.into())
    }
}

/// A rank's number in a group.
pub fn place(group: &[u16], rank: u16) -> Option<usize> {
    group.iter().position(|&member| member == rank)
}

/// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
pub fn compare(one: &[u16], other: &[u16]) -> i32 {
    if one == other {
        abi::MPI_IDENT
    } else if one.len() == other.len() && one.iter().all(|rank| other.contains(rank)) {
        abi::MPI_SIMILAR
    } else {
        abi::MPI_UNEQUAL
    }
}
