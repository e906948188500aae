//! `moc report`, and its page in a browser.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, moc, root};
use serde_json::{Value, json};

use crate::program;

/// Written by the first release that had `--trace`. It is never to be changed.
const VERSION_1: &str = "tests/trace/version-1.json";

fn report(trace: &Path, page: &Path) -> Outcome {
    moc("report").arg(trace).arg("-o").arg(page).run()
}

/// The data that a page has.
fn data(page: &Path) -> Value {
    let page = fs::read_to_string(page).unwrap();
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

/// What `use_page.js` finds, unless there is no browser.
fn in_browser(page: &Path) -> Option<Value> {
    let script = include_str!("use_page.js");
    let text = fs::read_to_string(page).unwrap();
    fs::write(page, format!("{text}<script>{script}</script>")).unwrap();
    let home = tempfile::tempdir().unwrap();
    let is_root = home.path().metadata().unwrap().uid() == 0;
    let mut browser = Command::new(std::env::var_os("MOC_CHROMIUM").unwrap_or("chromium".into()));
    browser
        .args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
        ])
        .args(["--window-size=1200,800", "--dump-dom"])
        .arg(format!("--user-data-dir={}", home.path().display()))
        .args(is_root.then_some("--no-sandbox"))
        .arg(page);
    let Ok(output) = browser.output() else {
        eprintln!("skipped: there is no chromium");
        return None;
    };
    let document = String::from_utf8_lossy(&output.stdout);
    let (_, found) = document
        .rsplit_once(r#"<script id="found" type="text/plain">"#)
        .expect("the page's script has failed");
    serde_json::from_str(found.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_page_draws_and_zooms_and_names_stay_text() {
    let directory = tempfile::tempdir().unwrap();
    let trace = directory.path().join("<img>{data}.json");
    let options = format!("--trace {}", trace.display());
    Layout::Mixed
        .job(&options, 3, program("traced.c"), "")
        .run()
        .succeeds();
    moc("report").arg(&trace).run().succeeds();
    let Some(found) = in_browser(&trace.with_extension("html")) else {
        return;
    };
    assert_eq!(found["title"], "<img>{data}.json");
    assert_eq!(found["foreign"], 0);
    assert_eq!(
        found["changes"],
        json!({"wheel": true, "drag": true, "whole": false})
    );
    let tip = found["tip"].as_str().unwrap();
    assert!(
        tip.contains("peer 0, tag 7, comm </script><img src=x"),
        "{tip}"
    );
    let tip = found["wildcards"].as_str().unwrap();
    assert!(
        tip.contains("peer MPI_ANY_SOURCE, tag MPI_ANY_TAG"),
        "{tip}"
    );
    assert_eq!(found["traffic"], json!(["1,001", "20,902", "13,003"]));
    assert_eq!(found["bars"], json!([100, 100]));
}

#[test]
fn a_trace_of_version_1_still_opens() {
    let page = tempfile::NamedTempFile::new().unwrap();
    report(&root().join(VERSION_1), page.path()).succeeds();
    let data = data(page.path());
    assert_eq!((&data["calls"], &data["messages"]), (&json!(8), &json!(2)));
    assert_eq!(data["arrows"].as_array().unwrap().len(), 2);
    assert!(data["cycles"]["1"]["dependency"].as_u64() > Some(0));
    assert_eq!(data["counters"].as_array().unwrap().len(), 4);
}

#[test]
fn a_long_trace_makes_a_page_of_bounded_size() {
    let directory = tempfile::tempdir().unwrap();
    let [trace, page] = ["trace", "page"].map(|name| directory.path().join(name));
    let options = format!("--trace {}", trace.display());
    Layout::Native
        .job(&options, 2, program("busy.c"), "60000")
        .run()
        .succeeds();
    report(&trace, &page).succeeds();
    let data = data(&page);
    let tracks = data["tracks"].as_array().unwrap().iter();
    let slices: Vec<_> = tracks
        .flat_map(|it| it["slices"].as_array().unwrap())
        .collect();
    assert!(slices.len() <= 100_000 && data["arrows"].as_array().unwrap().len() <= 20_000);
    assert_eq!(
        slices.iter().map(|it| it[1].as_u64().unwrap()).sum::<u64>(),
        120_006
    );
    assert_eq!(data["messages"], 120_000);
}

#[test]
fn what_is_not_a_trace_is_explained() {
    let directory = tempfile::tempdir().unwrap();
    let [trace, page] = ["trace", "page"].map(|name| directory.path().join(name));
    report(&trace, &page).fails(1, &["trace", "No such file"]);
    let sample = fs::read_to_string(root().join(VERSION_1)).unwrap();
    for (text, words) in [
        ("", "not a trace"),
        ("[1]", "not a trace"),
        (r#"{"traceEvents":[]}"#, "not a trace"),
        (&sample[..2000], "damaged: EOF"),
        (
            &sample.replacen(r#""version":1"#, r#""version":2"#, 1),
            "has version 2",
        ),
    ] {
        fs::write(&trace, text).unwrap();
        report(&trace, &page).fails(1, &[words]);
    }
    assert!(!page.exists());
    fs::write(&trace, sample).unwrap();
    report(&trace, &trace).fails(1, &["the trace itself"]);
}
