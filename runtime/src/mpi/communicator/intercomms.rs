//! Making and merging intercommunicators.

use alloc::vec;
use core::cell::Cell;

use moc_calls::{Collective, Problem, abi};

use super::assembly::{Party, buffer_of, members, members_in};
use crate::coll::{self, Root};
use crate::datatype::Buffer;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::{Comm, Groups, Purpose};
use crate::mpi::object::context::Reserved;
use crate::mpi::object::group::Group;
use crate::mpi::state::Mpi;
use crate::types::{Destination, Element, Member, Pattern};

/// How a leader reaches the other one.
type Bridge = (Destination, Pattern);

fn bridge(comm: &Comm, other: usize, tag: i32) -> Bridge {
    let (private, tag) = (comm.communicator.private(), Purpose::Bridge.tag(tag));
    (
        private.to(other as u32, tag),
        private.from(Some(other as u32), Some(tag)),
    )
}

impl<M: Machine> Mpi<M> {
    /// The leaders swap, and each tells its group.
    fn swap_by_leaders(
        &self,
        party: &Party,
        leader: usize,
        bridge: Option<Bridge>,
        outgoing: Buffer,
        buffer: &Buffer,
    ) -> Outcome {
        let error =
            bridge.and_then(|(to, from)| self.engine.exchange(&outgoing, to, buffer, from).error);
        error.map_or(Ok(()), Err)?;
        self.run(
            party,
            coll::Broadcast {
                buffer,
                root: Root::Member(leader as u32),
            },
        )
    }

    /// Joins this rank's group to another. Only the leader has a bridge.
    fn link(
        &self,
        party: &Party,
        leader: usize,
        bridge: Option<Bridge>,
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let swap =
            |outgoing, incoming| self.swap_by_leaders(party, leader, bridge, outgoing, &incoming);
        let (context, entries) = self.assemble(party, 0, 0)?;
        let mut local = members(&entries, 0);
        // Ranks of several jobs have no numbers in common, and go by their names.
        let is_external = |rank: u32| cfg!(not(spu)) && rank >= self.engine.job().size;
        let has_several_jobs = local.iter().any(|it| is_external(it.rank.into()));
        let wants_names = has_several_jobs || bridge.is_some_and(|it| is_external(it.0.peer.0));
        let sizes = [local.len() as u32, wants_names.into(), 0, 0].map(Cell::new);
        // SAFETY: the sizes outlive the swap.
        unsafe {
            swap(
                buffer_of(&sizes[..2], Element::U32),
                buffer_of(&sizes[2..], Element::U32),
            )?
        };
        if cfg!(not(spu)) && (has_several_jobs || sizes[3].get() != 0) {
            let exchange = |ours: &[u64], theirs: &mut [u64]| {
                let Some((to, from)) = bridge else {
                    return Ok(());
                };
                let (mut ours, theirs) =
                    (ours.to_vec(), Cell::from_mut(theirs).as_slice_of_cells());
                let ours = Cell::from_mut(&mut ours[..]).as_slice_of_cells();
                // SAFETY: both outlive the exchange.
                let [ours, theirs] =
                    [ours, theirs].map(|it| unsafe { buffer_of(it, Element::U64) });
                Ok(self
                    .engine
                    .exchange(&ours, to, &theirs, from)
                    .error
                    .map_or(Ok(()), Err)?)
            };
            return self.link_by_names(party, leader, &exchange, (context, local), errhandler);
        }
        let mut remote = vec![
            Member {
                rank: 0,
                context: 0
            };
            sizes[2].get() as usize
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
        self.add_intercomm(
            Groups::new(&local, &remote, local[0].rank < remote[0].rank),
            context,
            errhandler,
        )
    }

    pub(in crate::mpi) fn add_intercomm(
        &self,
        groups: Groups,
        context: Reserved,
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let others = groups.remote_group().index();
        match groups.local_group().iter().find(|&&it| others.has(it)) {
            Some(&shared) => Err(Error::with(Problem::OverlappingGroups, shared as isize, 0)),
            None => Ok(self.add_comm(groups, context, errhandler).handle.get()),
        }
    }

    pub fn intercomm_create(
        &self,
        local: &Comm,
        leader: At<i32>,
        peer: At<Handle>,
        other: At<i32>,
        tag: At<i32>,
    ) -> Outcome<Handle> {
        let leader = leader.below(local.size(), Problem::BadRank)?;
        let reach = || -> Outcome<Bridge> {
            let peer = self.comm(peer)?;
            Ok(bridge(
                &peer,
                other.below(peer.peers(), Problem::BadRank)?,
                tag.tag()?,
            ))
        };
        let bridge = (leader == local.rank()).then(reach).transpose()?;
        self.link(
            &Party::all(local, Collective::IntercommCreate),
            leader,
            bridge,
            local.errhandler(),
        )
    }

    pub fn intercomm_create_from_groups(
        &self,
        local: At<Group>,
        leader: At<i32>,
        remote: At<Handle>,
        other: At<i32>,
        name: &[u8],
        errhandler: Handle,
    ) -> Outcome<Handle> {
        let (world, tag) = (self.world(), moc_calls::hash(name) as i32);
        let Some(rank) = local
            .0
            .number_of(self.own_rank())
            .filter(|_| remote.0.0 != abi::MPI_GROUP_EMPTY)
        else {
            return Ok(Handle::NO_COMM);
        };
        let leader = leader.below(local.0.len(), Problem::BadRank)?;
        let reach = || -> Outcome<Bridge> {
            let remote = self.group(remote)?;
            let other = world
                .groups()
                .local_group()
                .number_of(remote[other.below(remote.len(), Problem::BadRank)?]);
            Ok(bridge(
                world,
                other.ok_or_else(|| Error::of(Problem::NotSubgroup))?,
                tag,
            ))
        };
        let bridge = (leader == rank).then(reach).transpose()?;
        self.link(
            &Party::some(world, members_in(world, &local)?, rank, tag),
            leader,
            bridge,
            errhandler,
        )
    }

    pub fn intercomm_merge(&self, comm: &Comm, high: i32) -> Outcome<Handle> {
        self.unite(
            &Party::all(comm, Collective::IntercommMerge),
            (high != 0).into(),
            comm.errhandler(),
        )
    }
}
