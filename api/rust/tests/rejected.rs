//! Programs that must not compile. A line that ends with `//~ TEXT` has an error with that text, and
//! no other line has one. A `compile_fail` doctest would pass with any error at all.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The crate, as Cargo has last built it beside this test.
fn library() -> PathBuf {
    let test = env::current_exe().unwrap();
    let files = fs::read_dir(test.parent().unwrap()).unwrap().flatten();
    let builds = files.filter(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        name.starts_with("libmoc-") && name.ends_with(".rlib")
    });
    let latest = builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
    latest.unwrap().path()
}

fn is_rejected(path: &str) {
    let library = library();
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([path, "--edition=2024", "--crate-type=lib", "-Awarnings"])
        .args(["--error-format=short", "--emit=metadata", "--out-dir"])
        .arg(env!("CARGO_TARGET_TMPDIR"))
        .arg(format!("--extern=moc={}", library.display()))
        .arg(format!("-L{}", library.parent().unwrap().display()))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success(), "{path} compiles");
    for (line, number) in fs::read_to_string(path).unwrap().lines().zip(1..) {
        let place = format!("{path}:{number}:");
        let mut found = errors.lines().filter(|error| error.starts_with(&place));
        let is_right = match line.split_once("//~ ") {
            Some((_, text)) => found.any(|error| error.contains(text)),
            None => found.next().is_none(),
        };
        assert!(is_right, "{place}{line}\n\n{errors}");
    }
}

#[test]
fn a_request_keeps_its_buffer() {
    is_rejected("tests/rejected/buffers.rs");
}

#[test]
fn a_communicator_keeps_to_its_job_and_thread() {
    is_rejected("tests/rejected/communicators.rs");
}

#[test]
fn a_message_holds_only_plain_items() {
    is_rejected("tests/rejected/items.rs");
}
