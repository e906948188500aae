//! The large model, C++ and the builds of other projects. `make test-large` runs the other suites
//! in the large model too.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use moc_tests::{Run, command, compiled, moc, native, root};

const USUAL: &str = "-O2 -mcmodel=large";
/// Nearly every access misses, and nearly every call loads an overlay.
const TINY: &str = "-O2 -mcmodel=large -mcache-size=8K -moverlay-size=16K";

fn source(name: &str) -> PathBuf {
    root().join("tests/large").join(name)
}

fn built(name: &str, flags: &str) -> PathBuf {
    let mut compiler = moc(&format!("cc {flags}"));
    compiled(
        compiler.env("MOC_CHECK_CODE", "1"),
        &source(name),
        &flags.replace([' ', '='], ""),
    )
}

fn output(program: &mut Command, input: &str) -> String {
    let mut running = program.start();
    running.write(input);
    running.finish().succeeds().to_owned()
}

#[test]
fn data_of_any_size() {
    for (flags, options) in [(USUAL, ""), (TINY, "--seed 1"), ("-O0 -mcmodel=large", "")] {
        let mut job = moc(&format!("run --machine ps3 {options}"));
        assert_eq!(job.arg(built("data.c", flags)).run().succeeds(), "passed\n");
    }
}

#[test]
fn code_of_any_size() {
    let expected = output(&mut Command::new(native(source("code.c"))), "");
    assert_eq!(output(moc("run").arg(built("code.c", USUAL)), ""), expected);
}

#[test]
fn messages_between_far_buffers() {
    let job = moc("run -n 3 --seed 2")
        .arg(built("messages.c", TINY))
        .run();
    assert_eq!(job.succeeds(), "passed\n");
    let mut mixed = moc("run -n 1");
    mixed
        .arg(native(source("messages.c")))
        .args([":", "-n", "2"]);
    assert_eq!(
        mixed.arg(built("messages.c", USUAL)).run().succeeds(),
        "passed\n"
    );
}

#[test]
fn mistakes_are_named() {
    let run = |words: &[&str]| moc("run").arg(built("mistakes.c", TINY)).args(words).run();
    assert_eq!(run(&[]).succeeds(), "passed\n");
    run(&["dma"]).fails(134, &["not in the local store", "MOC_LOCAL", "in main"]);
    run(&["pointer"]).fails(
        134,
        &[
            "0x70000000 leads to no memory",
            "wander",
            "called from main",
        ],
    );
    run(&["text"]).fails(1, &["puts", "0x70000000"]);
    run(&["free"]).fails(134, &["not a live allocation"]);
}

#[test]
fn the_small_model_names_the_flag_and_does_not_mix() {
    let scratch = tempfile::tempdir().unwrap();
    let cc = |words: &str| moc(&format!("cc {words}")).current_dir(&scratch).run();
    fs::write(
        scratch.path().join("a.c"),
        "char a[1 << 20]; int f(int i) { return a[i]; }",
    )
    .unwrap();
    fs::write(
        scratch.path().join("b.c"),
        "int f(int); int main() { return f(999999); }",
    )
    .unwrap();
    cc("a.c b.c").fails(1, &["too large", "-mcmodel=large"]);
    moc("run tests/programs/too_large.c").run().succeeds();
    cc("-mcmodel=large -c a.c").succeeds();
    cc("a.o b.c").fails(1, &["a.o has -mcmodel=large, and b.c does not"]);
    cc("-mcmodel=medium a.c").fails(1, &["small or large"]);
    cc("-mcmodel=large -c b.c").succeeds();
    cc("a.o b.o").succeeds();
    moc("run ./a.out").current_dir(&scratch).run().succeeds();
}

#[test]
fn cxx_in_both_models() {
    let host = compiled(&mut command("mpicxx"), &source("language.cpp"), "native");
    let expected = output(&mut Command::new(host), "");
    for flags in ["-O2", "-O0 -mcmodel=large"] {
        let program = built("language.cpp", flags);
        assert_eq!(output(moc("run").arg(&program), ""), expected);
        let thrown = moc("run").arg(program).arg("extra").run();
        thrown.fails(
            134,
            &["threw std::runtime_error (too many arguments)", "in main"],
        );
    }
}

#[test]
fn streams_through_moc_run() {
    let (source, file) = (
        source("streams.cpp"),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let host = compiled(&mut command("mpicxx"), &source, "native");
    let [expected, found] = [("run", &host), ("run -mcmodel=large", &source)]
        .map(|(options, it)| output(moc(options).arg(it).arg(file.path()), "16\n"));
    assert_eq!(found, expected);
}

#[test]
fn a_compiler_with_a_name_of_one_word_lists_what_it_can_assemble() {
    let scratch = tempfile::tempdir().unwrap();
    let cc = |words: String| {
        command("moc-cc")
            .args(words.split(' '))
            .current_dir(&scratch)
            .run()
    };
    for (flags, file) in [("-O2", "../libc/like_host/posix.c"), (TINY, "code.c")] {
        fs::copy(source(file), scratch.path().join("a.c")).unwrap();
        fs::copy(source("check.h"), scratch.path().join("check.h")).unwrap();
        let outputs = ["-S a.c", "-c a.c"]
            .into_iter()
            .zip(["a.s", "a.o"])
            .map(|(step, file)| {
                cc(format!("{flags} {step}")).succeeds();
                cc(format!("{flags} {file}")).succeeds();
                output(moc("run ./a.out").current_dir(&scratch), "")
            });
        let outputs: Vec<_> = outputs.collect();
        assert_eq!(outputs[0], outputs[1]);
    }
    assert_eq!(cc("-dumpmachine".into()).succeeds(), "spu-unknown-elf\n");
}

#[test]
fn a_profile_counts_hits_misses_and_loads_by_function() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut job = moc("run --profile --stats");
    let outcome = job.arg(file.path()).arg(built("profiled.c", TINY)).run();
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let functions = stats["spes"][0]["functions"].as_array().unwrap();
    let counts = |name: &str| {
        let function = functions.iter().find(|it| it["name"] == name).unwrap();
        ["cache_hits", "cache_misses", "overlay_loads"].map(|it| function[it].as_u64().unwrap_or(0))
    };
    assert_eq!(counts("stays"), [5000, 0, 1]);
    assert_eq!(counts("roams")[1..], [100, 1]);
    for heading in ["cache hits", "cache misses", "overlay loads"] {
        assert!(
            outcome.stderr.contains(&format!("{heading} by function")),
            "{outcome}"
        );
    }
}
