//! Starts a program again without the auditor, if it cannot run with one. Nothing of the program has
//! run by then, and it still finds MOC's libraries by `LD_LIBRARY_PATH`.
//!
//! - With an auditor, the loader fixes the room for threads' variables before it has seen the
//!   program's libraries. Those of a sanitizer or an allocator do not fit.
//! - valgrind takes the auditor's own copy of the C library for the program's.

use std::ffi::{CString, OsString, c_char, c_long, c_uint, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::{env, ptr, slice};

const VARIABLE: &str = "LD_AUDIT";

/// glibc has about 1,600 bytes to spare, and libraries that are opened later need some too.
const SPARE_BYTES: u64 = 1024;

const LA_ACT_CONSISTENT: c_uint = 0;
const DT_FLAGS: u64 = 30;
const DF_STATIC_TLS: u64 = 0x10;

// ORDER(start): the loader has one thread until the program has started.
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicU64 = AtomicU64::new(0);

/// The public part of the loader's `link_map`.
#[repr(C)]
struct Object {
    base: *const u8,
    name: *const c_char,
    /// Tags and values, up to a tag of zero.
    dynamic: *const [u64; 2],
}

impl Object {
    /// The bytes of thread-local variables that a library needs at a fixed place.
    ///
    /// # Safety
    /// It is a shared library that is mapped.
    unsafe fn static_bytes(&self) -> u64 {
        // SAFETY: such a library begins with its headers, and has a dynamic section.
        unsafe {
            let mut entries = (0..)
                .map(|it| *self.dynamic.add(it))
                .take_while(|it| it[0] != 0);
            if !entries.any(|[tag, flags]| tag == DT_FLAGS && flags & DF_STATIC_TLS != 0) {
                return 0;
            }
            let header = &*self.base.cast::<libc::Elf64_Ehdr>();
            let first = self
                .base
                .add(header.e_phoff as usize)
                .cast::<libc::Elf64_Phdr>();
            let segments = slice::from_raw_parts(first, header.e_phnum.into());
            (segments.iter().find(|it| it.p_type == libc::PT_TLS)).map_or(0, |it| it.p_memsz)
        }
    }
}

/// It returns only if it fails. `Command` would not do, since it resets signals.
fn withdraw() -> Option<()> {
    let list = env::var_os(VARIABLE)?;
    let others = env::split_paths(&list).filter(|it| !it.ends_with("libmoc_audit.so"));
    let others = env::join_paths(others).ok()?;
    let in_c = |word: OsString| CString::new(word.into_vec()).ok();
    let program = in_c(env::current_exe().ok()?.into())?;
    let words = env::args_os().map(in_c).collect::<Option<Vec<_>>>()?;
    let words = Vec::from_iter(words.iter().map(|it| it.as_ptr()).chain([ptr::null()]));
    // SAFETY: the process has no other thread, and the words are C strings that end with null.
    unsafe {
        env::set_var(VARIABLE, others);
        libc::execv(program.as_ptr(), words.as_ptr());
    }
    None
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objopen(object: &Object, _namespace: c_long, _: *mut c_void) -> c_uint {
    if HAS_STARTED.load(Ordering::Relaxed) {
        return 0;
    }
    // SAFETY: an object has a name, which is empty for the program, and it has been mapped.
    let must_withdraw = unsafe {
        if *object.name == 0 {
            let program = env::current_exe().unwrap_or_default();
            program.file_stem().is_some_and(|it| it == "valgrind")
        } else {
            let bytes = object.static_bytes();
            BYTES.fetch_add(bytes, Ordering::Relaxed) + bytes > SPARE_BYTES
        }
    };
    if must_withdraw {
        withdraw();
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn la_activity(_: *mut c_void, activity: c_uint) {
    HAS_STARTED.fetch_or(activity == LA_ACT_CONSISTENT, Ordering::Relaxed);
}
