//! The C interface: `MOC_*`, `MPI_*` and `PMPI_*`.
//!
//! A call passes through these layers:
//!
//! | Module | Job |
//! |---|---|
//! | `entries` | the exported symbols, generated from the table of calls; error handlers |
//! | `check` | turns each C argument into a value that is safe to use |
//! | `calls` | one body for each call, whatever the width of its counts |
//! | `object`, `request` | what handles stand for |
//! | [`engine`] | the runtime and the machine, which [`bind!`] supplies at link time |
//!
//! A program on an SPE links only what it calls. So the common calls reach the rarer features only
//! through pointers that those features' own calls install: see [`state::Hooks`].
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]

extern crate alloc;
#[cfg(not(spu))]
extern crate std;

mod argument;
mod calls;
mod check;
pub mod engine;
mod entries;
mod error;
mod handle;
mod object;
pub mod observe;
mod request;
mod state;
mod status;
mod threads;
