//! A value keeps one home for life. Where a second would pay, a copy makes a second value of it;
//! if that turns out needless, the two are coalesced again.

use std::collections::{BTreeMap, HashMap};

use crate::codegen::flow::Flow;
use crate::codegen::mir::{BlockId, Function, Inst, Opcode, Reg};
use crate::ir::Table;

/// The calls of a function get a part of their own if it runs less often than this.
const AVOIDABLE: f32 = 0.9;

/// The block that dominates every call that returns, if it is outside all loops and often avoided.
/// Only what it dominates should need a frame.
pub fn start_of_calls(function: &Function, flow: &Flow) -> Option<BlockId> {
    let calls = |&id: &BlockId| {
        let block = &function.blocks[id];
        block.exit.opcode != Opcode::Unreachable && block.has_call()
    };
    let callers = flow.order.iter().copied().filter(calls);
    let start = flow.outside_loops(callers.reduce(|a, b| flow.common_dominator(a, b))?);
    (flow.frequency[start] < AVOIDABLE).then_some(start)
}

/// Copies, at `start_of_calls`, what comes from before it; and at the top of each loop, the
/// parameters that are read after it, which would otherwise be in the way of their successors.
pub fn split(function: &mut Function, flow: &Flow, start_of_calls: Option<BlockId>) {
    let mut homes: Table<Reg, Option<BlockId>> = function.regs.filled(None);
    let mut is_param = function.regs.filled(false);
    for &id in &flow.order {
        let block = &function.blocks[id];
        block
            .params
            .iter()
            .for_each(|&param| is_param[param] = true);
        let made = block.body.iter().filter(|inst| !inst.is_constant());
        let results = made
            .flat_map(|inst| &inst.results)
            .filter(|reg| reg.is_virtual());
        (results.chain(&block.params)).for_each(|&reg| homes[reg] = Some(id));
    }
    let is_pipelined: Table<BlockId, bool> = function
        .blocks
        .values()
        .map(|block| block.is_pipelined)
        .collect();
    let place_of_copy = |reg: Reg, reader: BlockId| {
        let home = homes[reg]?;
        let parts_here =
            |&start: &BlockId| flow.dominates(start, reader) && !flow.dominates(start, home);
        let leaves_loop = is_param[reg]
            && flow.header[home] == Some(home)
            && !is_pipelined[home]
            && flow.loops(reader).all(|header| header != home);
        start_of_calls
            .filter(parts_here)
            .or(leaves_loop.then_some(home))
    };

    let mut copies: HashMap<(BlockId, Reg), Reg> = HashMap::new();
    let mut additions: BTreeMap<BlockId, Vec<Inst>> = BTreeMap::new();
    for &id in &flow.order {
        for reg in function.blocks[id].reads_mut() {
            if let Some(place) = place_of_copy(*reg, id) {
                *reg = *copies.entry((place, *reg)).or_insert_with(|| {
                    let copy = function.regs.push(());
                    additions
                        .entry(place)
                        .or_default()
                        .push(Inst::copy(copy, *reg));
                    copy
                });
            }
        }
    }
    for (id, copies) in additions {
        function.blocks[id].body.splice(..0, copies);
    }
}
