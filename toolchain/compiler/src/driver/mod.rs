//! The compiler driver: from the files and flags of a command line to objects and executables.

pub mod clang;
pub mod cxx;
mod dialect;
pub(crate) mod ea;
mod entry;
mod error;
mod invocation;
pub mod kernel;
mod literal_code;
mod model;
mod names;
mod package;
pub mod rust;
pub mod sdk;

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clang::Clang;
pub use error::Error;
pub use invocation::{Input, Invocation, Language, Stage, UsageError};
use rust::RustBuild;

use crate::codegen::{Model, Options};
use crate::object::{Archive, Listing, Module, Object};
use crate::{assemble, codegen, link};

/// Libraries that `-l` may name although no such file exists, because `moc` holds them.
const BUILT_IN: [&str; 11] = [
    "c", "m", "rt", "gcc", "moc", "mpi", "mpi_abi", "c++", "c++abi", "stdc++", "supc++",
];
/// The same for the SDK's, except that a project may have a library of its own with such a name.
const IN_SDK: [&str; 7] = [
    "g",
    "gloss",
    "gcc_cachemgr",
    "misc",
    "simdmath",
    "sputimer",
    "sync",
];

/// The loader reads the kernel's layout version here, and no code refers to it.
const LAYOUT_SYMBOL: &str = "__moc_layout";

/// What every program is built against.
pub struct Sysroot<'a> {
    /// The directories of the system headers.
    pub include_dirs: &'a [PathBuf],
    /// The kernel's archive, as it stands in its file.
    pub kernel: &'a [u8],
    /// The same for the C++ library.
    pub cxx_library: &'a [u8],
    /// The same for the SDK's libraries.
    pub sdk_library: &'a [u8],
}

impl Invocation {
    /// Does what the command line asks.
    pub fn run(&self, sysroot: &Sysroot) -> Result<(), Error> {
        let include_dirs = sysroot.include_dirs;
        if let Some(answer) = self.answer {
            return write(Path::new("-"), format!("{answer}\n").as_bytes());
        }
        if self.stage == Stage::Link {
            let output = self.output.as_deref().unwrap_or(Path::new("a.out"));
            self.protect_inputs(output)?;
            let clang = Clang {
                include_dirs,
                flags: &self.flags_for(output),
            };
            return write(output, &self.link(&clang, sysroot)?);
        }
        for input in &self.inputs {
            let Input::Source(path, language) = input else {
                continue;
            };
            let extension = match self.stage {
                Stage::EmitIr => "ll",
                Stage::EmitAssembly => "s",
                _ => "o",
            };
            let output = self.output.clone().unwrap_or_else(|| match self.stage {
                Stage::Preprocess | Stage::Check => "-".into(),
                _ => Path::new(path.file_name().unwrap_or_default()).with_extension(extension),
            });
            self.protect_inputs(&output)?;
            let flags = self.flags_for(&output);
            let clang = Clang {
                include_dirs,
                flags: &flags,
            };
            let source = self.source(path, *language)?;
            let bytes = match self.stage {
                Stage::Preprocess => clang.preprocess(&source)?.into_bytes(),
                Stage::Check => clang.emit_ir(&source).map(|_| Vec::new())?,
                Stage::EmitIr => clang.emit_ir(&source)?.into_bytes(),
                Stage::EmitAssembly => Listing(&source.compile(&clang)?).to_string().into_bytes(),
                Stage::Compile | Stage::Link => source.compile(&clang)?.to_elf(),
            };
            write(&output, &bytes)?;
        }
        Ok(())
    }

    fn source<'a>(&self, path: &'a Path, language: Language) -> Result<Source<'a>, Error> {
        let mut source = Source::open(path, language)?;
        source.options.model = self.model.unwrap_or_default();
        source.options.local_bytes = self.local_bytes();
        source.is_for_spu_gcc = self.is_spu_gcc;
        Ok(source)
    }

    fn link(&self, clang: &Clang, sysroot: &Sysroot) -> Result<Vec<u8>, Error> {
        let (mut objects, mut archives) = (Vec::new(), Vec::new());
        for input in &self.inputs {
            let path = match input {
                Input::Source(path, language) => {
                    let object = self.source(path, *language)?.compile(clang)?;
                    objects.push(Module {
                        name: path.display().to_string(),
                        object,
                    });
                    continue;
                }
                Input::Crate(manifest) => {
                    let object = self.compile_crate(manifest)?;
                    objects.push(Module {
                        name: manifest.display().to_string(),
                        object,
                    });
                    continue;
                }
                Input::Binary(path) => path.clone(),
                Input::Library(name) if BUILT_IN.contains(&name.as_str()) => continue,
                Input::Library(name) => match self.find_library(name) {
                    Err(_) if IN_SDK.contains(&name.as_str()) => continue,
                    found => found?,
                },
            };
            let (name, bytes) = (path.display().to_string(), read(&path)?);
            if Archive::is_archive(&bytes) {
                archives.push(read_archive(&name, &bytes)?);
            } else {
                let object = Object::from_elf(&bytes).map_err(Error::unreadable(&name))?;
                objects.push(Module { name, object });
            }
        }
        let mut options = self.link.clone();
        let modules = || {
            objects
                .iter()
                .chain(archives.iter().flat_map(|it| &it.members))
        };
        options.model = model::common(self.model, modules())?;
        if options.model == Model::Small && options.sizes != link::Sizes::default() {
            return Err(Error::SizesInSmallModel);
        }
        if self.links_kernel {
            let cxx = modules()
                .any(cxx::is_used_by)
                .then_some((cxx::FILE_NAME, sysroot.cxx_library));
            // Where both have a function, the kernel's is for MPI, and the other is spu-gcc's.
            let mut own = [
                (kernel::FILE_NAME, sysroot.kernel),
                (sdk::FILE_NAME, sysroot.sdk_library),
            ];
            own.rotate_left(self.is_spu_gcc.into());
            for (name, bytes) in cxx.into_iter().chain(own) {
                let mut archive = read_archive(name, bytes)?;
                archive.members.retain(|it| model::of(it) == options.model);
                archives.push(archive);
            }
            // A program with start-up code of its own does not keep the kernel's conventions.
            let exports = |Module { object, .. }: &Module| {
                object
                    .find_symbol(&options.entry)
                    .is_some_and(|id| object[id].is_exported())
            };
            if !objects.iter().any(exports) {
                options.keep.push(LAYOUT_SYMBOL.to_owned());
            }
        }
        let executable = link::link(objects, archives, &options)?;
        if let Some(path) = &self.map {
            self.protect_inputs(path)?;
            write(path, executable.map().as_bytes())?;
        }
        Ok(executable.to_elf())
    }

    fn compile_crate(&self, file: &Path) -> Result<Object, Error> {
        let selection = package::select(file)?;
        let opt_level = self.rust_opt_level();
        let options = Options {
            model: self.model.unwrap_or_default(),
            ..Options::default()
        };
        let [object] = RustBuild {
            manifest: &selection.manifest,
            part: selection.part,
            target_dir: &selection.target_dir.join(format!("spu-O{opt_level}")),
            opt_level,
        }
        .compile([options])?;
        Ok(object)
    }

    fn find_library(&self, name: &str) -> Result<PathBuf, Error> {
        let file = name
            .strip_prefix(':')
            .map_or_else(|| format!("lib{name}.a"), str::to_owned);
        let mut paths = self.library_dirs.iter().map(|dir| dir.join(&file));
        paths
            .find(|path| path.is_file())
            .ok_or(Error::NoLibrary(file))
    }

    fn protect_inputs(&self, output: &Path) -> Result<(), Error> {
        let Ok(real) = output.canonicalize() else {
            return Ok(());
        };
        let is_output = |input: &Input| match input {
            Input::Source(path, _) | Input::Crate(path) | Input::Binary(path) => {
                path.canonicalize().is_ok_and(|path| path == real)
            }
            Input::Library(_) => false,
        };
        if real.is_file() && self.inputs.iter().any(is_output) {
            return Err(Error::OverwritesInput(output.to_owned()));
        }
        Ok(())
    }
}

/// A file to be compiled.
pub struct Source<'a> {
    path: &'a Path,
    language: Language,
    /// The text of standard input, if the path is `-`.
    piped: Option<Vec<u8>>,
    options: Options,
    is_for_spu_gcc: bool,
}

impl<'a> Source<'a> {
    /// Checks that the file is there.
    pub fn open(path: &'a Path, language: Language) -> Result<Self, Error> {
        let mut piped = None;
        if path == Path::new("-") {
            io::stdin()
                .read_to_end(piped.insert(Vec::new()))
                .map_err(Error::io(path))?;
        } else if fs::metadata(path).map_err(Error::io(path))?.is_dir() {
            return Err(Error::io(path)(io::ErrorKind::IsADirectory.into()));
        }
        Ok(Self {
            path,
            language,
            piped,
            is_for_spu_gcc: false,
            options: Options {
                is_cxx: language == Language::Cxx,
                ..Options::default()
            },
        })
    }

    /// Takes the file all the way to an object.
    pub fn compile(&self, clang: &Clang) -> Result<Object, Error> {
        let text = match self.language {
            Language::C | Language::Cxx => clang.emit_ir(self)?,
            Language::AssemblyWithCpp => clang.preprocess(self)?,
            Language::Assembly | Language::Ir => {
                let bytes = self.piped.clone().map_or_else(|| read(self.path), Ok)?;
                String::from_utf8_lossy(&bytes).into_owned()
            }
        };
        let mut object = match self.language {
            Language::C | Language::Cxx | Language::Ir => {
                compile_ir(self.path, &text, self.options)?
            }
            Language::Assembly | Language::AssemblyWithCpp => {
                let file = self.path.display().to_string();
                assemble::assemble_file(&file, &text, &clang.user_include_dirs())?
            }
        };
        ea::add_table_entries(&mut object);
        model::mark(&mut object, self.options.model);
        Ok(object)
    }
}

fn compile_ir(path: &Path, ir: &str, mut options: Options) -> Result<Object, Error> {
    let failure = |cause| Error::Compile {
        path: path.to_owned(),
        cause,
    };
    options.is_checked = std::env::var_os("MOC_CHECK_CODE").is_some_and(|value| value == "1");
    // IR that is compiled by itself has no other sign of its language.
    options.is_cxx |= ir.contains("!\"Simple C++ TBAA\"");
    let passes = [ea::lower, literal_code::lower].into_iter();
    let ir = &*passes.fold(Cow::from(ir), |ir, pass| pass(&ir).map_or(ir, Cow::from));
    let mut object = codegen::compile_with(ir, options).map_err(failure)?;
    literal_code::add_functions(&mut object);
    entry::describe_main(ir, &mut object);
    entry::add_requested_constructors(ir, &mut object);
    Ok(object)
}

/// An archive whose members are named `archive(member)`.
fn read_archive(name: &str, bytes: &[u8]) -> Result<Archive, Error> {
    let mut archive = Archive::from_bytes(bytes).map_err(Error::unreadable(name))?;
    for member in &mut archive.members {
        member.name = format!("{name}({})", member.name);
    }
    Ok(archive)
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::io(path))
}

/// Writes a file, or standard output for `-`.
fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if path == Path::new("-") {
        return io::stdout()
            .write_all(bytes)
            .map_err(Error::io("standard output"));
    }
    fs::write(path, bytes).map_err(|cause| {
        // Half a file would look up to date to `make`.
        if cause.kind() == io::ErrorKind::StorageFull && path.is_file() {
            _ = fs::remove_file(path);
        }
        Error::io(path)(cause)
    })
}
