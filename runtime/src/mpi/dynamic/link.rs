//! Making an intercommunicator of groups that know each other's members only by name.

use alloc::rc::{Rc, Weak};
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::{Collective, Problem};

use crate::coll::{self, Root};
use crate::fabric::capability::{ExternalRanks, ProcessName, Refusal};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::processes::{Processes, Progress};
use crate::mpi::communicator::assembly::{Party, buffer_of, members};
use crate::mpi::object::comm::{Comm, Groups};
use crate::mpi::object::context::Reserved;
use crate::mpi::state::Mpi;
use crate::p2p::{Transport, transport};
use crate::types::{Element, Member, Rank};

/// How a leader sends the other some words, and receives theirs.
pub type Exchange<'a> = &'a dyn Fn(&[u64], &mut [u64]) -> Outcome;
pub type Link<M> = <<M as Machine>::Processes as Processes<M>>::Link;

/// A member's name, and then its context.
type Entry = [u64; 4];

/// The groups of the communicators that have external ranks. It is an extension of `MPI_COMM_SELF`.
#[derive(Default)]
struct Connections {
    groups: RefCell<Vec<Weak<Groups>>>,
    /// One more than the highest number that an external rank has had.
    end: Cell<u32>,
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unreachable => Self::PeerLost,
            Refusal::OtherTunables => Self::OtherTunables,
            Refusal::TooMany => Self::TooManyPeers,
        }
    }
}

/// A problem or none, as a word of a message.
fn to_word(problem: Option<Problem>) -> u64 {
    problem.map_or(0, |it| it as u64 + 1)
}

fn from_word(word: u64) -> Outcome {
    word.checked_sub(1)
        .map_or(Ok(()), |it| Err(Error::of(Problem::numbered(it as usize))))
}

impl<M: Machine> Mpi<M> {
    fn connections(&self) -> Rc<Connections> {
        self.predefined[1].extension_or_default()
    }

    pub(in crate::mpi) fn note_connection(&self, comm: &Comm) {
        let connections = self.connections();
        let mut all = connections.groups.borrow_mut();
        if all.len() == all.capacity() {
            all.retain(|it| it.strong_count() > 0);
        }
        all.push(Rc::downgrade(&comm.groups()));
    }

    /// Whether a communicator has ranks that are not in `MPI_COMM_WORLD`.
    pub(super) fn is_connected(&self) -> bool {
        self.connections()
            .groups
            .borrow()
            .iter()
            .any(|it| it.strong_count() > 0)
    }

    pub(super) fn with_external_ranks<R>(
        &self,
        work: impl FnOnce(&mut dyn ExternalRanks) -> R,
    ) -> Outcome<R> {
        let engine = &self.engine;
        let fabric = transport!(engine.external_ranks()).filter(|_| cfg!(not(spu)));
        fabric
            .map(work)
            .ok_or_else(|| Error::of(Problem::NotNative))
    }

    /// Frees the numbers and the memory of the external ranks that have ended, and that nothing names.
    fn release_ended(&self) {
        let connections = self.connections();
        let mut is_named = vec![false; connections.end.get() as usize];
        let mut note = |rank: u16| is_named.get_mut(usize::from(rank)).map(|it| *it = true);
        for groups in connections.groups.borrow().iter().filter_map(Weak::upgrade) {
            groups.members.iter().for_each(|it| _ = note(it.get().rank));
        }
        for (_, group) in self.groups.borrow().iter() {
            group.iter().for_each(|&it| _ = note(it));
        }
        for rank in
            (self.engine.job().size..connections.end.get()).filter(|&it| !is_named[it as usize])
        {
            // SAFETY: requests and windows keep their communicators.
            unsafe { self.engine.transport().release_if_ended(Rank(rank)) };
        }
    }

    /// Asks the machine for something that may take long.
    pub(super) fn wait_for_machine<R>(
        &self,
        work: impl FnOnce(Progress) -> Result<R, Problem>,
    ) -> Outcome<R> {
        let progress = || {
            self.engine.lock();
            self.engine.progress();
            // SAFETY: this thread has just taken the lock.
            unsafe { self.engine.unlock() };
        };
        self.engine.unlocked(|| work(&progress)).map_err(Error::of)
    }

    /// Has the leader fill so many words, and tells them to its group. If it fails, all do.
    pub(super) fn ask_leader(
        &self,
        (party, leader): (&Party, usize),
        length: usize,
        fill: impl FnOnce(&mut [u64]) -> Outcome,
    ) -> Outcome<Vec<u64>> {
        let mut words = vec![0; length + 1];
        let is_leader = party.communicator.rank() as usize == leader;
        let own = if is_leader {
            fill(&mut words[..length])
        } else {
            Ok(())
        };
        words[length] = to_word(own.as_ref().err().map(|it| it.details().report.problem));
        // SAFETY: the words outlive the collective.
        let buffer = &unsafe {
            buffer_of(
                Cell::from_mut(&mut words[..]).as_slice_of_cells(),
                Element::U64,
            )
        };
        self.run(
            party,
            coll::Broadcast {
                buffer,
                root: Root::Member(leader as u32),
            },
        )?;
        own.and(from_word(words.pop().unwrap_or(0))).map(|()| words)
    }

    /// Joins the ranks of a communicator to the group at the other end of the link that its root has.
    pub(super) fn link_over(
        &self,
        call: Collective,
        comm: &Comm,
        root: usize,
        link: Option<Link<M>>,
    ) -> Outcome<Handle> {
        let party = Party::all(comm, call);
        let (context, entries) = self.assemble(&party, 0, 0)?;
        let exchange = |ours: &[u64], theirs: &mut [u64]| match &link {
            Some(link) => self
                .wait_for_machine(|progress| M::Processes::exchange(link, ours, theirs, progress)),
            None => Ok(()),
        };
        self.link_by_names(
            &party,
            root,
            &exchange,
            (context, members(&entries, 0)),
            comm.errhandler(),
        )
    }

    /// Joins a group that has been assembled to another.
    pub(in crate::mpi) fn link_by_names(
        &self,
        party: &Party,
        leader: usize,
        exchange: Exchange,
        (context, local): (Reserved, Vec<Member>),
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let swap = |ours: &[u64], length| {
            self.ask_leader((party, leader), length, |theirs| exchange(ours, theirs))
        };
        let ours: Vec<Entry> = self.with_external_ranks(|fabric| {
            let entry = |it: &Member| {
                let ProcessName([a, b, c]) = fabric.name(Rank(it.rank.into()));
                [a, b, c, it.context.into()]
            };
            local.iter().map(entry).collect()
        })?;
        let size = swap(&[ours.len() as u64], 1)?[0] as usize;
        let theirs = swap(
            ours.as_flattened(),
            size * size_of::<Entry>() / size_of::<u64>(),
        )?;
        let theirs: &[Entry] = theirs.as_chunks().0;

        self.release_ended();
        let remote: Result<Vec<_>, _> = theirs.iter().map(|it| self.admit(it)).collect();
        // Each learns that all have admitted it, before any goes on and perhaps ends.
        let (_, problems) =
            self.assemble(party, 0, to_word(remote.as_ref().err().copied()) as i32)?;
        let problem = problems
            .iter()
            .map(|it| it.get().key as u64)
            .max()
            .unwrap_or(0);
        from_word(problem.max(swap(&[problem], 1)?[0]))?;
        let remote = remote.map_err(Error::of)?;
        remote
            .iter()
            .try_for_each(|it| self.learn_alias(Rank(it.rank.into())))?;
        self.add_intercomm(
            Groups::new(&local, &remote, ours[0] < theirs[0]),
            context,
            errhandler,
        )
    }

    fn admit(&self, &[a, b, c, context]: &Entry) -> Result<Member, Problem> {
        let engine = &self.engine;
        let Rank(rank) = transport!(engine.admit(ProcessName([a, b, c])))?;
        self.connections().end.update(|it| it.max(rank + 1));
        Ok(Member {
            rank: rank as u16,
            context: context as u16,
        })
    }

    fn learn_alias(&self, peer: Rank) -> Outcome {
        let _alias = self
            .with_external_ranks(|it| it.complete_admission(peer))?
            .ok_or_else(|| Error::of(Problem::PeerLost))?;
        #[cfg(not(spu))]
        self.engine
            .aliases
            .get_or_init(|| core::array::from_fn(|_| self.own_rank().into()).into())
            [peer.0 as usize]
            .set(_alias.0 as u16);
        Ok(())
    }
}
