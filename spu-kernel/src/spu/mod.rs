//! The SPU's own instructions, as Rust functions.
//!
//! The compiler turns a call of the undefined function `__spu_MNEMONIC` into that instruction. A
//! suffix after two underscores lets one instruction have several signatures. Channel operations,
//! [`sync`] and [`stop`] are barriers: no access to memory moves across them.

pub mod channel;
pub mod dma;
mod quad;

pub use quad::*;

#[allow(improper_ctypes, reason = "on the SPU a vector is a C type")]
unsafe extern "C" {
    safe fn __spu_mtspr(number: u32, value: Quad);
    safe fn __spu_sync();
    safe fn __spu_dsync();
    safe fn __spu_stop(code: u32);
}

/// Completes all stores before the next instruction is fetched.
#[inline(always)]
pub fn sync() {
    __spu_sync();
}

/// Completes all loads, stores and channel operations before any later one starts.
#[inline(always)]
pub fn dsync() {
    __spu_dsync();
}

/// Writes a special-purpose register. The Cell has none, so this has no effect.
#[inline(always)]
pub fn mtspr<const NUMBER: u8>(value: Quad) {
    __spu_mtspr(NUMBER.into(), value);
}

/// Stops the SPU, and signals `CODE` to the PPE, which may resume it.
#[inline(always)]
pub fn stop<const CODE: u16>() {
    __spu_stop(CODE.into());
}
