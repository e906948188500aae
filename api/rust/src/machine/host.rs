//! What differs on a native rank or the PPU, where the library is linked into the program.

use alloc::format;
use alloc::string::{String, ToString};
use core::ffi::c_int;
use core::fmt;
use core::panic::Location;
use std::io::{self, Write};

pub use moc_capi::insist_on_types;
use moc_trace::CallSite;

/// The body of [`println!`](crate::println).
pub fn print_line(line: fmt::Arguments) {
    std::println!("{line}");
}

/// Tells deadlock reports and traces where the program makes its next call.
#[inline(always)]
#[track_caller]
pub fn note_caller() {
    CallSite::declare(Location::caller());
}

/// A line of the program, to which several calls of this crate's own are put down.
#[derive(Clone, Copy)]
pub struct Site(&'static Location<'static>);

impl Site {
    /// The one that is pinned, or else the caller.
    #[track_caller]
    pub fn current() -> Self {
        Self(CallSite::pinned().unwrap_or(Location::caller()))
    }

    /// Puts all calls down to this site, until the result is dropped.
    pub fn pin(self) -> impl Sized {
        struct Restore(Option<&'static Location<'static>>);

        impl Drop for Restore {
            fn drop(&mut self) {
                CallSite::pin(self.0);
            }
        }

        let earlier = Restore(CallSite::pinned());
        CallSite::pin(Some(self.0));
        earlier
    }
}

/// Writes out what the program has printed, before the job ends early.
pub fn flush() {
    _ = io::stdout().flush();
}

/// Ends the job with a message that names this rank.
pub fn fail(message: &dyn fmt::Display, status: u8) -> ! {
    flush();
    moc_capi::end_with(message, status.into())
}

/// Words the error that the C function `call` has just returned.
pub fn explain(call: &str, code: c_int) -> String {
    moc_capi::latest_error().map_or_else(|| format!("{call}: error {code}"), |it| it.to_string())
}
