//! Operands: earlier results, and constants of every kind.

use super::builder::Builder;
use super::bytes::Byte;
use super::function::Lowerer;
use super::shape::{Held, check_holdable, check_type, stored_size};
use crate::ir::legal::{Constant, Ty};
use crate::ir::llvm::{CastOp, Operand, Typed};
use crate::ir::{Error, Id, Result, Type};

impl Lowerer<'_> {
    pub fn value(&mut self, typed: &Typed) -> Result<Held> {
        self.operand(&typed.ty, &typed.value)
    }

    pub fn values<const N: usize>(&mut self, operands: [&Typed; N]) -> Result<[Held; N]> {
        let mut values = [(); N].map(|()| Held::void());
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.value(operand)?;
        }
        Ok(values)
    }

    pub fn operand(&mut self, ty: &Type, operand: &Operand) -> Result<Held> {
        check_holdable(ty)?;
        let value = match operand {
            &Operand::Local(local) => {
                let value = self
                    .locals
                    .values()
                    .as_slice()
                    .get(local.index())
                    .cloned()
                    .flatten();
                value.ok_or_else(|| Error::new("a value is used before it is defined"))?
            }
            &Operand::Global(symbol) => Held::new(
                &Type::WORD,
                self.builder.constant(Ty::Word, Constant::Symbol(symbol, 0)),
            ),
            Operand::Bits(words) => {
                let int = self.builder.int_constant(ty.bits().max(1), words);
                let int = self.builder.hold(int);
                if int.ty == *ty {
                    int
                } else {
                    self.builder.cast(CastOp::Bits, &int, ty)?
                }
            }
            Operand::Zero => self.builder.zero(ty),
            Operand::Undefined => self.undefined(ty)?,
            Operand::Bytes(bytes) if bytes.len() == stored_size(ty) => {
                let image: Vec<Byte> = bytes.iter().copied().map(Byte::Known).collect();
                self.builder.read_image(ty, &image)
            }
            Operand::Bytes(_) => {
                return Err(Error::new(format!("a string does not have the type {ty}")));
            }
            Operand::Members(members) => {
                let members = members
                    .iter()
                    .map(|member| self.value(member))
                    .collect::<Result<Vec<_>>>()?;
                self.builder.join(ty, &members)?
            }
            Operand::Expression(expression) => self.evaluate(expression)?,
        };
        check_type(ty, &value.ty).map(|()| value)
    }

    /// Any value, except that masks are valid.
    fn undefined(&mut self, ty: &Type) -> Result<Held> {
        if ty.is_aggregate() {
            let members = ty
                .members()
                .map(|(_, ty)| self.undefined(ty))
                .collect::<Result<Vec<_>>>()?;
            self.builder.join(ty, &members)
        } else if *ty.scalar() == Type::BOOL {
            Ok(self.builder.zero(ty))
        } else {
            Ok(self.builder.fill(ty, &mut Builder::undefined))
        }
    }
}

/// The indices in the mask of a `shufflevector`.
pub fn shuffle_picks(mask: &Typed) -> Result<Vec<Option<u32>>> {
    let pick = |operand: &Operand| match operand {
        Operand::Bits(words) => Ok(words.first().copied()),
        Operand::Zero => Ok(Some(0)),
        Operand::Undefined => Ok(None),
        _ => Err(Error::new("the mask of a shuffle is not constant")),
    };
    match &mask.value {
        Operand::Members(members) => members.iter().map(|member| pick(&member.value)).collect(),
        same => mask.ty.members().map(|_| pick(same)).collect(),
    }
}
