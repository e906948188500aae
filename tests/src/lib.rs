//! The harness of the tests that build and run whole programs, as a user would.
//!
//! It builds MOC with `make`, compiles C programs with `mpicc` and `moc cc`, and runs
//! them in each [`Layout`]. A failure prints the command that replays it.

mod build;
mod engines;
mod layout;
mod running;

pub use build::{command, compiled, moc, native, root, spu, target, wrapper};
pub use engines::engines_agree;
pub use layout::{FAKE_SPUFS, Layout};
pub use running::{Outcome, Run, Running};
