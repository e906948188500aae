//! Finding the file that a user names, and telling what kind of program it is.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use object::elf::{EM_386, EM_SPU, ET_DYN, ET_EXEC, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef, elf};

use crate::sdk::ppu::Abi;

const SOURCE_EXTENSIONS: [&str; 8] = ["c", "cpp", "cc", "cxx", "s", "S", "ll", "rs"];

const DAMAGED: &str = "not a program: the executable is cut short or damaged";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An executable or a script for this host.
    Native,
    Spu,
    /// For a PPU, on a host that is none.
    PowerPc(Abi),
    /// To be compiled for SPEs.
    Source,
}

pub struct Program {
    pub path: PathBuf,
    pub kind: Kind,
    /// The nameless executable behind `path`, for a source that has been compiled.
    pub _compiled: Option<File>,
}

impl Program {
    /// Looks in the rank's directory, then in ours. For a bare name, a native
    /// program on the search path comes before a native one there.
    pub fn find(name: &Path, directory: Option<&Path>, search_path: &OsStr) -> Result<Self> {
        let beside = directory
            .map(|directory| directory.join(name))
            .filter(|path| path.exists());
        let local = Self::at(beside.as_deref().unwrap_or(name));
        let bare = !name.as_os_str().as_encoded_bytes().contains(&b'/');
        if !bare
            || local
                .as_ref()
                .is_ok_and(|program| program.kind != Kind::Native)
        {
            return local.with_context(|| name.display().to_string());
        }
        let installed = env::split_paths(search_path)
            .map(|bin| bin.join(name))
            .find(|path| is_executable(path));
        installed
            .map_or(local, |path| Self::at(&path))
            .with_context(|| name.display().to_string())
    }

    fn at(path: &Path) -> Result<Self> {
        let kind = classify(path)?;
        ensure!(
            kind != Kind::Native || is_executable(path),
            "no permission to execute it"
        );
        Ok(Self {
            path: path::absolute(path)?,
            kind,
            _compiled: None,
        })
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn classify(path: &Path) -> Result<Kind> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("no such program"),
        file => ensure!(file?.is_file(), "not a program: it is not a regular file"),
    }
    let start = match opening(path) {
        // A program may be executable without being readable.
        Err(_) if is_executable(path) => return Ok(Kind::Native),
        start => start?,
    };
    if let Some((file_type, machine)) = elf_identity(&start) {
        ensure!(
            matches!(file_type, ET_EXEC | ET_DYN),
            "not a program: it is an object file, which must be linked first"
        );
        if machine == EM_SPU {
            return Ok(Kind::Spu);
        }
        let host = opening(&env::current_exe()?)
            .ok()
            .and_then(|start| elf_identity(&start));
        let is_big_endian = start.get(5) == Some(&elf::ELFDATA2MSB);
        let kind = match (machine, host.map_or(machine, |(_, host)| host)) {
            (machine, host) if machine == host => Kind::Native,
            (EM_386, elf::EM_X86_64) | (elf::EM_PPC, elf::EM_PPC64) => Kind::Native,
            (elf::EM_PPC, _) if is_big_endian => Kind::PowerPc(Abi::Ppc32),
            (elf::EM_PPC64, _) if is_big_endian => Kind::PowerPc(Abi::Ppc64),
            _ => bail!(
                "a program for another processor (ELF machine {machine}), neither this host's nor the SPU"
            ),
        };
        let file = &ReadCache::new(File::open(path)?);
        match FileKind::parse(file) {
            Ok(FileKind::Elf32) => check_whole::<FileHeader32<Endianness>>(file)?,
            _ => check_whole::<FileHeader64<Endianness>>(file)?,
        }
        Ok(kind)
    } else if start.starts_with(&elf::ELFMAG) {
        bail!(DAMAGED)
    } else if start.starts_with(b"#!") {
        check_interpreter(&start[2..])?;
        Ok(Kind::Native)
    } else if path
        .extension()
        .is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|source| extension == *source))
    {
        Ok(Kind::Source)
    } else {
        bail!(
            "not a program: expected an executable, a script with #!, or a .c, .cpp, .s, .S, .ll or .rs file"
        )
    }
}

/// Checks that the kernel can load an executable. The C library would hand a file that it cannot
/// to `/bin/sh`, and one that lacks part of a segment would die of `SIGBUS`.
fn check_whole<Header: FileHeader<Endian = Endianness>>(file: &ReadCache<File>) -> Result<()> {
    let header = Header::parse(file).ok().context(DAMAGED)?;
    let order = header.endian()?;
    let segments = header.program_headers(order, file).unwrap_or_default();
    let is_present = |segment: &Header::ProgramHeader| {
        let (start, bytes) = segment.file_range(order);
        bytes == 0
            || file
                .len()
                .is_ok_and(|length| start.saturating_add(bytes) <= length)
    };
    ensure!(
        !segments.is_empty() && segments.iter().all(is_present),
        DAMAGED
    );
    ensure!(
        header.e_entry(order).into() != 0,
        "not a program: it is a shared library"
    );
    Ok(())
}

/// Checks the interpreter that a script names after its `#!`. The kernel would only say that there
/// is no such file, as if it meant the script.
fn check_interpreter(text: &[u8]) -> Result<()> {
    let mut words = text.split(|byte| b" \t\n".contains(byte));
    let name = words.find(|word| !word.is_empty()).unwrap_or_default();
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    ensure!(
        !line.ends_with(b"\r"),
        "its #! line ends with a carriage return; save it with Unix line endings"
    );
    let name = Path::new(OsStr::from_bytes(name));
    ensure!(
        name.is_relative() || name.exists(),
        "its interpreter, {}, does not exist",
        name.display()
    );
    Ok(())
}

/// As much of a file as the kernel reads to tell how to run it.
fn opening(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(256).read_to_end(&mut start)?;
    Ok(start)
}

/// An ELF file's type and machine, which 32-bit and 64-bit headers keep in the same place.
fn elf_identity(start: &[u8]) -> Option<(u16, u16)> {
    let (header, _) = object::from_bytes::<FileHeader32<Endianness>>(start).ok()?;
    let order = header
        .endian()
        .ok()
        .filter(|_| header.e_ident.magic == elf::ELFMAG)?;
    Some((header.e_type(order), header.e_machine(order)))
}
