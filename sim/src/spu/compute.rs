//! What each register-to-register instruction computes, in the order of the ISA manual.
//!
//! An instruction that reads its target finds that value in `c`. Timing is elsewhere.

use moc_isa::Op;

use super::host::Host;
use super::quad::{Quad, mask};
use super::slot::Slot;
use super::status::FloatStatus;
use super::{Registers, double, single};

/// Carries out `slot`, or gives `None` if it does more than compute on registers.
///
/// `begin` is told the operation first. It is called from each arm with a constant, so that
/// whatever it looks up in the instruction table is looked up at compile time.
#[inline(always)]
pub fn compute(
    host: impl Host,
    op: Op,
    slot: &Slot,
    registers: &mut Registers,
    status: &mut FloatStatus,
    mut begin: impl FnMut(Op),
) -> Option<()> {
    use Op::*;
    let [a, b, c] = slot.sources.map(|source| &registers[source]);
    let imm = slot.imm;
    let count = imm as u32;
    let bytes = || Quad::splat(imm as u8);
    let halves = || Quad::splat(imm as u16);
    let words = || Quad::splat(imm);

    macro_rules! results {
        ($($op:ident => $result:expr,)*) => {
            match op {
                $($op => {
                    begin($op);
                    registers[slot.target] = $result;
                })*
                _ => return None,
            }
        };
    }
    results! {
        // Insertion controls.
        Cbd => insertion_control(a.preferred().wrapping_add(count), 1),
        Chd => insertion_control(a.preferred().wrapping_add(count), 2),
        Cwd => insertion_control(a.preferred().wrapping_add(count), 4),
        Cdd => insertion_control(a.preferred().wrapping_add(count), 8),
        Cbx => insertion_control(a.preferred().wrapping_add(b.preferred()), 1),
        Chx => insertion_control(a.preferred().wrapping_add(b.preferred()), 2),
        Cwx => insertion_control(a.preferred().wrapping_add(b.preferred()), 4),
        Cdx => insertion_control(a.preferred().wrapping_add(b.preferred()), 8),

        // Constants.
        Il => words(),
        Ila => words(),
        Ilh => halves(),
        Ilhu => Quad::splat(imm << 16),
        Iohl => c.map(|x: i32| x | imm),
        Fsmbi => byte_mask(count),

        // Integer arithmetic.
        A => a.zip(b, u32::wrapping_add),
        Ai => a.zip(&words(), u32::wrapping_add),
        Ah => a.zip(b, u16::wrapping_add),
        Ahi => a.zip(&halves(), u16::wrapping_add),
        Sf => b.zip(a, u32::wrapping_sub),
        Sfi => words().zip(a, u32::wrapping_sub),
        Sfh => b.zip(a, u16::wrapping_sub),
        Sfhi => halves().zip(a, u16::wrapping_sub),
        Addx => a.zip3(b, c, |x: u32, y, carry| x.wrapping_add(y).wrapping_add(carry & 1)),
        Sfx => a.zip3(b, c, |x: u32, y, carry| y.wrapping_add(!x).wrapping_add(carry & 1)),
        Cg => a.zip(b, |x: u32, y| u32::from(x > !y)),
        Cgx => a.zip3(b, c, carry_out),
        Bg => a.zip(b, |x: u32, y| u32::from(y >= x)),
        Bgx => a.zip3(b, c, |x: u32, y, carry| carry_out(!x, y, carry)),
        Mpy => a.zip(b, multiply_signed),
        Mpyi => a.zip(&words(), multiply_signed),
        Mpyu => a.zip(b, multiply_unsigned),
        Mpyui => a.zip(&words(), multiply_unsigned),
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
        Andbi => a.zip(&bytes(), |x: u32, y| x & y),
        Andhi => a.zip(&halves(), |x: u32, y| x & y),
        Andi => a.map(|x: i32| x & imm),
        Or => a.zip(b, |x: u32, y| x | y),
        Orc => a.zip(b, |x: u32, y| x | !y),
        Orbi => a.zip(&bytes(), |x: u32, y| x | y),
        Orhi => a.zip(&halves(), |x: u32, y| x | y),
        Ori => a.map(|x: i32| x | imm),
        Orx => Quad::scalar((0..4).fold(0, |all, i| all | a.lane::<u32>(i))),
        Xor => a.zip(b, |x: u32, y| x ^ y),
        Xorbi => a.zip(&bytes(), |x: u32, y| x ^ y),
        Xorhi => a.zip(&halves(), |x: u32, y| x ^ y),
        Xori => a.map(|x: i32| x ^ imm),
        Nand => a.zip(b, |x: u32, y| !(x & y)),
        Nor => a.zip(b, |x: u32, y| !(x | y)),
        Eqv => a.zip(b, |x: u32, y| !(x ^ y)),
        Selb => a.zip3(b, c, |x: u32, y, select| x & !select | y & select),
        Shufb => host.shuffle(a, b, c),

        // Shifts and rotates. "Rotate and mask" shifts right by the negated count.
        Shlh => a.zip(b, |x: u16, n| x.unbounded_shl(u32::from(n) & 31)),
        Shlhi => a.map(|x: u16| x.unbounded_shl(count & 31)),
        Shl => a.zip(b, |x: u32, n| x.unbounded_shl(n & 63)),
        Shli => a.map(|x: u32| x.unbounded_shl(count & 63)),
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
        Rotm => a.zip(b, |x: u32, n| x.unbounded_shr(negated(n, 64))),
        Rotmi => a.map(|x: u32| x.unbounded_shr(negated(count, 64))),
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
        Ceqbi => a.compare(&bytes(), |x: u8, y| x == y),
        Ceqh => a.compare(b, |x: u16, y| x == y),
        Ceqhi => a.compare(&halves(), |x: u16, y| x == y),
        Ceq => a.compare(b, |x: u32, y| x == y),
        Ceqi => a.compare(&words(), |x: u32, y| x == y),
        Cgtb => a.compare(b, |x: i8, y| x > y),
        Cgtbi => a.compare(&bytes(), |x: i8, y| x > y),
        Cgth => a.compare(b, |x: i16, y| x > y),
        Cgthi => a.compare(&halves(), |x: i16, y| x > y),
        Cgt => a.compare(b, |x: i32, y| x > y),
        Cgti => a.compare(&words(), |x: i32, y| x > y),
        Clgtb => a.compare(b, |x: u8, y| x > y),
        Clgtbi => a.compare(&bytes(), |x: u8, y| x > y),
        Clgth => a.compare(b, |x: u16, y| x > y),
        Clgthi => a.compare(&halves(), |x: u16, y| x > y),
        Clgt => a.compare(b, |x: u32, y| x > y),
        Clgti => a.compare(&words(), |x: u32, y| x > y),

        // Single precision.
        Fa => host.multiply_add(a, &Quad::splat(single::ONE), b, status),
        Fs => host.multiply_add(a, &Quad::splat(single::ONE), &opposite(b), status),
        Fm => host.multiply_add(a, b, &Quad::ZERO, status),
        Fma => host.multiply_add(a, b, c, status),
        Fms => host.multiply_add(a, b, &opposite(c), status),
        Fnms => host.multiply_add(&opposite(a), b, c, status),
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
        Mtspr => Quad::ZERO,
    }
    Some(())
}

/// The `shufb` control that puts a scalar of `size` bytes into a quadword at `address`.
#[inline(always)]
fn insertion_control(address: u32, size: usize) -> Quad {
    /// By the size's logarithm, then by offset.
    static CONTROLS: std::sync::LazyLock<[[Quad; 16]; 4]> = std::sync::LazyLock::new(|| {
        [1usize, 2, 4, 8].map(|size| {
            let preferred = 4usize.saturating_sub(size);
            std::array::from_fn(|offset| {
                let inside = |byte| byte / size == offset / size;
                Quad::from_fn(|i| {
                    (if inside(i) {
                        preferred + i % size
                    } else {
                        16 + i
                    }) as u8
                })
            })
        })
    });
    CONTROLS[size.ilog2() as usize][address as usize % 16]
}

#[inline(always)]
fn byte_mask(bits: u32) -> Quad {
    let spread =
        Quad::from_fn(|half| (u64::from((bits >> (8 - 8 * half)) as u8)) * 0x0101_0101_0101_0101);
    spread.compare(&Quad::splat(0x8040_2010_0804_0201u64), |byte: u8, bit| {
        byte & bit != 0
    })
}

/// The lowest bits of `count` lanes, side by side in the preferred slot.
#[inline(always)]
fn gather(count: usize, lane: impl Fn(usize) -> u32) -> Quad {
    Quad::scalar((0..count).fold(0, |bits, i| bits << 1 | lane(i) & 1))
}

#[inline(always)]
fn carry_out(x: u32, y: u32, carry: u32) -> u32 {
    ((u64::from(x) + u64::from(y) + u64::from(carry & 1)) >> 32) as u32
}

#[inline(always)]
fn multiply_signed(x: i32, y: i32) -> i32 {
    i32::from(x as i16) * i32::from(y as i16)
}

#[inline(always)]
fn multiply_unsigned(x: u32, y: u32) -> u32 {
    (x & 0xffff) * (y & 0xffff)
}

#[inline(always)]
fn sum_of_bytes(word: u32) -> u32 {
    word.to_ne_bytes().into_iter().map(u32::from).sum()
}

#[inline(always)]
fn negated(count: u32, modulus: u32) -> u32 {
    count.wrapping_neg() % modulus
}

#[inline(always)]
fn shift_left(x: &Quad, bits: u32) -> Quad {
    Quad::from_bits(x.bits().unbounded_shl(bits))
}

#[inline(always)]
fn shift_right(x: &Quad, bits: u32) -> Quad {
    Quad::from_bits(x.bits().unbounded_shr(bits))
}

/// Four singles with their signs changed.
#[inline(always)]
fn opposite(x: &Quad) -> Quad {
    x.map(|x: u32| x ^ single::SIGN)
}
