//! The six commonest collectives, which the runtime does without a schedule when it can.
//!
//! Every rank must choose alike, so the choice rests only on what the standard makes them agree on:
//! the communicator and the operator. A buffer that is not an array is lent as a packed copy.

use moc_calls::{Collective, Problem, Signature, abi};
use moc_runtime::datatype::{Buffer, Format};
use moc_runtime::schedule::Root;
use moc_runtime::{Blocks, Data, Reduction};

use super::{
    allgather, allreduce, alltoall, barrier, bcast, operand_and_result, reduce, require_apart,
};
use crate::check::{self, Even, Op};
use crate::engine;
use crate::error::{Error, Outcome};
use crate::object::comm::Comm;
use crate::object::operator::Operator;
use crate::request::transfer::staging;
use crate::state::{FORMAT, HOOKS, HOSTS};

/// Four of them by schedules, for intercommunicators and for a program's own operators.
pub struct Fallbacks {
    barrier: fn(&Comm) -> Outcome,
    bcast: fn(Even, Root, &Comm) -> Outcome,
    reduce: fn(Even, Even, Op, Option<Root>, &Comm) -> Outcome,
}

pub static FALLBACKS: Fallbacks = Fallbacks {
    barrier: |comm| barrier(comm)?.run_as(signature(Collective::Barrier, None, None, comm)),
    bcast: |buffer, root, comm| {
        bcast(buffer, root, comm)?.run_as(signature(Collective::Bcast, Some(root), None, comm))
    },
    reduce: |operand, result, op, root, comm| {
        let (call, plan) = match root {
            Some(root) => (Collective::Reduce, reduce(operand, result, op, root, comm)),
            None => (Collective::Allreduce, allreduce(operand, result, op, comm)),
        };
        plan?.run_as(signature(call, root, Some(op), comm))
    },
};

/// What the ranks of a scheduled collective must agree on. Two groups name a root differently.
#[inline(always)]
pub fn signature(call: Collective, root: Option<Root>, op: Option<Op>, comm: &Comm) -> Signature {
    let root = match root {
        Some(Root::Member(member)) if !comm.is_inter() => member,
        _ => 0,
    };
    Signature::new(call, root, op.map_or(abi::MPI_OP_NULL, |op| op.handle().0))
}

fn fallbacks() -> Outcome<&'static Fallbacks> {
    HOOKS
        .fallbacks
        .get()
        .ok_or_else(|| Error::of(Problem::Unknown))
}

/// Lets the runtime notice ranks that disagree about the next collective.
#[inline(always)]
fn sign(call: Collective, root: u32, operator: usize) {
    // SAFETY: the library is running.
    unsafe { engine::sign_collective(Signature::new(call, root, operator)) }
}

#[inline(always)]
pub fn direct_barrier(comm: &Comm) -> Outcome {
    if comm.is_inter() {
        return (fallbacks()?.barrier)(comm);
    }
    sign(Collective::Barrier, 0, abi::MPI_OP_NULL);
    // SAFETY: the library is running.
    unsafe { engine::barrier(&comm.communicator) }.map_err(Into::into)
}

#[inline(always)]
fn as_array(
    buffer: &Buffer,
    reads: bool,
    writes: bool,
    mut work: impl FnMut(Data) -> Outcome,
) -> Outcome {
    match buffer.as_array() {
        Some(data) => work(data),
        None => (staging()?.lend)(buffer, reads, writes, &mut work),
    }
}

#[inline(always)]
pub fn direct_bcast(buffer: Even, root: Root, comm: &Comm) -> Outcome {
    let (Root::Member(member), false) = (root, comm.is_inter()) else {
        return (fallbacks()?.bcast)(buffer, root, comm);
    };
    sign(Collective::Bcast, member, abi::MPI_OP_NULL);
    let is_root = member == comm.communicator.rank();
    // SAFETY: the library is running, and the array is the buffer or its copy.
    let broadcast =
        |data| unsafe { engine::broadcast(&comm.communicator, data, member) }.map_err(Into::into);
    as_array(&buffer.one()?, is_root, !is_root, broadcast)
}

#[inline(always)]
pub fn direct_reduce(operand: Even, result: Even, op: Op, root: Root, comm: &Comm) -> Outcome {
    reduce_to(operand, result, op, Some(root), comm)
}

#[inline(always)]
pub fn direct_allreduce(operand: Even, result: Even, op: Op, comm: &Comm) -> Outcome {
    reduce_to(operand, result, op, None, comm)
}

#[cfg_attr(not(spu), inline(always))]
fn reduce_to(operand: Even, result: Even, op: Op, root: Option<Root>, comm: &Comm) -> Outcome {
    let Some(Operator::Predefined(operator)) =
        (!comm.is_inter()).then(|| op.checked()).transpose()?
    else {
        return (fallbacks()?.reduce)(operand, result, op, root, comm);
    };
    let root = if let Some(Root::Member(member)) = root {
        Some(member)
    } else {
        None
    };
    let gets_result = root.is_none_or(|root| root == comm.communicator.rank());
    let (operand, result) = operand_and_result(operand, result, op, gets_result)?;
    let call = if root.is_some() {
        Collective::Reduce
    } else {
        Collective::Allreduce
    };
    sign(call, root.unwrap_or(0), op.handle().0);
    let run = |operand, result| {
        // SAFETY: the library is running, and both arrays are the buffers or their copies.
        unsafe {
            engine::reduce(
                &comm.communicator,
                Reduction {
                    operand,
                    result,
                    operator,
                },
                root,
            )
        }
        .map_err(Into::into)
    };
    match (operand.as_array(), result.as_array()) {
        (Some(operand), Some(result)) => run(operand, result.address),
        _ => {
            let lend = staging()?.lend;
            lend(&operand, true, false, &mut |operand| {
                lend(&result, false, gets_result, &mut |result| {
                    run(operand, result.address)
                })
            })
        }
    }
}

/// Whether the runtime does an allgather or an alltoall. An SPE has no room for two ways.
#[inline(always)]
fn swaps_directly(comm: &Comm) -> bool {
    cfg!(not(spu)) && FORMAT.get() == Format::Native && !comm.is_inter()
}

#[inline(always)]
pub fn direct_allgather(block: Even, rooms: Even, comm: &Comm) -> Outcome {
    let call = Collective::Allgather;
    if swaps_directly(comm) && HOSTS.get().is_empty() {
        let (own, room) = (block.one_or_in_place(true)?, rooms.one()?);
        if own.as_ref().is_none_or(|own| own.bytes() == room.bytes()) {
            return swap_blocks(call, own.as_ref().map(|it| (it, false)), &room, comm);
        }
    }
    let plan = allgather(block, check::Blocks::Even(rooms), comm)?;
    plan.run_as(signature(call, None, None, comm))
}

#[inline(always)]
pub fn direct_alltoall(blocks: Even, rooms: Even, comm: &Comm) -> Outcome {
    let call = Collective::Alltoall;
    if swaps_directly(comm) && !blocks.is_in_place() {
        let (room, block) = (rooms.one()?, blocks.one()?);
        if block.bytes() == room.bytes() {
            require_apart(&block, &room)?;
            return swap_blocks(call, Some((&block, true)), &room, comm);
        }
    }
    let plan = alltoall(
        check::Blocks::Even(blocks),
        check::Blocks::Even(rooms),
        comm,
    )?;
    plan.run_as(signature(call, None, None, comm))
}

/// `block` is the first to send, and whether the other members' follow it. Without one, this
/// rank's own room is sent.
#[inline(always)]
fn swap_blocks(
    call: Collective,
    block: Option<(&Buffer, bool)>,
    room: &Buffer,
    comm: &Comm,
) -> Outcome {
    sign(call, 0, abi::MPI_OP_NULL);
    // SAFETY: the program has a block like the first for each member.
    let all = |first: &Buffer, count: usize| unsafe {
        Buffer::new(
            first.address(),
            first.count() * count,
            first.datatype().clone(),
        )
    };
    let (members, has_many) = (comm.peers(), block.is_some_and(|it| it.1));
    let run = |blocks: Option<Data>, rooms: Data| {
        let bytes = room.bytes();
        let blocks = Blocks {
            first: blocks.map_or(rooms.part(comm.rank() * bytes, bytes), |it| {
                it.part(0, bytes)
            }),
            stride: if has_many { bytes } else { 0 },
        };
        let rooms = Blocks {
            first: rooms.part(0, bytes),
            stride: bytes,
        };
        // SAFETY: the library is running, and the arrays are the buffers or their copies.
        unsafe { engine::all_to_all(&comm.communicator, blocks, rooms) }.map_err(Into::into)
    };
    as_array(
        &all(room, members),
        block.is_none(),
        true,
        |rooms| match block {
            None => run(None, rooms),
            Some((first, _)) => {
                let blocks = all(first, if has_many { members } else { 1 });
                as_array(&blocks, true, false, |blocks| run(Some(blocks), rooms))
            }
        },
    )
}
