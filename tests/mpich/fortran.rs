//! The suite's folders `f77`, `f90` and `f08`, on native ranks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Once, OnceLock};

use libtest_mimic::Trial;
use moc_tests::{Run, moc, root, target, wrapper};

use crate::list::suite;

/// Each folder, with the ending of its sources.
const LANGUAGES: [(&str, &str); 3] = [("f77", "f"), ("f90", "f90"), ("f08", "f90")];

/// The tests that a list names by a variable of the suite's `configure`.
const OPTIONAL: [(&str, &str); 2] = [
    ("@ALLOCMEMF@", "allocmemf 1"),
    ("@ALLOCMEMFC@", "allocmemf90 1"),
];

fn read(file: &str) -> String {
    fs::read_to_string(suite().join(file)).unwrap_or_default()
}

/// The lines of a folder's list, with all that is optional.
fn list(folder: &str) -> Vec<String> {
    let text = read(&format!("{folder}/testlist")) + &read(&format!("{folder}/testlist.in"));
    let line = |line: &str| match OPTIONAL.iter().find(|it| it.0 == line) {
        Some(test) => test.1.into(),
        // As in `@iodir@`.
        None if line.ends_with("dir@") => line.trim_matches('@').replace("dir", ""),
        None => line.rsplit('@').next().unwrap().into(),
    };
    let lines = text
        .lines()
        .filter(|it| !it.starts_with('#') && !it.is_empty());
    lines.map(line).collect()
}

fn compiler(name: &str, directory: &Path) -> Command {
    let mut compiler = wrapper(name);
    compiler.arg("-w").current_dir(directory);
    match name {
        "mpicc" => compiler
            .arg("-DF77_NAME_LOWER_USCORE")
            .arg("-I")
            .arg(suite().join("include")),
        _ => compiler.args(["-fcray-pointer", "-fallow-argument-mismatch"]),
    };
    compiler
}

fn compile(source: &Path, directory: &Path) -> PathBuf {
    let is_c = source.extension().unwrap() == "c";
    let object = directory
        .join(source.file_name().unwrap())
        .with_added_extension("o");
    let mut compiler = compiler(if is_c { "mpicc" } else { "mpif90" }, directory);
    compiler.arg("-I").arg(suite().join("f77/attr"));
    compiler
        .arg("-c")
        .arg(source)
        .arg("-o")
        .arg(&object)
        .run()
        .succeeds();
    object
}

/// The objects of the suite's own library for a language, or for C.
fn support(language: Option<usize>) -> &'static [PathBuf] {
    static OBJECTS: [OnceLock<Vec<PathBuf>>; 4] = [const { OnceLock::new() }; 4];
    OBJECTS[language.unwrap_or(3)].get_or_init(|| {
        let directory = target().join("mpich/fortran");
        fs::create_dir_all(&directory).unwrap();
        let sources = match language.map(|it| LANGUAGES[it]) {
            Some((name, ending)) => vec![format!("mtest_{name}.{ending}")],
            None => ["mtest.c", "mtest_common.c", "mtest_single.c"]
                .map(Into::into)
                .into(),
        };
        let compile = |source| compile(&suite().join("util").join(source), &directory);
        sources.iter().map(compile).collect()
    })
}

fn run(language: usize, folder: &str, line: &str) {
    static CONFIGURED: Once = Once::new();
    CONFIGURED.call_once(|| {
        let script = root().join("tests/mpich/configure-fortran");
        Command::new(script).arg(suite()).run().succeeds();
    });
    let words: Vec<_> = line.split_whitespace().collect();
    let (name, ranks, options) = (words[0], words[1], &words[2..]);
    let makefile = read(&format!("{folder}/Makefile.am"));
    let listed = makefile
        .lines()
        .find_map(|it| it.strip_prefix(&format!("{name}_SOURCES")));
    let only = format!("{name}.{}", LANGUAGES[language].1);
    let sources: Vec<_> = (listed.unwrap_or(&only).split([' ', '=', '\t']))
        .filter(|it| !it.is_empty())
        .collect();

    // A test writes its modules and its files here, and spawns itself from here.
    let scratch = tempfile::tempdir().unwrap();
    let (directory, folder) = (scratch.path(), suite().join(folder));
    let objects = sources
        .iter()
        .map(|it| compile(&folder.join(it), directory));
    let has_fortran = sources.iter().any(|it| !it.ends_with(".c"));
    let mut linker = compiler("mpif90", directory);
    linker
        .args(objects)
        .args(support(has_fortran.then_some(language)));
    linker.args(["-o", name]).run().succeeds();

    let mut job = moc(&format!("run -n {ranks} ./{name}"));
    job.args(options.iter().filter_map(|it| it.strip_prefix("arg=")));
    let outcome = job.current_dir(directory).run();
    let said = outcome.succeeds().trim();
    assert!(said.eq_ignore_ascii_case("No Errors"), "{outcome}");
}

/// `is_left_out` takes a name such as `f77/coll/exscanf 4`.
pub fn trials(is_left_out: impl Fn(&str) -> bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (language, (top, _)) in LANGUAGES.into_iter().enumerate() {
        for folder in list(top).into_iter().map(|it| format!("{top}/{it}")) {
            for line in list(&folder) {
                let words: Vec<_> = line.split_whitespace().collect();
                let name = format!("{folder}/{}", words.join(" ").replace("arg=", ""));
                let folder = folder.clone();
                let run = move || {
                    run(language, &folder, &line);
                    Ok(())
                };
                let trial = Trial::test(format!("native/{name}"), run);
                trials.push(trial.with_ignored_flag(is_left_out(&name)));
            }
        }
    }
    trials
}
