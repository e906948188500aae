//! A rank's beginning and end.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::ptr::{fn_addr_eq, null_mut};
use core::sync::atomic::{AtomicBool, Ordering};

use moc_calls::abi;

use crate::ffi::call;
use crate::{Comm, Result, machine};

/// Joins the job, runs `program` with the communicator of all ranks, and leaves the job.
///
/// Without `moc run`, the process is a job of one rank. If `program` returns an error or panics, the
/// whole job ends at once, with the message and the status 1 or 101, so no rank is left waiting.
///
/// ```
/// let size = moc::run(|world| {
///     world.barrier()?;
///     Ok(world.size())
/// });
/// assert_eq!(size, 1);
/// ```
///
/// No communicator outlives the job:
///
/// ```compile_fail
/// let copy = moc::run(|world| world.duplicate());
/// ```
///
/// # Panics
///
/// If the process has called it before.
#[track_caller]
pub fn run<T>(program: impl FnOnce(&Comm<'_>) -> Result<T>) -> T {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    // ORDER(has-run): the exchange only picks one caller, and publishes nothing.
    let has_run = HAS_RUN.swap(true, Ordering::Relaxed);
    assert!(!has_run, "a process can call moc::run only once");

    machine::note_caller();
    let outcome = join().and_then(|world| or_end_job("the program panicked", || program(&world)));
    machine::note_caller();
    let outcome = outcome.and_then(|value| {
        ENDINGS.0.take().into_iter().try_for_each(|end| end())?;
        // SAFETY: no scope is open, so no request uses the program's memory.
        unsafe { call!(MPI_Finalize()) }.map(|()| value)
    });
    outcome.unwrap_or_else(|error| machine::fail(&error, 1))
}

fn join<'job>() -> Result<Comm<'job>> {
    // SAFETY: the arguments may be null, and the world's handle is a communicator from then on.
    unsafe {
        call!(MPI_Init_thread(
            null_mut(),
            null_mut(),
            abi::MPI_THREAD_FUNNELED,
            &mut 0
        ))?;
        machine::insist_on_types();
        call!(MPI_Comm_set_errhandler(
            abi::MPI_COMM_WORLD,
            abi::MPI_ERRORS_RETURN
        ))?;
        Comm::adopt(abi::MPI_COMM_WORLD)
    }
}

/// The type of a `static` that is used only beside calls of the library.
pub struct JobLocal<T>(pub RefCell<T>);

// SAFETY: only one thread calls the library.
unsafe impl<T> Sync for JobLocal<T> {}

static ENDINGS: JobLocal<Vec<fn() -> Result>> = JobLocal(RefCell::new(Vec::new()));

/// Has `end` called, once or more, when the program has returned. Calling it from [`run`] would take
/// room on an SPE in the programs that do not need it.
pub fn at_end(end: fn() -> Result) {
    let mut endings = ENDINGS.0.borrow_mut();
    if !endings.iter().any(|&known| fn_addr_eq(known, end)) {
        endings.push(end);
    }
}

/// Runs `work`, and ends the job with `message` if it panics.
pub fn or_end_job<T>(message: &str, work: impl FnOnce() -> T) -> T {
    struct Guard<'a>(&'a str);

    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            machine::fail(&self.0, 101)
        }
    }

    let guard = Guard(message);
    let value = work();
    core::mem::forget(guard);
    value
}
