//! Where a native program has made the call that it is in.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr, OsString, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::panic::Location;
use std::path::{self, Path};
use std::sync::atomic::{AtomicPtr, Ordering};

use addr2line::{Loader, demangle_auto};

/// A return address, as a file and a place in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct CallSite {
    file: OsString,
    address: usize,
    /// Whether they are a source file and a line instead.
    is_source: bool,
}

/// See [`CallSite::declare`].
static DECLARED: AtomicPtr<Location<'static>> = AtomicPtr::new(std::ptr::null_mut());

/// See [`CallSite::pin`].
static PINNED: AtomicPtr<Location<'static>> = AtomicPtr::new(std::ptr::null_mut());

fn load(place: &AtomicPtr<Location<'static>>) -> Option<&'static Location<'static>> {
    // ORDER(declared): one thread makes a Rust program's calls, and a location never changes.
    // SAFETY: the pointer is null or was a `&'static`.
    unsafe { place.load(Ordering::Relaxed).as_ref() }
}

pub fn declared() -> Option<&'static Location<'static>> {
    load(&PINNED).or(load(&DECLARED))
}

/// A caller: where it goes on, and its stack pointer.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub address: usize,
    pub stack: usize,
}

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

fn module_of(address: usize) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` unless it returns 0.
    unsafe {
        (libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0)
            .then(|| info.assume_init())
    }
}

/// Whether an address is in a library that has another language's or another ABI's calls.
fn is_in_bindings(address: usize) -> bool {
    module_of(address).is_some_and(|module| {
        // SAFETY: a loaded module has a name.
        let name = unsafe { CStr::from_ptr(module.dli_fname) }.to_string_lossy();
        let family = base_name(&name).split(['.', '_', '-']).next();
        let rest = family.and_then(|it| it.strip_prefix("libmpi"));
        matches!(rest, Some("" | "fort" | "ch" | "chfort" | "chcxx"))
    })
}

impl Frame {
    /// The innermost frame outside this library and its bindings, or zeros.
    pub fn first_outside() -> Self {
        const GO_ON: c_int = 0;
        const STOP: c_int = 4;

        extern "C" fn visit(context: *mut c_void, found: *mut c_void) -> c_int {
            // SAFETY: the unwinder's context is valid during the visit.
            let (address, stack) = unsafe { (_Unwind_GetIP(context), _Unwind_GetCFA(context)) };
            let base = |address| module_of(address).map(|module| module.dli_fbase);
            if base(address) == base((visit as *const ()).addr()) || is_in_bindings(address) {
                return GO_ON;
            }
            // SAFETY: the state is the `Frame` below.
            unsafe { found.cast::<Frame>().write(Frame { address, stack }) };
            STOP
        }

        let mut found = Self::default();
        // SAFETY: `visit` takes the state for what it is.
        unsafe { _Unwind_Backtrace(visit, (&raw mut found).cast()) };
        found
    }

    pub fn site(self) -> Option<CallSite> {
        let module = module_of(self.address)?;
        // SAFETY: a loaded module has a name, and begins with its ELF header, whose type follows
        // 16 bytes of identification. `getauxval` has no preconditions.
        let (name, kind, entry) = unsafe {
            let kind = module.dli_fbase.byte_add(16).cast::<u16>().read();
            (
                CStr::from_ptr(module.dli_fname),
                kind,
                libc::getauxval(libc::AT_ENTRY),
            )
        };
        // The program's own name is only what it was started as.
        let file = match module_of(entry as usize) {
            Some(program) if program.dli_fbase == module.dli_fbase => std::env::current_exe(),
            _ => path::absolute(OsStr::from_bytes(name.to_bytes())),
        };
        let base = if kind == libc::ET_EXEC {
            0
        } else {
            module.dli_fbase.addr()
        };
        // One byte back is within the call itself.
        Some(CallSite {
            file: file.ok()?.into(),
            address: self.address - base - 1,
            is_source: false,
        })
    }
}

impl CallSite {
    /// Says where the next calls are made. A Rust program does, since the library is a part of it.
    #[inline(always)]
    pub fn declare(location: &'static Location<'static>) {
        // ORDER(declared): see `load`.
        DECLARED.store(std::ptr::from_ref(location).cast_mut(), Ordering::Relaxed);
    }

    /// Overrides what is declared, until it is called with `None`.
    pub fn pin(location: Option<&'static Location<'static>>) {
        let pointer = location.map_or(std::ptr::null(), std::ptr::from_ref);
        // ORDER(declared): see `load`.
        PINNED.store(pointer.cast_mut(), Ordering::Relaxed);
    }

    /// The location that overrides what is declared.
    pub fn pinned() -> Option<&'static Location<'static>> {
        load(&PINNED)
    }

    /// The one that was declared, or the line that Python runs, or else the innermost frame outside
    /// this library.
    pub fn current() -> Option<Self> {
        let declared = declared().map(|it| (it.file().into(), it.line() as usize));
        let Some((file, line)) = declared.or_else(crate::python::current_line) else {
            return Frame::first_outside().site();
        };
        Some(Self {
            file,
            address: line,
            is_source: true,
        })
    }

    /// As in `at ring.c:12, in main`.
    pub fn describe(&self) -> String {
        let Source { function, line } = Symbols::default().look_up(self);
        match (function, line) {
            (Some(function), Some(line)) => format!("at {}, in {function}", base_name(&line)),
            (Some(function), None) => format!("in {function}"),
            (None, Some(line)) => format!("at {line}"),
            _ => format!("at {}", self.bare()),
        }
    }

    /// As in `ring+0x1a2b`.
    fn bare(&self) -> String {
        let name = Path::new(&self.file).file_name().unwrap_or(&self.file);
        format!("{}+{:#x}", name.display(), self.address)
    }
}

/// A site without its file's directory.
pub fn base_name(site: &str) -> &str {
    site.rsplit('/').next().unwrap_or(site)
}

#[derive(Default)]
struct Source {
    function: Option<String>,
    /// `FILE:LINE`
    line: Option<String>,
}

/// Looks sites up in their files, each of which is read once. A line needs debug information.
#[derive(Default)]
pub struct Symbols(HashMap<OsString, Option<Loader>>);

impl Symbols {
    /// `FILE:LINE`, or failing that `ring+0x1a2b (main)`.
    pub fn name(&mut self, site: &CallSite) -> String {
        let Source { function, line } = self.look_up(site);
        line.unwrap_or_else(|| match function {
            Some(function) => format!("{} ({function})", site.bare()),
            None => site.bare(),
        })
    }

    fn look_up(&mut self, site: &CallSite) -> Source {
        if site.is_source {
            let line = Some(format!("{}:{}", site.file.display(), site.address));
            return Source {
                function: None,
                line,
            };
        }
        self.read(site).unwrap_or_default()
    }

    fn read(&mut self, site: &CallSite) -> Option<Source> {
        let entry = self.0.entry(site.file.clone());
        let loader = entry
            .or_insert_with(|| Loader::new(&site.file).ok())
            .as_ref()?;
        let address = site.address as u64;
        // The first frame is the innermost of the functions that were inlined here.
        let frame = loader
            .find_frames(address)
            .ok()
            .and_then(|mut it| it.next().ok()?);
        let (function, location) = frame.map_or((None, None), |it| (it.function, it.location));
        let function = function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
        let symbol = || Some(demangle_auto(loader.find_symbol(address)?.into(), None).into_owned());
        Some(Source {
            function: function.or_else(symbol),
            line: location.and_then(|it| Some(format!("{}:{}", it.file?, it.line?))),
        })
    }
}
