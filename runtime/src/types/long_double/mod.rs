//! C's `long double`, for which Rust has no type.
//!
//! Each machine's module has the type, with its arithmetic and its conversions to and from `double`
//! and IEEE 754's binary128.

#[cfg_attr(spu, path = "spu.rs")]
#[cfg_attr(all(not(spu), target_arch = "x86_64"), path = "x87.rs")]
#[cfg_attr(not(any(spu, target_arch = "x86_64")), path = "software.rs")]
mod machine;
#[cfg(all(test, target_arch = "x86_64"))]
mod software;

pub use machine::*;
