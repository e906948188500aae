//! Passing messages from one fabric to another, as the owner of SPEs does in a job of several hosts.
//!
//! A gateway has a runtime on each side for every rank of the other. It takes each message that
//! reaches one of them, whatever its label, and sends it on in the sender's name. If the sender
//! waits for a match, it is acknowledged only when the true receiver has acknowledged.

use alloc::vec;
use alloc::vec::Vec;

use crate::envelope::{Flag, Kind, Payload};
use crate::request::State;
use crate::unexpected::Message;
use crate::{Address, Data, Element, Error, Fabric, Handle, Label, MessageId, Mode, Rank, Runtime};

/// A message in a gateway.
pub struct Transit {
    pub from: Rank,
    pub element: Element,
    /// Not to be touched while a request for it is under way.
    pub payload: Vec<u8>,
    /// The two words of an envelope that carried the payload itself.
    pub tiny: Option<[u32; 2]>,
    /// Whether an integer in the payload was too wide for the receiver.
    pub has_overflowed: bool,
    label: Label,
    /// What the sender waits to hear.
    receipt: Option<MessageId>,
    /// If it is no message but a recall: of which.
    recalled: Option<MessageId>,
}

impl Transit {
    pub fn is_recall(&self) -> bool {
        self.recalled.is_some()
    }

    /// Whether this recall is of that message, if both are for one receiver.
    pub fn recalls(&self, message: &Self) -> bool {
        (self.from, self.recalled) == (message.from, message.receipt)
    }

    fn data(&mut self) -> Data {
        Data {
            address: self.payload.as_mut_ptr(),
            bytes: self.payload.len(),
            element: self.element,
        }
    }
}

impl<F: Fabric> Runtime<F> {
    /// A runtime whose messages are all to be intercepted. Recalls wait among them, in their order.
    pub fn for_gateway(fabric: F) -> Self {
        let mut runtime = Self::new(fabric);
        runtime.accept_recalls();
        if let Some(recalls) = &mut runtime.recalls {
            recalls.receive = |runtime, from, recall| match recall.has(Flag::Granted) {
                true => runtime.receive_recall(from, recall),
                false => _ = runtime.receive_message(from, recall),
            };
        }
        runtime
    }

    /// Does whatever can be done without waiting, and says whether there was anything.
    pub fn poll(&mut self) -> bool {
        self.advance()
    }

    /// Starts to receive the oldest message that waits. The payload is there when the request is
    /// done, and must live until then.
    pub fn intercept(&mut self) -> Result<Option<(Transit, Handle)>, Error> {
        let oldest = self.unexpected.iter().next().map(|(_, it)| it.label());
        let Some(message) = oldest.and_then(|label| self.unexpected.find(label.key())) else {
            return Ok(None);
        };
        // SAFETY: the message has just been found, and its block came from the budget. The request
        // is new, and the caller keeps its buffer.
        unsafe {
            let (mut arrival, block_bytes) = Message::open(message);
            let envelope = arrival.envelope;
            let mut transit = Transit {
                from: arrival.peer,
                element: envelope.element(),
                payload: vec![0; envelope.bytes()],
                tiny: (envelope.kind() == Kind::TINY).then(|| {
                    let mut words = [0; 2];
                    envelope.copy_tiny(words.as_mut_ptr().cast(), size_of_val(&words));
                    words
                }),
                has_overflowed: envelope.has(Flag::Overflow),
                label: envelope.label(),
                receipt: None,
                recalled: (envelope.kind() == Kind::RECALL).then(|| envelope.id()),
            };
            let handle = self.house(State::Matched, transit.label, transit.from, transit.data())?;
            self.unexpected.remove(message);
            self.receives_under_way += 1;
            arrival.envelope.set(Flag::Tracked, false);
            self.deliver(handle, &arrival);
            let was_absorbed =
                envelope.has(Flag::Eager) && !matches!(arrival.payload, Payload::AsSent);
            // A sender that must stream ends its send by itself.
            if envelope.has(Flag::Tracked) && !was_absorbed && self.is_done(handle) {
                transit.receipt = Some(envelope.id());
            }
            self.budget.free(message.cast(), block_bytes);
            Ok(Some((transit, handle)))
        }
    }

    /// Starts to send a message on. If it is offered, then at `copy`, if that is given.
    ///
    /// # Safety
    /// The payload, and any copy of it, is left alone until the request is done.
    pub unsafe fn forward(
        &mut self,
        transit: &mut Transit,
        to: Rank,
        copy: Option<Address>,
    ) -> Result<Handle, Error> {
        let mode = (transit.receipt).map_or(Mode::Standard, |_| Mode::Synchronous);
        let handle = self.house(State::Sent, transit.label, to, transit.data())?;
        // SAFETY: the caller vouches for the payload, and the request is new and in a lasting place.
        unsafe {
            let mut envelope = self.envelope_for(to, transit.label, transit.data());
            envelope.set(Flag::Overflow, transit.has_overflowed);
            if let (Kind::OFFER, Some(copy)) = (envelope.kind(), copy) {
                envelope.set_address(copy);
            }
            handle.get().envelope = envelope;
            self.enqueue(handle, mode)?;
        }
        Ok(handle)
    }

    /// Tells the sender of an intercepted message that it has been taken or that its recall is
    /// granted, if it waits for that.
    pub fn conclude(&mut self, transit: Transit, was_cancelled: bool) {
        let Some(id) = transit.receipt else { return };
        if !was_cancelled {
            id.acknowledge(&mut self.fabric, transit.from);
        } else if let Some(grant) = self.make_recall(transit.from, id) {
            // SAFETY: the grant is a new request.
            unsafe {
                grant.get().envelope.set(Flag::Granted, true);
                self.send_recall(grant);
            }
        }
    }
}
