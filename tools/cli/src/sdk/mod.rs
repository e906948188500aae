//! `moc sdk`: the tools of IBM's SDK. Each is this binary under another name.

mod embed;
pub mod emulator;
pub mod ppu;
pub mod tree;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};
use moc_compiler::driver::{Invocation, Stage};

use ppu::Abi;
use tree::Tree;

const EXAMPLES: &str = "\
Examples:
  moc sdk make && moc run ./program    build a project of the SDK's, and run it
  moc sdk                              a shell with spu-gcc, ppu-gcc and ppu-embedspu";

/// Run a command with the tools of IBM's Cell SDK on PATH, and CELL_TOP set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only build the PPU's libraries, for users who cannot write to MOC's directory
    #[arg(long, conflicts_with = "command")]
    install: bool,
    /// The command and its arguments; the default is $SHELL
    #[arg(trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// What one of the SDK's commands does.
#[derive(Clone, Copy)]
pub enum Tool {
    /// `moc cc`, with these words first, and for C++ if that is set.
    Spu(&'static [&'static str], bool),
    /// `gcc` or `g++` for the PPU.
    Ppu(Abi, &'static str),
    Embed(Abi),
    /// A program of binutils for PowerPC.
    Binutil(Abi, &'static str),
    /// A program of the host's binutils, which reads any ELF file.
    Host(&'static str),
    Objdump,
    /// It leaves an SPU executable its symbols, which reports need and no local store gets.
    Strip,
    Run,
}

/// The SDK's commands by name. The plain `gcc` is a console's.
pub fn tools() -> Vec<(String, Tool)> {
    let mut tools = Vec::new();
    let mut add = |prefix: &str, name: &str, tool| tools.push((format!("{prefix}{name}"), tool));
    for (prefix, abi) in [
        ("", Abi::Ppc32),
        ("ppu32-", Abi::Ppc32),
        ("ppu-", Abi::Ppc64),
    ] {
        for (name, driver) in [
            ("gcc", "gcc"),
            ("cc", "gcc"),
            ("g++", "g++"),
            ("c++", "g++"),
        ] {
            add(prefix, name, Tool::Ppu(abi, driver));
        }
        add(prefix, "embedspu", Tool::Embed(abi));
        let binutils = ["strip", "objcopy", "addr2line", "as", "ld", "objdump"];
        // The host's compiler finds its assembler and linker on the search path.
        for name in &binutils[..if prefix.is_empty() { 2 } else { binutils.len() }] {
            add(prefix, name, Tool::Binutil(abi, name));
        }
    }
    for name in ["ar", "nm", "ranlib", "readelf", "size", "strings"] {
        for prefix in ["spu-", "ppu-", "ppu32-"] {
            add(prefix, name, Tool::Host(name));
        }
    }
    for (name, tool) in [
        ("gcc", Tool::Spu(&[], false)),
        ("cc", Tool::Spu(&[], false)),
        ("g++", Tool::Spu(&[], true)),
        ("c++", Tool::Spu(&[], true)),
        ("cpp", Tool::Spu(&["-E"], false)),
        ("as", Tool::Spu(&["-c", "-x", "assembler"], false)),
        ("ld", Tool::Spu(&[], false)),
        ("objdump", Tool::Objdump),
        ("strip", Tool::Strip),
    ] {
        add("spu-", name, tool);
    }
    add("ppu-", "run", Tool::Run);
    tools
}

impl Tool {
    pub fn named(name: &str) -> Option<Self> {
        tools().into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    pub fn main(self, words: Vec<OsString>) -> Result<ExitCode> {
        match self {
            Self::Spu(first, is_cxx) => compile_for_spu(first, is_cxx, words),
            Self::Ppu(abi, driver) => {
                let abi = abi.overridden_by(&words);
                Err(abi.missing(ppu::compiler(abi, driver, words)?.exec(), driver))
            }
            Self::Embed(abi) => embed::main(abi.overridden_by(&words), &words),
            Self::Binutil(abi, name) => Err(abi.missing(abi.tool(name).args(words).exec(), name)),
            Self::Objdump if words.iter().any(|word| word == "-d" || word == "-D") => {
                let files = words
                    .iter()
                    .filter(|it| !it.as_encoded_bytes().starts_with(b"-"));
                become_command(Command::new(env::current_exe()?).arg("disasm").args(files))
            }
            Self::Objdump => become_command(Command::new("objdump").args(words)),
            Self::Host(name) => become_command(Command::new(name).args(words)),
            Self::Strip => Ok(ExitCode::SUCCESS),
            Self::Run => crate::run::ppu::run_plainly(words),
        }
    }
}

fn become_command(command: &mut Command) -> Result<ExitCode> {
    let error = command.exec();
    Err(error).with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// `-lNAME` in the place of a library of the SDK's that a project names by its installed path.
fn respell_library(word: OsString) -> OsString {
    let path = Path::new(&word);
    let name = path
        .file_name()
        .and_then(|it| it.to_str()?.strip_prefix("lib")?.split('.').next());
    match name.filter(|name| ppu::LIBRARIES.contains(name) && path.is_absolute() && !path.exists())
    {
        Some(name) => format!("-l{name}").into(),
        None => word,
    }
}

fn compile_for_spu(first: &[&str], is_cxx: bool, mut words: Vec<OsString>) -> Result<ExitCode> {
    if words.iter().any(|word| word == "--version") {
        words = vec!["-v".into()];
    }
    let words = first
        .iter()
        .map(OsString::from)
        .chain(words.into_iter().map(respell_library));
    let invocation = Invocation::parse(words)?.as_spu_gcc();
    let invocation = if is_cxx {
        invocation.as_cxx()
    } else {
        invocation
    };
    crate::cc::run(&invocation)?;
    // `spe_image_open` takes only files that may be executed.
    let output = invocation.output.as_deref().unwrap_or(Path::new("a.out"));
    if invocation.stage == Stage::Link && invocation.answer.is_none() && output.is_file() {
        let mode = output.metadata()?.permissions().mode();
        fs::set_permissions(
            output,
            fs::Permissions::from_mode(mode | (mode & 0o444) >> 2),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn main(args: Args) -> Result<ExitCode> {
    let tree = Tree::open()?;
    let redirector = tree.make(tree::REDIRECTOR)?;
    if args.install {
        for abi in Abi::ALL
            .into_iter()
            .filter(|abi| abi.tool("gcc").arg("--version").output().is_ok())
        {
            for name in ppu::LIBRARIES {
                tree.library(abi, name)?;
            }
        }
        return Ok(ExitCode::SUCCESS);
    }
    let shell = env::var_os("SHELL").unwrap_or("/bin/sh".into());
    // `env` has the redirector, and so the command's own path can be led elsewhere.
    let mut command = Command::new("env");
    command
        .args(if args.command.is_empty() {
            vec![shell]
        } else {
            args.command
        })
        .env("CELL_TOP", &tree.root)
        .env("PATH", tree::prepended(&tree.root.join("bin"), "PATH")?)
        .env("LD_PRELOAD", tree::prepended(&redirector, "LD_PRELOAD")?);
    become_command(&mut command)
}
