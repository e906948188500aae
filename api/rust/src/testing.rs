//! Starting ranks from a test.
//!
//! The test's executable plays three parts. The test starts it as the launcher, which takes over
//! before `main`, while the process still has one thread. The launcher starts it as each rank, with
//! arguments that select the one test. There the test runs again, up to the call that began it all.

use std::cell::Cell;
use std::ffi::OsString;
use std::process::{self, Command, Stdio};
use std::string::{String, ToString};
use std::vec::Vec;
use std::{env, eprint, eprintln, println, thread, vec};

use moc_launch::{Group, Job, Output};

use crate::{Comm, Result};

/// Makes the process a launcher of so many ranks.
const RANKS_VARIABLE: &str = "MOC_TEST_RANKS";
/// Makes the process a rank of the job that the test's call with this number has started.
const CALL_VARIABLE: &str = "MOC_TEST_CALL";
/// The line with which a rank shows that it has reached the call.
const REACHED: &str = "moc: the test's program starts";

/// Runs `program` on so many native ranks, from a `#[test]` or a doctest. It needs no `moc` command,
/// and works under `cargo test` and cargo-nextest.
///
/// ```
/// for ranks in 1..=3 {
///     moc::test(ranks, |world| {
///         let mut count = 1;
///         world.all_reduce(&mut count, moc::Sum)?;
///         assert_eq!(count, ranks);
///         Ok(())
///     });
/// }
/// ```
///
/// Each rank is a new process, which runs the test from its start, passes over any earlier calls of
/// this function, and exits at the end of this one. So what comes before the call must do the same
/// each time, and the test sees none of the changes that `program` makes. Call it on the test's own
/// thread, whose name says which test to run.
///
/// The job's output becomes the test's, with the rank before each line. With `MOC_CHECK=1` in the
/// environment, it runs as under `moc run --check`.
///
/// # Panics
///
/// If a rank panics, returns an error or crashes, or the job deadlocks. The message holds all that
/// the job wrote to standard error.
#[track_caller]
pub fn test(ranks: usize, program: impl FnOnce(&Comm<'_>) -> Result) {
    std::thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    match env::var(CALL_VARIABLE) {
        Err(_) => start(ranks, &call),
        Ok(wanted) if wanted == call => {
            println!("\n{REACHED}");
            crate::run(program);
            process::exit(0)
        }
        Ok(_) => {}
    }
}

#[track_caller]
fn start(ranks: usize, call: &str) {
    let most = moc_launch::MAX_RANKS as usize;
    assert!(
        (1..=most).contains(&ranks),
        "a job has 1 to {most} ranks, not {ranks}"
    );
    let arguments: Vec<OsString> = match thread::current().name() {
        None => panic!("moc::test must be called on the test's own thread"),
        Some("main") => env::args_os().skip(1).collect(),
        Some(test) => [test, "--exact", "--include-ignored", "--nocapture"]
            .map(Into::into)
            .into(),
    };
    let output = env::current_exe().and_then(|executable| {
        Command::new(executable)
            .args(arguments)
            .env(RANKS_VARIABLE, ranks.to_string())
            .env(CALL_VARIABLE, call)
            .stdin(Stdio::null())
            .output()
    });
    let output = output.expect("cannot start the test's executable");

    // What a rank prints before it has reached the call, the test has printed already.
    let stdout = String::from_utf8_lossy(&output.stdout);
    let mut reached = Vec::new();
    for line in stdout.lines() {
        match line.split_once(' ').unwrap_or((line, "")) {
            (label, REACHED) => reached.push(label),
            (label, _) if reached.contains(&label) => println!("{line}"),
            _ => {}
        }
    }
    let (errors, status) = (String::from_utf8_lossy(&output.stderr), output.status);
    assert!(
        status.success(),
        "the job of {ranks} ranks failed ({status}):\n{errors}"
    );
    assert!(
        reached.len() == ranks,
        "the ranks did not reach this call of moc::test; is it on the test's own thread?\n{errors}"
    );
    eprint!("{errors}");
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = launch_if_asked;

extern "C" fn launch_if_asked() {
    let Some(ranks) = env::var(RANKS_VARIABLE).ok().and_then(|it| it.parse().ok()) else {
        return;
    };
    // SAFETY: there is no other thread before `main`.
    unsafe { env::remove_var(RANKS_VARIABLE) };
    let status = launch(ranks).unwrap_or_else(|error| {
        eprintln!("moc: {error}");
        1
    });
    process::exit(status.into())
}

fn launch(ranks: u32) -> Result<u8> {
    let group = Group {
        ranks: 0..ranks,
        path: env::current_exe()?,
        argv: env::args_os().collect(),
        is_linked_to_moc: true,
        ..Group::default()
    };
    let job = Job {
        parent: None,
        reader: None,
        groups: vec![group],
        cell: None,
        share: None,
        output: Output::Labelled,
    };
    moc_launch::run(&job).map_err(crate::Error::other)
}
