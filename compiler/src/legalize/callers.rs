//! What the callers of a local function say about the alignment of its arguments.
//!
//! Every stack slot and variable starts a quadword, whatever its type promises. So callers are
//! lowered first, and a function whose calls have all been seen may count on what they pass.

use crate::ir::legal::{Binding, SymbolId};
use crate::ir::llvm::{GlobalKind, Module, Op, Operand};
use crate::ir::{Id, Table, cfg};

/// The calls of one function so far.
#[derive(Clone, Default)]
struct Calls {
    count: u32,
    /// The least alignment of each argument.
    aligns: Vec<u32>,
}

pub struct Callers(Table<SymbolId, Calls>);

impl Callers {
    pub fn new(source: &Module) -> Self {
        Self(source.globals.filled(Calls::default()))
    }

    /// Takes note of a direct call.
    pub fn record(&mut self, callee: SymbolId, mut aligns: Vec<u32>) {
        let calls = &mut self.0[callee];
        if calls.count > 0 {
            aligns = (aligns.iter().zip(&calls.aligns))
                .map(|(&a, &b)| a.min(b))
                .collect();
        }
        *calls = Calls {
            count: calls.count + 1,
            aligns,
        };
    }

    /// The alignment of the first arguments of a function, or of none if it may have other callers.
    pub fn aligns(&self, source: &Module, function: SymbolId) -> Vec<u32> {
        let (global, calls) = (&source.globals[function], &self.0[function]);
        let is_complete = global.binding == Binding::Local && global.uses == calls.count;
        if is_complete {
            calls.aligns.clone()
        } else {
            Vec::new()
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
