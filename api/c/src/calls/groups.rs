//! Groups.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};

use super::answer;
use crate::argument::{At, Out};
use crate::check;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm;
use crate::object::group::{self, GROUPS, Group};

fn number(group: &[u16], rank: u16) -> c_int {
    group::place(group, rank).map_or(abi::MPI_UNDEFINED, |place| place as c_int)
}

fn made(ranks: impl Iterator<Item = u16>, new: Out<Handle>) -> Outcome {
    answer(new, group::publish(&ranks.collect::<Vec<_>>()))
}

/// The members of `group` that are in `other`, or those that are not.
fn those<'a>(group: &'a [u16], are_in: bool, other: &'a [u16]) -> impl Iterator<Item = u16> {
    group
        .iter()
        .copied()
        .filter(move |rank| other.contains(rank) == are_in)
}

/// The members with these numbers, none of which may come twice.
fn chosen(group: &[u16], numbers: At<impl Iterator<Item = c_int>>) -> Outcome<Vec<u16>> {
    let (At(numbers, position), mut ranks) = (numbers, Vec::new());
    for number in numbers.map(|number| At(number, position)) {
        let rank = group[number.below(group.len(), Problem::BadRank)?];
        if ranks.contains(&rank) {
            return Err(number.reject(Problem::RepeatedRank));
        }
        ranks.push(rank);
    }
    Ok(ranks)
}

fn listed(group: &[u16], numbers: At<&[c_int]>) -> Outcome<Vec<u16>> {
    chosen(group, numbers.part(numbers.0.iter().copied()))
}

fn in_ranges(group: &[u16], ranges: At<&[[c_int; 3]]>) -> Outcome<Vec<u16>> {
    if ranges.0.iter().any(|range| range[2] == 0) {
        return Err(ranges.part(0).reject(Problem::BadValue));
    }
    let expand = |&[first, last, stride]: &[c_int; 3]| {
        let is_within = move |&number: &c_int| {
            if stride > 0 {
                number <= last
            } else {
                number >= last
            }
        };
        core::iter::successors(Some(first), move |number| number.checked_add(stride))
            .take_while(is_within)
    };
    chosen(group, ranges.part(ranges.0.iter().flat_map(expand)))
}

pub fn group_size(group: Group, size: Out<c_int>) -> Outcome {
    answer(size, group.len() as c_int)
}

pub fn group_rank(group: Group, rank: Out<c_int>) -> Outcome {
    answer(rank, number(&group, comm::own_rank()))
}

pub fn group_translate_ranks(
    from: Group,
    numbers: At<&[c_int]>,
    to: Group,
    results: &[Cell<c_int>],
) -> Outcome {
    for (&old, new) in numbers.0.iter().zip(results) {
        new.set(match old {
            abi::MPI_PROC_NULL => old,
            _ => number(
                &to,
                from[numbers.part(old).below(from.len(), Problem::BadRank)?],
            ),
        });
    }
    Ok(())
}

pub fn group_compare(one: Group, other: Group, result: Out<c_int>) -> Outcome {
    answer(result, group::compare(&one, &other))
}

pub fn group_union(one: Group, other: Group, new: Out<Handle>) -> Outcome {
    made(one.iter().copied().chain(those(&other, false, &one)), new)
}

pub fn group_intersection(one: Group, other: Group, new: Out<Handle>) -> Outcome {
    made(those(&one, true, &other), new)
}

pub fn group_difference(one: Group, other: Group, new: Out<Handle>) -> Outcome {
    made(those(&one, false, &other), new)
}

pub fn group_incl(group: Group, numbers: At<&[c_int]>, new: Out<Handle>) -> Outcome {
    answer(new, group::publish(&listed(&group, numbers)?))
}

pub fn group_excl(group: Group, numbers: At<&[c_int]>, new: Out<Handle>) -> Outcome {
    made(those(&group, false, &listed(&group, numbers)?), new)
}

pub fn group_range_incl(group: Group, ranges: At<&[[c_int; 3]]>, new: Out<Handle>) -> Outcome {
    answer(new, group::publish(&in_ranges(&group, ranges)?))
}

pub fn group_range_excl(group: Group, ranges: At<&[[c_int; 3]]>, new: Out<Handle>) -> Outcome {
    made(those(&group, false, &in_ranges(&group, ranges)?), new)
}

pub fn group_free(handle: At<Out<Handle>>) -> Outcome {
    check::group(handle.part(handle.0.get()))?;
    GROUPS.remove(handle.0.replace(Handle(abi::MPI_GROUP_NULL)));
    Ok(())
}
