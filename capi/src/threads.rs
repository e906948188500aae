//! `MPI_THREAD_MULTIPLE`: one lock around the library.
//!
//! Below that level the program itself lets only one thread in at a time, and the lock costs a
//! test of a flag. The same test tells whether calls are [observed](crate::observe). A thread that
//! waits inside the library hands the lock to any other that wants it, at each turn of its loop. An
//! SPE has one thread.

pub use machine::*;

#[cfg(spu)]
mod machine {
    pub const ARE_POSSIBLE: bool = false;

    pub fn note_main_thread() {}

    pub fn is_main_thread() -> bool {
        true
    }

    pub fn start_locking() {}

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
    use std::thread;

    use crate::observe::{Called, observer};

    pub const ARE_POSSIBLE: bool = true;

    /// A wait yields its core after so many turns.
    const TURNS_PER_YIELD: u32 = 32;
    /// After so many, it naps instead. It cannot sleep until a message comes, for it must also
    /// notice what other threads do.
    const TURNS_BEFORE_NAPS: u32 = 1 << 15;
    /// The count of turns in a process that has been found to have one thread.
    const ALONE: u32 = u32::MAX;
    const NAP: Duration = Duration::from_micros(50);

    static IS_LOCKING: AtomicBool = AtomicBool::new(false);
    /// Whether calls are locked or observed, or it is not yet known whether they are observed.
    static IS_GUARDED: AtomicBool = AtomicBool::new(true);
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

    pub fn start_locking() {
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

    /// Lets other threads in, and returns whether there may be any.
    pub fn take_turns() -> bool {
        // ORDER(locking): see `start_locking`.
        if !IS_LOCKING.load(Ordering::Relaxed) {
            return false;
        }
        let turns = TURNS.get().wrapping_add(1);
        if turns == ALONE || turns.is_multiple_of(TURNS_BEFORE_NAPS) && is_only_thread() {
            // No thread can appear during this call, so the rank may sleep, and be found deadlocked.
            TURNS.set(ALONE - 1);
            return false;
        }
        TURNS.set(turns % (ALONE / 2 + 1));
        unlock();
        pause(turns);
        lock();
        true
    }

    fn is_only_thread() -> bool {
        std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
    }

    fn enter() -> bool {
        let is_outermost = !IS_INSIDE.replace(true);
        if is_outermost {
            TURNS.set(0);
            lock();
        }
        is_outermost
    }

    fn leave() {
        IS_INSIDE.set(false);
        unlock();
    }

    fn lock() {
        // ORDER(ticket): it only numbers the threads.
        let ticket = NEXT_TICKET.fetch_add(1, Ordering::Relaxed);
        let mut turns = 0_u32;
        // ORDER(library-lock): acquires all that the last holder did, from `unlock`.
        while SERVING.load(Ordering::Acquire) != ticket {
            turns = turns.wrapping_add(1);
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

    fn pause(turns: u32) {
        match turns % TURNS_PER_YIELD {
            0 if turns > TURNS_BEFORE_NAPS => thread::sleep(NAP),
            0 => thread::yield_now(),
            _ => core::hint::spin_loop(),
        }
    }
}
