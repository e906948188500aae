//! `--trace`, `--profile` and `--stats` on several hosts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use moc_tests::{Run, command};
use serde_json::Value;

use crate::job;

pub const TESTS: crate::Tests = tests! {
    native_ranks_share_one_trace
    each_cell_has_its_own_reports
    a_cell_keeps_its_statistics_when_another_host_fails
    a_deadlocked_job_is_traced
    a_trace_that_cannot_be_written_fails_the_job
};

const TRACED: &str = "tests/trace/programs/traced.c";

fn read(file: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn events<'a>(trace: &'a Value, phase: &'a str) -> impl Iterator<Item = &'a Value> {
    let events = trace["traceEvents"].as_array().unwrap().iter();
    events.filter(move |event| event["ph"] == phase)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// The ranks that make calls in a trace.
fn callers(trace: &Value) -> Vec<u64> {
    let calls = events(trace, "X").filter(|it| it["name"] == "MPI_Finalize");
    Vec::from_iter(BTreeSet::from_iter(calls.map(|it| number(&it["pid"]))))
}

fn native_ranks_share_one_trace(peer: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("--hosts a,b,c --profile --trace {}", file.path().display());
    let outcome = job(peer, &options, "nnn", TRACED, "").run();
    outcome.succeeds();
    assert_eq!(outcome.stderr.matches("time in MPI").count(), 1);
    assert!(outcome.stderr.contains("13003"), "{outcome}");

    let trace = read(file.path());
    let receives = BTreeMap::from_iter(events(&trace, "f").map(|it| (number(&it["id"]), it)));
    let mut found = BTreeSet::new();
    for send in events(&trace, "s") {
        let receive = receives[&number(&send["id"])];
        // The cluster's clocks are many minutes apart.
        let seconds = (receive["ts"].as_f64().unwrap() - send["ts"].as_f64().unwrap()) / 1e6;
        assert!((-1.0..60.0).contains(&seconds), "{send} {receive}");
        found.insert([&send["pid"], &receive["pid"], &receive["args"]["bytes"]].map(number));
    }
    let others = [[0, 1, 1001], [1, 2, 1002], [2, 0, 1003], [2, 0, 12000]];
    let burst = (0..200).map(|bytes| [1, 2, bytes]);
    assert_eq!(found, burst.chain(others).collect());

    let page = tempfile::NamedTempFile::new().unwrap();
    let mut report = command("moc");
    report.arg("report").arg(file.path());
    report.arg("-o").arg(page.path()).run().succeeds();
}

fn each_cell_has_its_own_reports(peer: &str) {
    let directory = tempfile::tempdir().unwrap();
    let file = |name| directory.path().join(name);
    let (trace, stats) = (file("t.json"), file("s.json"));
    let (trace, stats) = (trace.display(), stats.display());
    let options = format!("--hosts a,b --profile --trace {trace} --stats {stats}");
    let outcome = job(peer, &options, "nsnss", "tests/hosts/where.c", "").run();
    outcome.succeeds();
    for (heading, count) in [("time in MPI\n", 1), ("in MPI, simulated", 2), ("bus: ", 2)] {
        assert_eq!(outcome.stderr.matches(heading).count(), count, "{outcome}");
    }

    assert_eq!(callers(&read(file("t.json"))), [0, 2]);
    for (trace, stats, ranks) in [
        ("t.cell0.json", "s.cell0.json", &[1][..]),
        ("t.cell1.json", "s.cell1.json", &[3, 4]),
    ] {
        assert_eq!(callers(&read(file(trace))), ranks);
        let stats = read(file(stats));
        let spes = stats["spes"].as_array().unwrap().iter();
        assert_eq!(Vec::from_iter(spes.map(|it| number(&it["rank"]))), ranks);
        assert!(number(&stats["cycles"]) > 0);
    }
}

fn a_cell_keeps_its_statistics_when_another_host_fails(peer: &str) {
    let directory = tempfile::tempdir().unwrap();
    let options = format!("--hosts a,b --stats {}/s.json", directory.path().display());
    let outcome = job(
        peer,
        &options,
        "nss",
        "tests/programs/ending.c",
        "0 MPI_Abort 42",
    )
    .run();
    assert!(
        outcome.status == 42 && !outcome.stderr.contains("interrupted"),
        "{outcome}"
    );
    for stats in ["s.cell0.json", "s.cell1.json"] {
        assert!(number(&read(directory.path().join(stats))["cycles"]) > 0);
    }
}

fn a_deadlocked_job_is_traced(peer: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("--hosts a,b --trace {}", file.path().display());
    let source = "tests/programs/deadlock.c";
    let outcome = job(peer, &options, "nnn", source, "receives").run();
    assert_eq!(outcome.status, 1, "{outcome}");
    let trace = read(file.path());
    let stuck = events(&trace, "X").filter(|it| it["args"]["unfinished"] == true);
    assert_eq!(Vec::from_iter(stuck.map(|it| &it["name"])), ["MPI_Recv"; 3]);
}

fn a_trace_that_cannot_be_written_fails_the_job(peer: &str) {
    for (file, cause) in [("/no/t.json", "No such file"), ("/dev/full", "No space")] {
        let options = format!("--hosts a,b --trace {file}");
        let outcome = job(peer, &options, "nnn", TRACED, "").run();
        assert!(
            outcome.status == 1 && outcome.stderr.contains(cause),
            "{outcome}"
        );
    }
}
