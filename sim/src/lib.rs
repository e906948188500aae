//! A cycle-level simulator of the Cell's SPEs.
//!
//! This crate is internal to MOC: its interface may change in any release.
