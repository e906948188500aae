//! The files that are made from the tables and checked in.

mod headers;
mod manual;

pub use headers::{moc_h, mpi_h};
pub use manual::call_list;
