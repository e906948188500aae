//! Operations on all the lanes of a vector at once. Each gives `None` where the SPU has no short way.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::bytes::Byte;
use super::shape::{Held, Registers, Shape, stored_size};
use super::vector::lane_type;
use crate::ir::Type;
use crate::ir::legal::BinaryOp::{self, *};
use crate::ir::legal::{Ty, Value};
use crate::ir::llvm::{CastOp, Predicate};

/// The bytes in each lane, if `ty` is a vector that lies in quads.
fn lane_width(ty: &Type) -> Option<usize> {
    match Shape::of(ty) {
        Shape::Masks(width) => Some(width),
        _ => lane_type(ty).map(stored_size),
    }
}

impl Builder<'_> {
    /// Works on the first registers of some values of one type, then on the second, and so on.
    pub fn by_register(
        &mut self,
        args: &[Held],
        mut operation: impl FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Held> {
        let ty = args[0].ty.clone();
        if matches!(Shape::of(&ty), Shape::Limbs(_) | Shape::Members)
            || args.iter().any(|arg| arg.ty != ty)
        {
            return None;
        }
        let column = |index| {
            args.iter()
                .map(|arg| arg.registers[index])
                .collect::<Registers>()
        };
        let results = (0..args[0].registers.len()).map(|index| operation(self, &column(index)));
        Some(Held {
            ty,
            registers: results.collect::<Option<_>>()?,
        })
    }

    /// The vector of type `ty` in whose lanes `pick` chooses each byte, given its place and the
    /// same lane of `value`.
    fn remake_lanes(
        &mut self,
        value: &Held,
        ty: &Type,
        pick: impl Fn(&[Byte], usize) -> Byte,
    ) -> Option<Held> {
        let (old, new, pick) = (lane_width(&value.ty)?, lane_width(ty)?, &pick);
        let bytes: Vec<Byte> = self.all_bytes(&value.registers).collect();
        let lanes = bytes.chunks(old).take(ty.members().count());
        let bytes: Vec<Byte> = lanes
            .flat_map(|lane| (0..new).map(move |at| pick(lane, at)))
            .collect();
        Some(self.in_quads(ty, &bytes))
    }

    /// Lanes of all ones or all zeros, with the width that they have in `ty`.
    fn resize_masks(&mut self, masks: &Held, ty: &Type) -> Option<Held> {
        self.remake_lanes(masks, ty, |lane, at| lane[at % lane.len()])
    }

    /// Keeps the right end of each lane, and puts `filler` before it if the new lanes are wider.
    fn resize_lanes(&mut self, value: &Held, ty: &Type, filler: Byte) -> Option<Held> {
        let width = lane_width(ty)?;
        self.remake_lanes(value, ty, |lane, at| {
            (at + lane.len())
                .checked_sub(width)
                .map_or(filler, |at| lane[at])
        })
    }

    fn each_quad(
        &mut self,
        value: Held,
        ty: &Type,
        mut operation: impl FnMut(&mut Self, Value) -> Value,
    ) -> Held {
        let registers = value
            .registers
            .into_iter()
            .map(|quad| operation(self, quad))
            .collect();
        Held {
            ty: ty.clone(),
            registers,
        }
    }

    /// An integer operation on each lane of two quads, if there is a short way to do it.
    pub fn lane_arithmetic(
        &mut self,
        op: BinaryOp,
        bits: u32,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        let halfwords = if op == Add { Spu::Ah } else { Spu::Sfh };
        Some(match (op, bits) {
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
            (Mul, 8) => {
                let high_bytes = self.word_like(x, 0xff00_ff00);
                let (x_high, y_high) = (self.with(LShr, x, 8), self.binary(And, y, high_bytes));
                let high = self.lane_arithmetic(Mul, 16, x_high, y_high)?;
                let low = self.lane_arithmetic(Mul, 16, x, y)?;
                self.select(high_bytes, high, low)
            }
            (Shl | LShr, 8) => {
                let count = self
                    .number(y)
                    .filter(|&counts| counts == counts.rotate_left(8))?
                    % 8;
                let kept = if op == Shl {
                    u8::MAX << count
                } else {
                    u8::MAX >> count
                };
                let shifted = self.with(op, x, count);
                self.with(And, shifted, u32::from_be_bytes([kept; 4]))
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

    pub fn lane_comparison(&mut self, predicate: Predicate, args: &[Held; 2]) -> Option<Held> {
        let lane = lane_type(&args[0].ty)?;
        let masks = self.by_register(args, |builder, quads| {
            let (a, b) = (quads[0], quads[1]);
            let [equal, signed, unsigned] = match lane {
                Type::Float => return Some(builder.compare_floats(predicate, a, b)),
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
            Some(builder.decide(
                predicate,
                |builder| builder.apply(equal, [a, b]),
                |builder, swapped| builder.apply(greater, if swapped { [b, a] } else { [a, b] }),
            ))
        })?;
        self.resize_masks(&masks, &masks.ty.with_scalar(Type::BOOL))
    }

    pub fn lane_selection(&mut self, masks: &Held, a: &Held, b: &Held) -> Option<Held> {
        let args = [self.resize_masks(masks, &a.ty)?, a.clone(), b.clone()];
        self.by_register(&args, |builder, quads| {
            Some(builder.select(quads[0], quads[1], quads[2]))
        })
    }

    pub fn lane_cast(&mut self, op: CastOp, value: &Held, ty: &Type) -> Option<Held> {
        use CastOp::*;
        let (from, to) = (value.ty.scalar(), lane_type(ty)?);
        if value.ty.with_scalar(to.clone()) != *ty {
            return None;
        }
        let words = ty.with_scalar(Type::WORD);
        let convert =
            |op| move |builder: &mut Self, quad| builder.spu_immediate(Ty::Quad, op, quad, 0);
        Some(match (op, from, to) {
            (Signed, Type::Int(1), Type::Int(_)) => self.resize_masks(value, ty)?,
            (Unsigned, Type::Int(1), Type::Int(bits)) => {
                let masks = self.resize_masks(value, ty)?;
                let ones = self.quad(u128::MAX / (u128::MAX >> (128 - bits)));
                self.each_quad(masks, ty, |builder, quad| builder.binary(And, quad, ones))
            }
            (Unsigned, Type::Int(_), Type::Int(_)) => {
                self.resize_lanes(value, ty, Byte::Known(0))?
            }
            (Signed, Type::Int(from), Type::Int(to)) => {
                let spread = self.resize_lanes(value, ty, Byte::Any)?;
                let steps = [(8, Spu::Xsbh), (16, Spu::Xshw), (32, Spu::Xswd)];
                let steps = steps.iter().filter(|(bits, _)| (from..to).contains(&bits));
                self.each_quad(spread, ty, |builder, quad| {
                    steps
                        .clone()
                        .fold(quad, |quad, &(_, step)| builder.apply(step, [quad]))
                })
            }
            (FromSigned | FromUnsigned, Type::Int(..=32), Type::Float | Type::Double) => {
                let signed = op == FromSigned;
                let words =
                    self.lane_cast(if signed { Signed } else { Unsigned }, value, &words)?;
                if *to == Type::Float {
                    return Some(self.each_quad(
                        words,
                        ty,
                        convert(if signed { Spu::Csflt } else { Spu::Cuflt }),
                    ));
                }
                let spread = self.resize_lanes(&words, ty, Byte::Known(0))?;
                self.each_quad(spread, ty, |builder, quad| {
                    builder.words_to_doubles(quad, signed)
                })
            }
            (ToSigned | ToUnsigned, Type::Float, Type::Int(..=32)) => {
                let convert = convert(if op == ToSigned {
                    Spu::Cflts
                } else {
                    Spu::Cfltu
                });
                let words = self.each_quad(value.clone(), &words, convert);
                self.resize_lanes(&words, ty, Byte::Any)?
            }
            (Precision, Type::Float, Type::Double) => {
                let spread =
                    self.remake_lanes(value, ty, |lane, at| *lane.get(at).unwrap_or(&Byte::Any))?;
                self.each_quad(spread, ty, |builder, quad| builder.apply(Spu::Fesd, [quad]))
            }
            (Precision, Type::Double, Type::Float) => {
                let rounded = self.each_quad(value.clone(), &value.ty, |builder, quad| {
                    builder.apply(Spu::Frds, [quad])
                });
                self.remake_lanes(&rounded, ty, |lane, at| lane[at])?
            }
            _ => return None,
        })
    }

    /// Converts the low word of each doubleword, whose high word is zero. As the last bits of 2^52,
    /// it is off by that much; a signed word is first made unsigned by adding 2^31.
    fn words_to_doubles(&mut self, quad: Value, signed: bool) -> Value {
        let bias = self.doublewords(2f64.powi(52).to_bits() | u64::from(signed) << 31);
        let biased = self.binary(Xor, quad, bias);
        self.apply(Spu::Dfs, [biased, bias])
    }
}
