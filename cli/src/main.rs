//! The `moc` command, which also answers to the names that MPI users know.
//!
//! Each subcommand is a module with an `Args` and a `main`. A subcommand
//! returns its errors, and they are printed here, once.

mod analyze;
mod cc;
mod listing;
mod mpicc;
mod report;
mod run;
mod scratch;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// MPI On Cell: message passing on simulated SPEs and on native processes.
#[derive(Parser)]
#[command(name = "moc", version)]
enum Command {
    Cc(cc::Args),
    /// Run programs as the ranks of one job
    // `dispatch` takes its words as they are, since they follow MPI's conventions.
    Run,
    /// Turn a trace into a page for a browser
    Report(report::Args),
    /// List an SPU program's instructions
    Disasm(listing::Args),
    /// List when each instruction of an SPU program issues, and why not sooner
    Timing(listing::TimingArgs),
    Analyze(analyze::Args),
    Calls(analyze::CallsArgs),
}

fn main() -> ExitCode {
    moc_trace::log::start();
    let mut words = env::args_os();
    let invoked_as = words.next().unwrap_or_default();
    let name = Path::new(&invoked_as).file_name().and_then(OsStr::to_str);
    dispatch(name.unwrap_or("moc"), words.collect()).unwrap_or_else(|error| {
        eprintln!("moc: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(name: &str, words: Vec<OsString>) -> Result<ExitCode> {
    match name {
        "mpicc" => mpicc::main(mpicc::Language::C, words),
        "mpicxx" => mpicc::main(mpicc::Language::Cxx, words),
        "mpiexec" => run::main("mpiexec", &words),
        "mpirun" => run::main("mpirun", &words),
        _ if words.first().is_some_and(|word| word == "run") => run::main("moc run", &words[1..]),
        _ => match Command::parse() {
            Command::Analyze(args) => analyze::main(&args),
            Command::Calls(args) => analyze::calls(&args),
            Command::Cc(args) => cc::main(args),
            Command::Report(args) => report::main(&args),
            Command::Disasm(args) => listing::disasm(&args),
            Command::Timing(args) => listing::timing(&args),
            Command::Run => run::main("moc run", &[]),
        },
    }
}
