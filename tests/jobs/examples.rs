//! The programs that a newcomer tries first: ours, and those of Debian's `mpich-doc`.

use std::path::PathBuf;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, moc, native, target};

#[test]
fn the_ring_ends_with_cycles_and_transfer_counts() {
    let mut job = moc("run --profile -n 1");
    let outcome = job
        .arg(native("examples/ring.c"))
        .args([":", "-n", "8", "examples/ring.c"])
        .run();
    let correct = |line: &&str| line.contains("round 9 ranks") && line.ends_with("correct");
    assert_eq!(
        outcome.succeeds().lines().filter(correct).count(),
        5,
        "{outcome}"
    );
    assert!(
        [" cycles ", "by memcpy", "by DMA"]
            .iter()
            .all(|word| outcome.stderr.contains(word)),
        "{outcome}"
    );
}

#[test]
fn the_ppu_may_be_any_rank() {
    let mut job = moc("run -n 1 examples/hello.c :");
    let outcome = job
        .arg(native("examples/hello.c"))
        .args([":", "examples/hello.c"])
        .run();
    let expected = [(0, "an SPE"), (1, "the host"), (2, "an SPE")];
    assert_eq!(
        outcome.sorted_lines(),
        expected.map(|(rank, place)| format!("Hello from rank {rank} of 3, on {place}"))
    );
}

#[test]
fn a_program_without_a_launcher_is_a_job_of_one_rank() {
    let outcome = Command::new(native("examples/hello.c")).run();
    assert_eq!(outcome.succeeds(), "Hello from rank 0 of 1, on the host\n");
}

#[test]
fn the_farm_draws_a_symmetric_picture() {
    for layout in Layout::ALL {
        let outcome = layout.job("", 5, "examples/mandelbrot.c", "").run();
        let rows: Vec<_> = outcome.succeeds().lines().collect();
        assert!(
            rows.len() == 31 && rows[15].contains(&"#".repeat(50)),
            "{outcome}"
        );
        assert!(rows.iter().eq(rows.iter().rev()), "{outcome}");
    }
}

#[test]
fn each_step_of_the_tutorial_is_faster_and_keeps_the_result() {
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join("heat.spu");
    let mut compile = String::from("cc -O2 examples/heat.c");
    let mut before = f64::INFINITY;
    for step in ["", " -DSUM_EVERY=100", " -DSINGLE", " -DVECTOR"] {
        compile += step;
        moc(&compile).arg("-o").arg(&program).run().succeeds();
        let outcome = moc("run -n 4").arg(&program).run();
        let time = outcome
            .succeeds()
            .strip_prefix("heat 1862 after 200 steps of ");
        let time = time.and_then(|it| it.strip_suffix(" us\n")?.parse().ok());
        assert!(time.is_some_and(|it: f64| it < before), "{outcome}");
        before = time.unwrap();
    }
}

#[test]
fn two_buffers_make_the_tutorials_transfers_faster_and_keep_the_result() {
    for (source, ranks) in [("examples/dma.c", 1), ("examples/irecv.c", 2)] {
        let cycles = |options, argument| -> u32 {
            let outcome = Layout::Spes.job(options, ranks, source, argument).run();
            let cycles = outcome.succeeds().strip_prefix("energy 18350080, in ");
            let cycles = cycles.and_then(|it| it.strip_suffix(" cycles a block\n")?.parse().ok());
            cycles.unwrap_or_else(|| panic!("{outcome}"))
        };
        assert!(cycles("", "overlap") < cycles("", ""), "{source}");
        cycles("--check --seed 1", "overlap");
    }
}

/// Runs one of MPICH's examples on 4 processes and on 8 SPEs.
fn mpich_example(name: &str, check: impl Fn(u32, &Outcome)) {
    let roots = [PathBuf::from("/"), target().join("mpich-doc")];
    let mut sources = roots
        .iter()
        .map(|root| root.join("usr/share/doc/mpich/examples").join(name));
    let Some(source) = sources.find(|source| source.exists()) else {
        return eprintln!("skipped: {name} needs Debian's mpich-doc");
    };
    for (layout, ranks) in [(Layout::Native, 4), (Layout::Spes, 8)] {
        check(ranks, &layout.job("", ranks, &source, "").run());
    }
}

#[test]
fn mpich_hellow() {
    mpich_example("hellow.c", |ranks, outcome| {
        let expected = (0..ranks).map(|rank| format!("Hello world from process {rank} of {ranks}"));
        assert_eq!(outcome.sorted_lines(), expected.collect::<Vec<_>>());
    });
}

#[test]
fn mpich_cpi() {
    mpich_example("cpi.c", |ranks, outcome| {
        // The midpoint rule's own error shows from the tenth decimal on.
        assert!(
            outcome
                .succeeds()
                .contains("pi is approximately 3.14159265442312"),
            "{outcome}"
        );
        assert_eq!(
            outcome
                .stdout
                .matches(&format!(" of {ranks} is on "))
                .count(),
            ranks as usize
        );
    });
}

#[test]
fn mpich_srtest() {
    mpich_example("srtest.c", |ranks, outcome| {
        for rank in 0..ranks {
            assert!(
                outcome
                    .succeeds()
                    .contains(&format!("{rank} received 'hello there'")),
                "{outcome}"
            );
        }
    });
}
