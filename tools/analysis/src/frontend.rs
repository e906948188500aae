//! C to LLVM IR, unoptimised, so that each call of the source is one call of the IR.
//!
//! A file is compiled for this computer. If any file needs an SPE or asks whether it has one, the
//! files are compiled for SPEs too, since a job may hold ranks of both kinds.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use moc_compiler::driver::{self, clang};
use moc_compiler::ir::{self, llvm::Module};

use crate::location::Locations;

/// An `omp.h`: clang may be installed without its own, and cannot read GCC's.
pub const OMP_H: &str = include_str!("omp.h");

/// Why a program cannot be analysed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is no C source: its name does not end in .c", .0.display())]
    NotC(PathBuf),
    #[error("cannot compile {}:\n{}", path.display(), diagnostics.trim_end())]
    Rejected { path: PathBuf, diagnostics: String },
    #[error("{}: {cause}", path.display())]
    Ir { path: PathBuf, cause: ir::Error },
    #[error(transparent)]
    Clang(#[from] driver::Error),
}

/// The files of a job, and how to compile them.
pub struct Sources<'a> {
    pub files: &'a [PathBuf],
    /// Flags for clang, such as `-I` and `-D`.
    pub flags: &'a [OsString],
    /// The directory of `mpi.h`, `moc.h` and [`OMP_H`].
    pub mpi_headers: &'a Path,
    /// The directory of all system headers of an SPE.
    pub spe_headers: &'a Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Native,
    Spe,
}

impl Target {
    pub fn pointer_size(self) -> i64 {
        match self {
            Self::Native => size_of::<usize>() as i64,
            Self::Spe => 4,
        }
    }
}

/// One file, compiled for one target.
pub struct Unit {
    pub target: Target,
    pub module: Module,
    pub locations: Locations,
    /// The functions that system headers declare, among some other words.
    pub system_words: HashSet<String>,
    asks_for_spe: bool,
}

/// Older programs compile with these, which clang has made errors.
const LENIENCE: [&str; 6] = [
    "-w",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-return-mismatch",
    "-Wno-incompatible-function-pointer-types",
];

const USUAL_HEADERS: [&str; 7] = [
    "ctype.h", "math.h", "stdio.h", "stdlib.h", "string.h", "time.h", "unistd.h",
];

impl Sources<'_> {
    pub(crate) fn compile(&self) -> Result<Vec<Unit>, Error> {
        for path in self.files {
            let path = path.clone();
            match fs::File::open(&path) {
                Err(cause) => return Err(Error::Unreadable { path, cause }),
                Ok(_) if path.extension().is_none_or(|it| it != "c") => {
                    return Err(Error::NotC(path));
                }
                Ok(_) => {}
            }
        }
        let native: Vec<_> = self
            .files
            .iter()
            .map(|it| self.unit(it, Target::Native))
            .collect();
        let has_spes = native
            .iter()
            .any(|it| it.as_ref().map_or(true, |it| it.asks_for_spe));
        let mut units = Vec::new();
        for (path, native) in self.files.iter().zip(native) {
            match (native, has_spes.then(|| self.unit(path, Target::Spe))) {
                (Err(native), Some(Err(spe))) => return Err(self.more_telling(native, spe)),
                (Err(error @ Error::Ir { .. }), _) | (_, Some(Err(error @ Error::Ir { .. }))) => {
                    return Err(error);
                }
                (native, spe) => units.extend(native.into_iter().chain(spe.into_iter().flatten())),
            }
        }
        // An older program calls the C library without including its headers.
        let mut flags = Vec::from(["-E", "-xc"]);
        flags.extend(USUAL_HEADERS.iter().flat_map(|&name| ["-include", name]));
        let usual = self.clang(Path::new("/dev/null"), Target::Native, &flags);
        let usual = system_words(&usual.unwrap_or_default());
        units
            .iter_mut()
            .for_each(|it| it.system_words.extend(usual.iter().cloned()));
        Ok(units)
    }

    /// A file that includes an SPE's header was not meant for this computer.
    fn more_telling(&self, native: Error, spe: Error) -> Error {
        let text = native.to_string();
        let missing = text.split_once("' file not found");
        let header = missing.and_then(|(before, _)| before.rsplit('\'').next());
        match header.is_some_and(|name| self.spe_headers.join(name).exists()) {
            true => spe,
            false => native,
        }
    }

    fn unit(&self, path: &Path, target: Target) -> Result<Unit, Error> {
        let preprocessed = self.clang(path, target, &["-E"])?;
        let mut to_ir = vec![
            "-S",
            "-emit-llvm",
            "-O0",
            "-gline-tables-only",
            "-fdebug-compilation-dir=.",
        ];
        let mentions = |word| self.mentions(word, path, &preprocessed);
        // Without it, what only several threads can do would be missed.
        if target == Target::Native
            && (preprocessed.contains("#pragma omp ") || mentions("_OPENMP"))
        {
            to_ir.push("-fopenmp");
        }
        let text = self.clang(path, target, &to_ir)?;
        let module = match target {
            Target::Native => ir::parse_native(&text),
            Target::Spe => ir::parse(&text),
        };
        Ok(Unit {
            target,
            module: module.map_err(|cause| Error::Ir {
                path: path.into(),
                cause,
            })?,
            locations: Locations::new(&text),
            system_words: system_words(&preprocessed),
            asks_for_spe: mentions("__SPU__"),
        })
    }

    /// Whether the source, or a header of the program's own, has this word.
    fn mentions(&self, word: &str, source: &Path, preprocessed: &str) -> bool {
        let own = preprocessed.lines().filter_map(marker).filter(|it| !it.1);
        let mut files: HashSet<_> = own.map(|it| Path::new(it.0)).collect();
        files.retain(|it| !it.starts_with(self.mpi_headers));
        let mentions = |text: Vec<u8>| String::from_utf8_lossy(&text).contains(word);
        files
            .into_iter()
            .chain([source])
            .any(|it| fs::read(it).is_ok_and(mentions))
    }

    fn clang(&self, path: &Path, target: Target, action: &[&str]) -> Result<String, Error> {
        let mut command = match target {
            Target::Native => Command::new(clang::program()),
            Target::Spe => clang::Clang {
                include_dirs: &[self.spe_headers.into()],
                // An SPE's `main` has parameters of its own.
                flags: &["-ffreestanding".into()],
            }
            .command(),
        };
        // Before any `-I`, which may lead to the `mpi.h` of a library with other constants.
        command.arg("-I").arg(self.mpi_headers);
        command.args(self.flags).args(LENIENCE).args(action);
        command
            .args(["-o", "-", "--"])
            .arg(path)
            .stdin(Stdio::null());
        let output = command.output().map_err(|cause| driver::Error::NoClang {
            program: clang::program().display().to_string(),
            cause,
        })?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(Error::Rejected {
                path: path.into(),
                diagnostics: String::from_utf8_lossy(&output.stderr).into_owned(),
            }),
        }
    }
}

/// Reads a line `# LINE "FILE" FLAGS` of the preprocessor: the file, and whether it is the system's.
fn marker(line: &str) -> Option<(&str, bool)> {
    let (file, flags) = line
        .strip_prefix("# ")?
        .split_once('"')?
        .1
        .rsplit_once('"')?;
    Some((file, flags.contains('3')))
}

/// The words of system headers that stand before a parenthesis, or in quotes after `__asm__`.
fn system_words(preprocessed: &str) -> HashSet<String> {
    let (mut words, mut is_system) = (HashSet::new(), false);
    for line in preprocessed.lines() {
        match marker(line) {
            Some(marked) => is_system = marked.1,
            None if is_system => {
                words.extend(line.split_inclusive(['(', '"']).filter_map(|part| {
                    let before = part.strip_suffix(['(', '"'])?.trim_end();
                    before
                        .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                        .next()
                }))
            }
            None => {}
        }
    }
    words.into_iter().map(String::from).collect()
}
