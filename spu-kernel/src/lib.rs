//! What runs on an SPE under a program: start-up, C library and MFC fabric.
//!
//! This crate is internal to MOC: its interface may change in any release.
