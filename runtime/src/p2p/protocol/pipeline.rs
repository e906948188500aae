//! A payload in chunks, which the receiver empties while the sender fills the next.
//!
//! They travel in the pair's [pipeline buffers](crate::wire::HeldBuffers), or else in the queue's
//! ring. That takes two copies, which between cores that share no cache is slower than the kernel's
//! single one. It pays where packing, unpacking or combining takes the place of one of them.

use crate::p2p::request::Descriptor;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Rank};
use crate::wire::{Channel, Envelope, Flag, Kind, PipelineBuffer};

#[inline(always)]
fn has_pipeline<F: Backend>(channel: &mut Channel<F>) -> bool {
    let peer = channel.peer();
    (channel.fabric.pipeline_buffers()).is_some_and(|it| it.has_pipeline(peer))
}

/// Whether to ask for the payload of an RTS in chunks. That pays if either end has more to do than
/// a copy.
#[inline(always)]
pub(super) fn prefers_chunks<F: Backend>(
    channel: &mut Channel<F>,
    rts: &Envelope,
    is_streamed: bool,
) -> bool {
    has_pipeline(channel) && (rts.has(Flag::Pipelined) || is_streamed && !rts.has(Flag::Bounced))
}

impl<F: Backend> Endpoint<F> {
    #[inline(always)]
    pub(in crate::p2p) fn has_pipeline(&mut self, peer: Rank) -> bool {
        (self.fabric.pipeline_buffers()).is_some_and(|it| it.has_pipeline(peer))
    }

    /// Sends the next chunk if there is room, and returns its size.
    ///
    /// # Safety
    /// The send's data is readable, and has more than has been moved.
    pub(super) unsafe fn send_chunk(&mut self, send: &Descriptor, cts: u32) -> Option<usize> {
        let (to, rest) = (send.peer, send.data.part(send.moved, usize::MAX));
        let envelope = |kind, bytes| Envelope::chunk(kind, cts, send.moved, bytes);
        let (peer, mut channel) = self.channel(to);
        if !has_pipeline(&mut channel) {
            let bytes = rest.bytes.min(F::GEOMETRY.largest_eager() as usize);
            // SAFETY: as the caller promises, and the chunk fits the ring.
            return unsafe { self.push(to, &envelope(Kind::CHUNK, bytes), rest.address) }
                .then_some(bytes);
        }
        (peer
            .producer
            .has_room(&mut channel, &envelope(Kind::PUT_DONE, 0)))
        .then_some(())?;
        let buffer = peer.buffers.take(&mut channel)?;
        let (index, buffers) = (buffer.index(&channel), channel.fabric.pipeline_buffers()?);
        let room = buffers.buffer(to, index).part(0, rest.bytes);
        let mut envelope = envelope(Kind::PUT_DONE, room.bytes);
        envelope.set_pipeline_buffer(buffer);
        // SAFETY: as the caller promises. This rank holds the buffer, and the queue has room.
        unsafe {
            match send.stream() {
                Some(stream) => stream.give(send.moved, room),
                None => buffers.copy(rest.address, room.address, room.bytes, 0),
            }
            peer.push(&mut channel, &envelope, room.address);
        }
        Some(room.bytes)
    }

    /// Gives a receive what it still lacks of a chunk, unless its CTS has been withdrawn.
    ///
    /// # Safety
    /// The envelope is the oldest from that rank, and the receive is the one that has asked for it.
    pub(super) unsafe fn take_chunk(
        &mut self,
        from: Rank,
        chunk: &Envelope,
        receive: Option<&mut Descriptor>,
    ) {
        let scratch = receive
            .as_ref()
            .and_then(|it| it.stream())
            .map(|_| self.scratch());
        let (peer, mut channel) = self.channel(from);
        let wanted = receive.map(|receive| {
            let (start, end) = (
                chunk.position().max(receive.moved),
                chunk.position() + chunk.bytes(),
            );
            receive.moved = start.max(end);
            let room = receive
                .data
                .part(start.min(receive.data.bytes), end.saturating_sub(start));
            (&*receive, start, room)
        });
        let wanted = wanted.filter(|(.., room)| room.bytes > 0);
        // SAFETY: as the caller promises, and no more is copied than the chunk and the room both have.
        unsafe {
            if chunk.kind() == Kind::CHUNK {
                let Some((receive, start, room)) = wanted else {
                    return;
                };
                let at = (peer.consumer.payload(&channel, chunk))
                    .plus((start - chunk.position()) as u32);
                let piece = Data::raw(scratch.unwrap_or(room).address, room.bytes);
                channel.fabric.read(at, piece.address, piece.bytes);
                receive
                    .stream()
                    .inspect(|it| it.take(receive.data, start, piece));
                return;
            }
            let buffer: PipelineBuffer = chunk.pipeline_buffer();
            let (index, is_kept) = (
                buffer.index(&channel),
                peer.buffers
                    .keep(&mut channel, buffer, peer.sends_under_way > 0),
            );
            let Some(buffers) = channel.fabric.pipeline_buffers() else {
                return;
            };
            let filled = buffers.buffer(from, index).part(0, chunk.bytes());
            if let Some((receive, start, room)) = wanted {
                let piece = filled.part(start - chunk.position(), room.bytes);
                // A program reads what it has received sooner than a collective's every block.
                let whole = if receive.bits().is_collective() {
                    receive.data.bytes
                } else {
                    0
                };
                match receive.stream() {
                    Some(stream) => stream.take(receive.data, start, piece),
                    None => buffers.copy(piece.address, room.address, room.bytes, whole),
                }
            }
            if !is_kept {
                buffers.spoil(filled);
                peer.buffers.give_back(&mut channel, buffer);
            }
        }
    }

    /// Copies a block within this rank.
    ///
    /// # Safety
    /// As for [`core::ptr::copy_nonoverlapping`].
    #[inline(always)]
    pub(in crate::p2p) unsafe fn copy(&mut self, from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            match self.fabric.pipeline_buffers() {
                Some(buffers) => buffers.copy(from, to, bytes, bytes),
                None => to.copy_from_nonoverlapping(from, bytes),
            }
        }
    }
}
