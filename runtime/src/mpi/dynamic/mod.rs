//! Dynamic processes: ports and names, spawning, and intercommunicators between jobs.
//!
//! The leaders of two groups meet on a stream of the machine's, and swap their members' names there. Each
//! rank then makes the others [peers](crate::fabric::capability::ExternalRanks) on its own fabric, so their
//! messages go as a job's do. SPEs that a rank spawns are different: it moves to their fabric, as their PPU.

mod link;
mod ports;
mod spawn;
mod spes;

pub use spawn::Program;
