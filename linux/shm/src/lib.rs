//! The fabrics of ranks that are Linux processes: [`native`] between those of one host, over shared
//! memory, and [`hosts`] for a job of several, over links to the host's bridge.
//!
//! This crate is internal to MOC: its interface may change in any release.

pub mod hosts;
pub mod native;
