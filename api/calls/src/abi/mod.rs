//! The types and constants of the MPI 5.0 standard ABI.
//!
//! Each constant is written once and becomes both a Rust constant of the same name and a row that
//! the headers are made from. The values are the standard's and may never change.

mod callbacks;
mod datatypes;
mod errors;
mod handles;
mod integers;

pub use callbacks::*;
pub use datatypes::*;
pub use errors::*;
pub use handles::*;
pub use integers::*;
