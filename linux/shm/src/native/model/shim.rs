//! Stands in for `native/shim.rs` in the crate's tests, with loom's memory and scheduler.
//!
//! The model differs from the machine in two ways. The pair of a compiler fence and `membarrier` is
//! two full fences, which also order other accesses; so models that do not sleep turn them off. And
//! a sleep never times out, so that a lost wake-up is a deadlock.

use std::cell::Cell;
use std::collections::BTreeMap;
pub use std::ptr::{copy, copy as copy_for_later};
use std::rc::Rc;
use std::time::Duration;

use loom::cell::UnsafeCell;
pub use loom::hint::spin_loop;
pub use loom::sync::atomic::Ordering;
use loom::sync::{Condvar, Mutex, atomic};
pub use loom::thread::yield_now;
use moc_runtime::Offset;

use super::model::weaken::strength;

thread_local! {
    /// All of a model's threads run on the thread of its test.
    pub static HAS_FENCES: Cell<bool> = const { Cell::new(false) };
}

macro_rules! atomics {
    ($($name:ident($type:ty)),*) => {$(
        #[derive(Default)]
        pub struct $name(atomic::$name);

        #[allow(dead_code, reason = "the two widths need different methods")]
        impl $name {
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $type {
                self.0.load(strength(order))
            }

            #[track_caller]
            pub fn store(&self, value: $type, order: Ordering) {
                self.0.store(value, strength(order));
            }

            #[track_caller]
            pub fn swap(&self, value: $type, order: Ordering) -> $type {
                self.0.swap(value, strength(order))
            }

            #[track_caller]
            pub fn fetch_add(&self, value: $type, order: Ordering) -> $type {
                self.0.fetch_add(value, strength(order))
            }

            #[track_caller]
            pub fn fetch_or(&self, value: $type, order: Ordering) -> $type {
                self.0.fetch_or(value, strength(order))
            }

            #[track_caller]
            pub fn compare_exchange(
                &self,
                old: $type,
                new: $type,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$type, $type> {
                self.0.compare_exchange(old, new, strength(success), strength(failure))
            }
        }
    )*};
}

atomics!(AtomicU32(u32), AtomicU64(u64));

/// A word that can be slept on.
#[derive(Default)]
pub struct Futex {
    word: AtomicU32,
    queue: Mutex<()>,
    sleepers: Condvar,
}

impl std::ops::Deref for Futex {
    type Target = AtomicU32;

    fn deref(&self) -> &AtomicU32 {
        &self.word
    }
}

pub const LINE: usize = super::header::LINE_BYTES as usize;

/// The places of a region that the models use. Loom must know them before any thread starts.
#[derive(Default)]
pub struct Memory {
    pub words: BTreeMap<i32, Futex>,
    pub doublewords: BTreeMap<i32, AtomicU64>,
    /// Plain memory, in which loom finds any two accesses that nothing orders.
    pub lines: BTreeMap<i32, UnsafeCell<[u8; LINE]>>,
}

thread_local! {
    /// The regions of the execution that is being explored.
    pub static REGIONS: std::cell::RefCell<Vec<Rc<Memory>>> = const { std::cell::RefCell::new(Vec::new()) };
}

/// One rank's region of the job's memory.
#[derive(Clone, Copy)]
pub struct Region(pub usize);

impl Region {
    fn memory(self) -> &'static Memory {
        // SAFETY: the regions last until the next execution, when every fabric of this one is gone.
        REGIONS.with_borrow(|regions| unsafe { &*Rc::as_ptr(&regions[self.0]) })
    }

    pub fn word(self, at: Offset) -> &'static Futex {
        &self.memory().words[&at.0]
    }

    pub fn doubleword(self, at: Offset) -> &'static AtomicU64 {
        &self.memory().doublewords[&at.0]
    }

    pub fn prepare(self, _at: Offset, _bytes: usize) {}

    pub fn prefetch(self, _at: Offset) {}

    pub unsafe fn peek(self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { self.read(at, to, bytes) }
    }

    /// No model uses trays.
    pub fn at(self, _at: Offset) -> *mut u8 {
        std::ptr::null_mut()
    }

    /// # Safety
    /// `to` is writable for `bytes`.
    pub unsafe fn read(self, at: Offset, to: *mut u8, bytes: usize) {
        assert!(bytes <= LINE);
        // SAFETY: as the caller promises; and the line has that many.
        self.memory().lines[&at.0].with_mut(|line| unsafe { to.copy_from(line.cast(), bytes) });
    }

    /// # Safety
    /// `from` is readable for `bytes`.
    pub unsafe fn write(self, at: Offset, from: *const u8, bytes: usize) {
        assert!(bytes <= LINE);
        // SAFETY: as the caller promises; and the line has room for that many.
        self.memory().lines[&at.0].with_mut(|line| unsafe { from.copy_to(line.cast(), bytes) });
    }
}

pub fn register_for_fences() -> bool {
    true
}

#[track_caller]
pub fn light_fence() {
    if HAS_FENCES.get() && strength(Ordering::SeqCst) == Ordering::SeqCst {
        atomic::fence(Ordering::SeqCst);
    }
}

#[track_caller]
pub fn heavy_fence() -> bool {
    light_fence();
    true
}

pub fn sleep(futex: &Futex, expected: u32, _timeout: Duration) {
    let queue = futex.queue.lock().unwrap();
    // The kernel sees the latest value, as only a read-modify-write does here.
    if futex.word.0.fetch_add(0, Ordering::Relaxed) == expected {
        drop(futex.sleepers.wait(queue));
    }
}

pub fn wake(futex: &Futex) {
    let _queue = futex.queue.lock().unwrap();
    futex.sleepers.notify_one();
}

pub fn spoiling_pays() -> bool {
    true
}
