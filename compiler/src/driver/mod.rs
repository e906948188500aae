//! The compiler driver: from the files and flags of a command line to objects and executables.

pub mod rust;
