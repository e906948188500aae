//! An SPE's `long double`, which is `double`. It is converted towards zero, without subnormals.

pub type LongDouble = f64;

/// How many more bits of fraction binary128 has than a double.
const EXTRA_BITS: u32 = 112 - 52;
/// The difference between the two exponents' biases, in a double's exponent field.
const REBIAS: u128 = (16383 - 1023) << 52;

pub fn to_binary128(value: f64) -> u128 {
    let magnitude = u128::from(value.abs().to_bits());
    let magnitude = match magnitude >> 52 {
        0 => 0,
        0x7ff => magnitude | 0x7fff << 52,
        _ => magnitude + REBIAS,
    };
    u128::from(value.is_sign_negative()) << 127 | magnitude << EXTRA_BITS
}

pub fn from_binary128(bits: u128) -> f64 {
    let magnitude = match bits << 1 >> (EXTRA_BITS + 1) {
        wide if wide > 0x7fff << 52 => return f64::NAN,
        wide if wide < REBIAS + (1 << 52) => 0,
        wide => (wide - REBIAS).min(f64::INFINITY.to_bits().into()),
    };
    f64::from_bits((bits >> 127 << 63 | magnitude) as u64)
}
