//! However a job ends, its trace is whole.

use std::fs;

use moc_tests::{Layout, Run};
use nix::sys::signal::{Signal, killpg};

use crate::program;
use crate::trace::Trace;

fn unfinished(trace: &Trace) -> Vec<(u64, &str)> {
    let calls = trace
        .events("X")
        .filter(|it| it["args"]["unfinished"] == true);
    calls
        .map(|it| (it["pid"].as_u64().unwrap(), it["name"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_deadlock_shows_the_calls_that_never_return() {
    for layout in Layout::ALL {
        let (outcome, trace) = Trace::of(layout, "", 3, "tests/programs/deadlock.c", "receives");
        assert!(outcome.stderr.contains("deadlock"), "{outcome}");
        assert_eq!(unfinished(&trace), [0, 1, 2].map(|rank| (rank, "MPI_Recv")));
    }
}

#[test]
fn a_rank_that_crashes_loses_no_call() {
    for layout in Layout::ALL {
        let source = "tests/programs/ending.c";
        let (outcome, trace) = Trace::of(layout, "", 2, source, "0 abort");
        assert_eq!(outcome.status, 134, "{outcome}");
        assert!(trace.call(0, "MPI_Barrier")["args"]["unfinished"].is_null());
        let (outcome, trace) = Trace::of(layout, "", 2, source, "1 MPI_Abort 5");
        assert_eq!(outcome.status, 5, "{outcome}");
        assert!(unfinished(&trace).contains(&(1, "MPI_Abort")));
    }
}

#[test]
fn a_job_that_is_killed_leaves_its_trace() {
    for layout in Layout::ALL {
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            let file = tempfile::NamedTempFile::new().unwrap();
            let options = format!("--trace {}", file.path().display());
            let mut job = layout.job(&options, 2, program("busy.c"), "").start();
            job.read_until("under way\n");
            killpg(job.pid(), signal).unwrap();
            let outcome = job.finish();
            assert_eq!(outcome.status, 128 + signal as i32, "{outcome}");
            assert!(Trace::read(file.path()).arrows().len() >= 190, "{outcome}");
        }
    }
}

#[test]
fn a_trace_that_outgrows_its_room_is_whole_and_fails_the_job() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut job = Layout::Spes.job(
        &format!("--trace {}", file.path().display()),
        2,
        program("busy.c"),
        "20000",
    );
    // The limit holds for the memory that carries the events too, which takes over 8 MiB.
    let limit = || {
        Ok(nix::sys::resource::setrlimit(
            nix::sys::resource::Resource::RLIMIT_FSIZE,
            9 << 20,
            9 << 20,
        )?)
    };
    // SAFETY: `limit` only makes a system call.
    let outcome = unsafe { std::os::unix::process::CommandExt::pre_exec(&mut job, limit) }.run();
    outcome.fails(1, &["cannot write the trace", "too large"]);
    assert!(fs::metadata(file.path()).unwrap().len() > 8 << 20);
    assert!(!Trace::read(file.path()).arrows().is_empty());
}
