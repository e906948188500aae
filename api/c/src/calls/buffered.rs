//! Buffered sends.
//!
//! The runtime keeps the copy of a buffered send in its own memory. An attached buffer is never
//! written: it bounds the size of a message, and flushing or detaching it waits for the copies to leave.

use alloc::rc::Rc;
use core::cell::RefCell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::Buffer;
use moc_runtime::{Destination, Mode};

use super::{Dest, destination, keep, publish, start_send};
use crate::argument::{Integers, Out, Value, Wide};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::request::Request;
use crate::request::outbox::Attached;
use crate::state::Global;
use crate::status::StatusOut;

type Place = RefCell<Option<Attached>>;

/// The buffer for communicators that have none of their own.
static SHARED: Global<Place> = Global(RefCell::new(None));

fn attach(place: &Place, address: *mut u8, size: Wide) -> Outcome {
    if place.borrow().is_some() {
        return Err(Error::of(Problem::BufferAttached));
    }
    let is_automatic = address.addr() == abi::MPI_BUFFER_AUTOMATIC;
    place.replace(Some(Attached {
        address,
        size: if is_automatic { 0 } else { size.value },
        outbox: Rc::default(),
    }));
    Ok(())
}

fn flush(place: &Place) -> Request {
    (place.borrow().as_ref()).map_or(Request::Done, |it| it.outbox.flush())
}

fn detach(place: &Place, address: Out<*mut u8>, size: Integers) -> Outcome {
    flush(place).wait();
    let attached = place
        .take()
        .map(|it| (it.address, it.size))
        .unwrap_or_default();
    address.set(attached.0);
    size.set(attached.1);
    Ok(())
}

fn send_from_attached(buffer: &Buffer, to: Option<Destination>, comm: Option<&Comm>) -> Outcome {
    if to.is_none() {
        return Ok(());
    }
    let own = comm.and_then(|comm| comm.details().attached.borrow().clone());
    let attached = own.or_else(|| SHARED.borrow().clone());
    let (address, size) = (attached.as_ref())
        .map(|it| (it.address, it.size))
        .unwrap_or_default();
    if address.addr() != abi::MPI_BUFFER_AUTOMATIC && buffer.bytes() as i64 > size {
        let bytes = buffer.bytes() as isize;
        return Err(Error::with(Problem::BufferFull, bytes, size.nearest()));
    }
    let send = start_send(buffer, to, Mode::Buffered)?;
    attached.map_or_else(Rc::default, |it| it.outbox).add(send);
    Ok(())
}

pub fn bsend(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm) -> Outcome {
    send_from_attached(&buffer, destination(dest, tag, comm), Some(comm))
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
        send_from_attached(&buffer, to, comm::with_context(context)).map(|()| Request::Done)
    };
    keep(comm, starter, request)
}

pub fn buffer_attach(address: *mut u8, size: Wide) -> Outcome {
    attach(&SHARED, address, size)
}

pub fn buffer_detach(address: Out<*mut u8>, size: Integers) -> Outcome {
    detach(&SHARED, address, size)
}

pub fn buffer_flush() -> Outcome {
    flush(&SHARED).complete(StatusOut::IGNORE)
}

pub fn buffer_iflush(request: Out<Handle>) -> Outcome {
    publish(Ok(flush(&SHARED)), request)
}

pub fn comm_attach_buffer(comm: &Comm, address: *mut u8, size: Wide) -> Outcome {
    attach(&comm.details().attached, address, size)
}

pub fn comm_detach_buffer(comm: &Comm, address: Out<*mut u8>, size: Integers) -> Outcome {
    detach(&comm.details().attached, address, size)
}

pub fn comm_flush_buffer(comm: &Comm) -> Outcome {
    flush(&comm.details().attached).complete(StatusOut::IGNORE)
}

pub fn comm_iflush_buffer(comm: &Comm, request: Out<Handle>) -> Outcome {
    publish(Ok(flush(&comm.details().attached)), request)
}
