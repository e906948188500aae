//! Which bits of each word are the same on every run.

use crate::codegen::alias::Globals;
use crate::ir::Table;
use crate::ir::legal::{BinaryOp, Constant, Function, Op, Ty, Value};

/// The bits of an address that give its position in a quadword.
pub const POSITION: u32 = 15;
/// A parameter that still changes after this many rounds keeps at most its position, so that a
/// counter does not lose its leading zeros one round at a time.
const PATIENCE: usize = 2;

/// What is known about a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    zeros: u32,
    ones: u32,
}

impl Bits {
    fn exactly(word: u32) -> Self {
        Self {
            zeros: !word,
            ones: word,
        }
    }

    fn within(self, mask: u32) -> Self {
        self.map(|bits| bits & mask)
    }

    fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self {
            zeros: change(self.zeros),
            ones: change(self.ones),
        }
    }

    /// What holds for a word that may be either.
    fn either(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    fn with_zeros(mut self, zeros: u32) -> Self {
        self.zeros |= zeros;
        self
    }

    fn known(self) -> u32 {
        self.zeros | self.ones
    }

    /// The word modulo 16.
    pub fn position(self) -> Option<u32> {
        (self.known() & POSITION == POSITION).then_some(self.ones & POSITION)
    }

    fn binary(op: BinaryOp, a: Self, b: Self) -> Self {
        let low = |count: u32| !u32::MAX.unbounded_shl(count);
        let both = low((a.known() & b.known()).trailing_ones());
        let count = (b.known() == u32::MAX && b.ones < 32).then_some(b.ones);
        match (op, count) {
            (BinaryOp::Add, _) => {
                let largest = (!a.zeros).saturating_add(!b.zeros);
                let sum = Self::exactly(a.ones.wrapping_add(b.ones)).within(both);
                sum.with_zeros(!low(32 - largest.leading_zeros()))
            }
            (BinaryOp::Sub, _) => Self::exactly(a.ones.wrapping_sub(b.ones)).within(both),
            (BinaryOp::Mul, _) => Self::exactly(a.ones.wrapping_mul(b.ones))
                .within(both)
                .with_zeros(low(a.zeros.trailing_ones() + b.zeros.trailing_ones())),
            (BinaryOp::And, _) => a.either(b).with_zeros(a.zeros | b.zeros),
            (BinaryOp::Or, _) => Self {
                zeros: a.zeros & b.zeros,
                ones: a.ones | b.ones,
            },
            (BinaryOp::Xor, _) => Self::exactly(a.ones ^ b.ones).within(a.known() & b.known()),
            (BinaryOp::Shl, Some(count)) => a.map(|bits| bits << count).with_zeros(low(count)),
            (BinaryOp::LShr, Some(count)) => {
                a.map(|bits| bits >> count).with_zeros(!low(32 - count))
            }
            (BinaryOp::AShr, Some(count)) => a.map(|bits| (bits as i32 >> count) as u32),
            _ => Self::default(),
        }
    }
}

/// Assumes the best of each loop, and goes round until nothing contradicts what is assumed.
pub fn analyse(function: &Function, globals: &Globals) -> Table<Value, Bits> {
    let constant = |value| match function.constant(value) {
        Some(Constant::Word(word)) => Bits::exactly(word),
        Some(constant) => (globals.position(constant)).map_or_else(Bits::default, |at| {
            Bits::exactly(at as u32).within(POSITION)
        }),
        None => Bits::default(),
    };
    let mut known: Table<Value, Bits> = function.values.ids().map(constant).collect();
    let mut is_reached = function.values.filled(false);
    for round in 0.. {
        let mut changed = false;
        for (id, block) in function.blocks.iter() {
            for &value in &block.body {
                known[value] = match function.values[value].op {
                    _ if function.values[value].ty != Some(Ty::Word) => continue,
                    Op::Binary(op, a, b) => Bits::binary(op, known[a], known[b]),
                    Op::Select { ones, zeros, .. } => known[ones].either(known[zeros]),
                    Op::StackAllocate(_) => Bits::default().with_zeros(POSITION),
                    _ => continue,
                };
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    let (old, is_back) = (known[param], edge.block <= id);
                    let new = match std::mem::replace(&mut is_reached[param], true) {
                        _ if function.values[param].ty != Some(Ty::Word) => continue,
                        true => old.either(known[arg]),
                        false => known[arg],
                    };
                    let gives_up = is_back && new != old && round >= PATIENCE;
                    known[param] = if gives_up { new.within(POSITION) } else { new };
                    changed |= is_back && new != old;
                }
            }
        }
        if !changed {
            break;
        }
    }
    known
}

/// Drops masks that clear nothing.
pub fn simplify(function: &mut Function, known: &Table<Value, Bits>) {
    for &value in function.blocks.values().flat_map(|block| &block.body) {
        let definition = &mut function.values[value];
        if let (Some(Ty::Word), &Op::Binary(BinaryOp::And, a, b)) = (definition.ty, &definition.op)
            && known[a].zeros | known[b].ones == u32::MAX
        {
            definition.op = Op::Reinterpret(a);
        }
    }
}
