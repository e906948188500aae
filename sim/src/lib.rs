//! A cycle-level simulator of the Cell's SPEs, their DMA and the bus between them.
//!
//! A [`Simulator`] is driven from where the PPU stands: it loads and starts SPEs, reaches into
//! their local stores, and waits for them. `docs/simulator.md` describes the model.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![deny(unsafe_code)]

mod address_space;
mod agenda;
mod bus;
mod chaos;
mod engine;
mod fault;
mod listing;
mod memory;
mod mfc;
mod observe;
mod program;
mod simulator;
mod spe;
mod spec;
mod spu;
mod stats;
mod units;

pub use address_space::{AddressSpace, Line};
pub use engine::{Engine, UnknownEngine};
pub use fault::{DmaError, Fault, ProxyError, StackOverflow};
pub use listing::{Disassembly, Timing};
pub use memory::Unmapped;
pub use mfc::command::{Command, opcode};
pub use observe::{Call, Deed, EndedCommand, Finding, Observation, Watchpoint};
pub use program::{ElfError, Function, Program};
pub use simulator::{Options, Simulator, Wake};
pub use spe::{Signal, SignalMode, State};
pub use spec::{MachineSpec, Provenance, SpecError};
pub use stats::{
    Bucket, Buckets, BusStats, CommandStats, DmaStats, FunctionStats, SpeStats, Stats, StoreStats,
};
pub use units::{Cycles, EffAddr, LsAddr, SpeId};
