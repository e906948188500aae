//! Collectives that only move data.

use super::buffers::{Even, Layout, require_apart};
use super::form::Form;
use crate::coll::{self, Blocks, Root};
use crate::datatype::Buffer;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::topology::Neighbours;
use crate::mpi::state::Mpi;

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
        let [buffer] = &buffer.check(self, (root != Root::Neighbour).into())?;
        form.perform_with(
            self,
            comm,
            Some(root),
            None,
            coll::Broadcast { buffer, root },
        )
    }

    /// The buffers of a gather or a scatter that matter on this rank: its own, and the root's.
    #[cfg_attr(not(spu), inline(always))]
    fn own_and_all<L: Layout>(
        &self,
        own: Even,
        all: L,
        root: Root,
        comm: &Comm,
    ) -> Outcome<(Option<Buffer>, Option<L::Checked>)> {
        let (has_own, is_root) = match root {
            Root::Neighbour => (false, false),
            Root::Me => (false, true),
            Root::Member(root) => (true, !comm.is_inter() && root as usize == comm.rank()),
        };
        let own = if has_own {
            own.one_or_in_place(self, is_root)?
        } else {
            None
        };
        Ok((
            own,
            if is_root {
                Some(all.check(self, comm.peers())?)
            } else {
                None
            },
        ))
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
        let (block, rooms) = self.own_and_all(block, rooms, root, comm)?;
        let (block, rooms) = (
            block.as_ref(),
            rooms.as_ref().map_or(Blocks::NONE, L::blocks),
        );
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
        let (room, blocks) = self.own_and_all(room, blocks, root, comm)?;
        let (room, blocks) = (
            room.as_ref(),
            blocks.as_ref().map_or(Blocks::NONE, L::blocks),
        );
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
        let (block, rooms) = (
            block.one_or_in_place(self, !comm.is_inter())?,
            rooms.check(self, comm.peers())?,
        );
        form.perform(
            self,
            comm,
            coll::Allgather {
                block: block.as_ref(),
                rooms: L::blocks(&rooms),
            },
        )
    }

    #[inline(always)]
    pub fn alltoall<F: Form, L: Layout>(
        &self,
        form: F,
        blocks: L,
        rooms: L,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let rooms = rooms.check(self, comm.peers())?;
        let mut checked = None;
        if comm.is_inter() || !blocks.is_in_place() {
            let blocks = checked.insert(blocks.check(self, comm.peers())?);
            require_apart(&blocks.as_ref()[0], &rooms.as_ref()[0])?;
        }
        form.perform(
            self,
            comm,
            coll::Alltoall {
                blocks: checked.as_ref().map(L::blocks),
                rooms: L::blocks(&rooms),
            },
        )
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
