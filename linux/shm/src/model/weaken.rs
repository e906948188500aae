//! Shows that the models need every ordering: it makes each one relaxed in turn, in a new process,
//! and expects a model to fail.

use std::panic::Location;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::{env, fs};

/// Names the line whose ordering or fence is to be left out, as `FILE:LINE`.
const VARIABLE: &str = "MOC_WEAKEN";
/// The files of the queues, status arrays, pairs and sleep. Single copies and deadlocks have no
/// models.
const FILES: &[&str] = &["fabric.rs", "parcel.rs", "slate.rs", "sleep.rs"];
const STRONG: &[&str] = &["::Acquire", "::Release", "::AcqRel", "::SeqCst", "_fence()"];

/// The ordering that the caller gets for the one that it asks for.
#[track_caller]
pub fn strength(order: Ordering) -> Ordering {
    static WEAKENED: LazyLock<Option<(String, u32)>> = LazyLock::new(|| {
        let place = env::var(VARIABLE).ok()?;
        let (file, line) = place.split_once(':')?;
        Some((file.into(), line.parse().ok()?))
    });
    let caller = Location::caller();
    match &*WEAKENED {
        Some((file, line)) if caller.line() == *line && caller.file().ends_with(file) => {
            Ordering::Relaxed
        }
        _ => order,
    }
}

#[test]
#[ignore = "`make test-orderings` runs it"]
fn every_ordering_is_needed() {
    let models_pass = |place: &str| {
        let mut models = Command::new(env::current_exe().unwrap());
        models
            .arg("native::model")
            .env(VARIABLE, place)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        models.status().unwrap().success()
    };
    assert!(models_pass(""), "a model fails as it is");
    for file in FILES {
        let source =
            fs::read_to_string(format!("{}/src/native/{file}", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        let is_strong =
            |line: &str| !line.starts_with("//") && STRONG.iter().any(|it| line.contains(it));
        let lines: Vec<_> = (1..)
            .zip(source.lines().map(str::trim))
            .filter(|it| is_strong(it.1))
            .collect();
        assert!(!lines.is_empty(), "{file} has no orderings");
        for (number, line) in lines {
            assert!(
                !models_pass(&format!("{file}:{number}")),
                "no model needs {file}:{number}: {line}"
            );
            println!("a model fails without {file}:{number}: {line}");
        }
    }
}
