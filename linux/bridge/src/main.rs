//! `moc-bridge`: what the system's `mpiexec` or `srun` starts on each host of a job.

mod system_mpi;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use moc_bridge::{FIRST, Network, Outcome, say};

use system_mpi::SystemMpi;

const HELP: &str = "\
Run one host's part of a MOC job. Start it once on each host, with the system's MPI.

Usage: mpiexec|srun [ITS OPTIONS] moc-bridge [-n N] [OPTIONS] PROG [ARGS] [:: -n M PROG2 [ARGS]]...

The words are those of `moc run`, for the whole job, but with `::` between programs.
`moc run --hosts` does all this for you.

Examples:
  mpiexec --bind-to none --host a,b moc-bridge -n 8 ./ring
  srun --mpi pmix --nodes 4 --cpus-per-task 16 moc-bridge -n 60 ./ring";

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    match words.first().and_then(|word| word.to_str()) {
        Some("--version" | "-V") => {
            let (own, system) = (env!("CARGO_PKG_VERSION"), SystemMpi::version());
            println!("moc-bridge {own}, on {system}");
        }
        Some("--help" | "-h") => println!("{HELP}"),
        Some("--from-moc-run") => return serve(words[1..].iter().map(unmarked), true),
        _ if words.is_empty() => {
            eprintln!("{HELP}");
            return ExitCode::from(2);
        }
        _ if env::var_os("MOC_RANK").is_some() => {
            say("under MOC's mpiexec each bridge is alone; use the system's, or moc run --hosts");
            return ExitCode::from(2);
        }
        _ => return serve(words.iter().map(with_single_colons), false),
    }
    ExitCode::SUCCESS
}

/// `moc run` marks each word with a leading `=`.
fn unmarked(word: &OsString) -> &OsStr {
    OsStr::from_bytes(word.as_bytes().get(1..).unwrap_or_default())
}

/// `mpiexec` would take a single colon for its own.
fn with_single_colons(word: &OsString) -> &OsStr {
    if word == "::" { OsStr::new(":") } else { word }
}

/// Whether a launcher has started several bridges.
fn is_one_of_several() -> bool {
    // An `mpiexec` may run within `srun`, and then counts.
    let sizes = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];
    (sizes.iter().find_map(env::var_os)).is_some_and(|size| size != "1")
}

/// Runs the job. Under `moc run`, its status is reported on stderr, and this process succeeds.
fn serve<'a>(words: impl Iterator<Item = &'a OsStr>, is_under_moc: bool) -> ExitCode {
    let mut network = SystemMpi::start();
    if is_under_moc && network.host() == FIRST {
        eprint!("{}", moc_launch::STARTED);
    }
    if network.hosts() == 1 && !is_under_moc && is_one_of_several() {
        say(format_args!(
            "this bridge is alone in its MPI ({}), which did not understand the launcher; use \
             that MPI's own mpiexec, or srun with an --mpi that it supports",
            SystemMpi::version()
        ));
        network.finish(1);
        return ExitCode::FAILURE;
    }
    let outcome = run(&mut network, words).unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        Outcome::Broken
    });
    let Outcome::Agreed(status) = outcome else {
        if is_under_moc {
            eprint!("{}", moc_launch::status_line(1));
        }
        return ExitCode::FAILURE;
    };
    if is_under_moc && network.host() == FIRST {
        eprint!("{}", moc_launch::status_line(status));
    }
    let status = if is_under_moc { 0 } else { status };
    network.finish(status);
    status.into()
}

fn run<'a>(network: &mut SystemMpi, words: impl Iterator<Item = &'a OsStr>) -> Result<Outcome> {
    let moc = env::current_exe()?.with_file_name("moc");
    ensure!(
        moc.is_file(),
        "the bridge needs {} beside it",
        moc.display()
    );
    let mut moc_run = Command::new(moc);
    moc_run.arg("run").args(words);
    moc_bridge::run(network, moc_run)
}
