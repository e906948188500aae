//! What all constructors of communicators share.
//!
//! Each rank reserves a context to receive in, and one all-gather tells the others. Nothing has to
//! be agreed, so any number of constructors may be under way at once.

use alloc::collections::BinaryHeap;
use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::{Collective, Problem, Signature, abi};

use crate::coll::{self, Blocks, Team};
use crate::datatype::{Buffer, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::{Comm, Groups, Purpose};
use crate::mpi::object::context::Reserved;
use crate::mpi::object::group::Group;
use crate::mpi::state::Mpi;
use crate::types::{Communicator, Element, Member};

/// The library's own memory as a buffer of `element`s.
///
/// # Safety
/// The cells outlive the buffer's use, and are made of such elements.
pub unsafe fn buffer_of<T>(cells: &[Cell<T>], element: Element) -> Buffer {
    let count = size_of_val(cells) / element.size();
    // SAFETY: as the caller promises.
    unsafe {
        Buffer::new(
            cells.as_ptr().cast_mut().cast(),
            count,
            Datatype::Basic(element),
        )
    }
}

pub fn signature(call: Collective) -> Signature {
    Signature::new(call, 0, abi::MPI_OP_NULL)
}

/// How the ranks of a constructor find each other's messages.
#[derive(Clone, Copy)]
pub enum Meeting {
    /// All members of a communicator are in this call.
    All(Collective),
    /// Some are, and a program's tag tells them from others.
    Tagged(i32),
}

/// The ranks that take part in a constructor.
pub struct Party {
    pub communicator: Communicator,
    pub meeting: Meeting,
    /// The communicator's members, if no other one has them.
    _members: Vec<Cell<Member>>,
}

impl Party {
    /// Both groups of a communicator, which must outlive the party.
    pub fn all(comm: &Comm, call: Collective) -> Self {
        Self {
            communicator: comm.everyone(),
            meeting: Meeting::All(call),
            _members: Vec::new(),
        }
    }

    /// Some members of a communicator, among whom this rank has the number `rank`.
    pub fn some(comm: &Comm, members: Vec<Cell<Member>>, rank: usize, tag: i32) -> Self {
        // SAFETY: the party owns the members, and its communicator is used only through it.
        let communicator =
            unsafe { Communicator::new(comm.communicator.context(), rank as u32, &members) };
        Self {
            communicator: communicator.spanning(comm.communicator.spans_jobs()),
            meeting: Meeting::Tagged(tag),
            _members: members,
        }
    }
}

/// A group's ranks as members of a communicator.
pub fn members_in(comm: &Comm, group: &At<Group>) -> Outcome<Vec<Cell<Member>>> {
    let (groups, mut members) = (comm.groups(), Vec::with_capacity(group.0.len()));
    let index = groups.local_group().index();
    for &rank in group.0.iter() {
        let number = index
            .number_of(rank)
            .ok_or_else(|| group.part(0).reject(Problem::NotSubgroup))?;
        members.push(groups.members[groups.local.start + number].clone());
    }
    Ok(members)
}

/// What a rank tells the others when a communicator is made.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    /// Its rank in the job, which each receiver fills in by its own numbers.
    rank: i32,
    /// It is negative if the rank has none left.
    context: i32,
    color: i32,
    pub key: i32,
}

/// The members of one colour, by key, and those with equal keys in their old order.
pub fn members(entries: &[Cell<Entry>], color: i32) -> Vec<Member> {
    // A heap sort takes far less of a local store than the standard library's sorts.
    let (mut heap, mut members) = (BinaryHeap::new(), Vec::new());
    for (index, entry) in entries
        .iter()
        .enumerate()
        .filter(|it| it.1.get().color == color)
    {
        heap.push((entry.get().key, index));
    }
    while let Some((_, index)) = heap.pop() {
        let Entry { rank, context, .. } = entries[index].get();
        members.push(Member {
            rank: rank as u16,
            context: context as u16,
        });
    }
    members.reverse();
    members
}

impl<M: Machine> Mpi<M> {
    #[inline(always)]
    pub(in crate::mpi) fn run(&self, party: &Party, collective: impl coll::Collective) -> Outcome {
        let team = Team::new(&party.communicator);
        Ok(match party.meeting {
            Meeting::All(call) => coll::run(&self.engine, team, signature(call).0, collective),
            Meeting::Tagged(tag) => {
                coll::run_tagged(&self.engine, team, Purpose::Subgroup.tag(tag), collective)
            }
        }?)
    }

    pub(super) fn reserve_context(&self) -> Outcome<Reserved> {
        self.rare().contexts.clone().reserve()
    }

    /// Reserves a context and gathers every rank's entry. If one has no context left, all fail.
    #[inline(never)]
    pub(in crate::mpi) fn assemble(
        &self,
        party: &Party,
        color: i32,
        key: i32,
    ) -> Outcome<(Reserved, Vec<Cell<Entry>>)> {
        let reserved = self.reserve_context();
        let context = reserved.as_ref().map_or(-1, |it| it.context().0.into());
        let entries = vec![
            Cell::new(Entry {
                rank: 0,
                context,
                color,
                key
            });
            party.communicator.size() as usize
        ];
        // SAFETY: an entry is four `int`s, and the entries outlive the collective.
        let first = unsafe { buffer_of(&entries[..1], Element::I32) };
        self.run(
            party,
            coll::Allgather {
                block: None,
                rooms: Blocks::even(&first),
            },
        )?;
        for (member, entry) in (0..).zip(&entries) {
            entry.update(|it| Entry {
                rank: party.communicator.peer(member).0 as i32,
                ..it
            });
        }
        match entries.iter().all(|entry| entry.get().context >= 0) {
            true => Ok((reserved?, entries)),
            false => Err(Error::of(Problem::ContextsExhausted)),
        }
    }

    #[inline(always)]
    fn create_comm(
        &self,
        handle: Handle,
        groups: Groups,
        rank: usize,
        context: Reserved,
    ) -> Rc<Comm> {
        let is_external = |it: &Cell<Member>| usize::from(it.get().rank) >= self.world().size();
        let spans_jobs = cfg!(not(spu)) && groups.members.iter().any(is_external);
        let comm = Comm::create(handle, groups, rank, context, spans_jobs);
        if spans_jobs {
            self.note_connection(&comm);
        }
        comm
    }

    /// Hands the program a communicator of which this rank is a local member.
    #[inline(never)]
    pub(in crate::mpi) fn add_comm(
        &self,
        groups: Groups,
        context: Reserved,
        errhandler: Handle,
    ) -> Rc<Comm> {
        let rank = groups.local_group().number_of(self.own_rank()).unwrap_or(0);
        let mut comms = self.comms.borrow_mut();
        let comm = self.create_comm(comms.next_handle(), groups, rank, context);
        comm.set_errhandler(errhandler);
        comms.insert(comm.clone());
        comm
    }

    /// The same ranks in a context of their own, for a window or a file.
    pub(in crate::mpi) fn hidden_duplicate(
        &self,
        call: Collective,
        comm: &Comm,
    ) -> Outcome<Rc<Comm>> {
        let (context, entries) = self.assemble(&Party::all(comm, call), 0, 0)?;
        let groups = Groups::single(&members(&entries, 0));
        Ok(self.create_comm(Handle::NO_COMM, groups, comm.rank(), context))
    }

    /// Tells all members some numbers, and returns each one's.
    #[inline(always)]
    pub(in crate::mpi) fn share<const N: usize>(
        &self,
        call: Collective,
        comm: &Comm,
        own: [i64; N],
    ) -> Outcome<Vec<[i64; N]>> {
        let mut all = vec![own; comm.size()];
        self.gather_numbers(call, comm, all.as_flattened_mut(), N)?;
        Ok(all)
    }

    #[inline(never)]
    fn gather_numbers(
        &self,
        call: Collective,
        comm: &Comm,
        all: &mut [i64],
        each: usize,
    ) -> Outcome {
        // SAFETY: the numbers outlive the collective.
        let first = unsafe {
            buffer_of(
                &Cell::from_mut(all).as_slice_of_cells()[..each],
                Element::I64,
            )
        };
        self.run(
            &Party::all(comm, call),
            coll::Allgather {
                block: None,
                rooms: Blocks::even(&first),
            },
        )
    }

    /// One communicator of a whole party, in the order of their keys.
    pub(super) fn unite(&self, party: &Party, key: i32, errhandler: Handle) -> Outcome<Handle> {
        let (context, entries) = self.assemble(party, 0, key)?;
        Ok(self
            .add_comm(Groups::single(&members(&entries, 0)), context, errhandler)
            .handle
            .get())
    }

    /// The communicator of the ranks with this one's colour, if that is not `MPI_UNDEFINED`.
    #[inline(never)]
    pub(super) fn split(
        &self,
        call: Collective,
        comm: &Comm,
        color: i32,
        key: i32,
    ) -> Outcome<Option<Rc<Comm>>> {
        let (context, entries) = self.assemble(&Party::all(comm, call), color, key)?;
        let groups = comm.groups();
        let (local, remote) = (
            members(&entries[groups.local.clone()], color),
            members(&entries[groups.remote()], color),
        );
        let exists = color != abi::MPI_UNDEFINED && remote.is_empty() != comm.is_inter();
        Ok(exists.then(|| {
            self.add_comm(
                Groups::new(&local, &remote, groups.local.start == 0),
                context,
                comm.errhandler(),
            )
        }))
    }
}

pub fn handle_of(comm: Option<Rc<Comm>>) -> Handle {
    comm.map_or(Handle::NO_COMM, |comm| comm.handle.get())
}
