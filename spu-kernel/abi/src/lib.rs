//! What an SPE's program and its host must agree on: the assisted calls, the steps by which a rank
//! joins its job, the registers that a trace is made from, and the version of it all.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]
#![forbid(unsafe_code)]

pub mod assist;
pub mod cell;
pub mod large;
pub mod trace;
