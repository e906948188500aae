//! A rank that is alone in its job, and spawns SPEs. It puts its fabric aside and becomes rank 0 of a Cell,
//! whose other ranks are the SPEs' `MPI_COMM_WORLD`.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;

use moc_calls::Problem;

use crate::coll;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::processes::Processes;
use crate::mpi::object::comm::Groups;
use crate::mpi::state::Mpi;
use crate::p2p::{Job, Transport, transport};
use crate::types::{Context, Member};

/// The transport that the rank had before its SPEs. It is an extension of `MPI_COMM_SELF`.
struct Native<T>(RefCell<Option<(T, Job)>>);

impl<M: Machine> Mpi<M> {
    fn native(&self) -> Rc<Native<M::Transport>> {
        self.predefined[1].extension_or(|| Native(RefCell::new(None)))
    }

    /// Fails unless the rank can do without its transport.
    fn require_idle(&self) -> Outcome {
        let engine = &self.engine;
        while transport!(engine.advance()) {}
        let is_idle = !self.is_connected()
            && self.rare().contexts.is_parent_free()
            && self.requests.borrow().len() == 0
            && self.rare().messages.borrow().len() == 0
            && self
                .windows
                .get()
                .is_none_or(|it| it.table.borrow().len() == 0)
            && !self.has_files()
            && !engine.has_tasks()
            && !transport!(engine.sweep())
            && transport!(engine.is_idle());
        is_idle
            .then_some(())
            .ok_or_else(|| Error::of(Problem::PpuBusy))
    }

    fn has_spes(&self) -> bool {
        cfg!(not(spu)) && self.native().0.borrow().is_some()
    }

    /// If the rank has spawned SPEs and let go of them: waits for their end, and returns to its own fabric.
    pub(in crate::mpi) fn end_spes_if_idle(&self) -> Outcome {
        if self.has_spes() && self.require_idle().is_ok() {
            coll::meet_finally(&self.engine)?;
            M::Processes::finish_spes(&self.engine);
            // SAFETY: the rank is idle, and has no lock for other threads.
            self.native()
                .0
                .take()
                .map(|it| unsafe { self.engine.replace_transport(it) });
        }
        Ok(())
    }

    /// Fails unless the rank can have external ones.
    pub(super) fn require_native(&self) -> Outcome {
        self.end_spes_if_idle()?;
        match self.has_spes() {
            true => Err(Error::of(Problem::PpuBusy)),
            false => self.with_external_ranks(|_| ()),
        }
    }

    pub(super) fn may_become_ppu(&self) -> Outcome {
        match self.world().size() == 1 && !self.engine.has_lock() {
            true => self.require_idle(),
            false => Err(Error::of(Problem::NotPpu)),
        }
    }

    pub(super) fn become_ppu(
        &self,
        spes: <M::Processes as Processes<M>>::Spes,
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let mut ppu = M::Processes::run_spes(spes).map_err(Error::of)?;
        // SAFETY: the method asks nothing of its caller.
        let job = unsafe { ppu.job() };
        // SAFETY: `may_become_ppu` has found the rank idle, and with no lock for other threads.
        self.native()
            .0
            .replace(Some(unsafe { self.engine.replace_transport((ppu, job)) }));
        Ok(self.link_ppu_and_spes(errhandler))
    }

    /// Both sides know their context beforehand, so an SPE does this only if it asks for its parent.
    pub(super) fn link_ppu_and_spes(&self, errhandler: Handle) -> Handle {
        let member = |rank| Member {
            rank: rank as u16,
            context: Context::PARENT.0,
        };
        let all: Vec<_> = (0..self.engine.job().size).map(member).collect();
        let (ppu, spes) = all.split_at(1);
        let groups = if cfg!(spu) {
            Groups::new(spes, ppu, false)
        } else {
            Groups::new(ppu, spes, true)
        };
        self.add_comm(
            groups,
            self.rare().contexts.clone().reserve_for_parent(),
            errhandler,
        )
        .handle
        .get()
    }
}
