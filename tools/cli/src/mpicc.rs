//! `mpicc` and `mpicxx`: the host's compiler, with MOC's headers and library.
//!
//! Build systems learn the flags from `-show`, so it prints exactly the
//! command that would run.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

pub const LIBRARY: &str = "libmpi_abi.so.1";

/// Flags with which the compiler stops before linking.
const NO_LINK: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

/// For help and completion only.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Options and files for the compiler
    #[arg(value_name = "ARGS", value_hint = clap::ValueHint::FilePath, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Language {
    pub fn help(self) -> String {
        let (variable, default) = self.compiler();
        let (name, source) = match self {
            Self::C => ("mpicc", "ring.c"),
            Self::Cxx => ("mpicxx", "ring.cpp"),
        };
        format!(
            "Environment:\n  {variable}     the compiler to run (default: {default})\n\n\
             Examples:\n  {name} -O2 {source} -o ring\n  \
             {name} -show     print the command, with MOC's flags, and run nothing"
        )
    }

    /// The variable that chooses the compiler, and its default. `CC` is not
    /// read, since builds set it to `mpicc`.
    fn compiler(self) -> (&'static str, &'static str) {
        match self {
            Self::C => ("MOC_CC", "cc"),
            Self::Cxx => ("MOC_CXX", "c++"),
        }
    }
}

/// Where the headers and the library are.
pub struct Installation {
    include: PathBuf,
    pub lib: PathBuf,
}

impl Installation {
    /// Looks beside this binary, so that an installation can be moved.
    pub fn find() -> Result<Self> {
        let binary = env::current_exe().context("cannot find MOC's own binary")?;
        let bin = binary.parent().unwrap_or(Path::new("/"));
        let prefix = bin.parent().unwrap_or(bin);
        if bin.join(LIBRARY).exists() {
            let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../api/c");
            Ok(Self {
                include: sources.join("include"),
                lib: bin.into(),
            })
        } else if prefix.join("lib").join(LIBRARY).exists() {
            Ok(Self {
                include: prefix.join("include"),
                lib: prefix.join("lib"),
            })
        } else {
            bail!(
                "native programs need {LIBRARY}, which is in neither {} nor {}. `cargo install` \
                 leaves it out: to get it, clone MOC's repository and run `make install PREFIX={}`",
                bin.display(),
                prefix.join("lib").display(),
                quoted(prefix.as_os_str())
            )
        }
    }
}

pub fn main(language: Language, words: Vec<OsString>) -> Result<ExitCode> {
    let (show, words): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word == "-show");
    let (variable, default) = language.compiler();
    let chosen = env::var(variable).unwrap_or_default();
    let mut compiler = chosen.split_whitespace();
    let mut command = Command::new(compiler.next().unwrap_or(default));
    command.args(compiler);

    let Installation { include, lib } = Installation::find()?;
    command.arg(joined("-I", &include)).args(&words);
    if links(&words) || !show.is_empty() && words.is_empty() {
        command
            .arg(joined("-L", &lib))
            .arg(joined("-Wl,-rpath,", &lib))
            .arg("-lmpi_abi");
    }

    if show.is_empty() {
        let program = command.get_program().display().to_string();
        return Err(command.exec()).with_context(|| {
            format!("cannot run the compiler `{program}` ({variable} names another)")
        });
    }
    let line = std::iter::once(command.get_program()).chain(command.get_args());
    writeln!(
        io::stdout(),
        "{}",
        line.map(quoted).collect::<Vec<_>>().join(" ")
    )?;
    Ok(ExitCode::SUCCESS)
}

/// Whether the compiler will link. Alone, `-v` only asks for its version.
fn links(words: &[OsString]) -> bool {
    words.iter().any(|word| word != "-v")
        && !words
            .iter()
            .any(|word| NO_LINK.iter().any(|flag| word == flag))
}

fn joined(flag: &str, path: &Path) -> OsString {
    let mut word = OsString::from(flag);
    word.push(path);
    word
}

/// The word as a shell would need it.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let plain = |c: char| c.is_alphanumeric() || "-_+=/.,:@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
