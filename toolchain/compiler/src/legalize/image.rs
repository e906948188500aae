//! Values as the bytes that they have in memory. Loads, stores and bit casts go through these.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::bytes::Byte;
use super::integer::Int;
use super::shape::{Held, Shape, member_offsets, stored_size};
use crate::ir::Type;
use crate::ir::legal::{BinaryOp, Ty, Value};

/// Whether `ty` is a vector whose elements are not whole bytes.
fn is_bit_packed(ty: &Type) -> bool {
    matches!(ty, Type::Vector(_, lane) if !lane.bits().is_multiple_of(8))
}

impl Builder<'_> {
    /// The bytes of `value` as they stand in memory.
    pub fn image(&mut self, value: &Held) -> Vec<Byte> {
        let (ty, size) = (&value.ty, stored_size(&value.ty));
        match (Shape::of(ty), ty) {
            (Shape::Quads(_), _) | (_, Type::Float) => {
                self.all_bytes(&value.registers).take(size).collect()
            }
            (Shape::Masks(width @ ..=4), _) if self.quad_number(value.registers[0]).is_none() => {
                let gather = [Spu::Gbb, Spu::Gbh, Spu::Gb][width.ilog2() as usize];
                let gathered = self.spu(Ty::Word, gather, &value.registers);
                self.bytes(gathered)[4 - size..4].to_vec()
            }
            (_, &Type::Int(bits)) => self.integer_image(&Int {
                bits,
                limbs: value.registers.clone(),
            }),
            _ if is_bit_packed(ty) => {
                let mut all = self.int_constant(ty.bits(), &[]);
                for member in self.members(value) {
                    let lane = self.limbs_of(&member);
                    let low = self.resize(&lane, all.bits, false);
                    let high = self.shift_by(BinaryOp::Shl, &all, lane.bits);
                    all = self.bitwise(BinaryOp::Or, &high, &low);
                }
                self.integer_image(&all)
            }
            _ => {
                let mut image = vec![Byte::Any; size];
                for ((offset, _), member) in member_offsets(ty).zip(self.members(value)) {
                    let bytes = self.image(&member);
                    image[offset..][..bytes.len()].copy_from_slice(&bytes);
                }
                image
            }
        }
    }

    fn integer_image(&mut self, int: &Int) -> Vec<Byte> {
        let size = int.bits.div_ceil(8) as usize;
        let limbs = self.resize(int, 8 * size as u32, false).limbs;
        let bytes = limbs
            .iter()
            .rev()
            .flat_map(|&limb| self.bytes(limb).into_iter().take(4));
        bytes.skip(4 * limbs.len() - size).collect()
    }

    /// The value of type `ty` with which `image` starts.
    pub fn read_image(&mut self, ty: &Type, image: &[Byte]) -> Held {
        let image = &image[..stored_size(ty)];
        let read_integer = |builder: &mut Self| {
            let limbs = image
                .rchunks(4)
                .map(|bytes| builder.word_of(bytes))
                .collect();
            Int {
                bits: ty.bits(),
                limbs,
            }
        };
        let members: Vec<Held> = match (Shape::of(ty), ty) {
            (Shape::Quads(_), _) => return self.in_quads(ty, image),
            (_, Type::Float) => return Held::new(ty, self.word_of(image)),
            (_, Type::Int(_)) => {
                let int = read_integer(self);
                return self.hold(int);
            }
            (_, Type::Vector(count, lane)) if is_bit_packed(ty) => {
                let all = read_integer(self);
                let field = |index| {
                    let shifted = self.shift_by(BinaryOp::LShr, &all, index * lane.bits());
                    let field = self.resize(&shifted, lane.bits(), false);
                    self.hold(field)
                };
                (0..*count).rev().map(field).collect()
            }
            _ => member_offsets(ty)
                .map(|(at, ty)| self.read_image(ty, &image[at..]))
                .collect(),
        };
        self.join_unchecked(ty, &members)
    }

    /// The bytes of some quads, one after another.
    pub fn all_bytes(&self, quads: &[Value]) -> impl Iterator<Item = Byte> {
        quads.iter().flat_map(|&quad| self.bytes(quad))
    }

    /// The value whose quads have these bytes.
    pub fn in_quads(&mut self, ty: &Type, bytes: &[Byte]) -> Held {
        let registers = bytes.chunks(16).map(|bytes| self.quad_of(bytes)).collect();
        Held {
            ty: ty.clone(),
            registers,
        }
    }
}
