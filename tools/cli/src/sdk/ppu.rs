//! The PPU's compilers, which are today's GCC for PowerPC with the habits of the SDK's.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};

use super::tree::Tree;

/// The libraries that the SDK's `Makefile` builds.
pub const LIBRARIES: [&str; 4] = ["spe2", "misc", "sync", "simdmath"];

/// They come before a project's own. Its code was written for GCC 4.1, and for fixed addresses.
const DEFAULTS: [&str; 9] = [
    "-D__PPU__",
    "-maltivec",
    "-mabi=altivec",
    "-flax-vector-conversions",
    "-fno-pie",
    "-no-pie",
    "-fno-strict-aliasing",
    "-fno-aggressive-loop-optimizations",
    "-Wl,--no-as-needed",
];
const C_DEFAULTS: [&str; 2] = ["-fgnu89-inline", "-fcommon"];
const CXX_DEFAULTS: [&str; 2] = ["-std=gnu++98", "-fpermissive"];

/// The processor is chosen here, and the other directories would be this computer's.
const DROPPED_PREFIXES: [&str; 4] = ["-mcpu=", "-mtune=", "-Wl,-m,elf", "--sysroot="];
const DROPPED: [&str; 4] = ["-m32", "-m64", "-mpowerpc64", "-Werror"];
const HOST_DIRECTORIES: [&str; 5] = ["/usr/include", "/usr/lib", "/usr/lib64", "/lib", "/lib64"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Abi {
    Ppc32,
    Ppc64,
}

impl Abi {
    pub const ALL: [Self; 2] = [Self::Ppc32, Self::Ppc64];

    pub fn triple(self) -> &'static str {
        match self {
            Self::Ppc32 => "powerpc-linux-gnu",
            Self::Ppc64 => "powerpc64-linux-gnu",
        }
    }

    /// The one that the last `-m32` or `-m64` chooses, or else this one.
    pub fn overridden_by(self, words: &[OsString]) -> Self {
        let named = |word: &OsString| match word.to_str()? {
            "-m32" => Some(Self::Ppc32),
            "-m64" => Some(Self::Ppc64),
            _ => None,
        };
        words.iter().rev().find_map(named).unwrap_or(self)
    }

    /// A program of GCC or binutils.
    pub fn tool(self, name: &str) -> Command {
        Command::new(format!("{}-{name}", self.triple()))
    }

    /// The error for a [`Abi::tool`] that cannot be started.
    pub fn missing(self, error: io::Error, name: &str) -> anyhow::Error {
        let triple = self.triple();
        anyhow!("cannot run {triple}-{name}: {error}; on Debian: apt-get install g++-{triple}")
    }

    /// In 32 bits, the emulator lacks some of the instructions that `-mcpu=cell` emits.
    fn processor_flags(self) -> &'static [&'static str] {
        match self {
            Self::Ppc32 => &[
                "-mcpu=cell",
                "-mno-powerpc64",
                "-mno-powerpc-gpopt",
                "-mno-mfcrf",
            ],
            Self::Ppc64 => &["-mcpu=cell"],
        }
    }
}

/// A project's words, without those that held only for the SDK's compiler or on a console.
fn translated(words: Vec<OsString>) -> Vec<OsString> {
    let (mut words, mut kept) = (words.into_iter().map(super::respell_library), Vec::new());
    while let Some(mut word) = words.next() {
        if word == "-I" || word == "-L" || word == "-R" {
            word.push(words.next().unwrap_or_default());
        }
        let text = word.to_string_lossy();
        let directory = text.strip_prefix("-I").or(text.strip_prefix("-L"));
        let is_hosts = |it| {
            HOST_DIRECTORIES
                .iter()
                .any(|host| Path::new(host) == Path::new(it))
        };
        if let Some(directory) = text.strip_prefix("-R") {
            kept.push(format!("-Wl,-rpath,{directory}").into());
        } else if !directory.is_some_and(is_hosts)
            && !DROPPED.contains(&&*text)
            && !DROPPED_PREFIXES
                .iter()
                .any(|prefix| text.starts_with(prefix))
        {
            kept.push(word);
        }
    }
    kept
}

/// `driver` is `gcc` or `g++`.
pub fn compiler(abi: Abi, driver: &str, words: Vec<OsString>) -> Result<Command> {
    let (tree, words) = (Tree::open()?, translated(words));
    let mut command = abi.tool(driver);
    let extensions = || {
        words
            .iter()
            .filter_map(|word| Path::new(word).extension()?.to_str())
    };
    let is_cxx = driver == "g++"
        || words.iter().any(|it| it == "c++" || it == "-xc++")
        || extensions().any(|it| ["cpp", "cc", "cxx", "C"].contains(&it));
    let is_library = |name: &&str| words.iter().any(|word| *word == *format!("-l{name}"));
    for name in LIBRARIES.into_iter().filter(is_library) {
        tree.library(abi, name)?;
    }
    let has_input = words
        .iter()
        .any(|it| it == "-" || !it.as_encoded_bytes().starts_with(b"-"));
    if has_input {
        command.args(abi.processor_flags()).args(DEFAULTS);
        command.args(if is_cxx { CXX_DEFAULTS } else { C_DEFAULTS });
    }
    if words.iter().any(|word| word == "-static") {
        tree.library(abi, "spe2")?;
        command
            .arg("-Xlinker")
            .arg(tree.library_dir(abi).join("moc-emulator.o"));
    }
    command.args(&words);
    if has_input {
        let own = is_cxx.then_some("ppu/c++").into_iter().chain(["include"]);
        for directory in own {
            command.arg("-isystem").arg(tree.root.join(directory));
        }
        // The SDK's linker took `libm` from any other library that needed it.
        command
            .arg("-L")
            .arg(tree.library_dir(abi))
            .args(["-Wl,--as-needed,-lm"]);
    }
    Ok(command)
}
