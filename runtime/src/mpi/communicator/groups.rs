//! Groups. Each call takes time in proportion to its groups and its list of ranks.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::mpi::base::argument::At;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::group::Group;
use crate::mpi::state::Mpi;

fn or_undefined(number: Option<usize>) -> i32 {
    number.map_or(abi::MPI_UNDEFINED, |it| it as i32)
}

/// The members of `group` that are in `other`, or those that are not.
#[inline(never)]
fn those(group: &Group, are_in: bool, other: &Group) -> Vec<u16> {
    let index = other.index();
    group
        .iter()
        .copied()
        .filter(|&rank| index.has(rank) == are_in)
        .collect()
}

/// The members with these numbers, none of which may come twice.
fn chosen(group: &Group, At(numbers, position): At<impl Iterator<Item = i32>>) -> Outcome<Group> {
    let (mut is_taken, mut ranks) = (vec![false; group.len()], Vec::new());
    for number in numbers.map(|number| At(number, position)) {
        let index = number.below(group.len(), Problem::BadRank)?;
        if core::mem::replace(&mut is_taken[index], true) {
            return Err(number.reject(Problem::RepeatedRank));
        }
        ranks.push(group[index]);
    }
    Ok(Group::new(ranks))
}

fn listed(group: &Group, numbers: At<&[i32]>) -> Outcome<Group> {
    chosen(group, numbers.part(numbers.0.iter().copied()))
}

fn in_ranges(group: &Group, ranges: At<&[[i32; 3]]>) -> Outcome<Group> {
    if ranges.0.iter().any(|range| range[2] == 0) {
        return Err(ranges.part(0).reject(Problem::BadValue));
    }
    let expand = |&[first, last, stride]: &[i32; 3]| {
        let is_within = move |&number: &i32| number == last || (number < last) == (stride > 0);
        core::iter::successors(Some(first), move |number| number.checked_add(stride))
            .take_while(is_within)
    };
    chosen(group, ranges.part(ranges.0.iter().flat_map(expand)))
}

impl<M: Machine> Mpi<M> {
    #[inline(never)]
    pub(in crate::mpi) fn add_group(&self, group: Group) -> Outcome<Handle> {
        Ok(match group.is_empty() {
            true => Handle(abi::MPI_GROUP_EMPTY),
            false => self.groups.borrow_mut().insert(group),
        })
    }

    pub fn group_size(&self, group: Group) -> Outcome<i32> {
        Ok(group.len() as i32)
    }

    pub fn group_rank(&self, group: Group) -> Outcome<i32> {
        Ok(or_undefined(group.number_of(self.own_rank())))
    }

    pub fn group_translate_ranks(
        &self,
        from: Group,
        numbers: At<&[i32]>,
        to: Group,
        results: &[Cell<i32>],
    ) -> Outcome {
        let index = to.index();
        for (&old, new) in numbers.0.iter().zip(results) {
            new.set(match old {
                abi::MPI_PROC_NULL => old,
                _ => or_undefined(
                    index.number_of(from[numbers.part(old).below(from.len(), Problem::BadRank)?]),
                ),
            });
        }
        Ok(())
    }

    pub fn group_compare(&self, one: Group, other: Group) -> Outcome<i32> {
        Ok(one.compare(&other))
    }

    pub fn group_union(&self, one: Group, other: Group) -> Outcome<Handle> {
        self.add_group(Group::new([&one, &*those(&other, false, &one)].concat()))
    }

    pub fn group_intersection(&self, one: Group, other: Group) -> Outcome<Handle> {
        self.add_group(Group::new(those(&one, true, &other)))
    }

    pub fn group_difference(&self, one: Group, other: Group) -> Outcome<Handle> {
        self.add_group(Group::new(those(&one, false, &other)))
    }

    pub fn group_incl(&self, group: Group, numbers: At<&[i32]>) -> Outcome<Handle> {
        self.add_group(listed(&group, numbers)?)
    }

    pub fn group_excl(&self, group: Group, numbers: At<&[i32]>) -> Outcome<Handle> {
        self.group_difference(group.clone(), listed(&group, numbers)?)
    }

    pub fn group_range_incl(&self, group: Group, ranges: At<&[[i32; 3]]>) -> Outcome<Handle> {
        self.add_group(in_ranges(&group, ranges)?)
    }

    pub fn group_range_excl(&self, group: Group, ranges: At<&[[i32; 3]]>) -> Outcome<Handle> {
        self.group_difference(group.clone(), in_ranges(&group, ranges)?)
    }

    pub fn group_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        self.group(handle.get())?;
        self.groups
            .borrow_mut()
            .remove(handle.0.replace(Handle(abi::MPI_GROUP_NULL)));
        Ok(())
    }
}
