//! Jobs on `--machine spufs`, with the fake in Linux's place; `moc calibrate` and `moc doctor`.

use std::fs;
use std::process::Command;

use moc_tests::{FAKE_SPUFS, Layout, Outcome, Run, compiled, moc, spu};
use nix::sys::signal::{Signal, kill};
use serde_json::{Value, json};

use crate::program;

fn on_console(mut command: Command) -> Outcome {
    command.env(FAKE_SPUFS, "ps3").run()
}

/// The statistics of a job that sends one message.
fn one_message(options: &str, from: u32, to: u32, bytes: u32) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("{options} --stats {}", file.path().display());
    let arguments = format!("{from} {to} {bytes}");
    on_console(Layout::Mixed.job(&options, 3, program("one_message.c"), &arguments)).succeeds();
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn it_is_the_default_where_it_is_mounted() {
    assert_eq!(one_message("", 1, 2, 8)["machine"], "spufs");
    assert_eq!(one_message("--machine cell", 1, 2, 8)["machine"], "cell");
}

#[test]
fn a_console_that_is_not_set_up_is_told_the_fix() {
    let job = |options| Layout::Spes.job(options, 1, "examples/hello.c", "");
    for (state, fix) in [
        ("ps3,unmounted", "mount -t spufs"),
        ("ps3,forbidden", "chmod 1777 /spu"),
    ] {
        let mut job = job("--machine spufs");
        job.env(FAKE_SPUFS, state).run().fails(1, &[fix]);
        let doctor = moc("doctor").env(FAKE_SPUFS, state).run();
        let mut lines = doctor.succeeds().lines();
        let is_told = |line: &str| line.starts_with("missing  real SPEs") && line.contains(fix);
        assert!(lines.any(is_told), "{doctor}");
    }
    // Where it is not mounted the default is the simulator, which takes a seed.
    let mut job = job("--seed 1");
    job.env(FAKE_SPUFS, "ps3,unmounted").run().succeeds();
}

#[test]
fn the_ppu_turns_to_dma_at_the_thresholds() {
    let (memcpy, dma) = (
        json!({"memcpy": 1, "dma": 0}),
        json!({"memcpy": 0, "dma": 1}),
    );
    assert_eq!(one_message("", 1, 0, 156)["ppu"]["get"], memcpy);
    assert_eq!(one_message("", 1, 0, 157)["ppu"]["get"], dma);
    assert_eq!(one_message("", 0, 1, 2210)["ppu"]["put"], memcpy);
    assert_eq!(one_message("", 0, 1, 2211)["ppu"]["put"], dma);

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "memcpy_get_limit = 157").unwrap();
    let options = format!("--machine spufs:{}", file.path().display());
    assert_eq!(one_message(&options, 1, 0, 157)["ppu"]["get"], memcpy);
}

#[test]
fn what_it_cannot_run_is_refused() {
    let job = |options, ranks| Layout::Spes.job(options, ranks, "examples/hello.c", "");
    assert_eq!(on_console(job("", 6)).sorted_lines().len(), 6);
    on_console(job("", 7)).fails(1, &["7 ranks", "`spufs` has only 6 SPEs", "--spes 7"]);
    on_console(job("--spes 7", 7)).fails(1, &["--spes"]);
    on_console(job("--seed 1", 1)).fails(1, &["--seed needs the simulator", "--machine ps3"]);
    job("--machine spufs", 1)
        .run()
        .fails(1, &["has no SPEs", "--machine ps3"]);
}

#[test]
fn faults_and_deadlocks_are_reported_as_on_the_simulator() {
    for (layout, ranks, source, argument) in [
        (Layout::Spes, 1, "illegal_instruction.s", ""),
        (Layout::Spes, 3, "deadlock.c", "tag"),
        (Layout::Mixed, 3, "deadlock.c", "receives"),
        (Layout::Mixed, 3, "deadlock.c", "mailbox"),
    ] {
        let [real, simulated] = ["--machine spufs", "--machine ps3"]
            .map(|options| on_console(layout.job(options, ranks, program(source), argument)));
        assert_eq!(
            (real.status, &real.stderr),
            (1, &simulated.stderr),
            "{real}"
        );
    }
    on_console(Layout::Spes.job("", 1, program("illegal_dma.c"), "")).fails(
        1,
        &["rank 0: illegal DMA", "size or its alignment", "in main"],
    );
}

#[test]
fn a_crash_is_traced_to_a_stack_overflow() {
    let outcome = on_console(Layout::Spes.job("", 1, program("runaway.c"), ""));
    outcome.fails(1, &["rank 0: stack overflow", "past its end"]);
}

#[test]
fn a_rank_that_reads_and_sleeps_raises_no_alarm() {
    let mut job = Layout::Mixed.job("", 3, program("deadlock.c"), "slow");
    let mut job = job.env(FAKE_SPUFS, "ps3").start();
    job.write("x");
    job.finish().succeeds();
}

#[test]
fn spes_are_served_while_the_ppu_rank_computes() {
    let outcome = on_console(Layout::Mixed.job("", 2, program("busy_ppu.c"), ""));
    outcome.fails(7, &["rank 1: called MPI_Abort"]);
    assert_eq!(outcome.stdout, "served\n");
}

#[test]
fn a_program_may_print_through_the_mailboxes() {
    let source = "tests/libc/spe/gameos.s".as_ref();
    let mut job = moc("run");
    job.arg(compiled(&mut moc("cc -nostdlib"), source, "spu"));
    let outcome = on_console(job);
    assert_eq!(
        (outcome.status, &*outcome.stdout),
        (13, "-5 100000002\n"),
        "{outcome}"
    );
}

#[test]
fn ctrl_c_says_where_each_spe_is() {
    let mut job = moc("run")
        .arg(spu(program("spin.c")))
        .env(FAKE_SPUFS, "ps3")
        .start();
    job.read_until("started\n");
    kill(job.pid(), Signal::SIGINT).unwrap();
    let outcome = job.finish();
    assert!(
        outcome.status == 130 && outcome.stderr.contains("rank 0 is in "),
        "{outcome}"
    );
}

#[test]
fn calibration_recovers_a_machine() {
    let directory = tempfile::tempdir().unwrap();
    let [machine, fitted] = ["machine.toml", "fitted.toml"].map(|name| directory.path().join(name));
    let calibrate = |options: &str| {
        let mut command = moc(&format!("calibrate {options} -o"));
        command
            .arg(&fitted)
            .env(FAKE_SPUFS, &machine)
            .run()
            .succeeds();
        let text = fs::read_to_string(&fitted).unwrap();
        move |key: &str| {
            let (_, rest) = text.split_once(&format!("\n{key} = {{ value = ")).unwrap();
            rest.split_once(',').unwrap().0.parse::<u32>().unwrap()
        }
    };
    fs::write(
        &machine,
        "base = 'ps3'\nspes = 4\ndata_latency = 300\nmemory_latency = 50",
    )
    .unwrap();

    let value = calibrate("--machine cell");
    assert_eq!(
        (value("memcpy_get_limit"), value("memcpy_put_limit")),
        (156, 2210)
    );

    let value = calibrate("");
    assert_eq!((value("spes"), value("clock_khz")), (4, 3_192_000));
    assert!(value("data_latency").abs_diff(300) <= 2 && value("memory_latency").abs_diff(50) <= 2);
    let options = format!("--machine {}", fitted.display());
    Layout::Spes
        .job(&options, 4, "examples/hello.c", "")
        .run()
        .succeeds();
}

#[test]
fn the_doctor_says_what_works_and_how_to_mend_the_rest() {
    let line = |outcome: &Outcome, subject: &str| {
        let found = outcome
            .succeeds()
            .lines()
            .find(|line| line[9..].starts_with(subject));
        found.unwrap().to_owned()
    };
    let healthy = on_console(moc("doctor"));
    for subject in ["simulated SPEs", "real SPEs", "C for SPEs", "native C "] {
        assert!(line(&healthy, subject).starts_with("ok "), "{healthy}");
    }
    let ill = moc("doctor")
        .envs([
            ("MOC_CLANG", "absent"),
            ("MOC_CC", "absent"),
            ("MOC_SINGLE_COPY", "0"),
        ])
        .run();
    for (subject, fix) in [
        ("C for SPEs", "apt-get install clang-19"),
        ("native C ", "apt-get install gcc"),
        ("single copy", "unset"),
    ] {
        let line = line(&ill, subject);
        assert!(line.starts_with("missing ") && line.contains(fix), "{ill}");
    }
}
