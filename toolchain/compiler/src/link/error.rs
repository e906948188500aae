//! What can go wrong in a link, worded for the person who asked for it.

use std::fmt;

use moc_isa::LOCAL_STORE_SIZE;

use super::MINIMUM_STACK;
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
            self.symbol, self.user, self.file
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
    #[error("`{symbol}` is defined twice: in {first} and in {second}")]
    Duplicate {
        symbol: String,
        first: String,
        second: String,
    },
    #[error(
        "the program is {excess} bytes too large for the local store of {LOCAL_STORE_SIZE}: it has \
         {code} bytes of code and {data} of data, and needs at least {MINIMUM_STACK} of stack{}",
        largest_parts(largest)
    )]
    TooLarge {
        excess: u64,
        code: u64,
        data: u64,
        /// The names and sizes of the largest functions and variables.
        largest: Vec<(String, u32)>,
    },
    #[error("cannot reach {reference}: {cause}")]
    Relocation {
        reference: Reference,
        cause: RelocationError,
    },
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
        .map(|(name, size)| format!("`{name}` {size}"))
        .collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!(" (largest: {})", parts.join(", "))
    }
}
