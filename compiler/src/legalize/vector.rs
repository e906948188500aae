//! Vectors: whole-register instructions where the SPU has them, else element by element.

use moc_isa::Op as Spu;

use super::arithmetic::word_operation;
use super::builder::Builder;
use super::bytes::Byte;
use super::shape::{Held, Shape, check_type, stored_size};
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{Ty, Value};
use crate::ir::llvm::{BinaryOp, CastOp, Predicate};
use crate::ir::{Error, Result, Type};

/// The element type, if `ty` is a vector that fills one register.
fn lane_type(ty: &Type) -> Option<&Type> {
    (matches!(ty, Type::Vector(..)) && Shape::of(ty) == Shape::Quad).then(|| ty.scalar())
}

fn length(ty: &Type) -> Result<usize> {
    match ty {
        Type::Vector(count, _) => Ok(*count as usize),
        _ => Err(Error::new(format!("expected a vector, found {ty}"))),
    }
}

impl Builder<'_> {
    /// Makes a value of type `ty` by an operation on scalars. A scalar argument serves all elements.
    pub fn by_element(
        &mut self,
        ty: &Type,
        args: &[Held],
        mut operation: impl FnMut(&mut Self, &Type, &[Held]) -> Result<Held>,
    ) -> Result<Held> {
        let count = length(ty).ok();
        let mut rows = vec![Vec::new(); count.unwrap_or(1)];
        for arg in args {
            let elements = match length(&arg.ty).ok() {
                None if !arg.ty.is_aggregate() && arg.ty != Type::Void => {
                    vec![arg.clone(); rows.len()]
                }
                Some(own) if count == Some(own) => self.members(arg),
                _ => {
                    return Err(Error::new(format!(
                        "an operand of type {} cannot give {ty}",
                        arg.ty
                    )));
                }
            };
            rows.iter_mut()
                .zip(elements)
                .for_each(|(row, element)| row.push(element));
        }
        if count.is_none() {
            return operation(self, ty, &rows[0]);
        }
        let results = rows.iter().map(|row| operation(self, ty.scalar(), row));
        let results = results.collect::<Result<Vec<_>>>()?;
        self.join(ty, &results)
    }

    /// An integer operation on whole quads, if there is a short way to do it.
    pub fn quad_binary(&mut self, op: BinaryOp, a: &Held, b: &Held) -> Option<Value> {
        let (op, &Type::Int(bits)) = (word_operation(op)?, a.ty.scalar()) else {
            return None;
        };
        if !matches!(Shape::of(&a.ty), Shape::Quad | Shape::Masks(_)) {
            return None;
        }
        let (x, y) = (a.registers[0], b.registers[0]);
        let halfwords = if op == Add { Spu::Ah } else { Spu::Sfh };
        Some(match (op, bits) {
            (_, 128) if self.are_in_pieces(a, b) => return None,
            (And | Or | Xor, _) | (_, 32) => self.binary(op, x, y),
            (Add, 16) => self.apply(Spu::Ah, [x, y]),
            (Sub, 16) => self.apply(Spu::Sfh, [y, x]),
            (Add | Sub, 8) => {
                let high_bytes = self.word_like(x, 0xff00_ff00);
                let y_high = self.binary(And, y, high_bytes);
                let [high, low] = [y_high, y].map(|y| self.apply(halfwords, [y, x]));
                self.select(high_bytes, high, low)
            }
            (Add, 64) => {
                let carries = self.apply(Spu::Cg, [x, y]);
                let carries = self.carry_left(carries, 0);
                self.apply(Spu::Addx, [x, y, carries])
            }
            (Sub, 64) => {
                let borrows = self.apply(Spu::Bg, [y, x]);
                let borrows = self.carry_left(borrows, 0xff);
                self.apply(Spu::Sfx, [y, x, borrows])
            }
            (Mul, 16) => {
                let [high, low] = [Spu::Mpyhh, Spu::Mpy].map(|op| self.apply(op, [x, y]));
                let pick = |at: u8| Byte::Of(if at % 4 < 2 { high } else { low }, at | 2);
                self.quad_of(&(0..16).map(pick).collect::<Vec<_>>())
            }
            (Shl, 16) => self.apply(Spu::Shlh, [x, y]),
            (LShr | AShr, 16) => {
                let negated = match self.number(y) {
                    Some(n) if n >> 16 == n & 0xffff => {
                        self.word_like(y, (n.wrapping_neg() & 0xffff) * 0x1_0001)
                    }
                    _ => self.spu_immediate(Ty::Quad, Spu::Sfhi, y, 0),
                };
                self.apply(
                    if op == LShr { Spu::Rothm } else { Spu::Rotmah },
                    [x, negated],
                )
            }
            _ => return None,
        })
    }

    /// Moves the low word of each doubleword to the high one, and puts `filler` in its place.
    fn carry_left(&mut self, carries: Value, filler: u8) -> Value {
        let pick = |at: u8| {
            if at % 8 < 4 {
                Byte::Of(carries, at + 4)
            } else {
                Byte::Known(filler)
            }
        };
        self.quad_of(&(0..16).map(pick).collect::<Vec<_>>())
    }

    pub fn vector_comparison(&mut self, predicate: Predicate, a: &Held, b: &Held) -> Option<Value> {
        let lane = lane_type(&a.ty)?;
        let (a, b) = (a.registers[0], b.registers[0]);
        let [equal, signed, unsigned] = match lane {
            Type::Float => return Some(self.compare_floats(predicate, a, b)),
            Type::Int(8) => [Spu::Ceqb, Spu::Cgtb, Spu::Clgtb],
            Type::Int(16) => [Spu::Ceqh, Spu::Cgth, Spu::Clgth],
            Type::Int(32) => [Spu::Ceq, Spu::Cgt, Spu::Clgt],
            _ => return None,
        };
        let greater = if predicate.contains(Predicate::SIGNED) {
            signed
        } else {
            unsigned
        };
        Some(self.decide(
            predicate,
            |builder| builder.apply(equal, [a, b]),
            |builder, swapped| builder.apply(greater, if swapped { [b, a] } else { [a, b] }),
        ))
    }

    pub fn vector_cast(&mut self, op: CastOp, value: &Held, ty: &Type) -> Option<Value> {
        let lane = lane_type(ty)?;
        if length(ty) != length(&value.ty) || Shape::of(&value.ty) == Shape::Members {
            return None;
        }
        let quad = value.registers[0];
        let instruction = match (op, value.ty.scalar(), lane) {
            (CastOp::Signed, Type::Int(1), Type::Int(_)) => return Some(quad),
            (CastOp::Unsigned, Type::Int(1), Type::Int(bits)) => {
                let ones = self.quad(u128::MAX / (u128::MAX >> (128 - bits)));
                return Some(self.binary(And, quad, ones));
            }
            (CastOp::FromSigned, Type::Int(32), Type::Float) => Spu::Csflt,
            (CastOp::FromUnsigned, Type::Int(32), Type::Float) => Spu::Cuflt,
            (CastOp::ToSigned, Type::Float, Type::Int(32)) => Spu::Cflts,
            (CastOp::ToUnsigned, Type::Float, Type::Int(32)) => Spu::Cfltu,
            _ => return None,
        };
        Some(self.spu_immediate(Ty::Quad, instruction, quad, 0))
    }

    pub fn extract_element(&mut self, vector: &Held, index: &Held) -> Result<Held> {
        let (count, index) = (length(&vector.ty)?, self.as_word(index, false)?);
        if let (Some(lane), None) = (lane_type(&vector.ty), self.number(index)) {
            let size = stored_size(lane);
            let lead = 4 - size.min(4);
            let offset = self.with(Mul, index, size as u32);
            let offset = self.with(Sub, offset, lead as u32);
            let rotated = self.apply(Spu::Rotqby, [vector.registers[0], offset]);
            return Ok(self.read_image(lane, &self.bytes(rotated)[lead..]));
        }
        let elements = self.members(vector);
        (1..count).try_fold(elements[0].clone(), |chosen, at| {
            let is_here = Held::new(&Type::BOOL, self.with(Eq, index, at as u32));
            self.selection(is_here, elements[at].clone(), chosen)
        })
    }

    pub fn insert_element(&mut self, vector: &Held, element: &Held, index: &Held) -> Result<Held> {
        let (ty, count, index) = (&vector.ty, length(&vector.ty)?, self.as_word(index, false)?);
        check_type(ty.scalar(), &element.ty)?;
        if lane_type(ty).is_none() || count == 1 {
            let elements = self.members(vector);
            let replace = |(at, old): (u32, Held)| {
                let is_here = Held::new(&Type::BOOL, self.with(Eq, index, at));
                self.selection(is_here, element.clone(), old)
            };
            let elements = (0..)
                .zip(elements)
                .map(replace)
                .collect::<Result<Vec<_>>>()?;
            return self.join(ty, &elements);
        }
        let (quad, image) = (vector.registers[0], self.image(element));
        let size = image.len();
        if let Some(index) = self.number(index) {
            let mut bytes = self.bytes(quad);
            bytes[index as usize % count * size..][..size].copy_from_slice(&image);
            return Ok(Held::new(ty, self.quad_of(&bytes)));
        }
        let control = [Spu::Cbd, Spu::Chd, Spu::Cwd, Spu::Cdd][size.ilog2() as usize];
        let offset = self.with(Mul, index, size as u32);
        let zero = self.word(0);
        let pattern = self.spu(Ty::Quad, control, &[zero, offset]);
        let scalar = if size <= 4 {
            self.word_of(&image)
        } else {
            self.quad_of(&image)
        };
        Ok(Held::new(
            ty,
            self.spu(Ty::Quad, Spu::Shufb, &[scalar, quad, pattern]),
        ))
    }

    /// Picks from the elements of `a`, then `b`. Where there is no index, any element will do.
    pub fn shuffle_vectors(
        &mut self,
        ty: &Type,
        a: &Held,
        b: &Held,
        picks: &[Option<u32>],
    ) -> Result<Held> {
        check_type(&a.ty, &b.ty)?;
        let count = 2 * length(&a.ty)?;
        let index = |pick: &Option<u32>| pick.map(|index| index as usize % count);
        if let Some(lane) = lane_type(ty).filter(|_| Ok(picks.len()) == length(ty)) {
            let (size, both) = (stored_size(lane), [self.image(a), self.image(b)].concat());
            let byte = |at: usize| {
                index(&picks[at / size]).map_or(Byte::Any, |i| both[i * size + at % size])
            };
            return Ok(Held::new(
                ty,
                self.quad_of(&(0..16).map(byte).collect::<Vec<_>>()),
            ));
        }
        let both = [self.members(a), self.members(b)].concat();
        let picked: Vec<Held> = picks
            .iter()
            .map(|pick| both[index(pick).unwrap_or(0)].clone())
            .collect();
        self.join(ty, &picked)
    }
}
