//! Datatypes.

mod arrays;
mod constructors;
mod lifetime;
pub mod lookup;
mod queries;
pub mod structure;
