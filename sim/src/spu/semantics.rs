//! What each instruction does, in the order of the ISA manual. Timing is elsewhere.
//!
//! A register that an instruction does not read is zero, so one sum serves every mode of address.

use moc_isa::Op;

use super::execute::Step;
use super::host::Host;
use super::integer::*;
use super::quad::{Quad, mask};
use super::{Observer, double, single};

/// Makes one `match` of the table. Each arm fetches its own operands, and so only those it needs.
macro_rules! table {
    (
        $step:ident;
        effects $scalars:tt { $($ops:pat => $effect:expr,)* }
        results $operands:tt { $($op:ident => $result:expr,)* }
    ) => {
        match $step.slot().op {
            $($ops => {
                let $scalars = $step.scalars();
                $effect
            })*
            $($op => {
                let $operands = $step.operands();
                let result = $result;
                $step.write($op, result)
            })*
        }
    };
}

/// Carries out an instruction, as [`Step`] describes.
#[inline(always)]
#[allow(unused_variables)]
pub fn carry_out(mut step: Step<impl Host, impl Observer>) -> Option<u32> {
    use Op::*;
    table! {
        step;
        // The preferred slots of `ra`, of `rb` plus the immediate, and of `rt`.
        effects [a, b, t] {
            Lqd | Lqx | Lqa | Lqr => step.load(a.wrapping_add(b)),
            Stqd | Stqx | Stqa | Stqr => step.store(a.wrapping_add(b)),
            Heq | Heqi => step.halt_if(a == b),
            Hgt | Hgti => step.halt_if(a as i32 > b as i32),
            Hlgt | Hlgti => step.halt_if(a > b),
            Br | Bra | Bi => step.branch(true, a.wrapping_add(b)),
            Brsl | Brasl | Bisl => step.call(a.wrapping_add(b)),
            Brz | Biz => step.branch(t == 0, a.wrapping_add(b)),
            Brnz | Binz => step.branch(t != 0, a.wrapping_add(b)),
            Brhz | Bihz => step.branch(t as u16 == 0, a.wrapping_add(b)),
            Brhnz | Bihnz => step.branch(t as u16 != 0, a.wrapping_add(b)),
            Hbr | Hbra | Hbrr => step.hint(a.wrapping_add(b)),
            Nop | Lnop => step.no_op(),
            Mtspr => step.write_special(),
            Stop => step.move_stack(),
            // These involve the rest of the SPE.
            Stopd | Sync | Dsync | Iret | Bisled | Rdch | Rchcnt | Wrch => None,
        }
        // `count` is the immediate, unsigned. An `rt` that is read is in `c`.
        results (a, b, c, imm, count, host, status) {
            // Insertion controls.
            Cbd => insertion_control(sum(a, count), 1),
            Chd => insertion_control(sum(a, count), 2),
            Cwd => insertion_control(sum(a, count), 4),
            Cdd => insertion_control(sum(a, count), 8),
            Cbx => insertion_control(sum(a, b.preferred()), 1),
            Chx => insertion_control(sum(a, b.preferred()), 2),
            Cwx => insertion_control(sum(a, b.preferred()), 4),
            Cdx => insertion_control(sum(a, b.preferred()), 8),

            // Constants.
            Il => Quad::splat(imm),
            Ila => Quad::splat(imm),
            Ilh => halves(imm),
            Ilhu => Quad::splat(imm << 16),
            Iohl => c.map(|x: i32| x | imm),
            Fsmbi => byte_mask(count),

            // Integer arithmetic.
            A => a.zip(b, u32::wrapping_add),
            Ai => a.zip(&Quad::splat(imm), u32::wrapping_add),
            Ah => a.zip(b, u16::wrapping_add),
            Ahi => a.zip(&halves(imm), u16::wrapping_add),
            Sf => b.zip(a, u32::wrapping_sub),
            Sfi => Quad::splat(imm).zip(a, u32::wrapping_sub),
            Sfh => b.zip(a, u16::wrapping_sub),
            Sfhi => halves(imm).zip(a, u16::wrapping_sub),
            Addx => a.zip3(b, c, |x: u32, y, carry| x.wrapping_add(y).wrapping_add(carry & 1)),
            Sfx => a.zip3(b, c, |x: u32, y, carry| y.wrapping_add(!x).wrapping_add(carry & 1)),
            Cg => a.zip(b, |x: u32, y| u32::from(x > !y)),
            Cgx => a.zip3(b, c, carry),
            Bg => a.zip(b, |x: u32, y| u32::from(y >= x)),
            Bgx => a.zip3(b, c, |x: u32, y, t| carry(!x, y, t)),
            Mpy => a.zip(b, multiply_signed),
            Mpyi => a.zip(&Quad::splat(imm), multiply_signed),
            Mpyu => a.zip(b, multiply_unsigned),
            Mpyui => a.zip(&Quad::splat(imm), multiply_unsigned),
            Mpya => a.zip3(b, c, |x, y, z| multiply_signed(x, y).wrapping_add(z)),
            Mpyh => a.zip(b, |x: u32, y| multiply_unsigned(x >> 16, y) << 16),
            Mpys => a.zip(b, |x, y| multiply_signed(x, y) >> 16),
            Mpyhh => a.zip(b, |x: i32, y| (x >> 16) * (y >> 16)),
            Mpyhhu => a.zip(b, |x: u32, y| (x >> 16) * (y >> 16)),
            Mpyhha => a.zip3(b, c, |x: i32, y, z| z.wrapping_add((x >> 16) * (y >> 16))),
            Mpyhhau => a.zip3(b, c, |x: u32, y, z| z.wrapping_add((x >> 16) * (y >> 16))),
            Clz => a.map(u32::leading_zeros),
            Cntb => a.map(|x: u8| x.count_ones() as u8),
            Fsmb => byte_mask(a.preferred()),
            Fsmh => Quad::from_fn(|i| mask::<u16>(a.preferred() & 0x80 >> i != 0)),
            Fsm => Quad::from_fn(|i| mask::<u32>(a.preferred() & 8 >> i != 0)),
            Gbb => gather(16, |i| a.lane::<u8>(i).into()),
            Gbh => gather(8, |i| a.lane::<u16>(i).into()),
            Gb => gather(4, |i| a.lane(i)),
            Avgb => a.zip(b, |x: u8, y| (u16::from(x) + u16::from(y)).div_ceil(2) as u8),
            Absdb => a.zip(b, u8::abs_diff),
            Sumb => a.zip(b, |x, y| sum_of_bytes(y) << 16 | sum_of_bytes(x)),
            Xsbh => a.map(|x: i16| (x as i8).into()),
            Xshw => a.map(|x: i32| (x as i16).into()),
            Xswd => a.map(|x: i64| (x as i32).into()),

            // Logic, select and shuffle.
            And => a.zip(b, |x: u32, y| x & y),
            Andc => a.zip(b, |x: u32, y| x & !y),
            Andbi => a.zip(&bytes(imm), |x: u32, y| x & y),
            Andhi => a.zip(&halves(imm), |x: u32, y| x & y),
            Andi => a.map(|x: i32| x & imm),
            Or => a.zip(b, |x: u32, y| x | y),
            Orc => a.zip(b, |x: u32, y| x | !y),
            Orbi => a.zip(&bytes(imm), |x: u32, y| x | y),
            Orhi => a.zip(&halves(imm), |x: u32, y| x | y),
            Ori => a.map(|x: i32| x | imm),
            Orx => Quad::scalar((0..4).fold(0, |all, i| all | a.lane::<u32>(i))),
            Xor => a.zip(b, |x: u32, y| x ^ y),
            Xorbi => a.zip(&bytes(imm), |x: u32, y| x ^ y),
            Xorhi => a.zip(&halves(imm), |x: u32, y| x ^ y),
            Xori => a.map(|x: i32| x ^ imm),
            Nand => a.zip(b, |x: u32, y| !(x & y)),
            Nor => a.zip(b, |x: u32, y| !(x | y)),
            Eqv => a.zip(b, |x: u32, y| !(x ^ y)),
            Selb => a.zip3(b, c, |x: u32, y, select| x & !select | y & select),
            Shufb => host.shuffle(a, b, c),

            // Shifts and rotates. "Rotate and mask" shifts right by the negated count.
            Shlh => a.zip(b, |x: u16, n| x.unbounded_shl(u32::from(n) & 31)),
            Shlhi => a.map(|x: u16| x.unbounded_shl(count & 31)),
            Shl => host.shift_left(a, &b.map(|n: u32| n & 63)),
            Shli => host.shift_left(a, &Quad::splat(count & 63)),
            Shlqbi => shift_left(a, b.preferred() & 7),
            Shlqbii => shift_left(a, count & 7),
            Shlqby => shift_left(a, (b.preferred() & 31) * 8),
            Shlqbyi => shift_left(a, (count & 31) * 8),
            Shlqbybi => shift_left(a, b.preferred() & 0xf8),
            Roth => a.zip(b, |x: u16, n| x.rotate_left(n.into())),
            Rothi => a.map(|x: u16| x.rotate_left(count)),
            Rot => a.zip(b, u32::rotate_left),
            Roti => a.map(|x: u32| x.rotate_left(count)),
            Rotqby => host.rotate_bytes(a, b.preferred()),
            Rotqbyi => host.rotate_bytes(a, count),
            Rotqbybi => host.rotate_bytes(a, b.preferred() >> 3),
            Rotqbi => Quad::from_bits(a.bits().rotate_left(b.preferred() & 7)),
            Rotqbii => Quad::from_bits(a.bits().rotate_left(count & 7)),
            Rothm => a.zip(b, |x: u16, n| x.unbounded_shr(negated(n.into(), 32))),
            Rothmi => a.map(|x: u16| x.unbounded_shr(negated(count, 32))),
            Rotm => host.shift_right(a, &b.map(|n| negated(n, 64))),
            Rotmi => host.shift_right(a, &Quad::splat(negated(count, 64))),
            Rotqmby => shift_right(a, negated(b.preferred(), 32) * 8),
            Rotqmbyi => shift_right(a, negated(count, 32) * 8),
            Rotqmbybi => shift_right(a, negated(b.preferred() >> 3, 32) * 8),
            Rotqmbi => shift_right(a, negated(b.preferred(), 8)),
            Rotqmbii => shift_right(a, negated(count, 8)),
            Rotmah => a.zip(b, |x: i16, n| x >> negated(n as u32, 32).min(15)),
            Rotmahi => a.map(|x: i16| x >> negated(count, 32).min(15)),
            Rotma => a.zip(b, |x: i32, n| x >> negated(n as u32, 64).min(31)),
            Rotmai => a.map(|x: i32| x >> negated(count, 64).min(31)),

            // Compares.
            Ceqb => a.compare(b, |x: u8, y| x == y),
            Ceqbi => a.compare(&bytes(imm), |x: u8, y| x == y),
            Ceqh => a.compare(b, |x: u16, y| x == y),
            Ceqhi => a.compare(&halves(imm), |x: u16, y| x == y),
            Ceq => a.compare(b, |x: u32, y| x == y),
            Ceqi => a.compare(&Quad::splat(imm), |x: u32, y| x == y),
            Cgtb => a.compare(b, |x: i8, y| x > y),
            Cgtbi => a.compare(&bytes(imm), |x: i8, y| x > y),
            Cgth => a.compare(b, |x: i16, y| x > y),
            Cgthi => a.compare(&halves(imm), |x: i16, y| x > y),
            Cgt => a.compare(b, |x: i32, y| x > y),
            Cgti => a.compare(&Quad::splat(imm), |x: i32, y| x > y),
            Clgtb => a.compare(b, |x: u8, y| x > y),
            Clgtbi => a.compare(&bytes(imm), |x: u8, y| x > y),
            Clgth => a.compare(b, |x: u16, y| x > y),
            Clgthi => a.compare(&halves(imm), |x: u16, y| x > y),
            Clgt => a.compare(b, |x: u32, y| x > y),
            Clgti => a.compare(&Quad::splat(imm), |x: u32, y| x > y),

            // Single precision.
            Fa => host.multiply_add(a, &Quad::splat(single::ONE), b, status),
            Fs => host.multiply_add(a, &Quad::splat(single::ONE), &single::opposite(b), status),
            Fm => host.multiply_add(a, b, &Quad::ZERO, status),
            Fma => host.multiply_add(a, b, c, status),
            Fms => host.multiply_add(a, b, &single::opposite(c), status),
            Fnms => host.multiply_add(&single::opposite(a), b, c, status),
            Frest => single::reciprocal_estimate(a, status),
            Frsqest => single::reciprocal_root_estimate(a, status),
            Fi => single::interpolate(a, b, status),
            Csflt => single::from_integers(|i| a.lane::<i32>(i).into(), imm, status),
            Cuflt => single::from_integers(|i| a.lane::<u32>(i).into(), imm, status),
            Cflts => a.map(|x: u32| single::scaled(x, imm) as i32 as u32),
            Cfltu => a.map(|x: u32| single::scaled(x, imm) as u32),
            Fceq => a.compare(b, |x, y| single::rank(x) == single::rank(y)),
            Fcmeq => a.compare(b, |x, y| single::rank(x).abs() == single::rank(y).abs()),
            Fcgt => a.compare(b, |x, y| single::rank(x) > single::rank(y)),
            Fcmgt => a.compare(b, |x, y| single::rank(x).abs() > single::rank(y).abs()),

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

            // The Cell has no special-purpose registers.
            Mfspr => Quad::ZERO,
        }
    }
}
