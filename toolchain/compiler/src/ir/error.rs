//! Why a module cannot be compiled, and where.

use std::fmt;

/// The result of reading or lowering IR.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Malformed IR, or a construct that the SPU back end cannot compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    /// The function or variable, with the word for its kind.
    owner: Option<(&'static str, String)>,
    line: Option<u32>,
}

impl Error {
    /// An error whose place is not known yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            owner: None,
            line: None,
        }
    }

    /// An error in the named function.
    pub fn in_function(name: &str, message: impl Into<String>) -> Self {
        Self::new(message).within("function", name)
    }

    /// Valid IR that has no meaning on an SPU, or none in this compiler.
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(format!("cannot compile {what} for the SPU"))
    }

    /// Names the function or variable, unless one is named already.
    pub fn within(mut self, kind: &'static str, name: &str) -> Self {
        self.owner.get_or_insert_with(|| (kind, name.to_owned()));
        self
    }

    /// Names the line of the IR text, unless one is named already.
    pub fn at_line(mut self, line: u32) -> Self {
        self.line.get_or_insert(line);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((kind, name)) = &self.owner {
            write!(f, "in {kind} `{name}`: ")?;
        }
        f.write_str(&self.message)?;
        match self.line {
            Some(line) => write!(f, " (line {line} of the LLVM IR)"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
