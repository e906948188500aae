//! However a job is ended, it leaves no process and no file, which `Running::finish` checks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;
use std::time::Duration;

use moc_tests::{Run, Running, moc, native};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::program;

/// A wrapper that stays between launcher and rank, and starts a process of its own.
const WRAPPER: [&str; 3] = ["sh", "-c", r#"sleep 1000 & "$0"; exit"#];

const RANKS: usize = 3;

/// Starts ranks that never end by themselves.
fn restless(wrapper: &[&str]) -> Running {
    moc(&format!("run -n {RANKS}"))
        .args(wrapper)
        .arg(native(program("restless.c")))
        .start()
}

/// Waits until every rank has printed its process ID, and gives those.
fn ranks_of(job: &mut Running) -> Vec<Pid> {
    let pids = std::iter::repeat_with(|| job.read_until("\n")).filter(|line| line != "running\n");
    pids.take(RANKS)
        .map(|line| Pid::from_raw(line.trim().parse().unwrap()))
        .collect()
}

/// Ends a job in full flight, directly and under a wrapper, and checks its status.
fn end_by(status: i32, end: impl Fn(&mut Running, Pid)) {
    for wrapper in [&[][..], &WRAPPER] {
        let mut job = restless(wrapper);
        let started = job.read_until("running\n");
        let rank = Pid::from_raw(started.lines().next().unwrap().parse().unwrap());
        end(&mut job, rank);
        let outcome = job.finish();
        assert_eq!(outcome.status, status, "{outcome}");
    }
}

#[test]
fn ctrl_c() {
    end_by(130, |job, _| killpg(job.pid(), Signal::SIGINT).unwrap());
}

#[test]
fn terminating_the_launcher() {
    end_by(143, |job, _| kill(job.pid(), Signal::SIGTERM).unwrap());
}

#[test]
fn killing_the_launcher() {
    end_by(137, |job, _| kill(job.pid(), Signal::SIGKILL).unwrap());
}

#[test]
fn killing_the_supervisor() {
    end_by(137, |job, rank| {
        let lineage = std::iter::successors(Some(rank), |&pid| Some(parent(pid)));
        let supervisor = lineage.take_while(|&pid| pid != job.pid()).last().unwrap();
        kill(supervisor, Signal::SIGKILL).unwrap();
    });
}

#[test]
fn killing_both_processes_of_the_launcher_ends_a_wrapped_rank() {
    let mut job = restless(&["sh", "-c", r#""$0"; exit"#]);
    let started = job.read_until("running\n");
    let rank = Pid::from_raw(started.lines().next().unwrap().parse().unwrap());
    // Stopped, the front end cannot act on the supervisor's death.
    kill(job.pid(), Signal::SIGSTOP).unwrap();
    kill(parent(parent(rank)), Signal::SIGKILL).unwrap();
    kill(job.pid(), Signal::SIGKILL).unwrap();
    assert_eq!(job.finish().status, 137);
}

#[test]
fn a_rank_outlives_the_thread_of_its_wrapper() {
    let outcome = moc("run -n 2")
        .arg(native(program("thread_wrapper.c")))
        .run();
    assert_eq!(outcome.succeeds(), "alive\nalive\n");
}

fn parent(pid: Pid) -> Pid {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let field = status
        .lines()
        .find_map(|line| line.strip_prefix("PPid:"))
        .unwrap();
    Pid::from_raw(field.trim().parse().unwrap())
}

#[test]
fn killing_a_rank() {
    end_by(137, |_, rank| kill(rank, Signal::SIGKILL).unwrap());
}

#[test]
fn a_job_s_memory_has_no_name_and_is_private() {
    end_by(143, |job, rank| {
        let maps = fs::read_to_string(format!("/proc/{rank}/maps")).unwrap();
        let shared: Vec<_> = maps
            .lines()
            .filter(|line| line.contains(" rw-s "))
            .collect();
        assert!(
            !shared.is_empty() && shared.iter().all(|line| line.contains("/memfd:")),
            "{maps}"
        );
        let files = fs::read_dir(format!("/proc/{}/fd", parent(rank))).unwrap();
        let files = files.map(|file| file.unwrap().path());
        let is_memory = |path: &std::path::Path| path.to_string_lossy().starts_with("/memfd:");
        let memory = files.filter(|file| file.read_link().is_ok_and(|path| is_memory(&path)));
        let modes: Vec<_> = memory
            .map(|file| file.metadata().unwrap().permissions().mode() & 0o777)
            .collect();
        assert_eq!(modes, [0o600; 2]);
        kill(job.pid(), Signal::SIGTERM).unwrap();
    });
}

/// The moment may be before, during or after `MPI_Init`.
fn kill_ranks_at_random_moments(jobs: u64) {
    for seed in 0..jobs {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut job = restless(if random.bool() { &WRAPPER } else { &[] });
        let victim = random.choice(ranks_of(&mut job)).unwrap();
        let scale = random.u32(0..16);
        thread::sleep(Duration::from_micros(random.u64(0..1 << scale)));
        kill(victim, Signal::SIGKILL).unwrap();
        let outcome = job.finish();
        assert!(
            outcome.status == 137 && outcome.stderr.contains("moc: rank "),
            "seed {seed}: {outcome}"
        );
    }
}

#[test]
fn a_few_jobs_with_a_rank_killed() {
    kill_ranks_at_random_moments(10);
}

#[test]
#[ignore = "make test-kills"]
fn a_thousand_jobs_with_a_rank_killed() {
    kill_ranks_at_random_moments(1000);
}

#[test]
fn a_launcher_killed_while_it_compiles() {
    let directory = tempfile::tempdir().unwrap();
    let clang = directory.path().join("clang");
    fs::write(&clang, "#!/bin/sh\nkill -9 $PPID\n").unwrap();
    fs::set_permissions(&clang, fs::Permissions::from_mode(0o755)).unwrap();
    let outcome = moc("run examples/hello.c").env("MOC_CLANG", clang).run();
    assert_eq!(outcome.status, 128 + 9, "{outcome}");
}
