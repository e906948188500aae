//! The programs and files that MOC uses.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Result, anyhow, ensure};
use moc_compiler::driver::rust::{self, RustError};
use moc_launch::Application;
use moc_ppu_host::{CellJob, CellSpec, SpeSpec};

use crate::run::bridges;
use crate::scratch::Scratch;
use crate::sdk::ppu::Abi;

const EXITS: &str = ".globl _start\n_start: stop 0x2000\n";
const USES_MPI: &str =
    "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n";

const USES_LIBSPE: &str =
    "#include <libspe2.h>\nint main(void) { return !spe_context_create(0, NULL); }\n";

/// This program, under one of its names.
fn own(name: &str) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg0(name);
    Ok(command)
}

/// Runs a command quietly. If it fails, the error is the first thing that it said.
fn attempt(command: &mut Command) -> Result<()> {
    let Output { status, stderr, .. } = command.output()?;
    let said = String::from_utf8_lossy(&stderr);
    let first = said
        .lines()
        .next()
        .map(|line| line.trim_start_matches("moc: "));
    ensure!(
        status.success(),
        "{}",
        first.map_or(status.to_string(), Into::into)
    );
    Ok(())
}

/// A temporary directory with a source in it, and the path of a program to be made from that.
fn workshop(name: &str, text: &str) -> Result<(Scratch, PathBuf, PathBuf)> {
    let directory = Scratch::new()?;
    let [source, program] = [name, "program"].map(|name| directory.path().join(name));
    fs::write(&source, text)?;
    Ok((directory, source, program))
}

pub fn simulator() -> Result<String> {
    let (_directory, source, program) = workshop("exits.s", EXITS)?;
    crate::cc::build(vec![
        "-nostdlib".into(),
        source.into(),
        "-o".into(),
        program.clone().into(),
    ])?;
    let spec = CellSpec {
        machine: Some("cell".into()),
        spes: vec![SpeSpec {
            rank: 0,
            program,
            arguments: Vec::new(),
            application: Application::ALONE,
        }],
        world_size: 1,
        ..Default::default()
    };
    CellJob::run(spec)?;
    Ok("`moc run` runs SPU executables".into())
}

pub fn clang() -> Result<String> {
    let (_directory, source, program) = workshop("main.c", USES_MPI)?;
    crate::cc::build(vec![source.into(), "-o".into(), program.into()])?;
    Ok("`moc cc` compiles and links, with clang".into())
}

pub fn rust() -> Result<String> {
    ensure!(rust::has_rust_source()?, RustError::NoRustSource);
    Ok("rustc has rust-src".into())
}

/// Builds and runs a program with `mpicc` or `mpicxx`.
pub fn wrapper(name: &str, packages: &str) -> Result<String> {
    attempt(own(name)?.arg("-show"))?;
    let (_directory, source, program) = workshop("main.c", USES_MPI)?;
    attempt(own(name)?.arg(source).arg("-o").arg(&program))
        .map_err(|error| anyhow!("{error}; on Debian: apt-get install {packages}"))?;
    attempt(own("mpiexec")?.args(["-n", "2"]).arg(program))?;
    Ok(format!(
        "`{name}` builds a job with libmpi_abi.so.1, and it runs"
    ))
}

/// Builds and runs a PowerPC program, with each of the PPU's compilers.
pub fn sdk(abi: Abi) -> Result<String> {
    let prefix = if abi == Abi::Ppc32 { "ppu32" } else { "ppu" };
    let (_directory, source, program) = workshop("main.c", USES_LIBSPE)?;
    for driver in ["gcc", "g++"] {
        let mut build = own("moc")?;
        build
            .args(["sdk", &format!("{prefix}-{driver}"), "-lspe2"])
            .arg(&source);
        attempt(build.arg("-o").arg(&program))?;
    }
    attempt(own("moc")?.arg("run").arg(program))?;
    Ok(format!(
        "`{prefix}-gcc` builds a program on libspe2, and it runs"
    ))
}

pub fn system_mpi() -> Result<String> {
    let found = bridges::system_mpis().into_iter();
    let found: Vec<_> = found
        .map(|(name, launcher)| format!("{name} ({})", launcher.display()))
        .collect();
    ensure!(
        !found.is_empty(),
        "only jobs of several hosts need one; on Debian: apt-get install libopenmpi-dev"
    );
    Ok(found.join(", "))
}

pub fn bridge() -> Result<String> {
    Ok(format!(
        "`--hosts` has a bridge, built on {}",
        bridges::default_mpi()?
    ))
}
