//! Passing messages from one fabric to another, as the owner of SPEs does in a job of several hosts.
//!
//! Such a *gateway* has an endpoint on each side for every rank of the other. It takes each message
//! that reaches one of them, whatever its match bits, and sends it on in the sender's name. If the
//! sender waits for a match, it is acknowledged only when the true receiver has acknowledged.

use alloc::vec;
use alloc::vec::Vec;

use super::protocol::Mode;
use super::request::Request;
use super::{Backend, Endpoint};
use crate::fabric::Address;
use crate::types::{Data, Destination, Element, Error, MatchBits, Pattern, Rank, Status};
use crate::wire::{Acknowledgement, Flag, Kind, MessageId, Remarks};

/// A message in a gateway.
pub struct Transit {
    pub from: Rank,
    pub element: Element,
    /// Not to be touched while a request for it is under way.
    pub payload: Vec<u8>,
    /// The two words of an envelope that carried the payload itself.
    pub inline_data: Option<[u32; 2]>,
    pub remarks: Remarks,
    bits: MatchBits,
    /// The ID under which the sender waits to hear of it.
    id: Option<MessageId>,
    /// If it is no message but a cancel request: the ID that it names.
    cancelled: Option<MessageId>,
}

impl Transit {
    pub fn is_cancel_request(&self) -> bool {
        self.cancelled.is_some()
    }

    /// Whether this cancel request is for that message, if both are for one receiver.
    pub fn cancels(&self, message: &Self) -> bool {
        (self.from, self.cancelled) == (message.from, message.id)
    }

    fn data(&mut self) -> Data {
        Data {
            element: self.element,
            ..Data::raw(self.payload.as_mut_ptr(), self.payload.len())
        }
    }
}

impl<F: Backend> Endpoint<F> {
    /// An endpoint whose messages are all to be intercepted. Cancel requests wait among them, in
    /// their order.
    pub fn for_relay(fabric: F) -> Self {
        let mut endpoint = Self::new(fabric);
        endpoint.is_relay = true;
        endpoint
    }

    /// Starts to receive the oldest message that waits.
    ///
    /// # Safety
    /// The payload is left alone until the request has [ended](Self::try_finish).
    pub unsafe fn intercept(&mut self) -> Result<Option<(Transit, Request)>, Error> {
        let Some(mut message) = self.matcher.take_oldest(&mut self.fabric) else {
            return Ok(None);
        };
        let (envelope, from) = (message.arrival.envelope, message.arrival.peer);
        let mut transit = Transit {
            from,
            element: envelope.element(),
            payload: vec![0; envelope.bytes()],
            inline_data: (envelope.kind() == Kind::INLINE).then(|| {
                let words = envelope.inline_data();
                [words as u32, (words >> 32) as u32]
            }),
            remarks: envelope.remarks(),
            bits: envelope.bits(),
            // One that must not wait for its receive is acknowledged as soon as it is here.
            id: (envelope.awaits_acknowledgement() && !envelope.has(Flag::Prompt))
                .then(|| envelope.id()),
            cancelled: (envelope.kind() == Kind::CANCEL).then(|| envelope.id()),
        };
        (message.arrival.envelope).set(Flag::Relayed, transit.id.is_some());
        let handle = self.new_receive(
            transit.data(),
            Pattern {
                peer: from,
                bits: transit.bits,
            },
        )?;
        self.receives_under_way += 1;
        // SAFETY: the request is new, and the caller keeps its buffer.
        unsafe { self.deliver(handle, &message.arrival) };
        self.matcher.release(&mut self.fabric, message);
        Ok(Some((transit, Request(Some(handle)))))
    }

    /// Starts to send a message on. If that takes an RTS, it gives the address of `copy`, if any.
    ///
    /// # Safety
    /// The payload, and any copy of it, is left alone until the request has ended.
    pub unsafe fn forward(
        &mut self,
        transit: &mut Transit,
        peer: Rank,
        copy: Option<Address>,
    ) -> Result<Request, Error> {
        let mode = transit.id.map_or(Mode::Standard, |_| Mode::Synchronous);
        let handle = self.new_send(
            transit.data(),
            Destination {
                peer,
                bits: transit.bits,
            },
        )?;
        // SAFETY: the caller vouches for the payload, and the request is new and in a lasting place.
        unsafe {
            let mut envelope = self.envelope_for(handle.get());
            envelope.add(transit.remarks);
            if let (Kind::RTS, Some(copy)) = (envelope.kind(), copy) {
                envelope.set_address(copy);
            }
            handle.get().envelope = envelope;
            self.enqueue(handle, mode)?;
        }
        Ok(Request(Some(handle)))
    }

    /// Passes a cancel request on to a send that [`forward`](Self::forward) has started.
    pub fn forward_cancel(&mut self, send: &Request) {
        // SAFETY: the descriptor is live while its `Request` is.
        send.0.inspect(|&it| unsafe { self.cancel(it) });
    }

    /// Frees one of this endpoint's requests if it has ended, and returns its status.
    pub fn try_finish(&mut self, request: &mut Request) -> Option<Status> {
        // SAFETY: the descriptor is live while its `Request` is, which gives it up here.
        unsafe { (request.0.take_if(|it| self.is_done(*it))).map(|it| self.finish(it)) }
    }

    /// Tells the sender of an intercepted message what has become of it, if it waits for that.
    pub fn conclude(&mut self, transit: Transit, was_cancelled: bool) {
        let answer = match was_cancelled {
            true => Acknowledgement::Cancelled,
            false => Acknowledgement::Taken,
        };
        if let Some(id) = transit.id {
            // SAFETY: the message was relayed, so nothing else has acknowledged it.
            unsafe { id.acknowledge(&mut self.channel(transit.from).1, answer) };
        }
    }
}
