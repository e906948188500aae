//! Takes the place of `crate::shim` in the tests, with loom's memory and scheduler.
//!
//! The model differs from the machine in three ways. The pair of a compiler fence and `membarrier`
//! is two full fences, which also order other accesses; so models that do not sleep turn them off.
//! A sleep times out only where a model says so, so that a lost wake-up is a deadlock. And the
//! clock leaps at each reading, so that every time limit is reached at once.

mod atomic;
mod memory;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use atomic::{AtomicU32, AtomicU64};
pub use loom::hint::spin_loop;
pub use loom::sync::atomic::Ordering;
pub use loom::thread::yield_now;
use memory::with_execution;
pub use memory::{Options, SharedFile, begin_execution, reserve, shared_bytes, shared_bytes_mut};
pub use {give as copy, give as copy_for_later};

use crate::model::weaken::strength;

pub mod valgrind {
    pub fn is_running() -> bool {
        false
    }

    pub fn mark_defined(_start: *const u8, _bytes: usize) {}
}

pub struct Backoff;

impl Backoff {
    pub fn new() -> Self {
        Self
    }

    pub fn reset(&self) {}

    pub fn snooze(&self) {
        yield_now();
    }
}

pub fn now() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    with_execution(|execution| {
        execution.clock += Duration::from_secs(1);
        *START + execution.clock
    })
}

/// # Safety
/// `from` is readable for `bytes`, and `to` is shared memory with room for them.
pub unsafe fn give(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { from.copy_to(shared_bytes_mut(to, bytes).as_mut_ptr(), bytes) }
}

/// It counts as a write, since it may spoil what it reads.
///
/// # Safety
/// `from` is shared memory with so many bytes, and `to` is writable for them.
pub unsafe fn take(from: *mut u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { to.copy_from(shared_bytes_mut(from, bytes).as_ptr(), bytes) }
}

/// # Safety
/// As for [`take`].
pub unsafe fn peek(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { to.copy_from(shared_bytes(from, bytes).as_ptr(), bytes) }
}

/// All of a model's ranks are in this process.
///
/// # Safety
/// Both addresses have so many bytes.
pub unsafe fn read_process(_process: u32, from: u64, to: u64, bytes: u64) -> bool {
    let [from, to] = [from, to].map(|it| std::ptr::with_exposed_provenance_mut(it as usize));
    // SAFETY: as the caller promises.
    unsafe {
        shared_bytes_mut(to, bytes as usize).copy_from_slice(shared_bytes(from, bytes as usize))
    };
    true
}

pub use read_process as write_process;

#[derive(Clone, Copy)]
pub struct Piece {
    pub start: usize,
    pub bytes: usize,
}

/// No model reaches a window through the kernel.
pub unsafe fn copy_pieces(
    _process: u32,
    _writes: bool,
    _here: &[Piece],
    _there: &[Piece],
) -> usize {
    0
}

pub fn may_access(_process: u32) -> bool {
    false
}

pub fn claim_line(_line: *const u8) {}

pub fn fetch_line(_line: *const u8) {}

pub fn is_unlimited() -> bool {
    true
}

pub fn spoiling_pays() -> bool {
    true
}

pub fn register_for_fences() -> bool {
    true
}

#[track_caller]
pub fn full_fence() {
    let has_fences = with_execution(|execution| execution.options.has_fences);
    if has_fences && strength(Ordering::SeqCst) == Ordering::SeqCst {
        loom::sync::atomic::fence(Ordering::SeqCst);
    }
}

pub use full_fence as light_fence;

#[track_caller]
pub fn heavy_fence() -> bool {
    full_fence();
    true
}

pub fn sleep(word: &AtomicU32, expected: u32, _timeout: Duration) {
    if with_execution(|execution| execution.options.times_out_at) == Some(expected) {
        return;
    }
    let futex = memory::futex(word);
    let queue = futex.queue.lock().unwrap();
    // The kernel sees the latest value, as only a read-modify-write does here.
    if word.fetch_add(0, Ordering::Relaxed) == expected {
        drop(futex.sleepers.wait(queue));
    }
}

pub fn nap(_word: &AtomicU32, _expected: u32, _timeout: Duration) {
    yield_now();
}

pub fn wake(word: &AtomicU32) {
    let futex = memory::futex(word);
    let _queue = futex.queue.lock().unwrap();
    futex.sleepers.notify_one();
}
