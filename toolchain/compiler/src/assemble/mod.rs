//! The assembler, for the syntax of GNU `as`.
//!
//! Every instruction has one size, so the text is simply assembled several times: each pass takes
//! the value of a forward reference from the pass before. Whatever decides the layout, such as the
//! size of `.space`, must be known in the first pass, so no label ever moves.

mod cursor;
mod data;
mod directive;
mod expand;
mod expression;
pub(crate) mod inline;
mod instruction;
mod macros;
mod source;
mod symbols;
mod unit;

use std::fmt;
use std::path::PathBuf;

use expand::Expander;
use source::Location;
use symbols::Symbols;
use unit::Unit;

use crate::object::Object;

/// Each pass resolves one more link in a chain of forward definitions.
const MAX_PASSES: usize = 16;

/// The first mistake in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    pub line: u32,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

impl std::error::Error for Error {}

/// A result whose error is a message that has no place yet.
type Parsed<T> = Result<T, String>;

/// Assembles a text that comes from no file.
pub fn assemble(text: &str) -> Result<Object, Error> {
    assemble_file("<assembly>", text, &[])
}

/// Assembles `text`, the contents of `file`. `.include` and `.incbin` look in the current
/// directory, then in `include_dirs`.
pub fn assemble_file(file: &str, text: &str, include_dirs: &[PathBuf]) -> Result<Object, Error> {
    let statements = source::split(file, text);
    let mut symbols = Symbols::default();
    let mut unresolved: Option<Location> = None;
    for pass in 0..MAX_PASSES {
        let mut unit = Unit::new(symbols, include_dirs);
        unresolved = Expander::new(&mut unit).run(&statements)?;
        // A symbol may be made global after its use, so one pass is never enough.
        if unresolved.is_none() && pass > 0 {
            return Ok(unit.finish());
        }
        symbols = unit.symbols.next_pass();
    }
    let place = unresolved.expect("the last pass left a value unresolved");
    Err(place.error("a symbol here is defined in terms of itself"))
}
