//! Sends and receives.

use alloc::rc::Rc;
use core::ffi::c_int;

use moc_runtime::datatype::Buffer;
use moc_runtime::{Destination, Mode, Pattern};

use crate::argument::Out;
use crate::check::Source;
use crate::engine;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::comm::Comm;
use crate::request::persistent::Persistent;
use crate::request::{Operation, Request, transfer};
use crate::status::StatusOut;

/// A rank to send to. `None` is `MPI_PROC_NULL`.
pub type Dest = Option<u32>;
/// A tag to receive. `None` is `MPI_ANY_TAG`.
pub type AnyTag = Option<c_int>;

#[inline(always)]
pub(super) fn destination(dest: Dest, tag: c_int, comm: &Comm) -> Option<Destination> {
    Some(comm.communicator.to(dest?, tag))
}

#[inline(always)]
pub(super) fn pattern(source: Source, tag: AnyTag, comm: &Comm) -> Option<Pattern> {
    match source {
        Source::Member(member) => Some(comm.communicator.from(Some(member), tag)),
        Source::Any => Some(comm.communicator.from(None, tag)),
        Source::Nobody => None,
    }
}

#[inline(always)]
pub(super) fn send_to(buffer: &Buffer, to: Option<Destination>, mode: Mode) -> Outcome {
    let Some(to) = to else { return Ok(()) };
    // On an SPE, the urgent standard sends have taken the shortcut.
    transfer::send(buffer, to, mode, !cfg!(spu) || mode != Mode::Standard)
}

#[cfg_attr(not(spu), inline(always))]
pub(super) fn start_send(buffer: &Buffer, to: Option<Destination>, mode: Mode) -> Outcome<Request> {
    let Some(to) = to else {
        return Ok(Request::Done);
    };
    transfer::start_send(buffer, to, mode)
}

#[cfg_attr(not(spu), inline(always))]
pub(super) fn start_receive(buffer: &Buffer, from: Option<Pattern>) -> Outcome<Request> {
    let Some(from) = from else {
        return Ok(Request::NoSource);
    };
    transfer::start_receive(buffer, from)
}

/// Hands a request to the program, if it could be started.
#[inline(always)]
pub(super) fn publish(started: Outcome<Request>, request: Out<Handle>) -> Outcome {
    started.map(|it| it.publish(request))
}

pub(super) fn keep(
    comm: &Comm,
    starter: impl Fn() -> Outcome<Request> + 'static,
    request: Out<Handle>,
) -> Outcome {
    publish(
        Ok(Request::of(Persistent::new(
            comm.communicator.context(),
            starter,
        ))),
        request,
    )
}

#[inline(always)]
pub fn send(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm) -> Outcome {
    send_to(&buffer, destination(dest, tag, comm), Mode::Standard)
}

#[inline(always)]
pub fn ssend(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm) -> Outcome {
    send_to(&buffer, destination(dest, tag, comm), Mode::Synchronous)
}

#[inline(always)]
pub fn isend(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm, request: Out<Handle>) -> Outcome {
    publish(
        start_send(&buffer, destination(dest, tag, comm), Mode::Standard),
        request,
    )
}

pub fn issend(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    publish(
        start_send(&buffer, destination(dest, tag, comm), Mode::Synchronous),
        request,
    )
}

fn require_free_id(dest: Dest) -> Outcome {
    dest.map_or(Ok(()), |_| {
        // SAFETY: the library is running.
        unsafe { engine::require_free_id() }.map_err(Into::into)
    })
}

pub fn moc_issend(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    require_free_id(dest)?;
    issend(buffer, dest, tag, comm, request)
}

pub fn moc_bsend(buffer: Buffer, dest: Dest, tag: c_int, comm: &Comm) -> Outcome {
    require_free_id(dest)?;
    send_to(&buffer, destination(dest, tag, comm), Mode::Buffered)
}

#[inline(always)]
fn receive_from(
    buffer: &Buffer,
    from: Option<Pattern>,
    status: StatusOut,
    is_urgent: bool,
) -> Outcome {
    let Some(from) = from else {
        status.no_source();
        return Ok(());
    };
    transfer::receive(buffer, from, status, is_urgent)
}

/// On an SPE, the urgent receives have taken the shortcut.
#[inline(always)]
pub fn recv(
    buffer: Buffer,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    status: StatusOut,
) -> Outcome {
    receive_from(&buffer, pattern(source, tag, comm), status, !cfg!(spu))
}

#[inline(always)]
pub fn irecv(
    buffer: Buffer,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    publish(start_receive(&buffer, pattern(source, tag, comm)), request)
}

pub fn send_init(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let to = destination(dest, tag, comm);
    keep(
        comm,
        move || start_send(&buffer, to, Mode::Standard),
        request,
    )
}

pub fn ssend_init(
    buffer: Buffer,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let to = destination(dest, tag, comm);
    keep(
        comm,
        move || start_send(&buffer, to, Mode::Synchronous),
        request,
    )
}

pub fn recv_init(
    buffer: Buffer,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let from = pattern(source, tag, comm);
    keep(comm, move || start_receive(&buffer, from), request)
}

#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub fn sendrecv(
    outgoing: Buffer,
    dest: Dest,
    send_tag: c_int,
    incoming: Buffer,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    status: StatusOut,
) -> Outcome {
    let send = start_send(&outgoing, destination(dest, send_tag, comm), Mode::Standard)?;
    let received = receive_from(&incoming, pattern(source, tag, comm), status, true);
    send.complete(StatusOut::IGNORE).and(received)
}

#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub fn isendrecv(
    outgoing: Buffer,
    dest: Dest,
    send_tag: c_int,
    incoming: Buffer,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let send = start_send(&outgoing, destination(dest, send_tag, comm), Mode::Standard)?;
    match start_receive(&incoming, pattern(source, tag, comm)) {
        Ok(receive) => publish(Ok(Request::of(Exchange { send, receive })), request),
        Err(error) => send.abandon().and(Err(error)),
    }
}

pub fn sendrecv_replace(
    buffer: Buffer,
    dest: Dest,
    send_tag: c_int,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    status: StatusOut,
) -> Outcome {
    send_to(&buffer, destination(dest, send_tag, comm), Mode::Buffered)?;
    recv(buffer, source, tag, comm, status)
}

pub fn isendrecv_replace(
    buffer: Buffer,
    dest: Dest,
    send_tag: c_int,
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    send_to(&buffer, destination(dest, send_tag, comm), Mode::Buffered)?;
    irecv(buffer, source, tag, comm, request)
}

/// A send and a receive as one request.
struct Exchange {
    send: Request,
    receive: Request,
}

impl Operation for Exchange {
    fn is_done(&self) -> bool {
        self.send.is_done() && self.receive.is_done()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        self.receive.report(status)
    }

    fn finish(&self, status: StatusOut) -> Outcome {
        self.send
            .clone()
            .finish(StatusOut::IGNORE)
            .and(self.receive.clone().finish(status))
    }

    fn cancel(&self) -> Outcome {
        self.receive.cancel()
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        self.send
            .clone()
            .abandon()
            .and(self.receive.clone().abandon())
    }
}
