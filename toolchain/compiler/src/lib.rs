//! LLVM IR to SPU objects, and the linker.
//!
//! This crate is internal to MOC: its interface may change in any release.

pub mod assemble;
pub mod codegen;
pub mod driver;
pub mod legalize;
pub mod link;
pub mod object;

pub mod ir;
#[path = "../../../spu-kernel/abi/src/large.rs"]
pub mod large;
