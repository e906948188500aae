//! Replaces short branches by selects, in legal IR.
//!
//! The SPU does not predict branches, and a miss costs as much as some twenty instructions. No
//! instruction can fault, so both arms of a short branch can simply run, loads and all. A store
//! runs too, but is sent to a scratch slot when its arm is not the one chosen. Two tests that lead
//! to the same place, as in `a && b`, become one.

use moc_isa::Class;

use super::Extend;
use crate::codegen::far::Far;
use crate::codegen::select::{count_entries, is_pure};
use crate::ir::Table;
use crate::ir::legal::{
    BinaryOp, BlockId, Constant, Edge, Function, Goal, Op, SlotId, Terminator, Ty, Value,
};

/// The most work, in simple instructions, that replaces a branch of unknown direction.
const BUDGET: u32 = 20;
/// Where space matters, the most selects that replace a branch, and the jump and move that go with it.
const FEW_SELECTS: u32 = 3;
/// The most work where only one of two tests is saved.
const SMALL_BUDGET: u32 = 6;
/// The most for a branch that the program expects to go one way.
const BIASED_BUDGET: u32 = 2;

pub fn convert_branches(function: &mut Function, far: Option<&Far>) {
    let mut converter = Converter {
        entries: count_entries(function),
        scratch: None,
        far,
        function,
    };
    // Inner branches come later in the order, and must be gone before an outer one can go.
    for head in converter.function.blocks.ids().rev() {
        while converter.merge_arms(head)
            || converter.merge_tests(head)
            || converter.absorb_successor(head, BUDGET as usize)
        {}
    }
    for head in converter.function.blocks.ids() {
        while converter.absorb_successor(head, usize::MAX) {}
    }
}

struct Converter<'a> {
    function: &'a mut Function,
    entries: Table<BlockId, u32>,
    /// Takes the stores that should not happen.
    scratch: Option<SlotId>,
    far: Option<&'a Far>,
}

/// All ones where something holds, or, if `complemented`, where it does not.
#[derive(Clone, Copy)]
struct Mask {
    value: Value,
    complemented: bool,
}

impl std::ops::Not for Mask {
    type Output = Self;

    fn not(mut self) -> Self {
        self.complemented ^= true;
        self
    }
}

/// One way out of a branch: perhaps through a block of its own, and then along an edge.
#[derive(Clone)]
struct Arm {
    through: Option<BlockId>,
    edge: Edge,
    cost: u32,
}

impl Converter<'_> {
    /// Turns a branch whose two arms meet again into a jump.
    fn merge_arms(&mut self, head: BlockId) -> bool {
        let Terminator::Branch {
            condition,
            nonzero,
            zero,
            percent_nonzero,
        } = &self.function.blocks[head].terminator
        else {
            return false;
        };
        let is_cold = |edge: &Edge| self.function.blocks[edge.block].is_cold;
        let is_biased =
            matches!(percent_nonzero, Some(..=10 | 90..)) || is_cold(nonzero) || is_cold(zero);
        let (budget, most_selects) = match self.function.goal {
            _ if is_biased => (BIASED_BUDGET, BIASED_BUDGET),
            Goal::Speed => (BUDGET, BUDGET),
            _ => (BUDGET, FEW_SELECTS),
        };
        let (firsts, seconds) = (self.arms(nonzero), self.arms(zero));
        let mut pairs = (firsts.iter()).flat_map(|first| seconds.iter().map(move |s| (first, s)));
        let Some((first, second)) = pairs.find(|(first, second)| {
            let selects = differences(&first.edge, &second.edge);
            first.edge.block == second.edge.block
                && selects <= most_selects
                && first.cost + second.cost + selects <= budget
        }) else {
            return false;
        };

        let mask = self.mask(head, *condition);
        for (arm, mask) in [(first, mask), (second, !mask)] {
            arm.through
                .inspect(|&block| self.speculate(head, block, mask));
        }
        let edge = self.select_edge(head, mask, &first.edge, &second.edge);
        self.function.blocks[head].terminator = Terminator::Jump(edge);
        true
    }

    /// The ways to see `edge` as an arm.
    fn arms(&self, edge: &Edge) -> Vec<Arm> {
        let mut arms = vec![Arm {
            through: None,
            edge: edge.clone(),
            cost: 0,
        }];
        if let Terminator::Jump(onward) = &self.function.blocks[edge.block].terminator
            && let Some(cost) = self.cost(edge.block)
        {
            arms.push(Arm {
                through: Some(edge.block),
                edge: onward.clone(),
                cost,
            });
        }
        arms
    }

    /// Joins the branch of `head` with one that follows it and shares a destination with it.
    fn merge_tests(&mut self, head: BlockId) -> bool {
        let Some((condition, edges)) = self.unbiased_branch(head) else {
            return false;
        };
        for (side, inner_side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (inner, shared) = (edges[side].block, &edges[1 - side]);
            let Some((inner_condition, inner_edges)) = self.unbiased_branch(inner) else {
                continue;
            };
            let (onward, also_shared) = (&inner_edges[inner_side], &inner_edges[1 - inner_side]);
            let is_cheap = |cost| cost + differences(shared, also_shared) <= SMALL_BUDGET;
            let ends = &self.function.blocks[shared.block].terminator;
            if shared.block != also_shared.block
                || [inner, shared.block, onward.block]
                    .iter()
                    .any(|&at| self.function.blocks[at].is_cold)
                || matches!(ends, Terminator::Trap | Terminator::Unreachable)
                || !self.cost(inner).is_some_and(is_cheap)
            {
                continue;
            }

            let on_side = |mask: Mask, side| if side == 0 { mask } else { !mask };
            let enters = on_side(self.mask(head, condition), side);
            self.speculate(head, inner, enters);
            let goes_on = on_side(self.mask(head, inner_condition), inner_side);
            let [a, b] = [enters, goes_on].map(|mask| self.positive(head, mask));
            self.function.blocks[head].terminator = Terminator::Branch {
                condition: self.function.append_binary(head, BinaryOp::And, a, b),
                nonzero: onward.clone(),
                zero: self.select_edge(head, enters, also_shared, shared),
                percent_nonzero: None,
            };
            return true;
        }
        false
    }

    fn unbiased_branch(&self, block: BlockId) -> Option<(Value, [Edge; 2])> {
        match &self.function.blocks[block].terminator {
            Terminator::Branch {
                condition,
                nonzero,
                zero,
                percent_nonzero: None,
            } => Some((*condition, [nonzero.clone(), zero.clone()])),
            _ => None,
        }
    }

    /// Appends the block to which `head` jumps, if nothing else leads there.
    fn absorb_successor(&mut self, head: BlockId, longest: usize) -> bool {
        let blocks = &mut self.function.blocks;
        let edge = match &blocks[head].terminator {
            Terminator::Jump(edge) if self.entries[edge.block] == 1 && edge.block > head => edge,
            _ => return false,
        };
        if blocks[edge.block].body.len() > longest {
            return false;
        }
        let edge = edge.clone();
        let next = std::mem::take(&mut blocks[edge.block]);
        self.entries[edge.block] = 0;
        for (&param, &arg) in next.params.iter().zip(&edge.args) {
            self.function.values[param].op = Op::Reinterpret(arg);
        }
        (blocks[head].body).extend(next.params.into_iter().chain(next.body));
        blocks[head].terminator = next.terminator;
        blocks[head].is_cold |= next.is_cold;
        true
    }

    /// What it costs to run `block` needlessly, if that is allowed.
    fn cost(&self, block: BlockId) -> Option<u32> {
        let (body, goal) = (&self.function.blocks[block].body, self.function.goal);
        let is_private = self.entries[block] == 1 && self.function.blocks[block].params.is_empty();
        if !is_private || body.len() > 2 * BUDGET as usize {
            return None;
        }
        let cost = |&value: &Value| match &self.function.values[value].op {
            Op::Reinterpret(_) => Some(0),
            Op::Binary(BinaryOp::Mul, ..) => Some(5),
            Op::Binary(..) | Op::Select { .. } => Some(1),
            // An address in main storage can fault.
            Op::Load(access) | Op::Store(access, _)
                if self
                    .far
                    .is_some_and(|far| !far.is_local(self.function, access)) =>
            {
                None
            }
            Op::Load(access) if !access.volatile => Some(3),
            Op::Store(access, _) if !access.volatile && goal == Goal::Speed => Some(6),
            Op::Spu(mnemonic, _) => match moc_isa::Op::from_mnemonic(mnemonic)? {
                op if !is_pure(op) => None,
                op if op.class() == Class::Double => Some(8),
                op => Some(op.latency() / 2),
            },
            _ => None,
        };
        body.iter().map(cost).sum()
    }

    /// Moves the body of `block` to the end of `head`, where its stores count only under `mask`.
    fn speculate(&mut self, head: BlockId, block: BlockId, mask: Mask) {
        self.entries[block] = 0;
        for value in std::mem::take(&mut self.function.blocks[block]).body {
            if let Op::Store(mut access, stored) = self.function.values[value].op {
                let slots = &mut self.function.slots;
                let scratch = *self.scratch.get_or_insert_with(|| slots.push(16));
                let offset = i32::from(access.position.unwrap_or(0)).wrapping_sub(access.offset);
                let elsewhere = self
                    .function
                    .detached(Op::Constant(Constant::Slot(scratch, offset)));
                access.base = self.select(head, mask, Ty::Word, access.base, elsewhere);
                self.function.values[value].op = Op::Store(access, stored);
            }
            self.function.blocks[head].body.push(value);
        }
    }

    /// One edge in place of two to the same block.
    fn select_edge(&mut self, head: BlockId, mask: Mask, ones: &Edge, zeros: &Edge) -> Edge {
        let block = ones.block;
        self.entries[block] -= 1;
        let params = self.function.blocks[block].params.clone();
        let choices = params.into_iter().zip(ones.args.iter().zip(&zeros.args));
        let choose = |(param, (&ones, &zeros))| {
            let ty = self.function.values[param].ty.unwrap_or(Ty::Quad);
            self.select(head, mask, ty, ones, zeros)
        };
        let args = choices.map(choose).collect();
        Edge { block, args }
    }

    fn select(&mut self, head: BlockId, mask: Mask, ty: Ty, ones: Value, zeros: Value) -> Value {
        let is_undefined = |value| self.function.constant(value) == Some(Constant::Undefined);
        if ones == zeros || is_undefined(zeros) {
            return ones;
        } else if is_undefined(ones) {
            return zeros;
        } else if mask.complemented {
            return self.select(head, !mask, ty, zeros, ones);
        }
        let mask = match ty {
            Ty::Word => mask.value,
            Ty::Quad => self
                .function
                .append(head, ty, Op::Spu("fsm".into(), vec![mask.value])),
        };
        self.function
            .append(head, ty, Op::Select { mask, ones, zeros })
    }

    /// The mask for `condition` being nonzero.
    fn mask(&mut self, head: BlockId, condition: Value) -> Mask {
        let complemented = !self.is_mask(condition, 0);
        let mut value = condition;
        if complemented {
            let zero = self.function.word(0);
            value = self
                .function
                .append_binary(head, BinaryOp::Eq, condition, zero);
        }
        Mask {
            value,
            complemented,
        }
    }

    fn is_mask(&self, value: Value, depth: u32) -> bool {
        use BinaryOp::*;
        const DEEPEST: u32 = 4;
        let inner = |value| depth < DEEPEST && self.is_mask(value, depth + 1);
        match &self.function.values[value].op {
            Op::Binary(Eq | Sgt | Ugt, ..) | Op::Constant(Constant::Word(0 | u32::MAX)) => true,
            &Op::Binary(And | Or | Xor, a, b) => inner(a) && inner(b),
            &Op::Select { mask, ones, zeros } => [mask, ones, zeros].into_iter().all(inner),
            &Op::Reinterpret(source) => inner(source),
            Op::Spu(mnemonic, _) => matches!(&**mnemonic, "fceq" | "fcgt" | "fcmeq" | "fcmgt"),
            _ => false,
        }
    }

    fn positive(&mut self, head: BlockId, mask: Mask) -> Value {
        if !mask.complemented {
            return mask.value;
        }
        let ones = self.function.word(u32::MAX);
        self.function
            .append_binary(head, BinaryOp::Xor, mask.value, ones)
    }
}

/// How many selects it takes to make one edge of the two.
fn differences(a: &Edge, b: &Edge) -> u32 {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count() as u32
}
