//! Buffers that are not arrays travel as a packed copy, unless the receiver gathers their rows.
//!
//! A copy of one element's type is sent as an array of it, and converted on the way like any other.
//! One of several types is sent as bytes, in the format that every rank of the job can read.

use alloc::boxed::Box;
use core::slice;

use super::engine::{Begin, transport};
use super::protocol::Mode;
use super::request::{Copied, Descriptor, Handle, Request, Temporary};
use super::{Engine, Transport};
use crate::datatype::{Buffer, Format, Operator, Scratch, View};
use crate::types::{Data, Destination, Element, Error, Pattern, Status};

type Outcome<T = ()> = Result<T, Error>;

/// What an engine does with a view that is not an array. It is reached through these pointers, so
/// that an SPE links it only if its program makes a derived datatype.
#[expect(
    clippy::type_complexity,
    reason = "each is the type of one function below"
)]
pub(crate) struct Table<T: 'static> {
    pub(super) send: fn(&Engine<T>, View, Destination, Mode) -> Outcome,
    pub(super) start_send: fn(&Engine<T>, Begin<T>, View, Destination, Mode) -> Outcome<Request>,
    pub(super) receive: fn(&Engine<T>, View, Pattern) -> Status,
    pub(super) new_receive: fn(&Engine<T>, View, Pattern) -> Outcome<Handle>,
    pub(super) exchange: fn(&Engine<T>, &Buffer, Destination, View, Pattern) -> Outcome<Status>,
    copy: fn(View, View) -> Outcome,
    combine: fn(Operator, View, View),
}

pub(crate) type Packing<T> = &'static Table<T>;

impl<T: Transport> Table<T> {
    pub(super) const ALL: Packing<T> = &Self {
        send: |engine, view, to, mode| {
            let send = start_send(engine, T::begin_send, view, to, mode)?;
            engine.finish(send);
            Ok(())
        },
        start_send,
        receive: |engine, view, from| {
            let received =
                Packed::receive(engine, view, &|array| Ok(engine.receive_view(array, from)));
            received.unwrap_or_else(Status::failed)
        },
        new_receive,
        exchange: |engine, outgoing, to, view, from| {
            Packed::receive(engine, view, &|array| {
                engine.exchange_with(outgoing, to, array, from)
            })
        },
        copy: |from, to| {
            let packed = Packed::filled(from, Format::Native)?;
            (to.to_buffer()).unpack(Format::Native, packed.first(packed.data.bytes));
            Ok(())
        },
        combine: |operator, left, right| right.to_buffer().combine(operator, left.address()),
    };
}

/// A buffer as an array.
pub(crate) struct Packed {
    buffer: Buffer,
    format: Format,
    pub data: Data,
    /// `None` if the buffer's elements already lie as they must.
    room: Option<Scratch>,
}

impl Packed {
    /// Makes room for a view's elements. Those of several types get this format.
    pub fn new(view: View, mixed_format: Format) -> Outcome<Self> {
        let buffer = view.to_buffer();
        let measures = buffer.datatype().measures();
        let format = measures.element.map_or(mixed_format, |_| Format::Native);
        let (bytes, element) = (
            buffer.packed_bytes(format),
            measures.element.unwrap_or(Element::Packed),
        );
        let is_in_place = format == Format::Native && measures.are_dense(buffer.count());
        let mut room = (!is_in_place).then(|| Scratch::new(bytes)).transpose()?;
        let in_place = buffer.address().wrapping_offset(measures.start);
        let address = room.as_mut().map_or(in_place, Scratch::address);
        Ok(Self {
            buffer,
            format,
            data: Data {
                address,
                bytes,
                element,
            },
            room,
        })
    }

    /// The same, with the elements in it.
    pub fn filled(view: View, mixed_format: Format) -> Outcome<Self> {
        let packed = Self::new(view, mixed_format)?;
        if packed.room.is_some() {
            // SAFETY: the room was made for it.
            unsafe { packed.buffer.pack(packed.format, packed.data.address) }?;
        }
        Ok(packed)
    }

    /// Lets `receive` fill a view as an array.
    fn receive<T: Transport>(
        engine: &Engine<T>,
        view: View,
        receive: &dyn Fn(View) -> Outcome<Status>,
    ) -> Outcome<Status> {
        let packed = Self::new(view, engine.format())?;
        // SAFETY: the room outlives the call.
        let status = receive(unsafe { View::of(packed.data) })?;
        Ok(Status {
            bytes: packed.unpack(status.bytes),
            ..status
        })
    }

    /// Unpacks so many bytes, and returns their length in this machine's format.
    pub fn unpack(&self, bytes: usize) -> usize {
        match self.room {
            Some(_) => self.buffer.unpack(self.format, self.first(bytes)),
            None => bytes,
        }
    }

    fn first(&self, bytes: usize) -> &[u8] {
        match bytes {
            0 => &[],
            // SAFETY: callers ask for no more than has been packed or received.
            _ => unsafe { slice::from_raw_parts(self.data.address, bytes) },
        }
    }

    /// Has a request keep the copy, if there is one, until it ends.
    fn give_to(self, request: &mut Descriptor) {
        if self.room.is_some() {
            request.temporary = Temporary::Owned(Box::new(self));
        }
    }
}

impl Copied for Packed {
    fn unpack(&self, bytes: usize) -> usize {
        self.unpack(bytes)
    }
}

fn start_send<T: Transport>(
    engine: &Engine<T>,
    begin: Begin<T>,
    view: View,
    to: Destination,
    mode: Mode,
) -> Outcome<Request> {
    // Only SPEs gather rows, and they all have one format.
    if let Some(buffer) = cfg!(spu).then(|| view.to_buffer())
        && let (Some(rows), Some(measures)) = (buffer.as_rows(), buffer.datatype().derived_measures())
        && let element = measures.element.unwrap_or(Element::Packed)
        // SAFETY: whoever made the view has vouched for its memory.
        && let Some(send) = unsafe { engine.transport().start_rows(rows, element, to, mode) }
    {
        return Ok(Request(Some(send)));
    }
    let packed = Packed::filled(view, engine.format())?;
    // SAFETY: the request keeps the copy until it has ended.
    unsafe { engine.start_send_array(begin, packed.data, to, mode, |send| packed.give_to(send)) }
}

fn new_receive<T: Transport>(engine: &Engine<T>, view: View, from: Pattern) -> Outcome<Handle> {
    let packed = Packed::new(view, engine.format())?;
    let receive = transport!(engine.new_receive(packed.data, from))?;
    // SAFETY: the request has just been made.
    packed.give_to(unsafe { receive.get() });
    Ok(receive)
}

impl<T: Transport> Engine<T> {
    /// To be called before any buffer has a derived datatype.
    pub fn enable_derived_datatypes(&self) {
        if self.packing.replace(Some(Table::ALL)).is_none() {
            transport!(self.accept_rows());
        }
    }

    #[inline(always)]
    pub(super) fn packing(&self) -> Outcome<Packing<T>> {
        self.packing.get().ok_or(Error::OutOfMemory)
    }

    /// Copies as a message would, and so fails if `to` is too short.
    #[inline(always)]
    pub fn copy(&self, from: &Buffer, to: &Buffer) -> Outcome {
        self.copy_view(from.view(), to.view())
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn copy_view(&self, from: View, to: View) -> Outcome {
        let is_packed = |it: View| {
            it.as_array()
                .is_some_and(|it| it.element == Element::Packed)
        };
        let (mut bytes, mut capacity) = (from.bytes(), to.bytes());
        match (from.as_array(), to.as_array()) {
            _ if from.is(to) => {}
            _ if self.format() != Format::Native && is_packed(from) != is_packed(to) => {
                (bytes, capacity) = copy_recoded(self.format(), from, to)?;
            }
            // SAFETY: whoever made the views has vouched for them, and no more is copied than both
            // have. A program's buffers may not overlap.
            (Some(from), Some(to)) => unsafe {
                (self.transport()).copy(from.address, to.address, bytes.min(capacity), bytes);
            },
            _ => (self.packing()?.copy)(from, to)?,
        }
        match bytes > capacity {
            true => Err(Error::Truncated { bytes, capacity }),
            false => Ok(()),
        }
    }

    /// `right = left ∘ right`, for two views of one shape that are not arrays.
    pub(crate) fn combine_in_pieces(&self, operator: Operator, left: View, right: View) -> Outcome {
        (self.packing()?.combine)(operator, left, right);
        Ok(())
    }
}

/// Copies between typed elements and packed ones, which have another machine's form. Returns both
/// lengths in that form.
#[cold]
fn copy_recoded(format: Format, from: View, to: View) -> Outcome<(usize, usize)> {
    let (from, to) = (from.to_buffer(), to.to_buffer());
    let mut packed = alloc::vec![0; from.packed_bytes(format)];
    // SAFETY: the room was made for it.
    unsafe { from.pack(format, packed.as_mut_ptr()) }?;
    to.unpack(format, &packed);
    Ok((packed.len(), to.packed_bytes(format)))
}
