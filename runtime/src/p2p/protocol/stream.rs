//! Payloads that are made or used a piece at a time, and so need no memory of their own size.
//! Only hosts do that: a piece that fits an SPE's stack costs more to fetch than its overlap saves.

use crate::datatype::{Buffer, Operator};
use crate::fabric::{Quad, Transfer};
use crate::matching::{Arrival, Payload};
use crate::p2p::request::{Descriptor, Handle, Temporary};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Error, Pattern};
use crate::wire::{Flag, Kind};

/// What is got at a time. It suits a core's caches, and is worth a system call. An eager payload is
/// no longer.
const PIECE_BYTES: usize = 64 * 1024;

/// An SPE links no code to drop a datatype here.
#[cfg(spu)]
type Items = core::mem::ManuallyDrop<Buffer>;
#[cfg(not(spu))]
type Items = Buffer;

/// What a request does with each piece.
pub enum Stream {
    /// It packs or unpacks these.
    Items(Items),
    /// A receive combines it with the operand at this address, into its own data.
    Operand {
        own: *const u8,
        operator: Operator,
        is_left: bool,
    },
}

impl Stream {
    /// Fills `piece` with the payload from `start` on.
    ///
    /// # Safety
    /// The piece is writable, and lies within the payload.
    pub(super) unsafe fn give(&self, start: usize, piece: Data) {
        if let Self::Items(items) = self {
            // SAFETY: as the caller promises.
            unsafe { items.pack_part(start, piece) }
        }
    }

    /// Uses the piece of the payload that starts there.
    ///
    /// # Safety
    /// The piece is readable, starts with an element, and lies within the receive's `data`.
    pub(super) unsafe fn take(&self, data: Data, start: usize, piece: Data) {
        // SAFETY: as the caller promises, and an operand is as long as the data.
        unsafe {
            match *self {
                Self::Items(ref items) => items.unpack_part(start, piece),
                Self::Operand {
                    own,
                    operator,
                    is_left,
                } => {
                    let (own, other) = (own.add(start), piece.address.cast_const());
                    let (left, right) = if is_left { (own, other) } else { (other, own) };
                    let count = piece.bytes >> data.element.size().trailing_zeros();
                    operator.combine(data.element, left, right, data.address.add(start), count);
                }
            }
        }
    }
}

impl Descriptor {
    #[inline(always)]
    pub(in crate::p2p) fn stream(&self) -> Option<&Stream> {
        match &self.temporary {
            Temporary::Stream(stream) if cfg!(not(spu)) => Some(stream),
            _ => None,
        }
    }

    /// Counts a receive's next piece, and gives it to its stream if it has one.
    unsafe fn take_next(&mut self, piece: Data) {
        // SAFETY: the callers vouch for the piece.
        self.stream()
            .inspect(|it| unsafe { it.take(self.data, self.moved, piece) });
        self.moved += piece.bytes;
    }
}

impl<F: Backend> Endpoint<F> {
    /// Makes a request for a receive into a stream, which is still to be [posted](Self::post).
    pub(in crate::p2p) fn new_streamed_receive(
        &mut self,
        data: Data,
        from: Pattern,
        stream: Stream,
    ) -> Result<Handle, Error> {
        let handle = self.new_receive(data, from)?;
        // SAFETY: the request has just been made, and holds nothing.
        unsafe { (&raw mut handle.get().temporary).write(Temporary::Stream(stream)) };
        Ok(handle)
    }

    /// Room for one piece.
    pub(super) fn scratch(&mut self) -> Data {
        self.piece.reserve(PIECE_BYTES / size_of::<Quad>());
        Data::raw(self.piece.as_mut_ptr().cast(), PIECE_BYTES)
    }

    /// As [`fetch`](Self::fetch), for a receive with a stream. Nothing is left under way.
    #[inline(never)]
    pub(in crate::p2p) unsafe fn fetch_pieces(
        &mut self,
        receive: &mut Descriptor,
        arrival: &Arrival,
    ) -> Transfer {
        let (envelope, from) = (&arrival.envelope, arrival.peer);
        let bytes = envelope.bytes().min(receive.data.bytes);
        let (_, mut channel) = self.channel(from);
        // SAFETY: as the caller promises, and no piece goes beyond those bytes.
        let is_complete = unsafe {
            match arrival.payload {
                Payload::Kept(kept) => {
                    receive.take_next(Data::raw(kept.cast_mut(), bytes));
                    true
                }
                _ if envelope.kind() != Kind::RTS => {
                    let room = self.scratch().part(0, bytes);
                    self.fetch(arrival, room);
                    receive.take_next(room);
                    true
                }
                _ if super::pipeline::prefers_chunks(&mut channel, envelope, true) => false,
                _ if let Some(buffers) = channel
                    .fabric
                    .bounce_buffers()
                    .filter(|_| envelope.has(Flag::Bounced)) =>
                {
                    buffers.empty(from, envelope.address(), bytes, &mut |piece| {
                        receive.take_next(piece)
                    });
                    true
                }
                _ => self.get_rest(receive),
            }
        };
        if is_complete {
            Transfer::Complete
        } else {
            Transfer::Refused
        }
    }

    /// Gets what a receive still lacks of its payload, unless that is refused.
    ///
    /// # Safety
    /// The receive has matched an RTS that gives an address, and has not acknowledged it.
    pub(super) unsafe fn get_rest(&mut self, receive: &mut Descriptor) -> bool {
        let (wanted, rts) = (
            receive.data.part(0, receive.envelope.bytes()),
            receive.envelope,
        );
        while receive.moved < wanted.bytes {
            let rest = wanted.part(receive.moved, usize::MAX);
            let room = receive
                .stream()
                .map_or(rest, |_| self.scratch().part(0, rest.bytes));
            let mut channel = self.channel(receive.peer).1;
            // SAFETY: as the caller promises, and the room holds no more than the rest.
            unsafe {
                if !channel
                    .start_get(&rts, receive.moved, room, false)
                    .wait(channel.fabric)
                {
                    return false;
                }
                receive.take_next(room);
            }
        }
        true
    }
}
