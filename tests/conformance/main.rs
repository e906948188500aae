//! Checks `moc cc` against outside references. `docs/conformance.md` describes the suites.
//!
//! A sample of each runs by default, and `--include-ignored` runs the rest.

mod csmith;
mod operations;
mod programs;
mod templates;
mod torture;

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use moc_tests::{Outcome, Run, moc};

/// A program that is still running after this many cycles is taken to hang.
const MAX_CYCLES: u64 = 20_000_000_000;

fn main() -> ExitCode {
    let suites = [
        programs::trials(),
        operations::trials(),
        torture::trials(),
        csmith::trials(),
    ];
    let arguments = Arguments::from_args();
    // Thousands of lines that say "ignored" would bury the results.
    let is_wanted = |trial: &Trial| arguments.include_ignored || !trial.has_ignored_flag();
    let trials = suites.into_iter().flatten().filter(is_wanted).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// Finishes a `moc cc` command, which then checks its schedules and registers, and runs the program
/// on one SPE. Gives the first step that fails.
fn build_and_run(compiler: &mut Command, scratch: &Path) -> Outcome {
    let program = scratch.join("program.spu");
    let built = compiler
        .env("MOC_CHECK_CODE", "1")
        .arg("-o")
        .arg(&program)
        .run();
    if built.status != 0 {
        return built;
    }
    moc(&format!("run --max-cycles {MAX_CYCLES}"))
        .arg(program)
        .current_dir(scratch)
        .run()
}
