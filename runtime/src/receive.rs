//! Receiving: matching messages with receives, and copying their payloads.

use core::hint::cold_path;

use crate::Runtime;
use crate::communicator::{Pattern, Rank};
use crate::element::Element;
use crate::envelope::{Arrival, Envelope, Flag, Kind, Payload, TINY_BYTES};
use crate::fabric::Fabric;
use crate::request::{Data, Error, Handle, Request, State, Status};
use crate::spill::Found;
use crate::testimony::Awaited;
use crate::trace::Step;
use crate::unexpected::Message;

impl<F: Fabric> Runtime<F> {
    /// Receives a message.
    ///
    /// # Safety
    /// `data` is writable.
    #[inline(always)]
    pub unsafe fn receive(&mut self, data: Data, from: Pattern) -> Status {
        // SAFETY: as the caller promises.
        unsafe {
            match self.receive_from_queue(data, from) {
                Some(envelope) => Status::of(&envelope, data.bytes),
                None => {
                    cold_path();
                    self.receive_and_wait(data, from)
                }
            }
        }
    }

    /// Starts a receive.
    ///
    /// # Safety
    /// `data` is writable, and left alone until the request is done.
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn start_receive(&mut self, data: Data, from: Pattern) -> Result<Handle, Error> {
        let handle = self.house(State::Posted, from.label, from.peer, data)?;
        // SAFETY: the caller vouches for `data`, and the request is new and in a lasting place.
        unsafe {
            if cfg!(not(spu)) && self.unexpected.is_empty() && self.spilled == 0 {
                self.fabric.trace(Step::Posted(handle.into()));
                self.receives_under_way += 1;
                self.posted.push(handle, from.label);
            } else {
                self.post(handle, from);
            }
        }
        Ok(handle)
    }

    /// Sends one message while it receives another.
    ///
    /// # Safety
    /// `outgoing` is readable and `incoming` is writable.
    pub unsafe fn exchange(
        &mut self,
        outgoing: Data,
        to: crate::Destination,
        incoming: Data,
        from: Pattern,
    ) -> Result<Status, Error> {
        // SAFETY: the caller vouches for both buffers, and the send is done before it is finished.
        unsafe {
            let send = self.start_send(outgoing, to, crate::Mode::Standard)?;
            let status = self.receive(incoming, from);
            if !self.is_done(send) {
                self.wait(send);
            }
            self.finish(send);
            Ok(status)
        }
    }

    /// Waits until there is a message to receive, and describes it.
    pub fn probe(&mut self, from: Pattern) -> Status {
        let mut found = None;
        self.wait_for(Awaited::Message(&from), |runtime| {
            found = runtime.describe_waiting(from);
            found.is_some()
        });
        found.unwrap_or_default()
    }

    /// Makes progress, and describes the message that a receive would get, if there is one.
    pub fn try_probe(&mut self, from: Pattern) -> Option<Status> {
        self.progress();
        self.describe_waiting(from)
    }

    fn describe_waiting(&mut self, from: Pattern) -> Option<Status> {
        let envelope = match self.unexpected.find(from.label) {
            // SAFETY: a listed message is live.
            Some(message) => unsafe { Message::open(message).0.envelope },
            None => self
                .find_spilled(from)
                .map(|(peer, found)| found.arrival(peer).envelope)?,
        };
        Some(Status {
            error: None,
            ..Status::of(&envelope, usize::MAX)
        })
    }

    /// The fast path. If the rank has nothing else to see to, it watches the sender's queue for a
    /// while, and takes the message straight from there.
    #[inline(always)]
    unsafe fn receive_from_queue(&mut self, data: Data, from: Pattern) -> Option<Envelope> {
        let sender = from.sender()?;
        if F::CONVERTS || !self.is_at_rest() {
            return None;
        }
        let (peer, fabric) = self.peer_and_fabric(sender);
        let mut patience = fabric.patience();
        fabric.trace(Step::Poll);
        // A special pattern names only a part of its message's tag.
        let has_slate =
            data.bytes <= TINY_BYTES && !from.label.is_special() && fabric.is_at_hand(sender);
        let envelope = loop {
            // SAFETY: the caller vouches for `data`, and the rank is at rest.
            if has_slate && let Some(envelope) = unsafe { peer.take_memo(fabric, from, data) } {
                return Some(envelope);
            }
            if let Some(envelope) = peer.inlet.peek(fabric, sender) {
                break envelope;
            }
            patience = patience.checked_sub(1)?;
            fabric.spin();
        };
        let (kind, bytes) = (envelope.kind(), envelope.bytes().min(data.bytes));
        if !from.label.takes(envelope.label()) {
            cold_path();
            return None;
        }
        // SAFETY: no more is copied than the buffer and the payload both have.
        unsafe {
            if kind == Kind::TINY {
                envelope.copy_tiny(data.address, bytes);
            } else if kind == Kind::INLINE {
                cold_path();
                fabric.trace(Step::Resume);
                fabric.read(peer.inlet.body::<F>(sender, &envelope), data.address, bytes);
            } else {
                cold_path();
                // A recall is no message, whatever its label.
                (kind == Kind::OFFER).then_some(())?;
                fabric.trace(Step::Resume);
                pull(fabric, sender, &envelope, data.address, bytes, true).then_some(())?;
            }
        }
        if envelope.has(Flag::Tracked) {
            cold_path();
            envelope.id().acknowledge(fabric, sender);
        }
        fabric.trace(Step::Taken(sender, envelope));
        peer.inlet.pop(fabric, sender, &envelope);
        Some(envelope)
    }

    /// Whether nothing waits to be matched, sent or streamed.
    #[inline(always)]
    pub(crate) fn is_at_rest(&self) -> bool {
        let nothing_spilled = F::LOCAL_BUDGET.is_none() || self.spilled == 0;
        (self.sends_under_way | self.receives_under_way == 0)
            & self.unexpected.is_empty()
            & self.background.is_none()
            & !self.fabric.is_checked()
            & nothing_spilled
    }

    /// [`receive`](Self::receive) without its fast path.
    ///
    /// # Safety
    /// `data` is writable.
    #[inline(never)]
    pub unsafe fn receive_and_wait(&mut self, data: Data, from: Pattern) -> Status {
        let mut request = Request::new(State::Posted, from.label, from.peer, data);
        let handle = Handle::of(&mut request);
        // SAFETY: the request outlives the wait, after which no list holds it.
        unsafe {
            self.post(handle, from);
            self.wait(handle);
            self.fabric.trace(Step::Finished(handle.into()));
            handle.get().status()
        }
    }

    /// Gives a new receive the oldest message that it takes, or lets it wait for one.
    unsafe fn post(&mut self, receive: Handle, from: Pattern) {
        self.fabric.trace(Step::Posted(receive.into()));
        self.receives_under_way += 1;
        // SAFETY: the caller vouches for the receive. A message that is found is live, and its
        // block came from the budget.
        unsafe {
            if !self.unexpected.is_empty()
                && let Some(message) = self.unexpected.find(from.label)
            {
                let (arrival, bytes) = Message::open(message);
                self.unexpected.remove(message);
                self.deliver(receive, &arrival);
                self.budget.free(message.cast(), bytes);
            } else if let Some((sender, found)) = self.find_spilled(from) {
                self.deliver(receive, &found.arrival(sender));
                let (peer, fabric) = self.peer_and_fabric(sender);
                peer.spilled.remove(fabric, &found);
                self.spilled -= 1;
            } else {
                self.posted.push(receive, from.label);
            }
        }
    }

    #[inline]
    pub(crate) fn find_spilled(&mut self, from: Pattern) -> Option<(Rank, Found)> {
        if F::LOCAL_BUDGET.is_none() || self.spilled == 0 {
            return None;
        }
        let senders = from
            .sender()
            .map_or(0..self.fabric.size(), |Rank(one)| one..one + 1);
        senders.map(Rank).find_map(|sender| {
            let (peer, fabric) = self.peer_and_fabric(sender);
            Some((
                sender,
                peer.spilled
                    .find(fabric, &|found| from.label.takes(found.label()))?,
            ))
        })
    }

    /// The fast path of a stream: gives tiny messages to the receives that are posted for them, for as
    /// long as they come, and returns how many there were. No envelope leaves the registers.
    #[inline(always)]
    pub(crate) fn receive_tiny_messages(&mut self, from: Rank) -> u32 {
        let mut count = 0;
        while self.receives_under_way > 0 && count < F::GEOMETRY.queue_size {
            let (peer, fabric) = self.peer_and_fabric(from);
            let Some(envelope) = peer
                .inlet
                .peek(fabric, from)
                .filter(Envelope::is_plain_and_tiny)
            else {
                break;
            };
            let Some(receive) = self.posted.take(envelope.label()) else {
                break;
            };
            (self.fabric).trace(Step::Matched(from, envelope, receive.into()));
            // SAFETY: a posted receive is live, and no more is copied than it has room for.
            unsafe {
                let request = receive.get();
                envelope.copy_tiny(
                    request.data.address,
                    envelope.bytes().min(request.data.bytes),
                );
                (request.envelope, request.peer, request.state) = (envelope, from, State::Received);
            }
            self.receives_under_way -= 1;
            let (peer, fabric) = self.peer_and_fabric(from);
            peer.inlet.pop(fabric, from, &envelope);
            count += 1;
        }
        count
    }

    /// Takes in the oldest envelope from `from`, which is a message. Returns false if no receive
    /// wants it and there is no memory to keep it, so that it must stay in the queue.
    #[inline]
    pub(crate) fn receive_message(&mut self, from: Rank, envelope: &Envelope) -> bool {
        let mut arrival = Arrival {
            envelope: *envelope,
            peer: from,
            payload: Payload::AsSent,
        };
        if F::CONVERTS {
            let bytes = self
                .fabric
                .imported_bytes(from, envelope.element(), envelope.bytes());
            arrival.envelope.set_bytes(bytes);
        }
        match self.posted.take(envelope.label()) {
            // SAFETY: a posted receive is live, and has just left its list.
            Some(receive) => unsafe { self.deliver(receive, &arrival) },
            None => return self.keep(from, &arrival.envelope),
        }
        true
    }

    /// Copies a message's payload into the receive that has matched it, or asks for a stream.
    pub(crate) unsafe fn deliver(&mut self, receive: Handle, arrival: &Arrival) {
        let &Arrival {
            ref envelope,
            peer: from,
            payload,
        } = arrival;
        // SAFETY: the caller vouches for the receive.
        unsafe {
            if F::CONVERTS
                && crate::recode::is_needed(envelope.element(), receive.get().data.element)
            {
                return self.deliver_recoded(receive, arrival);
            }
        }
        (self.fabric).trace(Step::Matched(from, *envelope, receive.into()));
        // SAFETY: the caller vouches for the receive.
        let request = unsafe { receive.get() };
        (request.envelope, request.peer) = (*envelope, from);
        if self.fabric.is_checked() {
            // Bytes and packed data go with any type.
            let types = [envelope.element(), request.data.element];
            let is_typed = envelope.bytes() > 0
                && !types
                    .iter()
                    .any(|it| matches!(it, Element::U8 | Element::Packed));
            request
                .envelope
                .set(Flag::WrongType, is_typed && types[0] != types[1]);
        }
        let Data { address, bytes, .. } = request.data.part(0, envelope.bytes());
        let (peer, fabric) = self.peer_and_fabric(from);
        // SAFETY: no more is copied than the buffer and the payload both have.
        unsafe {
            match (payload, envelope.kind()) {
                (Payload::Kept(kept), _) => address.copy_from_nonoverlapping(kept, bytes),
                (Payload::Spilled(at), _) => {
                    _ = fabric.pull(fabric.rank(), at, Data::raw(address, bytes))
                }
                (_, Kind::TINY) => envelope.copy_tiny(address, bytes),
                (_, Kind::INLINE) => {
                    fabric.read(peer.inlet.body::<F>(from, envelope), address, bytes)
                }
                _ if bytes == 0
                    || pull(
                        fabric,
                        from,
                        envelope,
                        address,
                        bytes,
                        peer.sends_under_way == 0,
                    ) => {}
                _ => return self.request_stream(from, receive),
            }
        }
        // An eager offer whose payload was kept was acknowledged then.
        let was_absorbed = envelope.has(Flag::Eager) && !matches!(payload, Payload::AsSent);
        if envelope.has(Flag::Tracked) && !was_absorbed {
            envelope.id().acknowledge(fabric, from);
        }
        request.state = State::Received;
        self.receives_under_way -= 1;
    }

    /// Keeps a message that no receive wants yet, with its payload unless that is to stay with the
    /// sender. Returns false if there is no memory for it.
    #[inline(never)]
    fn keep(&mut self, from: Rank, envelope: &Envelope) -> bool {
        let wanted = match envelope.kind() == Kind::INLINE || envelope.has(Flag::Eager) {
            true => envelope.bytes(),
            false => 0,
        };
        let body = self.peer(from).inlet.body::<F>(from, envelope);
        let may_stay = F::LOCAL_BUDGET.is_none() || self.peer(from).spilled.is_empty();
        let kept = may_stay
            .then(|| self.keep_here(from, envelope, body, wanted))
            .flatten();
        let kept = kept.or_else(|| {
            F::LOCAL_BUDGET?;
            let (peer, fabric) = self.peer_and_fabric(from);
            let kept = peer.spilled.push(fabric, from, envelope, body, wanted)?;
            self.spilled += 1;
            Some(kept)
        });
        if envelope.has(Flag::Eager) && kept.is_some_and(|kept| kept > 0) {
            envelope.id().acknowledge(&mut self.fabric, from);
        }
        kept.is_some()
    }

    /// Keeps a message in this rank's memory, and returns how much of its payload came with it.
    fn keep_here(
        &mut self,
        from: Rank,
        envelope: &Envelope,
        body: crate::Offset,
        mut kept: usize,
    ) -> Option<usize> {
        // SAFETY: each block has room for a message and `kept` bytes, which the payload has.
        unsafe {
            loop {
                let block = self
                    .budget
                    .allocate(Message::block_bytes(kept), F::LOCAL_BUDGET)?;
                let payload = Message::payload(block);
                if envelope.kind() == Kind::INLINE {
                    self.fabric.read(body, payload, kept);
                } else if kept > 0 && !pull(&mut self.fabric, from, envelope, payload, kept, false)
                {
                    self.budget.free(block, Message::block_bytes(kept));
                    kept = 0;
                    continue;
                }
                self.unexpected.push(block, envelope, from, kept);
                return Some(kept);
            }
        }
    }
}

/// Pulls the first `bytes` of an offer's payload, as the type that it was sent as.
#[inline]
unsafe fn pull<F: Fabric>(
    fabric: &mut F,
    from: Rank,
    offer: &Envelope,
    to: *mut u8,
    bytes: usize,
    may_be_helped: bool,
) -> bool {
    let mut into = Data::raw(to, bytes);
    if F::CONVERTS {
        into.element = offer.element();
    }
    // SAFETY: as the caller promises.
    unsafe {
        match may_be_helped {
            true => fabric.pull_with_help(from, offer.address(), into),
            false => fabric.pull(from, offer.address(), into),
        }
    }
}
