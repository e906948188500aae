//! The checked-in files that are made from the tables are fresh.
//!
//! `MOC_BLESS=1 cargo test -p moc-calls` rewrites them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use moc_calls::render;

fn in_repository(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(file)
}

fn assert_fresh(file: &str, expected: &str) {
    let path = in_repository(file);
    if env::var_os("MOC_BLESS").is_some() {
        fs::write(&path, expected).unwrap();
    }
    let is_fresh = fs::read_to_string(&path).unwrap() == expected;
    assert!(
        is_fresh,
        "{file} is stale: run `MOC_BLESS=1 cargo test -p moc-calls`"
    );
}

#[test]
fn the_headers_are_fresh() {
    assert_fresh("api/c/include/mpi.h", &render::mpi_h());
    assert_fresh("api/c/include/moc.h", &render::moc_h());
}

#[test]
fn the_page_of_moc_h_has_every_prototype() {
    let page = fs::read_to_string(in_repository("docs/moc-h.md")).unwrap();
    for call in moc_calls::calls().filter(|it| it.prefixes().contains(&"MOC_")) {
        let prototype = call.prototype("MOC_").replace("MPI_", "MOC_");
        assert!(page.contains(&prototype), "it lacks {prototype}");
    }
}

#[test]
fn the_list_of_calls_is_fresh() {
    assert_fresh("docs/calls.md", &render::call_list());
}
