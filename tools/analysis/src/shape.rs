//! What can be said of a function before any value is known.

use std::collections::{BTreeSet, HashMap, HashSet};

use moc_calls::Argument;
use moc_compiler::ir::llvm::{Flags, Function, Instruction, Label, Local, Op, Operand};
use moc_compiler::ir::{Id, Table, Type};

use crate::program::{Program, Symbol};

pub struct Shape {
    /// The variables that are followed from statement to statement, by address, with a number for
    /// each. They are the integers and pointers that only this function and MPI's calls can touch.
    pub variables: HashMap<Local, usize>,
    /// The blocks that use a result of another block.
    pub users: HashMap<Local, BTreeSet<Label>>,
    /// Each block's place in an order in which only the edges that close a loop lead back.
    pub order: Table<Label, usize>,
    /// Whether `longjmp` may enter it, along edges that the IR does not show.
    pub is_reentered: bool,
    pub instructions: usize,
    successors: Table<Label, Vec<Label>>,
}

/// Whether the argument is where a call writes one integer or handle before it returns.
pub fn is_scalar_result(argument: &Argument) -> bool {
    matches!(argument.kind, "out" | "wide_out" | "flag" | "request")
}

impl Shape {
    pub fn new(program: &Program, symbol: Symbol, function: &Function) -> Self {
        let all = || function.blocks.values().flat_map(|it| &it.instructions);
        let callee = |it: &Instruction| match it.op {
            Op::Call(Operand::Global(id), _) => Some(Symbol { id, ..symbol }),
            _ => None,
        };
        let flags = |it: &Instruction| {
            let declared = callee(it).map(|it| program.global(it).attributes.flags);
            it.attributes.flags | declared.unwrap_or_default()
        };
        let is_reentered = all().any(|it| flags(it).contains(Flags::RETURNS_TWICE));

        let mut types = HashMap::new();
        for instruction in &function.blocks[Label::new(0)].instructions {
            if let (Op::Allocate(ty @ Type::Int(..=64), count), Some(address)) =
                (&instruction.op, instruction.result)
                && matches!(&count.value, Operand::Bits(limbs) if limbs[..] == [1])
                && !is_reentered
            {
                types.insert(address, ty);
            }
        }
        let mut users = HashMap::<_, BTreeSet<_>>::new();
        for (label, block) in function.blocks.iter() {
            for (from, operand) in block.phis.iter().flat_map(|it| &it.incoming) {
                if let Operand::Local(local) = operand {
                    types.remove(local);
                    users.entry(*local).or_default().insert(*from);
                }
            }
            let own: HashSet<_> = block
                .instructions
                .iter()
                .filter_map(|it| it.result)
                .collect();
            for instruction in &block.instructions {
                let call = callee(instruction).and_then(|it| program.mpi_call(it));
                for (index, operand) in instruction.op.operands().into_iter().enumerate() {
                    let Operand::Local(local) = operand else {
                        continue;
                    };
                    let is_plain = match &instruction.op {
                        Op::Load(_) => types.get(local) == Some(&&instruction.ty),
                        Op::Store(value, _) => index == 1 && types.get(local) == Some(&&value.ty),
                        _ => call
                            .and_then(|it| it.arguments.get(index))
                            .is_some_and(is_scalar_result),
                    };
                    if !is_plain {
                        types.remove(local);
                    }
                    if !own.contains(local) {
                        users.entry(*local).or_default().insert(label);
                    }
                }
            }
        }
        let ends = function.blocks.values().map(|it| it.instructions.last());
        let successors: Table<_, _> = ends
            .map(|it| it.and_then(|it| it.op.successors()).unwrap_or_default())
            .collect();
        Self {
            variables: types.into_keys().zip(0..).collect(),
            users,
            order: reverse_postorder(&successors),
            is_reentered,
            instructions: all().count(),
            successors,
        }
    }

    /// The blocks that can be reached from `starts` without entering `avoided`.
    fn reach(&self, starts: &[Label], avoided: Option<Label>) -> HashSet<Label> {
        let (mut seen, mut pending) = (HashSet::new(), starts.to_vec());
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && seen.insert(block) {
                pending.extend(&self.successors[block]);
            }
        }
        seen
    }

    /// Whether one call of the function may run the block twice.
    pub fn repeats(&self, block: Label) -> bool {
        self.is_reentered || self.reach(&self.successors[block], None).contains(&block)
    }

    /// Whether every way to `later` leads through `block`.
    pub fn dominates(&self, block: Label, later: Label) -> bool {
        !self.reach(&[Label::new(0)], Some(block)).contains(&later)
    }
}

fn reverse_postorder(successors: &Table<Label, Vec<Label>>) -> Table<Label, usize> {
    let (mut order, mut seen) = (successors.filled(0), successors.filled(false));
    let mut left = successors.len();
    // The last successor first, which puts the body of a loop before what follows the loop.
    let mut path = vec![(Label::new(0), successors[Label::new(0)].clone())];
    while let Some((block, untried)) = path.last_mut() {
        seen[*block] = true;
        match untried.pop() {
            Some(next) if !seen[next] => path.push((next, successors[next].clone())),
            Some(_) => {}
            None => {
                left -= 1;
                order[*block] = left;
                path.pop();
            }
        }
    }
    order
}
