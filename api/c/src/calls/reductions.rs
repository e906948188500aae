//! Reductions, and the program's own operators.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::mem::transmute;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::Buffer;
use moc_runtime::schedule::{Planner, Root};

use super::{FALLBACKS, answer, require_apart};
use crate::argument::{At, Out};
use crate::check::{self, Blocks, Even, Op};
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm::Comm;
use crate::object::operator::{self, Function, OPERATORS, UserFunction};
use crate::request::plan::Plan;
use crate::state::HOOKS;

fn plan(
    comm: &Comm,
    op: Op,
    steps: impl FnOnce(&mut Planner) -> Result<(), moc_runtime::Error>,
) -> Outcome<Plan> {
    let (operator, mut planner) = (op.checked()?, comm.planner());
    steps(&mut planner)?;
    Ok(Plan::new(
        planner,
        comm.communicator.context(),
        Some(operator),
    ))
}

/// The two buffers of a reduction within one group. A rank that gets no result has only one.
#[cfg_attr(not(spu), inline(always))]
pub(super) fn operand_and_result(
    operand: Even,
    result: Even,
    op: Op,
    gets_result: bool,
) -> Outcome<(Buffer, Buffer)> {
    if !gets_result || operand.is_in_place() {
        let only = op.operand(if gets_result {
            result.one()?
        } else {
            operand.one()?
        });
        return Ok((only.clone(), only));
    }
    let (operand, result) = (op.operand(operand.one()?), op.operand(result.one()?));
    require_apart(&operand, &result)?;
    Ok((operand, result))
}

pub fn reduce(operand: Even, result: Even, op: Op, root: Root, comm: &Comm) -> Outcome<Plan> {
    let (operand, result) = match root {
        Root::Neighbour => return Ok(Plan::new(comm.planner(), comm.communicator.context(), None)),
        Root::Me => (Buffer::EMPTY, op.operand(result.one()?)),
        Root::Member(root) => operand_and_result(
            operand,
            result,
            op,
            !comm.is_inter() && root as usize == comm.rank(),
        )?,
    };
    plan(comm, op, |planner| planner.reduce(&operand, &result, root))
}

pub fn allreduce(operand: Even, result: Even, op: Op, comm: &Comm) -> Outcome<Plan> {
    operand.one_or_in_place(!comm.is_inter())?;
    let (operand, result) = operand_and_result(operand, result, op, true)?;
    plan(comm, op, |planner| planner.all_reduce(&operand, &result))
}

pub fn reduce_scatter(blocks: Blocks, result: At<*mut u8>, op: Op, comm: &Comm) -> Outcome<Plan> {
    let source = if blocks.is_in_place() && !comm.is_inter() {
        blocks.moved(result)
    } else {
        blocks
    };
    let parts: Vec<_> = source
        .split(comm.size())?
        .into_iter()
        .map(|it| op.operand(it))
        .collect();
    let result = op.operand(blocks.moved(result).like(comm.rank())?);
    if !comm.is_inter() {
        return plan(comm, op, |planner| planner.reduce_scatter(&parts, &result));
    }
    let count = |parts: &[Buffer]| parts.iter().map(Buffer::count).sum();
    // SAFETY: the parts follow each other.
    let operand = unsafe {
        Buffer::new(
            parts[0].address(),
            count(&parts),
            parts[0].datatype().clone(),
        )
    };
    plan(comm, op, |planner| {
        planner.reduce_part(&operand, count(&parts[..comm.rank()]), &result)
    })
}

pub fn scan(operand: Even, result: Even, op: Op, comm: &Comm) -> Outcome<Plan> {
    let (operand, result) = operand_and_result(operand, result, op, true)?;
    plan(comm, op, |planner| planner.scan(&operand, &result))
}

pub fn exscan(operand: Even, result: Even, op: Op, comm: &Comm) -> Outcome<Plan> {
    let (operand, result) = operand_and_result(
        operand,
        result,
        op,
        comm.rank() > 0 || operand.is_in_place(),
    )?;
    plan(comm, op, |planner| {
        planner.exclusive_scan(&operand, &result)
    })
}

pub fn reduce_local(left: Buffer, right: Buffer, op: Op) -> Outcome {
    require_apart(&left, &right)?;
    op.checked()?.combine(&op.operand(left), &op.operand(right))
}

fn create(function: UserFunction, commutes: c_int, op: Out<Handle>) -> Outcome {
    HOOKS.fallbacks.set(Some(&FALLBACKS));
    answer(op, OPERATORS.insert((function, commutes != 0)))
}

pub fn op_create(function: At<*mut u8>, commutes: c_int, op: Out<Handle>) -> Outcome {
    // SAFETY: the program has passed a function of this type.
    let function = unsafe { transmute::<*mut u8, Function<c_int>>(check::not_null(function)?) };
    create(UserFunction::Narrow(function), commutes, op)
}

pub fn op_create_c(function: At<*mut u8>, commutes: c_int, op: Out<Handle>) -> Outcome {
    // SAFETY: the program has passed a function of this type.
    let function = unsafe { transmute::<*mut u8, Function<i64>>(check::not_null(function)?) };
    create(UserFunction::Large(function), commutes, op)
}

pub fn op_free(op: At<Out<Handle>>) -> Outcome {
    OPERATORS
        .remove(op.0.get())
        .ok_or_else(|| op.part(op.0.get()).reject(Problem::PredefinedOperator))?;
    answer(op.0, Handle(abi::MPI_OP_NULL))
}

pub fn op_commutative(op: At<Handle>, flag: Out<c_int>) -> Outcome {
    let commutes = match op.0.0 {
        abi::MPI_REPLACE | abi::MPI_NO_OP => false,
        _ if operator::predefined(op.0).is_some() => true,
        _ => {
            OPERATORS
                .get(op.0)
                .ok_or_else(|| op.reject(Problem::BadOperator))?
                .1
        }
    };
    answer(flag, commutes.into())
}
