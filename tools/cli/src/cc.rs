//! `moc cc`: the compiler for SPEs. The headers and the kernel are part of this binary.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

use anyhow::{Context, Result};
use moc_compiler::codegen::LARGE_MODEL_ADVICE;
use moc_compiler::driver::{Invocation, Sysroot};

const KERNEL: &[u8] = include_bytes!("../../../spu-kernel/libmoc-spu.a");

const CXX_LIBRARY: &[u8] = include_bytes!("../../../spu-kernel/libmoc-spu-c++.a");

const SDK_LIBRARY: &[u8] = include_bytes!("../../../spu-kernel/libmoc-spu-sdk.a");

/// The SDK had a header for each function. Each line names a header, and then those that it stands for.
const HEADER_ALIASES: &str = include_str!("../../../toolchain/sdk/aliases.txt");

/// Each header's name and text.
const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

const USAGE: &str = "moc cc [OPTIONS] FILE.{c,cpp,s,S,ll,o,a}... [-o PROGRAM]
       moc cc [OPTIONS] CRATE/{Cargo.toml,src/main.rs} [FILE]... [-o PROGRAM]";

const OPTIONS: &str = "\
Options, as for cc:
  -o FILE                       the output (default: a.out)
  -c                            make objects, and do not link
  -E, -S, -S -emit-llvm         stop after the preprocessor, at assembly language, or at LLVM IR
  -mcmodel=large                put code and data in main storage too; for every file of a program
  -mcache-size=N, -mstack-size=N, -moverlay-size=N, -mlocal-data=N
                                that model's shares of the local store, such as 16K
  -O0 -O1 -O2 -O3 -Os -Oz       optimise (default: -O0)
  -I DIR, -D NAME[=VALUE], -U NAME, -include FILE, -std=STANDARD, -W..., -f..., -M...
                                go to clang
  -x LANGUAGE                   c, c++, assembler, assembler-with-cpp, ir or none
  -L DIR, -l NAME               link libNAME.a; the C library, libm and MPI need no flag
  -e SYMBOL, -u SYMBOL          start at SYMBOL; keep SYMBOL although it is unused
  -nostdlib                     link no start-up code, C library or MPI
  -dumpversion, -dumpmachine    print the version, or the target

Environment:
  MOC_CLANG                     the clang to run (default: clang-19)
  MOC_SPU_KERNEL                an archive to link in the place of the built-in kernel

Examples:
  moc cc -O2 ring.c -o ring.spu           then: moc run -n 8 ring.spu
  moc cc -O2 -c a.c b.s                   objects, to link later
  moc c++ -O2 -mcmodel=large big.cpp      C++ of any size; also called moc-c++, and moc cc moc-cc";

/// Compile and link a program for SPEs
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = OPTIONS, version, disable_version_flag = true)]
#[command(help_template = "{about}\n\n{usage-heading} {usage}{after-help}")]
pub struct Args {
    /// Print version
    #[arg(long, action = clap::ArgAction::Version)]
    version: (),
    /// Options and files, as for cc
    #[arg(value_name = "ARGS", value_hint = clap::ValueHint::FilePath, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// `is_cxx` is for `moc c++`, which takes C's files for C++.
pub fn main(args: Args, is_cxx: bool) -> Result<ExitCode> {
    // Clap knows `--help` only before the first word that it does not know.
    if args.words.iter().any(|word| word == "--help") {
        <Args as clap::Args>::augment_args(clap::Command::new("cc")).print_help()?;
    } else {
        let invocation = Invocation::parse(args.words)?;
        run(&if is_cxx {
            invocation.as_cxx()
        } else {
            invocation
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Does what `moc cc WORDS` does.
pub fn build(words: Vec<OsString>) -> Result<()> {
    run(&Invocation::parse(words)?)
}

/// Builds a program of one source. Without a model, it takes the small one if the program fits.
pub fn build_program(source: &Path, model: Option<&str>, program: &Path) -> Result<()> {
    let build_in = |model| {
        let model = format!("-mcmodel={model}").into();
        build(vec![
            "-O2".into(),
            model,
            source.into(),
            "-o".into(),
            program.into(),
        ])
    };
    match build_in(model.unwrap_or("small")) {
        Err(error) if model.is_none() && error.to_string().contains(LARGE_MODEL_ADVICE) => {
            build_in("large")
        }
        outcome => outcome,
    }
}

pub fn run(invocation: &Invocation) -> Result<()> {
    let headers = crate::scratch::Scratch::new()?;
    unpack_headers(headers.path()).context("cannot write to the temporary directory")?;
    let sysroot = Sysroot {
        include_dirs: &[headers.path().into()],
        kernel: &kernel()?,
        cxx_library: CXX_LIBRARY,
        sdk_library: SDK_LIBRARY,
    };
    Ok(invocation.run(&sysroot)?)
}

pub fn unpack_headers(dir: &Path) -> io::Result<()> {
    HEADERS.iter().try_for_each(|(name, text)| {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap_or(dir))?;
        fs::write(path, text)
    })?;
    link_header_aliases(dir)
}

/// Gives the SDK's headers in `dir` their other names.
pub fn link_header_aliases(dir: &Path) -> io::Result<()> {
    fs::create_dir(dir.join("simdmath"))?;
    for line in HEADER_ALIASES.lines().filter(|line| !line.starts_with('#')) {
        let (header, names) = line.split_once(": ").unwrap_or_default();
        let prefix = if header.contains("simdmath") {
            "simdmath/"
        } else {
            ""
        };
        for name in names.split_whitespace() {
            fs::hard_link(dir.join(header), dir.join(format!("{prefix}{name}.h")))?;
        }
    }
    Ok(())
}

fn kernel() -> Result<Cow<'static, [u8]>> {
    let Some(path) = env::var_os("MOC_SPU_KERNEL").filter(|path| !path.is_empty()) else {
        return Ok(KERNEL.into());
    };
    let bytes = fs::read(&path).with_context(|| format!("MOC_SPU_KERNEL={}", path.display()))?;
    Ok(bytes.into())
}
