//! LLVM's intrinsics on integers: overflow, saturation, counts of bits and funnel shifts.

use moc_isa::Op as Spu;

use super::builder::Builder;
use super::divide::Division;
use super::integer::Int;
use super::shape::{Held, check_type};
use super::words::Facts;
use crate::ir::legal::BinaryOp::{self, *};
use crate::ir::legal::Value;
use crate::ir::llvm::Predicate;
use crate::ir::{Result, Type};

impl Builder<'_> {
    /// The intrinsic of this family on scalar integers, if there is one.
    pub fn integer_intrinsic(
        &mut self,
        family: &str,
        ty: &Type,
        args: &[Held],
    ) -> Result<Option<Held>> {
        let mut ints = args
            .iter()
            .map(|arg| self.int(arg))
            .collect::<Result<Vec<_>>>()?;
        if matches!(family, "abs" | "ctlz" | "cttz") {
            ints.truncate(1);
        }
        args[..ints.len()]
            .iter()
            .try_for_each(|arg| check_type(&args[0].ty, &arg.ty))?;
        let signed = family.starts_with('s');
        let order = if signed {
            Predicate::GREATER | Predicate::SIGNED
        } else {
            Predicate::GREATER
        };
        let operation = match family.get(1..4) {
            Some("add") => Add,
            Some("sub") => Sub,
            _ => Mul,
        };
        let result = match (family, &ints[..]) {
            ("smax" | "umax" | "smin" | "umin", [a, b]) => {
                let greater = self.compare(order, a, b);
                let (a, b) = if family.ends_with("max") {
                    (a, b)
                } else {
                    (b, a)
                };
                self.choose_int(greater, a, b)
            }
            ("scmp" | "ucmp", [a, b]) => {
                let (greater, less) = (self.compare(order, a, b), self.compare(order, b, a));
                let difference = self.binary(Sub, less, greater);
                self.resize(&Int::word(difference), ty.bits().max(1), true)
            }
            ("abs", [a]) => {
                let sign = self.sign(a);
                self.negate_if(sign, a)
            }
            ("sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat", [a, b]) => {
                self.saturating(operation, signed, a, b)
            }
            (_, [a, b]) if family.ends_with(".with.overflow") => {
                let (result, overflow) = self.overflowing(operation, signed, a, b);
                let members = [self.hold(result), Held::new(&Type::BOOL, overflow)];
                return self.join(ty, &members).map(Some);
            }
            ("ctpop", [a]) => self.count_ones(a),
            ("ctlz", [a]) => self.leading_zeros(a),
            ("cttz", [a]) => self.trailing_zeros(a),
            ("bswap", [_]) => {
                let mut image = self.image(&args[0]);
                image.reverse();
                return Ok(Some(self.read_image(&args[0].ty, &image)));
            }
            ("bitreverse", [a]) => self.reverse_bits(a),
            ("fshl" | "fshr", [a, b, count]) => self.funnel_shift(family == "fshl", a, b, count)?,
            _ => return Ok(None),
        };
        Ok(Some(self.hold(result)))
    }

    /// The wrapped result, and a mask for whether it differs from the true one.
    fn overflowing(&mut self, op: BinaryOp, signed: bool, a: &Int, b: &Int) -> (Int, Value) {
        if op == Mul {
            let [x, y] = [a, b].map(|int| self.resize(int, 2 * a.bits, signed));
            let product = self.multiply(&x, &y);
            let result = self.resize(&product, a.bits, signed);
            let kept = self.resize(&result, product.bits, signed);
            let overflow = self.compare(Predicate::LESS | Predicate::GREATER, &product, &kept);
            return (result, overflow);
        }
        let result = self.add_or_subtract(op, a, b);
        let overflow = match (signed, op) {
            (false, Add) => self.compare(Predicate::GREATER, a, &result),
            (false, _) => self.compare(Predicate::GREATER, b, a),
            (true, _) => {
                let changed = self.bitwise(Xor, a, &result);
                let unlike = self.bitwise(Xor, b, if op == Add { &result } else { a });
                let both = self.bitwise(And, &changed, &unlike);
                self.sign(&both)
            }
        };
        (result, overflow)
    }

    fn saturating(&mut self, op: BinaryOp, signed: bool, a: &Int, b: &Int) -> Int {
        let (result, overflow) = self.overflowing(op, signed, a, b);
        let downwards = if signed {
            self.sign(a)
        } else {
            self.word(if op == Sub { !0 } else { 0 })
        };
        let limit = self.limit(a.bits, signed, downwards);
        self.choose_int(overflow, &limit, &result)
    }

    /// The largest integer of a type, or the least if the mask `least` is set.
    pub fn limit(&mut self, bits: u32, signed: bool, least: Value) -> Int {
        let ones = self.int_constant(bits, &vec![u32::MAX; bits.div_ceil(32) as usize]);
        let largest = self.shift_by(LShr, &ones, u32::from(signed));
        self.each_limb(Xor, &largest, least)
    }

    fn count_ones(&mut self, int: &Int) -> Int {
        let zero = self.word(0);
        let mut sum = zero;
        for limb in self.extended(int, false) {
            let by_byte = self.apply(Spu::Cntb, [limb]);
            let count = self.apply(Spu::Sumb, [by_byte, zero]);
            self.assume(count, Facts::extended(6, false));
            sum = self.binary(Add, sum, count);
        }
        self.resize(&Int::word(sum), int.bits, false)
    }

    fn leading_zeros(&mut self, int: &Int) -> Int {
        let mut total = self.word(0);
        for (index, limb) in self.extended(int, false).into_iter().enumerate() {
            let count = self.apply(Spu::Clz, [limb]);
            self.assume(count, Facts::extended(6, false));
            if index > 0 {
                let is_zero = self.with(Eq, limb, 0);
                total = self.binary(And, total, is_zero);
            }
            total = self.binary(Add, total, count);
        }
        let total = self.with(Sub, total, int.bits.wrapping_neg() % 32);
        self.resize(&Int::word(total), int.bits, false)
    }

    /// `!x & (x - 1)` has ones exactly where `x` has its trailing zeros.
    fn trailing_zeros(&mut self, int: &Int) -> Int {
        let (one, all) = (self.int_constant(int.bits, &[1]), self.word(u32::MAX));
        let below = self.add_or_subtract(Sub, int, &one);
        let complement = self.each_limb(Xor, int, all);
        let trailing = self.bitwise(And, &below, &complement);
        let others = self.leading_zeros(&trailing);
        let others = self.resize(&others, 32, false).limbs[0];
        let width = self.word(int.bits);
        let count = self.binary(Sub, width, others);
        self.resize(&Int::word(count), int.bits, false)
    }

    fn reverse_bits(&mut self, int: &Int) -> Int {
        let reverse = |&limb: &Value| {
            let mut limb = limb;
            for (distance, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
                let (down, up) = (
                    self.with(LShr, limb, distance),
                    self.with(Shl, limb, distance),
                );
                let mask = self.word(mask);
                limb = self.select(mask, down, up);
            }
            let bytes = self.bytes(limb);
            self.word_of(&[3, 2, 1, 0].map(|at| bytes[at]))
        };
        let limbs = int.limbs.iter().rev().map(reverse).collect();
        let whole = Int {
            bits: int.bits.next_multiple_of(32),
            limbs,
        };
        let aligned = self.shift_by(LShr, &whole, whole.bits - int.bits);
        self.resize(&aligned, int.bits, false)
    }

    /// Shifts `high` and `low` as one number, and gives the half towards which they move.
    fn funnel_shift(&mut self, left: bool, high: &Int, low: &Int, count: &Int) -> Result<Int> {
        let bits = high.bits;
        if bits == 32 && high.limbs == low.limbs {
            let count = if left {
                count.limbs[0]
            } else {
                self.negate(count.limbs[0])
            };
            return Ok(Int::word(self.binary(Rotl, high.limbs[0], count)));
        }
        let count = if bits.is_power_of_two() {
            self.with(And, count.limbs[0], bits - 1)
        } else {
            let width = self.int_constant(bits, &[bits]);
            let modulo = Division {
                signed: false,
                remainder: true,
                exact: false,
            };
            let count = self.divide(modulo, count, &width)?;
            self.resize(&count, 32, false).limbs[0]
        };
        let (near, far, forth, back) = if left {
            (high, low, Shl, LShr)
        } else {
            (low, high, LShr, Shl)
        };
        let far = match self.number(count) {
            Some(0) => return Ok(near.clone()),
            Some(count) => self.shift_by(back, far, bits - count),
            None => {
                let (last, far) = (self.word(bits - 1), self.shift_by(back, far, 1));
                let rest = self.binary(Sub, last, count);
                self.shift(back, &far, rest)
            }
        };
        let near = self.shift(forth, near, count);
        Ok(self.bitwise(Or, &near, &far))
    }
}
