//! The SPU's single precision, which is not IEEE's.
//!
//! There is no infinity and no NaN: exponent 255 is an ordinary binade, and overflow saturates.
//! Denormals count as zero, a zero result is positive, and every result is truncated. Each such
//! number, and each product of two, is exactly an `f64`, so the arithmetic is done there.

use super::quad::Quad;
use super::simd::Width::Word;
use super::simd::{Simd, Vector};
use super::status::FloatStatus;

pub const SIGN: u32 = 1 << 31;
pub const ONE: u32 = 0x3f80_0000;
const FRACTION: u32 = (1 << 23) - 1;

const OVERFLOW: u32 = 4;
const UNDERFLOW: u32 = 2;
const DIFFERS_FROM_IEEE: u32 = 1;

/// The difference between the exponent biases of `f64` and `f32`.
const REBIAS: i64 = 1023 - 127;

fn exponent(x: u32) -> u32 {
    x >> 23 & 0xff
}

/// The number that `x` stands for.
pub fn value(x: u32) -> f64 {
    if exponent(x) == 0 {
        return 0.0;
    }
    let magnitude = (u64::from(x & !SIGN) << 29) + ((REBIAS as u64) << 52);
    f64::from_bits(u64::from(x & SIGN) << 32 | magnitude)
}

/// Like [`value`], and notes an operand that IEEE would read otherwise.
fn operand(x: u32, flags: &mut u32) -> f64 {
    if exponent(x) == 255 || exponent(x) == 0 && x & FRACTION != 0 {
        *flags |= DIFFERS_FROM_IEEE;
    }
    value(x)
}

fn truncate(x: f64, flags: &mut u32) -> u32 {
    if x == 0.0 {
        return 0;
    }
    let sign = (x.to_bits() >> 32) as u32 & SIGN;
    let magnitude = (x.abs().to_bits() >> 29) as i64 - (REBIAS << 23);
    let (result, raised) = match magnitude >> 23 {
        ..=0 => (0, UNDERFLOW | DIFFERS_FROM_IEEE),
        1..=254 => (sign | magnitude as u32, 0),
        255 => (sign | magnitude as u32, DIFFERS_FROM_IEEE),
        256.. => (sign | !SIGN, OVERFLOW | DIFFERS_FROM_IEEE),
    };
    *flags |= raised;
    result
}

/// `x + y` rounded toward zero. Knuth's two-sum tells which way the host rounded.
fn add_toward_zero(x: f64, y: f64) -> f64 {
    let sum = x + y;
    let y_part = sum - x;
    let error = (x - (sum - y_part)) + (y - y_part);
    let rounded_away = error != 0.0 && (error < 0.0) != (sum < 0.0);
    f64::from_bits(sum.to_bits() - u64::from(rounded_away))
}

/// `a * b + c`, truncated once.
#[inline(never)]
pub fn multiply_add(a: Quad, b: Quad, c: Quad, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        let flags = status.single_flags(lane);
        let [a, b, c] = [&a, &b, &c].map(|x| operand(x.lane(lane), flags));
        truncate(add_toward_zero(a * b, c), flags)
    })
}

/// The magnitudes of four singles, as integers that order as they do.
#[inline(always)]
pub fn magnitude<S: Simd>(x: Vector<S>) -> Vector<S> {
    let bits = x & !SIGN;
    bits & bits.greater(Word, FRACTION)
}

/// Four singles, as signed integers that order as they do.
#[inline(always)]
pub fn rank<S: Simd>(x: Vector<S>) -> Vector<S> {
    let sign = x.shift_right_signed(31);
    (magnitude(x) ^ sign).minus(Word, sign)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `x` times two to the `scale`, for a saturating cast to finish.
pub fn scaled(x: u32, scale: i32) -> f64 {
    value(x) * power_of_two(scale)
}

/// Each lane's `integer`, divided by two to the `scale`.
pub fn from_integers(integer: impl Fn(usize) -> f64, scale: i32, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        truncate(
            integer(lane) * power_of_two(-scale),
            status.single_flags(lane),
        )
    })
}

/// `frest`
pub fn reciprocal_estimate(a: &Quad, status: &mut FloatStatus) -> Quad {
    estimate(a, status, |x, e| {
        let exponent = if e == 0 {
            255
        } else {
            253u32.saturating_sub(e)
        };
        x & SIGN | exponent << 23 | RECIPROCAL[(x >> 18 & 31) as usize]
    })
}

/// `frsqest`
pub fn reciprocal_root_estimate(a: &Quad, status: &mut FloatStatus) -> Quad {
    estimate(a, status, |x, e| {
        let exponent = if e == 0 { 255 } else { 190 - e.div_ceil(2) };
        exponent << 23 | RECIPROCAL_ROOT[(x >> 18 & 63) as usize]
    })
}

fn estimate(a: &Quad, status: &mut FloatStatus, look_up: impl Fn(u32, u32) -> u32) -> Quad {
    Quad::from_fn(|lane| {
        let x = a.lane(lane);
        if exponent(x) == 0 {
            status.divided_by_zero(lane);
        }
        look_up(x, exponent(x))
    })
}

/// `fi`: refines the estimate in `b`, a base and a step, by the low bits of its argument `a`.
pub fn interpolate(a: &Quad, b: &Quad, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        let (argument, estimate): (u32, u32) = (a.lane(lane), b.lane(lane));
        let base = 1.0 + f64::from(estimate >> 10 & 0x1fff) * power_of_two(-13);
        let descent = f64::from((estimate & 0x3ff) * (argument & 0x7_ffff)) * power_of_two(-32);
        let magnitude = (base - descent) * power_of_two(exponent(estimate) as i32 - 127);
        let signed = if estimate & SIGN == 0 {
            magnitude
        } else {
            -magnitude
        };
        truncate(signed, status.single_flags(lane))
    })
}

/// `frest`'s base and step, by the top five bits of the fraction. This table and the next are
/// constants of the hardware, as the RPCS3 project has recorded them.
const RECIPROCAL: [u32; 32] = [
    0x7ffbe0, 0x7f87a6, 0x70ef72, 0x708b40, 0x638b12, 0x633aea, 0x5792c4, 0x574aa0, 0x4cca7e,
    0x4c9262, 0x430a44, 0x42d62a, 0x3a2e12, 0x39fdfa, 0x3215e4, 0x31f1d2, 0x2aa9be, 0x2a85ac,
    0x23d59a, 0x23bd8e, 0x1d8576, 0x1d8576, 0x17ad5a, 0x17ad5a, 0x124543, 0x124543, 0x0d392d,
    0x0d392d, 0x08851a, 0x08851a, 0x041d07, 0x041d07,
];

/// `frsqest`'s, by the exponent's lowest bit and the top five of the fraction.
const RECIPROCAL_ROOT: [u32; 64] = [
    0x350160, 0x34e954, 0x2f993d, 0x2f993d, 0x2aa523, 0x2aa523, 0x26190d, 0x26190d, 0x21e4f9,
    0x21e4f9, 0x1e00e9, 0x1e00e9, 0x1a5cd9, 0x1a5cd9, 0x16f8cb, 0x16f8cb, 0x13ccc0, 0x13ccc0,
    0x10ccb3, 0x10ccb3, 0x0e00aa, 0x0e00aa, 0x0b58a1, 0x0b58a1, 0x08d498, 0x08d498, 0x067491,
    0x067491, 0x043089, 0x043089, 0x020c83, 0x020c83, 0x7ffdf4, 0x7fd1de, 0x7859c8, 0x783dba,
    0x71559c, 0x71559c, 0x6ae57c, 0x6ae57c, 0x64f561, 0x64f561, 0x5f7149, 0x5f7149, 0x5a4d33,
    0x5a4d33, 0x55811f, 0x55811f, 0x51050f, 0x51050f, 0x4cc8fe, 0x4cc8fe, 0x48d0f0, 0x48d0f0,
    0x4510e4, 0x4510e4, 0x4180d7, 0x4180d7, 0x3e24cc, 0x3e24cc, 0x3af4c3, 0x3af4c3, 0x37e8ba,
    0x37e8ba,
];
