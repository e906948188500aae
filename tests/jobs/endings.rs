//! A rank that fails ends the job at once, with its rank, its cause and its status.

use moc_tests::{Layout, Outcome, Run, moc, native, spu};

use crate::program;

/// Checks the end of rank 0 and of rank 2, on every layout.
fn ending(how: &str, check: impl Fn(&str, &Outcome)) {
    for layout in Layout::ALL {
        for rank in [0, 2] {
            let outcome = layout
                .job("", 3, program("ending.c"), &format!("{rank} {how}"))
                .run();
            check(&format!("rank {rank}"), &outcome);
        }
    }
}

#[test]
fn mpi_abort_gives_its_code() {
    ending("MPI_Abort 42", |rank, outcome| {
        outcome.fails(42, &[rank, "MPI_Abort", "42"]);
        assert_eq!(outcome.stdout, "last words\n");
    });
}

#[test]
fn a_crash_gives_its_signal() {
    ending("abort", |rank, outcome| {
        outcome.fails(134, &[rank]);
        assert_eq!(outcome.stdout, "last words\n");
    });
}

#[test]
fn leaving_without_finalising_is_a_failure() {
    ending("return 0", |rank, outcome| {
        outcome.fails(1, &[rank, "without calling MPI_Finalize"])
    });
    ending("return 7", |rank, outcome| {
        outcome.fails(7, &[rank, "status 7"])
    });
}

#[test]
fn a_failure_after_finalising_lets_the_others_finish() {
    ending("late 3", |rank, outcome| {
        outcome.fails(3, &[rank, "status 3"]);
        assert_eq!(outcome.stdout.matches("finished").count(), 3, "{outcome}");
    });
}

#[test]
fn a_rank_that_never_initialises_is_named() {
    for other in [native("examples/ring.c"), spu("examples/ring.c")] {
        moc("run true : -n 2")
            .arg(other)
            .run()
            .fails(1, &["rank 0", "MPI_Init"]);
    }
}

#[test]
fn a_program_need_not_call_mpi() {
    assert_eq!(
        moc("run -n 2 echo hello").run().succeeds(),
        "hello\nhello\n"
    );
    moc("run true : false")
        .run()
        .fails(1, &["rank 1", "status 1"]);
}
