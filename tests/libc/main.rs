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
fn every_conversion_of_printf_and_scanf() {
    prints_like_host("formats", &[], "");
}

#[test]
fn files_that_cannot_be_written() {
    prints_like_host("write_errors", &[], "");
}

#[test]
fn what_portable_programs_expect() {
    prints_like_host("posix", &[], "");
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
fn wide_text_is_utf_8() {
    let program = spu("tests/libc/spe/wide.c");
    assert_eq!(run(&program, "").succeeds(), "passed\n");
}

/// `lost_output.c` on `ranks` SPEs. The shell reads `words`, which are arguments and redirections.
fn losing_output(ranks: u32, words: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"exec "$0" run -n {ranks} "$1" {words}"#)]);
    shell.arg(moc("").get_program());
    shell.arg(spu("tests/libc/spe/lost_output.c")).run()
}

const OUTPUT_CALLS: [&str; 7] = [
    "printf", "puts", "fputs", "putchar", "fwrite", "prompt", "endless",
];

#[test]
fn a_program_that_asks_learns_of_lost_output() {
    let checks = ["fflush", "all", "fclose", "ferror"];
    let pairs = OUTPUT_CALLS
        .iter()
        .flat_map(|call| checks.map(|check| format!("{call} {check}")));
    for words in pairs.chain(["unfinished fflush", "unfinished fclose", "write"].map(String::from))
    {
        losing_output(1, &format!("{words} >/dev/full")).succeeds();
    }
    losing_output(2, "printf fflush >/dev/full").succeeds();
    losing_output(1, "stderr 2>/dev/full").succeeds();
}

#[test]
fn lost_output_fails_the_job_of_a_program_that_does_not_ask() {
    for call in OUTPUT_CALLS.into_iter().chain(["unfinished", "freopen"]) {
        for ranks in [1, 2] {
            let outcome = losing_output(ranks, &format!("{call} >/dev/full"));
            outcome.fails(1, &["cannot write its standard output", "No space"]);
        }
    }
    losing_output(1, "puts 1</dev/null").fails(1, &["its standard output", "Bad file descriptor"]);
    losing_output(1, "file").fails(1, &["rank 0: cannot write /dev/full", "No space"]);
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
