//! Binary operations, comparisons and selections on values of any type.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::divide::Division;
use super::float::is_double;
use super::shape::{Held, Shape, check_type};
use super::vector::lane_type;
use crate::ir::legal::{self, Ty};
use crate::ir::llvm::{BinaryOp, Flags, Predicate};
use crate::ir::{Error, Result, Type};

/// The operation on words that has the same name.
fn word_operation(op: BinaryOp) -> Option<legal::BinaryOp> {
    Some(match op {
        BinaryOp::Add => legal::BinaryOp::Add,
        BinaryOp::Sub => legal::BinaryOp::Sub,
        BinaryOp::Mul => legal::BinaryOp::Mul,
        BinaryOp::And => legal::BinaryOp::And,
        BinaryOp::Or => legal::BinaryOp::Or,
        BinaryOp::Xor => legal::BinaryOp::Xor,
        BinaryOp::Shl => legal::BinaryOp::Shl,
        BinaryOp::LShr => legal::BinaryOp::LShr,
        BinaryOp::AShr => legal::BinaryOp::AShr,
        _ => return None,
    })
}

impl Builder<'_> {
    pub fn arithmetic(&mut self, op: BinaryOp, flags: Flags, a: Held, b: Held) -> Result<Held> {
        use BinaryOp::*;
        check_type(&a.ty, &b.ty)?;
        let (ty, args) = (a.ty.clone(), [a, b]);
        let whole = match (ty.scalar(), word_operation(op)) {
            (Type::Float | Type::Double, _) => {
                let double = is_double(&ty)?;
                self.by_register(&args, |builder, pair| {
                    builder.float_binary(op, flags, double, [pair[0], pair[1]])
                })
            }
            _ if Shape::of(&ty) == Shape::Word
                || ty == Type::Int(128) && self.are_in_pieces(&args) =>
            {
                None
            }
            (&Type::Int(bits), Some(op)) => self.by_register(&args, |builder, pair| {
                builder.lane_arithmetic(op, bits, pair[0], pair[1])
            }),
            _ => None,
        };
        if let Some(result) = whole {
            return Ok(result);
        }
        match (&ty, op) {
            (Type::Vector(..), _) => self.by_element(&ty, &args, |builder, _, args| {
                builder.arithmetic(op, flags, args[0].clone(), args[1].clone())
            }),
            (Type::Double, FDiv) => Ok(self.routine("__divdf3", &args, &ty)),
            (Type::Double, FRem) => Ok(self.routine("fmod", &args, &ty)),
            (Type::Float, FRem) => Ok(self.routine("fmodf", &args, &ty)),
            _ => self.integer_arithmetic(op, flags, &args[0], &args[1]),
        }
    }

    fn integer_arithmetic(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        a: &Held,
        b: &Held,
    ) -> Result<Held> {
        use legal::BinaryOp::*;
        let (x, y) = (self.int(a)?, self.int(b)?);
        let result = match word_operation(op) {
            Some(op @ (Add | Sub)) => self.add_or_subtract(op, &x, &y),
            Some(Mul) => self.multiply(&x, &y),
            // As a sum, it can become the offset of an address.
            Some(Or) if flags.contains(Flags::DISJOINT) && x.bits == 32 => {
                self.bitwise(Add, &x, &y)
            }
            Some(op @ (Shl | LShr | AShr)) => {
                let count = self.as_word(b, false)?;
                self.shift(op, &x, count)
            }
            Some(op) => self.bitwise(op, &x, &y),
            None => {
                let division = Division {
                    signed: matches!(op, BinaryOp::SDiv | BinaryOp::SRem),
                    remainder: matches!(op, BinaryOp::URem | BinaryOp::SRem),
                    exact: flags.contains(Flags::EXACT),
                };
                self.divide(division, &x, &y)?
            }
        };
        Ok(self.hold(result))
    }

    pub fn comparison(
        &mut self,
        predicate: Predicate,
        flags: Flags,
        a: Held,
        b: Held,
    ) -> Result<Held> {
        check_type(&a.ty, &b.ty)?;
        let (ty, args) = (a.ty.with_scalar(Type::BOOL), [a, b]);
        if let Some(masks) = self.lane_comparison(predicate, &args) {
            return Ok(masks);
        }
        self.by_element(&ty, &args, |builder, ty, args| {
            let (a, b) = (&args[0], &args[1]);
            let is_equality =
                predicate.contains(Predicate::LESS) == predicate.contains(Predicate::GREATER);
            let mask = match a.ty {
                Type::Int(128) if is_equality && !builder.are_in_pieces(args) => {
                    let same = builder.binary(legal::BinaryOp::Eq, a.registers[0], b.registers[0]);
                    let lanes = builder.spu(Ty::Word, Spu::Gb, &[same]);
                    let equal = builder.with(legal::BinaryOp::Eq, lanes, 0b1111);
                    builder.decide(predicate, |_| equal, |_, _| equal)
                }
                Type::Int(_) => {
                    let [a, b] = [a, b].map(|int| builder.limbs_of(int));
                    builder.compare(predicate, &a, &b)
                }
                _ => builder.compare_scalars(predicate, flags, a, b)?,
            };
            Ok(Held::new(ty, mask))
        })
    }

    /// Whether both of two `i128`s are constant or put together from words, which are then at hand.
    fn are_in_pieces(&self, args: &[Held]) -> bool {
        args.iter().flat_map(|arg| &arg.registers).all(|quad| {
            self.arrangements.contains_key(quad) || self.function.constant(*quad).is_some()
        })
    }

    pub fn selection(&mut self, condition: Held, a: Held, b: Held) -> Result<Held> {
        check_type(&a.ty, &b.ty)?;
        let ty = a.ty.clone();
        if condition.ty == Type::BOOL {
            let pairs = a.registers.into_iter().zip(b.registers);
            let registers = pairs
                .map(|(a, b)| self.choose(condition.registers[0], a, b))
                .collect();
            return Ok(Held { ty, registers });
        }
        check_type(&ty.with_scalar(Type::BOOL), &condition.ty)?;
        if let Some(result) = self.lane_selection(&condition, &a, &b) {
            return Ok(result);
        }
        self.by_element(&ty, &[condition, a, b], |builder, _, args| {
            builder.selection(args[0].clone(), args[1].clone(), args[2].clone())
        })
    }

    pub fn negation(&mut self, value: Held) -> Result<Held> {
        let (double, mut result) = (is_double(&value.ty)?, value);
        for register in &mut result.registers {
            let signs = self.sign_bits(double, *register);
            *register = self.binary(legal::BinaryOp::Xor, *register, signs);
        }
        Ok(result)
    }

    /// The maximum, minimum or magnitude of integer vectors, which need not be taken apart for it.
    pub fn vector_extreme(&mut self, family: &str, args: &[Held]) -> Result<Option<Held>> {
        let (a, b) = match (family, args) {
            _ if lane_type(&args[0].ty).is_none() => return Ok(None),
            ("smax" | "umax" | "smin" | "umin", [a, b]) => (a.clone(), b.clone()),
            ("abs", [a, _]) => {
                let zero = self.zero(&a.ty);
                (
                    a.clone(),
                    self.arithmetic(BinaryOp::Sub, Flags::empty(), zero, a.clone())?,
                )
            }
            _ => return Ok(None),
        };
        let mut order = if family.ends_with("min") {
            Predicate::LESS
        } else {
            Predicate::GREATER
        };
        order.set(Predicate::SIGNED, !family.starts_with('u'));
        let takes_first = self.comparison(order, Flags::empty(), a.clone(), b.clone())?;
        self.selection(takes_first, a, b).map(Some)
    }

    /// `getelementptr` on scalars. The constant part is added last, where an access can absorb it.
    pub fn element_address(
        &mut self,
        pointee: &Type,
        base: &Held,
        indices: &[Held],
    ) -> Result<Held> {
        use legal::BinaryOp::{Add, Mul};
        let mut address = base.expect(&Type::WORD)?;
        let (mut offset, mut ty) = (0u32, pointee);
        for (depth, index) in indices.iter().enumerate() {
            let index = self.as_word(index, true)?;
            match ty {
                _ if depth == 0 => {}
                Type::Array(_, element) | Type::Vector(_, element) => ty = element,
                _ => {
                    let field = self.number(index).and_then(|index| ty.member(index));
                    let (at, field) =
                        field.ok_or_else(|| Error::new(format!("{ty} has no such field")))?;
                    (offset, ty) = (offset.wrapping_add(at), field);
                    continue;
                }
            }
            let scaled = self.with(Mul, index, ty.size());
            match self.number(scaled) {
                Some(number) => offset = offset.wrapping_add(number),
                None => address = self.binary(Add, address, scaled),
            }
        }
        Ok(Held::new(&Type::WORD, self.with(Add, address, offset)))
    }
}
