//! Hosts that are oversubscribed or confined. None of them needs a flag.

use std::process::Command;

use moc_tests::{Layout, Run, native};

use crate::program;

fn all_pairs(ranks: u32, bytes: u32) -> Command {
    Layout::Native.job("", ranks, program("all_pairs.c"), &bytes.to_string())
}

/// Runs `job` as root in private namespaces, after `setup`, if the system allows those.
fn confined(setup: &str, job: &Command, expected: &str) {
    let unshare = |script: &str| {
        let mut command = Command::new("unshare");
        command.args([
            "--map-root-user",
            "--net",
            "--uts",
            "--mount",
            "sh",
            "-c",
            script,
            "sh",
        ]);
        command
    };
    if !unshare(setup)
        .output()
        .is_ok_and(|output| output.status.success())
    {
        return eprintln!("skipped: this system does not allow `{setup}` in a private namespace");
    }
    let mut command = unshare(&format!(r#"{setup} && exec "$@""#));
    assert_eq!(
        command
            .arg(job.get_program())
            .args(job.get_args())
            .run()
            .succeeds(),
        expected
    );
}

#[test]
fn as_root_with_no_network_and_a_name_that_does_not_resolve() {
    confined("hostname nowhere.invalid", &all_pairs(4, 100), "4 ranks\n");
}

#[test]
fn sixty_four_ranks_with_a_small_dev_shm() {
    confined(
        "mount -t tmpfs -o size=64m tmpfs /dev/shm",
        &all_pairs(64, 100_000),
        "64 ranks\n",
    );
}

#[test]
fn many_more_ranks_than_cores() {
    assert_eq!(all_pairs(100, 8).run().succeeds(), "100 ranks\n");
}

#[test]
fn where_single_copy_is_forbidden() {
    let (job, mut command) = (
        all_pairs(3, 5 << 20),
        Command::new(native(program("no_single_copy.c"))),
    );
    assert_eq!(
        command
            .arg(job.get_program())
            .args(job.get_args())
            .run()
            .succeeds(),
        "3 ranks\n"
    );
}

#[test]
fn fifty_jobs_at_once() {
    let jobs: Vec<_> = (0..50).map(|_| all_pairs(3, 20_000).start()).collect();
    for job in jobs {
        assert_eq!(job.finish().succeeds(), "3 ranks\n");
    }
}

#[test]
fn waiting_ranks_sleep_and_none_is_pinned() {
    let cores = Command::new("nproc").env_clear().run();
    let outcome = Layout::Native.job("", 2, program("idle.c"), "").run();
    assert_eq!(outcome.succeeds().lines().count(), 2);
    for (milliseconds, allowed) in outcome
        .stdout
        .lines()
        .map(|line| line.split_once(' ').unwrap())
    {
        assert!(milliseconds.parse::<u32>().unwrap() < 200, "{outcome}");
        assert_eq!(allowed, cores.succeeds().trim());
    }
}
