//! Operations on words, simplified by their constants and by what is known of their bits.

use moc_isa::Op as Spu;

use super::builder::Builder;
use crate::ir::legal::BinaryOp::{self, *};
use crate::ir::legal::{Constant, Op, Ty, Value};

/// What is known about a word.
#[derive(Clone, Copy)]
pub struct Facts {
    /// These bits are zero.
    pub zeros: u32,
    /// At least this many bits at the left are equal.
    pub signs: u32,
}

impl Facts {
    pub const NONE: Self = Self { zeros: 0, signs: 1 };
    /// All ones or all zeros.
    pub const MASK: Self = Self {
        zeros: 0,
        signs: 32,
    };

    pub fn with_zeros(zeros: u32) -> Self {
        Self {
            zeros,
            signs: zeros.leading_ones().max(1),
        }
    }

    pub fn of_number(word: u32) -> Self {
        Self {
            zeros: !word,
            signs: word.leading_zeros().max(word.leading_ones()),
        }
    }

    /// An integer of 1 to 32 bits that has been extended to a word.
    pub fn extended(bits: u32, signed: bool) -> Self {
        if signed {
            Self {
                zeros: 0,
                signs: 33 - bits,
            }
        } else {
            Self::with_zeros(!low_bits(bits))
        }
    }

    fn of_binary(op: BinaryOp, a: Self, b: Self, count: Option<u32>) -> Self {
        let within =
            |largest: Option<u32>| largest.map_or(0, |n| !low_bits(32 - n.leading_zeros()));
        let [a_low, b_low] = [a, b].map(|facts| facts.zeros.trailing_ones());
        let signs = a.signs.min(b.signs);
        let (zeros, signs) = match (op, count) {
            (Add, _) => {
                let high = within((!a.zeros).checked_add(!b.zeros));
                (high | low_bits(a_low.min(b_low)), signs - 1)
            }
            (Sub, _) => (low_bits(a_low.min(b_low)), signs - 1),
            (Mul, _) => (
                within((!a.zeros).checked_mul(!b.zeros)) | low_bits(a_low + b_low),
                1,
            ),
            (And, _) => (a.zeros | b.zeros, signs),
            (Or | Xor, _) => (a.zeros & b.zeros, signs),
            (Shl, Some(n @ 0..32)) => (!(!a.zeros << n), a.signs.saturating_sub(n)),
            (LShr, Some(n @ 0..32)) => (!(!a.zeros >> n), 1),
            (LShr, None) => (within(Some(!a.zeros)), 1),
            (AShr, Some(n @ 0..32)) => ((a.zeros as i32 >> n) as u32, (a.signs + n).min(32)),
            (AShr, None) => (0, a.signs),
            (Eq | Sgt | Ugt, _) => return Self::MASK,
            _ => return Self::NONE,
        };
        Self {
            zeros,
            signs: signs.max(zeros.leading_ones()).max(1),
        }
    }
}

/// Ones in the lowest `count` bits.
pub fn low_bits(count: u32) -> u32 {
    !u32::MAX.unbounded_shl(count)
}

fn evaluate(op: BinaryOp, a: u32, b: u32) -> u32 {
    let mask = |holds: bool| u32::from(holds).wrapping_neg();
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.unbounded_shl(b),
        LShr => a.unbounded_shr(b),
        AShr => (a as i32).unbounded_shr(b) as u32,
        Rotl => a.rotate_left(b),
        Eq => mask(a == b),
        Sgt => mask(a as i32 > b as i32),
        Ugt => mask(a > b),
    }
}

impl Builder<'_> {
    /// Adds to what is known about `value`. Nothing is kept for quads.
    pub fn assume(&mut self, value: Value, facts: Facts) {
        if self.ty(value) == Ty::Word {
            let known = &mut self.facts[value];
            known.zeros |= facts.zeros;
            known.signs = known.signs.max(facts.signs);
        }
    }

    pub fn is_mask(&self, value: Value) -> bool {
        self.facts[value].signs == 32
    }

    /// `x` and `n`, if `value` is `op` on `x` and the number `n`.
    pub fn split(&self, op: BinaryOp, value: Value) -> Option<(Value, u32)> {
        match *self.op(value) {
            Op::Binary(found, a, b) if found == op => Some((a, self.number(b)?)),
            _ => None,
        }
    }

    pub fn binary(&mut self, op: BinaryOp, mut a: Value, mut b: Value) -> Value {
        let rank = |value| {
            (
                self.number(value).is_some(),
                self.function.constant(value).is_some(),
            )
        };
        if matches!(op, Add | Mul | And | Or | Xor | Eq) && rank(a) > rank(b) {
            (a, b) = (b, a);
        }
        let simpler = match self.number(b) {
            Some(number) => self.simplify_with_number(op, a, number),
            None => None,
        };
        if let Some(value) = simpler.or_else(|| self.simplify(op, a, b)) {
            return value;
        }
        let facts = Facts::of_binary(op, self.facts[a], self.facts[b], self.number(b));
        if facts.zeros == u32::MAX {
            return self.word_like(a, 0);
        }
        let value = self.emit(self.ty(a), Op::Binary(op, a, b));
        self.assume(value, facts);
        value
    }

    /// `op` with a number as its second operand.
    pub fn with(&mut self, op: BinaryOp, a: Value, number: u32) -> Value {
        let b = self.word_like(a, number);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.with(Xor, value, u32::MAX)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.word_like(value, 0);
        self.binary(Sub, zero, value)
    }

    pub fn and_not(&mut self, a: Value, b: Value) -> Value {
        let b = self.not(b);
        self.binary(And, a, b)
    }

    /// `op` over all of `values`, of which there is at least one.
    pub fn reduce(&mut self, op: BinaryOp, values: &[Value]) -> Value {
        let combine = |sum, &value| self.binary(op, sum, value);
        values[1..].iter().fold(values[0], combine)
    }

    fn simplify_with_number(&mut self, op: BinaryOp, a: Value, n: u32) -> Option<Value> {
        if let Some(number) = self.number(a) {
            return Some(self.word_like(a, evaluate(op, number, n)));
        }
        if let (Add | And | Xor, Some((inner, m))) = (op, self.split(op, a)) {
            return Some(self.with(op, inner, evaluate(op, m, n)));
        }
        let zeros = self.facts[a].zeros;
        Some(match (op, n) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | Rotl, 0) | (Mul, 1) => a,
            (Mul | And, 0) | (Or, u32::MAX) => self.word_like(a, n),
            (Sub, _) => self.with(Add, a, n.wrapping_neg()),
            (Mul, _) if n.is_power_of_two() => self.with(Shl, a, n.trailing_zeros()),
            (And, _) if n | zeros == u32::MAX => a,
            (AShr, _) if self.is_mask(a) => a,
            (Ugt, _) if !zeros <= n => self.word_like(a, 0),
            (Eq, _) if n & zeros != 0 => self.word_like(a, 0),
            (Eq, _) => return self.simplify_equality(a, n),
            (Add, _) => {
                let moved = match self.function.constant(a)? {
                    Constant::Symbol(id, at) => Constant::Symbol(id, at.wrapping_add(n as i32)),
                    Constant::Slot(id, at) => Constant::Slot(id, at.wrapping_add(n as i32)),
                    _ => return None,
                };
                self.constant(Ty::Word, moved)
            }
            _ => return None,
        })
    }

    /// A word that is zero or one other number is best compared with zero; a mask needs no test.
    fn simplify_equality(&mut self, a: Value, n: u32) -> Option<Value> {
        if n.is_power_of_two() && self.facts[a].zeros == !n {
            let is_zero = self.with(Eq, a, 0);
            return Some(self.not(is_zero));
        }
        let mask = self.split(And, a).map_or(a, |(mask, _)| mask);
        (n == 0 && self.is_mask(mask)).then(|| self.not(mask))
    }

    fn simplify(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        // Rust rounds a pointer down by adding its low bits, negated.
        if let (Add, &Op::Binary(Sub, zero, low)) = (op, self.op(b))
            && let (Some(0), Some((whole, mask))) = (self.number(zero), self.split(And, low))
            && whole == a
        {
            return Some(self.with(And, a, !mask));
        }
        if let (Some(x), Some(y)) = (self.quad_number(a), self.quad_number(b)) {
            let lane = |at: u32| u128::from(evaluate(op, (x >> at) as u32, (y >> at) as u32)) << at;
            return Some(self.quad([0, 32, 64, 96].map(lane).iter().sum()));
        }
        Some(
            match (op, self.function.constant(a), self.function.constant(b)) {
                (Shl | LShr | AShr | Ugt, Some(Constant::Word(0)), _) => a,
                (Sub, Some(Constant::Symbol(x, from)), Some(Constant::Symbol(y, to))) if x == y => {
                    self.word(from.wrapping_sub(to) as u32)
                }
                (And | Or, ..) if a == b => a,
                (Eq, ..) if a == b => self.word_like(a, u32::MAX),
                (Mul, ..) if self.is_mask(a) || self.is_mask(b) => {
                    let magnitude = self.binary(And, a, b);
                    self.negate(magnitude)
                }
                _ => return None,
            },
        )
    }

    /// The bits of `ones` where `mask` has ones, else those of `zeros`.
    pub fn select(&mut self, mask: Value, ones: Value, zeros: Value) -> Value {
        if let Some((mask, u32::MAX)) = self.split(Xor, mask) {
            return self.select(mask, zeros, ones);
        }
        match [mask, ones, zeros].map(|value| self.number(value)) {
            [Some(0), ..] => return zeros,
            [Some(u32::MAX), ..] => return ones,
            _ if ones == zeros => return ones,
            [_, Some(u32::MAX), _] => return self.binary(Or, mask, zeros),
            [_, _, Some(0)] => return self.binary(And, mask, ones),
            _ => {}
        }
        let value = self.emit(self.ty(ones), Op::Select { mask, ones, zeros });
        let [mask, ones, zeros] = [mask, ones, zeros].map(|value| self.facts[value]);
        let signs = mask.signs.min(ones.signs).min(zeros.signs);
        self.assume(
            value,
            Facts {
                zeros: ones.zeros & zeros.zeros,
                signs,
            },
        );
        value
    }

    /// One of two words or quads, by a word of all ones or all zeros.
    pub fn choose(&mut self, condition: Value, ones: Value, zeros: Value) -> Value {
        if let Some((condition, u32::MAX)) = self.split(Xor, condition) {
            return self.choose(condition, zeros, ones);
        }
        let mask = match (self.ty(ones), self.number(condition)) {
            (Ty::Word, _) => condition,
            (Ty::Quad, Some(number)) => self.word_like(ones, number),
            (Ty::Quad, None) => self.spu(Ty::Quad, Spu::Fsm, &[condition]),
        };
        self.select(mask, ones, zeros)
    }

    /// The low `bits` of a word, extended to all of it.
    pub fn extend_word(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        if !signed {
            return self.with(And, value, low_bits(bits));
        }
        if self.facts[value].signs > 32 - bits {
            return value;
        }
        let extended = match (bits, self.number(value)) {
            (1, _) => {
                let bit = self.with(And, value, 1);
                self.with(Eq, bit, 1)
            }
            (8, None) => {
                let half = self.apply(Spu::Xsbh, [value]);
                self.apply(Spu::Xshw, [half])
            }
            (16, None) => self.apply(Spu::Xshw, [value]),
            _ => {
                let raised = self.with(Shl, value, 32 - bits);
                self.with(AShr, raised, 32 - bits)
            }
        };
        self.assume(extended, Facts::extended(bits, true));
        extended
    }
}
