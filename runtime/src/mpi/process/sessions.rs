//! Opening and closing sessions, beside or without `MPI_Init`.
//!
//! A program may open another session at any time. So once it has opened one, the rank stays in its job
//! until the process exits, and `MPI_Init` and `MPI_Finalize` only begin and end the World Model. Each rank
//! takes part in the job's last barrier once: in `MPI_Finalize`, or else as it exits.

use core::cell::Cell;
use core::sync::atomic::Ordering;

use moc_calls::{Problem, abi};

use super::{AFTER, BEFORE, Process, RUNNING, WorldModel};
use crate::coll;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Origin, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::info::Info;
use crate::mpi::session::THREAD_LEVELS;
use crate::mpi::state::Mpi;

impl<M: Machine> Process<M> {
    const BESIDE_SESSIONS: &'static WorldModel<M> = &WorldModel {
        begin: Self::begin_world,
        end: Self::end_world,
    };

    fn set_world_phase(&self, phase: u32) {
        // ORDER(world): see `world_phase`.
        self.world.store(phase + 1, Ordering::Relaxed);
    }

    /// Returns the level that the rank now has, or the required one if that is lower.
    fn raise_thread_level(&self, mpi: &Mpi<M>, required: i32) -> i32 {
        let is_met = required != abi::MPI_THREAD_MULTIPLE
            || mpi.engine.has_lock()
            || cfg!(not(spu)) && mpi.engine.admit_threads();
        if is_met {
            required
        } else {
            abi::MPI_THREAD_SERIALIZED
        }
    }

    fn begin_world(&self, required: i32) -> Outcome<i32> {
        let (BEFORE, Some(mpi)) = (self.world_phase(), self.running()) else {
            return Err(Error::of(if self.world_phase() == AFTER {
                Problem::Finalised
            } else {
                Problem::AlreadyInitialised
            }));
        };
        self.thread_level
            .set(self.raise_thread_level(mpi, required));
        self.main_thread.set(M::thread());
        self.set_world_phase(RUNNING);
        Ok(self.thread_level.get())
    }

    fn end_world(&self, mpi: &Mpi<M>) -> Outcome {
        match self.world_phase() {
            BEFORE => return Err(Error::of(Problem::NotInitialised)),
            AFTER => return Err(Error::of(Problem::Finalised)),
            _ => {}
        }
        let outcome = mpi
            .hooks
            .delete_attributes
            .get()
            .map_or(Ok(()), |hook| hook(mpi));
        coll::meet_finally(&mpi.engine)?;
        self.set_world_phase(AFTER);
        self.leave_if_exiting(mpi).and(outcome)
    }

    /// Joins the job if the rank is in none. The caller does not hold the engine's lock, and no other
    /// thread is starting MPI.
    pub fn session_init(
        &self,
        join: impl FnOnce() -> M::Transport,
        hints: Info,
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let origin = Origin {
            comm: Handle::NO_SESSION,
            errhandler,
        };
        let wanted = hints.get(b"thread_level").map(<[u8]>::trim_ascii);
        let named = THREAD_LEVELS.iter().find(|it| Some(it.0) == wanted);
        let required = named.map_or(self.thread_level.get(), |it| it.1);
        let world = self.world_phase();
        if self.phase() == BEFORE {
            self.init_thread(join, abi::MPI_THREAD_SINGLE)?;
        }
        let mpi = self
            .mpi()
            .filter(|it| self.phase() == RUNNING || M::rejoin(&it.engine));
        let mpi = mpi.ok_or_else(|| Error::of(Problem::Finalised).arising_in(origin))?;
        self.set_world_phase(world);
        self.world_model.set(Some(Self::BESIDE_SESSIONS));
        self.begin(RUNNING);
        let level = self.raise_thread_level(mpi, required);
        mpi.engine.lock();
        let session = mpi.add_session(errhandler, level);
        // SAFETY: this thread has just taken the lock.
        unsafe { mpi.engine.unlock() };
        Ok(session)
    }

    pub fn session_finalize(&self, mpi: &Mpi<M>, session: At<&Cell<Handle>>) -> Outcome {
        mpi.remove_session(session)?;
        self.leave_if_exiting(mpi)
    }

    /// To be called as the process exits, if it has opened a session. The caller holds the engine's lock.
    pub fn exit(&self, mpi: &Mpi<M>) -> Outcome {
        mpi.predefined[1].extension_or(|| Exiting);
        self.leave_if_exiting(mpi)
    }

    /// The program's own exit handlers may close the last session.
    fn leave_if_exiting(&self, mpi: &Mpi<M>) -> Outcome {
        let is_exiting = mpi.predefined[1].extension::<Exiting>().is_some();
        match self.world_phase() {
            world @ (BEFORE | AFTER) if is_exiting && !mpi.has_sessions() => {
                self.leave(mpi, world == BEFORE)
            }
            _ => Ok(()),
        }
    }
}

/// Marks a rank whose process is exiting.
struct Exiting;
