//! The elements of vectors, and operations that are done on one element after another.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::bytes::Byte;
use super::shape::{Held, Shape, check_type, stored_size};
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::Ty;
use crate::ir::{Error, Result, Type};

/// The element type, if `ty` is a vector whose elements lie in quads.
pub fn lane_type(ty: &Type) -> Option<&Type> {
    matches!((ty, Shape::of(ty)), (Type::Vector(..), Shape::Quads(_))).then(|| ty.scalar())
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

    pub fn extract_element(&mut self, vector: &Held, index: &Held) -> Result<Held> {
        let (count, index) = (length(&vector.ty)?, self.as_word(index, false)?);
        if let (Some(lane), &[quad], None) = (
            lane_type(&vector.ty),
            &vector.registers[..],
            self.number(index),
        ) {
            let size = stored_size(lane);
            let lead = 4 - size.min(4);
            let offset = self.with(Mul, index, size as u32);
            let offset = self.with(Sub, offset, lead as u32);
            let rotated = self.apply(Spu::Rotqby, [quad, offset]);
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
        if lane_type(ty).is_none() || vector.registers.len() > 1 && self.number(index).is_none() {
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
            let mut bytes = self.image(vector);
            bytes[index as usize % count * size..][..size].copy_from_slice(&image);
            return Ok(self.in_quads(ty, &bytes));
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
            return Ok(self.in_quads(ty, &(0..stored_size(ty)).map(byte).collect::<Vec<_>>()));
        }
        let both = [self.members(a), self.members(b)].concat();
        let picked: Vec<Held> = picks
            .iter()
            .map(|pick| both[index(pick).unwrap_or(0)].clone())
            .collect();
        self.join(ty, &picked)
    }
}
