//! The host's part in MPI: as the PPU's rank, or as the gateway of a Cell among several hosts.

pub mod convert;
pub mod gateway;
mod mover;
pub mod ppu;
mod proxy;
mod service_thread;
