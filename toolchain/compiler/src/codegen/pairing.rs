//! Dual issue. Two instructions issue together only if the first is at an even word address and
//! for the even pipe, and the second for the odd pipe. A no-op in an idle slot restores that
//! alignment without costing a cycle.

use moc_isa::{Class, Op, Pipe};

use super::flow::Flow;
use super::layout::Line;
use super::mir::{Function, Goal, Imm, Inst};
use super::schedule::DOUBLE_STALL;

/// A no-op must save at least this many cycles for each call of the function.
const WORTH_PADDING: f32 = 2.0;

/// The cycle in which each line issues, if every branch falls through and every pair is aligned.
/// A label has the cycle of the instruction before it.
pub fn issue_cycles(lines: &[Line]) -> Vec<u32> {
    let mut ready = [0; moc_isa::Reg::COUNT];
    let mut cycle = 0;
    let mut previous = Class::Lnop;
    let issue = |line: &Line| {
        let inst = &line.inst;
        let Some(class) = inst.class() else {
            return cycle;
        };
        let slot = match (previous, previous.pipe(), class.pipe()) {
            (Class::Double, ..) => cycle + 1 + DOUBLE_STALL,
            (_, Pipe::Even, Pipe::Odd) => cycle,
            _ => cycle + 1,
        };
        cycle = (inst.sources.iter().map(|source| ready[source.index()])).fold(slot, u32::max);
        (inst.results.iter()).for_each(|result| ready[result.index()] = cycle + inst.latency());
        previous = class;
        cycle
    };
    lines.iter().map(issue).collect()
}

/// Aligns the pairs that run often enough to be worth a no-op.
pub fn align_pairs(function: &Function, flow: &Flow, lines: Vec<Line>) -> Vec<Line> {
    if function.goal != Goal::Speed {
        return lines;
    }
    let cycles = issue_cycles(&lines);
    let is_real = |index: usize| {
        lines
            .get(index)
            .is_some_and(|line| line.inst.class().is_some())
    };
    // What a pipelined loop reads comes from earlier iterations, which `cycles` does not know of.
    let pipe = |index: usize| {
        lines[index]
            .inst
            .class()
            .filter(|&class| class != Class::Double)
            .map(Class::pipe)
    };
    let starts_pair = |index: usize| match function.blocks[lines[index].block].is_pipelined {
        _ if !is_real(index) || !is_real(index + 1) => false,
        true => (pipe(index), pipe(index + 1)) == (Some(Pipe::Even), Some(Pipe::Odd)),
        false => cycles[index] == cycles[index + 1],
    };

    let mut result: Vec<Line> = Vec::new();
    let mut is_odd = false;
    for (index, line) in lines.iter().enumerate() {
        if is_odd && starts_pair(index) {
            let run = (index..lines.len())
                .step_by(2)
                .take(4)
                .take_while(|&at| starts_pair(at));
            if flow.frequency[line.block] * run.count() as f32 >= WORTH_PADDING {
                pad(&mut result);
                is_odd = false;
            }
        }
        is_odd ^= is_real(index);
        result.push(line.clone());
    }
    result
}

/// Fills the idle pipe of the last instruction, which is at an even address.
fn pad(lines: &mut Vec<Line>) {
    let Some(last) = lines.iter().rposition(|line| line.inst.class().is_some()) else {
        return;
    };
    let line = &lines[last];
    let never_falls_through = line.taken == 1.0 && line.inst.results.is_empty();
    let is_even = line.inst.class().map(Class::pipe) == Some(Pipe::Even);
    let (op, at) = match is_even || never_falls_through {
        true => (Op::Lnop, last + 1),
        false => (Op::Nop, last),
    };
    lines.insert(
        at,
        Line::new(Inst::spu(op, &[], Imm::None), line.block, 0.0),
    );
}
