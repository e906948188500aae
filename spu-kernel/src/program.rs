//! A program's beginning and end. `_start`, in `asm/start.s`, sets up the stack and then calls
//! `__moc_construct`, `main` and `exit`.

use core::ffi::{c_char, c_int, c_uint};

use moc_spe_abi::assist::{Fatal, LAYOUT_VERSION, STOP_EXIT};

use crate::assist;

/// How many functions `atexit` and `at_quick_exit` each take. C asks for 32.
const MOST_HANDLERS: usize = 64;

type Handler = extern "C" fn();

unsafe extern "C" {
    static __init_array_start: [Handler; 0];
    static __init_array_end: [Handler; 0];
    static __fini_array_start: [Handler; 0];
    static __fini_array_end: [Handler; 0];
}

/// The loader refuses a program whose version differs from its own.
#[unsafe(export_name = "__moc_layout")]
static LAYOUT: u32 = LAYOUT_VERSION;

/// Functions to be called last in, first out.
struct Handlers {
    count: usize,
    functions: [Option<Handler>; MOST_HANDLERS],
}

impl Handlers {
    const NONE: Self = Self {
        count: 0,
        functions: [None; MOST_HANDLERS],
    };

    /// # Safety
    ///
    /// `this` is one of the statics below, to which no reference is held.
    unsafe fn push(this: *mut Self, handler: Handler) -> c_int {
        // SAFETY: the caller vouches for it.
        let this = unsafe { &mut *this };
        let Some(slot) = this.functions.get_mut(this.count) else {
            return -1;
        };
        *slot = Some(handler);
        this.count += 1;
        0
    }

    /// # Safety
    ///
    /// As for [`Self::push`].
    unsafe fn run(this: *mut Self) {
        // SAFETY: no reference lives across the call of a handler, which may register another.
        unsafe {
            while let Some(last) = (*this).count.checked_sub(1) {
                (*this).count = last;
                if let Some(handler) = (*this).functions[last] {
                    handler();
                }
            }
        }
    }
}

static mut AT_EXIT: Handlers = Handlers::NONE;
static mut AT_QUICK_EXIT: Handlers = Handlers::NONE;
/// `exit` reaches [`AT_EXIT`] only through this, so a program without `atexit` does not link it.
static mut BEFORE_EXIT: Option<Handler> = None;

/// The linker's table between two of its symbols.
fn table(
    start: *const [Handler; 0],
    end: *const [Handler; 0],
) -> impl DoubleEndedIterator<Item = Handler> {
    let first: *const Handler = core::ptr::with_exposed_provenance(start.expose_provenance());
    let length = (end.addr() - start.addr()) / size_of::<Handler>();
    // SAFETY: the linker fills the space between the symbols with addresses of functions.
    (0..length).map(move |index| unsafe { first.wrapping_add(index).read_volatile() })
}

#[unsafe(no_mangle)]
extern "C" fn __moc_construct() {
    table(&raw const __init_array_start, &raw const __init_array_end).for_each(|run| run());
}

#[unsafe(no_mangle)]
extern "C" fn atexit(handler: Handler) -> c_int {
    extern "C" fn run() {
        // SAFETY: the SPU has one thread.
        unsafe { Handlers::run(&raw mut AT_EXIT) }
    }
    // SAFETY: the SPU has one thread.
    unsafe {
        (&raw mut BEFORE_EXIT).write_volatile(Some(run));
        Handlers::push(&raw mut AT_EXIT, handler)
    }
}

#[unsafe(no_mangle)]
extern "C" fn at_quick_exit(handler: Handler) -> c_int {
    // SAFETY: the SPU has one thread.
    unsafe { Handlers::push(&raw mut AT_QUICK_EXIT, handler) }
}

/// The streams are the host's, which flushes them when the SPE stops.
#[unsafe(no_mangle)]
extern "C" fn exit(status: c_int) -> ! {
    // SAFETY: the SPU has one thread. The read is volatile so that the call stays indirect.
    if let Some(run) = unsafe { (&raw const BEFORE_EXIT).read_volatile() } {
        run();
    }
    table(&raw const __fini_array_start, &raw const __fini_array_end)
        .rev()
        .for_each(|run| run());
    _Exit(status)
}

#[unsafe(no_mangle)]
extern "C" fn quick_exit(status: c_int) -> ! {
    // SAFETY: the SPU has one thread.
    unsafe { Handlers::run(&raw mut AT_QUICK_EXIT) };
    _Exit(status)
}

#[unsafe(no_mangle)]
extern "C" fn _Exit(status: c_int) -> ! {
    loop {
        assist::stop(STOP_EXIT | u16::from(status as u8), 0);
    }
}

#[unsafe(no_mangle)]
extern "C" fn _exit(status: c_int) -> ! {
    _Exit(status)
}

#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    assist::die(Fatal::Abort, 0, 0, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __moc_assert_failed(
    condition: *const c_char,
    file: *const c_char,
    line: c_uint,
) -> ! {
    assist::die(Fatal::Assertion, condition as u32, file as u32, line)
}

#[unsafe(no_mangle)]
extern "C" fn __moc_thrown(mangled_type: *const c_char, what: *const c_char) -> ! {
    assist::die(Fatal::Thrown, mangled_type as u32, what as u32, 0)
}

/// Panics are compiled to traps, so this is reached only if a build chooses otherwise.
#[cfg(spu)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    assist::die(Fatal::Panic, 0, 0, 0)
}
