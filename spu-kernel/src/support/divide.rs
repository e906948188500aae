//! Integer division, by a reciprocal in single precision.
//!
//! The SPU's floats round towards zero, and the reciprocal is made a little too small. So each
//! partial quotient is an underestimate, good to 19 bits, and the remainder never goes negative.

use moc_spe_abi::assist::Fatal;

use super::{cfltu, cuflt, reciprocal};
use crate::assist;

/// Less than `1 / (divisor + divisor / 2^31)`, and within `2^-19` of it.
#[inline(always)]
fn low_reciprocal(divisor: u32) -> f32 {
    if divisor == 0 {
        assist::die(Fatal::DivisionByZero, 0, 0, 0);
    }
    f32::from_bits(reciprocal(cuflt(divisor, 0)).to_bits() - 8)
}

/// The quotient and the remainder. Two estimates leave the quotient at most one short.
#[inline(always)]
fn divide_u32(dividend: u32, divisor: u32) -> (u32, u32) {
    let inverse = low_reciprocal(divisor);
    let first = cfltu(cuflt(dividend, 0) * inverse, 0);
    let rest = dividend - first * divisor;
    let second = cfltu(cuflt(rest, 0) * inverse, 0);
    let rest = rest - second * divisor;
    let short = rest >= divisor;
    (
        first + second + u32::from(short),
        if short { rest - divisor } else { rest },
    )
}

/// Long division for a wide type, from the leading 32 bits of the remainder and of the divisor.
macro_rules! long_division {
    ($name:ident, $unsigned:ty) => {
        #[inline(never)]
        fn $name(mut rest: $unsigned, divisor: $unsigned) -> ($unsigned, $unsigned) {
            /// The binary point of a ratio of two leading words.
            const POINT: u32 = 24;
            let leading = |n: $unsigned| {
                (n.wrapping_shl(n.leading_zeros()) >> (<$unsigned>::BITS - u32::BITS)) as u32
            };
            let inverse = low_reciprocal(leading(divisor));
            let mut quotient = 0;
            while rest >= divisor {
                let ratio = cfltu(cuflt(leading(rest), 0) * inverse, POINT);
                let places = divisor.leading_zeros() - rest.leading_zeros();
                let digits = (ratio >> POINT.saturating_sub(places)).max(1);
                let part = <$unsigned>::from(digits) << places.saturating_sub(POINT);
                quotient += part;
                rest -= part * divisor;
            }
            (quotient, rest)
        }
    };
}

long_division!(divide_u64, u64);
long_division!(divide_u128, u128);

/// Defines the four routines of one width.
macro_rules! routines {
    ($divide:ident, $unsigned:ty, $signed:ty: $udiv:ident $umod:ident $div:ident $mod:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $udiv(a: $unsigned, b: $unsigned) -> $unsigned {
            $divide(a, b).0
        }

        #[unsafe(no_mangle)]
        extern "C" fn $umod(a: $unsigned, b: $unsigned) -> $unsigned {
            $divide(a, b).1
        }

        #[unsafe(no_mangle)]
        extern "C" fn $div(a: $signed, b: $signed) -> $signed {
            let quotient = $divide(a.unsigned_abs(), b.unsigned_abs()).0.cast_signed();
            if (a ^ b) < 0 {
                quotient.wrapping_neg()
            } else {
                quotient
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $mod(a: $signed, b: $signed) -> $signed {
            let remainder = $divide(a.unsigned_abs(), b.unsigned_abs()).1.cast_signed();
            if a < 0 {
                remainder.wrapping_neg()
            } else {
                remainder
            }
        }
    };
}

routines!(divide_u32, u32, i32: __udivsi3 __umodsi3 __divsi3 __modsi3);
routines!(divide_u64, u64, i64: __udivdi3 __umoddi3 __divdi3 __moddi3);
routines!(divide_u128, u128, i128: __udivti3 __umodti3 __divti3 __modti3);
