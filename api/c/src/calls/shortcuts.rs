//! The common case of a send, a receive or an allreduce, with every value kept in a register.
//!
//! On an SPE each taken branch is dear. On a PC it is a structure passed through the stack: reading
//! it back can wait for all earlier stores, and so for the last message's cache line to arrive.
//!
//! A shortcut takes a call's arguments as they are, tests them all at once, and goes straight to
//! the runtime. For anything else, an error too, it does nothing and returns `None`. The general
//! entry then runs, which has no copy of the runtime's fast path.

use core::cell::Cell;
use core::ffi::c_int;
use core::hint::cold_path;

use moc_calls::{CallId, Collective, Signature, abi};
use moc_runtime::{Data, Mode, Reduction};

use crate::argument::Integer;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::object::{datatype, operator};
use crate::request::Request;
use crate::state::Phase;
use crate::status::{Status, StatusOut};
use crate::{check, engine};

/// Begins a call whose buffer is an array, whose peer is one rank, and whose tag `is_valid`.
#[inline(always)]
unsafe fn begin(
    call: CallId,
    (address, count, datatype): (*mut u8, impl Integer, Handle),
    peer: c_int,
    is_valid: bool,
    comm: Handle,
) -> Option<(Data, &'static Comm)> {
    // SAFETY: as the caller promises.
    let data =
        unsafe { check::plain_buffer(address, count, datatype) }.and_then(|it| it.as_array());
    if Phase::Running.is_now() & is_valid
        && let (Some(data), Some(comm)) = (data, comm::find(comm))
        && (peer as usize) < comm.peers()
    {
        // SAFETY: the library is running.
        unsafe { engine::enter(call) };
        return Some((data, comm));
    }
    cold_path();
    None
}

/// # Safety
/// As the standard asks of a caller of `MPI_Send`.
#[inline(always)]
pub unsafe fn send(
    call: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    dest: c_int,
    tag: c_int,
    comm: Handle,
) -> Option<Outcome> {
    // SAFETY: the caller vouches for the buffer, and the library is running once the call has begun.
    unsafe {
        let (data, comm) = begin(call, (address, count, datatype), dest, tag >= 0, comm)?;
        let to = comm.communicator.to(dest as u32, tag);
        Some(engine::send(data, to, Mode::Standard).map_err(Into::into))
    }
}

/// # Safety
/// As the standard asks of a caller of `MPI_Recv`.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn recv(
    call: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    source: c_int,
    tag: c_int,
    comm: Handle,
    status: *mut Status,
) -> Option<Outcome> {
    let is_valid = (tag >= 0) | (tag == abi::MPI_ANY_TAG);
    // SAFETY: the caller vouches for the buffer and the status, and the library is running once the
    // call has begun.
    unsafe {
        let (data, comm) = begin(call, (address, count, datatype), source, is_valid, comm)?;
        let from = (comm.communicator).from(Some(source as u32), (tag >= 0).then_some(tag));
        Some(StatusOut(status.as_ref()).message(&engine::receive(data, from)))
    }
}

/// A send that leaves at once needs no request. An SPE has no room for this one or the next.
///
/// # Safety
/// As the standard asks of a caller of `MPI_Isend`.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn isend(
    call: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    dest: c_int,
    tag: c_int,
    comm: Handle,
    request: *mut Handle,
) -> Option<Outcome> {
    let is_valid = cfg!(not(spu)) & (tag >= 0);
    // SAFETY: the caller vouches for the buffer and the request, and the library is running once
    // the call has begun.
    unsafe {
        let request = request.cast::<Cell<Handle>>().as_ref()?;
        let (data, comm) = begin(call, (address, count, datatype), dest, is_valid, comm)?;
        engine::send_at_once(data, comm.communicator.to(dest as u32, tag)).then_some(())?;
        Request::Done.publish(request);
        Some(Ok(()))
    }
}

/// # Safety
/// As the standard asks of a caller of `MPI_Irecv`.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn irecv(
    call: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    source: c_int,
    tag: c_int,
    comm: Handle,
    request: *mut Handle,
) -> Option<Outcome> {
    let is_valid = cfg!(not(spu)) & ((tag >= 0) | (tag == abi::MPI_ANY_TAG));
    // SAFETY: the caller vouches for the buffer and the request, and the library is running once
    // the call has begun.
    unsafe {
        let request = request.cast::<Cell<Handle>>().as_ref()?;
        let (data, comm) = begin(call, (address, count, datatype), source, is_valid, comm)?;
        let from = (comm.communicator).from(Some(source as u32), (tag >= 0).then_some(tag));
        Request::Plain(engine::start_receive(data, from).ok()?).publish(request);
        Some(Ok(()))
    }
}

/// An SPE has no room for this one either.
///
/// # Safety
/// As the standard asks of a caller of `MPI_Allreduce`.
#[inline(always)]
pub unsafe fn direct_allreduce(
    call: CallId,
    operand: *mut u8,
    result: *mut u8,
    count: impl Integer,
    datatype: Handle,
    op: Handle,
    comm: Handle,
) -> Option<Outcome> {
    let operator = operator::predefined(op).filter(|_| cfg!(not(spu)))?;
    let (_, family) = datatype::predefined(datatype)?;
    let is_valid = family.takes(op.0) & (result.addr() > abi::MPI_IN_PLACE) & (operand != result);
    let is_in_place = operand.addr() == abi::MPI_IN_PLACE;
    let operand = if is_in_place { result } else { operand };
    // SAFETY: the caller vouches for the buffers, and the library is running once the call has begun.
    unsafe {
        let (operand, comm) = begin(call, (operand, count, datatype), 0, is_valid, comm)?;
        (!comm.is_inter()).then_some(())?;
        engine::sign_collective(Signature::new(Collective::Allreduce, 0, op.0));
        let what = Reduction {
            operand,
            result,
            operator,
        };
        Some(engine::reduce(&comm.communicator, what, None).map_err(Into::into))
    }
}
