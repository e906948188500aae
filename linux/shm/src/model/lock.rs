//! The lock of a rank's threads.

use std::rc::Rc;

use moc_runtime::fabric::Fabric;
use moc_runtime::fabric::capability::{Lock, Threads};

use super::{AWAKE, SLEEPING, TUNABLES, Watched, explore, job, together};

/// One thread calls twice, and the other polls once in its call. Between them they take the lock
/// at once, by spinning, and from the queue, and they step aside.
#[test]
fn one_thread_at_a_time_holds_the_lock_and_sees_what_the_last_one_did() {
    explore(AWAKE, || {
        let [mut fabric, _] = job::<1>(TUNABLES);
        let (lock, state): (Rc<dyn Lock>, _) = (fabric.admit_threads().into(), Watched::new(1));
        let other = lock.clone();
        let call_twice = move || {
            for number in 0..2 {
                other.acquire();
                state.write(number);
                // SAFETY: this thread holds the lock.
                unsafe { other.release() };
            }
        };
        together(call_twice, || {
            lock.acquire();
            state.write(2);
            // SAFETY: this thread holds the lock.
            unsafe {
                lock.take_turns(false);
                state.write(3);
                lock.release();
            }
        });
    });
}

/// The holder waits as the engine does, until it finds that another thread wants the lock.
#[test]
fn a_thread_that_sleeps_with_the_lock_is_woken_for_the_next_one() {
    explore(SLEEPING, || {
        let [mut fabric, _] = job::<1>(TUNABLES);
        let lock: Rc<dyn Lock> = fabric.admit_threads().into();
        let other = lock.clone();
        let call = move || {
            other.acquire();
            // SAFETY: this thread holds the lock.
            unsafe { other.release() };
        };
        lock.acquire();
        // SAFETY: as above.
        together(call, || unsafe {
            while !lock.take_turns(false) {
                fabric.idle();
            }
            lock.release();
        });
    });
}
