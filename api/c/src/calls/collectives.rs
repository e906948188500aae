//! Collectives that only move data. Each body plans, and the entry point runs, starts or keeps.

use alloc::vec::Vec;
use core::ffi::c_int;

use moc_calls::Problem;
use moc_runtime::datatype::Buffer;
use moc_runtime::schedule::{Planner, Root};

use crate::check::{Blocks, Even};
use crate::error::{Error, Outcome};
use crate::object::comm::Comm;
use crate::object::topology::Topology;
use crate::request::plan::Plan;

fn planned(comm: &Comm, planner: Planner) -> Outcome<Plan> {
    Ok(Plan::new(planner, comm.communicator.context(), None))
}

/// Refuses a block that is sent from where it is to be received.
pub(super) fn require_apart(block: &Buffer, room: &Buffer) -> Outcome {
    let is_aliased = block.address() == room.address() && block.bytes() > 0 && block.is_like(room);
    if is_aliased {
        Err(Error::of(Problem::AliasedBuffers))
    } else {
        Ok(())
    }
}

pub fn barrier(comm: &Comm) -> Outcome<Plan> {
    let mut planner = comm.planner();
    planner.barrier();
    planned(comm, planner)
}

pub fn bcast(buffer: Even, root: Root, comm: &Comm) -> Outcome<Plan> {
    let buffer = if root == Root::Neighbour {
        Buffer::EMPTY
    } else {
        buffer.one()?
    };
    let mut planner = comm.planner();
    planner.broadcast(&buffer, root);
    planned(comm, planner)
}

/// The buffers of a gather or a scatter that matter on this rank: its own, and the root's.
fn own_and_all(
    own: Even,
    all: Blocks,
    root: Root,
    comm: &Comm,
) -> Outcome<(Option<Buffer>, Vec<Buffer>)> {
    match root {
        Root::Neighbour => Ok((None, Vec::new())),
        Root::Me => Ok((None, all.split(comm.peers())?)),
        Root::Member(root) if comm.is_inter() || root as usize != comm.rank() => {
            Ok((Some(own.one()?), Vec::new()))
        }
        Root::Member(_) => Ok((own.one_or_in_place(true)?, all.split(comm.peers())?)),
    }
}

pub fn gather(block: Even, rooms: Blocks, root: Root, comm: &Comm) -> Outcome<Plan> {
    let (block, rooms) = own_and_all(block, rooms, root, comm)?;
    let mut planner = comm.planner();
    planner.gather(block.as_ref(), &rooms, root);
    planned(comm, planner)
}

pub fn scatter(blocks: Blocks, room: Even, root: Root, comm: &Comm) -> Outcome<Plan> {
    let (room, blocks) = own_and_all(room, blocks, root, comm)?;
    let mut planner = comm.planner();
    planner.scatter(&blocks, room.as_ref(), root);
    planned(comm, planner)
}

pub fn allgather(block: Even, rooms: Blocks, comm: &Comm) -> Outcome<Plan> {
    let (block, rooms) = (
        block.one_or_in_place(!comm.is_inter())?,
        rooms.split(comm.peers())?,
    );
    let mut planner = comm.planner();
    planner.all_gather(block.as_ref(), &rooms);
    planned(comm, planner)
}

pub fn alltoall(blocks: Blocks, rooms: Blocks, comm: &Comm) -> Outcome<Plan> {
    let rooms = rooms.split(comm.peers())?;
    let blocks = (comm.is_inter() || !blocks.is_in_place())
        .then(|| blocks.split(comm.peers()))
        .transpose()?;
    blocks
        .iter()
        .try_for_each(|blocks| require_apart(&blocks[0], &rooms[0]))?;
    let mut planner = comm.planner();
    match blocks {
        Some(blocks) => planner.all_to_all(&blocks, &rooms),
        None => planner.all_to_all_in_place(&rooms)?,
    }
    planned(comm, planner)
}

pub fn neighbor_allgather(block: Even, rooms: Blocks, comm: &Comm) -> Outcome<Plan> {
    with_neighbours(|count| Ok(alloc::vec![block.one()?; count]), rooms, comm)
}

pub fn neighbor_alltoall(blocks: Blocks, rooms: Blocks, comm: &Comm) -> Outcome<Plan> {
    with_neighbours(|count| blocks.split(count), rooms, comm)
}

fn with_neighbours(
    blocks: impl Fn(usize) -> Outcome<Vec<Buffer>>,
    rooms: Blocks,
    comm: &Comm,
) -> Outcome<Plan> {
    let topology = super::topology_of(comm)?;
    let [sources, destinations] = topology.neighbours(comm.rank() as c_int);
    let (blocks, rooms) = (blocks(destinations.len())?, rooms.split(sources.len())?);
    let mut planner = comm.planner();
    for (block, destination) in blocks.iter().zip(destinations) {
        destination.inspect(|&rank| planner.send(block, rank as u32));
    }
    // What a rank sends down an axis arrives from above. The order matters if both are one rank.
    let swap = usize::from(matches!(*topology, Topology::Grid(_)));
    for index in (0..rooms.len()).map(|index| index ^ swap) {
        sources[index].inspect(|&rank| planner.receive(&rooms[index], rank as u32));
    }
    planned(comm, planner)
}
