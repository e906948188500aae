//! `errno`. The numbers are Linux's, since most come from the host.

use core::ffi::c_int;

pub const ENOMEM: c_int = 12;
pub const EINVAL: c_int = 22;
pub const EDOM: c_int = 33;
pub const ERANGE: c_int = 34;
pub const ENOSYS: c_int = 38;

/// Fills a quadword, so that a store cannot disturb a DMA into a neighbour.
#[repr(C, align(16))]
struct Errno(c_int);

#[unsafe(export_name = "__moc_errno")]
static mut ERRNO: Errno = Errno(0);

pub fn get() -> c_int {
    // SAFETY: the SPU has one thread.
    unsafe { ERRNO.0 }
}

pub fn set(number: c_int) {
    // SAFETY: the SPU has one thread.
    unsafe { ERRNO = Errno(number) };
}
