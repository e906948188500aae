//! The calls of one-sided communication. [`rma`](super::rma) has the mechanism.

mod constructors;
mod epochs;
pub mod fast_path;
pub mod operations;
mod queries;
