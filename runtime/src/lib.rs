//! The message-passing protocol and its semantics, for any machine.
//!
//! This crate is internal to MOC: its interface may change in any release.

pub mod assist;
pub mod element;
pub mod long_double;
pub mod operator;
