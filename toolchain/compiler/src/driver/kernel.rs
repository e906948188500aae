//! Building the kernel's archive from the sources of this repository.
//!
//! The C interface, with `spu-kernel` under it, becomes one member, and each C or assembly file another,
//! once for each code model. The same
//! sources and compilers give the same bytes in any directory. A last member records a fingerprint
//! of the sources, by which a stale archive is recognised without building anything.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::clang::Clang;
use super::package::Part;
use super::rust::RustBuild;
use super::{Error, Language, Source, model, read};
use crate::codegen::{Model, Options};
use crate::large;
use crate::object::{Archive, Binding, Module, Object, Section, SectionKind, Symbol, SymbolKind};

/// The archive's name, in `spu-kernel/`.
pub const FILE_NAME: &str = "libmoc-spu.a";

const INCLUDE_DIRS: [&str; 2] = ["spu-kernel/include", "api/c/include"];
const MEMBER_DIRS: [&str; 2] = ["spu-kernel/asm", "spu-kernel/c"];
/// The members that only the large model has, and what they are told of it.
const LARGE_DIR: &str = "spu-kernel/large";
const LARGE_CONSTANTS: [(&str, u32); 8] = [
    ("STACK_MARGIN", large::STACK_MARGIN),
    ("LOCAL_BITS", large::LOCAL_BITS),
    ("LINE_BITS", large::LINE_BITS),
    ("MOST_SLOTS", large::MOST_SLOTS),
    ("WINDOW_BITS", large::WINDOW_BITS),
    ("FAR_START", large::FAR_START),
    ("OVERLAY_UNIT", large::OVERLAY_UNIT),
    ("OVERLAY_SIZE_BITS", large::OVERLAY_SIZE_BITS),
];

/// The crates that the kernel is made from, or made with.
const CRATES: [&str; 7] = [
    "spu-kernel",
    "spu-kernel/abi",
    "api/c",
    "api/calls",
    "runtime",
    "toolchain/compiler",
    "toolchain/isa",
];
const FINGERPRINT_SECTION: &str = ".moc.sources";

/// A program that replaces these replaces them for the kernel too, or memory would pass from one
/// allocator to the other.
const ALLOCATOR: [&str; 7] = [
    "malloc",
    "calloc",
    "realloc",
    "free",
    "aligned_alloc",
    "memalign",
    "posix_memalign",
];

/// A copy of the repository.
pub struct Tree<'a>(pub &'a Path);

impl Tree<'_> {
    /// Where the archive is checked in.
    pub fn archive_path(&self) -> PathBuf {
        self.0.join("spu-kernel").join(FILE_NAME)
    }

    /// The directories of the system headers.
    pub fn include_dirs(&self) -> Vec<PathBuf> {
        INCLUDE_DIRS.map(|dir| self.0.join(dir)).into()
    }

    /// Builds the archive. Cargo keeps its work in `target_dir`.
    pub fn build(&self, target_dir: &Path) -> Result<Archive, Error> {
        let fingerprint = self.fingerprint()?;
        let manifest = &self.0.join("api/c/Cargo.toml");
        let variants = [Model::Small, Model::Large].map(|model| Options {
            model,
            keeps_variables: true,
            ..Options::default()
        });
        let objects = RustBuild {
            manifest,
            part: Part::Library,
            target_dir,
            opt_level: "s",
        }
        .compile(variants)?;
        let mut members = Vec::new();
        for (mut object, options) in objects.into_iter().zip(variants) {
            bind_calls_inside(&mut object);
            members.push(member(Path::new("kernel"), options.model, object));
            members.extend(self.compile_members(options)?);
        }
        members
            .iter_mut()
            .for_each(|member| weaken(&mut member.object));

        members.push(fingerprint_member(fingerprint));
        Ok(Archive { members })
    }

    /// The members that are written in C or assembly language.
    fn compile_members(&self, options: Options) -> Result<Vec<Module>, Error> {
        let mut flags = Vec::from(["-Os", "-Wall", "-Wextra", "-ffreestanding"].map(Into::into));
        let mut paths = self.files(MEMBER_DIRS)?;
        if options.model == Model::Large {
            paths.extend(self.files([LARGE_DIR])?);
            flags.extend(model::LARGE_FLAGS.map(Into::into));
            flags.extend(LARGE_CONSTANTS.map(|(name, value)| format!("-D{name}={value}").into()));
        }
        let include_dirs = &self.include_dirs();
        let compile = |path: &PathBuf, language| {
            // The cache's speed is that of every program.
            let is_hot = path.ends_with("large/cache.c");
            let flags = [&flags[..], &["-O2".into()][..is_hot.into()]].concat();
            let clang = Clang {
                include_dirs,
                flags: &flags,
            };
            let source = Source {
                options,
                ..Source::open(path, language)?
            };
            Ok(member(path, options.model, source.compile(&clang)?))
        };
        (paths
            .iter()
            .filter_map(|path| Some(compile(path, Language::of(path)?))))
        .collect()
    }

    /// Whether `archive` was built from these very sources.
    pub fn made(&self, archive: &Archive) -> Result<bool, Error> {
        Ok(has_fingerprint(archive, self.fingerprint()?))
    }

    fn fingerprint(&self) -> Result<[u8; 16], Error> {
        let parts = |name| ["Cargo.toml", "build.rs", "src"].map(|part| format!("{name}/{part}"));
        let mut files = self.files(CRATES.into_iter().flat_map(parts))?;
        files.extend(
            self.files(
                INCLUDE_DIRS
                    .into_iter()
                    .chain(MEMBER_DIRS)
                    .chain([LARGE_DIR]),
            )?,
        );
        self.hash(&files)
    }

    /// The 128-bit FNV-1a hash of some sources and their names.
    pub(super) fn hash(&self, files: &[PathBuf]) -> Result<[u8; 16], Error> {
        let mut hash: u128 = 0x6c62272e_07bb0142_62b82175_6295c58d;
        for path in files {
            let name = path
                .strip_prefix(self.0)
                .unwrap_or(path)
                .as_os_str()
                .as_encoded_bytes();
            for &byte in [name, &[0], &read(path)?, &[0]].into_iter().flatten() {
                hash = (hash ^ u128::from(byte)).wrapping_mul(1 << 88 | 0x13b);
            }
        }
        Ok(hash.to_be_bytes())
    }

    /// The files at or below `roots`, by name, without the hidden ones and backups of editors.
    pub(super) fn files(
        &self,
        roots: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut pending: Vec<_> = roots.into_iter().map(|root| self.0.join(root)).collect();
        let mut files = Vec::new();
        while let Some(path) = pending.pop() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() {
                for entry in fs::read_dir(&path).map_err(Error::io(&path))? {
                    pending.push(entry.map_err(Error::io(&path))?.path());
                }
            } else if path.is_file() && !name.starts_with('.') && !name.ends_with('~') {
                files.push(path);
            }
        }
        files.sort();
        Ok(files)
    }
}

pub(super) fn fingerprint_member(fingerprint: [u8; 16]) -> Module {
    let mut object = Object::new();
    let section = object.add_section(Section::new(FINGERPRINT_SECTION, SectionKind::Other, 1));
    object[section].bytes = fingerprint.into();
    let name = "sources.o".to_owned();
    Module { name, object }
}

/// Whether `archive` was built from sources with this hash.
pub fn has_fingerprint(archive: &Archive, fingerprint: [u8; 16]) -> bool {
    let mut sections = archive.members.iter().flat_map(|it| it.object.sections());
    sections.any(|(_, it)| it.name == FINGERPRINT_SECTION && it.bytes == fingerprint)
}

/// The member that is made from the source `path`.
pub(super) fn member(path: &Path, model: Model, object: Object) -> Module {
    let stem = path.file_stem().unwrap_or_default().display();
    let name = match model {
        Model::Small => format!("{stem}.o"),
        Model::Large => format!("{stem}-large.o"),
    };
    Module { name, object }
}

/// Lets a program define any of the object's names itself, as a profiler does with `MPI_Send`.
pub(super) fn weaken(object: &mut Object) {
    let exported = object.symbols().filter(|(_, symbol)| symbol.is_exported());
    for id in exported.map(|(id, _)| id).collect::<Vec<_>>() {
        object[id].binding = Binding::Weak;
    }
}

/// Keeps the object's own calls away from a program's definitions. A program may well have a
/// variable called `time`, and LLVM gives equal functions one body under either name.
fn bind_calls_inside(object: &mut Object) {
    let functions = object.symbols().filter(|(_, symbol)| {
        symbol.is_exported()
            && symbol.kind == SymbolKind::Function
            && !ALLOCATOR.contains(&symbol.name.as_str())
    });
    let functions: Vec<_> = functions.map(|(id, symbol)| (id, symbol.clone())).collect();
    let twins = functions.into_iter().map(|(id, symbol)| {
        let name = format!(".L{}", symbol.name);
        (
            id,
            object.add_symbol(Symbol {
                name,
                binding: Binding::Local,
                ..symbol
            }),
        )
    });
    let twins: HashMap<_, _> = twins.collect();
    for section in object.sections().map(|(id, _)| id).collect::<Vec<_>>() {
        for relocation in &mut object[section].relocations {
            relocation.symbol = *twins.get(&relocation.symbol).unwrap_or(&relocation.symbol);
        }
    }
}
