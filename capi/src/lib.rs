//! The C interface: MOC_*, MPI_* and PMPI_*.
//!
//! This crate is internal to MOC: its interface may change in any release.
