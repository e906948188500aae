//! The host's side of a job: its memory, its ranks and its SPEs.
//!
//! This crate is internal to MOC: its interface may change in any release.

pub mod cell;
pub mod diagnosis;
pub mod hosts;
pub mod launch;
pub mod native;

pub mod convert;
