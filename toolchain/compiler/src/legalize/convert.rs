//! Conversions between types.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::float::is_double;
use super::float_order::INFINITY;
use super::integer::Int;
use super::shape::Held;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Ty, Value};
use crate::ir::llvm::CastOp;
use crate::ir::{Error, Result, Type};

/// The exponent field of the double 1.
const BIAS: u32 = 1023;

impl Builder<'_> {
    pub fn cast(&mut self, op: CastOp, value: &Held, ty: &Type) -> Result<Held> {
        let impossible = || Error::new(format!("no such conversion from {} to {ty}", value.ty));
        if op == CastOp::Bits {
            if value.ty.bits() != ty.bits() || ty.bits() == 0 {
                return Err(impossible());
            }
            let image = self.image(value);
            return Ok(self.read_image(ty, &image));
        }
        if let Some(result) = self.lane_cast(op, value, ty) {
            return Ok(result);
        }
        self.by_element(ty, std::slice::from_ref(value), |builder, ty, args| {
            let value = &args[0];
            Ok(match (op, &value.ty, ty) {
                (CastOp::Unsigned | CastOp::Signed, _, &Type::Int(bits)) => {
                    let int = builder.int(value)?;
                    let int = builder.resize(&int, bits, op == CastOp::Signed);
                    builder.hold(int)
                }
                (CastOp::Precision, Type::Float, Type::Double) => builder.widen(value.registers[0]),
                (CastOp::Precision, Type::Double, Type::Float) => {
                    builder.narrow(value.registers[0])
                }
                (CastOp::ToSigned | CastOp::ToUnsigned, ..) => {
                    builder.float_to_integer(value, ty, op == CastOp::ToSigned, false)?
                }
                (CastOp::FromSigned | CastOp::FromUnsigned, ..) => {
                    builder.integer_to_float(value, ty, op == CastOp::FromSigned)?
                }
                _ => return Err(impossible()),
            })
        })
    }

    fn widen(&mut self, float: Value) -> Held {
        Held::new(&Type::Double, self.spu(Ty::Quad, Spu::Fesd, &[float]))
    }

    fn narrow(&mut self, double: Value) -> Held {
        Held::new(&Type::Float, self.spu(Ty::Word, Spu::Frds, &[double]))
    }

    fn integer_to_float(&mut self, value: &Held, ty: &Type, signed: bool) -> Result<Held> {
        let (int, double) = (self.int(value)?, is_double(ty)?);
        // A signed word becomes unsigned by adding 2^31, which is taken off again afterwards.
        let offset = if signed { 1 << 31 } else { 0 };
        let result = match self.extended(&int, signed)[..] {
            [word] if !double => {
                let op = if signed { Spu::Csflt } else { Spu::Cuflt };
                return Ok(Held::new(ty, self.spu_immediate(Ty::Word, op, word, 0)));
            }
            [word] => {
                let word = self.with(Xor, word, offset);
                let biased = self.above_power(52, word);
                let bias = self.doublewords((2f64.powi(52) + f64::from(offset)).to_bits());
                self.apply(Spu::Dfs, [biased, bias])
            }
            [low, high] => {
                let high = self.with(Xor, high, offset);
                let (high, low) = (self.above_power(84, high), self.above_power(52, low));
                let bias = 2f64.powi(84) + 2f64.powi(52) + f64::from(offset) * 2f64.powi(32);
                let bias = self.doublewords(bias.to_bits());
                let high = self.apply(Spu::Dfs, [high, bias]);
                self.apply(Spu::Dfa, [high, low])
            }
            _ if int.bits <= 128 => {
                let wide = self.resize(&int, 128, signed);
                let name = if signed {
                    "__floattidf"
                } else {
                    "__floatuntidf"
                };
                let args = [self.hold(wide)];
                self.routine(name, &args, &Type::Double).registers[0]
            }
            _ => {
                return Err(Error::unsupported(format_args!(
                    "a conversion from {} to {ty}",
                    value.ty
                )));
            }
        };
        Ok(if double {
            Held::new(ty, result)
        } else {
            self.narrow(result)
        })
    }

    /// The double that is `word` units in the last place above 2^`power`.
    fn above_power(&mut self, power: u32, word: Value) -> Value {
        let high = self.word((BIAS + power) << 20);
        self.pack(&[high, word])
    }

    /// Rounds towards zero. Unless it `saturates`, a result out of range is arbitrary.
    pub fn float_to_integer(
        &mut self,
        value: &Held,
        ty: &Type,
        signed: bool,
        saturates: bool,
    ) -> Result<Held> {
        let &Type::Int(bits) = ty else {
            return Err(Error::new(format!("expected an integer type, found {ty}")));
        };
        if !is_double(&value.ty)? {
            let float = value.registers[0];
            if bits == 32 || bits < 32 && !saturates {
                let op = if signed { Spu::Cflts } else { Spu::Cfltu };
                let word = self.spu_immediate(Ty::Word, op, float, 0);
                return Ok(self.hold(Int {
                    bits,
                    ..Int::word(word)
                }));
            }
            let double = self.widen(float);
            return self.float_to_integer(&double, ty, signed, saturates);
        }

        // Put the significand at the top of the result, and shift it down by what the exponent lacks.
        let double = self.limbs_of(value);
        let width = bits.next_multiple_of(32);
        let mut significand = self.shift_by(Shl, &double, 11);
        significand.limbs[1] = self.with(Or, significand.limbs[1], 1 << 31);
        let zeros = std::iter::repeat(self.word(0));
        let from_top = significand.limbs.into_iter().rev().chain(zeros);
        let mut top = Int {
            bits: width,
            limbs: from_top.take(width as usize / 32).collect(),
        };
        top.limbs.reverse();

        let exponent = self.with(LShr, double.limbs[1], 20);
        let exponent = self.with(And, exponent, 0x7ff);
        let unshifted = self.word(BIAS + width - 1);
        let count = self.binary(Sub, unshifted, exponent);
        let magnitude = self.shift(LShr, &top, count);
        let reaches_one = self.with(Ugt, exponent, BIAS - 1);
        let magnitude = self.each_limb(And, &magnitude, reaches_one);
        let sign = self.sign(&double);
        let result = if signed {
            self.negate_if(sign, &magnitude)
        } else {
            magnitude
        };
        let mut result = self.resize(&result, bits, signed);

        if saturates {
            let largest_exponent = (BIAS + bits - 1 - u32::from(signed)).min(0x7fe);
            let mut overflows = self.with(Ugt, exponent, largest_exponent);
            if !signed {
                overflows = self.binary(Or, overflows, sign);
            }
            let limit = self.limit(bits, signed, sign);
            let limited = self.choose_int(overflows, &limit, &result);
            let magnitude = self.rounded_magnitude(&double);
            let is_nan = self.with(Ugt, magnitude, INFINITY);
            let is_number = self.not(is_nan);
            result = self.each_limb(And, &limited, is_number);
        }
        Ok(self.hold(result))
    }
}
