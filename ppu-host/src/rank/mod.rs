//! The host's part in MPI: as the PPU's rank, or as the gateway of a Cell among several hosts.

mod attendant;
pub mod convert;
pub mod gateway;
mod mover;
pub mod ppu;
mod shadow;
