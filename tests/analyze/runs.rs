//! The analysis against what happens: each match in a trace must lie within a channel.

use std::collections::BTreeMap;
use std::fs;

use moc_tests::{Run, command, moc, root};
use serde_json::Value;

use crate::{RUNNABLE, analyze, items};

/// Runs a program, checks each match, and tells how many there were.
fn check(files: &str) -> usize {
    let scratch = tempfile::tempdir().unwrap();
    let [program, trace] = ["program", "trace.json"].map(|name| scratch.path().join(name));
    // With DWARF 5, binutils 2.40 gives a header's lines to the file that includes it.
    let mut mpicc = command("mpicc");
    mpicc
        .args(["-gdwarf-4", "-O0"])
        .args(files.split(' '))
        .args(["-lm", "-o"])
        .arg(&program)
        .run()
        .succeeds();
    moc("run -n 6 --trace")
        .arg(&trace)
        .arg(&program)
        .run()
        .succeeds();

    let report = analyze(files);
    let mut channels = BTreeMap::<_, Vec<_>>::new();
    for site in items(&report["sites"]) {
        let file = root().join(site["file"].as_str().unwrap());
        let place = format!("{}:{}", file.display(), site["line"]);
        channels
            .entry(place)
            .or_default()
            .extend(items(&site["channels"]));
    }
    // An arrow's start and finish have one ID.
    let trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let mut arrows = BTreeMap::<_, Vec<_>>::new();
    for event in items(&trace["traceEvents"]).filter(|it| it["cat"] == "message") {
        arrows
            .entry(event["id"].to_string())
            .or_default()
            .push(event["args"]["site"].as_str().unwrap());
    }
    for sites in arrows.values() {
        let [one, other] = [0, 1].map(|end| {
            channels
                .get(sites[end])
                .unwrap_or_else(|| panic!("no site {sites:?}"))
        });
        assert!(
            one.iter().any(|it| other.contains(it)),
            "{files}: no channel has {sites:?}"
        );
    }
    arrows.len()
}

#[test]
fn every_match_of_a_run_lies_within_a_channel() {
    let examples = ["ring", "mandelbrot"].map(|name| format!("examples/{name}.c"));
    let behaviour = [
        "communicators",
        "completion",
        "datatypes",
        "matching",
        "requests",
    ];
    let behaviour = behaviour.map(|name| format!("tests/behaviour/{name}.c"));
    for files in RUNNABLE
        .map(String::from)
        .iter()
        .chain(&examples)
        .chain(&behaviour)
    {
        assert!(check(files) > 0, "{files} has sent nothing");
    }
}
