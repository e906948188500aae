//! The two signals that end a `spu_run` with `EINTR`. Neither handler asks for `SA_RESTART`, with
//! which the SPE would just run on.

use std::cell::Cell;
use std::sync::OnceLock;
use std::{mem, ptr};

use libc::c_int;

thread_local! {
    static RUNS_AN_SPE: Cell<bool> = const { Cell::new(false) };
}

/// What the program itself does about `SIGTRAP`.
static FORMER_TRAP: OnceLock<libc::sigaction> = OnceLock::new();

/// The signal that pauses an SPE.
pub fn interrupt() -> c_int {
    libc::SIGRTMIN() + 9
}

/// Installs the handlers.
pub fn catch() {
    FORMER_TRAP.get_or_init(|| {
        handle(interrupt(), on_interrupt);
        handle(libc::SIGTRAP, on_trap)
    });
}

/// Makes this the thread of an SPE.
pub fn dedicate_thread() {
    RUNS_AN_SPE.set(true);
    leave_to_program();
}

/// Leaves all other signals to the program's own threads.
pub fn leave_to_program() {
    // SAFETY: `sigfillset` initialises the set.
    unsafe {
        let mut others = mem::zeroed();
        libc::sigfillset(&mut others);
        libc::sigdelset(&mut others, interrupt());
        libc::sigdelset(&mut others, libc::SIGTRAP);
        libc::pthread_sigmask(libc::SIG_SETMASK, &others, ptr::null_mut());
    }
}

/// Returns the former action.
fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> libc::sigaction {
    // SAFETY: all zeros are a valid action, and the handlers do only what a handler may.
    unsafe {
        let (mut action, mut former): (libc::sigaction, _) = mem::zeroed();
        action.sa_sigaction = handler as usize;
        libc::sigaction(signal, &action, &mut former);
        former
    }
}

extern "C" fn on_interrupt(_signal: c_int) {}

/// The kernel forces `SIGTRAP` on a thread whose SPE reaches a breakpoint, and kills a process
/// that does not handle it. A trap on any other thread is the program's own.
extern "C" fn on_trap(signal: c_int) {
    if let (false, Some(former)) = (RUNS_AN_SPE.get(), FORMER_TRAP.get()) {
        // SAFETY: the action is one that the kernel gave, and both calls are async-signal-safe.
        unsafe {
            libc::sigaction(signal, former, ptr::null_mut());
            libc::raise(signal);
        }
    }
}
