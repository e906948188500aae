//! The SPU's double precision: IEEE's, in four rounding modes, with two departures.
//!
//! A denormal operand counts as zero, and every NaN result is the same quiet NaN. The host does
//! the arithmetic when that can raise no new flag; otherwise it is done exactly, in integers.

use super::quad::{Quad, mask};
use super::status::{FloatStatus, Rounding};

pub const SIGN: u64 = 1 << 63;
pub const ONE: u64 = 0x3ff0 << 48;
const NAN: u64 = 0x7ff8 << 48;
const INFINITY: u64 = 0x7ff0 << 48;

const OVERFLOW: u32 = 0x2000;
const UNDERFLOW: u32 = 0x1000;
const INEXACT: u32 = 0x800;
const INVALID: u32 = 0x400;
const NAN_OPERAND: u32 = 0x200;
const DENORMAL_OPERAND: u32 = 0x100;

/// An IEEE binary format.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

const DOUBLE: Format = Format {
    exponent_bits: 11,
    fraction_bits: 52,
};
const SINGLE: Format = Format {
    exponent_bits: 8,
    fraction_bits: 23,
};

impl Format {
    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// `bits` with a denormal made zero, noting whatever is unusual about it.
    fn operand(self, bits: u64, flags: &mut u32) -> u64 {
        let magnitude = bits & !self.sign();
        if magnitude > self.infinity() {
            let quiet = bits >> (self.fraction_bits - 1) & 1 == 1;
            *flags |= NAN_OPERAND | if quiet { 0 } else { INVALID };
        } else if magnitude != 0 && magnitude >> self.fraction_bits == 0 {
            *flags |= DENORMAL_OPERAND;
            return bits & self.sign();
        }
        bits
    }

    /// The nearest that the format comes to `x`, which is not zero.
    fn round(self, x: Exact, rounding: Rounding, flags: &mut u32) -> u64 {
        let x = x.normalised();
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        let exponent = x.exponent + Exact::TOP as i32 + bias;
        let dropped_bits = Exact::TOP - self.fraction_bits + (1 - exponent).max(0) as u32;
        // Two more bits tell whether what is dropped is nothing, or below, at or above a half.
        let extended = shift_right_sticky(x.significand, dropped_bits - 2) as u64;
        let (kept, dropped) = (extended >> 2, extended & 3);
        let outward = rounding
            == if x.negative {
                Rounding::Down
            } else {
                Rounding::Up
            };
        let increment = match rounding {
            Rounding::Nearest => dropped + (kept & 1) > 2,
            _ => outward && dropped != 0,
        };
        if dropped != 0 {
            *flags |= INEXACT | if exponent < 1 { UNDERFLOW } else { 0 };
        }
        // The leading one, and any carry from rounding, add themselves to the exponent.
        let field = (exponent - 1).clamp(0, 2 * bias) as u64;
        let mut magnitude = (field << self.fraction_bits) + kept + u64::from(increment);
        if magnitude >= self.infinity() {
            *flags |= OVERFLOW | INEXACT;
            magnitude = self.infinity() - u64::from(!outward && rounding != Rounding::Nearest);
        }
        magnitude | if x.negative { self.sign() } else { 0 }
    }
}

/// The number `significand` times two to the `exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// Where a normalised significand has its leading one, leaving room for a carry.
    const TOP: u32 = 126;

    /// `x`, which is normal.
    fn of(x: f64) -> Exact {
        Exact {
            negative: x < 0.0,
            significand: u128::from(x.to_bits() & ((1 << 52) - 1) | 1 << 52),
            exponent: (x.to_bits() >> 52 & 0x7ff) as i32 - 1075,
        }
    }

    fn normalised(self) -> Exact {
        let shift = Exact::TOP as i32 - self.significand.ilog2() as i32;
        let significand = match u32::try_from(shift) {
            Ok(left) => self.significand << left,
            Err(_) => shift_right_sticky(self.significand, 1),
        };
        Exact {
            significand,
            exponent: self.exponent - shift,
            ..self
        }
    }

    fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The sum, exact but for bits so low that only their presence matters.
    fn plus(self, other: Exact) -> Exact {
        let (mut large, mut small) = (self.normalised(), other.normalised());
        if (large.exponent, large.significand) < (small.exponent, small.significand) {
            (large, small) = (small, large);
        }
        let aligned =
            shift_right_sticky(small.significand, large.exponent.abs_diff(small.exponent));
        if large.negative == small.negative {
            large.significand += aligned;
        } else {
            large.significand -= aligned;
        }
        large
    }
}

/// `x >> shift`, with the lowest bit set if any ones were lost.
fn shift_right_sticky(x: u128, shift: u32) -> u128 {
    x.unbounded_shr(shift) | u128::from(x != 0 && x.trailing_zeros() < shift)
}

/// `a * b + c`, or `a * b` alone, rounded once.
#[inline(never)]
fn fused(a: u64, b: u64, c: Option<u64>, rounding: Rounding, flags: &mut u32) -> u64 {
    let mut operand = |bits| f64::from_bits(DOUBLE.operand(bits, flags));
    let (a, b) = (operand(a), operand(b));
    let product_sign = (a.to_bits() ^ b.to_bits()) & SIGN;
    let c = operand(c.unwrap_or(product_sign));
    let cancelled = if rounding == Rounding::Down { SIGN } else { 0 };

    if !(a.is_finite() && b.is_finite()) {
        let result = a * b + c;
        if result.is_nan() && !a.is_nan() && !b.is_nan() && (!c.is_nan() || (a * b).is_nan()) {
            *flags |= INVALID;
        }
        return if result.is_nan() {
            NAN
        } else {
            result.to_bits()
        };
    }
    if c.is_nan() {
        return NAN;
    }
    if a == 0.0 || b == 0.0 || c.is_infinite() {
        let opposite_zeros = c == 0.0 && c.to_bits() != product_sign;
        return if opposite_zeros {
            cancelled
        } else {
            c.to_bits()
        };
    }
    let mut exact = Exact::of(a).times(Exact::of(b));
    if c != 0.0 {
        exact = exact.plus(Exact::of(c));
    }
    if exact.significand == 0 {
        cancelled
    } else {
        DOUBLE.round(exact, rounding, flags)
    }
}

/// The host's `a * b + c`, or `a * b` alone, if that is the SPU's and raises no flag but perhaps
/// `INEXACT`. The rounding must be to nearest.
#[inline(always)]
fn ordinary(a: u64, b: u64, c: Option<u64>, flags: u32) -> Option<u64> {
    let is_denormal = |x: u64| (x << 1).wrapping_sub(1) < (1 << 53) - 1;
    if is_denormal(a) || is_denormal(b) || c.is_some_and(is_denormal) {
        return None;
    }
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let (result, is_exact) = match c.map(f64::from_bits) {
        None => (x * y, x == 0.0 || y == 0.0),
        Some(z) if b == ONE => (x + z, x == 0.0 || z == 0.0),
        Some(z) if x == 0.0 || y == 0.0 => (x * y + z, true),
        Some(z) => (x.mul_add(y, z), false),
    };
    let is_silent = is_exact || flags & INEXACT != 0 && result.abs() > f64::MIN_POSITIVE;
    (is_silent && result.is_finite()).then_some(result.to_bits())
}

/// `a * b + c` in both lanes, or `a * b` alone.
#[inline(always)]
pub fn multiply_add(a: Quad, b: Quad, c: Option<Quad>, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        let (a, b, c) = (a.lane(lane), b.lane(lane), c.map(|c| c.lane(lane)));
        let (rounding, flags) = (status.rounding(lane), status.double_flags(lane));
        if rounding == Rounding::Nearest
            && let Some(result) = ordinary(a, b, c, *flags)
        {
            return result;
        }
        fused(a, b, c, rounding, flags)
    })
}

/// `x` with its sign changed, unless it is a NaN.
pub fn negated(x: &Quad) -> Quad {
    x.map(|x: u64| if x & !SIGN > INFINITY { x } else { x ^ SIGN })
}

/// `frds`: rounds to IEEE single precision, in the left word of each lane.
pub fn narrow(a: &Quad, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        let rounding = status.rounding(lane);
        let flags = status.double_flags(lane);
        let x = f64::from_bits(DOUBLE.operand(a.lane(lane), flags));
        let single = match x {
            _ if x.is_nan() => 0x7fc0_0000,
            _ if x.is_normal() => SINGLE.round(Exact::of(x), rounding, flags),
            _ => u64::from((x as f32).to_bits()),
        };
        single << 32
    })
}

/// `fesd`: extends the IEEE single in the left word of each lane.
pub fn widen(a: &Quad, status: &mut FloatStatus) -> Quad {
    Quad::from_fn(|lane| {
        let bits = SINGLE.operand(a.lane::<u64>(lane) >> 32, status.double_flags(lane));
        let x = f32::from_bits(bits as u32);
        if x.is_nan() {
            NAN
        } else {
            f64::from(x).to_bits()
        }
    })
}

/// The PowerXCell's compares.
pub fn compare(a: &Quad, b: &Quad, status: &mut FloatStatus, holds: fn(f64, f64) -> bool) -> Quad {
    Quad::from_fn(|lane| {
        let flags = status.double_flags(lane);
        let [a, b] = [a, b].map(|x| f64::from_bits(DOUBLE.operand(x.lane(lane), flags)));
        mask::<u64>(holds(a, b))
    })
}

/// `dftsv`: whether `x` is one of the special values that `kinds` selects.
pub fn is_special(x: u64, kinds: i32) -> bool {
    let positive_kind = match x & !SIGN {
        0 => 0x08,
        INFINITY => 0x20,
        magnitude if magnitude > INFINITY => return kinds & 0x40 != 0,
        magnitude if magnitude >> 52 == 0 => 0x02,
        _ => 0,
    };
    kinds & positive_kind >> (x >> 63) != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hosts_arithmetic_is_used_only_where_it_is_the_exact_one() {
        let (mut rng, mut used) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..300_000 {
            let [a, b, c] = [(); 3].map(|()| {
                let exponent = [0, 0, 1, 511, 1022, 1023, 1023, 2046, 2047, rng.u64(..2048)];
                let fraction = [0, 0, 1, (1 << 52) - 1, rng.u64(..1 << 52)];
                rng.u64(..2) << 63 | exponent[rng.usize(..10)] << 52 | fraction[rng.usize(..5)]
            });
            let (c, before) = (rng.bool().then_some(c), [0, INEXACT][rng.usize(..2)]);
            if let Some(result) = ordinary(a, b, c, before) {
                let mut flags = before;
                let exact = fused(a, b, c, Rounding::Nearest, &mut flags);
                assert_eq!((result, before), (exact, flags), "{a:x} * {b:x} + {c:x?}");
                used += 1;
            }
        }
        assert!(used > 30_000);
    }
}
