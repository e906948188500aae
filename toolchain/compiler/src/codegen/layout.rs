//! Puts the blocks in a line, and turns their exits into branch instructions.
//!
//! A branch that falls through is free, and one that is taken needs a hint or costs 18 cycles. So
//! blocks are chained along their most frequent edges, after Pettis and Hansen, "Profile Guided
//! Code Positioning". A loop is always cut at its back edge, where a hint is most often right.

use moc_isa::Op;

use super::abi;
use super::flow::Flow;
use super::hints::MISS;
use super::mir::{Block, BlockId, Effect, Function, Goal, Imm, Inst, Opcode};
use crate::ir::Table;

/// The longest block that is copied to save the jump to it.
const LONGEST_COPY: usize = 8;
/// Code that runs less often than this, for each call of its function, is kept small.
pub const RARE: f32 = 0.1;
/// A jump that falls through vanishes, so it counts for this much more than a branch that does.
const JUMP_BIAS: f32 = 2.5;
/// The code of `stop` that debuggers take for a breakpoint.
const TRAP_CODE: i32 = 0x3fff;

/// One instruction, or label, of finished code.
#[derive(Clone, Debug)]
pub struct Line {
    pub inst: Inst,
    pub block: BlockId,
    /// For a branch, the chance that it is taken.
    pub taken: f32,
    /// The share of its block's executions that get as far as this line.
    pub reached: f32,
    /// A branch and its hints share a number.
    pub hint: Option<usize>,
}

impl Line {
    pub fn new(inst: Inst, block: BlockId, taken: f32) -> Self {
        let hint = None;
        Self {
            inst,
            block,
            taken,
            reached: 1.0,
            hint,
        }
    }

    /// How often it runs for each call of the function.
    pub fn frequency(&self, flow: &Flow) -> f32 {
        flow.frequency[self.block] * self.reached
    }

    pub fn is_call(&self) -> bool {
        matches!(self.inst.op(), Some(Op::Brsl | Op::Bisl))
    }
}

/// After allocation: skips empty blocks and tests whose outcome is known, joins the blocks that
/// always follow each other, and copies short ones that return.
pub fn straighten(function: &mut Function) {
    let flow = Flow::of(function);
    let mut destination: Table<BlockId, BlockId> = function.blocks.ids().collect();
    for &id in flow.order.iter().rev() {
        let block = &function.blocks[id];
        if block.exit.opcode == Opcode::Jump && block.body.is_empty() {
            destination[id] = destination[block.edges[0].target];
        }
    }
    for &id in &flow.order {
        let block = &mut function.blocks[id];
        (block.edges.iter_mut()).for_each(|edge| edge.target = destination[edge.target]);
        if block.exit.opcode == Opcode::Branch && block.edges[0].target == block.edges[1].target {
            let body = std::mem::take(&mut block.body);
            *block = Block::jumping(block.edges[0].target, Vec::new());
            block.body = body;
        }
    }
    for &id in &flow.order {
        if let Some(target) = known_outcome(function, &flow, &function.blocks[id]) {
            function.blocks[id].edges[0].target = target;
        }
    }

    let flow = Flow::of(function);
    for &id in &flow.order {
        let is_hot = function.goal == Goal::Speed && flow.frequency[id] >= RARE;
        let longest_copy = if is_hot { LONGEST_COPY } else { 0 };
        while function.blocks[id].exit.opcode == Opcode::Jump {
            let target = function.blocks[id].edges[0].target;
            if function.blocks[id].is_pipelined || function.blocks[target].is_pipelined {
                break;
            }
            let next = &mut function.blocks[target];
            let next = if flow.predecessors[target].len() == 1 && target != id {
                std::mem::replace(next, Block::ending(Opcode::Trap))
            } else if next.exit.opcode == Opcode::Return && next.body.len() <= longest_copy {
                next.clone()
            } else {
                break;
            };
            function.blocks[id].absorb(next);
        }
    }
}

/// Where control goes next, if `block` jumps to a bare test of a number that it has just set.
/// The top of a loop is never skipped, or a trace could run from one iteration into the next.
fn known_outcome(function: &Function, flow: &Flow, block: &Block) -> Option<BlockId> {
    let id = block.edges.first()?.target;
    let test = &function.blocks[id];
    if (block.exit.opcode, test.exit.opcode) != (Opcode::Jump, Opcode::Branch)
        || !test.body.is_empty()
    {
        return None;
    }
    let may_set = |inst: &&Inst| inst.is_call() || inst.results.contains(&test.exit.sources[0]);
    let setter = block.body.iter().rfind(may_set)?;
    let is_top = || {
        flow.predecessors[id]
            .iter()
            .any(|&source| flow.is_backward(source, id))
    };
    match (setter.op()?, setter.imm) {
        (Op::Il, Imm::Number(number)) if !is_top() => {
            Some(test.edges[usize::from(number == 0)].target)
        }
        _ => None,
    }
}

/// Replaces each jump that cannot fall through by a copy of its target, if that leaves the function
/// and is short enough for the miss that is saved.
pub fn copy_exits(function: &mut Function) {
    let flow = Flow::of(function);
    let order = order(function, &flow);
    for (index, &id) in order.iter().enumerate() {
        let (Opcode::Jump, [edge]) = (
            function.blocks[id].exit.opcode,
            &function.blocks[id].edges[..],
        ) else {
            continue;
        };
        let next = &function.blocks[edge.target];
        let worth = MISS * flow.frequency[id] / function.exchange_rate();
        if order.get(index + 1) != Some(&edge.target)
            && !function.blocks[id].is_pipelined
            && matches!(next.exit.opcode, Opcode::Return | Opcode::TailCall)
            && next.body.len() as f32 <= worth
        {
            let next = next.clone();
            function.blocks[id].absorb(next);
        }
    }
}

/// The reachable blocks in the order of their addresses.
fn order(function: &Function, flow: &Flow) -> Vec<BlockId> {
    let mut edges = Vec::new();
    for &from in &flow.order {
        let block = &function.blocks[from];
        let bias = match block.exit.opcode {
            Opcode::Table => continue,
            Opcode::Jump => JUMP_BIAS,
            _ => 1.0,
        };
        for edge in (block.edges.iter()).filter(|edge| !flow.is_backward(from, edge.target)) {
            let weight = flow.frequency[from] * edge.probability * bias;
            edges.push((weight, from, edge.target));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut next = function.blocks.filled(None);
    let mut is_follower = function.blocks.filled(false);
    for (_, from, to) in edges {
        if next[from].is_none() && !is_follower[to] {
            next[from] = Some(to);
            is_follower[to] = true;
        }
    }
    let mut heads = flow.order.clone();
    heads.retain(|&block| !is_follower[block]);
    heads.sort_by_key(|&block| flow.frequency[block] < RARE);
    let chain = |head| std::iter::successors(Some(head), |&block| next[block]);
    heads.into_iter().flat_map(chain).collect()
}

/// The function's code, in which only labels and barriers are not SPU instructions.
pub fn lay_out(function: &Function, flow: &Flow) -> Vec<Line> {
    let order = order(function, flow);
    let mut lines = Vec::new();
    let mut is_entered = function.blocks.filled(false);
    is_entered[function.entry] = true;
    for (index, &id) in order.iter().enumerate() {
        let block = &function.blocks[id];
        let label = Inst::new(Opcode::Label, &[], Imm::Block(id));
        lines.push(Line::new(label, id, 0.0));
        for inst in &block.body {
            lines.push(match inst.opcode {
                Opcode::Call => {
                    Line::new(call(inst, Op::Brsl, Op::Bisl).defining(abi::LINK), id, 1.0)
                }
                _ => Line::new(inst.clone(), id, 0.0),
            });
        }
        let exits = Exits {
            function,
            next: order.get(index + 1).copied(),
            is_entered: &mut is_entered,
        };
        let mut reached = 1.0;
        for (inst, taken) in exits.branches(block) {
            lines.push(Line {
                reached,
                ..Line::new(inst, id, taken)
            });
            reached *= 1.0 - taken;
        }
    }
    lines.retain(|line| is_entered[line.block]);
    lines
}

fn call(inst: &Inst, direct: Op, indirect: Op) -> Inst {
    let jump = match inst.indirect_target() {
        Some(target) => Inst::spu(indirect, &[target], Imm::None),
        None => Inst::spu(direct, &[], inst.imm),
    };
    jump.with_effect(Effect::Boundary)
}

struct Exits<'a> {
    function: &'a Function,
    /// The block that control falls into.
    next: Option<BlockId>,
    /// A block that only returns is left out if each branch to it returns instead.
    is_entered: &'a mut Table<BlockId, bool>,
}

impl Exits<'_> {
    /// The instructions that end `block`, each with the chance that it is taken.
    fn branches(mut self, block: &Block) -> Vec<(Inst, f32)> {
        let exit = &block.exit;
        match (exit.opcode, &block.edges[..]) {
            (Opcode::Jump, [edge]) => self.jump(edge.target).into_iter().collect(),
            (Opcode::Branch, [nonzero, zero]) => {
                let falls_if_nonzero = Some(nonzero.target) == self.next
                    || Some(zero.target) != self.next && zero.probability > nonzero.probability;
                let (taken, other, [direct, indirect]) = match falls_if_nonzero {
                    true => (zero, nonzero, [Op::Brz, Op::Biz]),
                    false => (nonzero, zero, [Op::Brnz, Op::Binz]),
                };
                let branch = if self.only_returns(taken.target) {
                    Inst::spu(indirect, &[abi::LINK, exit.sources[0]], Imm::None)
                } else {
                    self.is_entered[taken.target] = true;
                    Inst::spu(direct, &exit.sources, Imm::Block(taken.target))
                };
                let first = [(branch, taken.probability)].into_iter();
                first.chain(self.jump(other.target)).collect()
            }
            (Opcode::Table | Opcode::Return, edges) => {
                (edges.iter()).for_each(|edge| self.is_entered[edge.target] = true);
                let target = exit.indirect_target().unwrap_or(abi::LINK);
                vec![(Inst::spu(Op::Bi, &[target], Imm::None), 1.0)]
            }
            (Opcode::TailCall, _) => vec![(call(exit, Op::Br, Op::Bi), 1.0)],
            (Opcode::Unreachable, _) => Vec::new(),
            _ => vec![(Inst::spu(Op::Stop, &[], Imm::Number(TRAP_CODE)), 0.0)],
        }
    }

    fn only_returns(&self, block: BlockId) -> bool {
        let block = &self.function.blocks[block];
        block.exit.opcode == Opcode::Return && block.body.is_empty()
    }

    fn jump(&mut self, target: BlockId) -> Option<(Inst, f32)> {
        if Some(target) != self.next && self.only_returns(target) {
            return Some((Inst::spu(Op::Bi, &[abi::LINK], Imm::None), 1.0));
        }
        self.is_entered[target] = true;
        (Some(target) != self.next).then(|| (Inst::spu(Op::Br, &[], Imm::Block(target)), 1.0))
    }
}
