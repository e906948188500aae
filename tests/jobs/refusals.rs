//! A file that cannot run as a rank of MOC is refused by name.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use moc_tests::{Run, moc, native};

/// Another process writes the file, so that no child of a concurrent test holds it open.
fn write_executable(path: &Path, bytes: &[u8]) {
    let mut writer = Command::new("sh")
        .args(["-c", r#"cat > "$0" && chmod +x "$0""#])
        .arg(path)
        .start();
    writer
        .child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(bytes)
        .unwrap();
    writer.finish().succeeds();
}

#[test]
fn a_damaged_program_is_named() {
    let whole = fs::read(native("examples/ring.c")).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("broken");
    for (bytes, cause) in [
        (&whole[..10], "cut short"),
        (&whole[..100], "cut short"),
        (&whole[..5000], "cut short"),
        (b"#!/bin/sh\r\ntrue\r\n", "carriage return"),
        (b"#! /no/shell -e\n", "/no/shell, does not exist"),
    ] {
        write_executable(&file, bytes);
        moc("run -n 2")
            .arg(&file)
            .run()
            .fails(1, &["broken: ", cause]);
    }
}
