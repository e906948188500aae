//! Shows that the models need every ordering: it makes each one relaxed in turn, in a new process,
//! and expects a model to fail.

use std::io::{self, Write};
use std::panic::{self, Location, PanicHookInfo};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::{LazyLock, Once};
use std::{env, fs, thread};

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

/// With an ordering left out, one failure is all that is asked for.
pub fn exit_at_first_failure() {
    fn exit(_: &PanicHookInfo) {
        let name = thread::current().name().unwrap_or_default().to_owned();
        // The harness would keep what `eprintln!` prints.
        _ = writeln!(io::stderr(), "{name}");
        process::exit(1);
    }
    // Loom ends its threads by panics, and hides those from a hook that was set before it began.
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        WEAKENED
            .iter()
            .for_each(|_| panic::set_hook(Box::new(exit)))
    });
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

#[test]
#[ignore = "`make test-orderings` runs it"]
fn every_ordering_is_needed() {
    let failing_model = |place: &str| {
        let mut models = Command::new(env::current_exe().unwrap());
        let output = models
            .arg("model::")
            .env(VARIABLE, place)
            .stdout(Stdio::null())
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        (!output.status.success()).then(|| errors.lines().next().unwrap_or_default().to_owned())
    };
    assert_eq!(failing_model("nothing:0"), None, "a model fails as it is");
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut count, mut needless) = (0, Vec::new());
    for path in sources(&root) {
        for line in strong_operations(&fs::read_to_string(&path).unwrap()) {
            let place = format!("{}:{line}", path.strip_prefix(&root).unwrap().display());
            count += 1;
            match failing_model(&place) {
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
