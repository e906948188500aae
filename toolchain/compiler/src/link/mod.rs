//! The linker: objects and archives in, one executable out.
//!
//! A local store is small, so a program gets only the sections that it can reach from its entry
//! point. There are four steps, a file each: choose the objects and bind names to definitions
//! (`resolve`), find what is reachable (`reach`), give it addresses (`layout`), and copy it out
//! with its relocations applied (`emit`). The large model adds a step before the third (`far`).

mod emit;
mod error;
mod far;
mod layout;
mod reach;
mod resolve;

pub use error::{LinkError, Reference};

use crate::codegen::Model;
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
    pub model: Model,
    pub sizes: Sizes,
}

/// How the large model divides the local store, in bytes, where the linker is not to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sizes {
    pub cache: Option<u32>,
    /// If it is given, every function that can be an overlay is one.
    pub overlays: Option<u32>,
    pub stack: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: "_start".to_owned(),
            keep: Vec::new(),
            model: Model::Small,
            sizes: Sizes::default(),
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
    let is_large = options.model == Model::Large;
    let loader = is_large.then(|| far::LOADER.to_owned());
    let roots = || {
        [&options.entry]
            .into_iter()
            .chain(&options.keep)
            .chain(&loader)
    };
    let program = resolve::Program::gather(objects, archives, roots())?;
    let live = reach::live_sections(&program, roots())?;
    let plan = is_large.then(|| far::Plan::new(&program, &live, &options.sizes));
    let layout = layout::Layout::new(&program, &live, plan.transpose()?.unwrap_or_default())?;
    emit::executable(&program, &layout, &options.entry)
}
