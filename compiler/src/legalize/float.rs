//! Floating point. What is written for one register serves a scalar and a vector alike.
//!
//! Single precision is the SPU's own: it truncates, and has no infinity or NaN. Doubles follow
//! IEEE 754, except that the hardware reads a denormal as zero.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::shape::{Held, Shape};
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Op, Value};
use crate::ir::llvm::{BinaryOp, Flags};
use crate::ir::{Error, Result, Type};

pub const SIGN: u32 = 1 << 31;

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
    /// Arithmetic on values in one register each, unless it needs a routine.
    pub fn float_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: &Held,
        b: &Held,
    ) -> Result<Option<Held>> {
        let operands = [a.registers[0], b.registers[0]];
        let instruction = match (op, is_double(&a.ty)?) {
            (BinaryOp::FAdd, false) => Spu::Fa,
            (BinaryOp::FSub, false) => Spu::Fs,
            (BinaryOp::FMul, false) => Spu::Fm,
            (BinaryOp::FAdd, true) => Spu::Dfa,
            (BinaryOp::FSub, true) => Spu::Dfs,
            (BinaryOp::FMul, true) => Spu::Dfm,
            (BinaryOp::FDiv, false) => {
                return Ok(Some(Held::new(&a.ty, self.divide_floats(operands, flags))));
            }
            _ => return Ok(None),
        };
        Ok(Some(Held::new(&a.ty, self.apply(instruction, operands))))
    }

    /// One step of Newton's method on the hardware's estimate of the reciprocal.
    fn divide_floats(&mut self, [a, b]: [Value; 2], flags: Flags) -> Value {
        let estimate = self.apply(Spu::Frest, [b]);
        let reciprocal = self.apply(Spu::Fi, [b, estimate]);
        let rough = self.apply(Spu::Fm, [a, reciprocal]);
        let error = self.apply(Spu::Fnms, [rough, b, a]);
        let quotient = self.apply(Spu::Fma, [error, reciprocal, rough]);
        self.correct_last_place(quotient, flags, a, Some(b))
    }

    fn square_root(&mut self, a: Value, flags: Flags) -> Value {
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
        let is_zero = self.with(Eq, result, 0);
        let fits = self.and_not(fits, is_zero);
        self.binary(Sub, result, fits)
    }

    /// A one in the sign bit of each number in the register of `value`.
    fn sign_bits(&mut self, value: &Held) -> Result<Value> {
        Ok(if is_double(&value.ty)? {
            self.doublewords(1 << 63)
        } else {
            self.word_like(value.registers[0], SIGN)
        })
    }

    pub fn float_negate(&mut self, value: &Held) -> Result<Held> {
        let signs = self.sign_bits(value)?;
        Ok(Held::new(
            &value.ty,
            self.binary(Xor, value.registers[0], signs),
        ))
    }

    /// The intrinsic of this family, if it is a few instructions on a whole register.
    pub fn float_instruction(
        &mut self,
        family: &str,
        flags: Flags,
        args: &[Held],
    ) -> Result<Option<Held>> {
        let ty = &args[0].ty;
        if Shape::of(ty) == Shape::Members || args.iter().any(|arg| arg.ty != *ty) {
            return Ok(None);
        }
        let registers: Vec<Value> = args.iter().map(|arg| arg.registers[0]).collect();
        let (double, signs) = (is_double(ty)?, self.sign_bits(&args[0])?);
        let result = match (family, &registers[..]) {
            ("fabs", &[a]) => self.and_not(a, signs),
            ("copysign", &[a, b]) => self.select(signs, b, a),
            ("fma" | "fmuladd", &[a, b, c]) => self.multiply_add(double, signs, [a, b, c]),
            ("sqrt", &[a]) if !double => self.square_root(a, flags),
            ("canonicalize" | "arithmetic.fence", &[a]) => a,
            _ => return Ok(None),
        };
        Ok(Some(Held::new(ty, result)))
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
