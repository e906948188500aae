//! Lists the SPE's system headers, so that `moc cc` can embed them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut rows = Vec::new();
    for dir in ["../../spu-kernel/include", "../../api/c/include"] {
        println!("cargo::rerun-if-changed={dir}");
        list(&Path::new(dir).canonicalize()?, Path::new(""), &mut rows)?;
    }
    rows.sort();
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(
        output.join("headers.rs"),
        format!("&[\n{}]\n", rows.concat()),
    )
}

/// Adds a row for each header at or below `dir`, whose files `#include` finds under `prefix`.
fn list(dir: &Path, prefix: &Path, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let (path, name) = (entry.path(), prefix.join(entry.file_name()));
        if path.is_dir() {
            list(&path, &name, rows)?;
        } else if path.extension().is_none_or(|extension| extension == "h")
            && !entry.file_name().to_string_lossy().starts_with('.')
        {
            rows.push(format!("({name:?}, include_str!({path:?})),\n"));
        }
    }
    Ok(())
}
