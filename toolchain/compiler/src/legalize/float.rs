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
/// Division and square root compute a remainder, whose lowest bit is 2^-47 of the operand and must
/// not underflow. So an operand that is further than this from 1 is first brought nearer,
const FAR: f32 = (1u64 << 60) as f32;
/// by the square of this factor.
const ROOT_OF_SCALE: f32 = (1u32 << 25) as f32;
const SCALE: f32 = ROOT_OF_SCALE * ROOT_OF_SCALE;
/// The SPU's largest power of two, which IEEE 754 would read as infinity.
const LARGEST_POWER: f32 = f32::INFINITY;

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

    /// The quotient, rounded toward zero. A tiny dividend is scaled up and a huge divisor down, so
    /// that nothing underflows before the last step, which undoes that.
    fn divide_floats(&mut self, [a, b]: [Value; 2], flags: Flags) -> Value {
        if flags.contains(Flags::APPROXIMATE) {
            return self.estimate_quotient(a, b);
        }
        let is_tiny = self.is_tiny(a);
        let a = self.scale_where(is_tiny, a, SCALE);
        let mut undo = self.factor_where(is_tiny, SCALE.recip());
        let mut divisor = b;
        if self.moderate_constant(b).is_none() {
            let [far, zero] = self.floats_like(b, [FAR, 0.0]);
            let is_huge = self.apply(Spu::Fcmgt, [b, far]);
            let factor = self.factor_where(is_huge, SCALE.recip());
            divisor = self.apply(Spu::Fm, [b, factor]);
            undo = self.apply(Spu::Fm, [undo, factor]);
            let is_zero = self.apply(Spu::Fceq, [b, zero]);
            let largest = self.with(Or, b, LARGEST_POWER.to_bits());
            undo = self.select(is_zero, largest, undo);
        }
        let quotient = self.estimate_quotient(a, divisor);
        let quotient = self.correct_last_place(quotient, a, Some(divisor));
        self.apply(Spu::Fm, [quotient, undo])
    }

    /// Multiplies by a reciprocal, and improves the product by one step of Newton's method.
    fn estimate_quotient(&mut self, a: Value, b: Value) -> Value {
        let reciprocal = match self.moderate_constant(b) {
            // Rounded down, so that the quotient is never too large.
            Some(divisor) => self.word_like(b, divisor.recip().to_bits() - 1),
            None => {
                let estimate = self.apply(Spu::Frest, [b]);
                self.apply(Spu::Fi, [b, estimate])
            }
        };
        let rough = self.apply(Spu::Fm, [a, reciprocal]);
        let error = self.apply(Spu::Fnms, [rough, b, a]);
        self.apply(Spu::Fma, [error, reciprocal, rough])
    }

    /// The root, rounded toward zero. There is no NaN to give for a negative number, so its sign
    /// is ignored.
    fn square_root(&mut self, a: Value, flags: Flags) -> Value {
        let a = self.with(And, a, !SIGN);
        if flags.contains(Flags::APPROXIMATE) {
            return self.estimate_root(a);
        }
        let is_tiny = self.is_tiny(a);
        let a = self.scale_where(is_tiny, a, SCALE);
        let root = self.estimate_root(a);
        let root = self.correct_last_place(root, a, None);
        self.scale_where(is_tiny, root, ROOT_OF_SCALE.recip())
    }

    fn estimate_root(&mut self, a: Value) -> Value {
        let [half, one] = self.floats_like(a, [0.5, 1.0]);
        let estimate = self.apply(Spu::Frsqest, [a]);
        let reciprocal = self.apply(Spu::Fi, [a, estimate]);
        let rough = self.apply(Spu::Fm, [a, reciprocal]);
        let halved = self.apply(Spu::Fm, [rough, half]);
        let error = self.apply(Spu::Fnms, [reciprocal, rough, one]);
        self.apply(Spu::Fma, [error, halved, rough])
    }

    /// Each of `numbers`, in every word that `model` has.
    fn floats_like<const N: usize>(&mut self, model: Value, numbers: [f32; N]) -> [Value; N] {
        numbers.map(|number| self.word_like(model, number.to_bits()))
    }

    /// The number that `value` is, if that is known and needs no scaling.
    fn moderate_constant(&self, value: Value) -> Option<f32> {
        let number = f32::from_bits(self.number(value)?);
        (FAR.recip()..FAR).contains(&number.abs()).then_some(number)
    }

    fn is_tiny(&mut self, value: Value) -> Value {
        let [limit] = self.floats_like(value, [FAR.recip()]);
        self.apply(Spu::Fcmgt, [limit, value])
    }

    /// `factor` where `mask` is set, and 1 elsewhere.
    fn factor_where(&mut self, mask: Value, factor: f32) -> Value {
        let [factor, one] = self.floats_like(mask, [factor, 1.0]);
        self.select(mask, factor, one)
    }

    fn scale_where(&mut self, mask: Value, value: Value, factor: f32) -> Value {
        let factor = self.factor_where(mask, factor);
        self.apply(Spu::Fm, [value, factor])
    }

    /// Truncation can leave a quotient or root one unit short, even where the true one is exact.
    /// Takes the next number if that, times `divisor` or itself, does not exceed `target`.
    fn correct_last_place(
        &mut self,
        result: Value,
        target: Value,
        divisor: Option<Value>,
    ) -> Value {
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
