//! The lock by which the threads of a rank take turns in the library.
//!
//! Changing threads costs as much as fifty short messages, so the lock restricts concurrency, as in
//! Dice's "Malthusian Locks" (EuroSys 2017). Any running thread may take it when it is free, and it
//! is never reserved for one that sleeps. A thread that keeps calling therefore keeps the lock and
//! its caches, at the price of one atomic instruction for each call, while the others sleep in a
//! queue.
//!
//! Releasing wakes nobody. Instead the first thread of the queue naps and looks. It takes a lock
//! that has fallen out of use; and once it has waited for a time slice, it has the next thread that
//! calls go to the back of the queue. A holder that only waits for a message goes there as soon as
//! its [`Patience`] ends.

use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use moc_runtime::fabric::capability::Lock;

use super::SleepWord;
use super::patience::{Next, Patience};
use crate::shim::{self, AtomicU32, Ordering};

/// A lock that stays free for this long is not just between two calls of a loop.
const GAP: Duration = Duration::from_nanos(250);
/// How long the threads that want the lock spin for it, all together: about one sleep and wake-up.
const SPIN: Duration = Duration::from_micros(12);
/// How long the first thread of the queue sleeps between two looks. Each look interrupts a core, so
/// it sleeps for longer as it keeps finding the lock in use.
const NAP: Duration = Duration::from_micros(100);
const BUSY_NAP: Duration = Duration::from_micros(500);
/// The same for the others, which look only in case the first one gets no core.
const LONG_NAP: Duration = Duration::from_millis(10);
/// A lock whose count rises by this much during a nap or a spin is in constant use.
const BUSY: u32 = 32;

pub struct ThreadLock {
    /// Counts acquisitions and releases, and so is odd while the lock is held.
    count: AtomicU32,
    /// Set while the first thread of the queue has waited for longer than a time slice.
    is_overdue: AtomicU32,
    /// How many threads are in the library without the lock.
    waiting: AtomicU32,
    /// Raised by a thread that enters the library and finds the lock held.
    arrival: Signal,
    queue: Mutex<VecDeque<Arc<Signal>>>,
    /// The count at which the first thread of the queue was last called.
    called_at: AtomicU32,
    /// The holder's.
    patience: UnsafeCell<Patience>,
    /// The time slice is this for each thread that waits, since finding the one that has work takes
    /// longer among more.
    slice: Duration,
    rank: &'static SleepWord,
}

// SAFETY: only the holder uses the patience, and all else is made for sharing.
unsafe impl Sync for ThreadLock {}

impl ThreadLock {
    pub fn new(rank: &'static SleepWord, slice: Duration, is_oversubscribed: bool) -> Self {
        Self {
            count: AtomicU32::default(),
            is_overdue: AtomicU32::default(),
            waiting: AtomicU32::default(),
            arrival: Signal::default(),
            queue: Mutex::default(),
            called_at: AtomicU32::default(),
            patience: Patience::new(is_oversubscribed).into(),
            slice,
            rank,
        }
    }

    #[inline]
    fn count(&self) -> u32 {
        // ORDER: relaxed, since `try_take` looks again.
        self.count.load(Ordering::Relaxed)
    }

    #[inline]
    fn waiting(&self) -> u32 {
        // ORDER: relaxed. A rank looks here between announcing its sleep and sleeping, as it looks
        // for messages, so it sees the count from `contend` or is woken.
        self.waiting.load(Ordering::Relaxed)
    }

    #[inline]
    fn is_overdue(&self) -> bool {
        // ORDER: relaxed, since it only decides who goes next.
        self.is_overdue.load(Ordering::Relaxed) != 0
    }

    fn set_overdue(&self, is_overdue: bool) {
        // ORDER: relaxed, as above.
        self.is_overdue.store(is_overdue.into(), Ordering::Relaxed);
    }

    fn queue(&self) -> MutexGuard<'_, VecDeque<Arc<Signal>>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the lock if it was free at this count, and has been ever since.
    #[inline]
    fn try_take(&self, seen: u32) -> bool {
        // ORDER(lock): acquires all that the last holder did, from `release`.
        let take =
            || (self.count).compare_exchange(seen, seen + 1, Ordering::Acquire, Ordering::Relaxed);
        seen.is_multiple_of(2) && take().is_ok()
    }

    /// Counts this thread as waiting while `take` gets it the lock.
    #[cold]
    fn contend(&self, take: impl FnOnce()) {
        // ORDER: relaxed, since the fence in `wake` orders it.
        self.waiting.fetch_add(1, Ordering::Relaxed);
        self.rank.wake();
        take();
        // ORDER: relaxed, since the lock orders it for the next holder.
        self.waiting.fetch_sub(1, Ordering::Relaxed);
    }

    /// This thread's share of [`SPIN`].
    fn spin_time(&self) -> Duration {
        SPIN / self.waiting().max(1)
    }

    /// Spins for a while, and takes the lock if it stays free for a [`GAP`].
    fn spin(&self) -> bool {
        let (first, end) = (self.count(), shim::now() + self.spin_time());
        let mut seen = first;
        loop {
            spin_until(GAP, || false);
            let before = std::mem::replace(&mut seen, self.count());
            if seen == before && self.try_take(seen) {
                return true;
            }
            if seen.wrapping_sub(first) > BUSY || shim::now() > end {
                return false;
            }
        }
    }

    /// Lets the first thread of the queue try, and takes the lock after it.
    fn step_aside(&self) {
        self.set_overdue(false);
        self.call_first();
        self.queue_up();
    }

    fn call_first(&self) {
        let first = self.queue().front().cloned();
        if let Some(first) = first {
            // ORDER: relaxed, since a stale count only makes that thread nap once more.
            self.called_at.store(self.count(), Ordering::Relaxed);
            first.raise();
        }
    }

    /// Waits in the queue, and takes the lock.
    fn queue_up(&self) {
        let own = Arc::new(Signal::default());
        let is_own = |signal: &Arc<Signal>| Arc::ptr_eq(signal, &own);
        self.queue().push_back(own.clone());
        let is_first = || self.queue().front().is_some_and(is_own);
        let mut first_since = None;
        let mut may_try = is_first() || spin_until(self.spin_time(), || own.take());
        while !(may_try && self.spin()) {
            let mut nap = LONG_NAP;
            if is_first() {
                let now = shim::now();
                let waited = now - *first_since.get_or_insert(now);
                if waited > self.slice * self.waiting() {
                    self.set_overdue(true);
                }
                nap = if may_try {
                    NAP
                } else {
                    waited.clamp(NAP, BUSY_NAP)
                };
            }
            // A thread that wakes may have taken the core of one that keeps calling, between two
            // calls. So it goes by how the lock has been used, and not by how it finds it.
            let mut before = self.count();
            if own.wait(nap) {
                // ORDER: relaxed; see `call_first`.
                before = self.called_at.load(Ordering::Relaxed);
            }
            may_try = self.count().wrapping_sub(before) <= BUSY;
        }
        let was_first = is_first();
        self.queue().retain(|signal| !is_own(signal));
        if was_first {
            self.set_overdue(false);
            self.call_first();
        }
        // SAFETY: this thread holds the lock.
        unsafe { (*self.patience.get()).begin_turn(self.count()) };
    }
}

impl Lock for ThreadLock {
    #[inline]
    fn acquire(&self) {
        if self.is_overdue() {
            self.contend(|| self.step_aside());
        } else if !self.try_take(self.count()) {
            self.contend(|| {
                self.arrival.raise();
                if !self.spin() {
                    self.queue_up();
                }
            });
        }
    }

    #[inline]
    unsafe fn release(&self) {
        // ORDER(lock): releases to `try_take`. Only the holder writes an odd count.
        self.count
            .store(self.count().wrapping_add(1), Ordering::Release);
    }

    unsafe fn take_turns(&self, has_progressed: bool) -> bool {
        let (waiting, count) = match self.waiting() {
            0 => return false,
            waiting => (waiting, self.count()),
        };
        // SAFETY: this thread holds the lock.
        let next = unsafe { (*self.patience.get()).next(count, has_progressed, waiting) };
        let has_arrival = match next {
            Next::NapAndPass => self.arrival.wait(NAP),
            _ => self.arrival.take(),
        };
        if next == Next::Poll && !has_arrival && !self.is_overdue() {
            return true;
        }
        self.contend(|| {
            // SAFETY: this thread holds the lock, and the caller can do without it.
            unsafe { self.release() };
            if !has_arrival {
                return self.step_aside();
            }
            // The thread that has arrived is spinning, and most calls are short.
            spin_until(4 * GAP, || self.count() != count.wrapping_add(1));
            if !self.spin() {
                self.queue_up();
            }
        });
        true
    }
}

/// Returns false if the time is over first.
fn spin_until(time: Duration, mut is_over: impl FnMut() -> bool) -> bool {
    let end = shim::now() + time;
    while shim::now() < end {
        if is_over() {
            return true;
        }
        shim::spin_loop();
    }
    false
}

/// A flag that ends the nap of one thread. It guards no data, and a nap ends without it too, so all
/// its accesses are relaxed.
#[derive(Default)]
struct Signal(AtomicU32);

impl Signal {
    const LOWERED: u32 = 0;
    const RAISED: u32 = 1;
    const AWAITED: u32 = 2;

    fn raise(&self) {
        if self.0.swap(Self::RAISED, Ordering::Relaxed) == Self::AWAITED {
            shim::wake(&self.0);
        }
    }

    /// Lowers it, and returns whether it was raised.
    fn take(&self) -> bool {
        self.0.load(Ordering::Relaxed) != Self::LOWERED
            && self.0.swap(Self::LOWERED, Ordering::Relaxed) == Self::RAISED
    }

    /// The same after a nap, unless it is raised already.
    fn wait(&self, time: Duration) -> bool {
        if (self.0)
            .compare_exchange(
                Self::LOWERED,
                Self::AWAITED,
                Ordering::Relaxed,
                Ordering::Relaxed,
            )
            .is_ok()
        {
            shim::nap(&self.0, Self::AWAITED, time);
        }
        self.take()
    }
}
