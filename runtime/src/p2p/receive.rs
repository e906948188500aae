//! The life of a receive: from posting, through its match, to its end.

use super::endpoint::TypeCheck;
use super::monitor::Happening;
use super::request::{Descriptor, Handle, State, Temporary};
use super::trace::{RequestId, Step};
use super::{Backend, Endpoint};
use crate::datatype::Format;
use crate::fabric::Transfer;
use crate::matching::{Arrival, MatchedMessage, Payload};
use crate::types::{Data, Element, Error, Pattern, Rank, Status};
use crate::wire::{Envelope, Flag, Kind};

impl<F: Backend> Endpoint<F> {
    /// Makes a request for a receive, which is still to be [posted](Self::post).
    #[inline(always)]
    pub(super) fn new_receive(&mut self, data: Data, from: Pattern) -> Result<Handle, Error> {
        self.pool
            .allocate(State::Posted, from.bits, from.peer, data)
    }

    /// Gives a new receive the oldest message that it takes, or lets it wait for one.
    ///
    /// # Safety
    /// The request is new and for this pattern. Until it has ended it stays where it is, and its
    /// data is writable and left alone.
    #[cfg_attr(not(spu), inline(always))]
    pub(super) unsafe fn post(&mut self, receive: Handle, from: Pattern) {
        self.fabric.trace(Step::Posted(receive.into()));
        self.receives_under_way += 1;
        // SAFETY: as the caller promises.
        unsafe {
            if !(self.matcher.has_unexpected() && self.deliver_unexpected(receive, from)) {
                self.matcher.posted.push(receive.node(), from.bits);
            }
        }
    }

    #[inline(never)]
    unsafe fn deliver_unexpected(&mut self, receive: Handle, from: Pattern) -> bool {
        let Some(message) = self.matcher.take(&mut self.fabric, from) else {
            return false;
        };
        // SAFETY: the caller vouches for the receive.
        unsafe { self.deliver(receive, &message.arrival) };
        self.matcher.release(&mut self.fabric, message);
        true
    }

    /// Describes the message that a receive would get, if there is one.
    pub(super) fn peek(&mut self, from: Pattern) -> Option<Status> {
        Some(self.matcher.peek(&mut self.fabric, from)?.probed())
    }

    /// Takes that message out of matching.
    pub(super) fn match_message(&mut self, from: Pattern) -> Option<MatchedMessage> {
        let message = self.matcher.take(&mut self.fabric, from)?;
        let (Arrival { peer, envelope, .. }, id) = (message.arrival, RequestId(message.id()));
        self.fabric.trace(Step::Posted(id));
        self.fabric.trace(Step::Matched(peer, envelope, id));
        Some(message)
    }

    /// Starts to receive a matched message.
    ///
    /// # Safety
    /// As for [`post`](Self::post), and the message is this endpoint's.
    pub(super) unsafe fn post_matched(&mut self, receive: Handle, message: MatchedMessage) {
        self.receives_under_way += 1;
        (self.fabric).trace(Step::HandedOver(RequestId(message.id()), receive.into()));
        // SAFETY: as the caller promises.
        unsafe { self.deliver(receive, &message.arrival) };
        self.matcher.release(&mut self.fabric, message);
    }

    /// Takes in a message. Returns false if no receive wants it and there is no memory to keep it.
    ///
    /// # Safety
    /// It is the oldest envelope from that rank.
    #[inline]
    pub(super) unsafe fn accept_message(&mut self, from: Rank, envelope: &Envelope) -> bool {
        let mut arrival = Arrival {
            envelope: *envelope,
            peer: from,
            payload: Payload::AsSent,
        };
        if let Some(conversion) = self.fabric.conversion() {
            let bytes = conversion.imported_bytes(from, envelope.element(), envelope.bytes());
            arrival.envelope.set_bytes(bytes);
        }
        // SAFETY: as the caller promises. A posted receive is live, and has just left its list.
        unsafe {
            let (peer, mut channel, matcher) = self.channel_and_matcher(from);
            let Some(receive) = matcher.posted.take(envelope.bits()) else {
                let eager = peer.consumer.payload(&channel, envelope);
                let is_kept = matcher.keep(&mut channel, &arrival.envelope, eager);
                if is_kept {
                    self.observe(Happening::Unexpected, from, &arrival.envelope);
                }
                return is_kept;
            };
            self.deliver(Handle::of_listed(receive), &arrival);
        }
        true
    }

    /// Starts to move a message's payload into the receive that has matched it.
    ///
    /// # Safety
    /// The receive is live and in no list. A payload in the ring is that of the oldest envelope.
    #[cfg_attr(spu, inline(never))]
    pub(super) unsafe fn deliver(&mut self, handle: Handle, arrival: &Arrival) {
        let &Arrival {
            ref envelope, peer, ..
        } = arrival;
        (self.fabric).trace(Step::Matched(peer, *envelope, handle.into()));
        self.observe(Happening::Matched, peer, envelope);
        // SAFETY: the caller vouches for the receive.
        let receive = unsafe { handle.get() };
        (receive.envelope, receive.peer, receive.state) = (*envelope, peer, State::Matched);
        if cfg!(not(spu)) {
            receive.moved = 0;
        }
        self.withdraw_rtr(receive, false);
        if self.type_check != TypeCheck::None {
            receive.check_type(self.type_check);
        }
        if cfg!(not(spu)) && self.fabric.format() != Format::Native {
            receive.prepare_recoding();
        }
        // SAFETY: as the caller promises.
        unsafe {
            let transfer = match receive.stream() {
                Some(_) => self.fetch_pieces(receive, arrival),
                None => self.fetch(arrival, receive.data),
            };
            self.follow(handle, transfer);
        }
    }

    /// Starts to copy as much of a payload as `room` holds.
    ///
    /// # Safety
    /// As for [`deliver`](Self::deliver), and `room` is writable until the transfer has ended.
    #[inline(always)]
    pub(super) unsafe fn fetch(&mut self, arrival: &Arrival, room: Data) -> Transfer {
        let &Arrival {
            ref envelope,
            peer: from,
            payload,
        } = arrival;
        let room @ Data { address, bytes, .. } = room.part(0, envelope.bytes());
        let (peer, mut channel) = self.channel(from);
        // SAFETY: no more is copied than the room and the payload both have.
        unsafe {
            match (payload, envelope.kind()) {
                (Payload::Kept(kept), _) => address.copy_from_nonoverlapping(kept, bytes),
                (Payload::Spilled(at), _) => {
                    let fabric = channel.fabric;
                    fabric
                        .start_get(fabric.rank(), at, Data::raw(address, bytes))
                        .wait(fabric);
                }
                (_, Kind::INLINE) => envelope.copy_out(address, bytes),
                (_, Kind::EAGER) => {
                    let at = peer.consumer.payload(&channel, envelope);
                    channel.fabric.read(at, address, bytes);
                }
                _ if (bytes == 0) | cfg!(spu) & envelope.has(Flag::Put) => {}
                _ => return peer.start_get(&mut channel, envelope, room),
            }
        }
        Transfer::Complete
    }

    /// Ends a receive whose buffer holds its payload.
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn end_receive(&mut self, receive: &mut Descriptor) {
        receive.moved = receive.envelope.bytes().min(receive.data.bytes);
        if !matches!(receive.temporary, Temporary::None) {
            receive.unpack();
        }
        receive.state = State::Received;
        self.receives_under_way -= 1;
    }
}

impl Descriptor {
    /// Empties and frees a receive's copy.
    #[cold]
    #[inline(never)]
    pub(super) fn unpack(&mut self) {
        if let Temporary::Owned(copy) = core::mem::replace(&mut self.temporary, Temporary::None) {
            copy.unpack(self);
        }
    }

    /// Notes whether a receive has named another type than its message has.
    #[cold]
    fn check_type(&mut self, check: TypeCheck) {
        let (sent, received) = (self.envelope.element().basic(), self.data.element.basic());
        let is_strict = check == TypeCheck::Strict;
        let takes_any = |it: Element| match it {
            // Collectives forward blocks of any type as bytes.
            Element::U8 => !is_strict || !self.bits().is_from_program(),
            _ => !is_strict && it.is_packed(),
        };
        let is_same = sent == received
            || sent.is_packed() && received.is_packed()
            // Rust has no `char`.
            || is_strict && sent == Element::Char && matches!(received, Element::U8 | Element::I8);
        let is_wrong = !(is_same || takes_any(sent) || takes_any(received));
        self.envelope
            .set(Flag::WrongType, is_wrong && self.envelope.bytes() > 0);
    }
}
