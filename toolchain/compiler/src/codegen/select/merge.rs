//! Builds a quadword from the scalars that were stored into it at known positions.

use moc_isa::Op as Spu;

use super::Selector;
use crate::codegen::mir::Reg;
use crate::ir::legal::{Constant, Value};

/// A scalar on its way into a quadword.
#[derive(Clone, Copy)]
pub struct Piece {
    pub position: u8,
    pub size: u8,
    pub value: Value,
    /// The other bytes of the quadword are padding.
    pub owns_quadword: bool,
}

impl Piece {
    pub fn overlaps(&self, position: u8, size: u8) -> bool {
        self.position < position + size && position < self.position + self.size
    }

    /// One bit for each byte that it covers; the top bit is byte 0.
    fn mask(&self) -> u16 {
        !(u16::MAX >> self.size) >> self.position
    }

    /// The rotation to the left, in bytes, that takes it from its register to its position.
    fn rotation(&self) -> i32 {
        4 - i32::from(self.size.min(4)) - i32::from(self.position)
    }
}

/// The instruction that makes the shuffle pattern for inserting a scalar of `size` bytes.
pub fn insertion_control(size: u8) -> Spu {
    match size {
        1 => Spu::Cbd,
        2 => Spu::Chd,
        4 => Spu::Cwd,
        _ => Spu::Cdd,
    }
}

/// All ones in the bytes that `mask` names.
fn spread(mask: u16) -> u128 {
    (0..16).fold(0, |quad, byte| {
        quad | (u128::from(mask >> byte & 1) * 0xff) << (8 * byte)
    })
}

/// The bytes of a quadword, sorted by where they come from.
#[derive(Default)]
struct Parts {
    /// The bytes that some piece decides.
    covered: u16,
    /// The bytes that are constant, and their values.
    constant: (u16, u128),
    /// Bytes that already stand at their position in a register.
    in_place: Vec<(u16, Reg)>,
    /// The pieces that must move, latest first.
    moving: Vec<(Piece, Reg)>,
}

impl Selector<'_> {
    /// The quadword that `old` makes, overwritten by `pieces` in order.
    pub(super) fn merge(&mut self, pieces: &[Piece], old: impl FnOnce(&mut Self) -> Reg) -> Reg {
        let mut parts = self.sort_pieces(pieces);
        let (constant_mask, constant) = parts.constant;
        let mut constant_is_due = constant_mask != 0;
        let mut quad = if parts.covered != u16::MAX && !pieces.iter().any(|p| p.owns_quadword) {
            old(self)
        } else if parts.moving.is_empty() && parts.in_place.is_empty() {
            constant_is_due = false;
            self.partial_constant(constant_mask, constant)
        } else if let Some((piece, reg)) = parts.moving.pop() {
            self.rotate(reg, piece.rotation())
        } else {
            parts.in_place.swap_remove(0).1
        };

        // A piece that moves is written whole, so it goes before those that may overwrite part of it.
        for (piece, reg) in parts.moving.into_iter().rev() {
            let control = insertion_control(piece.size);
            let control = self.spu_imm(control, self.function.frame.base(), piece.position.into());
            quad = self.spu(Spu::Shufb, &[reg, quad, control]);
        }
        for (mask, reg) in parts.in_place {
            let mask = self.byte_mask(mask);
            quad = self.spu(Spu::Selb, &[quad, reg, mask]);
        }
        if constant_is_due {
            let mask = self.byte_mask(constant_mask);
            quad = if constant == 0 {
                self.spu(Spu::Andc, &[quad, mask])
            } else if constant == spread(constant_mask) {
                self.spu(Spu::Or, &[quad, mask])
            } else {
                let constant = self.partial_constant(constant_mask, constant);
                self.spu(Spu::Selb, &[quad, constant, mask])
            };
        }
        quad
    }

    fn sort_pieces(&mut self, pieces: &[Piece]) -> Parts {
        let mut parts = Parts::default();
        for &piece in pieces.iter().rev() {
            let mask = piece.mask() & !parts.covered;
            parts.covered |= mask;
            let constant = match self.source.constant(piece.value) {
                _ if mask == 0 => continue,
                Some(Constant::Undefined) => continue,
                Some(Constant::Word(word)) => u128::from(word) * (u128::MAX / u128::from(u32::MAX)),
                Some(Constant::Quad(quad)) => quad,
                _ => {
                    let reg = self.reg(piece.value);
                    match self.rotated(reg, piece.rotation()) {
                        (source, 0) => match parts.in_place.iter_mut().find(|p| p.1 == source) {
                            Some(part) => part.0 |= mask,
                            None => parts.in_place.push((mask, source)),
                        },
                        _ => parts.moving.push((piece, reg)),
                    }
                    continue;
                }
            };
            parts.constant.0 |= mask;
            parts.constant.1 |=
                constant.rotate_left(8 * (piece.rotation() & 15) as u32) & spread(mask);
        }
        parts
    }

    /// A quadword that has the bytes of `constant` where `mask` says, and any others elsewhere.
    fn partial_constant(&mut self, mask: u16, constant: u128) -> Reg {
        let repeated = (0..4).fold(0, |all, word| all | constant.rotate_left(32 * word));
        if repeated & spread(mask) == constant {
            self.quad(repeated)
        } else {
            self.quad(constant)
        }
    }

    /// `reg` rotated left by `bytes`, as a rotation of a register that is not itself one.
    fn rotated(&self, reg: Reg, bytes: i32) -> (Reg, u8) {
        let (source, earlier) = self.rotations.get(&reg).copied().unwrap_or((reg, 0));
        (source, ((i32::from(earlier) + bytes) & 15) as u8)
    }

    pub(super) fn rotate(&mut self, reg: Reg, bytes: i32) -> Reg {
        let (source, bytes) = self.rotated(reg, bytes);
        if bytes == 0 {
            return source;
        }
        let result = self.spu_imm(Spu::Rotqbyi, source, bytes.into());
        self.rotations.insert(result, (source, bytes));
        result
    }
}
