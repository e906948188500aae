//! The one table of MPI and MOC calls, with the constants and predefined types of their ABI.
//!
//! The C headers, the entry points and their argument checks, the wording of errors and the
//! manual's list of calls are all made from it. To add a call, add a row to `table.txt`
//! and write its body as a method of the runtime's `Mpi`.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod abi;
mod argument;
mod call;
mod class;
pub mod render;
mod report;
mod signature;
mod table;

pub use call::{Argument, Call, CallId, Faces, Form, hash};
pub use class::{Access, Role};
pub use report::{Problem, Report};
pub use signature::{Collective, Signature};
pub use table::calls;
