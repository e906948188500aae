//! The command line of `moc cc`, which is that of `cc`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::model::LARGE_FLAGS;
use crate::codegen::Model;
use crate::link;

/// Flags for clang whose value may be the next word.
const WITH_VALUE: [&str; 11] = [
    "-I",
    "-D",
    "-U",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-MF",
    "-MT",
    "-MQ",
];

/// Beginnings of the other flags for clang.
const FOR_CLANG: [&str; 10] = [
    "-O",
    "-W",
    "-f",
    "-std=",
    "--std=",
    "-pedantic",
    "-ansi",
    "-nostdinc",
    "-dM",
    "-trigraphs",
];

/// Beginnings of flags that ask for what is always so, or that tune spu-gcc and do not change a
/// program's meaning.
const IGNORED: &[&str] = &[
    "-fPIC",
    "-fpie",
    "-fPIE",
    "-no-pie",
    "-rdynamic",
    "-stdlib=libc++",
    "-g",
    "-static",
    "-pipe",
    "-nostartfiles",
    "-march=cell",
    "-mtune=cell",
    "-mstdmain",
    "-mbranch-hints",
    "-mdual-nops",
    "-mhint-max",
    "-msafe-dma",
    "-msmall-mem",
    "-mea32",
    "-fpic",
    "-mdouble=",
    "-mfloat=",
    "-mno-branch-hints",
    "-mno-dual-nops",
    "-mnops",
    "-mno-nops",
    "-mwarn-reloc",
    "-merror-reloc",
    "-munsafe-dma",
    "-msafe-hints",
    "-mno-safe-hints",
    "-mlarge-mem",
    "-mfixed-range=",
    "-matomic-updates",
    "-mno-atomic-updates",
    "-maddress-space-conversion",
    "-save-temps",
    "-Wa,",
];

/// Beginnings of the names of GCC's own optimisations, after `-f` or `-fno-`.
const GCC_OPTIMISATIONS: &str = "tree- gcse sched modulo-sched ivopts peel- unswitch- prefetch- \
    variable-expansion split-ivs rename- web tracer ipa- branch- reorder- move-loop predictive- \
    force- strength- expensive- cse- rerun- inline-limit inline-functions-called unroll-all \
    unsafe-loop- if-conversion peephole regmove thread-jumps crossjumping guess-branch caller-saves \
    optimize-register unit-at-a-time toplevel-reorder loop- vect-cost dump- stack-check";

/// The same for the linker.
const IGNORED_BY_LINKER: &[&str] = &[
    "--as-needed",
    "--no-as-needed",
    "-Bstatic",
    "--no-undefined",
    "--gc-sections",
    "--start-group",
    "--end-group",
    "-(",
    "-)",
    "-N",
    "-q",
    "--emit-relocs",
    "-s",
    "-S",
    "--strip-all",
    "--strip-debug",
    "--warn-common",
    "--sort-common",
    "--stack-analysis",
    "--no-overlays",
];

/// Where the driver stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// `-E`
    Preprocess,
    /// `-fsyntax-only`
    Check,
    /// `-S -emit-llvm`
    EmitIr,
    /// `-S`
    EmitAssembly,
    /// `-c`
    Compile,
    #[default]
    Link,
}

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Assembly,
    AssemblyWithCpp,
    Ir,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" | "i" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" | "C" | "ii" => Some(Self::Cxx),
            "s" => Some(Self::Assembly),
            "S" => Some(Self::AssemblyWithCpp),
            "ll" => Some(Self::Ir),
            _ => None,
        }
    }
}

/// Something to compile or link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Source(PathBuf, Language),
    /// The `Cargo.toml` of a Rust crate, or its root source file.
    Crate(PathBuf),
    /// An object or an archive.
    Binary(PathBuf),
    /// `-lNAME`
    Library(String),
}

/// A command line that makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("no input files; `moc cc --help` shows the usage")]
    NoInput,
    #[error("unknown option `{0}`; `moc cc --help` lists them")]
    Unknown(String),
    #[error("`{0}` needs a value")]
    NoValue(String),
    #[error("-x takes c, c++, assembler, assembler-with-cpp, ir or none, not `{0}`")]
    Language(String),
    #[error("{}: only C, C++, assembly language and LLVM IR can be compiled", .0.display())]
    NotSource(PathBuf),
    #[error("{}: Rust is built a crate at a time, and linked: name its Cargo.toml, without -c", .0.display())]
    RustFile(PathBuf),
    #[error("-o names one file, and each of the {0} sources would make its own")]
    ManyOutputs(usize),
    #[error("-mcmodel is small or large, not `{0}`")]
    Model(String),
    #[error("`{0}` needs a number of bytes that a local store has, such as 16384 or 16K")]
    Size(String),
    #[error("an SPE has no shared libraries: use -c, and `ar` to make an archive")]
    Shared,
    #[error("-mea64 is not supported: an __ea pointer has 32 bits, for a PPU program of 32")]
    WideEa,
}

/// A parsed command line.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub stage: Stage,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub clang_flags: Vec<OsString>,
    pub library_dirs: Vec<PathBuf>,
    pub link: link::Options,
    pub links_kernel: bool,
    /// The model that it names. A link takes that of the objects otherwise.
    pub model: Option<Model>,
    /// `-mlocal-data`
    pub local_data: Option<u32>,
    /// What to print in place of any work, for an option that asks about the compiler.
    pub answer: Option<&'static str>,
    /// `-Wl,-Map`
    pub map: Option<PathBuf>,
    /// Whether it was called by one of the SDK's names.
    pub is_spu_gcc: bool,
}

impl Invocation {
    /// Reads the words after `moc cc`.
    pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self, UsageError> {
        let mut this = Self {
            links_kernel: true,
            ..Self::default()
        };
        let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        let (mut rest, mut language) = (&words[..], None);
        while let Some(word) = rest.split_off_first() {
            if word == "-" || !word.as_bytes().starts_with(b"-") {
                this.add_input(word.into(), language)?;
            } else if let Some(name) = value("-x", word, &mut rest)? {
                language = named_language(&name.to_string_lossy())?;
            } else {
                this.option(word, &mut rest)?;
            }
        }
        if this.model == Some(Model::Large) {
            this.clang_flags.splice(..0, LARGE_FLAGS.map(Into::into));
        }
        let sources = this
            .inputs
            .iter()
            .filter(|input| matches!(input, Input::Source(..)));
        match (this.stage, sources.count(), this.inputs.first()) {
            _ if this.answer.is_some() => Ok(this),
            (_, _, None) if words.iter().any(|word| word == "-v") => Ok(Self {
                answer: Some(concat!(
                    "moc cc ",
                    env!("CARGO_PKG_VERSION"),
                    " for spu-unknown-elf"
                )),
                ..this
            }),
            (_, _, None) => Err(UsageError::NoInput),
            (Stage::Link, ..) => Ok(this),
            (_, 0, Some(Input::Binary(path))) => Err(UsageError::NotSource(path.clone())),
            (_, _, Some(Input::Crate(path))) => Err(UsageError::RustFile(path.clone())),
            (_, count @ 2.., _) if this.output.is_some() => Err(UsageError::ManyOutputs(count)),
            _ => Ok(this),
        }
    }

    /// Takes the sources of C for C++, as `c++` does.
    #[must_use]
    pub fn as_cxx(mut self) -> Self {
        for input in &mut self.inputs {
            if let Input::Source(_, language @ Language::C) = input {
                *language = Language::Cxx;
            }
        }
        self
    }

    /// Takes the defaults of spu-gcc. Clang's warnings are not those that a project has asked to
    /// be errors, and without the large model `-mcache-size` is for `__ea`, whose cache is fixed.
    #[must_use]
    pub fn as_spu_gcc(mut self) -> Self {
        self.is_spu_gcc = true;
        self.clang_flags
            .retain(|flag| flag != "-Werror" && flag != "-pedantic-errors");
        self.link
            .sizes
            .cache
            .take_if(|_| self.model != Some(Model::Large));
        self
    }

    fn add_input(&mut self, path: PathBuf, language: Option<Language>) -> Result<(), UsageError> {
        let piped = (path == Path::new("-")).then_some(Language::C);
        let extension = path.extension().and_then(OsStr::to_str);
        self.inputs
            .push(match language.or(Language::of(&path)).or(piped) {
                Some(language) => Input::Source(path, language),
                None if path.ends_with("Cargo.toml") || extension == Some("rs") => {
                    Input::Crate(path)
                }
                None if matches!(extension, Some("h" | "hpp" | "f" | "f90")) => {
                    return Err(UsageError::NotSource(path));
                }
                None => Input::Binary(path),
            });
        Ok(())
    }

    fn option(&mut self, word: &OsStr, rest: &mut &[OsString]) -> Result<(), UsageError> {
        let text = word.to_string_lossy();
        let begins = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        match &*text {
            "-c" => self.stop_at(Stage::Compile),
            "-S" => self.stop_at(Stage::EmitAssembly),
            "-emit-llvm" => self.stop_at(Stage::EmitIr),
            "-dumpversion" | "-dumpfullversion" => self.answer = Some(env!("CARGO_PKG_VERSION")),
            "-dumpmachine" => self.answer = Some("spu-unknown-elf"),
            "-fsyntax-only" => self.stop_at(Stage::Check),
            "-E" => self.stop_at(Stage::Preprocess),
            // The system headers exist only while the driver runs, so no rule may name them.
            "-M" | "-MM" => {
                self.stop_at(Stage::Preprocess);
                self.clang_flags.push("-MM".into());
            }
            "-MD" | "-MMD" => self.clang_flags.push("-MMD".into()),
            "-MP" | "-MG" | "-P" | "-w" | "-v" => self.clang_flags.push(word.into()),
            "-nostdlib" | "-nodefaultlibs" => self.links_kernel = false,
            "-shared" => return Err(UsageError::Shared),
            "-s" => {}
            _ if begins(IGNORED) || is_gcc_optimisation(&text) => {}
            "--param" | "-B" => _ = rest.split_off_first(),
            "-mea64" => return Err(UsageError::WideEa),
            "-fsingle-precision-constant" => {
                self.clang_flags
                    .extend(["-Xclang", "-cl-single-precision-constant"].map(Into::into));
            }
            _ if begins(&[
                "-mcmodel=",
                "-mlocal-data=",
                "-mcache-size=",
                "-moverlay-size=",
                "-mstack-size=",
            ]) =>
            {
                self.model_option(&text)?;
            }
            _ if begins(&["-Wl,"]) => {
                let words: Vec<OsString> = text.split(',').skip(1).map(Into::into).collect();
                let mut rest = &words[..];
                while let Some(word) = rest.split_off_first() {
                    self.linker_option(word, &mut rest)?;
                }
            }
            _ if begins(&FOR_CLANG) => self.clang_flags.push(word.into()),
            _ => {
                for flag in WITH_VALUE {
                    if let Some(value) = value(flag, word, rest)? {
                        self.clang_flags
                            .push([OsStr::new(flag), value].into_iter().collect());
                        return Ok(());
                    }
                }
                self.linker_option(word, rest)?;
            }
        }
        Ok(())
    }

    fn model_option(&mut self, option: &str) -> Result<(), UsageError> {
        let (name, value) = option.split_once('=').unwrap_or_default();
        let size = || {
            let digits = value.strip_suffix(['K', 'k']);
            let (digits, unit) = digits.map_or((value, 1), |digits| (digits, 1024));
            let bytes = digits
                .parse::<u32>()
                .ok()
                .and_then(|it| it.checked_mul(unit));
            let bytes = bytes.filter(|&bytes| bytes < moc_isa::LOCAL_STORE_SIZE);
            bytes.ok_or_else(|| UsageError::Size(name.to_owned()))
        };
        match (name, value) {
            ("-mcmodel", "small") => self.model = Some(Model::Small),
            ("-mcmodel", "large") => self.model = Some(Model::Large),
            ("-mcmodel", _) => return Err(UsageError::Model(value.to_owned())),
            ("-mlocal-data", _) => self.local_data = Some(size()?),
            ("-mcache-size", _) => self.link.sizes.cache = Some(size()?),
            ("-moverlay-size", _) => self.link.sizes.overlays = Some(size()?),
            _ => self.link.sizes.stack = Some(size()?),
        }
        Ok(())
    }

    fn linker_option(&mut self, word: &OsStr, rest: &mut &[OsString]) -> Result<(), UsageError> {
        let text = |value: &OsStr| value.to_string_lossy().into_owned();
        if let Some(path) = value("-o", word, rest)? {
            self.output = Some(path.into());
        } else if let Some(path) = value("-Map", word, rest)? {
            self.map = Some(text(path).trim_start_matches('=').into());
        } else if let Some(name) = value("-l", word, rest)? {
            self.inputs.push(Input::Library(text(name)));
        } else if let Some(dir) = value("-L", word, rest)? {
            self.library_dirs.push(dir.into());
        } else if let Some(name) = value("-e", word, rest)? {
            self.link.entry = text(name);
        } else if let Some(name) = value("-u", word, rest)? {
            self.link.keep.push(text(name));
        } else if !IGNORED_BY_LINKER.iter().any(|flag| word == *flag) {
            return Err(UsageError::Unknown(text(word)));
        }
        Ok(())
    }

    fn stop_at(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    /// How many bytes of one source's larger variables stay in the local store. A command that
    /// names all the sources of a program can share out more than one that sees only some.
    pub(super) fn local_bytes(&self) -> u32 {
        const FOR_PROGRAM: u32 = 48 * 1024;
        const FOR_OBJECT: u32 = 1024;
        let is_source = |input: &&Input| matches!(input, Input::Source(..));
        let is_whole = self.stage == Stage::Link
            && !self.inputs.iter().any(|it| matches!(it, Input::Binary(_)));
        self.local_data.unwrap_or(
            match is_whole && self.link.sizes == link::Sizes::default() {
                true => FOR_PROGRAM / self.inputs.iter().filter(is_source).count().max(1) as u32,
                false => FOR_OBJECT,
            },
        )
    }

    /// Cargo's `opt-level`. Rust without optimisation would not fit in a local store.
    pub(super) fn rust_opt_level(&self) -> &str {
        let flags = self
            .clang_flags
            .iter()
            .rev()
            .filter_map(|flag| flag.to_str());
        let level = flags.filter_map(|flag| flag.strip_prefix("-O")).next();
        level
            .filter(|level| ["1", "3", "s", "z"].contains(level))
            .unwrap_or("2")
    }

    /// Clang's flags for a source that becomes `output`. Clang itself writes to a pipe, so it must
    /// be told the names for a dependency file.
    pub(super) fn flags_for(&self, output: &Path) -> Vec<OsString> {
        let mut flags = self.clang_flags.clone();
        let has = |flag: &str| {
            self.clang_flags
                .iter()
                .any(|f| f.as_bytes().starts_with(flag.as_bytes()))
        };
        if has("-MMD") && !has("-MF") {
            flags.extend(["-MF".into(), output.with_extension("d").into()]);
        }
        if has("-MMD") && !has("-MT") && !has("-MQ") {
            flags.extend(["-MQ".into(), output.into()]);
        }
        flags
    }
}

fn is_gcc_optimisation(flag: &str) -> bool {
    let name = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f"));
    // Clang knows that one.
    name.filter(|&name| name != "tree-vectorize")
        .is_some_and(|name| GCC_OPTIMISATIONS.split(' ').any(|it| name.starts_with(it)))
}

/// The value of `flag`, if `word` is that flag: the rest of the word, or else the next word.
fn value<'a, 'b: 'a>(
    flag: &str,
    word: &'a OsStr,
    rest: &mut &'b [OsString],
) -> Result<Option<&'a OsStr>, UsageError> {
    match word.as_bytes().strip_prefix(flag.as_bytes()) {
        Some([]) => match rest.split_off_first() {
            Some(next) => Ok(Some(next)),
            None => Err(UsageError::NoValue(flag.to_owned())),
        },
        joined => Ok(joined.map(OsStr::from_bytes)),
    }
}

fn named_language(name: &str) -> Result<Option<Language>, UsageError> {
    match name {
        "c" => Ok(Some(Language::C)),
        "c++" => Ok(Some(Language::Cxx)),
        "assembler" => Ok(Some(Language::Assembly)),
        "assembler-with-cpp" => Ok(Some(Language::AssemblyWithCpp)),
        "ir" => Ok(Some(Language::Ir)),
        "none" => Ok(None),
        _ => Err(UsageError::Language(name.to_owned())),
    }
}
