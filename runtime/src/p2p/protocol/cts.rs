//! The rendezvous in which the sender moves the payload.
//!
//! The receiver answers the RTS with a CTS, in a quadword of the sender's segment that needs no room
//! in any queue. The sender then either *puts* the payload into the receiver's buffer, as a PPU does,
//! or sends it in [chunks](super::pipeline). A pair of ranks has one such transfer in each direction
//! at a time.
//!
//! A receiver that could have got the payload does not depend on its sender for having asked. If the
//! chunks stop coming, it gets the rest, withdraws its CTS, and only then acknowledges the message.

use crate::fabric::Transfer;
use crate::matching::List;
use crate::p2p::request::{Descriptor, Handle, State};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Element, MatchBits, Rank};
use crate::wire::{Acknowledgement, Cts, Envelope, Flag, Kind};

/// A receiver polls for chunks for about as long as a get would take: once for so many bytes.
const BYTES_A_POLL: usize = 512;
const POLLS: (usize, usize) = (100, 10_000);

/// The receiver's side, for one peer.
#[derive(Default)]
pub struct Inbound {
    /// The matched receives. The first has sent its CTS.
    receives: List,
    last_cts: u32,
    /// Whether that may be withdrawn, so that its sender waits for an acknowledgement.
    is_revocable: bool,
    /// How much longer the first waits for its next chunk, or zero if it waits for good.
    pub polls_left: u16,
}

impl Inbound {
    fn first<'a>(&self) -> Option<&'a mut Descriptor> {
        // SAFETY: a listed receive is live.
        (self.receives.first()).map(|it| unsafe { Handle::of_listed(it).get() })
    }

    fn expect_chunk(&mut self, receive: &Descriptor) {
        let polls = (receive.envelope.bytes() - receive.moved) / BYTES_A_POLL;
        self.polls_left = polls.clamp(POLLS.0, POLLS.1) as u16;
    }
}

/// The sender's side, for one peer.
#[derive(Clone, Copy, Default)]
pub struct Outbound {
    send: Option<Handle>,
    last_cts: u32,
    /// Whether the payload is being put, so that only the envelope that says so is left to send.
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

    /// Returns whether a receive was waiting for that.
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    fn send_cts(&mut self, from: Rank) -> bool {
        let has_pipeline = self.has_pipeline(from);
        let (peer, mut channel) = self.channel(from);
        let Some(receive) = peer.inbound.first() else {
            return false;
        };
        let is_revocable = has_pipeline && !receive.envelope.has(Flag::Pipelined);
        peer.inbound.last_cts = Cts::after(peer.inbound.last_cts);
        if is_revocable {
            peer.inbound.expect_chunk(receive);
        }
        peer.inbound.is_revocable = is_revocable;
        channel.send_cts(Cts {
            number: peer.inbound.last_cts,
            is_withdrawal: false,
            acknowledges_later: is_revocable || receive.envelope.has(Flag::Relayed),
            id: receive.envelope.id(),
            address: receive.data.address.addr() as u32,
            capacity: receive.data.bytes as u32,
        });
        true
    }

    /// Takes in a chunk, or the word that a put is over.
    ///
    /// # Safety
    /// It is the oldest envelope from that rank.
    pub(in crate::p2p) unsafe fn accept_part(&mut self, from: Rank, part: &Envelope) {
        // Whoever sends an SPE anything but an RTS that it can get puts the payload.
        let is_chunk = cfg!(not(spu)) && (part.kind() == Kind::CHUNK || self.has_pipeline(from));
        let (peer, mut channel) = self.channel(from);
        let is_current = !is_chunk || part.cts_number() == peer.inbound.last_cts;
        let mut receive = peer.inbound.first().filter(|_| is_current);
        // SAFETY: as the caller promises. A receive's buffer is writable until it has ended.
        unsafe {
            if is_chunk {
                self.take_chunk(from, part, receive.as_deref_mut());
            } else if let Some(receive) = &receive {
                channel.merge_head_and_tail(receive.data.part(0, receive.envelope.bytes()));
            }
        }
        let inbound = &mut self.peer(from).inbound;
        match receive {
            Some(receive)
                if !is_chunk || part.position() + part.bytes() == receive.envelope.bytes() =>
            {
                self.end_inbound(receive, false)
            }
            Some(receive) if inbound.polls_left > 0 => inbound.expect_chunk(receive),
            _ => {}
        }
    }

    /// Ends the first receive from its peer, and asks for the next one's payload.
    #[inline(always)]
    fn end_inbound(&mut self, receive: &mut Descriptor, withdraws: bool) {
        let from = receive.peer;
        let inbound = &mut self.peer(from).inbound;
        let acknowledges = cfg!(not(spu)) && inbound.is_revocable;
        inbound.polls_left = 0;
        // SAFETY: it is in that list.
        unsafe { inbound.receives.remove(Handle::of(receive).entry()) };
        if !self.send_cts(from) && withdraws {
            let (peer, mut channel) = self.channel(from);
            peer.inbound.last_cts = Cts::after(peer.inbound.last_cts);
            channel.send_cts(Cts::withdrawal(peer.inbound.last_cts));
        }
        if let Some(buffers) = self.fabric.pipeline_buffers().filter(|_| !withdraws) {
            buffers.note_arrival(from, receive.envelope.bytes());
        }
        match acknowledges {
            // SAFETY: the receive has just left its list.
            true => unsafe { self.follow(Handle::of(receive), Transfer::Complete) },
            false => self.end_receive(receive),
        }
    }

    /// Counts a poll for the next chunk from a rank, and gets the rest after the last.
    #[inline(never)]
    pub(in crate::p2p) fn await_chunk(&mut self, from: Rank) {
        self.fabric.pause();
        let inbound = &mut self.peer(from).inbound;
        inbound.polls_left -= 1;
        if let (0, Some(receive)) = (inbound.polls_left, inbound.first())
            // SAFETY: the receive has matched an RTS with an address, and has not acknowledged it.
            && unsafe { self.get_rest(receive) }
        {
            self.end_inbound(receive, true);
        }
    }

    /// Gets all the payloads that can be got, since a call that only tests will not stay for chunks.
    #[inline(always)]
    pub(in crate::p2p) fn stop_awaiting_chunks(&mut self) {
        if self.fabric.pipeline_buffers().is_none() || self.receives_under_way == 0 {
            return;
        }
        for index in 0..self.polled_count() {
            let from = self.polled_rank(index);
            while self.peer(from).inbound.polls_left > 0 {
                self.peer(from).inbound.polls_left = 1;
                self.await_chunk(from);
            }
        }
    }

    /// Sends what `to` has asked for, as far as there is room, and returns whether there was any.
    pub(in crate::p2p) fn answer_cts(&mut self, to: Rank) -> bool {
        let mut progressed = self.accept_cts(to);
        let Outbound {
            send: Some(handle),
            is_put,
            acknowledges_later,
            last_cts,
        } = self.peer(to).outbound
        else {
            return progressed;
        };
        // SAFETY: a send is live until it has ended.
        let send = unsafe { handle.get() };
        while send.moved < send.data.bytes {
            let done = Envelope::new(
                Kind::PUT_DONE,
                MatchBits::default(),
                Element::U8,
                send.data.bytes,
            );
            // SAFETY: that envelope has no payload, and the send's data is readable until it has ended.
            send.moved += unsafe {
                match is_put {
                    true if self.fabric.remote_put().is_some_and(|it| it.has_put(to))
                        && self.push(to, &done, send.data.address) =>
                    {
                        send.data.bytes
                    }
                    false if let Some(bytes) = self.send_chunk(send, last_cts) => bytes,
                    _ => return progressed,
                }
            };
            progressed = true;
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
        if cts.number == core::mem::replace(&mut peer.outbound.last_cts, cts.number) {
            return false;
        }
        // SAFETY: an RTS that is answered is outstanding, and its entry notes its request until it
        // is acknowledged. That and its data are live until it has ended, and the receiver has given
        // the room.
        unsafe {
            if let Some(withdrawn) = peer.outbound.send.take() {
                withdrawn.get().state = State::Outstanding;
            }
            let note = (!cts.is_withdrawal).then(|| cts.id.note(channel.fabric));
            let Some(handle) = note.and_then(Handle::from_note) else {
                return true;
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
