//! The compiler's intermediate forms.
//!
//! [`parse`] reads the text that clang and rustc write into [`llvm`], which keeps only what the
//! back end needs. The legaliser turns that into [`legal`].

pub mod cfg;
mod display;
mod error;
mod index;
pub mod legal;
pub mod llvm;
mod parse;
mod types;

pub use error::{Error, Result};
pub use index::{Id, Table};
pub use parse::{parse, parse_native};
pub use types::{StructType, Type};
