//! Making and merging intercommunicators.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::Problem;
use moc_runtime::datatype::Buffer;
use moc_runtime::schedule::{Planner, Root};
use moc_runtime::{Element, Member};

use super::{FALLBACKS, assemble, buffer_of, members, numbers_in, publish_comm, run, world};
use crate::argument::{At, Out};
use crate::check;
use crate::error::{Errhandler, Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::{self, Comm, Purpose, Roster};
use crate::object::group::{self, Group};
use crate::state::HOOKS;

/// How a leader reaches the other one: a communicator, the other's number in it, and a tag.
type Bridge<'a> = (&'a Comm, usize, c_int);

/// Joins this rank's group, which `group` plans collectives of, to another.
fn link<'a>(
    group: &dyn Fn() -> Planner<'a>,
    leader: usize,
    bridge: Option<Bridge>,
    errhandler: Errhandler,
    new: Out<Handle>,
) -> Outcome {
    // The leaders swap, and each tells its group.
    let swap = |outgoing: Buffer, incoming: Buffer| {
        if let Some((comm, other, tag)) = bridge {
            let mut planner = Planner::new(comm.communicator.private(), Purpose::Bridge.tag(tag));
            planner.send(&outgoing, other as u32);
            planner.receive(&incoming, other as u32);
            run(planner)?;
        }
        let mut planner = group();
        planner.broadcast(&incoming, Root::Member(leader as u32));
        run(planner)
    };
    let (context, entries) = assemble(group(), 0, 0)?;
    let mut local = members(&entries, 0);
    let sizes = [local.len() as u32, 0].map(Cell::new);
    // SAFETY: the sizes outlive the swap.
    unsafe {
        swap(
            buffer_of(&sizes[..1], Element::U32),
            buffer_of(&sizes[1..], Element::U32),
        )?
    };
    let mut remote = vec![
        Member {
            rank: 0,
            context: 0
        };
        sizes[1].get() as usize
    ];
    let [outgoing, incoming] =
        [&mut local, &mut remote].map(|it| Cell::from_mut(&mut it[..]).as_slice_of_cells());
    // SAFETY: a member is two `u16`s, and both lists outlive the swap.
    unsafe {
        swap(
            buffer_of(outgoing, Element::U16),
            buffer_of(incoming, Element::U16),
        )?
    };
    if let Some(shared) = local
        .iter()
        .find(|it| remote.iter().any(|other| other.rank == it.rank))
    {
        return Err(Error::with(
            Problem::OverlappingGroups,
            shared.rank as isize,
            0,
        ));
    }
    HOOKS.fallbacks.set(Some(&FALLBACKS));
    publish_comm(
        Some(Comm::create(
            Roster::new(&local, &remote),
            context,
            errhandler,
        )),
        new,
    )
}

pub fn intercomm_create(
    local: &Comm,
    leader: At<c_int>,
    peer: At<Handle>,
    other: At<c_int>,
    tag: At<c_int>,
    new: Out<Handle>,
) -> Outcome {
    let leader = leader.below(local.size(), Problem::BadRank)?;
    let bridge = || -> Outcome<Bridge> {
        let peer = check::comm(peer)?;
        Ok((
            peer,
            other.below(peer.peers(), Problem::BadRank)?,
            check::tag(tag)?,
        ))
    };
    let bridge = (leader == local.rank()).then(bridge).transpose()?;
    link(
        &|| local.planner(),
        leader,
        bridge,
        local.errhandler.get(),
        new,
    )
}

pub fn intercomm_create_from_groups(
    local: At<Group>,
    leader: At<c_int>,
    remote: At<Handle>,
    other: At<c_int>,
    name: &[u8],
    errhandler: Errhandler,
    new: Out<Handle>,
) -> Outcome {
    let (world, tag) = (world()?, moc_calls::hash(name) as c_int);
    let Some(place) = group::place(&local.0, comm::own_rank()).filter(|_| remote.0 != group::EMPTY)
    else {
        return publish_comm(None, new);
    };
    let leader = leader.below(local.0.len(), Problem::BadRank)?;
    let bridge = || -> Outcome<Bridge> {
        let remote = check::group(remote)?;
        Ok((
            world,
            remote[other.below(remote.len(), Problem::BadRank)?].into(),
            tag,
        ))
    };
    let (bridge, numbers) = (
        (leader == place).then(bridge).transpose()?,
        numbers_in(world, &local)?,
    );
    let group = || {
        Planner::among(
            world.communicator.private(),
            &numbers,
            Purpose::Gathering.tag(tag),
        )
    };
    link(&group, leader, bridge, errhandler, new)
}

pub fn intercomm_merge(comm: &Comm, high: c_int, new: Out<Handle>) -> Outcome {
    let (context, entries) = assemble(comm.roster_planner(), 0, (high != 0).into())?;
    let everyone: Vec<_> = members(&entries, 0);
    publish_comm(
        Some(Comm::create(
            Roster::new(&everyone, &[]),
            context,
            comm.errhandler.get(),
        )),
        new,
    )
}
