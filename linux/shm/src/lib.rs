//! The fabrics of ranks that are Linux processes: [`native`] between those of one host, over shared
//! memory, and [`hosts`] for a job of several, over links to the host's bridge.
//!
//! Each folder uses only those above it in this table.
//!
//! | Folder | Job |
//! |---|---|
//! | `shim` | atomics, shared memory and system calls; the tests put loom in their place |
//! | `wait` | sleeping and waking, deadlock detection, and the lock of a rank's threads |
//! | `transfer` | copying a payload straight from one process to another |
//! | `pair` | what two ranks share besides their channels: fastbox, bounce and pipeline buffers |
//! | `segment` | where the segments lie in the job's file, and how they are mapped |
//! | [`native`], [`hosts`] | the fabrics |
//! | `model` | the loom models of all the above; see `docs/loom.md` |
//!
//! This crate is internal to MOC: its interface may change in any release.

pub mod hosts;
#[cfg(test)]
mod model;
pub mod native;
mod pair;
mod segment;
#[cfg_attr(test, path = "model/shim/mod.rs")]
mod shim;
mod transfer;
pub mod tunables;
mod wait;
