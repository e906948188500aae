//! The SPE's C library. Its headers are in `include/`, and `docs/libc.md` is its manual.
//!
//! Whatever needs files, tables or much code is an assisted call, so it takes a few instructions
//! of the local store. A program may define any of these names itself, so one function calls
//! another only if the C standard reserves that name.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each function's contract is the C standard's, which its C caller upholds"
)]

mod allocation;
mod ctype;
mod environment;
mod errno;
mod host;
mod integer;
mod math;
pub(crate) mod memory;
mod random;
mod search;
mod single;
mod sort;
mod string;
mod time;
#[cfg(spu)]
mod variadic;
