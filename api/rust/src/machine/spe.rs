//! What differs on an SPE, where there is no `std` and the library is in the kernel.

use alloc::format;
use alloc::string::String;
use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_int;
use core::fmt;

use moc_calls::abi;

use crate::ffi;

unsafe extern "C" {
    fn write(file: c_int, data: *const u8, size: usize) -> isize;
    fn aligned_alloc(align: usize, size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    safe fn abort() -> !;
    #[link_name = "__moc_insist_on_types"]
    pub fn insist_on_types();
}

fn write_line(file: c_int, line: fmt::Arguments) {
    let line = format!("{line}\n");
    // SAFETY: the length is the text's.
    unsafe { write(file, line.as_ptr(), line.len()) };
}

/// The body of [`println!`](crate::println).
pub fn print_line(line: fmt::Arguments) {
    write_line(1, line);
}

/// Writes a line to standard error.
fn warn(line: fmt::Arguments) {
    write_line(2, line);
}

/// The host finds the caller itself.
#[inline(always)]
pub fn note_caller() {}

/// It is empty, for the same reason.
#[derive(Clone, Copy)]
pub struct Site;

impl Site {
    pub fn current() -> Self {
        Self
    }

    pub fn pin(self) -> impl Sized {}
}

/// Nothing is buffered here.
pub fn flush() {}

/// Ends the job with a message. The host names the rank.
pub fn fail(message: &dyn fmt::Display, status: u8) -> ! {
    warn(format_args!("moc: {message}"));
    // SAFETY: the call takes no pointer, and may be made at any time.
    unsafe { ffi::MPI_Abort(abi::MPI_COMM_WORLD, status.into()) }
}

/// Words an error by its class. The local store has no room for the table that says more.
pub fn explain(call: &str, code: c_int) -> String {
    let meaning = abi::error_class(code).map_or("failed", |class| class.meaning);
    format!("{call}: {meaning}")
}

/// The C library's heap, which the kernel uses too.
struct Heap;

// SAFETY: `aligned_alloc` gives distinct blocks of the size and alignment asked for, or null.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { aligned_alloc(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the caller got `memory` from `alloc`.
        unsafe { free(memory) }
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

/// Panics are compiled to traps, so this is reached only if a build chooses otherwise.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

/// What `main` may return, as in `std`.
#[lang = "termination"]
trait Termination {
    fn status(self) -> isize;
}

impl Termination for () {
    fn status(self) -> isize {
        0
    }
}

impl<E: fmt::Debug> Termination for Result<(), E> {
    fn status(self) -> isize {
        self.inspect_err(|error| warn(format_args!("Error: {error:?}")))
            .map_or(1, |()| 0)
    }
}

/// The C `main` that rustc writes calls this, so a program has an ordinary `fn main`.
#[lang = "start"]
fn start<T: Termination + 'static>(main: fn() -> T, _: isize, _: *const *const u8, _: u8) -> isize {
    main().status()
}
