//! Shows that the models need every ordering: it makes each one relaxed in turn, in a new process,
//! and expects a model to fail.

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Instant;
use std::{env, fs};

/// Names the operation whose ordering or fence is to be left out, as `FILE:LINE`.
const VARIABLE: &str = "MOC_WEAKEN";
const STRONG: &[&str] = &["::Acquire", "::Release", "::AcqRel", "::SeqCst", "_fence()"];
/// An operation is on the line that names its method, which may be above its ordering.
const METHODS: &[&str] = &[
    ".load(",
    ".store(",
    ".swap(",
    ".fetch_",
    ".compare_exchange(",
    "_fence()",
];

static WEAKENED: LazyLock<Option<(String, u32)>> = LazyLock::new(|| {
    let place = env::var(VARIABLE).ok()?;
    let (file, line) = place.split_once(':')?;
    Some((file.into(), line.parse().ok()?))
});

/// The ordering that the caller gets for the one that it asks for.
#[track_caller]
pub fn strength(order: Ordering) -> Ordering {
    let caller = Location::caller();
    match &*WEAKENED {
        Some((file, line)) if caller.line() == *line && caller.file().ends_with(file) => {
            Ordering::Relaxed
        }
        _ => order,
    }
}

/// The files of the code that ships, but for the shim.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| !path.ends_with("model") && !path.ends_with("shim"));
    paths.sort();
    let files = |path: PathBuf| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    };
    paths.into_iter().flat_map(files).collect()
}

/// The numbers of the lines with an operation that is not relaxed.
fn strong_operations(source: &str) -> Vec<usize> {
    let (mut found, mut operation) = (Vec::new(), 0);
    for (number, line) in (1..)
        .zip(source.lines())
        .filter(|it| !it.1.trim().starts_with("//"))
    {
        let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
        operation = if has(METHODS) { number } else { operation };
        found.extend(has(STRONG).then_some(operation));
    }
    found
}

/// This executable, with an operation weakened.
fn tests(place: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(VARIABLE, place).env("RUST_BACKTRACE", "0");
    command
}

fn passes(model: &str, place: &str) -> bool {
    tests(place)
        .args(["--exact", model])
        .output()
        .unwrap()
        .status
        .success()
}

/// The names of all models, the quickest first. Each must pass as it is.
fn models() -> Vec<String> {
    let list = tests("")
        .args(["--list", "model::", "--skip", "weaken"])
        .output()
        .unwrap();
    let list = String::from_utf8(list.stdout).unwrap();
    let mut models: Vec<String> = list
        .lines()
        .filter_map(|line| Some(line.strip_suffix(": test")?.into()))
        .collect();
    models.sort_by_cached_key(|model| {
        let start = Instant::now();
        assert!(passes(model, ""), "{model} fails as it is");
        start.elapsed()
    });
    models
}

#[test]
#[ignore = "`make test-orderings` runs it"]
fn every_ordering_is_needed() {
    let (root, models) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), models());
    let (mut count, mut needless) = (0, Vec::new());
    for path in sources(&root) {
        for line in strong_operations(&fs::read_to_string(&path).unwrap()) {
            let place = format!("{}:{line}", path.strip_prefix(&root).unwrap().display());
            count += 1;
            match models.iter().find(|model| !passes(model, &place)) {
                Some(model) => println!("{place} is needed by {model}"),
                None => needless.push(place),
            }
        }
    }
    assert!(
        count > 0 && needless.is_empty(),
        "of {count} orderings, no model needs {needless:?}"
    );
}
