//! `<math.h>`, from the `libm` crate.
//!
//! The SPU's `float` truncates and has no infinity, which breaks algorithms written for IEEE
//! arithmetic. So a `float` function computes in `double`, and rounds once. A `long double` is a
//! `double`.

use core::ffi::c_int;

use super::errno;
use crate::support::{self, real};

/// Sets `errno` if `result` is not finite although the arguments were ordinary.
#[inline(always)]
fn checked(result: f64, arguments: &[f64]) -> f64 {
    if !result.is_finite() {
        report(result, arguments[0], arguments[arguments.len() - 1]);
    }
    result
}

#[cold]
#[inline(never)]
pub fn report(result: f64, x: f64, y: f64) {
    if result.is_nan() && !x.is_nan() && !y.is_nan() {
        errno::set(errno::EDOM);
    } else if x.is_finite() && y.is_finite() {
        errno::set(errno::ERANGE);
    }
}

/// A type in a function's signature, and what stands for it in the `float` form.
trait Narrow {
    type Single;
    fn narrow(self) -> Self::Single;
    fn widen(single: Self::Single) -> Self;
}

impl Narrow for f64 {
    type Single = f32;

    fn narrow(self) -> f32 {
        self as f32
    }

    fn widen(single: f32) -> f64 {
        single.into()
    }
}

macro_rules! same_in_every_form {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            type Single = Self;

            fn narrow(self) -> Self {
                self
            }

            fn widen(single: Self) -> Self {
                single
            }
        }
    )*};
}

same_in_every_form!(i32, i64, *mut c_int, *const u8);

/// Defines the `double` and `long double` forms of functions.
macro_rules! double_forms {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name($($argument: $type),*) -> $result {
            $body
        }

        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn double($($argument: $type),*) -> $result {
                $name($($argument),*)
            }

            #[unsafe(export_name = concat!(stringify!($name), "l"))]
            unsafe extern "C" fn long_double($($argument: $type),*) -> $result {
                $name($($argument),*)
            }
        };
    )*};
}

/// Defines all three forms of functions.
macro_rules! all_forms {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        double_forms!($name($($argument: $type),*) -> $result = $body;);

        const _: () = {
            #[unsafe(export_name = concat!(stringify!($name), "f"))]
            unsafe extern "C" fn float(
                $($argument: <$type as Narrow>::Single),*
            ) -> <$result as Narrow>::Single {
                $name($(<$type>::widen($argument)),*).narrow()
            }
        };
    )*};
}

/// The SPU's arithmetic takes a denormal for zero. An algorithm that also looks at the bits would
/// see two different numbers, so the argument goes through the arithmetic first.
#[inline(always)]
fn flushed(x: f64) -> f64 {
    support::dfa(x, -0.0)
}

/// Defines some `forms` of the crate's functions of reals, with `errno`.
macro_rules! from_libm {
    ($forms:ident $arguments:tt: $($name:ident)*) => { $(from_libm!($forms $name $arguments);)* };
    ($forms:ident $name:ident ($($argument:ident),*)) => {
        $forms! {
            $name($($argument: f64),*) -> f64 =
                checked(libm::$name($(flushed($argument)),*), &[$($argument),*]);
        }
    };
}

from_libm!(all_forms (x): acos asin atan acosh asinh atanh cosh sinh tanh);
from_libm!(all_forms (x): expm1 log1p cbrt erf erfc tgamma j0 j1 y0 y1);
from_libm!(all_forms (x, y): atan2 hypot fmod remainder fdim);
// Their `float` forms are in `single`.
from_libm!(double_forms (x): cos sin tan exp exp2 exp10 log log2 log10);
from_libm!(double_forms (x, y): pow);

#[unsafe(export_name = "signgam")]
static mut SIGN_OF_GAMMA: c_int = 0;

/// Stores the second of two results through a pointer, and returns the first.
unsafe fn second_to<T, U>(place: *mut U, (first, second): (T, U)) -> T {
    *place = second;
    first
}

all_forms! {
    round(x: f64) -> f64 = libm::round(x);
    roundeven(x: f64) -> f64 = libm::roundeven(x);
    rint(x: f64) -> f64 = libm::rint(x);
    nearbyint(x: f64) -> f64 = libm::rint(x);
    lround(x: f64) -> i32 = libm::round(x) as i32;
    llround(x: f64) -> i64 = libm::round(x) as i64;
    lrint(x: f64) -> i32 = libm::rint(x) as i32;
    llrint(x: f64) -> i64 = libm::rint(x) as i64;
    fmax(x: f64, y: f64) -> f64 = libm::fmax(x, y);
    fmin(x: f64, y: f64) -> f64 = libm::fmin(x, y);
    fma(x: f64, y: f64, z: f64) -> f64 = support::dfma(x, y, z);
    ldexp(x: f64, power: c_int) -> f64 = checked(libm::scalbn(x, power), &[x]);
    scalbn(x: f64, power: c_int) -> f64 = ldexp(x, power);
    scalbln(x: f64, power: i32) -> f64 = ldexp(x, power);
    frexp(x: f64, power: *mut c_int) -> f64 = second_to(power, libm::frexp(flushed(x)));
    ilogb(x: f64) -> c_int = libm::ilogb(x);
    logb(x: f64) -> f64 = match x {
        _ if !x.is_finite() => x.abs(),
        _ if x.to_bits() << 1 == 0 => checked(f64::NEG_INFINITY, &[x]),
        _ => libm::ilogb(x).into(),
    };
    remquo(x: f64, y: f64, quotient: *mut c_int) -> f64 =
        checked(second_to(quotient, libm::remquo(x, y)), &[x, y]);
    lgamma(x: f64) -> f64 = checked(second_to(&raw mut SIGN_OF_GAMMA, libm::lgamma_r(flushed(x))), &[x]);
    jn(order: c_int, x: f64) -> f64 = libm::jn(order, x);
    yn(order: c_int, x: f64) -> f64 = checked(libm::yn(order, x), &[x]);
    nan(_tag: *const u8) -> f64 = f64::NAN;
}

double_forms! {
    sqrt(x: f64) -> f64 = checked(real::sqrt(x), &[x]);
    fabs(x: f64) -> f64 = x.abs();
    copysign(x: f64, sign: f64) -> f64 = x.copysign(sign);
    floor(x: f64) -> f64 = libm::floor(x);
    ceil(x: f64) -> f64 = libm::ceil(x);
    trunc(x: f64) -> f64 = libm::trunc(x);
    nextafter(x: f64, towards: f64) -> f64 = libm::nextafter(x, towards);
    nexttoward(x: f64, towards: f64) -> f64 = libm::nextafter(x, towards);
    modf(x: f64, whole: *mut f64) -> f64 = second_to(whole, libm::modf(x));
    sincos(x: f64, sine: *mut f64, cosine: *mut f64) -> () = *sine = second_to(cosine, libm::sincos(x));
}

/// Defines `float` functions that are exact or work on bits, and so need no detour.
macro_rules! float_forms {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            $body
        }
    )*};
}

#[cfg(spu)]
use core::f32::math::sqrt as single_sqrt;

#[cfg(not(spu))]
use libm::sqrtf as single_sqrt;

float_forms! {
    sqrtf(x: f32) -> f32 = single_sqrt(x);
    fabsf(x: f32) -> f32 = x.abs();
    copysignf(x: f32, sign: f32) -> f32 = x.copysign(sign);
    floorf(x: f32) -> f32 = libm::floorf(x);
    ceilf(x: f32) -> f32 = libm::ceilf(x);
    truncf(x: f32) -> f32 = libm::truncf(x);
    nextafterf(x: f32, towards: f32) -> f32 = libm::nextafterf(x, towards);
    nexttowardf(x: f32, towards: f64) -> f32 = match f64::from(x) {
        wide if wide < towards => x.next_up(),
        wide if wide > towards => x.next_down(),
        wide => if wide.is_nan() { x } else { towards as f32 },
    };
    modff(x: f32, whole: *mut f32) -> f32 = second_to(whole, libm::modff(x));
    sincosf(x: f32, sine: *mut f32, cosine: *mut f32) -> () = {
        let both = libm::sincos(x.into());
        (*sine, *cosine) = (both.0 as f32, both.1 as f32);
    };
}
