//! The `moc` command, which also answers to the names that MPI users know.
//!
//! Each subcommand is a module with an `Args` and a `main`. A subcommand
//! returns its errors, and they are printed here, once.

mod analyze;
mod calibrate;
mod cc;
mod doctor;
mod files;
mod listing;
mod manual;
mod mpicc;
mod report;
mod run;
mod scratch;
mod sdk;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

const EXAMPLES: &str = "\
Examples:
  moc run -n 8 ring.c                          compile for 8 simulated SPEs, and run
  mpicc ring.c -o ring && moc run -n 4 ./ring  run as 4 processes
  moc help run                                 the options and examples of a command";

/// The status of a program whose libraries the loader cannot find.
const NOT_LOADED: u8 = 127;

/// MPI On Cell: message passing on simulated SPEs and on native processes.
#[derive(Parser)]
#[command(name = "moc", version, after_help = EXAMPLES)]
enum Command {
    Cc(cc::Args),
    /// The same, taking .c files for C++ too
    #[command(name = "c++")]
    Cxx(cc::Args),
    // `dispatch` takes the words of these four as they are, since they follow MPI's conventions.
    Run,
    /// Compile and link a C program for this computer; also called mpicc
    #[command(after_help = mpicc::Language::C.help())]
    Mpicc(mpicc::Args),
    /// The same for C++; also called mpicxx, mpic++ and mpiCC
    #[command(after_help = mpicc::Language::Cxx.help())]
    Mpicxx(mpicc::Args),
    /// The same for Fortran; also called mpifort, mpif90 and mpif77
    #[command(after_help = mpicc::Language::Fortran.help())]
    Mpifort(mpicc::Args),
    Sdk(sdk::Args),
    /// Turn a trace into a page for a browser
    Report(report::Args),
    /// List an SPU program's instructions
    #[command(after_help = listing::DISASM_EXAMPLES)]
    Disasm(listing::Args),
    /// List when each instruction of an SPU program issues, and why not sooner
    Timing(listing::TimingArgs),
    Analyze(analyze::Args),
    Calls(analyze::CallsArgs),
    /// Say what this machine can run, and how to get what is missing
    #[command(after_help = doctor::EXAMPLES)]
    Doctor,
    Calibrate(calibrate::Args),
    Completions(manual::CompletionsArgs),
    Manual(manual::ManualArgs),
}

/// Every command, with its options and examples.
fn interface() -> clap::Command {
    let moc = Command::command().mut_subcommand("run", |_| run::interface("moc run").name("run"));
    let names = Vec::from_iter(
        Command::command()
            .get_subcommands()
            .map(|it| it.get_name().to_owned()),
    );
    moc.mut_subcommands(|it| {
        let place = names.iter().position(|name| name == it.get_name());
        it.display_order(place.unwrap_or_default())
    })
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
    if let Some(tool) = sdk::Tool::named(name) {
        return tool.main(words);
    }
    let (command, rest) = match (name, words.split_first()) {
        ("moc-cc" | "moc-c++", _) => (name, &words[..]),
        _ if mpicc::Language::of(name).is_some() => (name, &words[..]),
        ("mpiexec" | "mpirun", _) | (_, None) => (name, &words[..]),
        (_, Some((first, rest))) => (first.to_str().unwrap_or_default(), rest),
    };
    // `mpicc --help` is the compiler's, as build systems expect, but `moc mpicc --help` is ours.
    let asks_us = command != name && matches!(rest, [only] if only == "--help" || only == "-h");
    let respelt = |word| {
        if command == "analyze" {
            analyze::respelt(word)
        } else {
            Some(word)
        }
    };
    let mut arguments: Vec<_> = env::args_os().filter_map(respelt).collect();
    if let "moc-cc" | "moc-c++" = name {
        arguments.splice(..1, name.split('-').map(OsString::from));
    }
    if let Some(language) = mpicc::Language::of(command).filter(|_| !asks_us) {
        return mpicc::main(language, rest.into());
    }
    match command {
        "mpiexec" if command == name => launch("mpiexec", rest),
        "mpirun" if command == name => launch("mpirun", rest),
        "run" => launch("moc run", rest),
        _ => match Command::from_arg_matches(&interface().get_matches_from(arguments))? {
            Command::Analyze(args) => analyze::main(&args),
            Command::Calls(args) => analyze::calls(&args),
            Command::Cc(args) => cc::main(args, false),
            Command::Cxx(args) => cc::main(args, true),
            Command::Sdk(args) => sdk::main(args),
            Command::Report(args) => report::main(&args),
            Command::Disasm(args) => listing::disasm(&args),
            Command::Timing(args) => listing::timing(&args),
            Command::Doctor => doctor::main(),
            Command::Calibrate(args) => calibrate::main(&args),
            Command::Completions(args) => manual::completions(&args, interface()),
            Command::Manual(args) => manual::manual(&args, interface()),
            Command::Run | Command::Mpicc(_) | Command::Mpicxx(_) | Command::Mpifort(_) => {
                unreachable!("taken above")
            }
        },
    }
}

fn launch(name: &'static str, words: &[OsString]) -> Result<ExitCode> {
    let status = run::main(name, words)?;
    if status == NOT_LOADED.into()
        && let Err(advice) = mpicc::Installation::find()
    {
        eprintln!("moc: {advice}");
    }
    Ok(status)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_has_an_example_of_itself() {
        super::interface().debug_assert();
        for command in super::interface().get_subcommands() {
            let (name, help) = (
                command.get_name(),
                command.get_after_help().map(ToString::to_string),
            );
            let examples = help.as_deref().and_then(|it| it.split_once("Examples:\n"));
            assert!(examples.is_some_and(|it| it.1.contains(name)), "moc {name}");
        }
    }
}
