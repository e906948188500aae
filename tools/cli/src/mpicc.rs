//! `mpicc`, `mpicxx` and `mpifort`: the host's compiler, with MOC's headers and library.
//!
//! Build systems learn the flags by the queries of Open MPI's wrappers or of MPICH's, so those are
//! answered from exactly the command that would run.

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
    Fortran,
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
    /// The language of the wrapper that has this name.
    pub fn of(name: &str) -> Option<Self> {
        match name {
            "mpicc" => Some(Self::C),
            "mpicxx" | "mpic++" | "mpiCC" => Some(Self::Cxx),
            "mpifort" | "mpif90" | "mpif77" => Some(Self::Fortran),
            _ => None,
        }
    }

    pub fn help(self) -> String {
        let (kinds, default) = self.compiler();
        let (name, source) = match self {
            Self::C => ("mpicc", "ring.c"),
            Self::Cxx => ("mpicxx", "ring.cpp"),
            Self::Fortran => ("mpifort", "ring.f90"),
        };
        format!(
            "Environment:\n  MOC_{0}     the compiler to run (default: {default}); also OMPI_{0} \
             and MPICH_{0}\n\n\
             Examples:\n  {name} -O2 {source} -o ring\n  \
             {name} -show     print the command, with MOC's flags, and run nothing",
            kinds[0]
        )
    }

    /// What makefiles call its compiler, and the default. `CC` itself is not read, since builds set
    /// it to `mpicc`.
    fn compiler(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::C => (&["CC"], "cc"),
            Self::Cxx => (&["CXX"], "c++"),
            Self::Fortran => (&["FC", "F90", "F77"], "gfortran"),
        }
    }

    /// The compiler's command, and what has chosen it or could. It takes MPICH's `-cc=COMPILER` and
    /// its like out of the words.
    fn choose_compiler(self, words: &mut Vec<OsString>) -> (String, String) {
        let (kinds, default) = self.compiler();
        let option = |word: &OsString| {
            let (name, value) = word.to_str()?.split_once('=')?;
            let is_ours = |kind: &&str| name.strip_prefix('-') == Some(&kind.to_lowercase());
            (kinds.iter().any(is_ours)).then(|| (value.to_owned(), name.to_owned()))
        };
        let by_option = words.iter().rev().find_map(option);
        words.retain(|word| option(word).is_none());
        let variables = (["MOC", "OMPI", "MPICH"].iter())
            .flat_map(|prefix| kinds.iter().map(move |kind| format!("{prefix}_{kind}")));
        let by_variables = variables.filter_map(|name| Some((env::var(&name).ok()?, name)));
        (by_option.into_iter().chain(by_variables))
            .find(|it| !it.0.trim().is_empty())
            .unwrap_or_else(|| (default.into(), format!("MOC_{}", kinds[0])))
    }
}

/// What a build system asks, in place of having the compiler run.
#[derive(Clone, Copy, PartialEq)]
enum Query {
    Command,
    /// The command for a step, whatever the other words say.
    CompileCommand,
    LinkCommand,
    Compiler,
    CompileFlags,
    LinkFlags,
    IncludeDirectories,
    LibraryDirectories,
    Libraries,
    Version,
}

impl Query {
    fn of(word: &OsStr) -> Option<Self> {
        let name = word.to_str()?.strip_prefix('-')?.trim_start_matches('-');
        Some(match name {
            "show" | "showme" => Self::Command,
            "compile-info" | "compile_info" => Self::CompileCommand,
            "link-info" | "link_info" => Self::LinkCommand,
            "showme:command" => Self::Compiler,
            "showme:compile" | "show-compile-info" => Self::CompileFlags,
            "showme:link" | "show-link-info" => Self::LinkFlags,
            "showme:incdirs" => Self::IncludeDirectories,
            "showme:libdirs" => Self::LibraryDirectories,
            "showme:libs" => Self::Libraries,
            "showme:version" => Self::Version,
            _ => return None,
        })
    }
}

/// Where the headers and the library are.
pub struct Installation {
    include: PathBuf,
    /// That of `mpif.h` and the modules.
    fortran_include: PathBuf,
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
                fortran_include: bin.join("bindings"),
                lib: bin.into(),
            })
        } else if prefix.join("lib").join(LIBRARY).exists() {
            Ok(Self {
                include: prefix.join("include"),
                fortran_include: prefix.join("include"),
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

pub fn main(language: Language, mut words: Vec<OsString>) -> Result<ExitCode> {
    let query = words.iter().find_map(|word| Query::of(word));
    words.retain(|word| Query::of(word).is_none());
    let (compiler, chooser) = language.choose_compiler(&mut words);
    let is_gfortran = compiler.contains("gfortran");
    let compiler: Vec<OsString> = compiler.split_whitespace().map(Into::into).collect();

    let installation = Installation::find()?;
    let (include, libraries) = match language {
        Language::Fortran => (
            installation.fortran_include,
            &["mpifort_abi", "mpi_abi"][..],
        ),
        _ => (installation.include, &["mpi_abi"][..]),
    };
    let mut compiling = vec![joined("-I", &include)];
    // With `mpif.h`, a file passes buffers of several types to one procedure.
    compiling.extend(is_gfortran.then(|| "-fallow-argument-mismatch".into()));
    let mut linking = ["-L", "-Wl,-rpath,"]
        .map(|it| joined(it, &installation.lib))
        .to_vec();
    linking.extend(libraries.iter().map(|name| format!("-l{name}").into()));

    let is_linking = match query {
        Some(Query::CompileCommand) => false,
        Some(Query::LinkCommand) => true,
        _ => links(&words) || query.is_some() && words.is_empty(),
    };
    let last = if is_linking { &linking[..] } else { &[] };
    let command = [&compiler, &compiling, &words, last].concat();
    let answer = match query {
        None => {
            let error = Command::new(&command[0]).args(&command[1..]).exec();
            let program = command[0].display();
            return Err(error).with_context(|| {
                format!("cannot run the compiler `{program}` ({chooser} names another)")
            });
        }
        Some(Query::Command | Query::CompileCommand | Query::LinkCommand) => command,
        Some(Query::Compiler) => compiler,
        Some(Query::CompileFlags) => compiling,
        Some(Query::LinkFlags) => linking,
        Some(Query::IncludeDirectories) => vec![include.into()],
        Some(Query::LibraryDirectories) => vec![installation.lib.into()],
        Some(Query::Libraries) => libraries.iter().map(Into::into).collect(),
        Some(Query::Version) => vec!["MOC".into(), env!("CARGO_PKG_VERSION").into()],
    };
    let answer: Vec<_> = answer.iter().map(|word| quoted(word)).collect();
    writeln!(io::stdout(), "{}", answer.join(" "))?;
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
