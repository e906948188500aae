//! Each mistake gets one clear message and a non-zero status.

use moc_tests::{Layout, Run, moc, native, spu};

use crate::program;

#[test]
fn a_file_that_is_no_program() {
    moc("run LICENSE-MIT")
        .run()
        .fails(1, &["LICENSE-MIT: not a program"]);
    moc("run ./examples")
        .run()
        .fails(1, &["./examples: not a program"]);
    moc("run no-such-thing")
        .run()
        .fails(1, &["no-such-thing: no such program"]);
}

#[test]
fn a_truncated_executable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        &std::fs::read(spu("examples/hello.c")).unwrap()[..300],
    )
    .unwrap();
    moc("run")
        .arg(file.path())
        .run()
        .fails(1, &[file.path().to_str().unwrap()]);
}

#[test]
fn more_ranks_than_spes() {
    let hello = |options, ranks| {
        Layout::Spes
            .job(options, ranks, "examples/hello.c", "")
            .run()
    };
    hello("", 9).fails(1, &["9 ranks", "8 SPEs"]);
    hello("--machine ps3", 7).fails(1, &["7 ranks", "6 SPEs"]);
    Layout::Mixed
        .job("", 10, "examples/hello.c", "")
        .run()
        .fails(1, &["9 ranks", "8 SPEs"]);
}

#[test]
fn more_ranks_than_a_host_runs() {
    moc("run -n 1025 true")
        .run()
        .fails(1, &["1025 ranks", "at most 1024"]);
}

#[test]
fn more_communicators_than_a_rank_can_have() {
    let outcome = Layout::Native.job("", 1, program("limits.c"), "").run();
    assert_eq!(outcome.succeeds(), "1 3\n16382\n");
}

#[test]
fn two_ppus() {
    let mut job = moc("run examples/hello.c : -n 2");
    job.arg(native("examples/hello.c"))
        .run()
        .fails(1, &["at most one native rank"]);
}

#[test]
fn a_program_too_large_for_the_local_store() {
    let outcome = moc("run -mcmodel=small").arg(program("too_large.c")).run();
    outcome.fails(1, &["local store"]);
    let mut numbers = outcome
        .stderr
        .split(' ')
        .filter_map(|word| word.parse().ok());
    assert!(
        numbers.any(|excess: u32| (40 << 10..60 << 10).contains(&excess)),
        "{outcome}"
    );
}

#[test]
fn an_illegal_instruction() {
    let outcome = moc("run").arg(program("illegal_instruction.s")).run();
    outcome.fails(1, &["rank 0", "illegal instruction", "main"]);
}

#[test]
fn an_illegal_dma() {
    moc("run")
        .arg(program("illegal_dma.c"))
        .run()
        .fails(1, &["rank 0", "DMA", "24"]);
}

#[test]
fn a_missing_clang() {
    let mut job = moc("run examples/hello.c");
    job.env("PATH", "/no/such/directory")
        .env_remove("MOC_CLANG")
        .run()
        .fails(1, &["clang-19"]);
}

#[test]
fn options_of_the_cell_for_a_native_program() {
    moc("run --seed 1 true")
        .run()
        .fails(1, &["true is a native"]);
}
