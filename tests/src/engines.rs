//! Holding the simulator's fast engines to its interpreter, on whole jobs.

use std::fs;
use std::process::Command;

use crate::{Layout, Run};

/// With this the simulator logs a digest of an SPE's registers and local store at each `stop`.
const DIGESTS: &str = "moc_ppu_host::machine::simulator=trace";

/// Checks that a job does just the same on every engine. `job` is given options for `moc run`.
/// Observers take other paths through the simulator, so they can be left out.
#[track_caller]
pub fn engines_agree(layout: Layout, is_observed: bool, job: impl Fn(&str) -> Command) {
    let scratch = tempfile::tempdir().unwrap();
    let [stats, trace] = ["stats", "trace"].map(|name| scratch.path().join(name));
    let mut options = format!("--stats {}", stats.display());
    if is_observed {
        options += &format!(" --profile --trace {}", trace.display());
    }
    // A PPU rank's own addresses get into the SPEs' queues, and differ from run to run.
    let log = if layout == Layout::Spes { DIGESTS } else { "" };
    let run = |engine| {
        let mut job = job(&options);
        let outcome = job.env("MOC_SIM", engine).env("MOC_LOG", log).run();
        let results = [
            ("status", outcome.status.to_string()),
            ("output", outcome.stdout.clone()),
            ("log", outcome.stderr.lines().map(without_time).collect()),
            ("statistics", fs::read_to_string(&stats).unwrap()),
            ("trace", fs::read_to_string(&trace).unwrap_or_default()),
        ];
        (results, outcome)
    };
    let (expected, outcome) = run("interpret");
    outcome.succeeds();
    assert!(
        log.is_empty() || outcome.stderr.contains("digest="),
        "{outcome}"
    );
    for engine in ["", "eager"] {
        let (actual, outcome) = run(engine);
        for ((name, actual), (_, expected)) in actual.iter().zip(&expected) {
            assert!(
                actual == expected,
                "the interpreter's {name} differs: {outcome}"
            );
        }
    }
}

fn without_time(line: &str) -> &str {
    line.split_once(" TRACE ").map_or(line, |(_, rest)| rest)
}
