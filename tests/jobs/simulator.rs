//! The simulator's tools, as a user runs them.

use moc_tests::{Layout, Run, engines_agree, moc, spu};
use nix::sys::signal::{Signal, kill};

use crate::program;

#[test]
fn check_names_a_race_with_its_rank_function_and_address() {
    let race = spu(program("dma_race.c"));
    moc("run").arg(&race).run().succeeds();
    assert_eq!(moc("run --check").arg(&race).arg("wait").run().stderr, "");
    let outcome = moc("run --check").arg(&race).run();
    assert_eq!(outcome.status, 1, "{outcome}");
    for words in [
        "rank 0: first_word+0x",
        "reads address 0x",
        "get of 128 bytes",
        "issued at main+0x",
    ] {
        assert!(outcome.stderr.contains(words), "{outcome}");
    }
}

#[test]
fn a_stack_overflow_needs_no_flag() {
    let outcome = moc("run")
        .arg(spu(program("spin.c")))
        .arg("recursive")
        .run();
    outcome.fails(1, &["rank 0: stack overflow", "in spin"]);
}

#[test]
fn ctrl_c_says_where_each_spe_is() {
    let mut job = moc("run").arg(spu(program("spin.c"))).start();
    job.read_until("started\n");
    kill(job.pid(), Signal::SIGINT).unwrap();
    let outcome = job.finish();
    assert_eq!(outcome.status, 130, "{outcome}");
    assert!(
        outcome.stderr.contains("interrupted at cycle") && outcome.stderr.contains("rank 0 is in "),
        "{outcome}"
    );
}

#[test]
fn the_profile_has_buckets_and_functions() {
    let outcome = moc("run --profile --max-cycles 500000")
        .arg(spu(program("spin.c")))
        .run();
    for words in [
        "\n  dependency ",
        "cycles by function\n  spin ",
        "limit of 500000 cycles",
    ] {
        assert!(outcome.stderr.contains(words), "{outcome}");
    }
}

#[test]
fn the_profile_counts_the_library_under_the_call_and_a_callback_under_its_own_name() {
    let outcome = Layout::Spes
        .job("--profile", 2, program("own_operator.c"), "")
        .run();
    outcome.succeeds();
    let rows = outcome
        .stderr
        .lines()
        .skip_while(|&it| it != "cycles by function");
    let rows = rows.skip(1).take_while(|it| it.starts_with("  "));
    let names: Vec<_> = rows.filter_map(|it| it.split_whitespace().next()).collect();
    assert_eq!(names[..2], ["slow_sum", "MPI_Allreduce"], "{outcome}");
    assert!(
        names[2..4].iter().all(|it| it.starts_with("MPI_")),
        "{outcome}"
    );
}

#[test]
fn every_engine_runs_a_job_to_the_same_cycle() {
    for (layout, is_observed) in [(Layout::Spes, true), (Layout::Mixed, false)] {
        engines_agree(layout, is_observed, |options| {
            layout.job(options, 4, "examples/lu.c", "24")
        });
    }
}

#[test]
fn a_function_can_be_listed_and_timed() {
    let race = spu(program("dma_race.c"));
    let listing = |command, function| moc(command).arg(&race).arg(function).run();
    assert!(
        listing("disasm", "main")
            .succeeds()
            .contains("# first_word")
    );
    let timing = listing("timing", "first_word");
    assert!(
        timing.succeeds().starts_with("first_word:\n") && timing.stdout.contains("bi $0"),
        "{timing}"
    );
    listing("timing", "absent").fails(1, &["has no function `absent`"]);
    moc("disasm Cargo.toml")
        .run()
        .fails(1, &["Cargo.toml", "not an ELF file"]);
}
