//! Signals that end the job, held back for a moment so that it can write its output and statistics
//! and say where its SPEs are.
//!
//! The process may be blocked elsewhere, as in reading its input. So the first signal also starts a
//! timer, whose own signal ends the process. Other repeats are ignored: `timeout`, for one, signals
//! both its child and the child's group.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicPtr};
use std::{mem, ptr};

const SIGNALS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// It is less than the second after which the launcher kills a rank.
const GRACE_NANOSECONDS: libc::c_long = 900_000_000;

// ORDER(interrupt): each of these stands alone, and publishes no other data.
/// The first signal or zero. It is negated if the launcher has queued it.
static RECEIVED: AtomicI32 = AtomicI32::new(0);
/// For each of [`SIGNALS`], the timer that sends it.
static TIMERS: [AtomicPtr<c_void>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; 3];

/// A request to end the job.
#[derive(Clone, Copy)]
pub enum Interrupt {
    /// The user has sent this signal.
    Signal(c_int),
    /// The launcher ends the job for a failure elsewhere, which has been explained there.
    Stop,
}

/// Starts to catch each signal that the program neither ignores nor handles.
pub fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| SIGNALS.into_iter().zip(&TIMERS).for_each(catch));
}

fn catch((signal, place): (c_int, &AtomicPtr<c_void>)) {
    // SAFETY: all zeros are valid for these C structures, every pointer is to a live one, and the
    // handler does only what a handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        let mut event: libc::sigevent = mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, signal);
        let mut timer = ptr::null_mut();
        if libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
            && libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0
        {
            place.store(timer, Relaxed);
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

pub fn received() -> Option<Interrupt> {
    match RECEIVED.load(Relaxed) {
        0 => None,
        ..0 => Some(Interrupt::Stop),
        signal => Some(Interrupt::Signal(signal)),
    }
}

/// Sleeps until a signal has been received.
pub fn wait() {
    while received().is_none() {
        futex(libc::FUTEX_WAIT, 0);
    }
}

fn futex(operation: c_int, value: c_int) {
    let forever = ptr::null::<libc::timespec>();
    // SAFETY: the word is a static's, and the timeout may be null.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            RECEIVED.as_ptr(),
            operation,
            value,
            forever,
        )
    };
}

/// Ends the process as the signal would have, once the handler returns.
fn die_of(signal: c_int) {
    // SAFETY: neither call takes a pointer, and both are async-signal-safe.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, _context: *mut c_void) {
    let value = if info.si_code == libc::SI_QUEUE {
        -signal
    } else {
        signal
    };
    let index = SIGNALS.iter().position(|&it| it == signal).unwrap_or(0);
    let is_first = RECEIVED
        .compare_exchange(0, value, Relaxed, Relaxed)
        .is_ok();
    // SAFETY: all zeros are a valid `itimerspec`, and `timer_settime` is async-signal-safe.
    let has_started_timer = is_first
        && unsafe {
            let mut once: libc::itimerspec = mem::zeroed();
            once.it_value.tv_nsec = GRACE_NANOSECONDS;
            libc::timer_settime(TIMERS[index].load(Relaxed), 0, &once, ptr::null_mut()) == 0
        };
    if has_started_timer {
        futex(libc::FUTEX_WAKE, c_int::MAX);
    } else if is_first || info.si_code == libc::SI_TIMER {
        // A child of `fork` has the handler but no timer, and nothing of the job's to write.
        die_of(signal);
    }
}
