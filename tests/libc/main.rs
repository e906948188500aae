//! The SPE's C library. The programs of `like_host/` must print on an SPE what they print with the
//! host's C library; those of `spe/` check themselves.

use std::path::Path;
use std::process::Command;

use moc_tests::{Outcome, Run, compiled, moc, spu};

const ARGUMENTS: [&str; 7] = ["-ab", "value", "-x", "-cbjoined", "--", "-a", "two words"];

/// Without this, the compilers would work out many of the results themselves.
const NO_BUILTIN: &str = "-fno-builtin";

fn prints_like_host(name: &str, arguments: &[&str], input: &str) {
    let source = format!("tests/libc/like_host/{name}.c");
    let source = Path::new(&source);
    let native = compiled(
        Command::new("cc").args(["-O1", NO_BUILTIN]),
        source,
        "native",
    );
    let spu = compiled(moc("cc -O2").arg(NO_BUILTIN), source, "spu");
    let [expected, found] = [&mut Command::new(native), moc("run").arg(spu)].map(|program| {
        let mut running = program.args(arguments).env("TZ", "UTC").start();
        running.write(input);
        running.finish().succeeds().to_owned()
    });
    assert!(!expected.is_empty());
    for (found, expected) in found.lines().zip(expected.lines()) {
        assert_eq!(found, expected);
    }
    assert_eq!(found, expected);
}

#[test]
fn division_and_square_root_are_exact() {
    prints_like_host("division", &[], "");
}

#[test]
fn blocks_of_memory_at_every_alignment() {
    prints_like_host("memory", &[], "");
}

#[test]
fn strings_and_numbers() {
    prints_like_host("strings", &[], "");
}

#[test]
fn formats_files_and_input() {
    let input = format!("41\nshort\n{}\nunfinished", "long ".repeat(100));
    prints_like_host("stdio", &[], &input);
}

#[test]
fn arguments_environment_and_exit() {
    prints_like_host("program", &ARGUMENTS, "");
}

#[test]
fn mathematics() {
    prints_like_host("math", &[], "");
}

fn run(program: &Path, argument: &str) -> Outcome {
    moc("run").arg(program).arg(argument).run()
}

#[test]
fn the_heap_loses_nothing() {
    assert_eq!(
        run(&spu("tests/libc/spe/heap.c"), "").succeeds(),
        "passed\n"
    );
}

#[test]
fn clocks_keep_simulated_time() {
    let source = Path::new("tests/libc/spe/clocks.c");
    for program in [
        spu(source),
        compiled(&mut moc("cc -DOWN_DECREMENTER"), source, "own"),
    ] {
        assert_eq!(run(&program, "").succeeds(), "passed\n");
    }
}

#[test]
fn a_bad_end_is_explained_and_loses_no_output() {
    let program = spu("tests/libc/spe/endings.c");
    for (way, status, words) in [
        (
            "assert",
            134,
            &["endings.c:", "strcmp(way, \"assert\")"][..],
        ),
        ("abort", 134, &["aborted", "main"]),
        ("free", 134, &["not a live allocation", "main"]),
        ("divide", 134, &["division by zero", "main"]),
        ("null", 1, &["puts", "null pointer"]),
        ("malloc", 1, &["out of local store", "100000 bytes"]),
        ("stack", 1, &["stack overflow", "recurse"]),
        ("return", 7, &["status 7"]),
    ] {
        let outcome = run(&program, way);
        outcome.fails(status, words);
        assert_eq!(outcome.stdout, "unfinished line");
    }
}

#[test]
fn programs_of_other_systems_print_and_exit() {
    for (system, status, text) in [("newlib", 2, "word\n"), ("gameos", 13, "-5 100000002\n")] {
        let source = format!("tests/libc/spe/{system}.s");
        let outcome = run(
            &compiled(&mut moc("cc -nostdlib"), source.as_ref(), "spu"),
            "word",
        );
        assert_eq!(
            (outcome.status, &outcome.stdout[..]),
            (status, text),
            "{outcome}"
        );
    }
}

#[test]
fn quick_float_functions_round_well() {
    let source = Path::new("tests/libc/spe/floats.c");
    let program = compiled(moc("cc -O2").arg(NO_BUILTIN), source, "spu");
    assert_eq!(run(&program, "3000").succeeds(), "passed\n");
}

#[test]
fn rounding_modes_and_flags() {
    prints_like_host("rounding", &[], "");
}
