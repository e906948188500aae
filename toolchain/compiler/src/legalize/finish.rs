//! Brings a lowered function into the form that legal IR promises: blocks in reverse postorder, and
//! nothing unreachable or unused.

use smallvec::SmallVec;

use crate::codegen::is_pure;
use crate::ir::cfg::{self, Dominators};
use crate::ir::legal::{BlockId, Function, Op, Terminator, Value};
use crate::ir::{Error, Id, Result, Table};

pub fn finish(function: &mut Function) -> Result<()> {
    sort_blocks(function);
    remove_unused(function);
    check_dominance(function)
}

fn successors(function: &Function) -> Table<BlockId, Vec<BlockId>> {
    function
        .blocks
        .values()
        .map(|block| block.terminator.successors())
        .collect()
}

fn sort_blocks(function: &mut Function) {
    let order = cfg::reverse_postorder(&successors(function));
    let mut renamed = function.blocks.filled(function.entry());
    for (index, &block) in order.iter().enumerate() {
        renamed[block] = BlockId::new(index);
    }
    function.blocks = order
        .iter()
        .map(|&block| std::mem::take(&mut function.blocks[block]))
        .collect();
    for block in function.blocks.values_mut() {
        block
            .terminator
            .edges_mut()
            .for_each(|edge| edge.block = renamed[edge.block]);
        if let Terminator::Table { targets, .. } = &mut block.terminator {
            targets
                .iter_mut()
                .for_each(|target| *target = renamed[*target]);
        }
    }
}

fn has_effect(op: &Op) -> bool {
    match op {
        Op::Spu(mnemonic, _) => !moc_isa::Op::from_mnemonic(mnemonic).is_some_and(is_pure),
        Op::VolatileSpu(..) | Op::Use(_) => true,
        Op::Load(access) => access.volatile,
        Op::Store(..) | Op::Call(_) | Op::Barrier | Op::StackAllocate(_) | Op::StackRestore(_) => {
            true
        }
        _ => false,
    }
}

/// The values on which an effect, a branch or a result depends.
fn used_values(function: &Function) -> Table<Value, bool> {
    let mut arguments = function.values.filled(SmallVec::<[Value; 2]>::new());
    let mut work = function.blocks[function.entry()].params.clone();
    for block in function.blocks.values() {
        work.extend(
            block
                .body
                .iter()
                .filter(|&&value| has_effect(&function.values[value].op)),
        );
        match &block.terminator {
            Terminator::Branch { condition, .. } => work.push(*condition),
            Terminator::Jump(_) => {}
            other => other.for_each_operand(|value| work.push(value)),
        }
        for edge in block.terminator.edges() {
            for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                arguments[param].push(arg);
            }
        }
    }
    let mut used = function.values.filled(false);
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut used[value], true) {
            work.extend(&arguments[value]);
            function.values[value]
                .op
                .for_each_operand(|operand| work.push(operand));
        }
    }
    used
}

fn remove_unused(function: &mut Function) {
    let used = used_values(function);
    let params: Table<BlockId, _> = function
        .blocks
        .values()
        .map(|block| block.params.clone())
        .collect();
    for block in function.blocks.values_mut() {
        block.params.retain(|&param| used[param]);
        block.body.retain(|&value| used[value]);
        for edge in block.terminator.edges_mut() {
            let mut params = params[edge.block].iter();
            edge.args
                .retain(|_| params.next().is_some_and(|&param| used[param]));
        }
    }
}

/// Only malformed LLVM IR fails this. Within a block, the order of lowering has seen to it.
fn check_dominance(function: &Function) -> Result<()> {
    let dominators = Dominators::new(&cfg::predecessors(&successors(function)));
    let mut home = function.values.filled(None);
    let mut is_sound = true;
    for (id, block) in function.blocks.iter() {
        for &value in block.params.iter().chain(&block.body) {
            home[value] = Some(id);
            if let Op::Call(call) = &function.values[value].op {
                call.results
                    .iter()
                    .for_each(|&result| home[result] = Some(id));
            }
        }
        let mut check = |value: Value| {
            let is_available = home[value].is_some_and(|home| dominators.dominates(home, id));
            is_sound &= is_available || function.constant(value).is_some();
        };
        block
            .body
            .iter()
            .for_each(|&value| function.values[value].op.for_each_operand(&mut check));
        block.terminator.for_each_operand(check);
    }
    is_sound
        .then_some(())
        .ok_or_else(|| Error::new("a value is used where it may not be defined"))
}
