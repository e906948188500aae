//! The MPI library that a native program is linked to.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache};

use super::Group;
use crate::mpicc::{Installation, LIBRARY};

const VARIABLE: &str = "LD_LIBRARY_PATH";

/// What a program's dynamic section says. It is empty for a script, and for a static executable.
#[derive(Default)]
pub struct Linkage {
    needed: Vec<String>,
    /// Whether it names a directory that may hold MOC's library.
    has_path: bool,
}

impl Linkage {
    pub fn of(program: &Path) -> Self {
        Self::read(program).unwrap_or_default()
    }

    fn read(program: &Path) -> Option<Self> {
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
        Some(Self {
            needed: values(DT_NEEDED)
                .map(|it| String::from_utf8_lossy(it).into())
                .collect(),
            has_path: paths.any(|path| path.split(|&byte| byte == b':').any(may_hold)),
        })
    }

    pub fn needs_moc(&self) -> bool {
        self.needed.iter().any(|name| name == LIBRARY)
    }

    /// The library of another MPI, if it needs one.
    pub fn foreign_mpi(&self) -> Option<&String> {
        (self.needed.iter()).find(|name| moc_launch::is_foreign_library(name))
    }

    /// What to add to the environment of a program that was linked without the path of MOC's
    /// library, as rsmpi links one. No other program's search path is changed, since that would
    /// outrank the program's own choices.
    pub fn search_path(&self, group: &Group) -> Option<(OsString, OsString)> {
        (self.needs_moc() && !self.has_path).then_some(())?;
        let mut path = group.variable(VARIABLE).unwrap_or_default();
        if !path.is_empty() {
            path.push(":");
        }
        path.push(Installation::find().ok()?.lib);
        Some((VARIABLE.into(), path))
    }
}
