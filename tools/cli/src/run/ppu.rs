//! PowerPC programs, which run in an emulator and get simulated SPEs from libspe2.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use moc_launch::Output;
use moc_ppu_host::libspe::{PpuError, PpuJob, PpuProgram};
use moc_ppu_host::{CellError, CellSpec};
use object::{Object, ObjectSegment, SegmentFlags, elf};

use super::group::{Group, size};
use super::options::JobOptions;
use super::program::{Kind, Program};
use super::{cell, observe, timeout};
use crate::scratch::Scratch;
use crate::sdk::emulator::Emulator;

/// Runs the job of `groups`, one of which is a PowerPC program.
pub fn run(job: JobOptions, output: &Output, groups: &[Group]) -> Result<ExitCode> {
    let group = &groups[0];
    ensure!(
        size(groups) == 1 && job.hosts.hosts()?.is_none_or(|it| it.is_only_localhost()),
        "a PowerPC program runs alone, on this host, and starts its own SPEs with libspe2"
    );
    ensure!(
        matches!(output, Output::Merged),
        "a PowerPC program has no ranks for --label or --output-dir"
    );
    let spec = cell::describe_machine(job.cell, (job.check, job.observe.profile))?;
    ensure!(
        spec.inputs.is_empty(),
        "a PowerPC program gives its SPEs their argp and mailbox words itself"
    );
    let (mut program, _root) = prepare(&group.program, &group.argv, &spec)?;
    let variables = group
        .environment
        .iter()
        .filter(|it| it.0 != "LD_LIBRARY_PATH");
    program.command.envs(variables.cloned());
    if let Some(directory) = &group.directory {
        program.command.current_dir(directory);
    }
    timeout::start(job.timeout)?;
    job.streams.redirect()?;
    // The collector's own profile is of calls of MPI.
    let trace = observe::Options {
        profile: false,
        ..job.observe
    };
    trace.start(PpuJob::machine(&spec)?.spes, true)?;
    observe::finish(supervise(spec, program))
}

/// Runs a program and its arguments with no options, as a console would.
pub fn run_plainly(argv: Vec<OsString>) -> Result<ExitCode> {
    let name = argv.first().context("usage: ppu-run PROGRAM [ARGS]")?;
    let program = Program::find(
        name.as_ref(),
        None,
        &env::var_os("PATH").unwrap_or_default(),
    )?;
    if program.kind == Kind::Spu {
        return super::main("moc run", &argv);
    }
    let spec = CellSpec::default();
    let (program, _root) = prepare(&program, &argv, &spec)?;
    supervise(spec, program)
}

/// The directory must last as long as the run.
fn prepare(program: &Program, argv: &[OsString], spec: &CellSpec) -> Result<(PpuProgram, Scratch)> {
    let name = argv[0].display().to_string();
    let Kind::PowerPc(abi) = program.kind else {
        bail!("{name} is not a PowerPC program");
    };
    let is_executable = program.path.metadata()?.mode() & 0o111 != 0;
    ensure!(
        is_executable,
        "{name} may not be executed; chmod +x allows it"
    );
    let image = fs::read(&program.path)?;
    let Emulator { mut command, root } = Emulator::new(abi, &image, &PpuJob::machine(spec)?)?;
    command
        .arg("-0")
        .arg(&argv[0])
        .arg(&program.path)
        .args(&argv[1..]);
    let writable_code = writable_code(&image)?;
    Ok((
        PpuProgram {
            command,
            name,
            writable_code,
        },
        root,
    ))
}

fn writable_code(image: &[u8]) -> Result<Vec<Range<u64>>> {
    const BOTH: u32 = elf::PF_W | elf::PF_X;
    let file = object::File::parse(image)?;
    let segments = file
        .segments()
        .filter(|it| matches!(it.flags(), SegmentFlags::Elf { p_flags } if p_flags & BOTH == BOTH));
    Ok(segments
        .map(|it| it.address()..it.address().saturating_add(it.size()))
        .collect())
}

fn supervise(spec: CellSpec, program: PpuProgram) -> Result<ExitCode> {
    let (name, emulator) = (
        program.name.clone(),
        program.command.get_program().to_owned(),
    );
    match PpuJob::run(spec, program) {
        Ok(status) => Ok(match status.signal() {
            Some(signal) => {
                if signal != libc::SIGPIPE {
                    eprintln!("moc: {name}: {status}");
                }
                (128 + signal as u8).into()
            }
            None => (status.code().unwrap_or(1) as u8).into(),
        }),
        Err(PpuError::Start(error)) if error.kind() == ErrorKind::NotFound => bail!(
            "{name} is a PowerPC program, which needs {}; on Debian: apt-get install qemu-user",
            emulator.display()
        ),
        Err(PpuError::Cell(error @ CellError::Interrupted { .. })) => Ok(cell::report(&error)),
        Err(error) => Err(error.into()),
    }
}
