//! What native ranks take of the machine, their settings, and the tools that watch their memory.

use std::os::unix::process::CommandExt;
use std::process::Command;

use moc_tests::{Layout, Run, command, compiled, moc, native};
use nix::sys::resource::{Resource, setrlimit};

use crate::program;

const MIB: u64 = 1 << 20;

fn sparse(options: &str, ranks: u32, mode: &str) -> Command {
    Layout::Native.job(options, ranks, program("sparse.c"), mode)
}

fn limited(mut job: Command, resource: Resource, bytes: u64) -> Command {
    // SAFETY: the closure only makes a system call.
    unsafe { job.pre_exec(move || Ok(setrlimit(resource, bytes as _, bytes as _)?)) };
    job
}

/// A channel for each pair of these ranks would take 290 MiB.
#[test]
fn the_jobs_file_grows_only_with_the_pairs_that_talk() {
    let job = |mode| limited(sparse("", 64, mode), Resource::RLIMIT_FSIZE, 128 * MIB);
    job("").env("MOC_CORES", "1").run().succeeds();
    let outcome = job("all").env("MOC_CORES", "1").run();
    outcome.fails(
        1,
        &["but `ulimit -f` allows 131072 KiB", "the file may grow to"],
    );
}

#[test]
fn a_rank_maps_only_its_own_channels() {
    limited(sparse("", 64, "all"), Resource::RLIMIT_AS, 256 * MIB)
        .run()
        .succeeds();
}

#[test]
fn too_small_an_address_space_is_named() {
    let mut alone = limited(
        Command::new(native(program("sparse.c"))),
        Resource::RLIMIT_AS,
        32 * MIB,
    );
    let words = [
        "MPI_Init",
        "needs an address space of at least",
        "`ulimit -v` allows 32768 KiB",
    ];
    alone.run().fails(1, &words);
}

#[test]
fn status_entries_are_mapped_as_they_are_needed() {
    sparse("", 2, "many").run().succeeds();
}

#[test]
fn each_transfer_can_be_switched_off() {
    for name in [
        "FASTBOX",
        "BOUNCE_BUFFERS",
        "COOPERATIVE_COPY",
        "SPIN_COUNT",
    ] {
        let mut job = Layout::Native.job(&format!("-x MOC_{name}=0"), 2, program("defined.c"), "");
        job.env("MOC_CORES", "2").run().succeeds();
    }
}

#[test]
fn a_bad_setting_is_named() {
    let outcome = sparse("-x MOC_SPIN_COUNT=many", 1, "").run();
    outcome.fails(1, &["MPI_Init", "MOC_SPIN_COUNT is `many`"]);
}

#[test]
fn ranks_that_differ_where_they_must_agree_are_refused() {
    let sparse = native(program("sparse.c"));
    let mut job = moc("run -n 1");
    job.arg(&sparse)
        .args([":", "-n", "1", "env", "MOC_FASTBOX=0"])
        .arg(&sparse);
    job.run()
        .fails(1, &["MOC_FASTBOX must be the same for all ranks"]);
}

#[test]
fn a_correct_program_is_clean_under_valgrind() {
    if Command::new("valgrind").arg("--version").output().is_err() {
        return eprintln!("skipped: there is no valgrind");
    }
    let mut job = moc("run -n 2 valgrind -q --leak-check=full --error-exitcode=9");
    job.arg(native(program("defined.c"))).env("MOC_CORES", "2");
    let outcome = job.run();
    assert_eq!((outcome.succeeds(), &*outcome.stderr), ("", ""));
}

#[test]
fn a_correct_program_is_clean_under_address_sanitizer() {
    let source = program("defined.c");
    let built = compiled(
        command("mpicc").arg("-fsanitize=address"),
        source.as_ref(),
        "asan",
    );
    let outcome = moc("run -n 2").arg(built).env("MOC_CORES", "2").run();
    assert_eq!((outcome.succeeds(), &*outcome.stderr), ("", ""));
}
