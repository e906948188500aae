//! Making and freeing communicators.

use alloc::rc::Rc;
use core::cell::Cell;

use moc_calls::{Collective, Problem, abi};

use super::assembly::{Party, buffer_of, handle_of, members_in, signature};
use crate::coll::{self, Blocks, Team};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::collective::form::Blocking;
use crate::mpi::object::attribute::Attributes;
use crate::mpi::object::comm::{Comm, Groups};
use crate::mpi::object::group::Group;
use crate::mpi::object::info::Info;
use crate::mpi::object::topology;
use crate::mpi::state::Mpi;
use crate::types::{Element, Member};

impl<M: Machine> Mpi<M> {
    pub fn comm_split(&self, comm: &Comm, color: At<i32>, key: i32) -> Outcome<Handle> {
        if color.0 != abi::MPI_UNDEFINED {
            color.natural()?;
        }
        self.split(Collective::CommSplit, comm, color.0, key)
            .map(handle_of)
    }

    /// A host's native ranks share memory. No SPE shares its local store, and no finer resource is known.
    pub fn comm_split_type(
        &self,
        comm: &Comm,
        kind: At<i32>,
        key: i32,
        hints: Info,
    ) -> Outcome<Handle> {
        let by_memory = match kind.0 {
            abi::MPI_COMM_TYPE_SHARED => true,
            abi::MPI_COMM_TYPE_HW_GUIDED | abi::MPI_COMM_TYPE_RESOURCE_GUIDED => {
                hints.get(b"mpi_hw_resource_type") == Some(b"mpi_shared_memory")
            }
            abi::MPI_COMM_TYPE_HW_UNGUIDED | abi::MPI_UNDEFINED => false,
            _ => return Err(kind.reject(Problem::BadValue)),
        };
        let color = match self.engine.nodes().get(usize::from(self.own_rank())) {
            _ if !by_memory => abi::MPI_UNDEFINED,
            _ if cfg!(spu) => self.own_rank().into(),
            // From the top down, so as to meet no SPE's number.
            node => i32::MAX - node.map_or(0, |&node| node as i32),
        };
        self.with_hints(
            self.split(Collective::CommSplitType, comm, color, key)?,
            hints,
        )
    }

    fn with_hints(&self, comm: Option<Rc<Comm>>, hints: Info) -> Outcome<Handle> {
        comm.as_ref()
            .map_or(Ok(()), |comm| self.comm_set_info(comm, hints))?;
        Ok(handle_of(comm))
    }

    /// Within one group, ranks may pass different groups that do not overlap.
    pub fn comm_create(&self, comm: &Comm, group: At<Group>) -> Outcome<Handle> {
        members_in(comm, &group)?;
        let number_in_comm = |rank| comm.groups().local_group().number_of(rank).unwrap_or(0) as i32;
        let (color, key) = match group.0.number_of(self.own_rank()) {
            Some(number) if comm.is_inter() => (0, number),
            Some(number) => (number_in_comm(group.0[0]), number),
            None => (abi::MPI_UNDEFINED, 0),
        };
        self.split(Collective::CommCreate, comm, color, key as i32)
            .map(handle_of)
    }

    fn create_among(
        &self,
        comm: &Comm,
        group: &At<Group>,
        tag: i32,
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let members = members_in(comm, group)?;
        match group.0.number_of(self.own_rank()) {
            Some(rank) => self.unite(&Party::some(comm, members, rank, tag), 0, errhandler),
            None => Ok(Handle::NO_COMM),
        }
    }

    pub fn comm_create_group(&self, comm: &Comm, group: At<Group>, tag: i32) -> Outcome<Handle> {
        self.create_among(comm, &group, tag, comm.errhandler())
    }

    pub fn comm_create_from_group(
        &self,
        group: At<Group>,
        name: &[u8],
        errhandler: Handle,
    ) -> Outcome<Handle> {
        self.create_among(
            self.world(),
            &group,
            moc_calls::hash(name) as i32,
            errhandler,
        )
    }

    /// Gives a new communicator what a duplicate inherits, or else frees it.
    fn inherit(&self, old: &Comm, duplicate: &Comm) -> Outcome {
        topology::KINDS
            .iter()
            .filter_map(|kind| old.find_extension(kind.0))
            .for_each(|it| duplicate.extend(it));
        let Some(attributes) = old.extension::<Attributes>() else {
            return Ok(());
        };
        let copies = duplicate.extension_or_default::<Attributes>();
        attributes
            .copy_to(&self.engine, old.handle.get(), &copies)
            .inspect_err(|_| {
                _ = copies.clear(&self.engine, duplicate.handle.get());
                self.withdraw(duplicate);
            })
    }

    fn duplicate(&self, comm: &Comm) -> Outcome<Option<Rc<Comm>>> {
        let duplicate = self.split(Collective::CommDup, comm, 0, 0)?;
        duplicate
            .as_ref()
            .map_or(Ok(()), |it| self.inherit(comm, it))?;
        Ok(duplicate)
    }

    pub fn comm_dup(&self, comm: &Comm) -> Outcome<Handle> {
        self.duplicate(comm).map(handle_of)
    }

    pub fn comm_dup_with_info(&self, comm: &Comm, hints: Info) -> Outcome<Handle> {
        self.with_hints(self.duplicate(comm)?, hints)
    }

    /// The duplicate exists at once, and the other members' contexts arrive in its list of members.
    pub fn comm_idup(&self, comm: &Comm) -> Outcome<(Handle, Handle)> {
        let (context, groups) = (self.reserve_context()?, Groups::clone(&comm.groups()));
        let member = Member {
            rank: self.own_rank(),
            context: context.context().0,
        };
        groups.members[groups.local.start + comm.rank()].set(member);
        let duplicate = self.add_comm(groups, context, comm.errhandler());
        // SAFETY: a member is a rank and a context, both `u16`s, and the collective holds the duplicate.
        let first = unsafe {
            let [_, context] = &*duplicate.groups().members.as_ptr().cast::<[Cell<u16>; 2]>();
            buffer_of(core::slice::from_ref(context), Element::U16)
        };
        let gather = coll::Allgather {
            block: None,
            rooms: Blocks::strided(&first, size_of::<Member>()),
        };
        self.inherit(comm, &duplicate)?;
        let (handle, both) = (duplicate.handle.get(), Rc::new([comm.keep(), duplicate]));
        let request = self.start_collective(
            comm,
            Team::new(&comm.everyone()),
            signature(Collective::CommIdup),
            both,
            gather,
        )?;
        Ok((handle, request))
    }

    pub fn comm_idup_with_info(&self, comm: &Comm, hints: Info) -> Outcome<(Handle, Handle)> {
        let (duplicate, request) = self.comm_idup(comm)?;
        Ok((
            self.with_hints(self.comm(At(duplicate, 2)).ok(), hints)?,
            request,
        ))
    }

    /// Takes a communicator from the program. What is pending on it goes on.
    fn withdraw(&self, comm: &Comm) {
        self.comms
            .borrow_mut()
            .remove(comm.handle.replace(Handle::NO_COMM));
    }

    /// The communicator behind a handle, if the program has made it.
    fn created(&self, handle: At<Handle>) -> Outcome<Rc<Comm>> {
        let comm = self.comm(handle)?;
        match handle.0 {
            Handle::WORLD | Handle::SELF => Err(comm.claim(handle.reject(Problem::PredefinedComm))),
            _ => Ok(comm),
        }
    }

    pub fn comm_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        let comm = self.created(handle.get())?;
        self.delete_attributes(&comm)
            .map_err(|error| comm.claim(error))?;
        self.withdraw(&comm);
        handle.0.set(Handle::NO_COMM);
        Ok(())
    }

    /// It waits for all that is pending on the communicator, and for the other members.
    pub fn comm_disconnect(&self, handle: At<&Cell<Handle>>) -> Outcome {
        let comm = self.created(handle.get())?;
        if let Some(freed) = self.rare().freed.get() {
            freed.wait(&self.engine, &|request| request.is_on(&comm));
        }
        let pending = || {
            self.requests
                .borrow()
                .find(|it| it.is_on(&comm) && it.is_pending(&self.engine))
        };
        self.engine.wait_until(|| pending().is_none());
        if cfg!(not(spu)) {
            self.release_spawned(&comm);
        }
        self.barrier(Blocking(Collective::CommDisconnect), &comm)
            .map_err(|error| comm.claim(error))?;
        drop(comm);
        self.comm_free(handle)?;
        self.end_spes_if_idle()
    }
}
