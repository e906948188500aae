//! Comparing and classifying floating-point numbers. The first Cell cannot compare doubles, so that
//! is done on their bits.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::float::{SIGN, is_double};
use super::integer::Int;
use super::shape::{Held, check_type};
use crate::ir::Result;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::Value;
use crate::ir::llvm::{Flags, Predicate};

/// The high word of an infinite double.
pub const INFINITY: u32 = 0x7ff0_0000;

impl Builder<'_> {
    /// Compares two floats, or two vectors of four. The SPU knows no NaNs. But LLVM rewrites tests
    /// of a float's bits as tests for NaN and comparisons with infinity, so those must see them.
    pub fn compare_floats(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let equal = |builder: &mut Self| builder.apply(Spu::Fceq, [a, b]);
        let ordered = self.decide(predicate, equal, |builder, swapped| {
            builder.apply(Spu::Fcgt, if swapped { [b, a] } else { [a, b] })
        });
        let infinity = f32::INFINITY.to_bits();
        let orders = Predicate::EQUAL | Predicate::GREATER | Predicate::LESS;
        let asks_order = predicate.intersects(orders) && !predicate.contains(orders);
        let is_infinite = |operand| {
            self.number(operand)
                .is_some_and(|bits| bits & !SIGN == infinity)
        };
        if asks_order && !is_infinite(a) && !is_infinite(b) {
            return ordered;
        }
        let magnitudes = [a, b].map(|operand| self.with(And, operand, !SIGN));
        self.unless_unordered(predicate, ordered, magnitudes, infinity)
    }

    /// The answer `ordered`, or what `predicate` says of NaNs if a magnitude is above `infinity`.
    fn unless_unordered(
        &mut self,
        predicate: Predicate,
        ordered: Value,
        magnitudes: [Value; 2],
        infinity: u32,
    ) -> Value {
        let nans = magnitudes.map(|magnitude| self.with(Ugt, magnitude, infinity));
        let unordered = self.reduce(Or, &nans);
        if predicate.contains(Predicate::UNORDERED) {
            self.binary(Or, ordered, unordered)
        } else {
            self.and_not(ordered, unordered)
        }
    }

    /// The high word of a double without its sign, plus one if the low word is not zero. It is zero
    /// only for zeros, and above [`INFINITY`] only for NaNs.
    pub fn rounded_magnitude(&mut self, double: &Int) -> Value {
        let high = self.with(And, double.limbs[1], !SIGN);
        let has_low = self.with(Ugt, double.limbs[0], 0);
        self.binary(Sub, high, has_low)
    }

    pub fn compare_scalars(
        &mut self,
        predicate: Predicate,
        flags: Flags,
        a: &Held,
        b: &Held,
    ) -> Result<Value> {
        if !is_double(&a.ty)? {
            return Ok(self.compare_floats(predicate, a.registers[0], b.registers[0]));
        }
        let [a, b] = [a, b].map(|double| self.limbs_of(double));
        let magnitudes = [&a, &b].map(|double| self.rounded_magnitude(double));
        let zeros = magnitudes.map(|magnitude| self.with(Eq, magnitude, 0));
        let both_zero = self.reduce(And, &zeros);
        let equal = |builder: &mut Self| {
            let same = builder.compare(Predicate::EQUAL, &a, &b);
            builder.binary(Or, same, both_zero)
        };
        let greater = |builder: &mut Self, swapped: bool| {
            let (a, b) = if swapped { (&b, &a) } else { (&a, &b) };
            // Read as signed integers, doubles are in order unless both are negative.
            let order = Predicate::GREATER | Predicate::SIGNED;
            let signs = [a, b].map(|double| builder.sign(double));
            let both_negative = builder.reduce(And, &signs);
            let (above, below) = (builder.compare(order, a, b), builder.compare(order, b, a));
            let greater = builder.select(both_negative, below, above);
            builder.and_not(greater, both_zero)
        };
        let ordered = self.decide(predicate, equal, greater);
        if flags.contains(Flags::NO_NAN) {
            return Ok(ordered);
        }
        Ok(self.unless_unordered(predicate, ordered, magnitudes, INFINITY))
    }

    /// `llvm.is.fpclass`: whether the bits of a scalar are in one of the classes.
    pub fn is_in_class(&mut self, value: &Held, classes: u32) -> Result<Value> {
        let (least_normal, infinity): (u64, u64) = match is_double(&value.ty)? {
            true => (f64::MIN_POSITIVE.to_bits(), f64::INFINITY.to_bits()),
            false => (
                f32::MIN_POSITIVE.to_bits().into(),
                f32::INFINITY.to_bits().into(),
            ),
        };
        // Where each class starts among the magnitudes, and its bit for either sign.
        let starts = [
            (0, 6, 5),
            (1, 7, 4),
            (least_normal, 8, 3),
            (infinity, 9, 2),
            (infinity + 1, 0, 0),
            (infinity + least_normal / 2, 1, 1),
        ];
        let int = self.limbs_of(value);
        let magnitude = self.resize(&int, int.bits - 1, false);
        let [positive, negative] = [false, true].map(|is_negative| {
            let (mut result, mut inside) = (self.word(0), false);
            for (start, if_positive, if_negative) in starts {
                let wanted = classes
                    >> if is_negative {
                        if_negative
                    } else {
                        if_positive
                    }
                    & 1
                    != 0;
                if std::mem::replace(&mut inside, wanted) != wanted {
                    let start =
                        self.int_constant(magnitude.bits, &[start as u32, (start >> 32) as u32]);
                    let reached =
                        self.compare(Predicate::GREATER | Predicate::EQUAL, &magnitude, &start);
                    result = self.binary(Xor, result, reached);
                }
            }
            result
        });
        if starts
            .iter()
            .all(|&(_, one, other)| classes >> one & 1 == classes >> other & 1)
        {
            return Ok(positive);
        }
        let sign = self.sign(&int);
        Ok(self.select(sign, negative, positive))
    }

    /// A minimum or maximum. Those whose names end in `num` prefer a number to a NaN.
    pub fn extreme(&mut self, family: &str, flags: Flags, a: &Held, b: &Held) -> Result<Held> {
        check_type(&a.ty, &b.ty)?;
        let is_maximum = family.starts_with("max");
        let better = if is_maximum {
            Predicate::GREATER
        } else {
            Predicate::LESS
        };
        let loser = if family.ends_with("num") { a } else { b };
        let is_better = self.compare_scalars(better, flags, b, a)?;
        let is_nan = self.compare_scalars(Predicate::UNORDERED, flags, loser, loser)?;
        let takes_second = self.binary(Or, is_better, is_nan);
        let [first, second] = [a.registers[0], b.registers[0]];
        let mut result = self.choose(takes_second, second, first);
        if family.contains("imum") {
            // These put -0 below +0.
            let are_equal = self.compare_scalars(Predicate::EQUAL, flags, a, b)?;
            let merged = self.binary(if is_maximum { And } else { Or }, first, second);
            result = self.choose(are_equal, merged, result);
        }
        Ok(Held::new(&a.ty, result))
    }
}
