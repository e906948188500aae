//! Integer division, which the SPU lacks: shifts or a multiplication for a constant divisor, else a
//! call of the routine that GCC would call.

use super::builder::Builder;
use super::integer::Int;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::Value;
use crate::ir::{Error, Result, Type};

/// Which of the four divisions is meant.
#[derive(Clone, Copy)]
pub struct Division {
    pub signed: bool,
    pub remainder: bool,
    /// The remainder is known to be zero.
    pub exact: bool,
}

impl Builder<'_> {
    pub fn divide(&mut self, division: Division, a: &Int, b: &Int) -> Result<Int> {
        let bits = a.bits;
        let mut width = bits.next_power_of_two().max(32);
        let [mut a, mut b] = [a, b].map(|int| self.resize(int, width, division.signed));
        let is_word = |int: &Int| {
            int.limbs[1..]
                .iter()
                .all(|&limb| self.number(limb) == Some(0))
        };
        let mut signed = division.signed;
        if width > 32 && is_word(&a) && is_word(&b) {
            (a, b, width, signed) = (Int::word(a.limbs[0]), Int::word(b.limbs[0]), 32, false);
        }
        let division = Division { signed, ..division };
        let result = match self.quotient_by_constant(division, &a, &b) {
            Some(quotient) if division.remainder => {
                let product = self.multiply(&quotient, &b);
                self.add_or_subtract(Sub, &a, &product)
            }
            Some(quotient) => quotient,
            None => {
                let mode = match width {
                    32 => "si",
                    64 => "di",
                    128 => "ti",
                    _ => {
                        return Err(Error::unsupported(format_args!(
                            "a division of {bits} bits"
                        )));
                    }
                };
                let sign = if signed { "" } else { "u" };
                let operation = if division.remainder { "mod" } else { "div" };
                let operands = [self.hold(a), self.hold(b)];
                let name = format!("__{sign}{operation}{mode}3");
                let result = self.routine(&name, &operands, &Type::Int(width));
                self.limbs_of(&result)
            }
        };
        Ok(self.resize(&result, bits, false))
    }

    fn quotient_by_constant(&mut self, division: Division, a: &Int, b: &Int) -> Option<Int> {
        let words: Vec<u32> = b
            .limbs
            .iter()
            .map(|&limb| self.number(limb))
            .collect::<Option<_>>()?;
        let is_negative = division.signed && words[words.len() - 1] >> 31 != 0;
        let lowest = words.iter().position(|&word| word != 0)?;
        let zeros = 32 * lowest as u32 + words[lowest].trailing_zeros();
        let shift = if division.signed { AShr } else { LShr };

        if !is_negative && words.iter().map(|word| word.count_ones()).sum::<u32>() == 1 {
            let mut dividend = a.clone();
            if division.signed && !division.exact && zeros > 0 {
                let sign = self.shift_by(AShr, a, a.bits - 1);
                let bias = self.shift_by(LShr, &sign, a.bits - zeros);
                dividend = self.add_or_subtract(Add, a, &bias);
            }
            return Some(self.shift_by(shift, &dividend, zeros));
        }
        let (&[dividend], &[divisor]) = (&a.limbs[..], &words[..]) else {
            return None;
        };
        let quotient = if division.exact && !is_negative {
            let multiple = self.with(shift, dividend, zeros);
            self.with(Mul, multiple, inverse(divisor >> zeros))
        } else if !self.wants_speed() {
            return None;
        } else if division.signed {
            let sign = self.with(AShr, dividend, 31);
            let magnitude = self.negate_if(sign, a).limbs[0];
            let quotient = self.scale_down(magnitude, 1 << 31, (divisor as i32).unsigned_abs());
            let sign = if is_negative { self.not(sign) } else { sign };
            return Some(self.negate_if(sign, &Int::word(quotient)));
        } else {
            self.scale_down(dividend, !self.facts[dividend].zeros, divisor)
        };
        Some(Int::word(quotient))
    }

    /// Divides an unsigned word of at most `largest` by multiplying with a rounded-up reciprocal:
    /// Granlund and Montgomery, "Division by invariant integers using multiplication", 1994.
    fn scale_down(&mut self, dividend: Value, largest: u32, divisor: u32) -> Value {
        if divisor.is_power_of_two() {
            return self.with(LShr, dividend, divisor.ilog2());
        }
        let (largest, divisor) = (u128::from(largest), u128::from(divisor));
        let reciprocal = |shift: u32| (1u128 << shift).div_ceil(divisor);
        let is_exact =
            |&shift: &u32| (reciprocal(shift) * divisor - (1 << shift)) * largest < 1 << shift;
        let shift = (0..64).find(is_exact).unwrap_or(64);
        if shift < 32 && reciprocal(shift) * largest < 1 << 32 {
            let product = self.with(Mul, dividend, reciprocal(shift) as u32);
            return self.with(LShr, product, shift);
        }
        let shift = shift.max(32);
        let factor = self.word(reciprocal(shift) as u32);
        let [_, high] = self.multiply_words(dividend, factor);
        if reciprocal(shift) < 1 << 32 {
            return self.with(LShr, high, shift - 32);
        }
        // The factor has a 33rd bit, so the dividend is added; halving first avoids the carry.
        let difference = self.binary(Sub, dividend, high);
        let half = self.with(LShr, difference, 1);
        let mean = self.binary(Add, half, high);
        self.with(LShr, mean, shift - 33)
    }
}

/// The inverse of an odd number modulo 2^32, by Newton's iteration.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |x, _| {
        x.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(x)))
    })
}
