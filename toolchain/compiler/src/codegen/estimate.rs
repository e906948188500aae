//! Guesses which way branches go, where the program does not say.
//!
//! Each sign multiplies the odds of an edge, as in Ball and Larus, "Branch Prediction for Free".
//! The selector has already judged the comparison.

use super::flow::Flow;
use super::mir::{Block, BlockId, Effect, Function, Goal, Imm, Inst, Opcode, SymbolId};
use crate::ir::Table;

/// The odds of an edge that leads to the program's abnormal end,
const FATAL: f32 = 0.001;
/// to a cold block, or the call of a cold function,
const COLD: f32 = 0.01;
/// out of its loop,
const LOOP_EXIT: f32 = 0.1;
/// to a jump through a table, rather than past it,
const IN_TABLE: f32 = 6.0;
/// to a return, with nothing done,
const EARLY_RETURN: f32 = 0.2;
/// and to a call that the other edge may avoid.
const CALL: f32 = 0.5;

/// What lies ahead from the start of a block, whichever way control goes.
#[derive(Clone, Copy, Default)]
struct Prospect {
    is_fatal: bool,
    is_cold: bool,
    /// A return, before any store, call or branch.
    only_returns: bool,
    /// A call in the block itself, which has no other way in.
    calls: bool,
    has_table: bool,
}

pub fn estimate_branches(function: &mut Function, goals: &Table<SymbolId, Goal>) {
    let flow = Flow::of(function);
    let is_cold_call = |inst: &Inst| match inst.imm {
        Imm::Symbol(callee, _) if inst.is_call() => goals[callee] == Goal::LeastSize,
        _ => false,
    };
    let mut prospects = function.blocks.filled(Prospect::default());
    for &id in flow.order.iter().rev() {
        let block = &mut function.blocks[id];
        if block.exit.opcode == Opcode::Branch && !block.expected {
            estimate(block, id, &flow, &prospects);
        } else if block.exit.opcode == Opcode::Table {
            estimate_table(block, &prospects);
        }
        let next = || block.edges.iter().map(|edge| prospects[edge.target]);
        let is_idle =
            (block.body.iter()).all(|inst| matches!(inst.effect, Effect::Pure | Effect::Load(_)));
        let exit = block.exit.opcode;
        prospects[id] = Prospect {
            is_fatal: !matches!(exit, Opcode::Return | Opcode::TailCall)
                && next().all(|p| p.is_fatal),
            is_cold: function.goal != Goal::LeastSize
                && (block.is_cold || block.insts().any(is_cold_call))
                || !block.edges.is_empty() && next().all(|p| p.is_cold || p.is_fatal),
            only_returns: is_idle
                && matches!(exit, Opcode::Return | Opcode::Jump)
                && next().all(|p| p.only_returns),
            calls: block.has_call() && flow.predecessors[id].len() == 1,
            has_table: exit == Opcode::Table,
        };
    }
}

fn estimate(block: &mut Block, id: BlockId, flow: &Flow, prospects: &Table<BlockId, Prospect>) {
    let targets = [0, 1].map(|edge| block.edges[edge].target);
    let strong = targets.map(|target| match (prospects[target], flow.header[id]) {
        (Prospect { is_fatal: true, .. }, _) => FATAL,
        (Prospect { is_cold: true, .. }, _) => COLD,
        (_, Some(header)) if flow.loops(target).all(|other| other != header) => LOOP_EXIT,
        (
            Prospect {
                has_table: true, ..
            },
            _,
        ) => IN_TABLE,
        _ => 1.0,
    });
    let weak = |edge: usize| {
        // A branch around a call, straight to the return after it, is no early return.
        let skips = flow.predecessors[targets[edge]].contains(&targets[1 - edge]);
        block.edges[edge].probability
            * match prospects[targets[edge]] {
                Prospect {
                    only_returns: true, ..
                } if !skips => EARLY_RETURN,
                Prospect { calls: true, .. } => CALL,
                _ => 1.0,
            }
    };
    let [first, second] = if strong[0] == strong[1] {
        [0, 1].map(weak)
    } else {
        strong
    };
    block.edges[0].probability = first / (first + second);
    block.edges[1].probability = second / (first + second);
}

fn estimate_table(block: &mut Block, prospects: &Table<BlockId, Prospect>) {
    let odds = |target: BlockId| match prospects[target] {
        Prospect { is_fatal: true, .. } => FATAL,
        Prospect { is_cold: true, .. } => COLD,
        _ => 1.0,
    };
    let total: f32 = block.edges.iter().map(|edge| odds(edge.target)).sum();
    for edge in &mut block.edges {
        edge.probability = odds(edge.target) / total;
    }
}
