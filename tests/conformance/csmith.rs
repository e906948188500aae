//! Random programs from Csmith. Each must print the checksum that it prints when GCC compiles it for
//! 32-bit PowerPC, which has the SPU's sizes and byte order, and qemu runs it.

use std::process::Command;

use libtest_mimic::{Completion, Failed, Trial};
use moc_tests::{Run, moc};

use crate::build_and_run;

/// About one program in ten loops for ever, so this many give over 1,000 results.
const SEEDS: usize = 1150;
const SAMPLE: usize = 5;
const LEVELS: [&str; 5] = ["-O0", "-O1", "-O2", "-O3", "-Os"];

/// These point an `int32_t *` at an odd offset of a packed structure, which the PowerPC's linker
/// happens to place so that the sanitiser sees nothing.
const MISALIGNED_UNSEEN: [usize; 1] = [789];

const REFERENCE_COMPILER: &str = "powerpc-linux-gnu-gcc";
const FLAGS: [&str; 2] = ["-w", "-I/usr/include/csmith"];

pub fn trials() -> Vec<Trial> {
    let trial = |seed| {
        let level = LEVELS[seed % LEVELS.len()];
        let trial =
            Trial::ignorable_test(format!("csmith::{seed}{level}"), move || check(seed, level));
        trial.with_ignored_flag(seed > SAMPLE)
    };
    (1..=SEEDS).map(trial).collect()
}

fn check(seed: usize, level: &str) -> Result<Completion, Failed> {
    let scratch = tempfile::tempdir()?;
    let shell = |script: &str| {
        Command::new("sh")
            .args(["-c", script])
            .current_dir(&scratch)
            .run()
    };
    for tool in ["csmith", "qemu-ppc", REFERENCE_COMPILER] {
        if shell(&format!("command -v {tool}")).status != 0 {
            return Ok(Completion::ignored_with(format!("missing: {tool}")));
        }
    }
    shell(&format!("csmith --seed {seed} --max-funcs 5 -o random.c")).succeeds();
    shell(&format!(
        "{REFERENCE_COMPILER} {} -static random.c",
        FLAGS.join(" ")
    ))
    .succeeds();
    let reference = shell("ulimit -t 1; exec qemu-ppc a.out");
    if reference.status == 128 + nix::sys::signal::SIGKILL as i32 {
        return Ok(Completion::ignored_with(
            "runs for over a second under qemu",
        ));
    }
    // Csmith sometimes points into a packed structure. That is undefined, and an SPU ignores the
    // low bits of such an address, where a PowerPC forgives it.
    let sanitised = shell(&format!(
        "! grep -q 'pragma pack' random.c || {{ clang-19 --target=powerpc-linux-gnu {} -c random.c \
         -fsanitize=alignment -fsanitize-trap=alignment && {REFERENCE_COMPILER} -static random.o \
         && ulimit -c 0 && exec qemu-ppc a.out; }}",
        FLAGS.join(" ")
    ));
    if MISALIGNED_UNSEEN.contains(&seed)
        || sanitised.status == 128 + nix::sys::signal::SIGTRAP as i32
    {
        return Ok(Completion::ignored_with("uses a misaligned pointer"));
    }
    let source = scratch.path().join("random.c");
    let outcome = build_and_run(moc("cc").arg(level).args(FLAGS).arg(source), scratch.path());
    assert_eq!(outcome.succeeds(), reference.succeeds(), "{outcome}");
    Ok(Completion::Completed)
}
