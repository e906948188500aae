//! The client's side of NVTX, version 3.
//!
//! A tool names a library in the environment. The client loads it and offers it tables of function
//! pointers, which it fills. Those that it leaves empty are not called.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::os::unix::ffi::OsStringExt;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

const VARIABLE: &str = match usize::BITS {
    64 => "NVTX_INJECTION64_PATH",
    _ => "NVTX_INJECTION32_PATH",
};
const VERSION: u16 = 3;
/// The number that PMPI wrappers for NVTX commonly give the category "MPI".
const CATEGORY: u32 = 999;

/// The modules are numbered from 1, and the first is the core. Each has fewer functions than this.
const MODULES: usize = 6;
const FUNCTIONS: usize = 16;

/// The core's functions that are used.
const RANGE_PUSH_EX: usize = 8;
const RANGE_POP: usize = 11;
const NAME_CATEGORY_A: usize = 12;
const NAME_OS_THREAD_A: usize = 14;

type Function = AtomicPtr<c_void>;

static FILLED: [[Function; FUNCTIONS]; MODULES] =
    [const { [const { AtomicPtr::new(null_mut()) }; FUNCTIONS] }; MODULES];

/// For each module, the addresses of its functions' pointers. The first and the last are null.
static TABLES: [[Option<&Function>; FUNCTIONS + 1]; MODULES] = {
    let mut tables = [[None; FUNCTIONS + 1]; MODULES];
    let mut index = 0;
    while index < MODULES * FUNCTIONS {
        let (module, function) = (index / FUNCTIONS, index % FUNCTIONS);
        if function > 0 {
            tables[module][function] = Some(&FILLED[module][function]);
        }
        index += 1;
    }
    tables
};

#[repr(C)]
struct Callbacks {
    size: usize,
    module_table: unsafe extern "C" fn(c_uint, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
struct VersionInfo {
    size: usize,
    version: u32,
    reserved: u32,
    set_tool_version: extern "C" fn(u32),
}

/// `nvtxEventAttributes_t`
#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    category: u32,
    /// A colour and a payload, each with its type. Zeros are none.
    colour: [u32; 2],
    payload: [u64; 2],
    message_type: i32,
    message: *const c_char,
}

/// # Safety
/// Each pointer is null or may be written.
unsafe extern "C" fn module_table(
    module: c_uint,
    table: *mut *const c_void,
    size: *mut c_uint,
) -> c_int {
    let Some(functions) = TABLES.get((module as usize).wrapping_sub(1)) else {
        return 0;
    };
    // SAFETY: as the caller promises.
    if let Some(table) = unsafe { table.as_mut() } {
        *table = functions.as_ptr().cast();
    }
    // SAFETY: as the caller promises.
    if let Some(size) = unsafe { size.as_mut() } {
        *size = FUNCTIONS as c_uint;
    }
    1
}

extern "C" fn export_table(id: u32) -> *const c_void {
    extern "C" fn ignore(_version: u32) {}

    static CALLBACKS: Callbacks = Callbacks {
        size: size_of::<Callbacks>(),
        module_table,
    };
    static VERSION_INFO: VersionInfo = VersionInfo {
        size: size_of::<VersionInfo>(),
        version: VERSION as u32,
        reserved: 0,
        set_tool_version: ignore,
    };
    match id {
        1 => (&raw const CALLBACKS).cast(),
        3 => (&raw const VERSION_INFO).cast(),
        _ => null(),
    }
}

/// A tool that is attached.
pub struct Tool {
    push: Option<unsafe extern "C" fn(*const Attributes) -> c_int>,
    pop: Option<unsafe extern "C" fn() -> c_int>,
    name_thread: Option<Namer>,
}

type Namer = unsafe extern "C" fn(u32, *const c_char);

/// # Safety
/// `F` is the type of the core's function with this number.
unsafe fn core_function<F>(number: usize) -> Option<F> {
    // ORDER: relaxed, since the tool has filled it on this thread.
    let pointer = FILLED[0][number].load(Ordering::Relaxed);
    // SAFETY: as the caller promises; an optional function pointer is null if it is none.
    unsafe { std::mem::transmute_copy(&pointer) }
}

impl Tool {
    /// Attaches the tool that the environment names. As with any client, a failure is no error.
    pub fn attach() -> Option<Self> {
        type Initialise = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;

        let path = std::env::var_os(VARIABLE).filter(|it| !it.is_empty())?;
        let path = CString::new(path.into_vec()).ok()?;
        // SAFETY: the user vouches for the library, and NVTX lays down its functions' types.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
            let initialise: Option<Initialise> = std::mem::transmute(match library.is_null() {
                true => library,
                false => libc::dlsym(library, c"InitializeInjectionNvtx2".as_ptr()),
            });
            if initialise.is_none_or(|initialise| initialise(export_table) == 0) {
                tracing::warn!(target: "moc::nvtx", ?path, "cannot attach the tool");
                return None;
            }
            tracing::info!(target: "moc::nvtx", ?path, "attached a tool");
            if let Some(name_category) = core_function::<Namer>(NAME_CATEGORY_A) {
                name_category(CATEGORY, c"MPI".as_ptr());
            }
            Some(Self {
                push: core_function(RANGE_PUSH_EX),
                pop: core_function(RANGE_POP),
                name_thread: core_function(NAME_OS_THREAD_A),
            })
        }
    }

    pub fn push(&self, name: &CStr) {
        const ASCII: i32 = 1;
        let attributes = Attributes {
            version: VERSION,
            size: size_of::<Attributes>() as u16,
            category: CATEGORY,
            colour: [0; 2],
            payload: [0; 2],
            message_type: ASCII,
            message: name.as_ptr(),
        };
        // SAFETY: the attributes and the name outlive the call.
        self.push.map(|push| unsafe { push(&attributes) });
    }

    pub fn pop(&self) {
        // SAFETY: it has no preconditions.
        self.pop.map(|pop| unsafe { pop() });
    }

    /// Names the calling thread.
    pub fn name_thread(&self, rank: u32) {
        let name = format!("MPI Rank {rank}\0");
        if let Some(name_thread) = self.name_thread {
            // SAFETY: the name is terminated, and outlives the call.
            unsafe { name_thread(libc::gettid() as u32, name.as_ptr().cast()) };
        }
    }
}
