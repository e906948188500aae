//! Buffers that are not arrays travel as a packed copy, unless they are streamed, or the receiver
//! gathers their rows.
//!
//! A copy of one element's type is sent as an array of it, and converted on the way like any other.
//! One of several types is sent as bytes, in the format that every rank of the job can read. Where
//! that is an SPE's and would change a value, one host's rank sends another its own format instead.

use alloc::boxed::Box;
use core::slice;

use super::engine::{Begin, transport};
use super::protocol::{Mode, Stream};
use super::request::{Copied, Descriptor, Handle, Request, Temporary};
use super::{Engine, Transport};
use crate::datatype::{Buffer, Fit, Format, Operator, Scratch, View};
use crate::types::{Data, Destination, Element, Error, Pattern, Status, memory};
use crate::wire::{Flag, Remarks};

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
    combine: fn(Operator, View, View) -> bool,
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
            receive_after(engine, view, from, &|| Ok(Request::DONE)).unwrap_or_else(Status::failed)
        },
        new_receive: |engine, view, from| match streamed(engine, view) {
            Some((data, stream)) => transport!(engine.new_streamed_receive(data, from, stream)),
            None => Packed::room(engine, view)?.new_receive(engine, from),
        },
        exchange: |engine, outgoing, to, view, from| {
            receive_after(engine, view, from, &|| {
                engine.start_send(outgoing, to, Mode::Standard)
            })
        },
        copy: |from, to| {
            let bytes = from.bytes().min(to.bytes());
            // SAFETY: whoever made the views has vouched for them, and both have that much.
            unsafe {
                match to.as_array() {
                    Some(array) => from.to_buffer().pack_part(0, array.part(0, bytes)),
                    None => to
                        .to_buffer()
                        .unpack_part(0, Packed::filled(from)?.data.part(0, bytes)),
                }
            }
            Ok(())
        },
        combine: |operator, left, right| right.to_buffer().combine(operator, left.address()),
    };
}

/// A buffer as an array.
struct Packed {
    buffer: Buffer,
    format: Format,
    data: Data,
    /// `None` if the buffer's elements already lie as they must.
    room: Option<Scratch>,
    remarks: Remarks,
}

impl Packed {
    /// Makes room for a view's elements. Those of several types get this format.
    fn new(view: View, mixed_format: Format) -> Outcome<Self> {
        let buffer = view.to_buffer();
        let measures = buffer.datatype().measures();
        let format = measures.element.map_or(mixed_format, |_| Format::Native);
        let is_in_place = format == Format::Native && measures.are_dense(buffer.count());
        // That is enough for either format.
        let mut room = (!is_in_place)
            .then(|| Scratch::new(view.bytes()))
            .transpose()?;
        let in_place = buffer.address().wrapping_offset(measures.start);
        let data = Data {
            address: room.as_mut().map_or(in_place, Scratch::address),
            bytes: buffer.packed_bytes(format),
            element: measures.element.unwrap_or(Element::Packed),
        };
        Ok(Self {
            buffer,
            format,
            data,
            room,
            remarks: Remarks::default(),
        })
    }

    /// The same in the native format, with the elements in it.
    fn filled(view: View) -> Outcome<Self> {
        Self::new(view, Format::Native).inspect(|it| _ = it.fill())
    }

    fn fill(&self) -> Fit {
        // SAFETY: the room was made for it.
        (self.room.as_ref()).map_or(Fit::Exact, |_| unsafe {
            self.buffer.pack(self.format, self.data.address)
        })
    }

    /// Has the room hold elements of several types in this host's own format.
    fn use_host_format(&mut self) {
        self.format = Format::Native;
        (self.data.bytes, self.data.element) = (self.buffer.bytes(), Element::HostPacked);
    }

    /// The room for a receive, which takes a message in either format.
    fn room<T: Transport>(engine: &Engine<T>, view: View) -> Outcome<Self> {
        let mut packed = Self::new(view, engine.format())?;
        packed.remarks = remarks(engine, &packed.buffer);
        if cfg!(not(spu)) && packed.format != Format::Native {
            packed.use_host_format();
        }
        Ok(packed)
    }

    fn new_receive<T: Transport>(self, engine: &Engine<T>, from: Pattern) -> Outcome<Handle> {
        let receive = transport!(engine.new_receive(self.data, from))?;
        // SAFETY: the request has just been made.
        self.give_to(unsafe { receive.get() });
        Ok(receive)
    }

    /// Unpacks so many bytes, and returns their length in this machine's format.
    fn unpack_bytes(&self, bytes: usize) -> usize {
        match self.room {
            Some(_) => self.buffer.unpack(self.format, self.first(bytes)).0,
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

    fn has_remarks(&self) -> bool {
        self.remarks != Remarks::default()
    }

    /// Has a request keep the copy and the remarks, if there are any, until it ends.
    fn give_to(self, request: &mut Descriptor) {
        if self.room.is_some() || self.has_remarks() {
            request.temporary = Temporary::Owned(Box::new(self));
        }
    }
}

impl Copied for Packed {
    fn unpack(mut self: Box<Self>, receive: &mut Descriptor) {
        if cfg!(not(spu))
            && (receive.envelope.element(), self.data.element)
                == (Element::Packed, Element::HostPacked)
        {
            self.format = Format::Spe;
            receive.data.bytes = self.buffer.packed_bytes(self.format);
        }
        let [own, theirs] = [self.remarks, receive.envelope.remarks()].map(|it| it.fingerprint);
        if own != theirs && own != 0 && theirs != 0 && receive.moved > 0 {
            receive.envelope.set(Flag::WrongType, true);
        }
        receive.moved = self.unpack_bytes(receive.moved);
    }

    fn remarks(&self) -> Remarks {
        self.remarks
    }
}

/// What a rank that insists on types says, or expects to hear, of a struct of several.
fn remarks<T: Transport>(engine: &Engine<T>, buffer: &Buffer) -> Remarks {
    let measures = buffer.datatype().derived_measures();
    let mixed = measures.filter(|it| it.element.is_none() && transport!(engine.insists_on_types()));
    Remarks {
        has_overflowed: false,
        fingerprint: mixed.map_or(0, |it| (it.fingerprint >> 4).max(1)),
    }
}

/// A view as a stream and the description of its message, if that is better than a copy.
#[cfg_attr(spu, expect(unused_variables))]
fn streamed<T: Transport>(engine: &Engine<T>, view: View) -> Option<(Data, Stream)> {
    #[cfg(not(spu))]
    if view.bytes() > super::EAGER_BYTES && engine.can_stream() {
        let (buffer, bytes) = (view.to_buffer(), view.bytes());
        let measures = buffer.datatype().measures();
        let data = Data {
            bytes,
            element: measures.element.unwrap_or(Element::Packed),
            ..Data::EMPTY
        };
        let is_plain = remarks(engine, &buffer) == Remarks::default();
        return (is_plain && !measures.are_dense(buffer.count()))
            .then_some((data, Stream::Items(buffer)));
    }
    None
}

fn start_send<T: Transport>(
    engine: &Engine<T>,
    begin: Begin<T>,
    view: View,
    to: Destination,
    mode: Mode,
) -> Outcome<Request> {
    // Only SPEs gather rows or spill, and they all have one format.
    let on_spe = cfg!(spu).then(|| view.to_buffer()).and_then(|buffer| {
        let element = buffer.datatype().derived_measures()?.element;
        let contents = (element.unwrap_or(Element::Packed), remarks(engine, &buffer));
        Some((buffer, contents))
    });
    if let Some((buffer, contents)) = &on_spe
        && let Some(rows) = buffer.as_rows()
        // SAFETY: whoever made the view has vouched for its memory.
        && let Some(send) = unsafe { engine.transport().start_rows(rows, *contents, to, mode) }
    {
        return Ok(Request(Some(send)));
    }
    if let Some((data, stream)) = streamed(engine, view)
        && mode != Mode::Buffered
        && transport!(engine.has_pipeline(to.peer))
    {
        let prepare = |send: &mut Descriptor| send.temporary = Temporary::Stream(stream);
        // SAFETY: only the stream is read, and whoever made the view has vouched for its memory.
        return unsafe { engine.start_send_array(begin, data, to, mode, prepare) };
    }
    if let Some((buffer, contents)) = on_spe.filter(|_| !memory::can_spare(view.bytes())) {
        let send = transport!(engine.start_spilled(&buffer, contents, to, mode));
        return send.map(|it| Request(Some(it))).ok_or(Error::OutOfMemory);
    }
    let mut packed = Packed::new(view, engine.format())?;
    packed.remarks = remarks(engine, &packed.buffer);
    match packed.fill() {
        fit if cfg!(spu) || fit == Fit::Exact => {}
        fit if transport!(engine.is_spe(to.peer)) => {
            packed.remarks.has_overflowed = fit == Fit::Overflow
        }
        _ => {
            packed.use_host_format();
            packed.fill();
        }
    }
    // SAFETY: the request keeps the copy until it has ended.
    unsafe {
        if !packed.has_remarks() && engine.try_send_in(mode, packed.data, to) {
            return Ok(Request::DONE);
        }
        engine.start_send_array(begin, packed.data, to, mode, |send| packed.give_to(send))
    }
}

/// Receives into a view while a send is under way. If either cannot start, neither does.
fn receive_after<T: Transport>(
    engine: &Engine<T>,
    view: View,
    from: Pattern,
    start_send: &dyn Fn() -> Outcome<Request>,
) -> Outcome<Status> {
    // SAFETY: the request is new and in a lasting place, and is posted or else given up.
    let by_request = |receive: Handle| unsafe {
        let send = start_send().inspect_err(|_| engine.transport().discard(receive))?;
        engine.transport().post(receive, from);
        let status = engine.finish(Request(Some(receive)));
        engine.finish(send);
        Ok(status)
    };
    if let Some((data, stream)) = streamed(engine, view) {
        return by_request(transport!(engine.new_streamed_receive(data, from, stream))?);
    }
    let packed = Packed::room(engine, view)?;
    // Unpacking these needs the envelope, which only a request keeps.
    if packed.has_remarks() || cfg!(not(spu)) && packed.data.element == Element::HostPacked {
        return by_request(packed.new_receive(engine, from)?);
    }
    let send = start_send()?;
    // SAFETY: the room outlives the call.
    let received = engine.receive_view(unsafe { View::of(packed.data) }, from);
    let bytes = packed.unpack_bytes(received.bytes);
    engine.finish(send);
    Ok(Status { bytes, ..received })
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
                (self.transport()).copy(from.address, to.address, bytes.min(capacity));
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
        match (self.packing()?.combine)(operator, left, right) && self.is_narrow() {
            true => Err(Error::Overflow),
            false => Ok(()),
        }
    }
}

/// Copies between typed elements and packed ones, which have another machine's form. Returns both
/// lengths in that form.
#[cold]
fn copy_recoded(format: Format, from: View, to: View) -> Outcome<(usize, usize)> {
    let (from, to) = (from.to_buffer(), to.to_buffer());
    let mut packed = alloc::vec![0; from.packed_bytes(format)];
    // SAFETY: the room was made for it.
    unsafe { from.pack(format, packed.as_mut_ptr()) }.outcome()?;
    to.unpack(format, &packed);
    Ok((packed.len(), to.packed_bytes(format)))
}
