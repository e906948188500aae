//! Probes, and receives of the messages that they have matched.

use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::Buffer;
use moc_runtime::{Claimed, Pattern};

use super::{AnyTag, answer, pattern, publish};
use crate::argument::{At, Out};
use crate::check::Source;
use crate::engine;
use crate::error::{Error, Outcome};
use crate::handle::{Handle, Kind, Table};
use crate::object::comm::Comm;
use crate::request::{Request, transfer};
use crate::status::StatusOut;

static MESSAGES: Table<Claimed> = Table::new(Kind::Message);

pub fn probe(source: Source, tag: AnyTag, comm: &Comm, status: StatusOut) -> Outcome {
    let Some(from) = pattern(source, tag, comm) else {
        status.no_source();
        return Ok(());
    };
    // SAFETY: the library is running.
    status.message(&unsafe { engine::probe(from) })
}

pub fn iprobe(
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    flag: Out<c_int>,
    status: StatusOut,
) -> Outcome {
    let Some(from) = pattern(source, tag, comm) else {
        status.no_source();
        return answer(flag, 1);
    };
    // SAFETY: the library is running.
    let found = unsafe { engine::try_probe(from) };
    flag.set(found.is_some().into());
    found.map_or(Ok(()), |found| status.message(&found))
}

/// Takes the message that a probe has just found.
fn claim(from: Option<Pattern>, message: Out<Handle>) -> Outcome {
    let Some(from) = from else {
        return answer(message, Handle(abi::MPI_MESSAGE_NO_PROC));
    };
    // SAFETY: the library is running.
    let claimed = unsafe { engine::claim(from) }.ok_or_else(|| Error::of(Problem::OutOfMemory))?;
    answer(message, MESSAGES.insert(claimed))
}

pub fn mprobe(
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    message: Out<Handle>,
    status: StatusOut,
) -> Outcome {
    probe(source, tag, comm, status)?;
    claim(pattern(source, tag, comm), message)
}

pub fn improbe(
    source: Source,
    tag: AnyTag,
    comm: &Comm,
    flag: Out<c_int>,
    message: Out<Handle>,
    status: StatusOut,
) -> Outcome {
    iprobe(source, tag, comm, flag, status)?;
    match flag.get() {
        0 => answer(message, Handle(abi::MPI_MESSAGE_NULL)),
        _ => claim(pattern(source, tag, comm), message),
    }
}

fn start_claimed(buffer: &Buffer, message: At<Out<Handle>>) -> Outcome<Request> {
    let handle = message.0.get();
    let claimed = match handle.0 {
        abi::MPI_MESSAGE_NO_PROC => None,
        _ => Some(
            MESSAGES
                .remove(handle)
                .ok_or_else(|| message.part(handle).reject(Problem::BadMessage))?,
        ),
    };
    message.0.set(Handle(abi::MPI_MESSAGE_NULL));
    claimed.map_or(Ok(Request::NoSource), |it| {
        transfer::start_claimed(buffer, it)
    })
}

pub fn mrecv(buffer: Buffer, message: At<Out<Handle>>, status: StatusOut) -> Outcome {
    start_claimed(&buffer, message)?.complete(status)
}

pub fn imrecv(buffer: Buffer, message: At<Out<Handle>>, request: Out<Handle>) -> Outcome {
    publish(start_claimed(&buffer, message), request)
}
