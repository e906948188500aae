//! Spawning a job, and finding the one that has spawned this.

use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::{Collective, Problem};

use crate::mpi::base::argument::At;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::processes::{Command, Processes, Started};
use crate::mpi::communicator::assembly::Party;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::state::Mpi;

/// What the root asks to run.
pub struct Program<'a> {
    /// The command and its arguments.
    pub words: Vec<&'a [u8]>,
    pub ranks: usize,
    pub hints: Info,
}

impl Program<'_> {
    fn command(&self) -> Command<'_> {
        Command {
            words: &self.words,
            ranks: self.ranks,
            directory: self.hints.get(b"wdir"),
            search_path: self.hints.get(b"path"),
            machine: self.hints.get(b"machine"),
        }
    }
}

/// An extension of `MPI_COMM_WORLD`.
struct Parent(Weak<Comm>);

impl<M: Machine> Mpi<M> {
    /// Only the root asks for the programs. Every rank learns how many processes are `wanted`.
    pub fn spawn<'a>(
        &self,
        comm: &Comm,
        root: At<i32>,
        programs: &dyn Fn() -> Outcome<Vec<Program<'a>>>,
        wanted: &Cell<usize>,
    ) -> Outcome<Handle> {
        let root = root.below(comm.size(), Problem::BadRoot)?;
        self.require_native()?;
        let (party, mut asked, mut started) =
            (Party::all(comm, Collective::CommSpawn), Vec::new(), None);
        let ranks = self.ask_leader((&party, root), 1, |ranks| {
            asked = programs()?;
            ranks[0] = asked.iter().map(|it| it.ranks as u64).sum();
            Ok(())
        })?;
        wanted.set(ranks[0] as usize);
        self.ask_leader((&party, root), 0, |_| {
            let commands: Vec<_> = asked.iter().map(Program::command).collect();
            match started
                .insert(self.wait_for_machine(|progress| M::Processes::spawn(&commands, progress))?)
            {
                Started::Job(..) => Ok(()),
                Started::Spes(_) => self.may_become_ppu(),
            }
        })?;
        match started {
            Some(Started::Spes(spes)) => self.become_ppu(spes, comm.errhandler()),
            Some(Started::Job(link, job)) => {
                let children = self.link_over(Collective::CommSpawn, comm, root, Some(link))?;
                self.comm(At(children, 0))?.extend(Rc::new(job));
                Ok(children)
            }
            None => self.link_over(Collective::CommSpawn, comm, root, None),
        }
    }

    /// Lets the job that this rank has spawned with a communicator fail by itself.
    pub(in crate::mpi) fn release_spawned(&self, comm: &Comm) {
        comm.extension().inspect(|job| M::Processes::release(job));
    }

    fn adopt_parent(&self, handle: Handle) -> Outcome<Weak<Comm>> {
        let parent = self.comm(At(handle, 0))?;
        self.comm_set_name(&parent, b"MPI_COMM_PARENT")?;
        self.world().extend(Rc::new(Parent(Rc::downgrade(&parent))));
        Ok(Rc::downgrade(&parent))
    }

    /// Part of starting a native rank. The caller does not hold the engine's lock.
    pub(in crate::mpi) fn connect_to_parent(&self) -> Outcome {
        let Some(port) = M::Processes::parent() else {
            return Ok(());
        };
        self.engine.lock();
        let parent = self.meet_at_port(Collective::CommConnect, self.world(), At(0, 0), &|| {
            Ok((&port, Info::default()))
        });
        let outcome = parent.and_then(|it| self.adopt_parent(it));
        // SAFETY: this thread has taken the lock above.
        unsafe { self.engine.unlock() };
        outcome.map(drop)
    }

    /// As many as the host has cores, or else as are running: the job's ranks and its parents.
    pub(in crate::mpi) fn universe_size(&self) -> usize {
        let parent = self
            .world()
            .extension::<Parent>()
            .and_then(|it| it.0.upgrade());
        let parents = parent.filter(|_| cfg!(not(spu))).map_or(0, |it| it.peers());
        (self.engine.job().size as usize + parents).max(M::Processes::slots())
    }

    pub fn comm_get_parent(&self) -> Outcome<Handle> {
        let parent = match self.world().extension::<Parent>() {
            Some(parent) => parent.0.clone(),
            None if cfg!(spu) && self.engine.job().placement.first.0 > 0 => {
                self.adopt_parent(self.link_ppu_and_spes(self.world().errhandler()))?
            }
            None => Weak::new(),
        };
        Ok(parent
            .upgrade()
            .map_or(Handle::NO_COMM, |it| it.handle.get()))
    }
}
