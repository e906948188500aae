//! `mpicc`, `mpicxx` and an installation.

use std::fs;
use std::process::Command;

use moc_tests::{Run, command, moc, root};

#[test]
fn show_prints_the_command_and_links_only_when_the_compiler_would() {
    let show = |words: &[&str]| {
        command("mpicc")
            .arg("-show")
            .args(words)
            .env("MOC_CC", "gcc -m64")
            .run()
    };
    let linking = show(&["my file.c"]);
    assert!(linking.succeeds().starts_with("gcc -m64 -I"), "{linking}");
    assert!(
        linking.stdout.contains(" 'my file.c' -L") && linking.stdout.ends_with(" -lmpi_abi\n"),
        "{linking}"
    );
    assert!(show(&["-c", "a.c"]).succeeds().ends_with(" -c a.c\n"));
}

#[test]
fn a_missing_compiler_is_named() {
    command("mpicc")
        .arg("a.c")
        .env("MOC_CC", "no-such-cc")
        .run()
        .fails(1, &["no-such-cc", "MOC_CC"]);
}

#[test]
fn the_headers_serve_c_plus_plus() {
    let scratch = tempfile::tempdir().unwrap();
    let ring = scratch.path().join("ring");
    let words = ["-Wall", "-Werror", "-x", "c++", "examples/ring.c", "-o"];
    command("mpicxx").args(words).arg(&ring).run().succeeds();
    assert_eq!(
        moc("run -n 2")
            .arg(ring)
            .run()
            .succeeds()
            .matches("correct")
            .count(),
        5
    );
}

#[test]
fn a_program_that_was_linked_without_the_librarys_path_runs() {
    let scratch = tempfile::tempdir().unwrap();
    let hello = scratch.path().join("hello");
    let shown = command("mpicc").args(["-show", "examples/hello.c"]).run();
    let (compiler, rest) = shown.succeeds().split_once(" -Wl,-rpath,").unwrap();
    assert!(rest.ends_with(" -lmpi_abi\n"), "{shown}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{compiler} -lmpi_abi -o \"$0\"")]);
    shell.arg(&hello).current_dir(root()).run().succeeds();
    let outcome = moc("run -n 2")
        .arg(hello)
        .env_remove("LD_LIBRARY_PATH")
        .run();
    assert_eq!(outcome.sorted_lines().len(), 2);
}

#[test]
fn an_installation_works_after_it_is_moved() {
    let scratch = tempfile::tempdir().unwrap();
    let (prefix, moved) = (
        scratch.path().join("first place"),
        scratch.path().join("second place"),
    );
    let mut make = Command::new("make");
    make.args([
        "install",
        "PROFILE=dev",
        &format!("PREFIX={}", prefix.display()),
    ]);
    make.current_dir(root()).run().succeeds();
    fs::rename(prefix, &moved).unwrap();

    let (source, hello) = (root().join("examples/hello.c"), moved.join("hello"));
    Command::new(moved.join("bin/mpicc"))
        .arg(&source)
        .arg("-o")
        .arg(&hello)
        .run()
        .succeeds();
    let outcome = Command::new(moved.join("bin/mpiexec"))
        .arg(hello)
        .arg(":")
        .arg(source)
        .run();
    assert_eq!(outcome.sorted_lines().len(), 2);
    assert!(moved.join("lib/pkgconfig/moc.pc").exists());
}
