//! The integer functions of `<stdlib.h>` and `<inttypes.h>`. A `long` has 32 bits.

use core::ffi::c_int;
use core::ptr::null_mut;

use super::ctype::isspace;
use super::errno;

/// Reads an integer for a type whose largest value is `max`, and gives its low 64 bits.
#[inline(never)]
unsafe fn parse(text: *const u8, end: *mut *const u8, base: u32, max: u64, signed: bool) -> u64 {
    if base == 1 || base > 36 {
        errno::set(errno::EINVAL);
        return 0;
    }
    let mut next = text;
    while isspace((*next).into()) != 0 {
        next = next.add(1);
    }
    let negative = *next == b'-';
    next = next.add(usize::from(negative || *next == b'+'));
    let says_hex = *next == b'0' && *next.add(1) | 0x20 == b'x' && digit(*next.add(2)) < 16;
    let base = match base {
        0 | 16 if says_hex => {
            next = next.add(2);
            16
        }
        0 if *next == b'0' => 8,
        0 => 10,
        _ => base,
    };

    let (mut magnitude, mut overflow, mut stop) = (0_u64, false, text);
    while digit(*next) < base {
        let low = (magnitude & 0xffff_ffff) * u64::from(base) + u64::from(digit(*next));
        let high = (magnitude >> 32) * u64::from(base) + (low >> 32);
        overflow |= high >> 32 != 0;
        magnitude = high << 32 | low & 0xffff_ffff;
        next = next.add(1);
        stop = next;
    }
    if !end.is_null() {
        *end = stop;
    }
    let limit = max + u64::from(signed && negative);
    if overflow || magnitude > limit {
        errno::set(errno::ERANGE);
        // A signed type's least value has the same bits as its magnitude.
        return limit;
    }
    if negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    }
}

/// The value of a digit or a letter, and more than any base for other bytes.
fn digit(byte: u8) -> u32 {
    char::from(byte).to_digit(36).unwrap_or(u32::MAX)
}

macro_rules! parsers {
    ($($name:ident -> $type:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(text: *const u8, end: *mut *const u8, base: c_int) -> $type {
            parse(text, end, base.cast_unsigned(), <$type>::MAX as u64, <$type>::MIN != 0) as $type
        }
    )*};
}

parsers! {
    strtol -> i32;
    strtoul -> u32;
    strtoll -> i64;
    strtoull -> u64;
    strtoimax -> i64;
    strtoumax -> u64;
}

/// A `div_t` or one of its relatives.
#[repr(C)]
struct Division<T> {
    quotient: T,
    remainder: T,
}

/// Defines the functions of one signed type.
macro_rules! arithmetic {
    ($($type:ty: $abs:ident, $div:ident $(, $decimal:ident = $parser:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $abs(value: $type) -> $type {
            value.wrapping_abs()
        }

        #[unsafe(no_mangle)]
        extern "C" fn $div(a: $type, b: $type) -> Division<$type> {
            Division { quotient: a.wrapping_div(b), remainder: a.wrapping_rem(b) }
        }

        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $decimal(text: *const u8) -> $type {
            $parser(text, null_mut(), 10)
        })?
    )*};
}

arithmetic! {
    i32: abs, div, atoi = strtol;
    i32: labs, ldiv, atol = strtol;
    i64: llabs, lldiv, atoll = strtoll;
    i64: imaxabs, imaxdiv;
}
