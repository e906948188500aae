//! The bodies that deal in C's pointers and functions. Their arguments have been checked.

mod callbacks;
mod dynamic;
mod fortran;
mod memory;
mod packing;
mod process;
mod sessions;
mod statuses;
mod tools;
