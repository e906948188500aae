//! Integer operations: immediate forms, fused complements, and multiplication from 16-bit parts.

use moc_isa::{Immediate, Op as Spu};

use super::Selector;
use crate::codegen::mir::Reg;
use crate::ir::legal::{BinaryOp, Constant, Op, Value};

/// The instructions that do the work of `op` with an immediate for its second source, each with the
/// bits in the lanes over which it repeats that immediate.
fn immediate_forms(op: Spu) -> &'static [(Spu, u32)] {
    use Spu::*;
    match op {
        A => &[(Ai, 32)],
        Ah => &[(Ahi, 16)],
        Sf => &[(Sfi, 32)],
        Sfh => &[(Sfhi, 16)],
        And => &[(Andi, 32), (Andhi, 16), (Andbi, 8)],
        Or => &[(Ori, 32), (Orhi, 16), (Orbi, 8)],
        Xor => &[(Xori, 32), (Xorhi, 16), (Xorbi, 8)],
        Ceq => &[(Ceqi, 32)],
        Ceqh => &[(Ceqhi, 16)],
        Ceqb => &[(Ceqbi, 8)],
        Cgt => &[(Cgti, 32)],
        Cgth => &[(Cgthi, 16)],
        Cgtb => &[(Cgtbi, 8)],
        Clgt => &[(Clgti, 32)],
        Clgth => &[(Clgthi, 16)],
        Clgtb => &[(Clgtbi, 8)],
        Mpy => &[(Mpyi, 32)],
        Mpyu => &[(Mpyui, 32)],
        Shl => &[(Shli, 32)],
        Shlh => &[(Shlhi, 16)],
        Rot => &[(Roti, 32)],
        Roth => &[(Rothi, 16)],
        Rotm => &[(Rotmi, 32)],
        Rothm => &[(Rothmi, 16)],
        Rotma => &[(Rotmai, 32)],
        Rotmah => &[(Rotmahi, 16)],
        Shlqbi => &[(Shlqbii, 32)],
        Shlqby => &[(Shlqbyi, 32)],
        Rotqbi => &[(Rotqbii, 32)],
        Rotqby => &[(Rotqbyi, 32)],
        Rotqmbi => &[(Rotqmbii, 32)],
        Rotqmby => &[(Rotqmbyi, 32)],
        _ => &[],
    }
}

/// The instruction and immediate that stand for `op` with four copies of `word` as second source.
fn immediate_form(op: Spu, word: u32) -> Option<(Spu, i32)> {
    immediate_forms(op).iter().find_map(|&(form, bits)| {
        let lane = (word << (32 - bits)) as i32 >> (32 - bits);
        let fits = form.spec().immediate()?.fits(lane);
        (fits && word == word.rotate_left(bits)).then_some((form, lane))
    })
}

impl Selector<'_> {
    /// `op` on two values, with the second as an immediate if it can be one.
    pub(super) fn fold(&mut self, op: Spu, a: Value, b: Value) -> Reg {
        let a = self.reg(a);
        if let Some(word) = self.source.number(b) {
            return self.with_word(op, a, word);
        }
        let b = self.reg(b);
        self.spu(op, &[a, b])
    }

    fn with_word(&mut self, op: Spu, a: Reg, word: u32) -> Reg {
        if let Some((form, imm)) = immediate_form(op, word) {
            return self.spu_imm(form, a, imm);
        }
        let b = self.word(word);
        self.spu(op, &[a, b])
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Reg {
        match op {
            BinaryOp::Add => self.fold(Spu::A, a, b),
            BinaryOp::Sub => self.fold(Spu::Sf, b, a),
            BinaryOp::Mul => self.multiply(a, b),
            BinaryOp::And => self.logic([Spu::And, Spu::Andc, Spu::Nor], a, b),
            BinaryOp::Or => self.logic([Spu::Or, Spu::Orc, Spu::Nand], a, b),
            BinaryOp::Xor if self.source.number(b) == Some(u32::MAX) => self.complement(a),
            BinaryOp::Xor => self.logic([Spu::Xor, Spu::Eqv, Spu::Xor], a, b),
            BinaryOp::Shl => self.fold(Spu::Shl, a, b),
            BinaryOp::LShr => self.shift_right(Spu::Rotm, a, b),
            BinaryOp::AShr => self.shift_right(Spu::Rotma, a, b),
            BinaryOp::Rotl => self.fold(Spu::Rot, a, b),
            BinaryOp::Eq => self.fold(Spu::Ceq, a, b),
            BinaryOp::Sgt => self.fold(Spu::Cgt, a, b),
            BinaryOp::Ugt => self.fold(Spu::Clgt, a, b),
        }
    }

    /// The value of which `value` is the complement.
    fn complement_of(&self, value: Value) -> Option<Value> {
        match *self.op(value) {
            Op::Binary(BinaryOp::Xor, a, b) if self.source.number(b) == Some(u32::MAX) => Some(a),
            _ => None,
        }
    }

    /// A commutative bitwise operation, given its instructions for none, the second, and both of
    /// its sources complemented.
    fn logic(&mut self, [plain, second, both]: [Spu; 3], a: Value, b: Value) -> Reg {
        match (self.complement_of(a), self.complement_of(b)) {
            (None, None) => self.fold(plain, a, b),
            (None, Some(b)) => self.fold(second, a, b),
            (Some(a), None) => self.fold(second, b, a),
            (Some(a), Some(b)) => self.fold(both, a, b),
        }
    }

    fn complement(&mut self, value: Value) -> Reg {
        match *self.op(value) {
            Op::Binary(BinaryOp::And, a, b) => self.fold(Spu::Nand, a, b),
            Op::Binary(BinaryOp::Or, a, b) => self.fold(Spu::Nor, a, b),
            Op::Binary(BinaryOp::Xor, a, b) => self.fold(Spu::Eqv, a, b),
            _ => match self.mask(value) {
                (mask, true) => mask,
                (mask, false) => self.spu(Spu::Nor, &[mask, mask]),
            },
        }
    }

    /// The SPU shifts right by rotating left by the negated count, under a mask.
    fn shift_right(&mut self, op: Spu, a: Value, count: Value) -> Reg {
        let a = self.reg(a);
        if let Some(count) = self.source.number(count) {
            return self.with_word(op, a, (count % 64).wrapping_neg());
        }
        let count = self.reg(count);
        let negated = self.spu_imm(Spu::Sfi, count, 0);
        self.spu(op, &[a, negated])
    }

    /// A register that holds `value` or, if the flag is set, its complement, whichever is cheaper.
    /// `5 > x` has no immediate form, but its complement `x > 4` has.
    pub(super) fn mask(&mut self, value: Value) -> (Reg, bool) {
        if let Op::Binary(op @ (BinaryOp::Sgt | BinaryOp::Ugt), bound, x) = *self.op(value)
            && let Some(bound) = self.source.number(bound)
            && Immediate::S10.fits(bound.wrapping_sub(1) as i32)
            && (op == BinaryOp::Sgt || bound != 0)
        {
            let signed = op == BinaryOp::Sgt;
            let compare = if signed { Spu::Cgti } else { Spu::Clgti };
            let x = self.reg(x);
            return (self.spu_imm(compare, x, bound.wrapping_sub(1) as i32), true);
        }
        (self.reg(value), false)
    }

    pub(super) fn choose(&mut self, mask: Value, ones: Value, zeros: Value) -> Reg {
        if self.source.constant(zeros) == Some(Constant::Undefined) {
            return self.reg(ones);
        } else if self.source.constant(ones) == Some(Constant::Undefined) {
            return self.reg(zeros);
        }
        let (mask, complemented) = self.mask(mask);
        let (ones, zeros) = if complemented {
            (zeros, ones)
        } else {
            (ones, zeros)
        };
        let (op, other) = match (self.source.number(ones), self.source.number(zeros)) {
            (Some(word), Some(0)) => return self.with_word(Spu::And, mask, word),
            (_, Some(0)) => (Spu::And, ones),
            (Some(0), _) => (Spu::Andc, zeros),
            (Some(u32::MAX), _) => (Spu::Or, zeros),
            (_, Some(u32::MAX)) => (Spu::Orc, ones),
            _ => {
                let sources = [self.reg(zeros), self.reg(ones), mask];
                return self.spu(Spu::Selb, &sources);
            }
        };
        let other = self.reg(other);
        self.spu(op, &[other, mask])
    }

    /// Whether the high half of each word of `value` is known to be zero.
    fn is_unsigned_half(&self, value: Value) -> bool {
        let number = |value| self.source.number(value);
        match *self.op(value) {
            Op::Binary(BinaryOp::And, _, mask) => number(mask).is_some_and(|mask| mask <= 0xffff),
            Op::Binary(BinaryOp::LShr, _, count) => number(count).is_some_and(|count| count >= 16),
            _ => number(value).is_some_and(|number| number <= 0xffff),
        }
    }

    /// Whether each word of `value` is known to be the sign extension of its low half.
    fn is_signed_half(&self, value: Value) -> bool {
        let number = |value| self.source.number(value);
        match self.op(value) {
            Op::Spu(mnemonic, _) => &**mnemonic == Spu::Xshw.mnemonic(),
            &Op::Binary(BinaryOp::AShr, _, count) => number(count).is_some_and(|count| count >= 16),
            &Op::Binary(BinaryOp::And, _, mask) => number(mask).is_some_and(|mask| mask <= 0x7fff),
            _ => number(value).is_some_and(|number| i16::try_from(number as i32).is_ok()),
        }
    }

    /// The multiplier takes 16 bits from each side: a word needs up to three products.
    fn multiply(&mut self, a: Value, b: Value) -> Reg {
        if self.is_signed_half(a) && self.is_signed_half(b) {
            return self.fold(Spu::Mpy, a, b);
        }
        let wide = [(a, b), (b, a)].map(|(x, y)| (!self.is_unsigned_half(x)).then_some((x, y)));
        if wide != [None, None]
            && let Some(product) = self.multiply_by_shifts(a, b)
        {
            return product;
        }
        let highs = wide.into_iter().flatten();
        let highs: Vec<Reg> = highs.map(|(x, y)| self.fold(Spu::Mpyh, x, y)).collect();
        let low = self.fold(Spu::Mpyu, a, b);
        let products = highs.into_iter().chain([low]);
        let sum = products.reduce(|sum, product| self.spu(Spu::A, &[sum, product]));
        sum.unwrap_or(low)
    }

    /// The product, if `factor` is a power of two, or the sum or difference of two.
    fn multiply_by_shifts(&mut self, a: Value, factor: Value) -> Option<Reg> {
        let factor = self.source.number(factor).filter(|&factor| factor != 0)?;
        let lowest = 1 << factor.trailing_zeros();
        let forms = [
            (Spu::A, factor - lowest),
            (Spu::Sf, factor.wrapping_add(lowest)),
        ];
        let (op, rest) = forms.into_iter().find(|(_, rest)| rest.count_ones() <= 1)?;
        let a = self.reg(a);
        let mut times = |power: u32| match power {
            1 => a,
            2 => self.spu(Spu::A, &[a, a]),
            _ => self.spu_imm(Spu::Shli, a, power.trailing_zeros() as i32),
        };
        let low = times(lowest);
        Some(match (op, rest) {
            (Spu::A, 0) => low,
            (_, 0) => self.spu_imm(Spu::Sfi, low, 0),
            _ => {
                let high = times(rest);
                self.spu(op, &[low, high])
            }
        })
    }
}
