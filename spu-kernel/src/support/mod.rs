//! The routines that compiled code calls where the SPU has no instruction. They have libgcc's
//! names, and none may use the operation that it implements.

mod complex;
mod divide;
pub mod real;

use crate::spu::instructions;

instructions! {
    frest = "frest"(x: f32) -> f32;
    frsqest = "frsqest"(x: f32) -> f32;
    fi = "fi"(x: f32, estimate: f32) -> f32;
    fma = "fma"(a: f32, b: f32, c: f32) -> f32;
    /// `c - a * b`
    fnms = "fnms"(a: f32, b: f32, c: f32) -> f32;
    cuflt = "cuflt"(integer: u32, scale: u32) -> f32;
    cfltu = "cfltu"(real: f32, scale: u32) -> u32;
    pub dfa = "dfa"(a: f64, b: f64) -> f64;
    /// `a * b + c`, rounded once.
    pub dfma = "dfma"(a: f64, b: f64, c: f64) -> f64;
    /// `c - a * b`, rounded once.
    pub dfnms = "dfnms"(a: f64, b: f64, c: f64) -> f64;
}

/// `1 / x` to 22 bits: the SPU's 12-bit estimate, and one step of Newton's method.
#[inline(always)]
pub fn reciprocal(x: f32) -> f32 {
    let estimate = fi(x, frest(x));
    fma(fnms(x, estimate, 1.0), estimate, estimate)
}
