//! What a host does around a call: it shows the call to observers, such as a trace, a profile or an
//! NVTX tool, and with `MPI_THREAD_MULTIPLE` it takes the lock. Without either, a call tests one word.
//!
//! An SPE has one thread, and the simulator sees its calls by their addresses.

use core::cell::Cell;
use core::fmt::Display;
use core::sync::atomic::Ordering;

use moc_calls::{CallId, Report};
use moc_runtime::mpi::{At, Handle};
use moc_trace::rank::process::Observers;

use crate::library::{Library, Machine, PROCESS};

std::thread_local! {
    pub static LATEST_ERROR: Cell<Option<Report>> = const { Cell::new(None) };
}

/// The error that this thread's latest failed `MPI_` call has returned.
pub fn latest_error() -> Option<Report> {
    LATEST_ERROR.get()
}

/// Ends the job with a message that names this rank.
pub fn end_with(message: impl Display, status: i32) -> ! {
    Machine::end_with(PROCESS.engine(), message, status)
}

#[inline(always)]
pub fn is_guarded() -> bool {
    // ORDER(guards): a program orders its calls after `MPI_Init_thread` by its own means, and a
    // thread that still sees `MAY_BE_OBSERVED` only takes the longer way.
    PROCESS.guards.load(Ordering::Relaxed) != 0
}

fn observers() -> Option<&'static Observers> {
    let start = || {
        let observers = Observers::start(|| Machine::synchronise(PROCESS.engine()));
        if observers.is_none() {
            // ORDER(guards): see `is_guarded`.
            PROCESS
                .guards
                .fetch_and(!Library::MAY_BE_OBSERVED, Ordering::Relaxed);
        }
        observers
    };
    PROCESS.observers.get_or_init(start).as_ref()
}

/// Has the engine watch what the tools interface is asked for, and calls end by delivering its events.
pub fn update_monitor() {
    // ORDER(guards): see `is_guarded`.
    match PROCESS.update_monitor() {
        true => PROCESS
            .guards
            .fetch_or(Library::HAS_EVENTS, Ordering::Relaxed),
        false => PROCESS
            .guards
            .fetch_and(!Library::HAS_EVENTS, Ordering::Relaxed),
    };
}

/// The process has become a rank, or has started MPI once more.
pub fn joined() {
    let Some(engine) = PROCESS.engine() else {
        return;
    };
    static FIRST: std::sync::Once = std::sync::Once::new();
    FIRST.call_once(|| {
        observers().inspect(|it| it.joined(engine.rank().0));
        update_monitor();
    });
    if engine.has_lock() {
        // ORDER(guards): see `is_guarded`.
        PROCESS
            .guards
            .fetch_or(Library::IS_LOCKED, Ordering::Relaxed);
    }
}

/// Runs a call in view of any observers. One that needs the lock names its communicator, which is
/// then kept even if another thread frees it.
///
/// # Safety
/// The arguments are those of the call, widened, before they are checked.
#[inline(never)]
pub unsafe fn guarded<R>(
    id: CallId,
    is_moc: bool,
    arguments: &[i64],
    comm: Option<Handle>,
    call: &mut dyn FnMut() -> R,
) -> R {
    // SAFETY: as the caller promises, and the standard binds a program to pass valid pointers.
    let observers = observers().inspect(|it| unsafe { it.enter(id, is_moc, arguments) });
    let locked = comm.zip(PROCESS.mpi().filter(|mpi| mpi.engine.has_lock()));
    let kept = locked.and_then(|(comm, mpi)| {
        mpi.engine.lock();
        (comm != Handle::NO_COMM).then(|| mpi.comm(At(comm, 0)).ok())
    });
    let result = call();
    observers.inspect(|it| it.exit());
    drop(kept);
    // SAFETY: this thread has taken the lock above.
    locked.inspect(|(_, mpi)| unsafe { mpi.engine.unlock() });
    // ORDER(guards): see `is_guarded`.
    if comm.is_some() && PROCESS.guards.load(Ordering::Relaxed) & Library::HAS_EVENTS != 0 {
        PROCESS.deliver_events();
    }
    result
}
