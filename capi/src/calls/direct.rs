//! The four commonest collectives, which the runtime does without a schedule when it can.
//!
//! Every rank must choose alike, so the choice rests only on what the standard makes them agree on:
//! the communicator and the operator. A buffer that is not an array is lent as a packed copy.

use moc_calls::{Collective, Problem, Signature, abi};
use moc_runtime::datatype::Buffer;
use moc_runtime::schedule::Root;
use moc_runtime::{Data, Reduction};

use super::{allreduce, barrier, bcast, operand_and_result, reduce};
use crate::check::{Even, Op};
use crate::engine;
use crate::error::{Error, Outcome};
use crate::object::comm::Comm;
use crate::object::operator::Operator;
use crate::request::transfer::staging;
use crate::state::HOOKS;

/// The same four by schedules, for intercommunicators and for a program's own operators.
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
