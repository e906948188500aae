//! Streams: how an offered payload travels when its receiver cannot pull it.
//!
//! The receiver answers the offer, in a quadword of the sender's region that needs no room in any
//! queue. The sender then either places the payload in the receiver's buffer, as a PPU does, or
//! sends it through the queue in chunks, which the receiver copies out while the next are copied
//! in. A pair of ranks has one stream in each direction at a time.

use crate::Runtime;
use crate::communicator::{Label, Rank};
use crate::element::Element;
use crate::envelope::{Envelope, Kind};
use crate::fabric::{Fabric, Order};
use crate::index::List;
use crate::layout::Quad;
use crate::request::{Data, Handle, State};
use crate::status::MessageId;

/// The streams from one peer.
#[derive(Default)]
pub(crate) struct Incoming {
    /// The matched receives. The first has answered.
    receives: List,
    answers_sent: u32,
}

/// The stream to one peer.
#[derive(Default)]
pub(crate) struct Outgoing {
    send: Option<Handle>,
    answers_seen: u32,
    /// Whether the payload has been placed, and only the envelope that says so is left to send.
    is_placed: bool,
}

/// The bytes of a buffer that lie before its first whole quadword and after its last.
pub const fn edges(address: usize, bytes: usize) -> (usize, usize) {
    const QUAD: usize = Quad::BYTES as usize;
    let head = address.wrapping_neg() % QUAD;
    if head >= bytes {
        (bytes, 0)
    } else {
        (head, (bytes - head) % QUAD)
    }
}

impl<F: Fabric> Runtime<F> {
    /// Asks for the payload of the offer that a receive has matched, once earlier streams end.
    ///
    /// # Safety
    /// The receive is in no list, and is live until it is done.
    pub(crate) unsafe fn request_stream(&mut self, from: Rank, receive: Handle) {
        let receives = &mut self.peer(from).incoming.receives;
        let is_first = receives.first().is_none();
        // SAFETY: as the caller promises.
        unsafe {
            (receive.get().state, receive.get().count) = (State::Matched, 0);
            receives.push(receive.entry());
        }
        if is_first {
            self.answer(from);
        }
    }

    #[inline(never)]
    fn answer(&mut self, from: Rank) {
        let (peer, fabric) = self.peer_and_fabric(from);
        let Some(entry) = peer.incoming.receives.first() else {
            return;
        };
        // SAFETY: a listed receive is live.
        let receive = unsafe { Handle::of_entry(entry).get() };
        peer.incoming.answers_sent = peer.incoming.answers_sent.wrapping_add(1);
        // Only a sender that places needs the last two words, and its receivers have 32 bits.
        let (id, Data { address, bytes, .. }) = (receive.envelope.id().to_word(), receive.data);
        let answer = Quad([
            peer.incoming.answers_sent,
            id,
            address.addr() as u32,
            bytes as u32,
        ]);
        fabric.publish(
            from,
            F::GEOMETRY.answer(fabric.rank()),
            [answer],
            Order::Any,
        );
    }

    /// Takes in the oldest envelope from `from`, which is part of a stream or a recall.
    pub(crate) fn receive_part(&mut self, from: Rank, part: &Envelope) {
        if part.kind() == Kind::RECALL {
            let receive = self.recalls.as_ref().map(|it| it.receive);
            return receive.map_or((), |receive| receive(self, from, part));
        }
        let (peer, fabric) = self.peer_and_fabric(from);
        let Some(entry) = peer.incoming.receives.first() else {
            return;
        };
        // SAFETY: a listed receive is live.
        let receive = unsafe { Handle::of_entry(entry).get() };
        let (total, done) = (receive.envelope.bytes(), receive.count);
        let buffer = receive.data.part(0, total);
        // SAFETY: all copies stay within the buffer, and the sender has finished with their sources.
        unsafe {
            if part.kind() == Kind::CHUNK {
                let room = buffer.part(done.min(buffer.bytes), part.bytes());
                fabric.read(peer.inlet.body::<F>(from, part), room.address, room.bytes);
            } else {
                let (head, tail) = edges(buffer.address.addr(), buffer.bytes);
                let at = F::GEOMETRY.edges(from);
                fabric.read(at, buffer.address, head);
                fabric.read(
                    at.plus(Quad::BYTES),
                    buffer.address.add(buffer.bytes - tail),
                    tail,
                );
            }
        }
        receive.count += part.bytes();
        if receive.count == total {
            receive.state = State::Received;
            peer.incoming.receives.pop();
            self.receives_under_way -= 1;
            self.answer(from);
        }
    }

    /// Sends what `to` has asked for, as far as there is room, and returns whether there was any.
    pub(crate) fn feed_stream(&mut self, to: Rank) -> bool {
        let mut progressed = self.peer(to).outgoing.send.is_none() && self.open_stream(to);
        let Outgoing {
            send: Some(handle),
            is_placed,
            ..
        } = self.peer(to).outgoing
        else {
            return false;
        };
        // SAFETY: a send is live until it is done.
        let send = unsafe { handle.get() };
        loop {
            let (kind, part) = match is_placed {
                true => (Kind::PLACED, send.data),
                false => (
                    Kind::CHUNK,
                    send.data
                        .part(send.count, F::GEOMETRY.largest_body() as usize),
                ),
            };
            let envelope = Envelope::new(kind, Label::default(), Element::U8, part.bytes);
            // SAFETY: the part lies within the send's data, and a chunk fits the ring.
            if !unsafe { self.push(to, &envelope, part.address) } {
                return progressed;
            }
            progressed = true;
            send.count += part.bytes;
            if send.count == send.data.bytes {
                self.peer(to).outgoing.send = None;
                self.end_send(send);
                return true;
            }
        }
    }

    /// Begins a stream if there is a new answer.
    fn open_stream(&mut self, to: Rank) -> bool {
        let (peer, fabric) = self.peer_and_fabric(to);
        let Quad([number, id, address, capacity]) = fabric.load(F::GEOMETRY.answer(to));
        if number == peer.outgoing.answers_seen {
            return false;
        }
        let note = MessageId::from_word(id).note(fabric);
        // SAFETY: an offer that is answered is outstanding, and its entry notes its request.
        let Some(handle) = (unsafe { Handle::from_address(note as usize) }) else {
            return false;
        };
        // SAFETY: a send and its data are live until it is done.
        let is_placed = unsafe {
            let send = handle.get();
            send.state = State::Streaming;
            let wanted = send.data.part(0, capacity as usize);
            fabric.place(
                to,
                address,
                core::slice::from_raw_parts(wanted.address, wanted.bytes),
            )
        };
        peer.outgoing = Outgoing {
            send: Some(handle),
            answers_seen: number,
            is_placed,
        };
        true
    }
}
