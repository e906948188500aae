//! Code hoisting, which saves space: equal pure instructions on different paths become one, before
//! the paths part. No value is made to outlive a call.

use std::collections::HashMap;

use super::flow::Flow;
use super::mir::{Block, BlockId, Effect, Function, Imm, Inst, Opcode, Reg, Sources};
use crate::ir::Table;

/// The share of an instruction's worth that may be spent on the paths that do not need it.
const HOISTING_SHARE: f32 = 0.1;

/// An instruction that stands for all of its kind so far.
struct Candidate {
    reg: Reg,
    block: BlockId,
    /// The earliest block at whose end it may stand.
    limit: BlockId,
    /// How often it was needed, in all of its places.
    frequency: f32,
}

pub fn hoist_repeats(function: &mut Function, flow: &Flow) {
    let since = call_free_since(function, flow);
    let mut candidates: HashMap<(Opcode, Sources, Imm), Candidate> = HashMap::new();
    let mut replacement: Table<Reg, Reg> = function.regs.ids().collect();
    let mut home = function.regs.filled(function.entry);
    let slack = HOISTING_SHARE * function.exchange_rate();
    for id in flow.dominator_preorder() {
        let block = &function.blocks[id];
        block.params.iter().for_each(|&param| home[param] = id);
        let mut limit = since[id];
        for inst in &block.body {
            inst.results.iter().for_each(|&result| home[result] = id);
            limit = limit.filter(|_| inst.effect != Effect::Boundary);
            let (Some(limit), true, &[reg]) = (limit, inst.is_pure(), &inst.results[..]) else {
                continue;
            };
            if inst.class().is_none() || inst.needs_stack() {
                continue;
            }
            let sources: Sources = inst.sources.iter().map(|&r| replacement[r]).collect();
            let own = Candidate {
                reg,
                block: id,
                limit,
                frequency: flow.frequency[id],
            };
            let key = (inst.opcode, sources.clone(), inst.imm);
            if let Some(other) = candidates.get_mut(&key) {
                let common = flow.common_dominator(other.block, id);
                let frequency = other.frequency + own.frequency;
                let mut before = sources.iter().map(|&r| home[r]).chain([limit, other.limit]);
                if before.all(|earlier| flow.dominates(earlier, common))
                    && flow.frequency[common] <= frequency + slack
                {
                    if flow.dominates(other.limit, limit) {
                        other.limit = limit;
                    }
                    (other.block, other.frequency) = (common, frequency);
                    (home[other.reg], replacement[reg]) = (common, other.reg);
                    continue;
                }
            }
            candidates.insert(key, own);
        }
    }
    rearrange(function, flow, &replacement, &home);
}

/// Drops the instructions whose results have a `replacement`, and takes the others to their `home`.
fn rearrange(
    function: &mut Function,
    flow: &Flow,
    replacement: &Table<Reg, Reg>,
    home: &Table<Reg, BlockId>,
) {
    let mut hoisted: Table<BlockId, Vec<Inst>> = function.blocks.filled(Vec::new());
    for id in flow.dominator_preorder() {
        let block = &mut function.blocks[id];
        block.reads_mut().for_each(|reg| *reg = replacement[*reg]);
        for inst in std::mem::take(&mut block.body) {
            match inst.results[..] {
                [reg] if replacement[reg] != reg => {}
                [reg] if reg.is_virtual() && home[reg] != id => hoisted[home[reg]].push(inst),
                _ => block.body.push(inst),
            }
        }
    }
    for &id in &flow.order {
        function.blocks[id].body.append(&mut hoisted[id]);
    }
}

/// For each block, its earliest dominator from whose end no path to the block has a call, or
/// enters or leaves a loop.
fn call_free_since(function: &Function, flow: &Flow) -> Table<BlockId, Option<BlockId>> {
    let has_call: Table<BlockId, bool> = function.blocks.values().map(Block::has_call).collect();
    let mut since = function.blocks.filled(None);
    for &id in &flow.order[1..] {
        let dominator = flow.dominator[id];
        since[id] = (flow.predecessors[id].iter()).try_fold(function.entry, |latest, &source| {
            if flow.is_backward(source, id) || flow.header[source] != flow.header[id] {
                return None;
            }
            let own = since[source]
                .filter(|_| !has_call[source])
                .unwrap_or(source);
            let later = if flow.dominates(latest, own) {
                own
            } else {
                latest
            };
            flow.dominates(own, dominator).then_some(later)
        });
    }
    since
}
