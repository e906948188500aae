//! The code for operations on quadwords. It follows the host [`Avx2`](x86::Avx2).

use std::cell::RefCell;

use bytemuck::cast;

use super::assembler::*;
use super::emitter::{Emitter, PREFERRED, Value};
use crate::spu::host::{Portable, x86};
use crate::spu::quad::Quad;
use crate::spu::simd::{Lanewise, Simd, Slide, Width};
use crate::spu::single::ONE;

impl Simd for &RefCell<Emitter<'_>> {
    type Value = Value;

    fn constant(self, value: Quad) -> Value {
        Value::Constant(value)
    }

    fn lanewise(self, op: Lanewise, x: Value, y: Value) -> Value {
        use {Lanewise::*, Width::*};
        let instruction = match (op, x, y) {
            (_, Value::Constant(x), Value::Constant(y)) => {
                return Value::Constant(Portable.lanewise(op, x, y));
            }
            (Or | Add(_) | Subtract(_), _, Value::Constant(Quad::ZERO)) => return x,
            (And, ..) => VPAND,
            (Clear, ..) => VPANDN,
            (Or, ..) => VPOR,
            (Xor, ..) => VPXOR,
            (Add(Byte), ..) => VPADDB,
            (Add(Half), ..) => VPADDW,
            (Add(Word), ..) => VPADDD,
            (Subtract(Byte), ..) => VPSUBB,
            (Subtract(Half), ..) => VPSUBW,
            (Subtract(Word), ..) => VPSUBD,
            (Multiply, ..) => VPMULLD,
            (ShiftLeft, ..) => VPSLLVD,
            (ShiftRight, ..) => VPSRLVD,
            (ShiftRightSigned, ..) => VPSRAVD,
            (Equal(Byte), ..) => VPCMPEQB,
            (Equal(Half), ..) => VPCMPEQW,
            (Equal(Word), ..) => VPCMPEQD,
            (GreaterSigned(Byte), ..) => VPCMPGTB,
            (GreaterSigned(Half), ..) => VPCMPGTW,
            (GreaterSigned(Word), ..) => VPCMPGTD,
        };
        Value::Temporary(self.borrow_mut().apply(instruction, x, y))
    }

    fn slide(self, way: Slide, x: Value, count: Value) -> Value {
        let out = &mut *self.borrow_mut();
        let (x, order) = (out.load(x), out.entry(x86::slide_orders(way), count));
        Value::Temporary(out.binary(VPSHUFB, x, order))
    }

    fn look_up(self, table: &[Quad; 16], index: Value) -> Value {
        let out = &mut *self.borrow_mut();
        let entry = out.entry(table, index);
        Value::Temporary(out.unary(VMOVDQU_LOAD, entry))
    }

    fn broadcast(self, x: Value) -> Value {
        let out = &mut *self.borrow_mut();
        let x = out.place(x);
        Value::Temporary(out.unary(VPSHUFD.with(PREFERRED * 0b0101_0101), x))
    }

    fn shuffle(self, a: Value, b: Value, control: Value) -> Value {
        let out = &mut *self.borrow_mut();
        let nibbles = Value::Constant(Quad::splat(15u8));
        let order = Value::Temporary(out.apply(VPXOR, control, nibbles));
        let [result, other] = [a, b].map(|source| out.apply(VPSHUFB, source, order));
        let side = out.apply(VPSLLVD, control, words(3));
        out.code
            .vex(VPBLENDVB.with(side.0 << 4), result, result, other);

        let kind = out.apply(VPSRLVD, control, words(4));
        out.update(VPAND, kind, nibbles);
        let constants = Value::Constant(cast(x86::SHUFFLE_CONSTANTS));
        let constants = out.apply(VPSHUFB, constants, Value::Temporary(kind));
        out.code.vex(VPOR, result, result, constants);
        Value::Temporary(result)
    }
}

fn words(word: u32) -> Value {
    Value::Constant(Quad::splat(word))
}

impl Emitter<'_> {
    pub fn apply(&mut self, op: Vex, x: Value, y: Value) -> Xmm {
        let (x, y) = (self.load(x), self.place(y));
        self.binary(op, x, y)
    }

    /// `temporary = temporary op operand`
    fn update(&mut self, op: Vex, temporary: Xmm, operand: Value) {
        let operand = self.place(operand);
        self.code.vex(op, temporary, temporary, operand);
    }

    /// The entry that the preferred slot of `index` selects. The table's length is a power of two.
    fn entry(&mut self, table: &[Quad], index: Value) -> Rm {
        if let Value::Constant(index) = index {
            return self.table(&[table[index.preferred() as usize % table.len()]], None);
        }
        self.load_word(Gpr::Rax, index, PREFERRED);
        self.code.alu(AND, Gpr::Rax, table.len() as u32 - 1);
        self.code.alu(SHL, Gpr::Rax, size_of::<Quad>().ilog2());
        self.table(table, Some(Gpr::Rax))
    }

    /// `x * y + z` in the SPU's single precision. It jumps to `unusual` if a flag might be due.
    pub fn multiply_add(&mut self, terms: [Value; 3], unusual: Label) -> Value {
        // Times -2, a number has no sign, a zero is zero, and the smallest others are the greatest.
        let key = |bits: u32| bits.wrapping_mul(2).wrapping_neg();
        let mut greatest = None;
        for term in terms {
            if matches!(term, Value::Constant(it) if it == Quad::ZERO || it == Quad::splat(ONE)) {
                continue;
            }
            let key = self.apply(VPMULLD, term, words(key(1)));
            match greatest {
                None => greatest = Some(key),
                Some(greatest) => self.code.vex(VPMAXUD, greatest, greatest, key),
            }
        }
        let (result, large) = if self.has_avx512 {
            // An overflow leaves the largest number, which doubled is an infinity.
            let result = self.truncating_multiply_add(terms);
            (result, self.binary(VADDPS, result, result))
        } else {
            let result = self.truncated_sum(terms);
            (result, result)
        };
        // Exponent 255 anywhere leaves an infinity or a NaN, which less itself is not zero.
        let doubt = self.binary(VSUBPS, large, large);
        if let Some(greatest) = greatest {
            // The limit's low halfword is all ones, so something is left only of a key above it.
            self.update(VPSUBUSW, greatest, words(key(x86::SMALL) - 1));
            self.code.vex(VPOR, doubt, doubt, greatest);
        }
        self.code.vex2(VPTEST, doubt, doubt);
        self.code.jump(Some(When::NotZero), unusual);
        Value::Temporary(result)
    }

    /// `x * y + z`, rounded toward zero, for ordinary numbers.
    fn truncating_multiply_add(&mut self, [x, y, z]: [Value; 3]) -> Xmm {
        let (x, y) = (self.load(x), self.load(y));
        // With a positive zero as the addend, a sum of zero is positive too.
        let (z, zero) = (self.load(z), self.table(&[Quad::ZERO], None));
        let result = self.binary(VADDPS, z, zero);
        self.code.truncating(VFMADD231PS, result, x, y);
        result
    }

    /// The same without AVX-512. The product is exact as a double.
    fn truncated_sum(&mut self, terms: [Value; 3]) -> Xmm {
        let [product, scratch, addend] = terms.map(|term| {
            let term = self.place(term);
            self.unary(VCVTPS2PD.wide(), term)
        });
        let single_bits = self.table(&[Quad::splat(x86::SINGLE_BITS); 2], None);
        let zero = self.table(&[Quad::ZERO; 2], None);
        self.code.vex(VMULPD.wide(), product, product, scratch);
        let sum = self.binary(VADDPD.wide(), product, addend);
        let result = self.binary(VPAND.wide(), sum, single_bits);

        // Cutting bits off the sum is right unless the host has rounded it up to a single.
        self.code.vex(VPCMPEQQ.wide(), scratch, result, sum);
        self.code.vex2(VPTEST.wide(), scratch, scratch);
        let done = self.code.here();
        let correction = self.cold(|Emitter { code, .. }| {
            // Subtracting the larger term is exact, so one of these shows which way the sum was
            // rounded; the other shows the same or nothing.
            code.vex(VSUBPD.wide(), scratch, sum, product);
            code.vex(VSUBPD.wide(), scratch, scratch, addend);
            code.vex(VSUBPD.wide(), result, sum, addend);
            code.vex(VSUBPD.wide(), result, result, product);
            code.vex(VADDPD.wide(), scratch, scratch, result);
            code.vex(VMULPD.wide(), scratch, scratch, sum);
            code.vex(VCMPPD.wide().with(GREATER), scratch, scratch, zero);
            code.vex(VPADDQ.wide(), result, sum, scratch);
            code.vex(VPAND.wide(), result, result, single_bits);
            // Adding zero makes -0 positive.
            code.vex(VADDPD.wide(), result, result, zero);
            code.jump(None, done);
        });
        self.code.jump(Some(When::NotZero), correction);
        self.code.bind(done);
        self.code.vex2(VCVTPD2PS.wide(), result, result);
        result
    }
}
