//! Buffers that are not arrays travel as a packed copy, unless the receiver gathers their rows.
//!
//! A copy of one element's type is sent as an array of it, and converted on the way like any other.
//! One of several types is sent as bytes, in the format that every rank of the job can read.

use alloc::rc::Rc;
use core::cell::{Cell, RefCell};
use core::slice;

use moc_runtime::datatype::{Buffer, Format, Scratch};
use moc_runtime::{Context, Data, Destination, Element, Error, Mode, Operator, Pattern, Status};

use super::transfer::Origin;
use super::{Operation, Request, background};
use crate::engine;
use crate::error::Outcome;
use crate::state::FORMAT;
use crate::status::StatusOut;

/// What [`transfer`](super::transfer) and collectives do with a buffer that is not an array.
pub struct Staging {
    pub send: fn(&Buffer, Destination, Mode) -> Outcome,
    pub start_send: fn(&Buffer, Destination, Mode) -> Outcome<Request>,
    pub receive: fn(&Buffer, Pattern, StatusOut) -> Outcome,
    pub start_receive: fn(&Buffer, Origin) -> Outcome<Request>,
    pub copy: fn(&Buffer, &Buffer) -> Result<(), Error>,
    pub combine: fn(&Buffer, Operator, &Buffer),
    /// Lets a collective read the buffer as an array, write it, or both.
    pub lend: Lend,
}

type Lend = fn(&Buffer, bool, bool, &mut dyn FnMut(Data) -> Outcome) -> Outcome;

pub static STAGING: Staging = Staging {
    send: |buffer, to, mode| {
        if let Some(request) = start_rows(buffer, to, mode) {
            return request.complete(StatusOut::IGNORE);
        }
        lend(buffer, true, false, &mut |data| {
            // SAFETY: the copy lasts until the send has ended.
            unsafe { engine::send(data, to, mode) }.map_err(Into::into)
        })
    },
    start_send,
    receive,
    start_receive,
    copy: |from, to| {
        let packed = Packed::new(from, Format::Native)?;
        packed.fill()?;
        to.unpack(Format::Native, packed.first(packed.data.bytes));
        Ok(())
    },
    combine: Buffer::combine,
    lend,
};

/// A buffer as an array.
struct Packed {
    buffer: Buffer,
    format: Format,
    data: Data,
    /// `None` if the buffer's elements already lie as they must.
    room: Option<Scratch>,
}

impl Packed {
    fn new(buffer: &Buffer, mixed_format: Format) -> Result<Self, Error> {
        let measures = buffer.datatype().measures();
        let format = if measures.element.is_some() {
            Format::Native
        } else {
            mixed_format
        };
        let (bytes, element) = (
            buffer.packed_bytes(format),
            measures.element.unwrap_or(Element::Packed),
        );
        let is_in_place = format == Format::Native && measures.are_dense(buffer.count());
        let mut room = (!is_in_place).then(|| Scratch::new(bytes)).transpose()?;
        let address = room.as_mut().map_or(
            buffer.address().wrapping_offset(measures.start),
            Scratch::address,
        );
        Ok(Self {
            buffer: buffer.clone(),
            format,
            data: Data {
                address,
                bytes,
                element,
            },
            room,
        })
    }

    fn fill(&self) -> Result<(), Error> {
        match self.room {
            // SAFETY: the room was made for it.
            Some(_) => unsafe { self.buffer.pack(self.format, self.data.address) },
            None => Ok(()),
        }
    }

    fn first(&self, bytes: usize) -> &[u8] {
        if bytes == 0 {
            &[]
        } else {
            // SAFETY: callers ask for no more than has been packed or received.
            unsafe { slice::from_raw_parts(self.data.address, bytes) }
        }
    }

    /// Unpacks what was received, and returns its length in this machine's format.
    fn drain(&self, bytes: usize) -> usize {
        if self.room.is_some() {
            self.buffer.unpack(self.format, self.first(bytes))
        } else {
            bytes
        }
    }
}

fn lend(
    buffer: &Buffer,
    reads: bool,
    writes: bool,
    work: &mut dyn FnMut(Data) -> Outcome,
) -> Outcome {
    let packed = Packed::new(buffer, FORMAT.get())?;
    if reads {
        packed.fill()?;
    }
    work(packed.data)?;
    if writes {
        packed.drain(packed.data.bytes);
    }
    Ok(())
}

/// Only SPEs gather rows, and they all have one format.
fn start_rows(buffer: &Buffer, to: Destination, mode: Mode) -> Option<Request> {
    let rows = cfg!(spu).then(|| buffer.as_rows())??;
    let element = buffer.datatype().derived_measures()?.element;
    // SAFETY: a program leaves its buffer alone until the send has ended.
    unsafe { engine::start_rows(rows, element.unwrap_or(Element::Packed), to, mode) }
        .map(Request::Plain)
}

fn start_send(buffer: &Buffer, to: Destination, mode: Mode) -> Outcome<Request> {
    if let Some(request) = start_rows(buffer, to, mode) {
        return Ok(request);
    }
    let packed = Packed::new(buffer, FORMAT.get())?;
    packed.fill()?;
    // SAFETY: the operation keeps the copy until the send has ended, unless that makes its own.
    let send = unsafe { engine::start_send(packed.data, to, mode)? };
    Ok(match mode {
        Mode::Buffered => Request::Plain(send),
        _ => Staged::request(send, packed),
    })
}

fn receive(buffer: &Buffer, from: Pattern, status: StatusOut) -> Outcome {
    if cfg!(spu) {
        // It has no room for a second way.
        return start_receive(buffer, Origin::Matching(from))?.complete(status);
    }
    let packed = Packed::new(buffer, FORMAT.get())?;
    // SAFETY: the room lasts until the receive has ended.
    let mut message = unsafe { engine::receive(packed.data, from) };
    message.bytes = packed.drain(message.bytes);
    status.message(&message)
}

fn start_receive(buffer: &Buffer, origin: Origin) -> Outcome<Request> {
    let packed = Packed::new(buffer, FORMAT.get())?;
    // SAFETY: the operation keeps the room until the receive has ended.
    Ok(Staged::request(
        unsafe { origin.start(packed.data)? },
        packed,
    ))
}

/// A send or a receive of a copy.
struct Staged {
    /// The runtime's request and the copy, until the one is done with the other.
    under_way: RefCell<Option<(moc_runtime::Handle, Packed)>>,
    is_receive: bool,
    context: Context,
    /// `None` for a receive that was cancelled.
    status: Cell<Option<Status>>,
}

impl Staged {
    fn request(handle: moc_runtime::Handle, packed: Packed) -> Request {
        if packed.room.is_none() {
            return Request::Plain(handle);
        }
        // SAFETY: the request has just been started.
        let (is_receive, context) = unsafe { (handle.is_receive(), handle.context()) };
        let under_way = RefCell::new(Some((handle, packed)));
        Request::of(Self {
            under_way,
            is_receive,
            context,
            status: Cell::new(None),
        })
    }
}

impl Operation for Staged {
    fn is_done(&self) -> bool {
        let mut under_way = self.under_way.borrow_mut();
        // SAFETY: the request is live until it is taken out here.
        unsafe {
            if let Some((handle, packed)) = under_way.take_if(|it| engine::is_done(it.0)) {
                let was_cancelled = handle.was_cancelled();
                let status = engine::finish(handle);
                let bytes = if self.is_receive {
                    packed.drain(status.bytes)
                } else {
                    0
                };
                self.status
                    .set((!was_cancelled).then_some(Status { bytes, ..status }));
            }
        }
        under_way.is_none()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        match self.status.get() {
            None => status.cancelled(),
            Some(_) if !self.is_receive => status.empty(),
            Some(message) => status
                .message(&message)
                .map_err(|it| it.within(self.context))?,
        }
        Ok(())
    }

    fn cancel(&self) -> Outcome {
        let handle = self.under_way.borrow().as_ref().map(|it| it.0);
        handle.map_or(Ok(()), |handle| Request::Plain(handle).cancel())
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        background::adopt(self);
        Ok(())
    }

    fn is_owed(&self) -> bool {
        !self.is_receive
    }
}
