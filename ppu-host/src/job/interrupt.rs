//! Ctrl-C, held back for a moment so that the job can say where its SPEs are.
//!
//! The process may be busy elsewhere: reading its input, or computing as the PPU rank. So the
//! first signal also sets a timer, which sends it again to be acted on as usual.

use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};

const GRACE_NANOSECONDS: libc::c_long = 900_000_000;

// ORDER(interrupt): each of these stands alone, and publishes no other data.
static HAS_COME: AtomicBool = AtomicBool::new(false);
static TIMER: AtomicPtr<libc::c_void> = AtomicPtr::new(ptr::null_mut());

/// Starts to catch the signal, unless the program ignores or handles it.
pub fn listen() {
    static ONCE: Once = Once::new();
    // SAFETY: all zeros are valid for these C structures, every pointer is to a live one, and the
    // handler does only what a handler may.
    ONCE.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let mut event: libc::sigevent = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, libc::SIGINT);
        let mut timer = ptr::null_mut();
        if libc::sigaction(libc::SIGINT, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
            && libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0
        {
            TIMER.store(timer, Relaxed);
            action.sa_sigaction = on_signal as extern "C" fn(libc::c_int) as usize;
            action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
            libc::sigaction(libc::SIGINT, &action, ptr::null_mut());
        }
    });
}

pub fn has_come() -> bool {
    HAS_COME.load(Relaxed)
}

extern "C" fn on_signal(_signal: libc::c_int) {
    HAS_COME.store(true, Relaxed);
    // SAFETY: all zeros are a valid `itimerspec`, and `timer_settime` is async-signal-safe.
    unsafe {
        let mut once: libc::itimerspec = std::mem::zeroed();
        once.it_value.tv_nsec = GRACE_NANOSECONDS;
        libc::timer_settime(TIMER.load(Relaxed), 0, &once, ptr::null_mut());
    }
}
