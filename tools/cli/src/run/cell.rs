//! Jobs with SPEs: their options, and the description that the PPU's process runs.

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::num::ParseIntError;
use std::os::fd::AsRawFd;
use std::path::{self, Path, PathBuf};
use std::process::{self, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;
use moc_launch::{Inputs, MAX_RANKS, Output, Parameter};
use moc_ppu_host::{CellError, CellJob, CellSpec, SpeSpec, open};
use moc_sim::MachineSpec;

use super::Group;
use super::program::{Kind, Program};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For the Cell")]
#[group(skip)]
pub struct Options {
    /// Simulate cell, ps3, powerxcell or FILE.toml, or use real SPEs: spufs or spufs:FILE.toml.
    /// The default is spufs where it is mounted, and cell elsewhere
    #[arg(long)]
    machine: Option<String>,
    /// Give the simulated machine this many SPEs, up to 128
    #[arg(long, value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..=i64::from(MachineSpec::MOST_SPES)))]
    spes: Option<u32>,
    /// Write cycles and transfer counts to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Delay and reorder DMA as the hardware may; the same N gives the same run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Fail if the job is still running after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Compile sources in this code model. The default is small if the code and the variables fit
    #[arg(long, value_name = "MODEL", value_parser = ["small", "large"])]
    mcmodel: Option<String>,
    /// The argp of main(speid, argp, envp): a number, or the address of a copy of a file
    #[arg(long, value_name = "FILE|N", value_parser = parameter)]
    argp: Option<Parameter>,
    /// The same for envp
    #[arg(long, value_name = "FILE|N", value_parser = parameter)]
    envp: Option<Parameter>,
    /// At the end, write what has become of the copy of argp's file to this one
    #[arg(long, value_name = "FILE", requires = "argp")]
    pub save_argp: Option<PathBuf>,
    /// Send each SPE's inbound mailbox these words. With any of these four options, the words in
    /// the outbound mailboxes are shown on stderr
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = word, allow_hyphen_values = true)]
    mailbox: Vec<u32>,
}

/// A number in decimal, or in hexadecimal after `0x`.
fn number(text: &str) -> Result<u64, ParseIntError> {
    (text.strip_prefix("0x")).map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
}

fn word(text: &str) -> Result<u32> {
    match text.parse::<i32>() {
        Ok(signed) => Ok(signed.cast_unsigned()),
        Err(_) => u32::try_from(number(text)?).context("a mailbox holds 32 bits"),
    }
}

fn parameter(text: &str) -> io::Result<Parameter> {
    number(text).map_or_else(
        |_| path::absolute(text).map(Parameter::File),
        |it| Ok(Parameter::Number(it)),
    )
}

impl Options {
    /// The machine's description, if its name is that of a file.
    pub fn machine_file(&self) -> Option<&str> {
        self.machine.as_deref().map(open::file_in)
    }
}

/// Compiles the groups' sources and describes the job. Paths become absolute,
/// since the PPU's process may run in another directory.
pub fn describe(
    options: Options,
    flags: (bool, bool),
    output: &Output,
    native: &[Group],
    spu: &mut [Group],
) -> Result<CellSpec> {
    let count = |groups: &[Group]| {
        groups
            .iter()
            .map(|group| group.ranks.len() as u32)
            .sum::<u32>()
    };
    ensure!(
        count(native) <= 1,
        "a job with SPEs has at most one native rank, the PPU, but this one has {}",
        count(native)
    );
    ensure!(
        count(spu) <= MAX_RANKS,
        "{} ranks are more than any machine has SPEs; `--spes` simulates up to {}",
        count(spu),
        MachineSpec::MOST_SPES
    );
    let owner = native.first().unwrap_or(&spu[0]);
    ensure!(
        spu.iter().all(|group| {
            (group.directory.is_none() || group.directory == owner.directory)
                && group
                    .environment
                    .iter()
                    .all(|(name, _)| group.variable(name) == owner.variable(name))
        }),
        "SPEs share one process's directory and environment; give -wdir and -env for {}",
        owner.argv[0].display()
    );

    let mut spes = Vec::new();
    for Group {
        ranks,
        program,
        argv,
        application,
        ..
    } in spu.iter_mut()
    {
        if program.kind == Kind::Source {
            *program = compile(&program.path, options.mcmodel.as_deref())?;
        }
        spes.extend(ranks.clone().map(|rank| SpeSpec {
            rank,
            program: program.path.clone(),
            arguments: argv.clone(),
            application: *application,
        }));
    }
    Ok(CellSpec {
        output: output.clone(),
        world_size: count(native) + count(spu),
        spes,
        ppu_rank: native.first().map(|group| group.ranks.start),
        ..describe_machine(options, flags)?
    })
}

/// The part of a job's description that does not depend on its programs.
pub fn describe_machine(options: Options, (check, profile): (bool, bool)) -> Result<CellSpec> {
    let Options {
        machine,
        spes: machine_spes,
        stats,
        seed,
        max_cycles,
        mcmodel: _,
        argp,
        envp,
        save_argp,
        mailbox,
    } = options;
    ensure!(
        save_argp.is_none() || matches!(argp, Some(Parameter::File(_))),
        "--save-argp needs a file for --argp, not a number"
    );
    let saved_argp = save_argp.map(path::absolute).transpose()?;
    let machine = machine.map(anchor).transpose()?;
    Ok(CellSpec {
        machine,
        machine_spes,
        seed,
        stats: stats.map(path::absolute).transpose()?,
        profile,
        check,
        progress: io::stderr().is_terminal(),
        max_cycles,
        inputs: Inputs {
            argp,
            envp,
            mailbox,
            saved_argp,
        },
        ..CellSpec::default()
    })
}

/// Makes the file in a machine's name, if it has one, absolute.
fn anchor(machine: String) -> io::Result<String> {
    let file = open::file_in(&machine);
    let kind = &machine[..machine.len() - file.len()];
    Ok(match machine != open::REAL && Path::new(file).is_file() {
        true => format!("{kind}{}", path::absolute(file)?.display()),
        false => machine,
    })
}

/// The executable lives only as an open file, so no end of the job can leave it behind.
fn compile(source: &Path, model: Option<&str>) -> Result<Program> {
    let directory = crate::scratch::Scratch::new()?;
    let executable = directory.path().join("program");
    let source = source.strip_prefix(env::current_dir()?).unwrap_or(source);
    crate::cc::build_program(source, model, &executable)?;
    let file = File::open(executable)?;
    let path = format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd()).into();
    Ok(Program {
        path,
        kind: Kind::Spu,
        _compiled: Some(file),
    })
}

/// Runs a job that has no PPU rank, with the directory and environment of `first`.
pub fn run_here(cell: CellSpec, first: &Group) -> Result<ExitCode> {
    // SAFETY: the default action runs no handler. It ends the job quietly when its reader leaves.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    if let Some(directory) = &first.directory {
        env::set_current_dir(directory)
            .with_context(|| format!("-wdir {}", directory.display()))?;
    }
    for (name, value) in &first.environment {
        // SAFETY: the process has no other thread.
        unsafe { env::set_var(name, value) };
    }
    Ok(CellJob::run(cell).map_or_else(|error| report(&error), |()| ExitCode::SUCCESS))
}

/// Says why a job has failed, and gives its status, unless a signal is to end this process too.
pub fn report(error: &CellError) -> ExitCode {
    eprintln!("moc: {error}");
    if let CellError::Interrupted { signal, .. } = *error {
        moc_trace::collect::finish();
        // A shell leaves its loop only if the command has died of the signal.
        // SAFETY: the default action runs no handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    error.exit_status().into()
}
