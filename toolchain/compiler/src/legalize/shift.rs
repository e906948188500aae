//! Shifts of integers of any width.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::integer::Int;
use super::shape::Registers;
use crate::ir::legal::BinaryOp::{self, *};
use crate::ir::legal::{Ty, Value};

impl Builder<'_> {
    /// A shift by a word that is less than the width.
    pub fn shift(&mut self, op: BinaryOp, int: &Int, count: Value) -> Int {
        let bits = int.bits;
        if let Some(count) = self.number(count) {
            return self.shift_by(op, int, count);
        }
        let mut limbs = if op == Shl {
            int.limbs.clone()
        } else {
            self.extended(int, op == AShr)
        };
        match (op, limbs.len()) {
            (_, 1) => limbs[0] = self.binary(op, limbs[0], count),
            (AShr, length) => {
                let sign = self.with(AShr, limbs[length - 1], 31);
                let positive = self.each_limb(
                    Xor,
                    &Int {
                        bits: 32 * length as u32,
                        limbs,
                    },
                    sign,
                );
                let shifted = self.shift(LShr, &positive, count);
                limbs = self.each_limb(Xor, &shifted, sign).limbs;
            }
            (_, ..=4) => limbs = self.shift_in_quad(op, limbs, count),
            _ => {
                let stage = |int: Int, power: u32| {
                    let shifted = self.shift_by(op, &int, 1 << power);
                    let bit = self.with(And, count, 1 << power);
                    let stays = self.with(Eq, bit, 0);
                    self.choose_int(stays, &int, &shifted)
                };
                return (0..=(bits - 1).ilog2()).fold(int.clone(), stage);
            }
        }
        Int { bits, limbs }
    }

    /// The SPU shifts a quad in two steps, by bits and by bytes, and to the right by a negated count.
    fn shift_in_quad(&mut self, op: BinaryOp, mut limbs: Registers, count: Value) -> Registers {
        let length = limbs.len();
        limbs.reverse();
        let steps = if op == Shl {
            limbs.resize(4, self.word(0));
            [(Spu::Shlqbi, count), (Spu::Shlqbybi, count)]
        } else {
            let seven = self.word(7);
            [
                (Spu::Rotqmbi, self.negate(count)),
                (Spu::Rotqmbybi, self.binary(Sub, seven, count)),
            ]
        };
        let mut quad = self.pack(&limbs);
        for (op, count) in steps {
            quad = self.spu(Ty::Quad, op, &[quad, count]);
        }
        (0..length)
            .rev()
            .map(|index| self.lane(quad, index))
            .collect()
    }

    pub fn shift_by(&mut self, op: BinaryOp, int: &Int, count: u32) -> Int {
        let (length, bits) = (int.limbs.len(), int.bits);
        let (words, rest) = (count.min(bits) as usize / 32, count % 32);
        let wide = self.resize(int, 32 * (length + words + 1) as u32, op == AShr);
        let zero = self.word(0);
        let limb = |index: usize| {
            let (near, far, back) = if op == Shl {
                let below = |by| index.checked_sub(by).map_or(zero, |at| int.limbs[at]);
                (below(words), below(words + 1), LShr)
            } else {
                (
                    wide.limbs[index + words],
                    wide.limbs[index + words + 1],
                    Shl,
                )
            };
            if rest == 0 || op == AShr && index + words + 1 >= length {
                return self.with(op, near, rest);
            }
            let near = self.with(if op == Shl { Shl } else { LShr }, near, rest);
            let far = self.with(back, far, 32 - rest);
            self.binary(Or, near, far)
        };
        Int {
            bits,
            limbs: (0..length).map(limb).collect(),
        }
    }
}
