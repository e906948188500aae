//! The PPU's side of a Cell: it loads the SPEs, serves their calls and reports how they end.
//!
//! [`Machine`] is the seam between the hardware, simulated or real, and everything else here.
//! [`CellJob`] runs a [`CellSpec`] on one.

mod assist;
mod attendant;
mod console;
mod deadlock;
mod diagnosis;
mod error;
pub mod gateway;
mod interrupt;
mod job;
mod join;
mod loader;
pub mod machine;
mod mover;
pub mod open;
mod ppu;
mod profile;
mod progress;
mod report;
mod shadow;
mod simulator;
mod spec;
mod spufs;
mod trace;

pub use error::CellError;
pub use job::CellJob;
pub use machine::Machine;
pub use ppu::PpuFabric;
pub use report::{PpuCounts, TransferCounts};
pub use simulator::SimulatedCell;
pub use spec::{CellSpec, SpeSpec};
pub use spufs::SpufsError;
