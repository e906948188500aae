//! What can go wrong in a link, worded for the person who asked for it.

use std::fmt;

use moc_isa::LOCAL_STORE_SIZE;

use super::MINIMUM_STACK;
use crate::codegen::LARGE_MODEL_ADVICE;
use crate::object::RelocationError;

/// A use of a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub symbol: String,
    /// The function, variable or section that uses it.
    pub user: String,
    pub file: String,
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "`{}`, used by {} in {}",
            demangled(&self.symbol),
            demangled(&self.user),
            self.file
        )
    }
}

/// Why there is no executable.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{}", undefined(.0))]
    Undefined(Vec<Reference>),
    #[error("the entry point `{0}` is not defined")]
    NoEntry(String),
    #[error("`{}` is defined twice: in {first} and in {second}", demangled(symbol))]
    Duplicate {
        symbol: String,
        first: String,
        second: String,
    },
    #[error(
        "the program is {excess} bytes too large for the local store of {LOCAL_STORE_SIZE}: it has \
         {code} bytes of code and {data} of data, and needs at least {MINIMUM_STACK} of stack{}{}",
        largest_parts(largest),
        if *is_large { String::new() } else { format!("; {LARGE_MODEL_ADVICE}") }
    )]
    TooLarge {
        excess: u64,
        code: u64,
        data: u64,
        /// The names and sizes of the largest functions and variables.
        largest: Vec<(String, u32)>,
        is_large: bool,
    },
    #[error(
        "`{}` takes {size} bytes, and the local store has {room} left for a function beside the \
         cache, the stack and what cannot leave it; -Os, -fno-inline and a smaller -mstack-size may help",
        demangled(function)
    )]
    NoRoomForOverlay {
        function: String,
        size: u32,
        room: u32,
    },
    #[error("the program's variables take more than the 4 GiB that a pointer can reach")]
    BeyondPointers,
    #[error("cannot reach {reference}: {cause}")]
    Relocation {
        reference: Reference,
        cause: RelocationError,
    },
}

/// A name as C++ spells it, if it is one of C++.
fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name)
        .ok()
        .filter(|_| name.starts_with("_Z"));
    let text = symbol.and_then(|it| it.demangle(&Default::default()).ok());
    text.unwrap_or_else(|| name.to_owned())
}

fn undefined(references: &[Reference]) -> String {
    match references {
        [only] if only.symbol == "main" => "the program has no `main` function".to_owned(),
        [only] => format!("undefined symbol {only}"),
        _ => {
            let lines: Vec<_> = references
                .iter()
                .map(|each| format!("\n  {each}"))
                .collect();
            format!("undefined symbols:{}", lines.concat())
        }
    }
}

fn largest_parts(parts: &[(String, u32)]) -> String {
    let parts: Vec<_> = parts
        .iter()
        .map(|(name, size)| format!("`{}` {size}", demangled(name)))
        .collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!(" (largest: {})", parts.join(", "))
    }
}
