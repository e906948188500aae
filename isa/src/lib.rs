//! The SPU instruction set: one table, and the tools that read it.
//!
//! This crate is internal to MOC: its interface may change in any release.
