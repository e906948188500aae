//! The ranks' standard input, output and error.

use std::fs;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, command, moc};

use crate::program;

/// What a rank of `chatter.c` writes to stdout, with `label` before each line.
fn chatter(rank: u8, label: &str) -> String {
    format!(
        "{label}{}\n",
        char::from(b'a' + rank).to_string().repeat(300)
    )
    .repeat(200)
}

/// Runs a shell script in which `$0` is `mpiexec`.
fn script(text: &str) -> Outcome {
    Command::new("sh")
        .args(["-c", text])
        .arg(command("mpiexec").get_program())
        .run()
}

#[test]
fn lines_are_never_spliced() {
    for layout in Layout::ALL {
        let outcome = layout.job("", 4, program("chatter.c"), "").run();
        let expected: String = (0..4).map(|rank| chatter(rank, "")).collect();
        assert!(
            outcome.sorted_lines().into_iter().eq(expected.lines()),
            "{outcome}"
        );
    }
}

#[test]
fn lines_can_be_labelled() {
    for layout in Layout::ALL {
        let outcome = layout.job("--label", 3, program("chatter.c"), "").run();
        let expected: String = (0..3)
            .map(|rank| chatter(rank, &format!("[{rank}] ")))
            .collect();
        assert!(
            outcome.sorted_lines().into_iter().eq(expected.lines()),
            "{outcome}"
        );
        assert!(
            outcome.stderr.lines().any(|line| line == "[2] done 2"),
            "{outcome}"
        );
    }
}

#[test]
fn each_rank_can_have_its_own_files() {
    for layout in Layout::ALL {
        let scratch = tempfile::tempdir().unwrap();
        let directory = scratch.path().join("new");
        let options = format!("--output-dir {}", directory.display());
        assert_eq!(
            layout
                .job(&options, 3, program("chatter.c"), "")
                .run()
                .succeeds(),
            ""
        );
        for rank in 0..3 {
            let read =
                |stream| fs::read_to_string(directory.join(format!("{rank}.{stream}"))).unwrap();
            assert!(
                read("stdout") == chatter(rank, ""),
                "{layout:?}, rank {rank}"
            );
            assert_eq!(read("stderr"), format!("done {rank}\n"));
        }
    }
}

#[test]
fn a_prompt_shows_before_its_answer_is_read() {
    for layout in Layout::ALL {
        let mut job = layout.job("", 3, program("prompt.c"), "").start();
        job.read_until("number? ");
        job.write("21\n");
        assert_eq!(job.finish().sorted_lines(), ["42", "thanks"]);
    }
}

#[test]
fn megabytes_of_input_reach_a_slow_rank_0() {
    let outcome = script(r#"seq 3000000 | "$0" -n 2 sh -c 'sleep 0.2; cksum'"#);
    let expected = script("seq 3000000 | cksum; cksum < /dev/null");
    assert_eq!(outcome.sorted_lines(), expected.sorted_lines());
}

#[test]
fn input_that_no_rank_reads_is_not_consumed() {
    let outcome = script(r#"seq 3 | while read -r line; do "$0" -n 2 true && echo "$line"; done"#);
    assert_eq!(outcome.succeeds(), "1\n2\n3\n");
}

#[test]
fn a_reader_that_leaves_ends_the_job_quietly() {
    let mut jobs = vec![moc("run yes"), moc("run -n 3 yes")];
    jobs.extend(Layout::ALL.map(|layout| layout.job("", 3, program("endless.c"), "")));
    for mut job in jobs {
        let mut job = job.start();
        job.read_until("y\n");
        drop(job.child.stdout.take());
        let outcome = job.finish();
        assert!(
            outcome.status == 141 && outcome.stderr.is_empty(),
            "{outcome}"
        );
    }
}
