//! The exponentials, logarithms and powers of `float`.
//!
//! They compute in `double`, but only to some 32 bits, which is several times quicker than the
//! `double` functions and still rounds to the nearest `float` all but rarely.

use core::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
use core::hint::cold_path;

use super::math::report;
use crate::support::{dfma, dfnms, reciprocal};

const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const SIGN: u32 = 1 << 31;
const LEAST_NORMAL: u32 = f32::MIN_POSITIVE.to_bits();
const INFINITY: u32 = f32::INFINITY.to_bits();

/// A polynomial of the seventh degree, by Estrin's scheme, whose steps overlap in the pipeline.
#[inline(always)]
fn polynomial(x: f64, c: [f64; 8]) -> f64 {
    let square = x * x;
    let low = dfma(dfma(c[3], x, c[2]), square, dfma(c[1], x, c[0]));
    let high = dfma(dfma(c[7], x, c[6]), square, dfma(c[5], x, c[4]));
    dfma(high, square * square, low)
}

/// Two to the `power`, with infinity or zero for what is far outside a `float`'s range.
#[inline(never)]
fn exp2(power: f64) -> f32 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    /// Taylor's series of `(2^x - 1) / x`.
    const SERIES: [f64; 8] = {
        let (mut terms, mut n) = ([LN_2; 8], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] * LN_2 / (n + 1) as f64;
            n += 1;
        }
        terms
    };
    if power.abs().to_bits() >= 256.0_f64.to_bits() {
        cold_path();
        return if power < 0.0 {
            0.0
        } else {
            (power * f64::INFINITY) as f32
        };
    }
    let rounded = power + ROUNDER;
    let fraction = power - (rounded - ROUNDER);
    let significand = dfma(polynomial(fraction, SERIES), fraction, 1.0);
    f64::from_bits(significand.to_bits().wrapping_add(rounded.to_bits() << 52)) as f32
}

/// The logarithm to base two.
#[inline(never)]
fn log2(x: f32) -> f64 {
    /// With `s = (m - 1) / (m + 1)`, the series in `s²` of `log2(m) / s`.
    const SERIES: [f64; 8] = {
        let (mut terms, mut n) = ([0.0; 8], 0);
        while n < terms.len() {
            terms[n] = 2.0 * LOG2_E / (2 * n + 1) as f64;
            n += 1;
        }
        terms
    };
    let bits = x.to_bits();
    if !(LEAST_NORMAL..INFINITY).contains(&bits) {
        cold_path();
        return match bits {
            _ if bits & !SIGN < LEAST_NORMAL => f64::NEG_INFINITY,
            INFINITY => f64::INFINITY,
            _ => f64::NAN,
        };
    }
    // The exponent is chosen so that the significand is within a factor √2 of one.
    let lowest = core::f32::consts::FRAC_1_SQRT_2.to_bits();
    let exponent = bits.wrapping_sub(lowest).cast_signed() >> FRACTION_BITS;
    let m = f32::from_bits(bits.wrapping_sub(exponent.cast_unsigned() << FRACTION_BITS));

    let (above, below) = (f64::from(m - 1.0), f64::from(m) + 1.0);
    let inverse = f64::from(reciprocal(m + 1.0));
    let estimate = above * inverse;
    let s = dfma(dfnms(estimate, below, above), inverse, estimate);
    dfma(polynomial(s * s, SERIES), s, (exponent as f32).into())
}

/// Sets `errno` if `result` is not finite although `x` and `y` were ordinary.
#[inline(always)]
fn checked(result: f32, x: f32, y: f32) -> f32 {
    if result.to_bits() & !SIGN >= INFINITY {
        report(result.into(), x.into(), y.into());
    }
    result
}

/// Defines the exponential and the logarithm of a base, from its logarithm and the inverse.
macro_rules! bases {
    ($($exp:ident, $log:ident: $log2_of_base:expr, $log_of_two:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $exp(x: f32) -> f32 {
            checked(exp2(f64::from(x) * $log2_of_base), x, x)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $log(x: f32) -> f32 {
            checked((log2(x) * $log_of_two) as f32, x, x)
        }
    )*};
}

bases! {
    expf, logf: LOG2_E, LN_2;
    exp2f, log2f: 1.0, 1.0;
    exp10f, log10f: LOG2_10, LOG10_2;
}

#[unsafe(no_mangle)]
extern "C" fn powf(x: f32, y: f32) -> f32 {
    let (base, power) = (x.to_bits() & !SIGN, y.to_bits() & !SIGN);
    let is_one = x.to_bits() == 1.0_f32.to_bits() || base == 1.0_f32.to_bits() && power == INFINITY;
    if power < LEAST_NORMAL || is_one {
        cold_path();
        return 1.0;
    }
    let mut result = exp2(log2(x.abs()) * f64::from(y)).to_bits();
    if x.is_sign_negative() {
        cold_path();
        let is_integer = |real: f32| libm::truncf(real).to_bits() == real.to_bits();
        if is_integer(y) {
            result |= if is_integer(0.5 * y) { 0 } else { SIGN };
        } else if (LEAST_NORMAL..INFINITY).contains(&base) {
            result = f32::NAN.to_bits();
        }
    }
    checked(f32::from_bits(result), x, y)
}

/// Defines functions whose `libm` versions compute in `double` once the argument is finite.
macro_rules! trigonometric {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: f32) -> f32 {
            if x.to_bits() & !SIGN < INFINITY { libm::$name(x) } else { checked(f32::NAN, x, x) }
        }
    )*};
}

trigonometric!(sinf cosf tanf);
