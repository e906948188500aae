//! Safe message passing for Linux processes and the Cell's SPEs, with [differentiable](adjoint)
//! communication. It needs no C compiler and no other MPI.
//!
//! ```
//! use moc::Sum;
//!
//! moc::run(|world| {
//!     let mut total = world.rank() + 1;
//!     world.all_reduce(&mut total, Sum)?;
//!     println!("rank {} of {} has {total}", world.rank(), world.size());
//!     Ok(())
//! });
//! ```
//!
//! Start the program with `moc run -n 4 PROGRAM`, or start ranks from a `#[test]` with [`test()`].
//!
//! | To | See |
//! |---|---|
//! | send, receive, and call collectives | [`Comm`] |
//! | compute while messages travel | [`Comm::scope`] |
//! | repeat a transfer or a collective | [`Persistent`] |
//! | arrange ranks in a grid or a graph | [`Grid`], [`Topology`] |
//! | reach another rank's memory | [`Comm::window`] |
//! | share a file | [`Comm::open`] |
//! | send your own structs | [`Plain`](trait@Plain) |
//! | reduce with a closure | [`Operator`] |
//! | differentiate a program | [`adjoint`] |
//!
//! # On SPEs
//!
//! A program that is `#![no_std]` runs unchanged on SPEs too: `moc run -n 8 src/main.rs`. It may use
//! `alloc`, and prints with this crate's [`println!`]. There this crate supplies the allocator and
//! the panic handler, and a panic stops the job without its message.

#![no_std]
#![warn(missing_docs)]
#![cfg_attr(spu, feature(lang_items), allow(internal_features))]

extern crate alloc;
#[cfg(not(spu))]
extern crate std;

pub mod adjoint;
mod buffer;
mod collective;
mod comm;
mod error;
mod ffi;
mod file;
mod immediate;
mod job;
#[cfg_attr(not(spu), path = "machine/host.rs")]
#[cfg_attr(spu, path = "machine/spe.rs")]
mod machine;
mod peer;
mod persistent;
mod plain;
mod point_to_point;
mod reduce;
mod requests;
mod scope;
#[cfg(not(spu))]
mod testing;
mod topology;
mod window;

pub use buffer::Buffer;
pub use comm::Comm;
pub use error::{Error, ErrorKind, Result};
pub use file::{Access, File};
pub use job::run;
pub use moc_derive::Plain;
pub use peer::{Any, Destination, Source, Status, Tag};
pub use persistent::Persistent;
pub use plain::Plain;
pub use reduce::{Max, Min, Operator, Predefined, Product, Sum};
pub use scope::{Request, Scope};
#[cfg(not(spu))]
pub use testing::test;
pub use topology::{Grid, Topology};
pub use window::{Epoch, Window};

/// Prints a line as `std`'s macro does, in a `#![no_std]` program and on an SPE too.
///
/// ```
/// moc::println!("{:.2}", 1.0 / 3.0);
/// ```
#[macro_export]
macro_rules! println {
    () => { $crate::println!("") };
    ($($argument:tt)*) => { $crate::__private::print_line(::core::format_args!($($argument)*)) };
}

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::machine::print_line;
    pub use crate::plain::{Fields, Shape};
}
