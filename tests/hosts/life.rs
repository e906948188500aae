//! How a job of several hosts starts, what it looks like from within, and how it ends.

use std::fs;
use std::process::Command;

use moc_tests::{Run, Running, native, root, spu};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{in_cluster, job};

pub const TESTS: crate::Tests = tests! {
    ranks_know_their_hosts
    options_place_the_ranks
    the_peers_own_mpiexec_starts_a_job
    srun_starts_a_job
    bridges_that_cannot_meet_are_refused
    a_program_need_not_use_mpi
    lines_stay_whole
    a_failing_rank_ends_the_job
    a_rank_that_never_initialises_is_named
    a_deadlock_is_explained
    a_slow_rank_is_no_deadlock
    collectives_enter_a_host_once
    an_unreachable_host_ends_the_job
    a_killed_bridge_ends_the_job
    a_pulled_cable_ends_the_job
    a_signal_ends_the_job
};

const WHERE: &str = "tests/hosts/where.c";

fn ranks_know_their_hosts(peer: &str) {
    let hostfile = tempfile::NamedTempFile::new().unwrap();
    fs::write(&hostfile, "c slots=2\n# a comment\na:1\nb\n").unwrap();
    let options = format!("--label --hostfile {}", hostfile.path().display());
    let outcome = job(peer, &options, "nnnsns", WHERE, "").run();
    let expected = [
        "[0] rank 0 of 6 on c shares memory with 2; global time 0",
        "[1] rank 1 of 6 on c shares memory with 2; global time 0",
        "[2] rank 2 of 6 on a shares memory with 1; global time 0",
        "[3] rank 3 of 6 on b shares memory with 1; global time 0",
        "[4] rank 4 of 6 on b shares memory with 1; global time 0",
        "[5] rank 5 of 6 on b shares memory with 1; global time 0",
    ];
    assert_eq!(outcome.sorted_lines(), expected);
}

fn options_place_the_ranks(peer: &str) {
    for (words, expected) in [
        (
            "-host b -n 2 hostname : -host a hostname",
            &["[0] b", "[1] b", "[2] a"][..],
        ),
        (
            "--hosts a,b --map-by ppr:2:node --bind-to core hostname",
            &["[0] a", "[1] a", "[2] b", "[3] b"],
        ),
    ] {
        let mut job = in_cluster("moc");
        job.args(["run", "--label", "--bridge", peer])
            .args(words.split(' '));
        assert_eq!(job.run().sorted_lines(), expected);
    }
}

fn the_peers_own_mpiexec_starts_a_job(peer: &str) {
    let mpiexec = || {
        let mut mpiexec = in_cluster(format!("mpiexec.{peer}"));
        mpiexec.args(["-host", "a,b", "-n", "2", &format!("moc-bridge.{peer}")]);
        mpiexec
    };
    let mut mixed = mpiexec();
    mixed.args(["-n", "3"]).arg(native(WHERE));
    let outcome = mixed.arg("::").arg(spu(WHERE)).run();
    let hosts = outcome.sorted_lines().into_iter().map(|it| &it[15..16]);
    assert_eq!(hosts.collect::<String>(), "aabb");

    let mut failing = mpiexec();
    failing
        .args(["-n", "3"])
        .arg(native("tests/programs/ending.c"));
    let outcome = failing.args(["2", "MPI_Abort", "42"]).run();
    assert!(
        outcome.status == 42 && outcome.stderr.contains("rank 2"),
        "{outcome}"
    );
}

fn srun_starts_a_job(peer: &str) {
    let srun = || {
        let interface = if peer == "mpich" { "pmi2" } else { "pmix" };
        let mut srun = in_cluster(root().join("tests/hosts/slurm"));
        srun.args(["srun", "--nodes", "3", "--mpi", interface]);
        srun.args([&format!("moc-bridge.{peer}"), "-n", "3"]);
        srun
    };
    let mut mixed = srun();
    mixed.arg(native(WHERE)).args(["::", "-n", "2"]);
    let outcome = mixed.arg(spu(WHERE)).run();
    let hosts = outcome.sorted_lines().into_iter().map(|it| &it[15..16]);
    assert_eq!(hosts.collect::<String>(), "aabbc");

    let mut failing = srun();
    failing.arg(native("tests/programs/ending.c"));
    let outcome = failing.args(["2", "MPI_Abort", "42"]).run();
    assert!(
        outcome.status == 42 && outcome.stderr.contains("rank 2"),
        "{outcome}"
    );
}

/// Under the other MPI's launcher, or MOC's, each would run the whole job by itself.
fn bridges_that_cannot_meet_are_refused(peer: &str) {
    let other = if peer == "mpich" { "openmpi" } else { "mpich" };
    for launcher in [&format!("mpiexec.{other}"), "mpiexec"] {
        let mut mpiexec = in_cluster(launcher);
        mpiexec.args(["-host", "a,b", "-n", "2", &format!("moc-bridge.{peer}")]);
        let outcome = mpiexec.arg(native(WHERE)).run();
        assert!(
            outcome.status != 0 && outcome.stdout.is_empty() && outcome.stderr.contains("alone"),
            "{outcome}"
        );
    }
}

fn shell(peer: &str, script: &str) -> Command {
    let mut job = in_cluster("moc");
    job.args([
        "run", "--bridge", peer, "--hosts", "a,b", "-x", "KEPT", "-n", "3",
    ]);
    job.args(["sh", "-c", script, "", "-mca", "a b"])
        .env("KEPT", "kept");
    job
}

fn a_program_need_not_use_mpi(peer: &str) {
    let script =
        r#"read word; echo "$MOC_RANK $(hostname) $KEPT $1/$2 $word." && test -f Cargo.toml"#;
    let mut running = shell(peer, script).start();
    running.write("input\n");
    let expected = [
        "0 a kept -mca/a b input.",
        "1 a kept -mca/a b .",
        "2 b kept -mca/a b .",
    ];
    assert_eq!(running.finish().sorted_lines(), expected);
}

fn lines_stay_whole(peer: &str) {
    let script = "yes $(printf %0999d 0 | tr 0 $MOC_RANK) | head -n 2000";
    let outcome = shell(peer, script).run();
    let mut lines = outcome.sorted_lines();
    assert_eq!(lines.len(), 6000);
    lines.dedup();
    assert!(
        lines == ["0", "1", "2"].map(|it| it.repeat(999)),
        "lines were spliced"
    );
}

fn a_failing_rank_ends_the_job(peer: &str) {
    for ranks in ["nnn", "nns"] {
        let end = |how| job(peer, "--hosts a,b,c", ranks, "tests/programs/ending.c", how).run();
        let outcome = end("2 MPI_Abort 42");
        outcome.fails(42, &["rank 2", "MPI_Abort", "42"]);
        assert_eq!(outcome.stdout, "last words\n");
        end("2 MPI_Abort 0").fails(0, &["rank 2", "MPI_Abort"]);
        end("2 abort").fails(134, &["rank 2"]);
        end("2 return 0").fails(1, &["rank 2", "without calling MPI_Finalize"]);
        let outcome = end("2 late 3");
        outcome.fails(3, &["rank 2", "status 3"]);
        assert_eq!(outcome.stdout.matches("finished").count(), 3, "{outcome}");
    }
}

fn a_rank_that_never_initialises_is_named(peer: &str) {
    let mut job = job(peer, "--hosts a,b", "n", "examples/ring.c", "");
    job.args([":", "true"])
        .run()
        .fails(1, &["rank 1", "MPI_Init"]);
}

fn a_deadlock_is_explained(peer: &str) {
    for ranks in ["nnn", "nss"] {
        let outcome = job(
            peer,
            "--hosts a,b",
            ranks,
            "tests/programs/deadlock.c",
            "receives",
        )
        .run();
        let cycle = "cycle of waits: rank 0 -> rank 1 -> rank 2 -> rank 0";
        assert!(
            outcome.status == 1 && outcome.stderr.contains(cycle),
            "{outcome}"
        );
        assert_eq!(
            outcome.stderr.matches("waits in MPI_Recv").count(),
            3,
            "{outcome}"
        );
    }
}

fn a_slow_rank_is_no_deadlock(peer: &str) {
    let mut running = job(
        peer,
        "--hosts a,b",
        "nns",
        "tests/programs/deadlock.c",
        "slow",
    )
    .start();
    running.read_until("begins\n");
    std::thread::sleep(std::time::Duration::from_secs(2));
    running.write("x");
    running.finish().succeeds();
}

fn collectives_enter_a_host_once(peer: &str) {
    for (ranks, which) in [("nnnnnnnnn", "all"), ("nnnnsssns", "direct")] {
        let outcome = job(
            peer,
            "--hosts a,b,c",
            ranks,
            "tests/hosts/crossings.c",
            which,
        )
        .run();
        assert!(outcome.succeeds().lines().count() >= 3, "{outcome}");
        for line in outcome.stdout.lines() {
            let share: f64 = line.rsplit(' ').next().unwrap().parse().unwrap();
            assert!((0.95..1.3).contains(&share), "{outcome}");
        }
    }
}

fn an_unreachable_host_ends_the_job(peer: &str) {
    let mut job = job(peer, "--hosts a,nowhere", "nn", WHERE, "");
    let outcome = job.env("MOC_HOST_TIMEOUT", "3").run();
    let last = outcome.stderr.lines().last().unwrap_or_default();
    assert!(
        outcome.status == 1 && last.starts_with("moc: ") && last.contains("started"),
        "{outcome}"
    );
}

/// Starts a job that never ends, and returns the process of the bridge on host b.
fn waiting_job(peer: &str) -> (Running, Pid) {
    let mut job = job(peer, "--hosts a,b,c", "nnn", WHERE, "wait");
    let mut running = job.env("MOC_HOST_TIMEOUT", "10").start();
    running.read_until("process ");
    let mut process: i32 = running.read_until("\n").trim().parse().unwrap();
    // Up through the supervisor and the front end.
    for _ in 0..3 {
        let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"));
        process = parent.unwrap().trim().parse().unwrap();
    }
    let name = fs::read_to_string(format!("/proc/{process}/comm")).unwrap();
    assert!(name.starts_with("moc-bridge"), "{name}");
    (running, Pid::from_raw(process))
}

fn a_killed_bridge_ends_the_job(peer: &str) {
    let (running, bridge) = waiting_job(peer);
    kill(bridge, Signal::SIGKILL).unwrap();
    let outcome = running.finish();
    assert!(
        outcome.status != 0 && outcome.stderr.contains(" lost"),
        "{outcome}"
    );
}

fn a_pulled_cable_ends_the_job(peer: &str) {
    let (running, _) = waiting_job(peer);
    let mut front = Command::new("nsenter");
    front.args([
        "--preserve-credentials",
        "--net",
        "--target",
        &running.pid().to_string(),
    ]);
    let user = |process: &str| fs::read_link(format!("/proc/{process}/ns/user")).unwrap();
    front.args((user("self") != user(&running.pid().to_string())).then_some("--user"));
    front
        .args(["ip", "link", "set", "dev", "b", "down"])
        .run()
        .succeeds();
    let outcome = running.finish();
    assert!(
        outcome.status == 1 && outcome.stderr.contains("host b is lost"),
        "{outcome}"
    );
}

fn a_signal_ends_the_job(peer: &str) {
    let (running, _) = waiting_job(peer);
    kill(running.pid(), Signal::SIGTERM).unwrap();
    assert_eq!(running.finish().status, 128 + Signal::SIGTERM as i32);
}
