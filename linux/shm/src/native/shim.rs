//! All that the native fabric asks of memory and of the kernel's scheduler, in one place, so that
//! a model checker can stand in for it.

use std::ptr::NonNull;
use std::sync::atomic::compiler_fence;
pub use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use moc_runtime::Offset;

use super::copy::{claim_line, fetch_line, give, peek, take};
pub use super::copy::{copy, copy_for_later, spoiling_pays};

/// One rank's region of the job's memory.
#[derive(Clone, Copy)]
pub struct Region(NonNull<u8>);

impl Region {
    /// # Safety
    /// `start` is aligned to a page and stays mapped for good, and every offset that is used with
    /// the region lies within it and is aligned for its use.
    #[inline]
    pub unsafe fn new(start: NonNull<u8>) -> Self {
        Self(start)
    }

    #[inline]
    pub fn at(self, at: Offset) -> *mut u8 {
        self.0.as_ptr().wrapping_offset(at.0 as isize)
    }

    #[inline]
    pub fn word(self, at: Offset) -> &'static AtomicU32 {
        // SAFETY: by `new`; and the layout gives this place to atomics of this size alone.
        unsafe { AtomicU32::from_ptr(self.at(at).cast()) }
    }

    #[inline]
    pub fn doubleword(self, at: Offset) -> &'static AtomicU64 {
        // SAFETY: by `new`; and the layout gives this place to atomics of this size alone.
        unsafe { AtomicU64::from_ptr(self.at(at).cast()) }
    }

    /// Copies bytes out, and may spoil them.
    ///
    /// # Safety
    /// `to` is writable for `bytes`, and all uses of that part of the region happened before.
    #[inline]
    pub unsafe fn read(self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { take(self.at(at), to, bytes) }
    }

    /// Copies bytes out, and leaves them as they are.
    ///
    /// # Safety
    /// As for [`read`](Self::read).
    #[inline]
    pub unsafe fn peek(self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { peek(self.at(at), to, bytes) }
    }

    /// # Safety
    /// `from` is readable for `bytes`, and all uses of that part of the region happened before.
    #[inline]
    pub unsafe fn write(self, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { give(from, self.at(at), bytes) }
    }

    /// Says that this part of the region is about to be written.
    #[inline]
    pub fn prepare(self, at: Offset, bytes: usize) {
        (0..bytes as u32)
            .step_by(64)
            .for_each(|line| claim_line(self.at(at.plus(line))));
    }

    /// Says that this place is about to be read.
    #[inline]
    pub fn prefetch(self, at: Offset) {
        fetch_line(self.at(at));
    }
}

/// Lets [`heavy_fence`] reach this process, and returns whether it can. This takes microseconds
/// while the process has one thread, and milliseconds afterwards.
pub fn register_for_fences() -> bool {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED)
}

/// Costs nothing, and is a full fence with respect to any [`heavy_fence`].
#[inline]
pub fn light_fence() {
    compiler_fence(Ordering::SeqCst);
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

/// Wakes the rank that sleeps on `word`.
pub fn wake(word: &AtomicU32) {
    // SAFETY: the pointer is live for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, 1) };
}

pub use std::hint::spin_loop;
pub use std::thread::yield_now;
