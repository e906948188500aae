//! Fortran's three forms, as MOC's compiler builds them and as the peers' do.

use std::path::PathBuf;
use std::process::Command;

use moc_tests::{Run, command, compiled, moc};

use crate::switching::{PEERS, is_installed, peers_wrapper};

fn build(compiler: &mut Command, source: &str, extension: &str) -> PathBuf {
    let source = format!("tests/programs/fortran/{source}");
    let modules = tempfile::tempdir().unwrap();
    compiler.args(["-g", "-J"]).arg(modules.path());
    compiled(compiler, source.as_ref(), extension)
}

fn passes(mut compiler: Command, source: &str, extension: &str) {
    let outcome = moc("run -n 3")
        .arg(build(&mut compiler, source, extension))
        .run();
    assert_eq!(outcome.succeeds(), "right\n");
}

fn passes_with(peers: &[&str], source: &str) {
    if is_installed("gfortran") {
        passes(command("mpifort"), source, "native");
    }
    for (peer, compiler) in peers
        .iter()
        .filter_map(|it| Some((it, peers_wrapper("mpif90", it)?)))
    {
        passes(compiler, source, peer);
    }
}

#[test]
fn the_include_file_in_fixed_form() {
    passes_with(&PEERS, "included.f");
}

#[test]
fn both_modules() {
    passes_with(&PEERS, "modules.f90");
}

/// Open MPI's module does not take them.
#[test]
fn array_sections() {
    passes_with(&["mpich"], "sections.f90");
}

#[test]
fn a_deadlock_is_reported_at_the_programs_own_line() {
    if is_installed("gfortran") {
        let program = build(&mut command("mpifort"), "waiting.f90", "native");
        let outcome = moc("run -n 2").arg(program).run();
        assert!(outcome.stderr.contains("at waiting.f90:7"), "{outcome}");
    }
}
