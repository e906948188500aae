//! Programs for IBM's SDK: built under `moc sdk`, and run with an emulated PPU.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use moc_tests::{Outcome, Run, moc, root, target};

/// An empty directory to build in.
fn fresh(name: &str) -> PathBuf {
    let directory = target().join("programs/sdk").join(name);
    _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// Makes these targets of the programs' Makefile, and says where they are.
fn make(targets: &str) -> PathBuf {
    let directory = fresh(targets.split(' ').next().unwrap());
    let sources = root().join("tests/sdk/programs");
    let mut make = moc(&format!("sdk make {targets} -f"));
    make.arg(sources.join("Makefile")).env("VPATH", sources);
    make.current_dir(&directory).run().succeeds();
    directory
}

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| make("ppu32 ppu64"));

/// Runs `moc run` with these words, among which are `./ppu32` or `./ppu64` and its cases.
fn run(words: &str) -> Outcome {
    let mut run = moc(&format!("run {words}"));
    run.current_dir(&*BUILT).env("IMAGE", "spu.elf").run()
}

#[track_caller]
fn assert_says(outcome: &Outcome, status: i32, words: &[&str]) {
    let has_words = words.iter().all(|word| outcome.stderr.contains(word));
    assert!(outcome.status == status && has_words, "{outcome}");
}

#[test]
fn the_example_builds_with_make_footer_and_runs() {
    let directory = fresh("example");
    let mut copy = Command::new("cp");
    copy.arg("-r")
        .arg(root().join("examples/sdk/."))
        .arg(&directory);
    copy.run().succeeds();
    moc("sdk make").current_dir(&directory).run().succeeds();
    for (machine, spes) in [("cell", 8), ("ps3", 6)] {
        let mut job = moc(&format!("run --check --machine {machine} ./saxpy"));
        let outcome = job.current_dir(&directory).run();
        let end = format!(" floats on {spes} SPEs, 0 wrong\n");
        assert!(outcome.succeeds().ends_with(&end), "{outcome}");
    }
    moc("sdk make clean")
        .current_dir(&directory)
        .run()
        .succeeds();
    assert!(!directory.join("saxpy").exists() && !directory.join("spu/saxpy_spu.o").exists());
}

#[test]
fn libspe2_serves_programs_of_32_and_of_64_bits() {
    const CASES: &str = "mailboxes hasty_mailboxes signals events problem_state local_stores stops cancellation image_file console";
    for program in ["./ppu32", "./ppu64"] {
        let outcome = run(&format!("--seed 5 {program} {CASES}"));
        assert!(
            outcome.succeeds().is_empty() && outcome.stderr.is_empty(),
            "{outcome}"
        );
    }
}

#[test]
fn reservations_hold_between_the_ppu_and_the_spes() {
    run("./ppu32 atomics lost_reservation").succeeds();
    run("./ppu64 atomics lost_reservation").succeeds();
}

#[test]
fn contexts_take_turns_on_too_few_spes() {
    run("--machine ps3 ./ppu32 more_contexts_than_spes").succeeds();
}

#[test]
fn the_libraries_work_on_an_spu() {
    let line = format!("1,-2,3,4; 0.5 1.0 2.0 3.0; {}\n", ["ab"; 8].join(" "));
    assert_eq!(run("./ppu32 libraries").succeeds(), line);
    assert_eq!(run("./ppu64 libraries").succeeds(), line);
}

#[test]
fn illegal_dma_is_reported_to_the_user_and_to_the_program() {
    run("./ppu32 misaligned").fails(0, &["SPE 0", "multiple of 16", "main"]);
    run("./ppu64 read_only").fails(0, &["SPE 0", "main"]);
}

#[test]
fn a_deadlock_is_explained() {
    let words = [
        "deadlock",
        "SPE 0 waits on channel",
        "spe_out_intr_mbox_read",
    ];
    assert_says(&run("./ppu32 deadlock"), 1, &words);
}

#[test]
fn the_tools_see_the_spes() {
    assert_says(&run("--check ./ppu32 race"), 1, &["SPE 0", "tag 0"]);
    assert_says(
        &run("--max-cycles 50000 ./ppu32 spin"),
        1,
        &["50000", "main"],
    );
    assert_says(&run("--timeout 1 ./ppu32 spin"), 143, &[]);
    let outcome = run("--profile --stats stats.json --trace trace.json ./ppu32 local_stores");
    assert_says(&outcome, 0, &["cycles", "main"]);
    let json = |name| -> serde_json::Value {
        serde_json::from_slice(&fs::read(BUILT.join(name)).unwrap()).unwrap()
    };
    assert_eq!(json("stats.json")["spes"].as_array().unwrap().len(), 2);
    assert!(json("trace.json").to_string().contains("\"get\""));
}

#[test]
fn an_spu_program_alone_gets_its_argp_and_mailbox_words() {
    let directory = make("dialect.spu");
    let words = |words: [u32; 4]| words.map(u32::to_be_bytes).concat();
    fs::write(directory.join("in"), words([1, 2, 3, 400])).unwrap();
    let mut job = moc("run --argp in --save-argp out --envp 0x10 --mailbox 26 dialect.spu");
    let outcome = job.current_dir(&directory).run();
    outcome.fails(0, &["mailbox", "42"]);
    assert_eq!(
        fs::read(directory.join("out")).unwrap(),
        words([2, 4, 6, 800])
    );
}

#[test]
fn vmx2spu_computes_what_altivec_does() {
    let directory = make("altivec.spu altivec.ppu");
    let [spu, ppu] =
        ["altivec.spu", "altivec.ppu"].map(|it| moc("run").arg(directory.join(it)).run());
    assert!(ppu.succeeds().lines().count() > 150);
    assert_eq!(spu.succeeds(), ppu.succeeds());
}

/// The bounds of docs/sdk.md, in units of the last place.
fn bound(function: &str) -> f64 {
    const EXACT: &str = "ceil copysign fabs floor fmax fmin fmod logb remainder round trunc";
    match &function[..function.len() - 2] {
        name if EXACT.split(' ').any(|it| it == name) => 0.0,
        "lgamma" | "tgamma" => 12.0,
        _ if function.ends_with("d2") => 3.0,
        _ => 6.0,
    }
}

#[test]
fn simd_math_is_as_accurate_as_the_manual_says() {
    let directory = make("simdmath.spu simdmath.ppu simdmath.host");
    for (side, functions) in [("spu", 86), ("ppu", 43)] {
        let mut pipeline = Command::new("bash");
        pipeline.args(["-o", "pipefail", "-c"]);
        pipeline.arg(format!(
            "\"$0\" run simdmath.{side} 128 | ./simdmath.host {side}"
        ));
        let outcome = pipeline
            .arg(moc("").get_program())
            .current_dir(&directory)
            .run();
        assert_eq!(outcome.succeeds().lines().count(), functions);
        for line in outcome.succeeds().lines() {
            let words = Vec::from_iter(line.split(' '));
            assert!(
                words[1].parse::<f64>().unwrap() <= bound(words[0]),
                "{side} {line}"
            );
        }
    }
}

#[test]
fn both_sides_may_be_in_cxx() {
    let outcome = moc("run").arg(make("streams").join("streams")).run();
    assert_eq!(outcome.succeeds(), "the SPU sorts 1 2 3\nthe PPU has 1\n");
}
