//! What MPI offers at any time, and its start and end.
//!
//! The standard makes these calls safe from any thread, whatever the level of thread support. Their
//! objects are under a lock of their own, which is never held across a callback.

pub mod errors;
mod infos;
mod sessions;
pub mod tools;

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use moc_calls::{CallId, Problem, abi};

use super::base::argument::Text;
use super::base::error::{Error, Outcome};
use super::base::handle::{Handle, Table};
use super::base::machine::{Engine, Machine};
use super::object::info::Info;
use super::state::{Hook, Mpi};
use crate::coll;

const BEFORE: u32 = 0;
const RUNNING: u32 = 1;
const AFTER: u32 = 2;

/// All of MPI in one process. A test may make many.
pub struct Process<M: Machine> {
    phase: AtomicU32,
    /// It is written once, before the phase leaves `BEFORE`. It stays after `MPI_Finalize`, since
    /// other ranks may still write to the engine's memory.
    mpi: UnsafeCell<MaybeUninit<Mpi<M>>>,
    /// Once a session has been opened: one more than the phase of the World Model, and what changes that.
    world: AtomicU32,
    world_model: Cell<Option<&'static WorldModel<M>>>,
    thread_level: Cell<i32>,
    main_thread: Cell<usize>,
    /// The value of the attribute `MPI_LASTUSEDCODE`.
    last_class: AtomicI32,
    #[cfg(not(spu))]
    shared: std::sync::Mutex<Shared>,
    #[cfg(spu)]
    shared: core::cell::RefCell<Shared>,
}

/// What `MPI_Init` and `MPI_Finalize` do instead, beside sessions.
struct WorldModel<M: Machine> {
    begin: fn(&Process<M>, i32) -> Outcome<i32>,
    end: fn(&Process<M>, &Mpi<M>) -> Outcome,
}

#[cfg(not(spu))]
extern crate std;

struct Shared {
    infos: Table<Info>,
    errors: errors::Registry,
    tools: Option<alloc::boxed::Box<tools::Tools>>,
}

impl<M: Machine> Process<M> {
    #[expect(clippy::new_without_default, reason = "it is made for a static")]
    pub const fn new() -> Self {
        let shared = Shared {
            infos: Table::new(),
            errors: errors::Registry::new(),
            tools: None,
        };
        Self {
            phase: AtomicU32::new(BEFORE),
            mpi: UnsafeCell::new(MaybeUninit::uninit()),
            world: AtomicU32::new(0),
            world_model: Cell::new(None),
            thread_level: Cell::new(abi::MPI_THREAD_SINGLE),
            main_thread: Cell::new(0),
            last_class: AtomicI32::new(abi::MPI_ERR_LASTCODE),
            #[cfg(not(spu))]
            shared: std::sync::Mutex::new(shared),
            #[cfg(spu)]
            shared: core::cell::RefCell::new(shared),
        }
    }

    #[inline(always)]
    fn shared(&self) -> impl core::ops::DerefMut<Target = Shared> {
        #[cfg(not(spu))]
        return self.shared.lock().unwrap_or_else(|it| it.into_inner());
        #[cfg(spu)]
        return self.shared.borrow_mut();
    }

    #[inline(always)]
    fn phase(&self) -> u32 {
        // ORDER(phase): acquires the `Mpi` from `begin`. An SPE has one thread.
        self.phase.load(if cfg!(spu) {
            Ordering::Relaxed
        } else {
            Ordering::Acquire
        })
    }

    #[inline(always)]
    fn begin(&self, phase: u32) {
        // ORDER(phase): releases the `Mpi` to `phase`.
        self.phase.store(
            phase,
            if cfg!(spu) {
                Ordering::Relaxed
            } else {
                Ordering::Release
            },
        );
    }

    fn world_phase(&self) -> u32 {
        // ORDER(world): it guards no data.
        self.world
            .load(Ordering::Relaxed)
            .checked_sub(1)
            .unwrap_or_else(|| self.phase())
    }

    /// The rank, from `MPI_Init` on.
    #[inline(always)]
    pub fn mpi(&self) -> Option<&Mpi<M>> {
        // SAFETY: it has been written, and is not written again.
        (self.phase() != BEFORE).then(|| unsafe { (*self.mpi.get()).assume_init_ref() })
    }

    /// The rank, until `MPI_Finalize`.
    #[inline(always)]
    pub fn running(&self) -> Option<&Mpi<M>> {
        // SAFETY: as in `mpi`.
        (self.phase() == RUNNING).then(|| unsafe { (*self.mpi.get()).assume_init_ref() })
    }

    #[inline(always)]
    pub fn engine(&self) -> Option<&Engine<M>> {
        self.mpi().map(|mpi| &mpi.engine)
    }

    /// Begins a call that needs the library to be running.
    #[inline(always)]
    pub fn enter(&self, call: CallId) -> Outcome<&Mpi<M>> {
        let Some(mpi) = self.running() else {
            return Err(self.out_of_phase());
        };
        mpi.engine.enter(call.0);
        Ok(mpi)
    }

    #[cold]
    #[inline(never)]
    fn out_of_phase(&self) -> Error {
        Error::of(match self.phase() {
            BEFORE => Problem::NotInitialised,
            RUNNING => Problem::AlreadyInitialised,
            _ => Problem::Finalised,
        })
    }

    /// Starts the rank on the transport that `join` makes, and returns its level of thread support.
    pub fn init_thread(&self, join: impl FnOnce() -> M::Transport, required: i32) -> Outcome<i32> {
        if self.phase() != BEFORE {
            return self
                .world_model
                .get()
                .map_or_else(|| Err(self.out_of_phase()), |it| (it.begin)(self, required));
        }
        // SAFETY: nothing refers to it in this phase, and a program calls `MPI_Init` on one thread.
        let mpi = unsafe { (*self.mpi.get()).write(Mpi::new(join())) };
        let is_met =
            required != abi::MPI_THREAD_MULTIPLE || cfg!(not(spu)) && mpi.engine.admit_threads();
        self.thread_level.set(if is_met {
            required
        } else {
            abi::MPI_THREAD_SERIALIZED
        });
        self.main_thread.set(M::thread());
        self.begin(RUNNING);
        if cfg!(not(spu)) {
            mpi.connect_to_parent()?;
        }
        Ok(self.thread_level.get())
    }

    pub fn finalize(&self) -> Outcome {
        let mpi = self.running().ok_or_else(|| self.out_of_phase())?;
        if let Some(model) = self.world_model.get() {
            return (model.end)(self, mpi);
        }
        let outcome = Self::run(mpi, &mpi.hooks.delete_attributes);
        self.leave(mpi, true).and(outcome)
    }

    #[inline(never)]
    fn run(mpi: &Mpi<M>, hook: &Hook<M>) -> Outcome {
        hook.get().map_or(Ok(()), |hook| hook(mpi))
    }

    /// Finishes what other ranks count on, meets them unless it has done that, and leaves the job.
    #[inline(always)]
    fn leave(&self, mpi: &Mpi<M>, meets: bool) -> Outcome {
        Self::run(mpi, &mpi.hooks.finish_freed)?;
        Self::run(mpi, &mpi.hooks.release_datatypes)?;
        Self::run(mpi, &mpi.hooks.close_windows)?;
        // In the order of `HANDLE_KINDS`.
        let held = [
            mpi.requests.borrow().len(),
            mpi.comms.borrow().len(),
            mpi.types.borrow().len(),
            mpi.groups.borrow().len(),
            self.shared().infos.len(),
            mpi.operators.borrow().len(),
        ];
        coll::finalize(&mpi.engine, meets, &held)?;
        Self::run(mpi, &mpi.hooks.finish_freed)?;
        self.begin(AFTER);
        M::leave(&mpi.engine);
        Ok(())
    }

    pub fn initialized(&self) -> Outcome<bool> {
        Ok(self.world_phase() != BEFORE)
    }

    pub fn finalized(&self) -> Outcome<bool> {
        Ok(self.world_phase() == AFTER)
    }

    pub fn abort(&self, _comm: Handle, code: i32) -> Outcome {
        M::abort(self.engine(), code)
    }

    pub fn query_thread(&self) -> Outcome<i32> {
        self.running()
            .map(|_| self.thread_level.get())
            .ok_or_else(|| self.out_of_phase())
    }

    pub fn is_thread_main(&self) -> Outcome<bool> {
        self.query_thread()
            .map(|_| self.main_thread.get() == M::thread())
    }

    pub fn get_version(&self) -> Outcome<(i32, i32)> {
        Ok((abi::MPI_VERSION, abi::MPI_SUBVERSION))
    }

    pub fn abi_get_version(&self) -> Outcome<(i32, i32)> {
        Ok((abi::MPI_ABI_VERSION, abi::MPI_ABI_SUBVERSION))
    }

    pub fn get_library_version(&self) -> Outcome<Text> {
        Ok(concat!("MOC ", env!("CARGO_PKG_VERSION")).as_bytes().into())
    }

    pub fn get_processor_name(&self) -> Outcome<Text> {
        let mut name = alloc::vec![0; abi::MPI_MAX_PROCESSOR_NAME as usize - 1];
        let length = M::host_name(&mut name);
        name.truncate(length);
        Ok(name.into())
    }

    #[inline(always)]
    pub fn wtime(&self) -> f64 {
        M::seconds(self.engine())
    }

    pub fn wtick(&self) -> f64 {
        M::tick()
    }
}

impl<M: Machine> Drop for Process<M> {
    fn drop(&mut self) {
        if self.phase() != BEFORE {
            // SAFETY: it has been written, and nothing refers to it any more.
            unsafe { self.mpi.get_mut().assume_init_drop() };
        }
    }
}
