//! The common case of a send, a receive or a one-sided operation, with every value kept in a register.
//!
//! On an SPE each taken branch is dear. On a PC it is a structure passed through the stack: reading
//! it back can wait for all earlier stores, and so for the last message's cache line to arrive.
//!
//! Each function takes a call's arguments as they are, tests them all at once, and goes straight to
//! the engine. For anything else, an error too, it does nothing and returns `None`. The general
//! entry then runs. All are safe to call as the standard asks of a caller of the same name.

use core::cell::Cell;
use core::ffi::c_int;
use core::hint::cold_path;

use moc_calls::{CallId, abi};
use moc_runtime::mpi::{Comm, Completion, Handle, Integer, Outcome, Place, Source, plain_array};
use moc_runtime::p2p::Mode;
use moc_runtime::types::Data;

use crate::library::{Mpi, PROCESS};
use crate::status::Status;

/// Begins a call whose buffer is an array, whose peer is one rank, and whose tag `is_valid`.
#[inline(always)]
unsafe fn begin(
    call: CallId,
    (address, count, datatype): (*mut u8, impl Integer, Handle),
    peer: c_int,
    is_valid: bool,
    comm: Handle,
) -> Option<(&'static Mpi, Data, &'static Comm)> {
    let count = count.nearest();
    if is_valid
 && let Some(element) = plain_array(address, count, datatype)
 && let Some(mpi) = PROCESS.running()
        // SAFETY: as in `check::comm`.
        && let Some(comm) = unsafe { mpi.find_comm(comm) }
        && (peer as usize) < comm.peers()
    {
        mpi.engine.enter(call.0);
        let bytes = count as usize * element.size();
        return Some((
            mpi,
            Data {
                address,
                bytes,
                element,
            },
            comm,
        ));
    }
    cold_path();
    None
}

#[inline(always)]
pub unsafe fn send<const IS_SYNCHRONOUS: bool>(
    call: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    dest: c_int,
    tag: c_int,
    comm: Handle,
) -> Option<Outcome> {
    let mode = if IS_SYNCHRONOUS {
        Mode::Synchronous
    } else {
        Mode::Standard
    };
    // SAFETY: the caller vouches for the buffer.
    unsafe {
        let (mpi, data, comm) = begin(call, (address, count, datatype), dest, tag >= 0, comm)?;
        let to = comm.to(Some(dest as u32), tag)?;
        Some(mpi.engine.send_array(data, to, mode).map_err(Into::into))
    }
}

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
    // SAFETY: the caller vouches for the buffer and the status.
    unsafe {
        let (mpi, data, comm) = begin(call, (address, count, datatype), source, is_valid, comm)?;
        let from = comm.from(Source::Member(source as u32), (tag >= 0).then_some(tag))?;
        let received = Completion::from(mpi.engine.receive_array(data, from));
        if let Some(status) = status.as_ref() {
            status.set(&received.status);
        }
        Some(received.outcome)
    }
}

/// A send that leaves at once needs no request.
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
    // SAFETY: the caller vouches for the buffer and the request.
    unsafe {
        let request = request.cast::<Cell<Handle>>().as_ref()?;
        let (mpi, data, comm) = begin(call, (address, count, datatype), dest, tag >= 0, comm)?;
        let to = comm.to(Some(dest as u32), tag)?;
        let started = match mpi.engine.try_send_compactly(data, to) {
            true => Ok(Mpi::DONE),
            false => mpi.isend_array(data, to, comm),
        };
        Some(started.map(|it| request.set(it)))
    }
}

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
    let is_valid = (tag >= 0) | (tag == abi::MPI_ANY_TAG);
    // SAFETY: the caller vouches for the buffer and the request.
    unsafe {
        let request = request.cast::<Cell<Handle>>().as_ref()?;
        let (mpi, data, comm) = begin(call, (address, count, datatype), source, is_valid, comm)?;
        let from = comm.from(Source::Member(source as u32), (tag >= 0).then_some(tag))?;
        Some(mpi.irecv_array(data, from, comm).map(|it| request.set(it)))
    }
}

/// Begins an operation on a window, if its origin is an array and its target is the same. What
/// follows never waits for a message, so no wait state needs the call.
#[inline(always)]
fn begin_one_sided(
    address: *mut u8,
    origin: (isize, Handle),
    target: (isize, Handle),
) -> Option<(&'static Mpi, Data)> {
    let element = plain_array(address, origin.0, origin.1)?;
    let mpi = PROCESS
        .running()
        .filter(|_| (origin.0 == target.0) & (origin.1 == target.1))?;
    Some((
        mpi,
        Data {
            address,
            bytes: origin.0 as usize * element.size(),
            element,
        },
    ))
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn transfer<const IS_PUT: bool>(
    _: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    rank: c_int,
    displacement: isize,
    target_count: impl Integer,
    target_datatype: Handle,
    window: Handle,
) -> Option<Outcome> {
    let (mpi, origin) = begin_one_sided(
        address,
        (count.nearest(), datatype),
        (target_count.nearest(), target_datatype),
    )?;
    let place = Place {
        rank,
        displacement,
        window,
    };
    // SAFETY: the caller vouches for the buffer.
    unsafe {
        if IS_PUT {
            mpi.try_put(origin, place)
        } else {
            mpi.try_get(origin, place)
        }
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn accumulate(
    _: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    rank: c_int,
    displacement: isize,
    target_count: impl Integer,
    target_datatype: Handle,
    op: Handle,
    window: Handle,
) -> Option<Outcome> {
    let (mpi, origin) = begin_one_sided(
        address,
        (count.nearest(), datatype),
        (target_count.nearest(), target_datatype),
    )?;
    // SAFETY: the caller vouches for the buffer.
    unsafe {
        mpi.try_accumulate(
            origin,
            core::ptr::null_mut(),
            (datatype, op),
            Place {
                rank,
                displacement,
                window,
            },
        )
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn get_accumulate(
    _: CallId,
    address: *mut u8,
    count: impl Integer,
    datatype: Handle,
    result: *mut u8,
    result_count: impl Integer,
    result_datatype: Handle,
    rank: c_int,
    displacement: isize,
    target_count: impl Integer,
    target_datatype: Handle,
    op: Handle,
    window: Handle,
) -> Option<Outcome> {
    let target = (target_count.nearest(), target_datatype);
    begin_one_sided(result, (result_count.nearest(), result_datatype), target)?;
    let (mpi, origin) = begin_one_sided(address, (count.nearest(), datatype), target)?;
    // SAFETY: the caller vouches for both buffers.
    unsafe {
        mpi.try_accumulate(
            origin,
            result,
            (datatype, op),
            Place {
                rank,
                displacement,
                window,
            },
        )
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub unsafe fn fetch_and_op(
    _: CallId,
    address: *mut u8,
    result: *mut u8,
    datatype: Handle,
    rank: c_int,
    displacement: isize,
    op: Handle,
    window: Handle,
) -> Option<Outcome> {
    plain_array(result, 1, datatype)?;
    let (mpi, origin) = begin_one_sided(address, (1, datatype), (1, datatype))?;
    // SAFETY: the caller vouches for both buffers.
    unsafe {
        mpi.try_accumulate(
            origin,
            result,
            (datatype, op),
            Place {
                rank,
                displacement,
                window,
            },
        )
    }
}

#[inline(always)]
pub unsafe fn flush(_: CallId, rank: c_int, window: Handle) -> Option<Outcome> {
    PROCESS.running()?.try_flush(rank, window)
}
