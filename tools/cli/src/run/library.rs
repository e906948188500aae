//! The MPI library that a native program is linked to, and how MOC's takes its place.
//!
//! The dynamic loader does that, for every program but one that is known to need no help. So it
//! also happens behind a script, or in a library that is opened later. MOC's folders head its search
//! path, and `moc-audit` leads it there from a run path too.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use moc_launch::{Error, is_foreign_library};
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache};

use super::Group;
use crate::mpicc::{Installation, LIBRARY};

/// What heads each of the loader's lists, from the folder of MOC's library. The peers' folders have
/// a link to that library too, for a program that was linked without its path, as rsmpi links one.
const LISTS: [(&str, &[&str]); 2] = [
    ("LD_AUDIT", &["moc-abi/libmoc_audit.so"]),
    ("LD_LIBRARY_PATH", &["moc-abi/mpich", "moc-abi/openmpi"]),
];
const FORTRAN_LIBRARY: &str = "libmpifort_abi.so.1";

/// The versions of MPICH's libraries and of Open MPI's whose ABIs MOC has.
const PEER_VERSIONS: [&str; 2] = ["12", "40"];

/// The libraries of the system and of its compilers, none of which needs an MPI.
const RUN_TIMES: &str = "libc libm libdl librt libpthread libgcc_s libstdc++ libgfortran \
    libquadmath libgomp libatomic libasan liblsan libtsan libubsan";

/// What a program's dynamic section says. It is empty for a script, and for a static executable.
#[derive(Default)]
pub struct Linkage {
    needed: Vec<String>,
    run_path: Vec<PathBuf>,
}

fn has_peers(installation: &Installation) -> bool {
    installation.lib.join("moc-abi").exists()
}

/// The entries of a list but for MOC's `own`.
fn others(list: Option<OsString>, own: &[&str]) -> Vec<PathBuf> {
    let all = list
        .iter()
        .filter(|it| !it.is_empty())
        .flat_map(env::split_paths);
    all.filter(|it| !own.iter().any(|own| it.ends_with(own)))
        .collect()
}

/// If a rank has started this launcher, leaves a bridge to the system's MPI.
pub fn forget_inherited_libraries() {
    for (name, own) in LISTS {
        if let Some(list) = env::var_os(name)
            && let Ok(list) = env::join_paths(others(Some(list), own))
        {
            // SAFETY: the process has no other thread.
            unsafe { env::set_var(name, list) };
        }
    }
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
        let paths = values(DT_RUNPATH).chain(values(DT_RPATH));
        Some(Self {
            needed: values(DT_NEEDED)
                .map(|it| String::from_utf8_lossy(it).into())
                .collect(),
            run_path: (paths.flat_map(|it| env::split_paths(OsStr::from_bytes(it)))).collect(),
        })
    }

    fn standard_library(&self) -> Option<&String> {
        (self.needed.iter()).find(|name| [LIBRARY, FORTRAN_LIBRARY].contains(&name.as_str()))
    }

    /// Whether it is certain to load this installation's library, and no other MPI's.
    pub fn is_plainly_ours(&self) -> bool {
        let is_harmless = |name: &String| {
            let stem = name.split(".so").next().unwrap_or(name);
            RUN_TIMES.split_whitespace().any(|it| it == stem)
                || name.starts_with("ld-")
                || [LIBRARY, FORTRAN_LIBRARY].contains(&name.as_str())
        };
        let found = self.run_path.iter().find(|it| it.join(LIBRARY).exists());
        self.standard_library().is_some()
            && self.needed.iter().all(is_harmless)
            && Installation::find().is_ok_and(|it| found == Some(&it.lib))
    }

    /// Fails if the program cannot be one of so many ranks of MOC.
    pub fn check(&self, program: &OsStr, ranks: u32) -> Result<()> {
        let program = program.display().to_string();
        let version = |name: &str| name.split('.').nth(2).unwrap_or_default().to_owned();
        let mut foreign = self.needed.iter().filter(|name| is_foreign_library(name));
        let Some(first) = foreign.next().cloned() else {
            return Ok(());
        };
        let is_peers = |name: &str| PEER_VERSIONS.contains(&&*version(name));
        let other = foreign.find(|name| is_peers(name) && version(name) != version(&first));
        if let Some(other) = self
            .standard_library()
            .or(other.filter(|_| is_peers(&first)))
        {
            bail!("{program} mixes two MPIs, {first} and {other}; build all its parts with one");
        }
        // A job of one rank is the same under any MPI.
        if ranks > 1 && !(is_peers(&first) && Installation::find().is_ok_and(|it| has_peers(&it))) {
            let library = first;
            bail!(Error::ForeignMpi { program, library });
        }
        Ok(())
    }

    /// What to add to the environment, so that the loader gives the program MOC's libraries.
    pub fn variables(&self, group: &Group) -> Vec<(OsString, OsString)> {
        let Some(installation) = Installation::find()
            .ok()
            .filter(|_| !self.is_plainly_ours())
        else {
            return Vec::new();
        };
        let variable = |(name, own): (&str, &[&str])| {
            let first = own.iter().filter(|_| has_peers(&installation));
            let mut list: Vec<_> = first.map(|it| installation.lib.join(it)).collect();
            list.extend(others(group.variable(name), own));
            Some((
                name.into(),
                env::join_paths(&list).ok().filter(|_| !list.is_empty())?,
            ))
        };
        LISTS.into_iter().filter_map(variable).collect()
    }
}
