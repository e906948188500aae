//! `MPI_THREAD_MULTIPLE`: one lock around the library.
//!
//! Below that level the program itself lets only one thread in at a time, and the lock costs a
//! test of a flag. The same test tells whether calls are [observed](crate::observe). A thread that
//! is alone in the library waits as any rank does, and may sleep with the lock: the next one to come
//! wakes it. Several threads hand the lock round at each turn of their loops. An SPE has one thread.

pub use machine::*;

#[cfg(spu)]
mod machine {
    pub const ARE_POSSIBLE: bool = false;

    pub fn note_main_thread() {}

    pub fn is_main_thread() -> bool {
        true
    }

    pub fn start_locking(_alarm: Option<crate::engine::Alarm>) {}

    pub fn take_turns() -> bool {
        false
    }

    #[inline(always)]
    pub fn exclusively<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub fn guarded<const LOCKS: bool, const N: usize, R>(
        _: crate::observe::Called,
        _arguments: impl FnOnce() -> [i64; N],
        call: impl FnOnce() -> R,
    ) -> R {
        call()
    }
}

#[cfg(not(spu))]
mod machine {
    use core::cell::Cell;
    use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};
    use core::time::Duration;
    use std::sync::OnceLock;
    use std::thread;

    use crate::engine::Alarm;
    use crate::observe::{Called, observer};

    pub const ARE_POSSIBLE: bool = true;

    /// A wait beside other threads yields its core after so many turns.
    const TURNS_PER_YIELD: u32 = 32;
    /// After so many, it naps instead. It cannot sleep until a message comes, for it must also
    /// notice what other threads do.
    const TURNS_BEFORE_NAPS: u32 = 1 << 15;
    const NAP: Duration = Duration::from_micros(50);

    static IS_LOCKING: AtomicBool = AtomicBool::new(false);
    /// Whether calls are locked or observed, or it is not yet known whether they are observed.
    static IS_GUARDED: AtomicBool = AtomicBool::new(true);
    /// Set when locking starts.
    static ALARM: OnceLock<Option<Alarm>> = OnceLock::new();
    /// How many threads are inside the library, with the lock or without.
    static VISITORS: AtomicU32 = AtomicU32::new(0);
    /// A ticket lock, which is fair, so that a thread that polls starves no other.
    static NEXT_TICKET: AtomicU32 = AtomicU32::new(0);
    static SERVING: AtomicU32 = AtomicU32::new(0);

    std::thread_local! {
        static IS_MAIN: Cell<bool> = const { Cell::new(false) };
        /// Whether this thread is inside the library, which a program's callback may enter again.
        static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
        /// How long this thread has waited in its present call.
        static TURNS: Cell<u32> = const { Cell::new(0) };
    }

    pub fn note_main_thread() {
        IS_MAIN.set(true);
    }

    pub fn is_main_thread() -> bool {
        IS_MAIN.get()
    }

    pub fn start_locking(alarm: Option<Alarm>) {
        ALARM.get_or_init(|| alarm);
        // ORDER(locking): a program orders its calls after `MPI_Init_thread` by its own means.
        // ORDER(guarded): see `begin`.
        IS_LOCKING.store(true, Ordering::SeqCst);
        IS_GUARDED.store(true, Ordering::SeqCst);
    }

    /// Does something while no other thread is inside the library.
    pub fn exclusively<R>(work: impl FnOnce() -> R) -> R {
        // ORDER(locking): see `start_locking`.
        let has_entered = IS_LOCKING.load(Ordering::Relaxed) && enter();
        let result = work();
        if has_entered {
            leave();
        }
        result
    }

    /// What there is to do after a call.
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Epilogue {
        Nothing,
        Observe,
        /// And observe, if there is an observer.
        Unlock,
    }

    /// Runs a call in view of any observer and, if it `LOCKS`, while no other thread is inside the
    /// library.
    #[inline(always)]
    pub fn guarded<const LOCKS: bool, const N: usize, R>(
        called: Called,
        arguments: impl FnOnce() -> [i64; N],
        call: impl FnOnce() -> R,
    ) -> R {
        // ORDER(locking): see `start_locking`.
        let epilogue = match IS_GUARDED.load(Ordering::Relaxed) {
            true => begin(called, &arguments(), LOCKS),
            false => Epilogue::Nothing,
        };
        let result = call();
        if epilogue != Epilogue::Nothing {
            end(epilogue);
        }
        result
    }

    #[cold]
    #[inline(never)]
    fn begin(called: Called, arguments: &[i64], locks: bool) -> Epilogue {
        // ORDER(guarded): a thread that clears the flag while another starts locking sets it again.
        let is_locking = || IS_LOCKING.load(Ordering::SeqCst);
        let observer = observer();
        match observer {
            // SAFETY: the entry points pass their arguments.
            Some(observer) => unsafe { observer.enter(called, arguments) },
            None if is_locking() => {}
            None => {
                IS_GUARDED.store(false, Ordering::SeqCst);
                IS_GUARDED.fetch_or(is_locking(), Ordering::SeqCst);
            }
        }
        match observer {
            _ if locks && is_locking() && enter() => Epilogue::Unlock,
            Some(_) => Epilogue::Observe,
            None => Epilogue::Nothing,
        }
    }

    #[cold]
    #[inline(never)]
    fn end(epilogue: Epilogue) {
        if let Some(observer) = observer() {
            observer.exit();
        }
        if epilogue == Epilogue::Unlock {
            leave();
        }
    }

    /// Lets other threads have the lock, and returns whether the rank must stay awake for them.
    pub fn take_turns() -> bool {
        // ORDER(visitors): a rank looks here between announcing its sleep and sleeping, as it looks
        // for messages, so it sees the count from `enter` or is woken.
        let is_alone = VISITORS.load(Ordering::Relaxed) == 1;
        if ALARM.get().is_none_or(|alarm| is_alone && alarm.is_some()) {
            return false;
        }
        TURNS.set(next(TURNS.get()));
        unlock();
        pause(TURNS.get());
        lock();
        true
    }

    fn enter() -> bool {
        let is_outermost = !IS_INSIDE.replace(true);
        if is_outermost {
            TURNS.set(0);
            // ORDER(visitors): the alarm orders it before its look for a sleeper; see `take_turns`.
            if VISITORS.fetch_add(1, Ordering::Relaxed) > 0
                && let Some(Some(ring)) = ALARM.get()
            {
                ring();
            }
            lock();
        }
        is_outermost
    }

    fn leave() {
        IS_INSIDE.set(false);
        // ORDER(visitors): the lock orders it for the next holder.
        VISITORS.fetch_sub(1, Ordering::Relaxed);
        unlock();
    }

    fn lock() {
        // ORDER(ticket): it only numbers the threads.
        let ticket = NEXT_TICKET.fetch_add(1, Ordering::Relaxed);
        let mut turns = 0_u32;
        // ORDER(library-lock): acquires all that the last holder did, from `unlock`.
        while SERVING.load(Ordering::Acquire) != ticket {
            turns = next(turns);
            pause(turns);
        }
    }

    fn unlock() {
        // ORDER(library-lock): releases to `lock`. Only the holder writes the number.
        SERVING.store(
            SERVING.load(Ordering::Relaxed).wrapping_add(1),
            Ordering::Release,
        );
    }

    /// The count never falls back below that at which naps begin.
    fn next(turns: u32) -> u32 {
        turns.checked_add(1).unwrap_or(TURNS_BEFORE_NAPS)
    }

    fn pause(turns: u32) {
        match turns % TURNS_PER_YIELD {
            0 if turns > TURNS_BEFORE_NAPS => thread::sleep(NAP),
            0 => thread::yield_now(),
            _ => core::hint::spin_loop(),
        }
    }
}
