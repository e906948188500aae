//! Floating point. What is written for one register serves a scalar and a vector alike.
//!
//! Single precision is the SPU's own: it truncates, and has no infinity or NaN. Doubles follow
//! IEEE 754, except that the hardware reads a denormal as zero.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::shape::Held;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Op, Value};
use crate::ir::llvm::{BinaryOp, Flags};
use crate::ir::{Error, Result, Type};

pub const SIGN: u32 = 1 << 31;
/// A power of two that is far from 1, and far from the ends of a float's range.
const FAR: f32 = (1u64 << 40) as f32;

/// The intrinsics that are the function of the C library with the same name.
const LIBRARY: &[&str] = &[
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "exp10",
    "exp2",
    "floor",
    "ldexp",
    "llrint",
    "llround",
    "log",
    "log10",
    "log2",
    "lrint",
    "lround",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "roundeven",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

/// Whether the elements of `ty` are doubles rather than floats.
pub fn is_double(ty: &Type) -> Result<bool> {
    match ty.scalar() {
        Type::Float => Ok(false),
        Type::Double => Ok(true),
        _ => Err(Error::new(format!(
            "expected a floating-point number, found {ty}"
        ))),
    }
}

impl Builder<'_> {
    /// Arithmetic on two registers, unless it needs a routine.
    pub fn float_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        double: bool,
        operands: [Value; 2],
    ) -> Option<Value> {
        let instruction = match (op, double) {
            (BinaryOp::FAdd, false) => Spu::Fa,
            (BinaryOp::FSub, false) => Spu::Fs,
            (BinaryOp::FMul, false) => Spu::Fm,
            (BinaryOp::FAdd, true) => Spu::Dfa,
            (BinaryOp::FSub, true) => Spu::Dfs,
            (BinaryOp::FMul, true) => Spu::Dfm,
            (BinaryOp::FDiv, false) => return Some(self.divide_floats(operands, flags)),
            _ => return None,
        };
        Some(self.apply(instruction, operands))
    }

    /// Multiplies by a reciprocal, and improves the product by one step of Newton's method.
    fn divide_floats(&mut self, [mut a, mut b]: [Value; 2], flags: Flags) -> Value {
        let is_moderate = |divisor: &f32| (FAR.recip()..FAR).contains(&divisor.abs());
        let reciprocal = match self.number(b).map(f32::from_bits).filter(is_moderate) {
            // Rounded down, so that the quotient is never too large.
            Some(divisor) => self.word_like(b, divisor.recip().to_bits() - 1),
            None => {
                if !flags.contains(Flags::APPROXIMATE) {
                    [a, b] = self.rescale(a, b);
                }
                let estimate = self.apply(Spu::Frest, [b]);
                self.apply(Spu::Fi, [b, estimate])
            }
        };
        let rough = self.apply(Spu::Fm, [a, reciprocal]);
        let error = self.apply(Spu::Fnms, [rough, b, a]);
        let quotient = self.apply(Spu::Fma, [error, reciprocal, rough]);
        self.correct_last_place(quotient, flags, a, Some(b))
    }

    /// The reciprocal of a huge divisor would underflow, and so would the remainder of a tiny
    /// dividend. Scaling both by a power of two prevents that.
    fn rescale(&mut self, a: Value, b: Value) -> [Value; 2] {
        let [large, small, one] =
            [FAR, FAR.recip(), 1.0].map(|number| self.word_like(a, number.to_bits()));
        let (is_tiny, is_huge) = (
            self.apply(Spu::Fcmgt, [small, a]),
            self.apply(Spu::Fcmgt, [b, large]),
        );
        let scale = self.select(is_tiny, large, one);
        let scale = self.select(is_huge, small, scale);
        [a, b].map(|operand| self.apply(Spu::Fm, [operand, scale]))
    }

    /// There is no NaN to give for a negative number, so its sign is ignored.
    fn square_root(&mut self, a: Value, flags: Flags) -> Value {
        let a = self.with(And, a, !SIGN);
        let [half, one] = [0.5f32, 1.0].map(|number| self.word_like(a, number.to_bits()));
        let estimate = self.apply(Spu::Frsqest, [a]);
        let reciprocal = self.apply(Spu::Fi, [a, estimate]);
        let rough = self.apply(Spu::Fm, [a, reciprocal]);
        let halved = self.apply(Spu::Fm, [rough, half]);
        let error = self.apply(Spu::Fnms, [reciprocal, rough, one]);
        let root = self.apply(Spu::Fma, [error, halved, rough]);
        self.correct_last_place(root, flags, a, None)
    }

    /// Truncation can leave a quotient or root one unit short, even where the true one is exact.
    /// Takes the next number if that, times `divisor` or itself, does not exceed `target`.
    fn correct_last_place(
        &mut self,
        result: Value,
        flags: Flags,
        target: Value,
        divisor: Option<Value>,
    ) -> Value {
        if flags.contains(Flags::APPROXIMATE) {
            return result;
        }
        let next = self.with(Add, result, 1);
        let excess = self.apply(Spu::Fnms, [next, divisor.unwrap_or(next), target]);
        let is_exact = self.with(Eq, excess, 0);
        let signs = self.binary(Xor, excess, target);
        let is_short = self.with(Sgt, signs, u32::MAX);
        let fits = self.binary(Or, is_exact, is_short);
        // After zero comes a denormal, and after the largest number a zero.
        let zero = self.word_like(next, 0);
        let exists = self.apply(Spu::Fcmgt, [next, zero]);
        let fits = self.binary(And, fits, exists);
        self.binary(Sub, result, fits)
    }

    /// A one in the sign bit of each number in a register like `model`.
    pub fn sign_bits(&mut self, double: bool, model: Value) -> Value {
        if double {
            self.doublewords(1 << 63)
        } else {
            self.word_like(model, SIGN)
        }
    }

    /// The intrinsic of this family, if it is a few instructions on each register.
    pub fn float_instruction(
        &mut self,
        family: &str,
        flags: Flags,
        args: &[Held],
    ) -> Result<Option<Held>> {
        let double = is_double(&args[0].ty)?;
        Ok(self.by_register(args, |builder, registers| {
            let signs = builder.sign_bits(double, registers[0]);
            Some(match (family, registers) {
                ("fabs", &[a]) => builder.and_not(a, signs),
                ("copysign", &[a, b]) => builder.select(signs, b, a),
                ("fma" | "fmuladd", &[a, b, c]) => builder.multiply_add(double, signs, [a, b, c]),
                ("sqrt", &[a]) if !double => builder.square_root(a, flags),
                ("canonicalize" | "arithmetic.fence", &[a]) => a,
                _ => return None,
            })
        }))
    }

    /// `a * b + c`, taking in a negation where an instruction has it.
    fn multiply_add(&mut self, double: bool, signs: Value, [a, b, c]: [Value; 3]) -> Value {
        let negated = |value| match *self.op(value) {
            Op::Binary(Xor, inner, mask) if mask == signs => Some(inner),
            _ => None,
        };
        // `dfnms` negates after subtracting, which gives a zero the wrong sign.
        match (double, [a, b, c].map(negated)) {
            (false, [Some(a), ..]) => self.apply(Spu::Fnms, [a, b, c]),
            (false, [_, Some(b), _]) => self.apply(Spu::Fnms, [a, b, c]),
            (_, [.., Some(c)]) => self.apply(if double { Spu::Dfms } else { Spu::Fms }, [a, b, c]),
            _ => self.apply(if double { Spu::Dfma } else { Spu::Fma }, [a, b, c]),
        }
    }

    /// The intrinsic of this family on floating-point scalars, if there is one.
    pub fn float_intrinsic(
        &mut self,
        family: &str,
        flags: Flags,
        ty: &Type,
        args: &[Held],
    ) -> Result<Option<Held>> {
        if let Some(result) = self.float_instruction(family, flags, args)? {
            return Ok(Some(result));
        }
        let double = is_double(&args[0].ty)?;
        let in_library = |name: &str| format!("{name}{}", if double { "" } else { "f" });
        Ok(Some(match (family, args) {
            ("minnum" | "maxnum" | "minimumnum" | "maximumnum" | "minimum" | "maximum", [a, b]) => {
                self.extreme(family, flags, a, b)?
            }
            ("is.fpclass", [value, classes]) => {
                let classes = classes.expect(&Type::WORD)?;
                let Some(classes) = self.number(classes) else {
                    return Ok(None);
                };
                Held::new(&Type::BOOL, self.is_in_class(value, classes)?)
            }
            ("fptosi.sat" | "fptoui.sat", [value]) => {
                self.float_to_integer(value, ty, family == "fptosi.sat", true)?
            }
            ("powi", _) => self.routine(if double { "__powidf2" } else { "__powisf2" }, args, ty),
            ("frexp" | "modf", [value]) => {
                let Some((_, second)) = ty.member(1) else {
                    return Ok(None);
                };
                let slot = self.slot(second.size());
                let args = [value.clone(), Held::new(&Type::WORD, slot)];
                let first = self.routine(&in_library(family), &args, &value.ty);
                let second = self.load(self.address(slot, 16, false), second);
                self.join(ty, &[first, second])?
            }
            _ if LIBRARY.contains(&family) => self.routine(&in_library(family), args, ty),
            _ => return Ok(None),
        }))
    }
}
