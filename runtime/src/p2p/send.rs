//! The life of a send: from the choice of its protocol, through the backlog, to its end.

use super::monitor::Happening;
use super::protocol::{Mode, OVERLAPPED_FROM, Protocol};
use super::request::{Descriptor, Handle, State, Temporary};
use super::trace::Step;
use super::{Backend, Endpoint};
use crate::types::{Data, Destination, Error, Rank};
use crate::wire::{Acknowledgement, Envelope, Flag, Kind};

impl<F: Backend> Endpoint<F> {
    /// Makes a request for a send, which is still to be [begun](Self::begin_send).
    #[inline(always)]
    pub(super) fn new_send(&mut self, data: Data, to: Destination) -> Result<Handle, Error> {
        self.pool.allocate(State::Sent, to.bits, to.peer, data)
    }

    /// Starts a send. If that fails, it has ended.
    ///
    /// # Safety
    /// The request is new, and stays where it is until it has ended. Its data is readable and
    /// unchanged until then or, if the send is buffered, until this returns.
    pub(super) unsafe fn begin_send(
        &mut self,
        handle: Handle,
        mut mode: Mode,
    ) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request and its data.
        unsafe {
            let request = handle.get();
            if self.fabric.is_checked()
                && mode == Mode::Standard
                && request.bits().is_from_program()
            {
                // A program that relies on buffering then deadlocks, and is told where.
                mode = Mode::Synchronous;
            }
            if self.fabric.conversion().is_some() && self.is_buffered_here(request, mode) {
                return self.send_detached_copy(request);
            }
            let remarks = self.export(request);
            request.envelope = self.envelope_for(request);
            request.envelope.add(remarks);
            if self.fabric.pipeline_buffers().is_some() {
                request
                    .envelope
                    .set(Flag::Pipelined, request.stream().is_some());
            }
            self.enqueue(handle, mode)
        }
    }

    /// The envelope of a new send, by the protocol that suits its size.
    ///
    /// # Safety
    /// The request's data is readable.
    #[inline(always)]
    pub(super) unsafe fn envelope_for(&self, send: &Descriptor) -> Envelope {
        let Data {
            address,
            bytes,
            element,
        } = send.data;
        let mut envelope;
        match Protocol::for_size(bytes, self.fabric.limits(send.peer)) {
            Protocol::Inline => {
                envelope = Envelope::new(Kind::INLINE, send.bits(), element, bytes);
                // SAFETY: the caller vouches for the data, and no limit exceeds what an envelope holds.
                unsafe { envelope.copy_in(address, bytes) };
            }
            Protocol::Eager => envelope = Envelope::new(Kind::EAGER, send.bits(), element, bytes),
            Protocol::Rendezvous => {
                envelope = Envelope::new(Kind::RTS, send.bits(), element, bytes);
                envelope.set_address(self.fabric.address_of(address));
            }
        }
        envelope
    }

    /// Sends an envelope that has no payload, and whose fate nobody waits for.
    #[cfg_attr(spu, cold, inline(never))]
    pub(super) fn send_bare(&mut self, to: Rank, envelope: &Envelope) -> Result<(), Error> {
        let peer = self.peer(to);
        // SAFETY: there is no payload, and the request is new. It cannot fail, since it needs no ID.
        unsafe {
            if !(peer.is_open
                && peer.backlog.first().is_none()
                && self.push(to, envelope, Data::EMPTY.address))
            {
                let handle = self.new_send(
                    Data::EMPTY,
                    Destination {
                        peer: to,
                        bits: envelope.bits(),
                    },
                )?;
                handle.get().envelope = *envelope;
                _ = self.enqueue(handle, Mode::Standard);
                self.detach(handle);
            }
        }
        Ok(())
    }

    /// Gives a request's envelope an ID if it needs one, and sends it after those that wait.
    ///
    /// # Safety
    /// As for [`begin_send`](Self::begin_send), and the envelope describes the request's payload.
    #[cfg_attr(spu, inline(never))]
    pub(super) unsafe fn enqueue(&mut self, handle: Handle, mode: Mode) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request.
        let request = unsafe { handle.get() };
        let (to, envelope) = (request.peer, &mut request.envelope);
        if (envelope.kind() == Kind::RTS) | (mode == Mode::Synchronous) {
            // SAFETY: the array has only ever been used with this fabric.
            let Some(id) = (unsafe { self.ids.take(&mut self.fabric, handle.to_note()) }) else {
                self.free_temporary(request);
                return Err(Error::OutOfMemory);
            };
            envelope.track(id);
            envelope.set(Flag::Prompt, mode.is_prompt::<F>(envelope.bytes()));
        }
        if !self.peer(to).is_open {
            self.observe(Happening::Sent, to, &request.envelope);
            self.connect(to);
        }
        // SAFETY: the request stays where it is until it has ended, and is in no list.
        unsafe {
            let has_left = self.peer(to).backlog.first().is_none()
                && self.push(to, &request.envelope, request.data.address);
            // Only now, so that the envelope travels meanwhile.
            self.sends_under_way += 1;
            self.peer(to).sends_under_way += 1;
            if has_left {
                self.after_push(request);
            } else {
                core::hint::cold_path();
                request.state = State::Backlogged;
                (self.fabric).trace(Step::Backlogged(to, request.envelope, handle.into()));
                self.peer(to).backlog.push(handle.entry());
            }
        }
        Ok(())
    }

    /// Puts an envelope in the queue to a rank, if there is room.
    ///
    /// # Safety
    /// If the envelope's kind uses the ring, `payload` is readable for its size, which fits there.
    /// So it is for an RTS, on a fabric with bounce buffers, or if it is the address in the RTS.
    #[cfg_attr(spu, inline(never))]
    pub(super) unsafe fn push(
        &mut self,
        to: Rank,
        envelope: &Envelope,
        payload: *const u8,
    ) -> bool {
        let (peer, mut channel) = self.channel(to);
        if !peer.producer.has_room(&mut channel, envelope) {
            core::hint::cold_path();
            return false;
        }
        // SAFETY: as the caller promises, and there is room.
        unsafe {
            let is_long = (envelope.kind() == Kind::RTS) & (envelope.bytes() >= OVERLAPPED_FROM);
            let envelope = &match channel.fabric.direct_put().is_some()
                && is_long & envelope.bits().is_from_program()
            {
                true => self.put_if_ready(to, envelope, payload),
                false => *envelope,
            };
            let (peer, mut channel) = self.channel(to);
            if !(envelope.kind() == Kind::RTS
                && peer.push_by_bounce_buffer(&mut channel, envelope, payload))
            {
                peer.push(&mut channel, envelope, payload);
            }
        }
        true
    }

    #[inline(always)]
    fn after_push(&mut self, send: &mut Descriptor) {
        match send.envelope.has(Flag::Tracked) {
            true => send.state = State::Outstanding,
            false => self.end_send(send, Acknowledgement::Taken),
        }
    }

    /// Sends what waits for room in the queue to `to`, and returns whether there was room for any.
    #[inline]
    pub(super) fn clear_backlog(&mut self, to: Rank) -> bool {
        let mut progressed = false;
        while let Some(entry) = self.peer(to).backlog.first() {
            core::hint::cold_path();
            // SAFETY: a backlogged request is live, and so is its data.
            unsafe {
                let send = Handle::of_listed(entry).get();
                if !self.push(to, &send.envelope, send.data.address) {
                    break;
                }
                self.peer(to).backlog.remove(entry);
                self.after_push(send);
            }
            progressed = true;
        }
        progressed
    }

    /// Ends a send, of which the receiver needs nothing more.
    #[cfg_attr(spu, inline(never))]
    pub(super) fn end_send(&mut self, send: &mut Descriptor, answer: Acknowledgement) {
        if send.envelope.has(Flag::Tracked) {
            // SAFETY: the ID is this send's, and its receiver has finished with it or never saw it.
            unsafe { self.ids.release(&mut self.fabric, send.envelope.id()) };
        }
        if !matches!(send.temporary, Temporary::None) {
            self.free_temporary(send);
        }
        self.sends_under_way -= 1;
        self.peer(send.peer).sends_under_way -= 1;
        send.state = match answer {
            Acknowledgement::Taken => State::Sent,
            Acknowledgement::Cancelled => State::CancelledSend,
        };
    }

    /// Fails if all [`MESSAGE_IDS`](crate::wire::MESSAGE_IDS) are in use even after making progress.
    pub(super) fn require_free_id(&mut self) -> Result<(), Error> {
        if self.ids.is_exhausted() {
            if !self.advance() {
                self.fabric.yield_now();
            }
            self.sweep();
        }
        match self.ids.is_exhausted() {
            true => Err(Error::Exhausted),
            false => Ok(()),
        }
    }
}
