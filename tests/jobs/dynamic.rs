//! Jobs that start others, and jobs that find each other.

use std::path::Path;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, native, spu};

use crate::program;

fn spawn(parents: u32, failure: &str, children: &[&Path]) -> Outcome {
    Layout::Native
        .job("", parents, program("spawner.c"), failure)
        .args(children)
        .run()
}

#[test]
fn ranks_spawn_a_job_and_share_communicators_with_it() {
    let outcome = spawn(3, "never", &[&*native(program("spawner.c")); 4]);
    assert_eq!(outcome.succeeds(), "child\n".repeat(8));
}

#[test]
fn a_program_that_no_launcher_has_started_can_spawn() {
    let spawner = native(program("spawner.c"));
    let outcome = Command::new(&spawner)
        .arg("never")
        .args([&spawner; 2])
        .run();
    assert_eq!(outcome.succeeds(), "child\n".repeat(4));
}

#[test]
fn a_rank_spawns_spes_and_processes_in_turn() {
    let (spes, processes) = (spu(program("spawner.c")), native(program("spawner.c")));
    let outcome = spawn(1, "never", &[&spes, &spes, &processes, &spes]);
    assert_eq!(outcome.succeeds(), "child\n".repeat(8));
}

#[test]
fn a_spawn_that_cannot_be_done_says_why() {
    let refusals = [
        (Path::new("./nothing"), "./nothing: no such program"),
        (Path::new("true"), "ended without calling MPI_Init"),
        (&spu(program("spawner.c")), "only a job of one rank"),
    ];
    for (children, cause) in refusals {
        let outcome = spawn(2, "never", &[children]);
        assert!(
            outcome.status != 0 && outcome.stderr.contains(cause),
            "{outcome}"
        );
    }
}

#[test]
fn a_spawned_job_that_fails_ends_its_parent_until_they_disconnect() {
    for (failure, status) in [("early", 7), ("late", 0)] {
        let outcome = spawn(2, failure, &[&native(program("spawner.c"))]);
        assert_eq!(outcome.status, status, "{outcome}");
    }
}

#[test]
fn two_jobs_meet_by_a_published_name() {
    let job = |ranks, role| {
        Layout::Native.job(
            "",
            ranks,
            program("service.c"),
            &format!("{role} test-{}", std::process::id()),
        )
    };
    let mut server = job(2, "serve").start();
    server.read_until("ready\n");
    assert_eq!(job(3, "ask").run().succeeds(), "10\n".repeat(3));
    assert!(server.finish().succeeds().ends_with("10\n10\n"));
}

#[test]
fn an_spe_says_that_it_cannot_spawn() {
    let outcome = Layout::Spes
        .job("", 1, program("spawner.c"), "never true")
        .run();
    outcome.fails(
        55,
        &["MPI_Comm_spawn: only a job of native ranks on one host"],
    );
}
