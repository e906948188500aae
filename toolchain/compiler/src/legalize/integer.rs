//! Integers of any width, as arithmetic on their words.

use moc_isa::Op as Spu;
use smallvec::smallvec;

use super::builder::Builder;
use super::shape::{Held, Registers};
use super::words::Facts;
use crate::ir::legal::BinaryOp::{self, *};
use crate::ir::legal::Value;
use crate::ir::llvm::Predicate;
use crate::ir::{Error, Result, Type};

/// An integer in words, the least significant first. The bits above its width are arbitrary.
#[derive(Clone, Debug)]
pub struct Int {
    pub bits: u32,
    pub limbs: Registers,
}

impl Int {
    pub fn word(word: Value) -> Self {
        Self {
            bits: 32,
            limbs: smallvec![word],
        }
    }

    /// The word with the sign, and how many of its bits count.
    fn top(&self) -> (Value, u32) {
        (self.limbs[self.limbs.len() - 1], (self.bits - 1) % 32 + 1)
    }
}

impl Builder<'_> {
    /// `value`, which must be an integer.
    pub fn int(&mut self, value: &Held) -> Result<Int> {
        match &value.ty {
            Type::Int(_) => Ok(self.limbs_of(value)),
            ty => Err(Error::new(format!("expected an integer, found {ty}"))),
        }
    }

    /// The bits of a scalar.
    pub fn limbs_of(&mut self, scalar: &Held) -> Int {
        let bits = scalar.ty.bits();
        let limbs = match scalar.registers[..] {
            [quad] if bits > 32 => (0..bits as usize / 32)
                .rev()
                .map(|at| self.lane(quad, at))
                .collect(),
            _ => scalar.registers.clone(),
        };
        Int { bits, limbs }
    }

    pub fn hold(&mut self, mut int: Int) -> Held {
        let registers = match int.bits {
            1 => smallvec![self.extend_word(int.limbs[0], 1, true)],
            128 => {
                int.limbs.reverse();
                smallvec![self.pack(&int.limbs)]
            }
            _ => int.limbs,
        };
        Held {
            ty: Type::Int(int.bits),
            registers,
        }
    }

    /// The number with these words, and zeros above them. Small negative numbers stay small.
    pub fn int_constant(&mut self, bits: u32, words: &[u32]) -> Int {
        let word = |index| self.word(words.get(index).copied().unwrap_or(0));
        let limbs = (0..bits.div_ceil(32) as usize).map(word).collect();
        let limbs = self.extended(&Int { bits, limbs }, true);
        Int { bits, limbs }
    }

    /// The limbs of `int`, with the last one extended.
    pub fn extended(&mut self, int: &Int, signed: bool) -> Registers {
        let (top, bits) = int.top();
        let mut limbs = int.limbs.clone();
        limbs[int.limbs.len() - 1] = self.extend_word(top, bits, signed);
        limbs
    }

    /// `int`, extended or truncated to `bits`.
    pub fn resize(&mut self, int: &Int, bits: u32, signed: bool) -> Int {
        let mut limbs = if bits > int.bits {
            self.extended(int, signed)
        } else {
            int.limbs.clone()
        };
        let filler = if signed {
            self.with(AShr, limbs[limbs.len() - 1], 31)
        } else {
            self.word(0)
        };
        limbs.resize(bits.div_ceil(32) as usize, filler);
        Int { bits, limbs }
    }

    /// An integer as a word, such as a count or an index.
    pub fn as_word(&mut self, value: &Held, signed: bool) -> Result<Value> {
        let int = self.int(value)?;
        Ok(self.resize(&int, 32, signed).limbs[0])
    }

    /// A mask: whether `int` is negative.
    pub fn sign(&mut self, int: &Int) -> Value {
        let (top, bits) = int.top();
        let raised = self.with(Shl, top, 32 - bits);
        let zero = self.word(0);
        self.binary(Sgt, zero, raised)
    }

    /// `op` on each pair of limbs.
    pub fn bitwise(&mut self, op: BinaryOp, a: &Int, b: &Int) -> Int {
        let pairs = a.limbs.iter().zip(&b.limbs);
        Int {
            bits: a.bits,
            limbs: pairs.map(|(&a, &b)| self.binary(op, a, b)).collect(),
        }
    }

    /// `op` on each limb and `word`.
    pub fn each_limb(&mut self, op: BinaryOp, a: &Int, word: Value) -> Int {
        Int {
            bits: a.bits,
            limbs: a.limbs.iter().map(|&a| self.binary(op, a, word)).collect(),
        }
    }

    pub fn choose_int(&mut self, condition: Value, a: &Int, b: &Int) -> Int {
        let pairs = a.limbs.iter().zip(&b.limbs);
        Int {
            bits: a.bits,
            limbs: pairs.map(|(&a, &b)| self.select(condition, a, b)).collect(),
        }
    }

    /// `-int` if `mask` is all ones, else `int`.
    pub fn negate_if(&mut self, mask: Value, int: &Int) -> Int {
        let flipped = self.each_limb(Xor, int, mask);
        let mask = Int {
            bits: int.bits,
            limbs: smallvec![mask; int.limbs.len()],
        };
        self.add_or_subtract(Sub, &flipped, &mask)
    }

    pub fn add_or_subtract(&mut self, op: BinaryOp, a: &Int, b: &Int) -> Int {
        let [generate, generate_extended, extended] = match op {
            Add => [Spu::Cg, Spu::Cgx, Spu::Addx],
            _ => [Spu::Bg, Spu::Bgx, Spu::Sfx],
        };
        let mut carry = None;
        let limbs = a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| match carry {
            Some(incoming) => {
                carry = Some(self.apply(generate_extended, [b, a, incoming]));
                self.apply(extended, [b, a, incoming])
            }
            None => {
                let is_zero = |limb| self.number(limb) == Some(0);
                if !(is_zero(b) || op == Add && is_zero(a)) {
                    carry = Some(self.apply(generate, [b, a]));
                }
                self.binary(op, a, b)
            }
        });
        Int {
            bits: a.bits,
            limbs: limbs.collect(),
        }
    }

    /// The low and high words of an unsigned product, from the four products of halfwords.
    pub fn multiply_words(&mut self, a: Value, b: Value) -> [Value; 2] {
        if self.facts[a].zeros.leading_ones() + self.facts[b].zeros.leading_ones() >= 32 {
            return [self.binary(Mul, a, b), self.word(0)];
        }
        let (a, b) = if self.number(a).is_some() {
            (b, a)
        } else {
            (a, b)
        };
        let swapped = self.with(Rotl, b, 16);
        let mut product = |op, factor: Value, half: u32| match self.facts[factor].zeros & half {
            zeros if zeros == half => self.word(0),
            _ => self.apply(op, [a, factor]),
        };
        let [low, low_high] = [b, swapped].map(|factor| product(Spu::Mpyu, factor, 0xffff));
        let [high, high_low] = [b, swapped].map(|factor| product(Spu::Mpyhhu, factor, !0xffff));

        let crossed = self.binary(Add, low_high, high_low);
        let crossed = self.with(Shl, crossed, 16);
        let low_carry = self.with(LShr, low, 16);
        let partial = self.binary(Add, high_low, low_carry);
        let middle = self.binary(Add, partial, low_high);
        let middle = self.with(LShr, middle, 16);
        let carry = match self.number(low_high) {
            Some(zero) => self.word(zero),
            None => self.apply(Spu::Cg, [partial, low_high]),
        };
        let carry = self.with(Shl, carry, 16);
        [
            self.binary(Add, low, crossed),
            self.reduce(Add, &[high, middle, carry]),
        ]
    }

    pub fn multiply(&mut self, a: &Int, b: &Int) -> Int {
        let count = a.limbs.len();
        let mut sum = self.int_constant(a.bits, &[]);
        for (i, &x) in a.limbs.iter().enumerate() {
            for (j, &y) in b.limbs[..count - i].iter().enumerate() {
                let mut term = self.int_constant(a.bits, &[]);
                match &mut term.limbs[i + j..] {
                    [last] => *last = self.binary(Mul, x, y),
                    rest => rest[..2].copy_from_slice(&self.multiply_words(x, y)),
                }
                sum = self.add_or_subtract(Add, &sum, &term);
            }
        }
        sum
    }

    /// A mask: whether `predicate` holds.
    pub fn compare(&mut self, predicate: Predicate, a: &Int, b: &Int) -> Value {
        // Equality and unsigned order survive either extension, so take one that is already done.
        let is_extended = |int: &Int| {
            let (top, bits) = int.top();
            self.facts[top].signs >= Facts::extended(bits, true).signs
        };
        let signed = predicate.contains(Predicate::SIGNED);
        let by_sign = signed || is_extended(a) && is_extended(b);
        let [a, b] = [a, b].map(|int| self.extended(int, by_sign));
        let equal = |builder: &mut Self| {
            let same: Registers = a
                .iter()
                .zip(&b)
                .map(|(&a, &b)| builder.binary(Eq, a, b))
                .collect();
            builder.reduce(And, &same)
        };
        self.decide(predicate, equal, |builder, swapped| {
            let (a, b) = if swapped { (&b, &a) } else { (&a, &b) };
            let order = |index| {
                if signed && index + 1 == a.len() {
                    Sgt
                } else {
                    Ugt
                }
            };
            let lowest = builder.binary(order(0), a[0], b[0]);
            (1..a.len()).fold(lowest, |below, index| {
                let same = builder.binary(Eq, a[index], b[index]);
                let greater = builder.binary(order(index), a[index], b[index]);
                builder.select(same, below, greater)
            })
        })
    }

    /// Tests a predicate on a total order, given how to test `a == b`, and `a > b` or its swap.
    pub fn decide(
        &mut self,
        predicate: Predicate,
        equal: impl FnOnce(&mut Self) -> Value,
        greater: impl FnOnce(&mut Self, bool) -> Value,
    ) -> Value {
        let outcomes = [Predicate::LESS, Predicate::EQUAL, Predicate::GREATER];
        let [if_less, if_equal, if_greater] = outcomes.map(|outcome| predicate.contains(outcome));
        let (mask, is_opposite) = if if_less != if_greater {
            (greater(self, if_less != if_equal), if_equal)
        } else if if_less != if_equal {
            (equal(self), if_less)
        } else {
            let model = equal(self);
            (self.word_like(model, 0), if_equal)
        };
        self.assume(mask, Facts::MASK);
        if is_opposite { self.not(mask) } else { mask }
    }
}
