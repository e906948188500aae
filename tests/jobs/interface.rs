//! The C interface itself: its errors, its queries, and redefining its calls.

use moc_tests::{Layout, Run, moc, native, spu};

use crate::program;

const ALONE: [Layout; 2] = [Layout::Native, Layout::Spes];

#[test]
fn each_bad_argument_has_its_class_and_its_message() {
    for layout in ALONE {
        let job = |which: &str| layout.job("", 1, program("bad_arguments.c"), which).run();
        let all = job("");
        assert!(all.succeeds().lines().count() > 30, "{all}");
        for (index, line) in all.stdout.lines().enumerate() {
            let (class, message) = line.split_once(' ').unwrap();
            // A fatal error of one of several requests has that request's class.
            let status = if message.starts_with("MPI_Waitall: 12") {
                "15"
            } else {
                class
            };
            job(&index.to_string()).fails(status.parse().unwrap(), &["rank 0", message]);
        }
    }
}

#[test]
fn a_call_before_init_says_so() {
    for layout in ALONE {
        let outcome = layout.job("", 1, program("too_early.c"), "").run();
        // A native rank has not met its launcher yet, which adds a line with the rank and status.
        let message = outcome.stderr.lines().next().unwrap_or_default();
        assert!(
            message.ends_with("MPI_Barrier: MPI_Init has not been called"),
            "{outcome}"
        );
        assert_eq!(outcome.status, 16, "{outcome}");
    }
}

#[test]
fn queries_and_null_requests_answer_as_the_standard_says() {
    for layout in ALONE {
        layout.job("", 1, program("queries.c"), "").run().succeeds();
    }
}

#[test]
fn a_rank_learns_how_it_was_started() {
    let (host, spe) = (native(program("started.c")), spu(program("started.c")));
    for (first, second) in [(&host, &host), (&spe, &spe), (&host, &spe)] {
        let mut job = moc("run -n 1");
        job.arg(first).args([":", "-n", "2"]).arg(second);
        assert_eq!(
            job.args(["a", "b"]).run().sorted_lines(),
            [
                "0: program 0 on 1, with none",
                "1: program 1 on 2, with a b",
                "2: program 1 on 2, with a b"
            ]
        );
    }
}

#[test]
fn a_program_may_redefine_calls_over_pmpi() {
    for layout in ALONE {
        layout
            .job("", 1, program("profiled.c"), "")
            .run()
            .succeeds();
    }
}

#[test]
fn threads_call_at_the_same_time() {
    for cores in ["1", "3"] {
        let mut job = Layout::Native.job("", 3, program("threads.c"), "");
        job.env("MOC_CORES", cores).run().succeeds();
    }
}

#[test]
fn requests_outlive_what_they_were_made_of() {
    for (layout, long) in [
        (Layout::Native, "long"),
        (Layout::Spes, ""),
        (Layout::Mixed, ""),
    ] {
        layout
            .job("", 2, program("outliving.c"), long)
            .run()
            .succeeds();
    }
}

#[test]
fn a_ppu_is_charged_once_for_a_send_that_cannot_leave_at_once() {
    let mut job = Layout::Mixed.job("", 2, program("charged.c"), "");
    job.run().succeeds();
}

#[test]
fn packed_messages_match_typed_ones() {
    for layout in [Layout::Native, Layout::Spes, Layout::Mixed] {
        layout
            .job("--check", 2, program("packed.c"), "")
            .run()
            .succeeds();
    }
}

#[test]
#[ignore = "it needs over 4 GiB of memory; `make test-huge` runs it"]
fn a_message_of_4_gib_arrives_whole() {
    for options in ["", "-x MOC_SINGLE_COPY=0"] {
        Layout::Native
            .job(options, 2, program("huge.c"), "")
            .run()
            .succeeds();
    }
}

#[test]
fn an_spe_that_links_the_25_common_calls_has_128_kib_left() {
    let outcome = Layout::Spes.job("", 8, program("roomy.c"), "").run();
    assert!(
        outcome.succeeds().trim().parse::<u32>().unwrap() >= 128,
        "{outcome}"
    );
}

#[test]
fn the_solver_and_the_stencil_check_their_results() {
    for layout in Layout::ALL {
        for example in ["examples/lu.c", "examples/stencil.c"] {
            let outcome = layout.job("", 6, example, "").run();
            assert!(outcome.succeeds().ends_with(": passed\n"), "{outcome}");
        }
    }
}

#[test]
fn native_swaps_are_right_in_each_of_their_ways() {
    for (ranks, cores, threads) in [(2, 2, 1), (2, 2, 3), (3, 3, 1), (4, 4, 1), (4, 1, 1)] {
        let mut job = Layout::Native.job("", ranks, program("swaps.c"), &threads.to_string());
        job.env("MOC_CORES", cores.to_string()).run().succeeds();
    }
}

#[test]
fn sessions_open_again_beside_and_without_the_world_model() {
    for layout in [Layout::Native, Layout::Spes, Layout::Mixed] {
        for arguments in ["", "alone"] {
            layout
                .job("", 3, program("sessions.c"), arguments)
                .run()
                .succeeds();
        }
    }
}

#[test]
fn a_tool_sets_tunables_and_watches_messages() {
    Layout::Native
        .job("", 2, program("tool.c"), "")
        .run()
        .succeeds();
}

#[test]
fn a_passive_target_need_make_no_call() {
    for layout in ALONE {
        layout
            .job("", 2, program("passive.c"), "sleep")
            .run()
            .succeeds();
    }
}

#[test]
fn a_deadlock_names_the_holder_of_a_lock() {
    for layout in [Layout::Native, Layout::Spes, Layout::Mixed] {
        let outcome = layout.job("", 2, program("passive.c"), "deadlock").run();
        let report = "rank 1 waits in MPI_Win_lock";
        assert!(
            outcome.stderr.contains(report) && outcome.stderr.contains("which rank 0 holds"),
            "{outcome}"
        );
    }
}
