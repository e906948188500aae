//! How the jobs of one host find each other: ports, the names of services, and spawning.
//!
//! A port and a published name are each a Unix socket in the abstract namespace. No network reaches one, it
//! leaves no file, and it ends with its process. Both ends check that the other is the same user's.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod link;
pub mod names;
pub mod ports;
mod socket;
pub mod spawn;

pub use link::Link;
