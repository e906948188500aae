//! The library's own state: whether it runs, and which features a program has brought in.

use core::cell::Cell;
use core::ffi::c_int;
use core::ops::Deref;
use core::sync::atomic::{AtomicU32, Ordering};

use moc_calls::{CallId, Problem};
use moc_runtime::datatype::Format;

use crate::calls::Fallbacks;
use crate::engine;
use crate::error::{Error, Outcome};
use crate::request::staging::Staging;

/// A static that only the thread inside the library uses.
pub struct Global<T>(pub T);

// SAFETY: one thread at a time is inside the library; see `threads`.
unsafe impl<T> Sync for Global<T> {}

impl<T> Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Before,
    Running,
    After,
}

/// Any thread may ask for it at any time.
static PHASE: AtomicU32 = AtomicU32::new(Phase::Before as u32);

impl Phase {
    #[inline(always)]
    pub fn is_now(self) -> bool {
        // ORDER(phase): a program orders its calls after `MPI_Init` by its own means.
        PHASE.load(Ordering::Relaxed) == self as u32
    }

    pub fn begin(self) {
        // ORDER(phase): see `is_now`.
        PHASE.store(self as u32, Ordering::Relaxed);
    }
}

/// Begins a call that needs the library to be running.
#[inline(always)]
pub fn enter(call: CallId) -> Outcome {
    if !Phase::Running.is_now() {
        return Err(not_running());
    }
    // SAFETY: a slot is filled while the library runs.
    unsafe { engine::enter(call) };
    Ok(())
}

#[cold]
fn not_running() -> Error {
    Error::of(if Phase::Before.is_now() {
        Problem::NotInitialised
    } else {
        Problem::Finalised
    })
}

/// What `MPI_Init_thread` has provided.
pub static THREAD_LEVEL: Global<Cell<c_int>> = Global(Cell::new(0));

/// The format in which elements of several types are packed, so that every rank can read them.
pub static FORMAT: Global<Cell<Format>> = Global(Cell::new(Format::Native));

/// The job's [`hosts`](crate::engine::Job::hosts).
pub static HOSTS: Global<Cell<&[u32]>> = Global(Cell::new(&[]));

/// Code that common calls need only once a program has used a rarer one, which installs it.
pub struct Hooks {
    /// Installed with the first derived datatype.
    pub staging: Cell<Option<&'static Staging>>,
    /// Installed with the first operator or intercommunicator.
    pub fallbacks: Cell<Option<&'static Fallbacks>>,
    /// What `MPI_Init` does last. On an SPE, installed before `main` if `MPI_Cancel` is linked.
    pub accept_recalls: Cell<Option<unsafe fn()>>,
    /// What `MPI_Finalize` does first, and second.
    pub delete_attributes: Cell<Option<fn() -> Outcome>>,
    pub finish_background: Cell<Option<fn()>>,
}

// Were it private, the optimiser would see that each has only one value, and link them all.
#[cfg_attr(spu, unsafe(export_name = "__moc_hooks"))]
pub static HOOKS: Global<Hooks> = Global(Hooks {
    staging: Cell::new(None),
    fallbacks: Cell::new(None),
    accept_recalls: Cell::new(if cfg!(spu) {
        None
    } else {
        Some(engine::accept_recalls)
    }),
    delete_attributes: Cell::new(None),
    finish_background: Cell::new(None),
});
