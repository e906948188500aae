//! Register allocation, by priority, on live ranges with holes.
//!
//! The SPU's 128 registers are all alike, and seldom too few; what costs is moving and saving them.
//! So a value keeps one home for life, and the effort goes into choosing it:
//!
//! - A block parameter shares its home with its arguments wherever their lives do not overlap.
//! - Arguments and results ask for the register in which they travel.
//! - A value that lives across calls takes a volatile register that those callees are known to
//!   leave alone; failing that, the cheapest of a callee-saved register, a place in the frame, and
//!   a volatile register that is saved around the calls.
//! - A constant is made again at each use rather than spilled.
//!
//! Registers are reserved for spilled operands, so one pass always succeeds.

mod assign;
mod groups;
mod live;
mod moves;
mod ranges;
mod rewrite;
mod split;
mod tidy;

use super::abi::{self, RegSet};
use super::flow::Flow;
use super::mir::{Block, Function, Goal, Imm, Inst, Opcode, Reg, SymbolId};
use crate::ir::Table;

/// The volatile registers that a call of each symbol may overwrite.
pub type Clobbers = Table<SymbolId, RegSet>;

/// Where a value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Home {
    Register(Reg),
    /// This far from the base of the frame.
    Frame(i32),
    /// Nowhere: it is the constant that this virtual register was given, or is never read.
    Remade(Reg),
}

/// Replaces virtual registers by physical ones, and gives the volatile registers that a call of
/// the function may overwrite. Every edge with arguments must be the only one of its block.
pub fn allocate(function: &mut Function, flow: &Flow, clobbers: &Clobbers) -> RegSet {
    // What happens on the way to a fatal error is of no concern to the caller.
    let blocks = flow.order.iter().map(|&block| &function.blocks[block]);
    let returning = blocks.filter(|block| block.exit.opcode != Opcode::Unreachable);
    let calls = returning
        .flat_map(Block::insts)
        .filter(|inst| inst.is_call());
    let by_callees = calls.fold(RegSet::default(), |all, call| {
        all | clobbered_by(call, clobbers)
    });

    let optimises = function.goal != Goal::Unoptimised && !function.calls_returns_twice;
    let start_of_calls = split::start_of_calls(function, flow).filter(|_| optimises);
    if optimises {
        split::split(function, flow, start_of_calls);
    }
    let lives = live::Lives::of(function, flow, clobbers, start_of_calls);
    let assignment = assign::assign(function, flow, &lives);
    rewrite::rewrite(function, flow, &lives, &assignment);
    if optimises {
        tidy::tidy(function, flow, clobbers);
    }
    (by_callees | function.written(flow)).within(RegSet::VOLATILE)
}

/// The registers that do not survive `call`, or the moves around it.
fn clobbered_by(call: &Inst, clobbers: &Clobbers) -> RegSet {
    let travelling = call.arguments().len().max(call.results.len());
    match call.imm {
        Imm::Symbol(callee, 0) => clobbers[callee] | (0..travelling).map(abi::argument).collect(),
        _ => RegSet::VOLATILE,
    }
}
