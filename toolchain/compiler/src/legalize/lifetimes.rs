//! Lets large local variables share a stack slot if their lifetimes never overlap.
//!
//! Inlining gathers the variables of many functions into one frame, and the stack competes with the
//! heap for the local store. `llvm.lifetime.start` and `end` tell when each variable is in use.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::ir::llvm::{Flags, Function, Instruction, Label, Local, Module, Op, Operand};
use crate::ir::{Id, Table};

/// A smaller variable keeps its own slot, whose padding makes it cheaper to store.
const SMALLEST_SHARED: u32 = 64;

/// A set of candidates, by their index. Only the largest variables are candidates.
type Set = u128;

/// Variables that can have one address.
pub struct Group {
    pub size: u32,
    pub variables: Vec<Local>,
}

/// The pointer whose lifetime `instruction` starts (`true`) or ends.
fn marker<'a>(source: &Module, instruction: &'a Instruction) -> Option<(bool, &'a Operand)> {
    let Op::Call(Operand::Global(callee), args) = &instruction.op else {
        return None;
    };
    let event = source.globals[*callee]
        .name
        .strip_prefix("llvm.lifetime.")?;
    Some((event.starts_with("start"), &args.last()?.operand.value))
}

/// The size of a single variable that needs no more alignment than a slot has.
fn plain_size(instruction: &Instruction) -> Option<u32> {
    let Op::Allocate(ty, count) = &instruction.op else {
        return None;
    };
    let is_single = matches!(&count.value, Operand::Bits(count) if count[..] == [1]);
    (is_single && instruction.attributes.align.unwrap_or(ty.align()) <= 16).then(|| ty.size())
}

/// The variables that may share, largest first; none if control or a marker cannot be followed.
fn candidates(source: &Module, function: &Function) -> Option<Vec<(Local, u32)>> {
    let allocations = function.blocks[Label::new(0)].instructions.iter();
    let allocations: HashMap<_, _> = allocations
        .filter(|instruction| matches!(instruction.op, Op::Allocate(..)))
        .filter_map(|instruction| Some((instruction.result?, plain_size(instruction))))
        .collect();
    let mut started = BTreeSet::new();
    for instruction in function
        .blocks
        .values()
        .flat_map(|block| &block.instructions)
    {
        if instruction.attributes.flags.contains(Flags::RETURNS_TWICE) {
            return None;
        }
        if let Some((starts, &Operand::Local(variable))) = marker(source, instruction) {
            let size = allocations
                .get(&variable)?
                .filter(|&size| starts && size >= SMALLEST_SHARED);
            started.extend(size.map(|size| (Reverse(size), variable)));
        }
    }
    let largest = started.into_iter().take(Set::BITS as usize);
    Some(
        largest
            .map(|(Reverse(size), variable)| (variable, size))
            .collect(),
    )
}

pub fn groups(
    source: &Module,
    function: &Function,
    successors: &Table<Label, Vec<Label>>,
) -> Vec<Group> {
    let Some(candidates) = candidates(source, function).filter(|found| found.len() > 1) else {
        return Vec::new();
    };
    // Spread the variables that may be alive along the edges, and note which each start meets.
    let mut met = vec![0 as Set; candidates.len()];
    let mut alive_on_entry = function.blocks.filled(None::<Set>);
    let mut work = BTreeSet::from([Label::new(0)]);
    while let Some(label) = work.pop_first() {
        let mut alive = alive_on_entry[label].unwrap_or(0);
        for instruction in &function.blocks[label].instructions {
            let Some((starts, &Operand::Local(variable))) = marker(source, instruction) else {
                continue;
            };
            match candidates
                .iter()
                .position(|candidate| candidate.0 == variable)
            {
                Some(index) if starts => {
                    met[index] |= alive;
                    alive |= 1 << index;
                }
                Some(index) => alive &= !(1 << index),
                None => {}
            }
        }
        for &next in &successors[label] {
            let merged = Some(alive | alive_on_entry[next].unwrap_or(0));
            if std::mem::replace(&mut alive_on_entry[next], merged) != merged {
                work.insert(next);
            }
        }
    }

    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..candidates.len() {
        let is_apart = |&other: &usize| (met[index] >> other | met[other] >> index) & 1 == 0;
        match groups.iter_mut().find(|group| group.iter().all(is_apart)) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    let group = |indices: Vec<usize>| Group {
        size: candidates[indices[0]].1,
        variables: indices.iter().map(|&index| candidates[index].0).collect(),
    };
    groups.into_iter().map(group).collect()
}
