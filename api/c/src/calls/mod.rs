//! The bodies that deal in C's pointers and functions. Their arguments have been checked.

mod callbacks;
mod fortran;
mod dynamic;
mod memory;
mod packing;
mod process;
mod sessions;
mod statuses;
mod tools;
