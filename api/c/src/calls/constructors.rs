//! Making and freeing communicators.
//!
//! Each rank reserves a context to receive in, and one all-gather tells the others. Nothing has to
//! be agreed, so any number of constructors may be under way at once.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::{Buffer, Datatype};
use moc_runtime::schedule::Planner;
use moc_runtime::{Context, Element, Member};

use super::{answer, give_hints};
use crate::argument::{At, Out};
use crate::check;
use crate::error::{Errhandler, Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::{self, Comm, Purpose, Roster};
use crate::object::context::Reserved;
use crate::object::group::{self, Group};
use crate::object::info::{self, Info};
use crate::request::plan::Plan;

/// The library's own memory as a buffer of `element`s.
///
/// # Safety
/// The cells outlive the buffer's use, and are made of such elements.
pub(super) unsafe fn buffer_of<T>(cells: &[Cell<T>], element: Element) -> Buffer {
    // SAFETY: as the caller promises.
    unsafe {
        Buffer::new(
            cells.as_ptr().cast_mut().cast(),
            size_of_val(cells) / element.size(),
            Datatype::Basic(element),
        )
    }
}

pub(super) fn run(planner: Planner) -> Outcome {
    Plan::new(planner, Context::WORLD, None).run()
}

/// What a rank tells the others when a communicator is made.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Entry {
    /// Its rank in the job.
    rank: c_int,
    context: c_int,
    pub color: c_int,
    pub key: c_int,
}

impl Entry {
    pub fn member(&self) -> Member {
        Member {
            rank: self.rank as u16,
            context: self.context as u16,
        }
    }
}

/// Reserves a context and gathers every rank's entry. If one has no context left, all fail.
pub(super) fn assemble(
    mut planner: Planner,
    color: c_int,
    key: c_int,
) -> Outcome<(Reserved, Vec<Entry>)> {
    let context = Reserved::take();
    let number = context.as_ref().map_or(-1, |it| it.0.0.into());
    let entries = vec![
        Cell::new(Entry {
            rank: comm::own_rank().into(),
            context: number,
            color,
            key
        });
        planner.size()
    ];
    // SAFETY: an entry is four `int`s, and the entries outlive the run.
    let rooms: Vec<_> = entries
        .chunks(1)
        .map(|entry| unsafe { buffer_of(entry, Element::I32) })
        .collect();
    planner.all_gather(None, &rooms);
    run(planner)?;
    if entries.iter().any(|entry| entry.get().context < 0) {
        return Err(Error::of(Problem::ContextsExhausted));
    }
    Ok((
        context?,
        entries.into_iter().map(Cell::into_inner).collect(),
    ))
}

/// The members of one colour, by key, and those with equal keys in their old order.
pub(super) fn members(entries: &[Entry], color: c_int) -> Vec<Member> {
    // An insertion sort is stable, small, and quick for keys that are nearly in order.
    let mut sorted: Vec<&Entry> = Vec::new();
    for entry in entries.iter().filter(|entry| entry.color == color) {
        sorted.insert(
            sorted.partition_point(|other| other.key <= entry.key),
            entry,
        );
    }
    sorted.into_iter().map(Entry::member).collect()
}

/// The communicator of the ranks with this one's colour, if that is not `MPI_UNDEFINED`.
pub(super) fn split(comm: &Comm, color: c_int, key: c_int) -> Outcome<Option<&'static Comm>> {
    let (context, entries) = assemble(comm.roster_planner(), color, key)?;
    let roster = &comm.details().roster;
    let [local, remote] =
        [roster.local.clone(), roster.remote()].map(|part| members(&entries[part], color));
    let exists = color != abi::MPI_UNDEFINED && remote.is_empty() != comm.is_inter();
    Ok(exists.then(|| Comm::create(Roster::new(&local, &remote), context, comm.errhandler.get())))
}

pub(super) fn publish_comm(comm: Option<&Comm>, new: Out<Handle>) -> Outcome {
    answer(new, comm.map_or(Handle::NO_COMM, |comm| comm.handle))
}

pub fn comm_split(comm: &Comm, color: At<c_int>, key: c_int, new: Out<Handle>) -> Outcome {
    if color.0 != abi::MPI_UNDEFINED {
        color.natural()?;
    }
    publish_comm(split(comm, color.0, key)?, new)
}

/// A host's native ranks share memory. No SPE shares its local store, and no finer resource is known.
pub fn comm_split_type(
    comm: &Comm,
    kind: At<c_int>,
    key: c_int,
    hints: Option<Info>,
    new: Out<Handle>,
) -> Outcome {
    let asks_for_memory = |key: &[u8]| {
        hints
            .as_ref()
            .and_then(|it| info::value(it, key))
            .is_some_and(|it| it == b"mpi_shared_memory")
    };
    let by_memory = match kind.0 {
        abi::MPI_COMM_TYPE_SHARED => true,
        abi::MPI_COMM_TYPE_HW_GUIDED | abi::MPI_COMM_TYPE_RESOURCE_GUIDED => {
            asks_for_memory(b"mpi_hw_resource_type")
        }
        abi::MPI_COMM_TYPE_HW_UNGUIDED | abi::MPI_UNDEFINED => false,
        _ => return Err(kind.reject(Problem::BadValue)),
    };
    let memory = if cfg!(spu) {
        1 + c_int::from(comm::own_rank())
    } else {
        // From the top down, so as to meet no SPE's number.
        let host = crate::state::HOSTS.get().get(usize::from(comm::own_rank()));
        c_int::MAX - host.map_or(0, |&host| host as c_int)
    };
    publish_comm(
        split(
            comm,
            if by_memory {
                memory
            } else {
                abi::MPI_UNDEFINED
            },
            key,
        )?,
        new,
    )?;
    give_hints(new, hints)
}

/// The numbers that a group's ranks have in a communicator.
pub(super) fn numbers_in(comm: &Comm, group: &At<Group>) -> Outcome<Vec<u32>> {
    let ranks = comm.details().roster.local_ranks();
    let numbers = group
        .0
        .iter()
        .map(|&rank| group::place(&ranks, rank).map(|it| it as u32));
    numbers
        .collect::<Option<_>>()
        .ok_or_else(|| group.part(0).reject(Problem::NotSubgroup))
}

/// Within one group, ranks may pass different groups that do not overlap.
pub fn comm_create(comm: &Comm, group: At<Group>, new: Out<Handle>) -> Outcome {
    numbers_in(comm, &group)?;
    let (color, key) = match group::place(&group.0, comm::own_rank()) {
        Some(place) => (
            if comm.is_inter() {
                0
            } else {
                group.0[0].into()
            },
            place as c_int,
        ),
        None => (abi::MPI_UNDEFINED, 0),
    };
    publish_comm(split(comm, color, key)?, new)
}

fn gather_group(
    comm: &Comm,
    group: &At<Group>,
    tag: c_int,
    errhandler: Errhandler,
    new: Out<Handle>,
) -> Outcome {
    let numbers = numbers_in(comm, group)?;
    if !group.0.contains(&comm::own_rank()) {
        return publish_comm(None, new);
    }
    let planner = Planner::among(
        comm.communicator.private(),
        &numbers,
        Purpose::Gathering.tag(tag),
    );
    let (context, entries) = assemble(planner, 0, 0)?;
    publish_comm(
        Some(Comm::create(
            Roster::new(&members(&entries, 0), &[]),
            context,
            errhandler,
        )),
        new,
    )
}

pub fn comm_create_group(comm: &Comm, group: At<Group>, tag: c_int, new: Out<Handle>) -> Outcome {
    gather_group(comm, &group, tag, comm.errhandler.get(), new)
}

pub(super) fn world() -> Outcome<&'static Comm> {
    check::comm(At(Handle::WORLD, u8::MAX))
}

pub fn comm_create_from_group(
    group: At<Group>,
    name: &[u8],
    errhandler: Errhandler,
    new: Out<Handle>,
) -> Outcome {
    gather_group(
        world()?,
        &group,
        moc_calls::hash(name) as c_int,
        errhandler,
        new,
    )
}

/// Gives a new communicator what a duplicate inherits, or else frees it.
fn inherit(old: &Comm, duplicate: &Comm, new: Out<Handle>) -> Outcome {
    let (from, to) = (old.details(), duplicate.details());
    to.topology.replace(from.topology.borrow().clone());
    new.set(duplicate.handle);
    from.attributes
        .copy_to(old.handle, &to.attributes)
        .inspect_err(|_| {
            _ = to.attributes.clear(duplicate.handle);
            Comm::destroy(new.replace(Handle::NO_COMM));
        })
}

pub fn comm_dup(comm: &Comm, new: Out<Handle>) -> Outcome {
    split(comm, 0, 0)?.map_or(Ok(()), |duplicate| inherit(comm, duplicate, new))
}

/// The duplicate exists at once, and the other members' contexts arrive in its roster.
pub fn comm_idup(comm: &Comm, new: Out<Handle>, request: Out<Handle>) -> Outcome {
    let (context, roster) = (Reserved::take()?, comm.details().roster.clone());
    roster.members[roster.local.start + comm.rank()].set(Member {
        rank: comm::own_rank(),
        context: context.0.0,
    });
    let duplicate = Comm::create(roster, context, comm.errhandler.get());
    inherit(comm, duplicate, new)?;
    let members = duplicate.details().roster.members.chunks(1);
    // SAFETY: a member is two `u16`s, and a program may not free the duplicate before it is made.
    let rooms: Vec<_> = members
        .map(|member| unsafe { buffer_of(member, Element::U16) })
        .collect();
    let mut planner = comm.roster_planner();
    planner.all_gather(None, &rooms);
    Plan::new(planner, comm.communicator.context(), None).start(request)
}

pub fn comm_free(handle: At<Out<Handle>>) -> Outcome {
    let old = handle.part(handle.0.get());
    let comm = check::comm(old)?;
    let context = comm.communicator.context();
    if [Handle::WORLD, Handle::SELF].contains(&old.0) {
        return Err(old.reject(Problem::PredefinedComm).within(context));
    }
    comm.details()
        .attributes
        .clear(old.0)
        .map_err(|error| error.within(context))?;
    Comm::destroy(old.0);
    answer(handle.0, Handle::NO_COMM)
}
