//! All that this crate asks of memory and of the kernel, in one place, so that the tests can put a
//! model checker in its place. `clippy.toml` refuses atomics from anywhere else.

#![allow(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    reason = "this is the shim"
)]

mod copy;
mod file;
mod process;
pub mod valgrind;

pub use std::hint::spin_loop;
pub use std::slice::{from_raw_parts as shared_bytes, from_raw_parts_mut as shared_bytes_mut};
use std::sync::atomic;
pub use std::sync::atomic::Ordering;
pub use std::thread::yield_now;
use std::time::{Duration, Instant};

pub use copy::{claim_line, copy, copy_for_later, fetch_line, give, peek, spoiling_pays, take};
pub use crossbeam_utils::Backoff;
pub use file::{SharedFile, is_unlimited, reserve};
pub use process::{Piece, copy_pieces, may_access, read_process, write_process};
/// A [`sleep`] that is meant to end by its timeout. In a model, only this kind does.
pub use sleep as nap;

pub type AtomicU32 = atomic::AtomicU32;
pub type AtomicU64 = atomic::AtomicU64;

#[inline]
pub fn now() -> Instant {
    Instant::now()
}

/// A sequentially consistent fence.
#[inline]
pub fn full_fence() {
    atomic::fence(Ordering::SeqCst);
}

/// Lets [`heavy_fence`] reach this process, and returns whether it can. This takes microseconds
/// while the process has one thread, and milliseconds afterwards.
pub fn register_for_fences() -> bool {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED)
}

/// Costs nothing, and is a full fence with respect to any [`heavy_fence`].
#[inline]
pub fn light_fence() {
    atomic::compiler_fence(Ordering::SeqCst);
}

/// Makes every running rank pass through a full fence. Returns false if the kernel refuses.
pub fn heavy_fence() -> bool {
    membarrier(libc::MEMBARRIER_CMD_GLOBAL_EXPEDITED)
}

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Sleeps if `word` holds `expected`, until [`wake`], a signal or the timeout.
pub fn sleep(word: &AtomicU32, expected: u32, timeout: Duration) {
    let timeout = libc::timespec {
        tv_sec: timeout.as_secs() as _,
        tv_nsec: timeout.subsec_nanos() as _,
    };
    // SAFETY: both pointers are live for the call.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            libc::FUTEX_WAIT,
            expected,
            &timeout,
        )
    };
}

/// Wakes the thread that sleeps on `word`.
pub fn wake(word: &AtomicU32) {
    // SAFETY: the pointer is live for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, 1) };
}
