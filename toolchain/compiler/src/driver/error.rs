//! Why a build stops, worded for the person who asked for it.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::rust::RustError;
use crate::link::LinkError;
use crate::object::ReadError;
use crate::{assemble, ir};

/// Each message is complete, and names its own cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot run `{program}`, which compiles C for the SPE: {cause}. Install clang 19 (on \
         Debian: apt-get install clang-19), or name another clang in MOC_CLANG"
    )]
    NoClang { program: String, cause: io::Error },
    #[error(
        "`{0}` is too old to compile for the SPE. Install clang 19 (on Debian: apt-get install \
         clang-19), or name another clang in MOC_CLANG"
    )]
    OldClang(String),
    #[error(
        "cannot compile {}, and clang has no C++ headers: install libc++ 19 (on Debian: apt-get \
         install libc++-19-dev)", .0.display()
    )]
    NoCxxHeaders(PathBuf),
    #[error(
        "{large} has -mcmodel=large, and {small} does not: compile all of a program in one model"
    )]
    MixedModels { large: String, small: String },
    #[error("-mcache-size, -moverlay-size and -mstack-size need -mcmodel=large")]
    SizesInSmallModel,
    /// Clang has printed its own diagnostics.
    #[error("cannot compile {}{}", path.display(),
        if status.code() == Some(1) { String::new() } else { format!(": clang ended with {status}") })]
    Rejected { path: PathBuf, status: ExitStatus },
    #[error("{}: {cause}", path.display())]
    Compile { path: PathBuf, cause: ir::Error },
    #[error(transparent)]
    Assemble(#[from] assemble::Error),
    #[error(transparent)]
    Rust(#[from] RustError),
    #[error("{file}: {cause}")]
    Unreadable { file: String, cause: ReadError },
    #[error("cannot find {0} in any directory that -L names")]
    NoLibrary(String),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error("{} is both an input and the output", .0.display())]
    OverwritesInput(PathBuf),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(super) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }

    pub(super) fn unreadable(file: &str) -> impl FnOnce(ReadError) -> Self {
        |cause| Self::Unreadable {
            file: file.to_owned(),
            cause,
        }
    }
}
