//! List scheduling: orders code so that both pipes stay busy.
//!
//! A trace is a likely path of blocks that is entered only at its top; a region is the part of a
//! trace between two calls. Cycle by cycle, each pipe takes the ready instruction with the longest
//! chain of latencies after it. A slot that would be idle takes one from beyond the next branch.
//! Pipes and latencies come from the instruction table, which also times the simulator.
//!
//! The scheduler runs before register allocation, when only true dependences bind it, and again
//! after, to fit in moves, spills, the prologue and the epilogue.

mod graph;
mod pressure;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use moc_isa::{Class, Pipe};

use super::flow::Flow;
use super::mir::{BlockId, Effect, Function, Goal, Inst, Opcode, Reg};
use graph::Graph;
use pressure::Pressure;

/// An instruction is never issued this far ahead of the oldest that waits, which keeps time linear.
const WINDOW: usize = 256;
/// Values live at once beyond which the scheduler makes no more: what fits in the volatile
/// registers, or in a loop, where saving the others pays, in nearly all.
const PRESSURE: usize = 60;
const LOOP_PRESSURE: usize = 100;
/// From this length on, a region of a loop may be bound by one pipe rather than by latencies, and
/// is scheduled a second time to keep that pipe fed.
const LONG_REGION: usize = 48;
/// Cycles after a double-precision instruction in which nothing issues.
pub const DOUBLE_STALL: u32 = 6;

/// Reorders the instructions of every trace.
pub fn schedule(function: &mut Function, flow: &Flow) {
    let reads = pressure::count_reads(function, flow);
    let mut done = function.blocks.filled(false);
    for &head in &flow.order {
        if !done[head] && !function.blocks[head].is_pipelined {
            let next = |&id: &BlockId| likely_successor(function, flow, id);
            let trace: Vec<_> = std::iter::successors(Some(head), next).collect();
            trace.iter().for_each(|&id| done[id] = true);
            let limit = flow.header[head].map_or(PRESSURE, |_| LOOP_PRESSURE);
            let is_hot = function.goal == Goal::Speed && flow.header[head].is_some();
            schedule_trace(function, &trace, is_hot, |region| {
                Pressure::of(region, &reads, limit)
            });
        }
    }
}

/// The block that continues a trace after `id`.
fn likely_successor(function: &Function, flow: &Flow, id: BlockId) -> Option<BlockId> {
    let block = &function.blocks[id];
    let edges = block.edges.iter().filter(|edge| {
        flow.predecessors[edge.target].len() == 1
            && !function.blocks[edge.target].is_pipelined
            && flow.header[edge.target] == flow.header[id]
    });
    let likeliest = edges.max_by(|a, b| a.probability.total_cmp(&b.probability))?;
    (block.exit.opcode == Opcode::Branch).then_some(likeliest.target)
}

fn schedule_trace(
    function: &mut Function,
    trace: &[BlockId],
    is_hot: bool,
    pressure: impl Fn(&[Inst]) -> Pressure,
) {
    let pairs = trace
        .iter()
        .flat_map(|&id| successors_of_params(function, id));
    let mut replaces: HashMap<Reg, Reg> = pairs.collect();
    if function.goal == Goal::Speed {
        // A move costs less than holding up what waits for the new value.
        let insts = trace.iter().flat_map(|&id| function.blocks[id].insts());
        (insts.flat_map(|inst| &inst.sources)).for_each(|source| _ = replaces.remove(source));
    }
    let mut insts = Vec::new();
    for &id in trace {
        insts.append(&mut function.blocks[id].body);
        insts.push(function.blocks[id].exit.clone());
    }
    let mut place = 0;
    for region in insts.split_inclusive(|inst| inst.effect == Effect::Boundary) {
        let graph = Graph::of(region, &replaces);
        let again = (is_hot && region.len() >= LONG_REGION).then(|| graph.clone());
        let (mut best, cycles) = order(graph, region, pressure(region));
        if let Some(mut graph) = again {
            graph.weigh_busier_pipe(region, &best);
            let (other, other_cycles) = order(graph, region, pressure(region));
            best = if other_cycles < cycles { other } else { best };
        }
        for index in best {
            match region[index].opcode.is_exit() {
                true => place += 1,
                false => (function.blocks[trace[place]].body).push(region[index].clone()),
            }
        }
    }
}

/// Each value that leaves the block for a parameter, with that parameter. If the parameter's old
/// value is dead when the new one is made, the two can share a register and save a move.
fn successors_of_params(function: &Function, id: BlockId) -> impl Iterator<Item = (Reg, Reg)> {
    let block = &function.blocks[id];
    let next = block.edges.iter().map(|edge| &function.blocks[edge.target]);
    let onward = next.filter(|next| next.exit.opcode == Opcode::Jump);
    let edges = (block.edges.iter()).chain(onward.flat_map(|next| &next.edges));
    let pairs = edges.flat_map(|edge| edge.args.iter().zip(&function.blocks[edge.target].params));
    pairs.map(|(&arg, &param)| (arg, param))
}

/// The indices of the instructions in the order of their issue, and the cycles that they take.
fn order(Graph(mut nodes): Graph, region: &[Inst], mut pressure: Pressure) -> (Vec<usize>, u32) {
    let mut ready: BTreeSet<_> = (0..region.len())
        .filter(|&i| nodes[i].waiting == 0)
        .collect();
    let mut order = Vec::with_capacity(region.len());
    let mut cycle = 0;
    // The oldest instruction that has not issued waits for no other, so it is the first here.
    while let Some(&oldest) = ready.first() {
        for pipe in [Pipe::Even, Pipe::Odd] {
            let is_eligible = |&index: &usize| {
                let inst = &region[index];
                nodes[index].earliest <= cycle
                    && inst.class().is_none_or(|class| class.pipe() == pipe)
                    && (index == oldest || pressure.allows(inst))
            };
            let urgency = |&index: &usize| (Reverse(nodes[index].segment), nodes[index].height);
            let candidates = ready.range(..oldest + WINDOW).copied().filter(is_eligible);
            let Some(best) = candidates.rev().max_by_key(urgency) else {
                continue;
            };
            ready.remove(&best);
            order.push(best);
            pressure.issue(&region[best]);
            for (next, delay) in std::mem::take(&mut nodes[best].successors) {
                let node = &mut nodes[next];
                node.earliest = node.earliest.max(cycle + delay);
                node.waiting -= 1;
                if node.waiting == 0 {
                    ready.insert(next);
                }
            }
            if region[best].class() == Some(Class::Double) {
                cycle += DOUBLE_STALL;
                break;
            }
        }
        cycle += 1;
    }
    (order, cycle)
}
