//! What an SPE's program and its host must agree on: the assisted calls, the steps by which a rank
//! joins its job, and the version of both.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![no_std]
#![forbid(unsafe_code)]

pub mod assist;
pub mod cell;
