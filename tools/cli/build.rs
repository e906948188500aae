//! Lists the SPE's system headers and the SDK's files, so that `moc` can embed them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Directories of the repository, each with its place among the files that are unpacked.
const HEADERS: [(&str, &str); 4] = [
    ("spu-kernel/include", ""),
    ("api/c/include", ""),
    ("toolchain/sdk/include", ""),
    ("toolchain/sdk/spu/include", ""),
];
const SDK: [(&str, &str); 3] = [
    ("toolchain/sdk", ""),
    ("api/libspe2/include", "include"),
    ("api/libspe2/src", "libspe2"),
];

fn main() -> io::Result<()> {
    write_table("headers.rs", &HEADERS)?;
    write_table("sdk.rs", &SDK)
}

fn write_table(name: &str, directories: &[(&str, &str)]) -> io::Result<()> {
    let mut rows = Vec::new();
    for (dir, prefix) in directories {
        let dir = Path::new("../..").join(dir);
        println!("cargo::rerun-if-changed={}", dir.display());
        list(&dir.canonicalize()?, Path::new(prefix), &mut rows)?;
    }
    rows.sort();
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(output.join(name), format!("&[\n{}]\n", rows.concat()))
}

/// Adds a row for each file at or below `dir`, but for hidden ones and the backups of editors.
fn list(dir: &Path, prefix: &Path, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let (path, name) = (entry.path(), prefix.join(entry.file_name()));
        let own_name = entry.file_name().to_string_lossy().into_owned();
        if path.is_dir() {
            list(&path, &name, rows)?;
        } else if !own_name.starts_with('.') && !own_name.ends_with('~') {
            rows.push(format!("({name:?}, include_str!({path:?})),\n"));
        }
    }
    Ok(())
}
