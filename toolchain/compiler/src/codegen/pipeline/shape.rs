//! The loops that can be pipelined, and their counters.

use moc_isa::Op;

use super::addresses::Sums;
use crate::codegen::flow::Flow;
use crate::codegen::layout::RARE;
use crate::codegen::mir::{BlockId, Function, Imm, Inst, Opcode, Reg};
use crate::ir::Table;

/// A loop of one block.
pub struct Loop {
    /// Jumps to the body with the first values of its parameters.
    pub preheader: BlockId,
    pub body: BlockId,
    /// An empty block that jumps to the body with their next values.
    pub latch: BlockId,
    /// Which of the body's two edges leaves the loop.
    pub exit_edge: usize,
}

/// What is added to a counter.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Number(i32),
    /// A value from outside the loop.
    Invariant(Reg),
}

/// A parameter to which every iteration adds the same.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Its place among the parameters.
    pub index: usize,
    pub first: Reg,
    pub current: Reg,
    pub next: Reg,
    pub step: Step,
}

impl Loop {
    /// Those that are not rare, in a function whose edges are split.
    pub fn all(function: &Function, flow: &Flow) -> Vec<Self> {
        let shape = |&body: &BlockId| {
            let (block, &[preheader, latch]) =
                (&function.blocks[body], &flow.predecessors[body][..])
            else {
                return None;
            };
            let exit_edge = 1 - block
                .edges
                .iter()
                .take(2)
                .position(|edge| edge.target == latch)?;
            let exits = [preheader, body, latch].map(|id| function.blocks[id].exit.opcode);
            let is_simple = exits == [Opcode::Jump, Opcode::Branch, Opcode::Jump]
                && flow.predecessors[latch] == [body]
                && function.blocks[latch].body.is_empty()
                && !block.has_call();
            (is_simple && flow.frequency[body] >= RARE).then_some(Self {
                preheader,
                body,
                latch,
                exit_edge,
            })
        };
        flow.order.iter().filter_map(shape).collect()
    }

    pub fn first_values<'a>(&self, function: &'a Function) -> &'a [Reg] {
        &function.blocks[self.preheader].edges[0].args
    }

    pub fn next_values<'a>(&self, function: &'a Function) -> &'a [Reg] {
        &function.blocks[self.latch].edges[0].args
    }

    /// The instruction of the body that makes `reg`.
    pub fn definition<'a>(&self, function: &'a Function, reg: Reg) -> Option<&'a Inst> {
        (function.blocks[self.body].body.iter()).find(|inst| inst.results.contains(&reg))
    }

    pub fn is_invariant(&self, function: &Function, reg: Reg) -> bool {
        !function.blocks[self.body].params.contains(&reg)
            && self.definition(function, reg).is_none()
    }

    pub fn counters(&self, function: &Function) -> Vec<Counter> {
        let counter = |(index, &current): (usize, &Reg)| {
            let (first, next) = (
                self.first_values(function)[index],
                self.next_values(function)[index],
            );
            let sum = self
                .definition(function, next)
                .filter(|inst| inst.is_pure())?;
            let step = match (sum.op()?, &sum.sources[..], sum.imm) {
                (Op::Ai, &[old], Imm::Number(number)) if old == current => Step::Number(number),
                (Op::A, &[old, step] | &[step, old], _)
                    if old == current && self.is_invariant(function, step) =>
                {
                    Step::Invariant(step)
                }
                _ => return None,
            };
            Some(Counter {
                index,
                first,
                current,
                next,
                step,
            })
        };
        let params = function.blocks[self.body].params.iter();
        params.enumerate().filter_map(counter).collect()
    }

    /// A guess at the most iterations that it runs, if it counts to zero from a bounded number.
    /// LLVM leaves such a loop for the iterations that an unrolled one cannot do.
    pub fn most_trips(&self, function: &Function, sums: &Sums) -> Option<u32> {
        let tested = function.blocks[self.body].exit.sources[0];
        let counter = self
            .counters(function)
            .into_iter()
            .find(|counter| counter.next == tested)?;
        let Step::Number(step) = counter.step else {
            return None;
        };
        sums.largest_magnitude(counter.first)?
            .checked_div(step.unsigned_abs())
    }
}

/// Whether each register is read outside the loop that makes it.
pub fn read_elsewhere(function: &Function, flow: &Flow, loops: &[Loop]) -> Table<Reg, bool> {
    let mut homes = function.regs.filled(None);
    for shape in loops {
        let block = &function.blocks[shape.body];
        let results = block.body.iter().flat_map(|inst| &inst.results);
        (results.chain(&block.params)).for_each(|&reg| homes[reg] = Some(shape.body));
    }
    let mut elsewhere = function.regs.filled(false);
    for &id in &flow.order {
        for reg in function.blocks[id].reads() {
            elsewhere[reg] |= homes[reg] != flow.header[id];
        }
    }
    elsewhere
}
