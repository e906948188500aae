//! Recursion deeper than the local stack.
//!
//! A frame is *movable* if no pointer leads into it. A function that may recur starts with a test of
//! the room that is left. If that is short, it has the kernel call it again, with the movable frames
//! at the top of the stack put away in main storage until it returns.

use std::collections::HashSet;

use super::{call, quadword_at};
use crate::codegen::abi::ARGUMENT_REGISTERS;
use crate::codegen::prepare::Extend;
use crate::ir::legal::{
    BinaryOp, Block, Constant, Edge, Function, Module, Op, SlotId, SymbolId, Terminator, Ty, Value,
};
use crate::ir::{Id, Table, cfg};
use crate::large::STACK_MARGIN;

/// Which functions are in a cycle of direct calls, by Kosaraju's algorithm.
pub fn find_cycles(module: &Module) -> Table<SymbolId, bool> {
    // Node 0 is a made-up caller of all, so the symbols' numbers are one higher.
    let node = |id: SymbolId| SymbolId::new(id.index() + 1);
    let mut callees: Table<SymbolId, _> = vec![Vec::new(); module.symbols.len() + 1].into();
    for function in &module.functions {
        callees[SymbolId::new(0)].push(node(function.symbol));
        callees[node(function.symbol)] = crate::codegen::callees(function).map(node).collect();
    }
    let callers = cfg::predecessors(&callees);
    let (mut component, mut recurs) = (callees.filled(None), callees.filled(false));
    for root in cfg::reverse_postorder(&callees) {
        let mut work = Vec::from_iter(component[root].is_none().then_some(root));
        component[root].get_or_insert(root);
        while let Some(member) = work.pop() {
            for &caller in &callers[member] {
                if component[caller].is_none() {
                    work.push(caller);
                }
                recurs[caller] |= *component[caller].get_or_insert(root) == root;
            }
        }
    }
    module.symbols.ids().map(|id| recurs[node(id)]).collect()
}

fn operations(function: &Function) -> impl Iterator<Item = &Op> {
    let values = function.blocks.values().flat_map(|block| &block.body);
    values.map(|&value| &function.values[value].op)
}

/// The slots whose address is more than the base of an access.
pub fn exposed_slots(function: &Function) -> HashSet<SlotId> {
    let mut slots = HashSet::new();
    let mut note = |value: Value| {
        if let Some(Constant::Slot(slot, _)) = function.constant(value) {
            slots.insert(slot);
        }
    };
    for op in operations(function) {
        match op {
            Op::Load(_) => {}
            Op::Store(_, stored) => note(*stored),
            _ => op.for_each_operand(&mut note),
        }
    }
    (function.blocks.values()).for_each(|block| block.terminator.for_each_operand(&mut note));
    slots
}

pub fn is_movable(function: &Function) -> bool {
    let uses_stack = |op: &Op| match op {
        Op::Call(call) => call.args.len() > ARGUMENT_REGISTERS,
        _ => matches!(op, Op::VariadicArguments | Op::CallerStack),
    };
    function.blocks[function.entry()].params.len() <= ARGUMENT_REGISTERS
        && !function.calls_returns_twice
        && !operations(function).any(uses_stack)
        && exposed_slots(function).is_empty()
}

pub fn calls_indirectly(function: &Function) -> bool {
    operations(function)
        .any(|op| matches!(op, Op::Call(it) if function.constant(it.callee).is_none()))
}

/// Puts the test before all else. `routine` calls the function whose address is in `target`.
pub fn guard(function: &mut Function, [routine, target]: [SymbolId; 2]) {
    let entry = function.entry();
    let mut old = std::mem::take(&mut function.blocks[entry]);
    let params = std::mem::take(&mut old.params);
    let [usual, short] = [old, Block::default()].map(|block| function.blocks.push(block));

    let [own, target] = [function.symbol, target]
        .map(|it| function.detached(Op::Constant(Constant::Symbol(it, 0))));
    let own = function.append(short, Ty::Quad, Op::Reinterpret(own));
    let store = function.append(short, Ty::Quad, Op::Store(quadword_at(target), own));
    function.values[store].ty = None;
    // As a jump it leaves the results, whatever they are, to the caller.
    let jump = call(function, routine, &params, &[]);
    if let Op::Call(call) = &mut function.values[jump].op {
        call.tail = true;
    }
    function.blocks[short].body.push(jump);
    function.blocks[short].terminator = Terminator::Return(Vec::new());

    let (room, margin) = (
        function.append(entry, Ty::Word, Op::StackRoom),
        function.word(STACK_MARGIN),
    );
    let [nonzero, zero] = [usual, short].map(|block| Edge {
        block,
        args: Vec::new(),
    });
    function.blocks[entry].terminator = Terminator::Branch {
        condition: function.append_binary(entry, BinaryOp::Sgt, room, margin),
        nonzero,
        zero,
        percent_nonzero: Some(100),
    };
    function.blocks[entry].params = params;
}
