//! Programs that were built for Open MPI or MPICH. Each test skips a peer that is not installed.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use moc_tests::{Run, command, compiled, moc, native, root, target};

pub const PEERS: [&str; 2] = ["mpich", "openmpi"];

pub fn is_installed(program: &str) -> bool {
    let is_there = Command::new(program).arg("--version").output().is_ok();
    if !is_there {
        eprintln!("skipped: {program} is missing");
    }
    is_there
}

/// One of a peer's compilers.
pub fn peers_wrapper(name: &str, peer: &str) -> Option<Command> {
    let name = format!("{name}.{peer}");
    is_installed(&name).then(|| Command::new(name))
}

/// A C program as each peer builds it.
fn built(source: &str, flags: &[&str], kind: &str) -> Vec<(&'static str, PathBuf)> {
    let build = |peer| {
        let (mut mpicc, extension) = (peers_wrapper("mpicc", peer)?, format!("{kind}{peer}"));
        Some((
            peer,
            compiled(mpicc.args(flags), source.as_ref(), &extension),
        ))
    };
    PEERS.into_iter().filter_map(build).collect()
}

/// The file that the loader gives a program for its MPI, when MOC has not started it.
fn library_of(program: &Path) -> PathBuf {
    let listed = Command::new("ldd").arg(program).run();
    let mut words = listed.succeeds().split_whitespace();
    words.find(|it| it.contains("/libmpi")).unwrap().into()
}

const GREETINGS: [&str; 2] = [
    "Hello from rank 0 of 2, on the host",
    "Hello from rank 1 of 2, on the host",
];

#[test]
fn constants_statuses_and_callbacks_keep_their_meaning() {
    let source = "tests/programs/any_abi.c";
    // Such a program has copies of Open MPI's predefined objects.
    let fixed = built(source, &["-fno-pic", "-no-pie"], "fixed-");
    let programs = built(source, &["-fPIC"], "").into_iter().chain(fixed);
    for program in programs.map(|it| it.1).chain([native(source)]) {
        let outcome = moc("run -n 3").arg(program).run();
        assert_eq!((outcome.succeeds(), &*outcome.stderr), ("right\n", ""));
    }
}

#[test]
fn neither_a_run_path_nor_a_script_hides_a_program() {
    for (peer, hello) in built("examples/hello.c", &[], "") {
        let folder = library_of(&hello).parent().unwrap().display().to_string();
        let mut mpicc = peers_wrapper("mpicc", peer).unwrap();
        mpicc.arg(format!("-Wl,--disable-new-dtags,-rpath,{folder}"));
        let hello = compiled(
            &mut mpicc,
            "examples/hello.c".as_ref(),
            &format!("rpath-{peer}"),
        );
        let outcome = moc("run -n 2 sh -c").arg(hello).run();
        assert_eq!(outcome.sorted_lines(), GREETINGS);
    }
}

#[test]
fn a_library_with_many_thread_local_variables_still_loads() {
    let flags = ["-shared", "-fPIC", "-ftls-model=initial-exec"];
    let source = "tests/programs/thread_local.c".as_ref();
    let library = compiled(Command::new("cc").args(flags), source, "so");
    for (_, hello) in built("examples/hello.c", &[], "") {
        let preload = format!("LD_PRELOAD={}", library.display());
        let outcome = moc("run -n 2 env").arg(preload).arg(hello).run();
        assert_eq!(outcome.sorted_lines(), GREETINGS);
    }
}

#[test]
fn python_opens_the_library_by_its_path_and_a_deadlock_names_its_line() {
    let hellos = built("examples/hello.c", &[], "");
    for (_, hello) in hellos.iter().filter(|_| is_installed("python3")).take(1) {
        let mut job = moc("run -n 2 python3 tests/programs/waiting.py");
        let outcome = job.arg(library_of(hello)).run();
        assert!(outcome.stderr.contains("MPI_Probe(source=1"), "{outcome}");
        assert!(outcome.stderr.contains("waiting.py:13"), "{outcome}");
    }
}

#[test]
fn a_program_whose_library_is_not_replaced_is_refused() {
    for (peer, hello) in built("examples/hello.c", &[], "") {
        let outcome = moc("run -n 2 env -u LD_AUDIT -u LD_LIBRARY_PATH")
            .arg(hello)
            .run();
        outcome.fails(1, &["hello", "another MPI", "libmpi"]);
        assert_eq!(outcome.stdout, "");
        // Its tools are no programs of that MPI.
        moc(&format!("run -n 2 mpicc.{peer} --version"))
            .run()
            .succeeds();
    }
}

#[test]
fn a_program_of_two_mpis_is_refused() {
    for (peer, hello) in built("examples/hello.c", &[], "") {
        let mut mpicc = command("mpicc");
        mpicc.arg("-Wl,--no-as-needed").arg(library_of(&hello));
        let mixed = compiled(
            &mut mpicc,
            "examples/hello.c".as_ref(),
            &format!("mixed-{peer}"),
        );
        moc("run -n 2")
            .arg(&mixed)
            .run()
            .fails(1, &["hello", "mixes two MPIs"]);
        let hidden = moc("run -n 2 env").arg(&mixed).run();
        assert!(
            hidden.status == 1 && hidden.stderr.contains("mixes two MPIs"),
            "{hidden}"
        );
    }
}

/// The entries of a section of a peer's table, each name with its first value.
fn section(peer: &str, title: &str) -> Vec<(String, String)> {
    let table = root().join(format!("api/bindings/generator/abis/{peer}.txt"));
    let table = fs::read_to_string(table).unwrap();
    let lines = table
        .lines()
        .skip_while(|it| *it != format!("[{title}]"))
        .skip(1);
    let lines = lines
        .take_while(|it| !it.starts_with('['))
        .filter(|it| !it.starts_with('#'));
    let mut entries: Vec<_> = (lines.flat_map(str::split_whitespace))
        .filter_map(|it| it.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup_by(|a, b| a.0 == b.0);
    entries
}

/// The tables also have what later versions have added, so a name that the header lacks is passed over.
#[test]
fn each_constant_is_that_of_the_peers_header() {
    for (peer, mut mpicc) in PEERS
        .iter()
        .filter_map(|it| Some((it, peers_wrapper("mpicc", it)?)))
    {
        let scratch = tempfile::tempdir().unwrap();
        let (source, program) = (scratch.path().join("a.c"), scratch.path().join("a"));
        fs::write(&source, "#include <mpi.h>\n").unwrap();
        let header = mpicc.args(["-E", "-dD"]).arg(&source).run();
        let words = header
            .succeeds()
            .split(|it: char| !it.is_alphanumeric() && it != '_');
        let words: std::collections::HashSet<_> = words.collect();

        let mut checks = String::new();
        for (name, value) in [section(peer, "integers"), section(peer, "handles")].concat() {
            let value = match value.split_once(',') {
                Some((_, object)) if words.contains(object) => format!("(long)&{object}"),
                Some(_) => continue,
                None => format!("(int){value}"),
            };
            // An optional datatype may be null, and a removed one an error to name.
            if words.contains(&*name) && !matches!(&*name, "MPI_LB" | "MPI_UB") {
                let test =
                    format!("(long){name} != {value} && (long){name} != (long)MPI_DATATYPE_NULL");
                _ = writeln!(checks, "if ({test}) puts(\"{name}\");");
            }
        }
        assert!(checks.lines().count() > 250);
        let text = format!("#include <mpi.h>\n#include <stdio.h>\nint main(void) {{\n{checks}}}\n");
        fs::write(&source, text).unwrap();
        let mut mpicc = peers_wrapper("mpicc", peer).unwrap();
        mpicc
            .arg("-w")
            .arg(&source)
            .arg("-o")
            .arg(&program)
            .run()
            .succeeds();
        assert_eq!(moc("run").arg(program).run().succeeds(), "");
    }
}

#[test]
fn each_handle_of_fortran_is_that_of_the_peers_header() {
    for (peer, mut mpif90) in PEERS
        .iter()
        .filter_map(|it| Some((it, peers_wrapper("mpif90", it)?)))
    {
        let scratch = tempfile::tempdir().unwrap();
        let source = scratch.path().join("a.f90");
        fs::write(&source, "include 'mpif.h'\nend\n").unwrap();
        let dump = mpif90
            .args(["-fsyntax-only", "-fdump-fortran-original"])
            .arg(source)
            .run();
        let value_of = |name: &str| {
            let (_, rest) = dump
                .succeeds()
                .split_once(&format!("symbol: '{}'", name.to_lowercase()))?;
            rest.split_once("value: ")?
                .1
                .split_whitespace()
                .next()?
                .parse::<i32>()
                .ok()
        };
        let (null, mut compared) = (value_of("MPI_DATATYPE_NULL"), 0);
        for (name, value) in section(peer, "handles") {
            let value = value.split(',').next().unwrap();
            let hexadecimal = value
                .strip_prefix("0x")
                .map(|it| u32::from_str_radix(it, 16).unwrap());
            let value = hexadecimal.unwrap_or_else(|| value.parse().unwrap()) as i32;
            if let Some(theirs) = value_of(&name).filter(|it| Some(*it) != null) {
                assert_eq!(value, theirs, "{name} of {peer}");
                compared += 1;
            }
        }
        assert!(compared > 80, "{compared}");
    }
}

/// A program may have a copy of any of them, of the size that it has in the peer's library.
#[test]
fn each_object_is_as_large_as_the_peers() {
    let objects = |libraries: &[PathBuf]| {
        let listed = Command::new("nm")
            .args(["-DS", "--defined-only"])
            .args(libraries)
            .run();
        let object = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, size, "B" | "D" | "R", name] => Some((name.to_owned(), size.to_owned())),
            _ => None,
        };
        std::collections::BTreeMap::from_iter(listed.succeeds().lines().filter_map(object))
    };
    for (peer, hello) in built("examples/hello.c", &[], "") {
        command("moc");
        let names = fs::read_dir(target().join("debug/moc-abi").join(peer)).unwrap();
        let ours: Vec<_> = names.map(|it| it.unwrap().path()).collect();
        let beside = |it: &PathBuf| library_of(&hello).with_file_name(it.file_name().unwrap());
        let theirs: Vec<_> = ours.iter().map(beside).filter(|it| it.exists()).collect();
        let (ours, theirs) = (objects(&ours), objects(&theirs));
        let shared: Vec<_> = ours.iter().filter(|it| theirs.contains_key(it.0)).collect();
        assert!(shared.len() > 100, "{}", shared.len());
        for (name, size) in shared {
            assert_eq!(size, &theirs[name], "{name} of {peer}");
        }
    }
}
