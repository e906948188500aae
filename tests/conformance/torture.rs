//! GCC's `gcc.c-torture/execute`. A program passes if it exits with 0.

use std::fs;
use std::path::Path;

use libtest_mimic::{Completion, Failed, Trial};
use moc_tests::{Layout, Run, engines_agree, moc, target};

use crate::build_and_run;

/// One program in this many is in the default sample.
const SAMPLE: usize = 64;

/// Some programs rely on C89's `inline`, or on signed overflow. GCC's own harness defines
/// `STACK_SIZE` for small machines.
const FLAGS: &str = "-w -fgnu89-inline -fwrapv -DSTACK_SIZE=65536";

/// These call `tmpnam`, and so differ from run to run.
const NEVER_THE_SAME: [&str; 3] = ["fprintf-2", "printf-2", "user-printf"];

pub fn trials() -> Vec<Trial> {
    let Ok(files) = fs::read_dir(target().join("torture/execute")) else {
        let skip = || {
            Ok(Completion::ignored_with(
                "`make torture-suite` fetches the programs",
            ))
        };
        return vec![Trial::ignorable_test("torture", skip)];
    };
    let mut sources: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();

    let mut trials = Vec::new();
    for level in ["-O2", "-O0"] {
        for (index, source) in sources.iter().cloned().enumerate() {
            let name = source.file_stem().unwrap().display().to_string();
            let exception = exception(&name, level);
            let run = move || check(&source, level, exception);
            let trial = Trial::ignorable_test(format!("torture{level}::{name}"), run);
            trials.push(trial.with_ignored_flag(index % SAMPLE != 0));
        }
    }
    for (index, source) in sources.into_iter().enumerate() {
        let name = source.file_stem().unwrap().display().to_string();
        if exception(&name, "-O2").is_none() && !NEVER_THE_SAME.contains(&&*name) {
            let run = move || compare_engines(&source, index % 2 == 1);
            trials.push(Trial::test(format!("engines::{name}"), run).with_ignored_flag(true));
        }
    }
    trials
}

/// The reason that `torture-exceptions.txt` gives for a program's failure at this level.
fn exception(name: &str, level: &str) -> Option<&'static str> {
    let (mut reason, at_level) = (None, format!("{name}:{level}"));
    for line in include_str!("torture-exceptions.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        if !line.starts_with(' ') {
            reason = Some(line);
        } else if line
            .split_whitespace()
            .any(|word| word == name || word == at_level)
        {
            return reason;
        }
    }
    None
}

fn check(source: &Path, level: &str, exception: Option<&str>) -> Result<Completion, Failed> {
    let scratch = tempfile::tempdir()?;
    let outcome = build_and_run(
        moc(&format!("cc {level} {FLAGS}")).arg(source),
        scratch.path(),
    );
    match (outcome.status, exception) {
        (0, None) => Ok(Completion::Completed),
        (0, Some(_)) => Err("passes, but is listed in torture-exceptions.txt".into()),
        (_, None) => Err(outcome.into()),
        (_, Some(reason)) => Ok(Completion::ignored_with(reason)),
    }
}

/// Uses a program to check the simulator, and not the compiler.
fn compare_engines(source: &Path, is_observed: bool) -> Result<(), Failed> {
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("program.spu");
    let mut compiler = moc(&format!("cc -O2 {FLAGS}"));
    compiler
        .arg(source)
        .arg("-o")
        .arg(&program)
        .run()
        .succeeds();
    engines_agree(Layout::Spes, is_observed, |options| {
        let mut job = moc(&format!("run {options}"));
        job.arg(&program).current_dir(&scratch);
        job
    });
    Ok(())
}
