//! Finding the MPI library for a program that was linked without its path, as rsmpi links one.
//!
//! No other program's search path is changed, since that would outrank the program's own choices.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache};

use crate::mpicc::{Installation, LIBRARY};

const VARIABLE: &str = "LD_LIBRARY_PATH";

/// What to add to the `environment` of a program, if it has no way to MOC's library.
pub fn search_path(
    program: &Path,
    environment: &[(OsString, OsString)],
) -> Option<(OsString, OsString)> {
    lacks_path(program)?.then_some(())?;
    let given = environment.iter().rfind(|(name, _)| name == VARIABLE);
    let given = given.map_or_else(|| env::var_os(VARIABLE), |(_, value)| Some(value.clone()));
    let mut path = given.unwrap_or_default();
    if !path.is_empty() {
        path.push(":");
    }
    path.push(Installation::find().ok()?.lib);
    Some((VARIABLE.into(), path))
}

/// Whether it needs the library, and names no directory that may hold it.
fn lacks_path(program: &Path) -> Option<bool> {
    let file = &ReadCache::new(File::open(program).ok()?);
    let header = FileHeader64::<Endianness>::parse(file).ok()?;
    let order = header.endian().ok()?;
    let sections = header.sections(order, file).ok()?;
    let (entries, names) = sections.dynamic(order, file).ok()??;
    let names = sections.strings(order, file, names).ok()?;
    let values = |tag| {
        let tagged = entries
            .iter()
            .filter(move |it| it.tag32(order) == Some(tag));
        tagged.filter_map(move |it| names.get(it.val32(order)?).ok())
    };
    let may_hold = |directory: &[u8]| {
        directory.contains(&b'$')
            || Path::new(OsStr::from_bytes(directory))
                .join(LIBRARY)
                .exists()
    };
    let mut paths = values(DT_RUNPATH).chain(values(DT_RPATH));
    let has_path = paths.any(|path| path.split(|&byte| byte == b':').any(may_hold));
    Some(!has_path && values(DT_NEEDED).any(|name| name == LIBRARY.as_bytes()))
}
