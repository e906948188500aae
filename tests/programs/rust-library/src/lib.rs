//! A library for SPEs that does without the crate `moc`, and exports a C `main`.

#![no_std]

use core::ffi::{c_char, c_int};

unsafe extern "C" {
    fn puts(text: *const c_char) -> c_int;
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: the text ends with a null byte.
    unsafe { puts(c"42".as_ptr()) };
    0
}
