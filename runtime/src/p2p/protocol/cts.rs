//! The rendezvous for a receiver that cannot get the payload.
//!
//! It answers the RTS with a CTS, in a quadword of the sender's segment that needs no room in any
//! queue. The sender then either *puts* the payload into the receiver's buffer, as a PPU does, or
//! *pipelines* it through the queue in chunks, which the receiver copies out while the next are
//! copied in. A pair of ranks has one such transfer in each direction at a time.

use crate::matching::List;
use crate::p2p::request::{Handle, State};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Element, MatchBits, Rank};
use crate::wire::{Acknowledgement, Cts, Envelope, Flag, Kind};

/// The receiver's side, for one peer.
#[derive(Default)]
pub struct Inbound {
    /// The matched receives. The first has sent its CTS.
    receives: List,
    last_cts: u32,
}

/// The sender's side, for one peer.
#[derive(Clone, Copy, Default)]
pub struct Outbound {
    send: Option<Handle>,
    last_cts: u32,
    /// Whether the payload has been put, and only the envelope that says so is left to send.
    is_put: bool,
    acknowledges_later: bool,
}

impl<F: Backend> Endpoint<F> {
    /// Asks for the payload of the RTS that a receive has matched, once earlier ones have come.
    ///
    /// # Safety
    /// The receive is in no list, and is live until it has ended.
    #[inline(always)]
    pub(super) unsafe fn request_payload(&mut self, handle: Handle) {
        // SAFETY: as the caller promises.
        let from = unsafe { handle.get().peer };
        let receives = &mut self.peer(from).inbound.receives;
        let is_first = receives.first().is_none();
        // SAFETY: as the caller promises.
        unsafe { receives.push(handle.entry()) };
        if is_first {
            self.send_cts(from);
        }
    }

    #[inline(never)]
    fn send_cts(&mut self, from: Rank) {
        let (peer, mut channel) = self.channel(from);
        let Some(entry) = peer.inbound.receives.first() else {
            return;
        };
        // SAFETY: a listed receive is live.
        let receive = unsafe { Handle::of_listed(entry).get() };
        receive.moved = 0;
        peer.inbound.last_cts = (peer.inbound.last_cts + 1) % (1 << 31);
        channel.send_cts(Cts {
            number: peer.inbound.last_cts,
            acknowledges_later: receive.envelope.has(Flag::Relayed),
            id: receive.envelope.id(),
            address: receive.data.address.addr() as u32,
            capacity: receive.data.bytes as u32,
        });
    }

    /// Takes in a chunk, or the word that a put is over.
    ///
    /// # Safety
    /// It is the oldest envelope from that rank.
    pub(in crate::p2p) unsafe fn accept_part(&mut self, from: Rank, part: &Envelope) {
        let (peer, mut channel) = self.channel(from);
        let Some(entry) = peer.inbound.receives.first() else {
            return;
        };
        // SAFETY: a listed receive is live, all copies stay within its buffer, and the sender has
        // finished with their sources.
        unsafe {
            let receive = Handle::of_listed(entry).get();
            let buffer = receive.data.part(0, receive.envelope.bytes());
            // Whoever sends an SPE anything but an RTS that it can get puts the payload.
            if cfg!(not(spu)) && part.kind() == Kind::CHUNK {
                let room = buffer.part(receive.moved.min(buffer.bytes), part.bytes());
                let at = peer.consumer.payload(&channel, part);
                channel.fabric.read(at, room.address, room.bytes);
                receive.moved += part.bytes();
                if receive.moved < receive.envelope.bytes() {
                    return;
                }
            } else {
                channel.merge_head_and_tail(buffer);
            }
            peer.inbound.receives.remove(entry);
            self.end_receive(receive);
        }
        self.send_cts(from);
    }

    /// Sends what `to` has asked for, as far as there is room, and returns whether there was any.
    pub(in crate::p2p) fn answer_cts(&mut self, to: Rank) -> bool {
        let mut progressed = self.peer(to).outbound.send.is_none() && self.accept_cts(to);
        let Outbound {
            send: Some(handle),
            is_put,
            acknowledges_later,
            ..
        } = self.peer(to).outbound
        else {
            return false;
        };
        // SAFETY: a send is live until it has ended.
        let send = unsafe { handle.get() };
        while send.moved < send.data.bytes {
            let (kind, part) = match is_put {
                true => (Kind::PUT_DONE, send.data),
                false => (
                    Kind::CHUNK,
                    send.data
                        .part(send.moved, F::GEOMETRY.largest_eager() as usize),
                ),
            };
            let envelope = Envelope::new(kind, MatchBits::default(), Element::U8, part.bytes);
            // SAFETY: the part lies within the send's data, and a chunk fits the ring.
            if !unsafe { self.push(to, &envelope, part.address) } {
                return progressed;
            }
            progressed = true;
            send.moved += part.bytes;
        }
        self.peer(to).outbound.send = None;
        match acknowledges_later {
            true => send.state = State::Outstanding,
            false => self.end_send(send, Acknowledgement::Taken),
        }
        true
    }

    /// Takes up a new CTS, if there is one.
    fn accept_cts(&mut self, to: Rank) -> bool {
        let (peer, mut channel) = self.channel(to);
        let cts = channel.latest_cts();
        if cts.number == peer.outbound.last_cts {
            return false;
        }
        // SAFETY: an RTS that is answered is outstanding, and its entry notes its request. That and
        // its data are live until it has ended, and the receiver has given the room.
        unsafe {
            let Some(handle) = Handle::from_note(cts.id.note(channel.fabric)) else {
                return false;
            };
            let send = handle.get();
            (send.state, send.moved) = (State::Sending, 0);
            let (wanted, head_and_tail) = (
                send.data.part(0, cts.capacity as usize),
                F::GEOMETRY.head_and_tail(channel.fabric.rank()),
            );
            let put = channel.fabric.remote_put().map(|it| {
                let payload = core::slice::from_raw_parts(wanted.address, wanted.bytes);
                it.put(to, cts.address, head_and_tail, payload);
            });
            peer.outbound = Outbound {
                send: Some(handle),
                last_cts: cts.number,
                is_put: put.is_some(),
                acknowledges_later: cts.acknowledges_later,
            };
        }
        true
    }
}
