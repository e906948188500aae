//! The Cell's host: it loads the SPEs, serves their calls and reports how they end.
//!
//! [`Machine`] is the seam between the hardware, simulated or real, and everything else here.
//! [`CellJob`] runs a [`CellSpec`] on one, and [`PpuFabric`] makes the process a rank of that job.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod assist;
mod error;
mod job;
pub mod libspe;
pub mod machine;
mod observe;
mod rank;

pub use error::CellError;
pub use job::CellJob;
pub use machine::simulator::SimulatedCell;
pub use machine::spufs::SpufsError;
pub use machine::{Machine, open};
pub use moc_launch::{CellSpec, SpeSpec};
pub use observe::report::{PpuCounts, TransferCounts};
pub use rank::gateway;
pub use rank::ppu::PpuFabric;
