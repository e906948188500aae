//! What runs on an SPE under a program: start-up, C library and MFC fabric.
//!
//! The crate defines `malloc` and its like, so nothing on the host may link it.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]
#![cfg_attr(
    spu,
    feature(
        c_variadic,
        core_float_math,
        ffi_const,
        repr_simd,
        simd_ffi,
        stmt_expr_attributes
    )
)]

pub mod assist;
pub mod clock;
mod far;
pub mod files;
pub mod heap;
mod libc;
pub mod mfc;
pub mod mpi;
mod program;
#[cfg_attr(not(spu), expect(dead_code, reason = "only an SPE's runtime calls it"))]
mod reduce;
pub mod spu;
mod support;
