//! `mpicc`, `mpicxx` and an installation.

use std::fs;
use std::process::Command;

use moc_tests::{Run, command, moc, root, target};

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
fn the_queries_and_variables_of_other_wrappers() {
    let ask = |wrapper, words: &str| {
        let mut wrapper = command(wrapper);
        wrapper
            .args(words.split(' '))
            .env("OMPI_CXX", "g++")
            .env("MPICH_FC", "flang");
        wrapper.run().succeeds().trim().to_owned()
    };
    let (compiling, linking) = (
        ask("mpicc", "--showme:compile"),
        ask("mpicc", "-showme:link"),
    );
    assert!(compiling.starts_with("-I") && linking.ends_with(" -lmpi_abi"));
    assert_eq!(ask("mpicc", "-compile-info"), format!("cc {compiling}"));
    assert_eq!(
        ask("mpiCC", "-link-info"),
        format!("g++ {compiling} {linking}")
    );
    assert_eq!(ask("mpic++", "-cxx=clang++ --showme:command"), "clang++");
    assert_eq!(ask("mpif90", "--showme:command"), "flang");
    assert_eq!(ask("mpif77", "--showme:libs"), "mpifort_abi mpi_abi");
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
fn the_tarball_works_where_it_is_unpacked() {
    let scratch = tempfile::tempdir().unwrap();
    let moved = scratch.path().join("some place");
    let mut make = Command::new("make");
    make.args(["dist", "PROFILE=dev"])
        .current_dir(root())
        .run()
        .succeeds();
    fs::create_dir(&moved).unwrap();
    let mut unpack = Command::new("sh");
    unpack.args([
        "-c",
        r#"tar -xzf "$0"/dist/*.tar.gz --strip-components=1 && rm -r "$0"/dist"#,
    ]);
    unpack.arg(target()).current_dir(&moved).run().succeeds();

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
    for (file, word) in [
        ("lib/pkgconfig/moc.pc", "-lmpi_abi"),
        ("lib/pkgconfig/mpi-fort.pc", " -lmpifort_abi -lmpi_abi"),
        ("include/mpif.h", "MPI_COMM_WORLD"),
        ("share/man/man1/mpif90.1", "MOC_FC"),
        ("share/man/man1/moc.1", "analyze"),
        ("share/man/man1/mpiexec.1", "machine"),
        ("share/man/man1/mpicc.1", "MOC_CC"),
        ("share/bash-completion/completions/moc", "--max-cycles"),
        ("share/zsh/site-functions/_moc", "--max-cycles"),
        ("share/fish/vendor_completions.d/moc.fish", "max-cycles"),
        ("share/doc/moc/examples/ring.c", "MOC_Send"),
    ] {
        assert!(
            fs::read_to_string(moved.join(file)).unwrap().contains(word),
            "{file}"
        );
    }
}

#[test]
fn a_moc_without_its_library_runs_spes_and_says_how_to_get_it() {
    let scratch = tempfile::tempdir_in(target()).unwrap();
    let alone = scratch.path().join("moc");
    fs::hard_link(command("moc").get_program(), &alone).unwrap();
    let run = |words: &[&str]| Command::new(&alone).args(words).current_dir(root()).run();
    assert_eq!(
        run(&["run", "-n", "2", "examples/hello.c"])
            .sorted_lines()
            .len(),
        2
    );
    run(&["mpicc", "examples/hello.c"]).fails(1, &["libmpi_abi.so.1", "make install PREFIX="]);
    let unloadable = run(&["run", "sh", "-c", "exit 127"]);
    assert_eq!(
        unloadable.stderr.matches("make install").count(),
        1,
        "{unloadable}"
    );
}
