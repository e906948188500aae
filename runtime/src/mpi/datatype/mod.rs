//! Datatypes.

mod arrays;
mod constructors;
mod lifetime;
mod lookup;
mod queries;
