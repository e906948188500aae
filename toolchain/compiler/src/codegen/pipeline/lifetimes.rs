//! Fits a modulo schedule to registers that do not rotate.
//!
//! A value must be read before the next iteration makes it again in the same register. One that
//! lives longer is copied in an idle slot; if there are too few, the kernel is unrolled so that
//! iterations take turns with several registers, which is Lam's modulo variable expansion.

use std::collections::HashSet;

use moc_isa::{Op, Pipe};

use super::Plan;
use super::graph::{Graph, Node, NodeId, Operand};
use super::modulo::Schedule;
use crate::codegen::mir::{Imm, Inst, Reg};

/// The most iterations that a kernel holds.
const MOST_UNROLLING: u32 = 8;
/// The values that may be live at once, on average. The allocator needs some slack.
const MOST_LIVE: u32 = 90;

/// An operand that reads some node's result.
#[derive(Clone, Copy)]
struct Read {
    node: NodeId,
    operand: usize,
    distance: u32,
    /// When, in cycles from the start of the iteration that made the result.
    time: u32,
}

/// The plan with the least unrolling, if the registers suffice.
pub fn fit_registers(graph: &Graph, schedule: &Schedule) -> Option<Plan> {
    if live_values(graph, schedule) > MOST_LIVE {
        return None;
    }
    (1..=MOST_UNROLLING).find_map(|unrolling| {
        let mut plan = Plan {
            graph: graph.clone(),
            schedule: schedule.clone(),
            unrolling,
        };
        let mut reads = reads(graph, schedule);
        let mut id = 0;
        while id < reads.len() {
            let late = plan.too_late(id, &reads[id]);
            if !late.is_empty() {
                plan.copy_for(id, &late)?;
                reads.push(late);
            }
            id += 1;
        }
        Some(plan)
    })
}

/// The reads of each node's result.
fn reads(graph: &Graph, schedule: &Schedule) -> Vec<Vec<Read>> {
    let mut reads = vec![Vec::new(); graph.nodes.len()];
    for (node, reader) in graph.nodes.iter().enumerate() {
        for (operand, &read) in reader.operands.iter().enumerate() {
            if let Operand::Result(maker, distance) = read {
                let time = schedule.times[node] + distance * schedule.interval;
                reads[maker].push(Read {
                    node,
                    operand,
                    distance,
                    time,
                });
            }
        }
    }
    reads
}

fn live_values(graph: &Graph, schedule: &Schedule) -> u32 {
    let operands = graph.nodes.iter().flat_map(|node| &node.operands);
    let invariants: HashSet<Reg> = (operands.filter_map(|&operand| match operand {
        Operand::Invariant(reg) => Some(reg),
        Operand::Result(..) => None,
    }))
    .collect();
    let life = |(reads, &made): (&Vec<Read>, &u32)| {
        reads
            .iter()
            .map(|read| read.time.saturating_sub(made))
            .max()
    };
    let cycles: u32 = reads(graph, schedule)
        .iter()
        .zip(&schedule.times)
        .filter_map(life)
        .sum();
    invariants.len() as u32 + cycles.div_ceil(schedule.interval)
}

impl Plan {
    /// Whether the result of `maker` is still in its register for `reader` at `time`.
    fn lasts(&self, maker: NodeId, reader: &Node, time: u32) -> bool {
        let overwritten = self.schedule.times[maker] + self.unrolling * self.schedule.interval;
        let is_odd = |node: &Node| node.pipe() == Pipe::Odd;
        (time, is_odd(reader)) <= (overwritten, is_odd(&self.graph.nodes[maker]))
    }

    fn too_late(&self, maker: NodeId, reads: &[Read]) -> Vec<Read> {
        let is_late = |read: &&Read| !self.lasts(maker, &self.graph.nodes[read.node], read.time);
        reads.iter().filter(is_late).copied().collect()
    }

    /// Adds a copy of `maker`'s result, as late as it can be, and lets `reads` read that.
    fn copy_for(&mut self, maker: NodeId, reads: &[Read]) -> Option<()> {
        let Self {
            graph, schedule, ..
        } = &*self;
        let original = &graph.nodes[maker].inst;
        let value = original.results[0];
        let copies = [
            Inst::copy(value, value),
            Inst::spu(Op::Rotqbyi, &[value], Imm::Number(0)).defining(value),
        ];
        let copies = copies.map(|inst| Node {
            inst,
            operands: vec![Operand::Result(maker, 0)],
        });
        let needed = reads.iter().map(|read| read.time).min()?;
        let times = schedule.times[maker] + original.latency()
            ..needed.min(schedule.stages() * schedule.interval);
        let (copy, time) = times.rev().find_map(|time| {
            let fits = |copy: &&Node| {
                time + copy.inst.latency() <= needed
                    && self.lasts(maker, copy, time)
                    && schedule.rivals(copy, time).next().is_none()
            };
            Some((copies.iter().find(fits)?.clone(), time))
        })?;

        let Self {
            graph, schedule, ..
        } = self;
        let id = graph.nodes.len();
        schedule.place(id, &copy, time);
        graph.nodes.push(copy);
        for read in reads {
            graph.nodes[read.node].operands[read.operand] = Operand::Result(id, read.distance);
        }
        for distance in 1.. {
            let Some(&first) = graph.initial.get(&(maker, distance)) else {
                break;
            };
            graph.initial.insert((id, distance), first);
        }
        Some(())
    }
}
