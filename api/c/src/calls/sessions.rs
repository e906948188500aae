//! Opening and closing sessions, and leaving the job when a process that has had one exits.

use alloc::rc::Rc;
use core::cell::Cell;
use core::ffi::c_int;
use core::sync::atomic::{AtomicI32, Ordering};

use moc_calls::{CallId, Report};
use moc_runtime::mpi::{At, Handle, Info, Machine as _, Outcome, Session};

use crate::library::{Anytime, Machine, PROCESS, Running};

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    safe fn getpid() -> c_int;
}

/// The process that has opened a session. A child of `fork` inherits its exit handlers, and is no rank.
static OWNER: AtomicI32 = AtomicI32::new(0);

extern "C" fn leave() {
    const CALL: CallId = CallId::of("Session_finalize");
    // ORDER(owner): whatever makes a process exit comes after the call that has registered this.
    let Some(mpi) = PROCESS
        .running()
        .filter(|_| OWNER.load(Ordering::Relaxed) == getpid())
    else {
        return;
    };
    mpi.engine.lock();
    mpi.engine.enter(CALL.0);
    if let Err(error) = PROCESS.exit(mpi) {
        Machine::fail(
            Some(&mpi.engine),
            &Report {
                call: CALL,
                ..error.details().report
            },
        );
    }
    // SAFETY: this thread has taken the lock above.
    unsafe { mpi.engine.unlock() };
}

impl Anytime {
    pub fn session_init(&self, hints: Info, errhandler: Handle) -> Outcome<Handle> {
        #[cfg(not(spu))]
        let _alone = PROCESS.starting.lock();
        let session = PROCESS.session_init(Machine::join, hints, errhandler)?;
        #[cfg(not(spu))]
        crate::host::joined();
        // ORDER(owner): see `leave`. One thread at a time gets here.
        if OWNER.load(Ordering::Relaxed) == 0 {
            OWNER.store(getpid(), Ordering::Relaxed);
            atexit(leave);
        }
        Ok(session)
    }
}

impl Running {
    pub fn session_finalize(&self, session: At<&Cell<Handle>>) -> Outcome {
        PROCESS.session_finalize(self, session)
    }

    pub fn session_call_errhandler(&self, session: Rc<Session>, code: c_int) -> Outcome {
        PROCESS.session_call_errhandler(&session, code)
    }
}
