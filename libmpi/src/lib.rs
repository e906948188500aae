//! The C interface bound to the host's fabrics.
//!
//! This crate is internal to MOC: its interface may change in any release.
