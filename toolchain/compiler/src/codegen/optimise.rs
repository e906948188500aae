//! Clean-up after instruction selection, which writes out every constant and address computation
//! at each use: code leaves loops, repeats are shared, and what is unused goes.

use std::collections::{HashMap, HashSet};

use super::alias::{Object, Place};
use super::flow::Flow;
use super::mir::{BlockId, Frame, Function, Imm, Inst, Opcode, Reg, Sources};
use crate::ir::Table;

/// Values that may be hoisted to one block, apart from constants. More would only be spilled.
const MOST_HOISTED: usize = 48;
/// A value is computed again rather than kept for longer than this many instructions.
const LONGEST_REUSE: usize = 600;

/// Moves each pure instruction to the least frequent block before its loops that its sources reach.
pub fn hoist_invariants(function: &mut Function, flow: &Flow) {
    let mut home = function.regs.filled(function.entry);
    let mut hoisted = function.blocks.filled(0);
    for &block in &flow.order {
        for &param in &function.blocks[block].params {
            home[param] = block;
        }
        let ahead_of_loop = |&at: &BlockId| flow.header[at].map(|header| flow.dominator[header]);
        for inst in std::mem::take(&mut function.blocks[block].body) {
            let mut best = block;
            if inst.is_pure() {
                for candidate in std::iter::successors(ahead_of_loop(&block), ahead_of_loop) {
                    let reaches = |&source: &Reg| flow.dominates(home[source], candidate);
                    if !inst.sources.iter().all(reaches) {
                        break;
                    }
                    let has_room = inst.is_constant() || hoisted[candidate] < MOST_HOISTED;
                    if has_room && flow.frequency[candidate] < flow.frequency[best] {
                        best = candidate;
                    }
                }
            }
            hoisted[best] += usize::from(best != block && !inst.is_constant());
            inst.results.iter().for_each(|&result| home[result] = best);
            function.blocks[best].body.push(inst);
        }
    }
}

/// Moves each pure instruction that only matters after its loop to the block that dominates its uses.
pub fn sink_from_loops(function: &mut Function, flow: &Flow) {
    let mut in_loop = function.regs.filled(false);
    for &id in flow.order.iter().filter(|&&id| flow.header[id].is_some()) {
        let results = function.blocks[id]
            .body
            .iter()
            .flat_map(|inst| &inst.results);
        results.for_each(|&result| in_loop[result] = true);
    }
    let mut needed_in: Table<Reg, Option<BlockId>> = function.regs.filled(None);
    let mut sunk: Table<BlockId, Vec<Inst>> = function.blocks.filled(Vec::new());
    for &id in flow.order.iter().rev() {
        let note = |needed_in: &mut Table<Reg, Option<BlockId>>, reg: Reg, at| {
            if in_loop[reg] {
                let common = |other| flow.common_dominator(at, other);
                needed_in[reg] = Some(needed_in[reg].map_or(at, common));
            }
        };
        let block = &mut function.blocks[id];
        let args = block.edges.iter().flat_map(|edge| &edge.args);
        (args.chain(&block.exit.sources)).for_each(|&reg| note(&mut needed_in, reg, id));
        for inst in std::mem::take(&mut block.body).into_iter().rev() {
            let is_after = |&at: &BlockId| {
                flow.header[at] != flow.header[id] && flow.frequency[at] < flow.frequency[id]
            };
            let place = match inst.results[..] {
                [result] if inst.is_pure() => needed_in[result],
                _ => None,
            };
            let place = place.filter(is_after).unwrap_or(id);
            (inst.sources.iter()).for_each(|&reg| note(&mut needed_in, reg, place));
            sunk[place].push(inst);
        }
    }
    for &id in &flow.order {
        function.blocks[id].body.extend(sunk[id].drain(..).rev());
    }
}

/// Replaces each pure instruction by an equal one that dominates it.
pub fn share_repeats(function: &mut Function, flow: &Flow) {
    struct Available {
        reg: Reg,
        block: BlockId,
        last_use: usize,
    }
    let mut available: HashMap<(Opcode, Sources, Imm), Available> = HashMap::new();
    let mut replacement: Table<Reg, Reg> = function.regs.ids().collect();
    let mut clock = 0;
    for id in flow.dominator_preorder() {
        let block = &mut function.blocks[id];
        block.body.retain_mut(|inst| {
            clock += 1;
            inst.sources.iter_mut().for_each(|r| *r = replacement[*r]);
            let (true, &[result]) = (inst.is_pure(), &inst.results[..]) else {
                return true;
            };
            let own = || Available {
                reg: result,
                block: id,
                last_use: clock,
            };
            let key = (inst.opcode, inst.sources.clone(), inst.imm);
            let earlier = available.entry(key).or_insert_with(own);
            if !flow.dominates(earlier.block, id) || clock - earlier.last_use > LONGEST_REUSE {
                *earlier = own();
            }
            earlier.last_use = clock;
            replacement[result] = earlier.reg;
            earlier.reg == result
        });
        let args = block.edges.iter_mut().flat_map(|edge| &mut edge.args);
        for reg in args.chain(&mut block.exit.sources) {
            *reg = replacement[*reg];
        }
    }
}

/// Drops the stores to the frame that no load can see, now that loads have been served from registers.
pub fn remove_dead_stores(function: &mut Function, flow: &Flow) {
    let hidden = |inst: &Inst, frame: &Frame| match inst.place()? {
        Place {
            object: Object::Slot(slot),
            offset,
            volatile: false,
            ..
        } if !frame.exposed.contains(&slot) => Some((slot, offset >> 4)),
        _ => None,
    };
    let insts = flow.order.iter().flat_map(|&id| &function.blocks[id].body);
    let loads = insts
        .filter(|inst| !inst.results.is_empty())
        .filter_map(Inst::place);
    let loaded: HashSet<_> = (loads.filter_map(|place| match place.object {
        Object::Slot(slot) => Some((slot, place.offset >> 4)),
        _ => None,
    }))
    .collect();
    for &id in &flow.order {
        let is_seen =
            |inst: &Inst| hidden(inst, &function.frame).is_none_or(|at| loaded.contains(&at));
        function.blocks[id].body.retain(is_seen);
    }
}

/// Drops the instructions and block parameters on which no side effect or exit depends.
pub fn remove_dead_code(function: &mut Function, flow: &Flow) {
    let mut inputs = function.regs.filled(Sources::new());
    let mut work: Vec<Reg> = Vec::new();
    for &id in &flow.order {
        let block = &function.blocks[id];
        work.extend(&block.exit.sources);
        for inst in &block.body {
            match inst.results[..] {
                [result] if !inst.has_side_effect() => inputs[result] = inst.sources.clone(),
                _ => work.extend(&inst.sources),
            }
        }
        for edge in &block.edges {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                inputs[param].push(arg);
            }
        }
    }
    let mut live = function.regs.filled(false);
    while let Some(reg) = work.pop() {
        if !std::mem::replace(&mut live[reg], true) {
            work.extend(&inputs[reg]);
        }
    }

    for &id in &flow.order {
        let mut edges = std::mem::take(&mut function.blocks[id].edges);
        for edge in &mut edges {
            let mut params = function.blocks[edge.target].params.iter();
            edge.args
                .retain(|_| params.next().is_some_and(|&p| live[p]));
        }
        let block = &mut function.blocks[id];
        block.edges = edges;
        let is_read = |results: &[Reg]| results.iter().any(|&result| live[result]);
        (block.body).retain(|inst| inst.has_side_effect() || is_read(&inst.results));
    }
    for &id in &flow.order[1..] {
        function.blocks[id].params.retain(|&param| live[param]);
    }
}
