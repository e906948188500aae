//! The SPU instruction set: one table, and the tools that read it.
//!
//! This crate is internal to MOC: its interface may change in any release.

#![forbid(unsafe_code)]

mod channel;
mod disassemble;
mod format;
mod instruction;
mod table;

pub use channel::{Channel, Direction};
pub use disassemble::Placed;
pub use format::{Class, Field, Format, Immediate, Operand, Pipe, Spec};
pub use instruction::{EncodeError, Features, Instruction, Reg};
pub use table::Op;

/// The size of an SPE's local store, in bytes. Addresses wrap around it.
pub const LOCAL_STORE_SIZE: u32 = 256 * 1024;
