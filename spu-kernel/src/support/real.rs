//! Division and square root in double precision, correctly rounded to nearest.
//!
//! Both work on significands, so that nothing overflows or underflows. A single-precision estimate
//! is refined to within one unit in the last place. The residual of such a value is exact in a
//! fused multiply-add, and says whether a neighbour is nearer.

use super::{dfma, dfnms, fi, fma, fnms, frsqest, reciprocal};

const FRACTION_BITS: u32 = 52;
const BIAS: i32 = 1023;
const SIGN: u64 = 1 << 63;
/// One in the exponent's field, and also the implicit bit of a significand.
const UNIT: u64 = 1 << FRACTION_BITS;
const ONE: u64 = 1.0_f64.to_bits();
const INFINITY: u64 = f64::INFINITY.to_bits();

/// The biased exponent. It is zero for zeros and denormals.
#[inline(always)]
fn exponent_field(bits: u64) -> i32 {
    (bits >> FRACTION_BITS) as i32 & 0x7ff
}

/// `by` in the exponent's field, to be added to the bits of a number.
#[inline(always)]
fn scale(by: i32) -> u64 {
    i64::from(by).cast_unsigned() << FRACTION_BITS
}

/// Splits a finite magnitude above zero into the bits of a number in [1, 2), and an exponent.
#[inline(always)]
fn unpack(mut bits: u64) -> (u64, i32) {
    let mut exponent = exponent_field(bits);
    if exponent == 0 {
        core::hint::cold_path();
        let shift = bits.leading_zeros() - UNIT.leading_zeros();
        bits <<= shift;
        exponent = 1 - shift.cast_signed();
    }
    (bits & (UNIT - 1) | ONE, exponent - BIAS)
}

/// Whether a magnitude is zero, infinite or not a number.
#[inline(always)]
fn is_special(bits: u64) -> bool {
    bits.wrapping_sub(1) >= INFINITY - 1
}

#[unsafe(no_mangle)]
extern "C" fn __divdf3(a: f64, b: f64) -> f64 {
    let sign = (a.to_bits() ^ b.to_bits()) & SIGN;
    let (a, b) = (a.to_bits() & !SIGN, b.to_bits() & !SIGN);
    if is_special(a) | is_special(b) {
        core::hint::cold_path();
        if a > INFINITY || b > INFINITY || a == b {
            return f64::NAN;
        }
        return f64::from_bits(sign | if a > b { INFINITY } else { 0 });
    }
    f64::from_bits(sign | divide(a, b))
}

/// The quotient of two finite magnitudes above zero.
#[inline(always)]
fn divide(a: u64, b: u64) -> u64 {
    let ((a, a_exponent), (b, b_exponent)) = (unpack(a), unpack(b));
    // Doubling the smaller dividend puts every quotient in [1, 2).
    let doubled = i32::from(a < b);
    let exponent = a_exponent - b_exponent - doubled;
    let (x, y) = (f64::from_bits(a + scale(doubled)), f64::from_bits(b));

    let inverse = f64::from(reciprocal(y as f32));
    let inverse = dfma(dfnms(y, inverse, 1.0), inverse, inverse);
    let quotient = x * inverse;
    let quotient = dfma(dfnms(y, quotient, x), inverse, quotient);
    let residual = dfnms(y, quotient, x).to_bits();
    let (quotient, error) = (quotient.to_bits(), residual & !SIGN);
    let too_large = residual > SIGN;

    if !(1 - BIAS..=BIAS).contains(&exponent) {
        core::hint::cold_path();
        if exponent > 0 {
            return INFINITY;
        }
        let truncated = quotient - ONE + UNIT - u64::from(too_large);
        return denormal(truncated, error != 0, (1 - BIAS - exponent).cast_unsigned());
    }
    let half_unit = b - scale(53);
    let step = u64::from(error > half_unit);
    (if too_large {
        quotient - step
    } else {
        quotient + step
    })
    .wrapping_add(scale(exponent))
}

/// Shifts a significand right by `places`, at least one, rounding to nearest and ties to even.
fn denormal(significand: u64, inexact: bool, places: u32) -> u64 {
    let places = places.min(FRACTION_BITS + 3);
    let odd = significand >> places & 1 != 0;
    (significand + (1 << (places - 1)) - u64::from(!(odd | inexact))) >> places
}

/// The square root.
pub fn sqrt(x: f64) -> f64 {
    let bits = x.to_bits();
    if is_special(bits) {
        core::hint::cold_path();
        return if bits & !SIGN == 0 || bits == INFINITY {
            x
        } else {
            f64::NAN
        };
    }
    // An even exponent leaves a significand in [1, 4), whose root is in [1, 2).
    let (significand, exponent) = unpack(bits);
    let x = f64::from_bits(significand + scale(exponent & 1));

    let single = x as f32;
    let estimate = fi(single, frsqest(single));
    let half_estimate = 0.5 * estimate;
    let error = fnms(single * estimate, half_estimate, 0.5);
    let half_inverse = fma(error, half_estimate, half_estimate);
    let mut root = f64::from(2.0 * single * half_inverse);
    for _ in 0..2 {
        root = dfma(dfnms(root, root, x), half_inverse.into(), root);
    }

    // The midpoint above `root` has the square `root² + root·unit`, and a little more.
    let residual = dfnms(root, root, x).to_bits();
    let (root, limit) = (root.to_bits(), root.to_bits() - scale(52));
    let nearest = if residual >= SIGN {
        root - u64::from(residual - SIGN >= limit)
    } else {
        root + u64::from(residual > limit)
    };
    f64::from_bits(nearest.wrapping_add(scale(exponent >> 1)))
}

#[unsafe(no_mangle)]
extern "C" fn __floatuntidf(integer: u128) -> f64 {
    // Any bit that is shifted out only has to break a tie, which the lowest bit does as well.
    let excess = u64::BITS.saturating_sub(integer.leading_zeros());
    let kept = (integer >> excess) as u64 | u64::from(integer.trailing_zeros() < excess);
    f64::from_bits((kept as f64).to_bits() + scale(excess.cast_signed()))
}

#[unsafe(no_mangle)]
extern "C" fn __floattidf(integer: i128) -> f64 {
    let magnitude = __floatuntidf(integer.unsigned_abs());
    if integer < 0 { -magnitude } else { magnitude }
}

#[unsafe(no_mangle)]
extern "C" fn __powidf2(mut base: f64, power: i32) -> f64 {
    let (mut bits, mut product) = (power.unsigned_abs(), 1.0);
    while bits != 0 {
        if bits & 1 != 0 {
            product *= base;
        }
        base *= base;
        bits >>= 1;
    }
    if power < 0 { 1.0 / product } else { product }
}

#[unsafe(no_mangle)]
extern "C" fn __powisf2(base: f32, power: i32) -> f32 {
    __powidf2(base.into(), power) as f32
}
