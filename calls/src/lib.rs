//! The table of MPI and MOC calls.
//!
//! This crate is internal to MOC: its interface may change in any release.
