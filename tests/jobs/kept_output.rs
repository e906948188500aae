//! What a job has written is kept, however the job ends.

use std::fs;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, moc, native};
use nix::sys::signal::{Signal, kill, killpg};

use crate::program;

/// Runs `script` as a rank in a new directory, and gives what it has left in the file `result`.
fn leaves(script: &str) -> (Outcome, String) {
    let directory = tempfile::tempdir().unwrap();
    let outcome = moc("run bash -c").arg(script).current_dir(&directory).run();
    let result = fs::read_to_string(directory.path().join("result"));
    (outcome, result.unwrap_or_default())
}

#[test]
fn a_slow_filter_finishes() {
    for script in [
        "seq 3 > >(sleep 1.5; cat | cat > result)",
        "mkfifo fifo; (exec 3< fifo; sleep 1.5; cat <&3 > result) & seq 3 > fifo",
    ] {
        let (outcome, result) = leaves(script);
        assert!(
            result == "1\n2\n3\n" && outcome.status == 0 && outcome.stderr.is_empty(),
            "{outcome}"
        );
    }
}

#[test]
fn a_filter_finishes_after_a_crash() {
    let (outcome, result) = leaves("exec > >(sleep 0.5; cat > result); seq 3; kill -9 $$");
    outcome.fails(137, &["rank 0 was killed"]);
    assert_eq!(result, "1\n2\n3\n");
}

#[test]
fn any_other_process_is_killed_and_named() {
    let (outcome, result) = leaves("exec > >(sort > result); sleep 1000 & seq 3");
    outcome.fails(0, &["killed sleep (process"]);
    assert_eq!(result, "1\n2\n3\n");
}

#[test]
fn lines_are_not_held_in_a_buffer_when_the_job_is_killed() {
    let writer = r#"print "step 1\n"; open my $file, ">", "printed"; sleep 1000"#;
    let killer = "until [ -e printed ]; do sleep 0.01; done; kill -9 $$";
    let directory = tempfile::tempdir().unwrap();
    let mut job = moc("run perl -e");
    job.arg(writer).args([":", "sh", "-c", killer]);
    let outcome = job.current_dir(&directory).run();
    assert!(
        outcome.status == 137 && outcome.stdout == "step 1\n",
        "{outcome}"
    );
}

#[test]
fn python_is_unbuffered_where_a_rank_has_no_terminal() {
    let report = |ranks: u32| {
        let mut job = moc(&format!("run -n {ranks} sh -c"));
        job.arg("test -t 1 && echo terminal $TERM || echo $PYTHONUNBUFFERED");
        job.env_remove("PYTHONUNBUFFERED").run()
    };
    assert_eq!(report(1).succeeds(), "1\n");
    assert_eq!(report(2).sorted_lines(), ["terminal dumb"; 2]);
}

#[test]
fn the_terminal_changes_no_byte() {
    let file = native("examples/ring.c");
    let mut job = Command::new("sh");
    job.args(["-c", r#""$0" run cat "$1" : true | cmp - "$1""#]);
    job.arg(moc("").get_program()).arg(file).run().succeeds();
}

#[test]
fn a_cell_that_is_signalled_keeps_its_output_and_statistics() {
    for layout in [Layout::Spes, Layout::Mixed] {
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
            let stats = tempfile::NamedTempFile::new().unwrap();
            let options = format!("--stats {}", stats.path().display());
            let mut job = layout.job(&options, 3, program("unfinished.c"), "").start();
            job.read_until("computing\n");
            // `timeout` sends both.
            kill(job.pid(), signal).unwrap();
            killpg(job.pid(), signal).unwrap();
            let outcome = job.finish();
            assert_eq!(outcome.status, 128 + signal as i32, "{outcome}");
            assert!(
                outcome.stdout.starts_with("step 1...") && outcome.stderr.contains("rank 2 "),
                "{outcome}"
            );
            let stats: serde_json::Value = serde_json::from_reader(stats).unwrap();
            assert!(stats["cycles"].as_u64() > Some(0));
        }
    }
}
