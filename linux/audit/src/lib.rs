//! Makes the dynamic loader give a program MOC's library in place of another MPI's.
//!
//! The launcher names it in `LD_AUDIT`, so the loader asks it about each library that it is about
//! to look for: see rtld-audit(7). Unlike a search path, that outranks a run path and reaches a
//! `dlopen` of a whole path. It lies in `moc-abi/`, beside the folders of the peers' libraries.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod withdraw;

use std::ffi::{CStr, CString, OsStr, c_char, c_uint};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// What the loader is looking at: the name that was asked for, or a file in one of its last resorts.
const LA_SER_ORIG: c_uint = 0x01;
const LA_SER_DEFAULT: c_uint = 0x40;

/// MOC's library for a file name, from the folder of this one.
fn replacement(name: &str, is_last_resort: bool) -> Option<&'static str> {
    let (stem, version) = name.split_once(".so.")?;
    let family = stem.split(['_', '-']).next()?;
    let is_mpi = match family.strip_prefix("libmpi")? {
        // A peer's C++ bindings run on MOC, and are complete, which MOC's are not.
        _ if stem.contains("cxx") => is_last_resort,
        "" | "fort" | "ch" | "chfort" => !stem.contains("java"),
        _ => false,
    };
    match version.split('.').next().filter(|_| is_mpi)? {
        "1" if stem == "libmpi_abi" => Some("../libmpi_abi.so.1"),
        "1" if stem == "libmpifort_abi" => Some("../libmpifort_abi.so.1"),
        "12" => Some("mpich/libmpi.so.12"),
        "40" => Some("openmpi/libmpi.so.40"),
        _ => None,
    }
}

fn own_folder() -> Option<PathBuf> {
    // SAFETY: `dladdr` takes any address, and fills `info` unless it returns 0.
    let path = unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(la_version as *const _, &mut info) != 0).then_some(())?;
        CStr::from_ptr(info.dli_fname)
    };
    Some(
        Path::new(OsStr::from_bytes(path.to_bytes()))
            .parent()?
            .into(),
    )
}

fn redirect(path: &Path, stage: c_uint) -> Option<CString> {
    let name = path
        .file_name()?
        .to_str()
        .filter(|it| it.starts_with("libmpi"))?;
    let library = match path.canonicalize() {
        _ if stage == LA_SER_ORIG && path == name => replacement(name, false),
        // A name without a version is a link to one that has it.
        Ok(file) => replacement(name, false).or(replacement(file.file_name()?.to_str()?, false)),
        Err(_) if stage == LA_SER_DEFAULT => replacement(name, true),
        Err(_) => None,
    };
    let library = own_folder()?.join(library?).canonicalize().ok()?;
    CString::new(library.into_os_string().into_vec()).ok()
}

#[unsafe(no_mangle)]
extern "C" fn la_version(_latest: c_uint) -> c_uint {
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objsearch(
    name: *const c_char,
    _: *mut usize,
    stage: c_uint,
) -> *const c_char {
    // SAFETY: the loader passes a C string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes());
    redirect(path.as_ref(), stage).map_or(name, |it| it.into_raw().cast_const())
}
