//! The linker: objects and archives in, one executable out.
//!
//! A local store is small, so a program gets only the sections that it can reach from its entry
//! point. There are four steps, a file each: choose the objects and bind names to definitions
//! (`resolve`), find what is reachable (`reach`), give it addresses (`layout`), and copy it out
//! with its relocations applied (`emit`).

mod emit;
mod error;
mod layout;
mod reach;
mod resolve;

pub use error::{LinkError, Reference};

use crate::object::{Archive, Executable, Module};

/// The least stack that a program must leave room for. Start-up puts the arguments there, and a
/// call of the C library or of MPI takes some hundreds of bytes.
pub const MINIMUM_STACK: u32 = 4096;

/// What a command line can change about a link.
#[derive(Clone, Debug)]
pub struct Options {
    /// The symbol at which the program starts.
    pub entry: String,
    /// Symbols to link even if nothing refers to them.
    pub keep: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: "_start".to_owned(),
            keep: Vec::new(),
        }
    }
}

/// Links all of `objects`, and the members of `archives` that they need.
///
/// Any archive may satisfy any other's references; where several define a name, the first wins.
pub fn link(
    objects: Vec<Module>,
    archives: Vec<Archive>,
    options: &Options,
) -> Result<Executable, LinkError> {
    let roots = || std::iter::once(&options.entry).chain(&options.keep);
    let program = resolve::Program::gather(objects, archives, roots())?;
    let live = reach::live_sections(&program, roots())?;
    let layout = layout::Layout::new(&program, &live)?;
    emit::executable(&program, &layout, &options.entry)
}
