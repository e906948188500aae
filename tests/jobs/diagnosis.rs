//! Deadlocks, collectives that disagree, and `--check`, in every layout.

use std::time::Duration;
use std::{fs, thread};

use moc_tests::{Layout, Outcome, Run, command, compiled, moc, root};

use crate::program;

/// Checks that the job failed, and that stderr has all the `phrases`.
#[track_caller]
fn reports(outcome: &Outcome, phrases: &[&str]) {
    assert_ne!(outcome.status, 0, "{outcome}");
    for phrase in phrases {
        assert!(
            outcome.stderr.contains(phrase),
            "no {phrase:?} in {outcome}"
        );
    }
}

#[track_caller]
fn deadlocks(options: &str, how: &str, phrases: &[&str]) {
    for layout in Layout::ALL {
        let outcome = layout.job(options, 3, program("deadlock.c"), how).run();
        reports(&outcome, phrases);
        assert_eq!(outcome.stderr.matches("deadlock: ").count(), 1, "{outcome}");
        assert_eq!(
            outcome.stdout.lines().count(),
            3,
            "output was lost: {outcome}"
        );
    }
}

#[track_caller]
fn disagrees(options: &str, how: &str, phrases: &[&str]) {
    for layout in Layout::ALL {
        let outcome = layout.job(options, 2, program("disagreement.c"), how).run();
        reports(&outcome, phrases);
        reports(&outcome, &["rank 0", "rank 1"]);
    }
}

#[test]
fn a_cycle_of_receives() {
    let phrases = [
        "rank 0 waits in MPI_Recv(source=1, tag=7, comm=MPI_COMM_WORLD)",
        "rank 2 waits in MPI_Recv(source=0, tag=7, comm=MPI_COMM_WORLD)",
        "in main",
        "rank 0 -> rank 1 -> rank 2 -> rank 0",
    ];
    deadlocks("", "receives", &phrases);
}

#[test]
fn one_thread_that_has_asked_for_many() {
    let outcome = Layout::Native
        .job("", 3, program("deadlock.c"), "receives multiple")
        .run();
    reports(&outcome, &["deadlock", "rank 1 waits in MPI_Recv"]);
}

#[test]
fn debug_information_gives_the_line() {
    let source = program("deadlock.c");
    let text = fs::read_to_string(root().join(&source)).unwrap();
    let line = 1 + text
        .lines()
        .position(|line| line.contains("THE LINE"))
        .unwrap();
    let executable = compiled(command("mpicc").arg("-g"), source.as_ref(), "debug");
    let outcome = moc("run -n 3").arg(executable).arg("receives").run();
    reports(&outcome, &[&format!("at deadlock.c:{line}, in main")]);
}

#[test]
fn large_sends_wait_for_their_receives() {
    deadlocks(
        "",
        "large",
        &["rank 1 waits in MPI_Send(dest=2, tag=3,", "32768 bytes"],
    );
}

#[test]
fn small_sends_wait_only_under_check() {
    for layout in Layout::ALL {
        layout
            .job("", 3, program("deadlock.c"), "small")
            .run()
            .succeeds();
    }
    deadlocks(
        "--check",
        "small",
        &["MPI_Send(dest=2", "does not promise to buffer"],
    );
}

#[test]
fn a_message_with_another_tag_is_a_near_miss() {
    let phrases = [
        "near miss: a waiting message has another tag (source=1, tag=8,",
        "rank 2 has left",
    ];
    deadlocks("", "tag", &phrases);
}

#[test]
fn probes_and_waits_for_several_requests() {
    let phrases = [
        "MPI_Probe(source=MPI_ANY_SOURCE, tag=MPI_ANY_TAG,",
        "MPI_Waitany(source=0, tag=5, comm=MPI_COMM_WORLD; 1 send to rank 2)",
        "unreceived: a message (source=1, tag=6,",
    ];
    deadlocks("", "any", &phrases);
}

#[test]
fn a_rank_that_skips_a_barrier() {
    deadlocks(
        "",
        "barrier",
        &[
            "rank 0 waits in MPI_Barrier on MPI_COMM_WORLD",
            "rank 2 has left",
        ],
    );
}

#[test]
fn an_spe_blocked_on_a_raw_channel() {
    for layout in [Layout::Spes, Layout::Mixed] {
        let outcome = layout.job("", 3, program("deadlock.c"), "mailbox").run();
        reports(
            &outcome,
            &[
                "deadlock",
                "rank 1 waits on channel SPU_RdInMbox",
                "MPI_Bcast(root=1)",
            ],
        );
    }
}

#[test]
fn a_rank_that_reads_and_sleeps_raises_no_alarm() {
    let mut jobs =
        Layout::ALL.map(|layout| layout.job("", 3, program("deadlock.c"), "slow").start());
    jobs[0].read_until("begins");
    thread::sleep(Duration::from_secs(1));
    for mut job in jobs {
        job.write("x");
        job.finish().succeeds();
    }
}

#[test]
fn a_stopped_rank_or_a_thread_that_will_send_raises_no_alarm() {
    let jobs =
        ["stopped", "thread"].map(|how| Layout::Native.job("", 2, program("late.c"), how).start());
    for job in jobs {
        job.finish().succeeds();
    }
}

#[test]
fn collectives_that_disagree_on_the_call() {
    disagrees("", "call", &["disagree", "MPI_Barrier", "MPI_Bcast"]);
}

#[test]
fn collectives_that_disagree_on_the_root() {
    disagrees("", "both-root", &["disagree", "MPI_Bcast(root="]);
    disagrees(
        "",
        "neither-root",
        &["disagree", "MPI_Bcast(root=0)", "MPI_Bcast(root=1)"],
    );
}

#[test]
fn collectives_that_disagree_on_the_operator() {
    disagrees("", "operator", &["disagree", "MPI_SUM", "MPI_MAX"]);
}

#[test]
fn collectives_that_disagree_on_the_size() {
    disagrees("", "shorter", &["disagree", "8", "12"]);
    disagrees("", "longer", &["disagree", "8", "12"]);
}

#[test]
fn scheduled_collectives_are_checked_too() {
    disagrees(
        "",
        "gather-or-barrier",
        &["disagree", "MPI_Gather(root=0)", "MPI_Barrier"],
    );
    disagrees("", "scatter-root", &["disagree", "MPI_Scatter(root="]);
    disagrees("", "allgather-size", &["disagree", "4", "8"]);
    disagrees("", "long-allgather", &["disagree", "11000", "12000"]);
    disagrees("", "long-and-short", &["disagree", "100", "12000"]);
}

#[test]
fn check_compares_datatypes() {
    Layout::Native
        .job("", 2, program("disagreement.c"), "type")
        .run()
        .succeeds();
    disagrees("--check", "type", &["MPI_INT", "MPI_FLOAT"]);
}

#[test]
fn check_lists_what_is_left_behind() {
    for layout in Layout::ALL {
        let job = |options| {
            layout
                .job(options, 2, program("disagreement.c"), "leftovers")
                .run()
        };
        assert_eq!(job("").stderr, "");
        let outcome = job("--check");
        for phrase in [
            "rank 0 finalised with 1 request",
            "rank 1 finalised with 1 communicator",
            "8 bytes never received (source=0, tag=9,",
        ] {
            assert!(
                outcome.stderr.contains(phrase),
                "no {phrase:?} in {outcome}"
            );
        }
    }
}

#[test]
fn ranks_that_share_cores_find_their_disagreements_too() {
    for (how, phrases) in [
        ("allreduce-operator", ["MPI_SUM", "MPI_MAX"]),
        ("allreduce-size", ["4", "16"]),
        ("long-allreduce-size", ["400", "40000"]),
        ("long-allreduce-operator", ["MPI_SUM", "MPI_MAX"]),
        ("barrier-or-bcast", ["MPI_Barrier", "MPI_Bcast"]),
        ("call", ["MPI_Barrier", "MPI_Bcast"]),
    ] {
        let mut job = Layout::Native.job("", 3, program("disagreement.c"), how);
        let outcome = job.env("MOC_CORES", "1").run();
        reports(&outcome, &phrases);
        reports(&outcome, &["disagree"]);
    }
}

#[test]
fn ranks_that_share_cores_go_on_after_a_wrong_count() {
    let mut job = Layout::Native.job("", 4, program("disagreement.c"), "carry-on");
    job.env("MOC_CORES", "1").run().succeeds();
}

#[test]
fn check_compares_datatypes_in_reductions_of_any_size() {
    for (cores, how) in [("1", "allreduce-type 1"), ("4", "allreduce-type 10000")] {
        let mut job = Layout::Native.job("--check", 4, program("disagreement.c"), how);
        reports(
            &job.env("MOC_CORES", cores).run(),
            &["MPI_INT", "MPI_FLOAT"],
        );
    }
}
