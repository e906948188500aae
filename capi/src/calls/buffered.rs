//! Buffered sends.
//!
//! The runtime keeps the copy of a buffered send in its own memory. An attached buffer is never
//! written: it only bounds the size of a message, so it is always free to be flushed or detached.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::Mode;
use moc_runtime::datatype::Buffer;

use super::{Dest, destination, keep, publish, send_to};
use crate::argument::{Integers, Out, Value, Wide};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::request::Request;
use crate::state::Global;

/// A buffer's address and size.
type Attached = Cell<Option<(*mut u8, i64)>>;

/// The buffer for communicators that have none of their own.
static SHARED: Global<Attached> = Global(Cell::new(None));

fn attach(place: &Attached, address: *mut u8, size: Wide) -> Outcome {
    if place.get().is_some() {
        return Err(Error::of(Problem::BufferAttached));
    }
    let is_automatic = address.addr() == abi::MPI_BUFFER_AUTOMATIC;
    place.set(Some((address, if is_automatic { 0 } else { size.value })));
    Ok(())
}

fn detach(place: &Attached, address: Out<*mut u8>, size: Integers) -> Outcome {
    let attached = place.take().unwrap_or_default();
    address.set(attached.0);
    size.set(attached.1);
    Ok(())
}

fn require_room(buffer: &Buffer, comm: Option<&Comm>) -> Outcome {
    let own = comm.and_then(|comm| comm.details().attached.get());
    let (address, size) = own.or(SHARED.get()).unwrap_or_default();
    match address.addr() == abi::MPI_BUFFER_AUTOMATIC || buffer.bytes() as i64 <= size {
        true => Ok(()),
        false => Err(Error::with(
            Problem::BufferFull,
            buffer.bytes() as isize,
            size.nearest(),
        )),
    }
}

pub fn bsend(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm) -> Outcome {
    dest.map_or(Ok(()), |_| require_room(&buffer, Some(comm)))?;
    send_to(&buffer, destination(dest, tag, comm), Mode::Buffered)
}

pub fn ibsend(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    publish(
        bsend(buffer, dest, tag, comm).map(|()| Request::Done),
        request,
    )
}

pub fn bsend_init(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let (to, context) = (destination(dest, tag, comm), comm.communicator.context());
    let starter = move || {
        to.map_or(Ok(()), |_| {
            require_room(&buffer, comm::with_context(context))
        })
        .map_err(|it| it.within(context))?;
        send_to(&buffer, to, Mode::Buffered).map(|()| Request::Done)
    };
    keep(starter, request)
}

pub fn buffer_attach(address: *mut u8, size: Wide) -> Outcome {
    attach(&SHARED, address, size)
}

pub fn buffer_detach(address: Out<*mut u8>, size: Integers) -> Outcome {
    detach(&SHARED, address, size)
}

pub fn buffer_flush() -> Outcome {
    Ok(())
}

pub fn buffer_iflush(request: Out<Handle>) -> Outcome {
    publish(Ok(Request::Done), request)
}

pub fn comm_attach_buffer(comm: &Comm, address: *mut u8, size: Wide) -> Outcome {
    attach(&comm.details().attached, address, size)
}

pub fn comm_detach_buffer(comm: &Comm, address: Out<*mut u8>, size: Integers) -> Outcome {
    detach(&comm.details().attached, address, size)
}

pub fn comm_flush_buffer(_comm: &Comm) -> Outcome {
    buffer_flush()
}

pub fn comm_iflush_buffer(_comm: &Comm, request: Out<Handle>) -> Outcome {
    buffer_iflush(request)
}
