//! What each instruction does, in the order of the ISA manual. Timing is elsewhere.
//!
//! This is the only definition. An [`Executor`] either does what it says or translates it.

use moc_isa::{Class, Op};

use super::integer::*;
use super::quad::{Quad, mask};
use super::simd::Slide::{Left, Right, Rotate};
use super::simd::Width::{Byte, Half, Word};
use super::simd::{Simd, Vector};
use super::status::FloatStatus;
use super::{double, single};

/// When a branch is taken, by the preferred slot of `rt`.
#[derive(Clone, Copy)]
pub enum Condition {
    Always,
    /// If these bits are all zero.
    Zero(u32),
    /// If they are not.
    NotZero(u32),
}

/// `ra`, `rb`, and `rc` or an `rt` that is read. A register that is not read is zero.
pub type Sources<S> = [Vector<S>; 3];

/// Carries out one instruction, which it knows, in the way that one of its methods says.
///
/// The *address* of an instruction is the sum of its immediate and the preferred slots of `ra` and
/// `rb`, so one sum serves every mode of address.
pub trait Executor {
    type Simd: Simd;
    type Output;

    fn load(self) -> Self::Output;
    fn store(self) -> Self::Output;
    fn branch(self, condition: Condition) -> Self::Output;
    fn call(self) -> Self::Output;
    fn hint(self) -> Self::Output;
    fn no_op(self) -> Self::Output;
    fn write_special(self) -> Self::Output;
    /// Compares the preferred slot of `ra` with that of `rb` plus the immediate.
    fn halt_if(self, holds: impl FnOnce(u32, u32) -> bool) -> Self::Output;
    /// Sets the stack pointer to [`moved_stack`], if the instruction is one that moves it.
    fn move_stack(self) -> Self::Output;
    /// Leaves the instruction to the rest of the SPE.
    fn decline(self) -> Self::Output;

    /// Sets `rt` to a composition of the sources and the immediate.
    fn compose(
        self,
        class: Class,
        result: impl FnOnce(Self::Simd, Sources<Self::Simd>, u32) -> Vector<Self::Simd>,
    ) -> Self::Output;

    /// Sets `rt` to `x * y + z` in single precision, given these three.
    fn multiply_add(
        self,
        terms: impl FnOnce(Self::Simd, Sources<Self::Simd>) -> [Vector<Self::Simd>; 3],
    ) -> Self::Output;

    /// Sets `rt` to the result of a function.
    fn compute(self, class: Class, result: Computation) -> Self::Output;
}

/// Any function of the sources, the immediate and the FPSCR.
pub type Computation = fn(&Quad, &Quad, &Quad, i32, &mut FloatStatus) -> Quad;

/// The stack pointer after an instruction that [moves it](super::slot::Slot::moves_stack).
#[inline(always)]
pub fn moved_stack<S: Simd>([a, b, c]: Sources<S>, imm: u32) -> Vector<S> {
    a.plus(Word, b).minus(Word, c).plus(Word, imm)
}

/// Makes one `match` of the table. Each arm fetches its own operands, and so only those it needs.
macro_rules! table {
    (
        $op:ident, $executor:ident;
        effects { $($effects:pat => $effect:ident $arguments:tt,)* }
        compose($simd:ident, $vectors:tt, $word:ident) { $($composed:ident => $vector:expr,)* }
        multiply_add($floats:ident, $sources:tt) { $($fused:ident => $terms:expr,)* }
        compute($a:ident, $b:ident, $c:ident, $imm:ident, $status:ident) { $($computed:ident => $quad:expr,)* }
    ) => {
        match $op {
            $($effects => $executor.$effect $arguments,)*
            $($composed => $executor
                .compose(const { $composed.class() }, #[inline(always)] |$simd, $vectors, $word| $vector),)*
            $($fused => $executor.multiply_add(#[inline(always)] |$floats, $sources| $terms),)*
            $($computed => {
                #[inline(never)]
                fn result($a: &Quad, $b: &Quad, $c: &Quad, $imm: i32, $status: &mut FloatStatus) -> Quad {
                    $quad
                }
                $executor.compute(const { $computed.class() }, result)
            })*
        }
    };
}

/// Tells `executor` what `op` does.
#[inline(always)]
#[allow(unused_variables)]
pub fn carry_out<E: Executor>(op: Op, executor: E) -> E::Output {
    use {Condition::*, Op::*};
    table! {
        op, executor;
        effects {
            Lqd | Lqx | Lqa | Lqr => load(),
            Stqd | Stqx | Stqa | Stqr => store(),
            Heq | Heqi => halt_if(|a, b| a == b),
            Hgt | Hgti => halt_if(|a, b| a as i32 > b as i32),
            Hlgt | Hlgti => halt_if(|a, b| a > b),
            Br | Bra | Bi => branch(Always),
            Brsl | Brasl | Bisl => call(),
            Brz | Biz => branch(Zero(u32::MAX)),
            Brnz | Binz => branch(NotZero(u32::MAX)),
            Brhz | Bihz => branch(Zero(0xffff)),
            Brhnz | Bihnz => branch(NotZero(0xffff)),
            Hbr | Hbra | Hbrr => hint(),
            Nop | Lnop => no_op(),
            Mtspr => write_special(),
            Stop => move_stack(),
            Stopd | Sync | Dsync | Iret | Bisled | Rdch | Rchcnt | Wrch => decline(),
        }
        compose(simd, [a, b, c], imm) {
            // Insertion controls.
            Cbd => insertion_control(a.plus(Word, imm), 1),
            Chd => insertion_control(a.plus(Word, imm), 2),
            Cwd => insertion_control(a.plus(Word, imm), 4),
            Cdd => insertion_control(a.plus(Word, imm), 8),
            Cbx => insertion_control(a.plus(Word, b), 1),
            Chx => insertion_control(a.plus(Word, b), 2),
            Cwx => insertion_control(a.plus(Word, b), 4),
            Cdx => insertion_control(a.plus(Word, b), 8),

            // Constants.
            Il => simd.vector(imm),
            Ila => simd.vector(imm),
            Ilh => simd.vector(halves(imm)),
            Ilhu => simd.vector(imm << 16),
            Iohl => c | imm,
            Fsmbi => simd.vector(byte_mask(imm)),

            // Integer arithmetic.
            A => a.plus(Word, b),
            Ai => a.plus(Word, imm),
            Ah => a.plus(Half, b),
            Ahi => a.plus(Half, halves(imm)),
            Sf => b.minus(Word, a),
            Sfi => a.subtracted_from(Word, imm),
            Sfh => b.minus(Half, a),
            Sfhi => a.subtracted_from(Half, halves(imm)),
            Addx => a.plus(Word, b).plus(Word, c & 1),
            Sfx => b.plus(Word, !a).plus(Word, c & 1),
            Cg => a.greater_unsigned(Word, !b) & 1,
            Cgx => carry(a, b, c),
            Bg => !a.greater_unsigned(Word, b) & 1,
            Bgx => carry(!a, b, c),
            Mpy => low_half_signed(a).times(low_half_signed(b)),
            Mpyi => low_half_signed(a).times(imm),
            Mpyu => (a & 0xffff).times(b & 0xffff),
            Mpyui => (a & 0xffff).times(imm & 0xffff),
            Mpya => low_half_signed(a).times(low_half_signed(b)).plus(Word, c),
            Mpyh => (a & 0xffff_0000).times(b),
            Mpys => low_half_signed(a).times(low_half_signed(b)).shift_right_signed(16),
            Mpyhh => a.shift_right_signed(16).times(b.shift_right_signed(16)),
            Mpyhhu => a.shift_right(16).times(b.shift_right(16)),
            Mpyhha => a.shift_right_signed(16).times(b.shift_right_signed(16)).plus(Word, c),
            Mpyhhau => a.shift_right(16).times(b.shift_right(16)).plus(Word, c),
            Fsm => word_mask(a),
            Gb => gather_words(a),
            Xsbh => (a & halves(0xff) ^ halves(0x80)).minus(Half, halves(0x80)),
            Xshw => low_half_signed(a),
            Xswd => extend_words(a),

            // Logic, select and shuffle.
            And => a & b,
            Andc => a.without(b),
            Andbi => a & bytes(imm),
            Andhi => a & halves(imm),
            Andi => a & imm,
            Or => a | b,
            Orc => a | !b,
            Orbi => a | bytes(imm),
            Orhi => a | halves(imm),
            Ori => a | imm,
            Orx => or_across(a),
            Xor => a ^ b,
            Xorbi => a ^ bytes(imm),
            Xorhi => a ^ halves(imm),
            Xori => a ^ imm,
            Nand => !(a & b),
            Nor => !(a | b),
            Eqv => !(a ^ b),
            Selb => a.without(c) | b & c,
            Shufb => a.shuffle(b, c),

            // Shifts and rotates. "Rotate and mask" shifts right by the negated count.
            Shlhi => a.shift_left(imm & 31) & halves(0xffff << (imm & 31)),
            Shl => a.shift_left(b & 63),
            Shli => a.shift_left(imm & 63),
            Shlqbi => slide_bits(a, Left, b.broadcast() & 7),
            Shlqbii => slide_bits(a, Left, simd.vector(imm & 7)),
            Shlqby => a.slide(Left, b),
            Shlqbyi => a.slide(Left, imm),
            Shlqbybi => a.slide(Left, b.shift_right(3)),
            Rot => rotate_words(a, b & 31),
            Roti => rotate_words(a, simd.vector(imm & 31)),
            Rotqby => a.slide(Rotate, b),
            Rotqbyi => a.slide(Rotate, imm),
            Rotqbybi => a.slide(Rotate, b.shift_right(3)),
            Rotqbi => slide_bits(a, Rotate, b.broadcast() & 7),
            Rotqbii => slide_bits(a, Rotate, simd.vector(imm & 7)),
            Rothmi => a.shift_right(negated(imm, 32)) & halves(0xffff >> negated(imm, 32)),
            Rotm => a.shift_right(b.negated() & 63),
            Rotmi => a.shift_right(negated(imm, 64)),
            Rotqmby => a.slide(Right, b.negated()),
            Rotqmbyi => a.slide(Right, negated(imm, 32)),
            Rotqmbybi => a.slide(Right, b.shift_right(3).negated()),
            Rotqmbi => slide_bits(a, Right, b.broadcast().negated() & 7),
            Rotqmbii => slide_bits(a, Right, simd.vector(negated(imm, 8))),
            Rotma => a.shift_right_signed(b.negated() & 63),
            Rotmai => a.shift_right_signed(negated(imm, 64)),

            // Compares.
            Ceqb => a.equal(Byte, b),
            Ceqbi => a.equal(Byte, bytes(imm)),
            Ceqh => a.equal(Half, b),
            Ceqhi => a.equal(Half, halves(imm)),
            Ceq => a.equal(Word, b),
            Ceqi => a.equal(Word, imm),
            Cgtb => a.greater(Byte, b),
            Cgtbi => a.greater(Byte, bytes(imm)),
            Cgth => a.greater(Half, b),
            Cgthi => a.greater(Half, halves(imm)),
            Cgt => a.greater(Word, b),
            Cgti => a.greater(Word, imm),
            Clgtb => a.greater_unsigned(Byte, b),
            Clgtbi => a.greater_unsigned(Byte, bytes(imm)),
            Clgth => a.greater_unsigned(Half, b),
            Clgthi => a.greater_unsigned(Half, halves(imm)),
            Clgt => a.greater_unsigned(Word, b),
            Clgti => a.greater_unsigned(Word, imm),
            Fceq => single::rank(a).equal(Word, single::rank(b)),
            Fcmeq => single::magnitude(a).equal(Word, single::magnitude(b)),
            Fcgt => single::rank(a).greater(Word, single::rank(b)),
            Fcmgt => single::magnitude(a).greater(Word, single::magnitude(b)),

            // The Cell has no special-purpose registers.
            Mfspr => simd.vector(0),
        }
        multiply_add(simd, [a, b, c]) {
            Fa => [a, simd.vector(single::ONE), b],
            Fs => [a, simd.vector(single::ONE), b ^ single::SIGN],
            Fm => [a, b, simd.vector(0)],
            Fma => [a, b, c],
            Fms => [a, b, c ^ single::SIGN],
            Fnms => [a ^ single::SIGN, b, c],
        }
        compute(a, b, c, imm, status) {
            // The rarer integer instructions.
            Clz => a.map(u32::leading_zeros),
            Cntb => a.map(|x: u8| x.count_ones() as u8),
            Fsmb => byte_mask(a.preferred()),
            Fsmh => Quad::from_fn(|i| mask::<u16>(a.preferred() & 0x80 >> i != 0)),
            Gbb => gather(16, |i| a.lane::<u8>(i).into()),
            Gbh => gather(8, |i| a.lane::<u16>(i).into()),
            Avgb => a.zip(b, |x: u8, y| (u16::from(x) + u16::from(y)).div_ceil(2) as u8),
            Absdb => a.zip(b, u8::abs_diff),
            Sumb => a.zip(b, |x, y| sum_of_bytes(y) << 16 | sum_of_bytes(x)),
            Shlh => a.zip(b, |x: u16, n| x.unbounded_shl(u32::from(n) & 31)),
            Roth => a.zip(b, |x: u16, n| x.rotate_left(n.into())),
            Rothi => a.map(|x: u16| x.rotate_left(imm as u32)),
            Rothm => a.zip(b, |x: u16, n| x.unbounded_shr(negated(n.into(), 32))),
            Rotmah => a.zip(b, |x: i16, n| x >> negated(n as u32, 32).min(15)),
            Rotmahi => a.map(|x: i16| x >> negated(imm as u32, 32).min(15)),

            // Estimates and conversions.
            Frest => single::reciprocal_estimate(a, status),
            Frsqest => single::reciprocal_root_estimate(a, status),
            Fi => single::interpolate(a, b, status),
            Csflt => single::from_integers(|i| a.lane::<i32>(i).into(), imm, status),
            Cuflt => single::from_integers(|i| a.lane::<u32>(i).into(), imm, status),
            Cflts => a.map(|x: u32| single::scaled(x, imm) as i32 as u32),
            Cfltu => a.map(|x: u32| single::scaled(x, imm) as u32),

            // Double precision and the status register.
            Dfa => double::multiply_add(*a, Quad::splat(double::ONE), Some(*b), status),
            Dfs => double::multiply_add(*a, Quad::splat(double::ONE), Some(double::negated(b)), status),
            Dfm => double::multiply_add(*a, *b, None, status),
            Dfma => double::multiply_add(*a, *b, Some(*c), status),
            Dfms => double::multiply_add(*a, *b, Some(double::negated(c)), status),
            Dfnma => double::negated(&double::multiply_add(*a, *b, Some(*c), status)),
            Dfnms => double::negated(&double::multiply_add(*a, *b, Some(double::negated(c)), status)),
            Frds => double::narrow(a, status),
            Fesd => double::widen(a, status),
            Dfceq => double::compare(a, b, status, |x, y| x == y),
            Dfcmeq => double::compare(a, b, status, |x, y| x.abs() == y.abs()),
            Dfcgt => double::compare(a, b, status, |x, y| x > y),
            Dfcmgt => double::compare(a, b, status, |x, y| x.abs() > y.abs()),
            Dftsv => a.map(|x: u64| mask(double::is_special(x, imm))),
            Fscrrd => status.read(),
            Fscrwr => { status.write(a); Quad::ZERO },
        }
    }
}
