//! Collectives that only move data.

use super::buffers::{Even, Layout, require_apart};
use super::form::Form;
use crate::coll::{self, Blocks, Root};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::topology::Neighbours;
use crate::mpi::state::Mpi;

/// What a rank uses in a gather or a scatter: whether its own buffer, and how many of the root's blocks.
#[cfg_attr(spu, inline(never))]
#[cfg_attr(not(spu), inline(always))]
fn own_and_all(own: &Even, root: Root, comm: &Comm) -> (bool, usize) {
    match root {
        Root::Neighbour => (false, 0),
        Root::Me => (false, comm.peers()),
        Root::Member(root) if comm.is_inter() || root as usize != comm.rank() => (true, 0),
        Root::Member(_) => (!own.is_in_place(), comm.peers()),
    }
}

impl<M: Machine> Mpi<M> {
    #[inline(always)]
    pub fn barrier<F: Form>(&self, form: F, comm: &Comm) -> Outcome<F::Output> {
        form.perform(self, comm, coll::Barrier)
    }

    #[inline(always)]
    pub fn bcast<F: Form>(
        &self,
        form: F,
        buffer: Even,
        root: Root,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let buffer = &buffer.one_if(self, root != Root::Neighbour)?;
        form.perform_with(
            self,
            comm,
            Some(root),
            None,
            coll::Broadcast { buffer, root },
        )
    }

    #[inline(always)]
    pub fn gather<F: Form, L: Layout>(
        &self,
        form: F,
        block: Even,
        rooms: L,
        root: Root,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let (has_own, count) = own_and_all(&block, root, comm);
        let block = block.one_if(self, has_own)?;
        let rooms = rooms.check(self, count)?;
        let (block, rooms) = (has_own.then_some(&block), L::blocks(&rooms));
        form.perform_with(
            self,
            comm,
            Some(root),
            None,
            coll::Gather { block, rooms, root },
        )
    }

    #[inline(always)]
    pub fn scatter<F: Form, L: Layout>(
        &self,
        form: F,
        blocks: L,
        room: Even,
        root: Root,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let (has_own, count) = own_and_all(&room, root, comm);
        let room = room.one_if(self, has_own)?;
        let blocks = blocks.check(self, count)?;
        let (room, blocks) = (has_own.then_some(&room), L::blocks(&blocks));
        form.perform_with(
            self,
            comm,
            Some(root),
            None,
            coll::Scatter { blocks, room, root },
        )
    }

    #[inline(always)]
    pub fn allgather<F: Form, L: Layout>(
        &self,
        form: F,
        block: Even,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let has_own = !block.is_in_place() || comm.is_inter();
        let block = block.one_if(self, has_own)?;
        let rooms = rooms.check(self, comm.peers())?;
        let (block, rooms) = (has_own.then_some(&block), L::blocks(&rooms));
        form.perform(self, comm, coll::Allgather { block, rooms })
    }

    #[inline(always)]
    pub fn alltoall<F: Form, L: Layout>(
        &self,
        form: F,
        blocks: L,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let has_own = !blocks.is_in_place() || comm.is_inter();
        let rooms = rooms.check(self, comm.peers())?;
        let blocks = blocks.check(self, if has_own { comm.peers() } else { 0 })?;
        if has_own {
            require_apart(&blocks.as_ref()[0], &rooms.as_ref()[0])?;
        }
        let (blocks, rooms) = (has_own.then(|| L::blocks(&blocks)), L::blocks(&rooms));
        form.perform(self, comm, coll::Alltoall { blocks, rooms })
    }

    pub fn neighbor_allgather<F: Form, L: Layout>(
        &self,
        form: F,
        block: Even,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let neighbours = Neighbours::of(comm)?;
        self.swap_with(
            form,
            &neighbours,
            Blocks::same(&block.one(self)?),
            rooms,
            comm,
        )
    }

    pub fn neighbor_alltoall<F: Form, L: Layout>(
        &self,
        form: F,
        blocks: L,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let neighbours = Neighbours::of(comm)?;
        let blocks = blocks.check(self, neighbours.destinations.len())?;
        self.swap_with(form, &neighbours, L::blocks(&blocks), rooms, comm)
    }

    fn swap_with<F: Form, L: Layout>(
        &self,
        form: F,
        neighbours: &Neighbours,
        blocks: Blocks,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let &Neighbours {
            ref sources,
            ref destinations,
            is_grid,
        } = neighbours;
        let rooms = rooms.check(self, sources.len())?;
        let rooms = L::blocks(&rooms);
        form.perform(
            self,
            comm,
            coll::NeighborAlltoall {
                blocks,
                destinations,
                rooms,
                sources,
                is_grid,
            },
        )
    }
}
