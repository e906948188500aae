//! Writes the bindings for Fortran and for other MPIs' ABIs, from the table of calls and a table of
//! each ABI's constants.
//!
//! | Module | Job |
//! |---|---|
//! | `abi` | reads an ABI's table |
//! | `class` | the sets of integer constants that an argument can take |
//! | `routine` | what each argument of each call means |
//! | `entries`, `tables` | the Rust that `moc-bindings` includes |
//! | `modules` | `mpif.h`, and the modules `mpi` and `mpi_f08` |
//! | `exports`, `peer_modules` | the names and the objects that each library exports |
//!
//! This crate is internal to MOC: its interface may change in any release.

#![forbid(unsafe_code)]

mod abi;
mod class;
pub mod entries;
pub mod exports;
pub mod modules;
mod peer_modules;
mod routine;
pub mod tables;

pub use abi::Abi;
