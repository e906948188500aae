//! Writes the generated parts of the crate.

use std::path::PathBuf;
use std::{env, fs, io};

use moc_bindings_generator::{entries, tables};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(directory.join("abis.rs"), tables::abis())?;
    fs::write(directory.join("standard.rs"), tables::standard())?;
    fs::write(directory.join("thunks.rs"), tables::thunks())?;
    fs::write(directory.join("entries.rs"), entries::all())
}
