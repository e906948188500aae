//! Moving a payload with one copy, in which its sender may take part.

mod copy_request;
mod pieces;
pub mod single_copy;

pub use copy_request::{CopyRequest, Outcome, Span};
pub use pieces::{Copies, Direction};
