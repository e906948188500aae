//! The C interface: `MOC_*`, `MPI_*` and `PMPI_*`.
//!
//! It converts and checks. MPI's objects and rules are in [`moc_runtime::mpi`], and most calls go
//! straight to the method of their name there.
//!
//! | Module | Job |
//! |---|---|
//! | `entries` | the exported symbols, generated from the table of calls |
//! | `host` | on a host, the lock and the observers around a call |
//! | `fast_path` | the common case of a send and a receive |
//! | `check` | turns each C argument into a value that is safe to use |
//! | `calls` | the bodies that deal in C's pointers and functions |
//! | `results`, `status` | writes what a body returns |
//! | `library` | the one static, and the machine that it runs on |
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]

extern crate alloc;
#[cfg(not(spu))]
extern crate std;

mod calls;
mod check;
mod entries;
mod fast_path;
#[cfg(not(spu))]
mod host;
mod library;
mod results;
mod status;

#[cfg(not(spu))]
pub use host::{end_with, latest_error};
pub use library::insist_on_types;
