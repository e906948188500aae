//! What the callers of a local function say about it.
//!
//! Every stack slot and variable starts a quadword, whatever its type promises, and what only cold
//! code calls is cold. So callers are lowered first, and a function whose calls have all been seen
//! may count on them.

use crate::ir::legal::{Binding, Goal, SymbolId};
use crate::ir::llvm::{GlobalKind, Module, Op, Operand};
use crate::ir::{Id, Table, cfg};

/// The calls of one function so far.
#[derive(Clone, Default)]
pub struct Calls {
    count: u32,
    /// The least alignment of each of the first arguments.
    pub aligns: Vec<u32>,
    /// Whether there are some, and all are in cold functions.
    pub are_cold: bool,
}

pub struct Callers(Table<SymbolId, Calls>);

impl Callers {
    pub fn new(source: &Module) -> Self {
        Self(source.globals.filled(Calls::default()))
    }

    /// Takes note of a direct call from a function with this goal.
    pub fn record(&mut self, callee: SymbolId, goal: Goal, aligns: Vec<u32>) {
        let calls = &mut self.0[callee];
        if calls.count == 0 {
            (calls.aligns, calls.are_cold) = (aligns.clone(), true);
        }
        calls.count += 1;
        calls.are_cold &= goal == Goal::LeastSize;
        calls.aligns = (calls.aligns.iter().zip(aligns))
            .map(|(&a, b)| a.min(b))
            .collect();
    }

    /// The calls of a function, or none if there may be others.
    pub fn of(&self, source: &Module, function: SymbolId) -> Calls {
        let (global, calls) = (&source.globals[function], &self.0[function]);
        let is_complete = global.binding == Binding::Local && global.uses == calls.count;
        if is_complete {
            calls.clone()
        } else {
            Calls::default()
        }
    }
}

/// Every global, with each function before those that it calls unless they call each other.
pub fn callers_first(source: &Module) -> Vec<SymbolId> {
    // The graph's entry is a made-up caller of all, so the globals' numbers are one higher.
    let node = |id: SymbolId| SymbolId::new(id.index() + 1);
    let callees = source.globals.values().map(|global| {
        let GlobalKind::Function(Some(body)) = &global.kind else {
            return Vec::new();
        };
        let instructions = body.blocks.values().flat_map(|block| &block.instructions);
        (instructions.filter_map(|instruction| match instruction.op {
            Op::Call(Operand::Global(callee), _) => Some(node(callee)),
            _ => None,
        }))
        .collect()
    });
    let all = source.globals.ids().map(node).collect();
    let order = cfg::reverse_postorder(&std::iter::once(all).chain(callees).collect());
    order[1..]
        .iter()
        .map(|at: &SymbolId| SymbolId::new(at.index() - 1))
        .collect()
}
