//! Rust programs under `moc run`. The crate `moc` has its own tests, on native ranks.

use std::path::{Path, PathBuf};
use std::process::Command;

use moc_compiler::driver::rust::has_rust_source;
use moc_tests::{Run, compiled, moc, root, target};

/// A program built for SPEs by this command, unless rust-src is absent.
fn for_spes(cc: &str, source: &str) -> Option<PathBuf> {
    if !has_rust_source().unwrap() {
        // Unlike `eprintln!`, this is not captured.
        let notice = format!("skipped: building {source} for SPEs needs rust-src\n");
        std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
        return None;
    }
    Some(compiled(&mut moc(cc), source.as_ref(), "spu"))
}

/// One of the crate's examples, built for this host.
fn for_host(source: &str) -> PathBuf {
    let name = Path::new(source).file_stem().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    // The whole workspace has the features that the tests were built with, and so little is rebuilt.
    cargo
        .args(["build", "-q", "--workspace", "--example"])
        .arg(name);
    assert!(cargo.current_dir(root()).status().unwrap().success());
    target().join("debug/examples").join(name)
}

#[test]
fn the_same_source_runs_on_spes() {
    let Some(program) = for_spes("cc", "examples/rust/Cargo.toml") else {
        return;
    };
    let outcome = moc("run -n 8").arg(program).run();
    assert_eq!(outcome.succeeds(), "9592 primes below 100000\n");
}

#[test]
fn a_rust_file_must_be_the_root_of_a_crate() {
    moc("cc api/rust/src/comm.rs")
        .run()
        .fails(1, &["name the root file"]);
}

/// Runs a program on each number of SPEs, and with a PPU as the first rank and as the last.
fn runs_on_a_cell(source: &str, sizes: impl IntoIterator<Item = u32>, ending: &str) {
    // Programs that use so many calls leave little of the local store.
    let Some(spu) = for_spes("cc -Os", source) else {
        return;
    };
    let (spu, ppu) = (spu.display(), for_host(source));
    let ppu = ppu.display();
    let mixed = [format!("{ppu} : -n 3 {spu}"), format!("-n 2 {spu} : {ppu}")];
    for job in sizes
        .into_iter()
        .map(|size| format!("-n {size} {spu}"))
        .chain(mixed)
    {
        let outcome = moc(&format!("run {job}")).run();
        assert!(outcome.succeeds().contains(ending), "{outcome}");
    }
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn messages_work_on_a_cell() {
    runs_on_a_cell("api/rust/tests/programs/messages.rs", 1..=8, "passed");
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn collectives_work_on_a_cell() {
    runs_on_a_cell("api/rust/tests/programs/collectives.rs", 1..=8, "passed");
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn windows_work_on_a_cell() {
    runs_on_a_cell("api/rust/tests/programs/windows.rs", 1..=4, "passed");
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn every_move_differentiates_on_a_cell() {
    runs_on_a_cell("api/rust/tests/programs/adjoint_moves.rs", 1..=8, "passed");
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn every_reduction_differentiates_on_a_cell() {
    runs_on_a_cell(
        "api/rust/tests/programs/adjoint_reductions.rs",
        1..=8,
        "passed",
    );
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn the_heat_example_finds_the_diffusivity_on_a_cell() {
    runs_on_a_cell("api/rust/examples/heat.rs", [8], "diffusivity 0.300000");
}

#[test]
#[ignore = "slow; `make test-rust` runs it"]
fn a_library_with_a_c_main_runs_on_spes() {
    let Some(program) = for_spes("cc", "tests/programs/rust-library/Cargo.toml") else {
        return;
    };
    assert_eq!(moc("run -n 2").arg(program).run().succeeds(), "42\n42\n");
}
