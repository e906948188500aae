//! Sending: choosing how a payload travels, and getting its envelope into the queue.

use core::hint::cold_path;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use crate::Runtime;
use crate::communicator::{Destination, Label, Rank};
use crate::envelope::{Envelope, Flag, Kind};
use crate::fabric::Fabric;
use crate::layout::Quad;
use crate::request::{Buffered, Data, Error, Handle, Request, State};
use crate::trace::Step;

/// On every machine, a standard send of up to so many bytes does not wait for its receive.
pub const EAGER_BYTES: usize = 16384;

/// When a send ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// When its buffer is free.
    Standard,
    /// When a receive has matched it.
    Synchronous,
    /// At once: the payload is copied if it cannot leave yet.
    Buffered,
}

/// Whether the sender must hear that the message was taken.
#[inline(always)]
fn needs_id(envelope: &Envelope, mode: Mode) -> bool {
    (envelope.kind() == Kind::OFFER) | (mode == Mode::Synchronous)
}

impl<F: Fabric> Runtime<F> {
    /// Sends a message, and waits for the send to end.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub unsafe fn send(&mut self, data: Data, to: Destination, mode: Mode) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe {
            if mode != Mode::Synchronous && self.send_at_once(data, to) {
                return Ok(());
            }
            cold_path();
            match mode {
                Mode::Buffered => self.send_copy(data, to),
                _ => self.send_and_wait(data, to, mode),
            }
        }
    }

    /// Starts a send.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the request is done. A buffered send has made its copy
    /// on return, and is done when that has left.
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn start_send(
        &mut self,
        data: Data,
        to: Destination,
        mode: Mode,
    ) -> Result<Handle, Error> {
        let handle = self.house(State::Sent, to.label, to.peer, data)?;
        // SAFETY: the caller vouches for `data`, and the request is new and in a lasting place.
        unsafe {
            let started = match mode {
                _ if mode != Mode::Synchronous && self.send_at_once(data, to) => Ok(()),
                Mode::Buffered => self.launch_copy(handle),
                _ => self.launch(handle, mode),
            };
            started
                .map(|()| handle)
                .inspect_err(|_| _ = self.finish(handle))
        }
    }

    /// Fails if all [`MESSAGE_IDS`](crate::MESSAGE_IDS) are in use even after making progress.
    /// `MOC_ISsend` and `MOC_Bsend` ask this first; other sends take as many IDs as they need.
    pub fn require_free_id(&mut self) -> Result<(), Error> {
        if self.ids.is_exhausted() {
            self.progress();
            self.sweep();
        }
        if self.ids.is_exhausted() {
            Err(Error::Exhausted)
        } else {
            Ok(())
        }
    }

    /// The fast path: sends a small standard message if it can enter the queue now.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub unsafe fn send_at_once(&mut self, data: Data, to: Destination) -> bool {
        let limits = self.fabric.limits(to.peer);
        let (peer, fabric) = self.peer_and_fabric(to.peer);
        if F::CONVERTS || !peer.is_clear() {
            cold_path();
            return false;
        }
        // SAFETY: the caller vouches for `data`, whose size suits the envelope's kind.
        unsafe {
            if data.bytes <= limits.tiny {
                let mut envelope = Envelope::new(Kind::TINY, to.label, data.element, data.bytes);
                envelope.set_tiny(data.address, data.bytes);
                if !peer.outlet.has_room(fabric, to.peer, &envelope) {
                    cold_path();
                    return false;
                }
                peer.write_memo(fabric, to.peer, &envelope);
                peer.outlet.write(fabric, to.peer, &envelope, data.address);
                return true;
            }
            cold_path();
            data.bytes <= limits.inline && {
                let envelope = Envelope::new(Kind::INLINE, to.label, data.element, data.bytes);
                self.push(to.peer, &envelope, data.address)
            }
        }
    }

    /// [`Outlet::push`](crate::Outlet::push), of which an SPE has no room for many copies.
    #[cfg_attr(spu, inline(never))]
    pub(crate) unsafe fn push(&mut self, to: Rank, envelope: &Envelope, body: *const u8) -> bool {
        let (peer, fabric) = self.peer_and_fabric(to);
        // SAFETY: as the caller promises.
        unsafe { peer.outlet.push(fabric, to, envelope, body) }
    }

    /// [`send`](Self::send) without its fast path, in the standard or the synchronous mode.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(never)]
    pub unsafe fn send_and_wait(
        &mut self,
        data: Data,
        to: Destination,
        mode: Mode,
    ) -> Result<(), Error> {
        let mut place = MaybeUninit::<Request>::uninit();
        // SAFETY: the request outlives the wait, after which no list holds it. An answer can name
        // it only during the wait.
        unsafe {
            // The envelope leaves first, so that it travels while the request is filled in.
            let sent = self.track_at_once(data, to, mode, place.as_mut_ptr().expose_provenance());
            let request = place.write(Request::new(State::Sent, to.label, to.peer, data));
            if let Some(envelope) = sent {
                (request.state, request.envelope) = (State::Outstanding, envelope);
                self.count_send(to.peer);
            }
            let handle = Handle::of(request);
            if sent.is_none() {
                self.launch(handle, mode)?;
            }
            self.wait(handle);
        }
        Ok(())
    }

    /// Sends an envelope that needs an ID, if it can enter the queue now.
    #[inline(always)]
    unsafe fn track_at_once(
        &mut self,
        data: Data,
        to: Destination,
        mode: Mode,
        request: usize,
    ) -> Option<Envelope> {
        // SAFETY: the caller vouches for `data`.
        let mut envelope = unsafe { self.envelope_for(to.peer, to.label, data) };
        let (peer, fabric) = self.peer_and_fabric(to.peer);
        let can_go =
            !F::CONVERTS && peer.is_clear() && peer.outlet.has_room(fabric, to.peer, &envelope);
        if !(can_go && needs_id(&envelope, mode) && self.track(&mut envelope, mode, request)) {
            cold_path();
            return None;
        }
        let (peer, fabric) = self.peer_and_fabric(to.peer);
        // SAFETY: there is room, and the size of `data` suits the envelope's kind.
        unsafe { peer.outlet.write(fabric, to.peer, &envelope, data.address) };
        Some(envelope)
    }

    /// Gives an envelope an ID, whose entry notes the request. Returns false if memory is out.
    #[inline(always)]
    fn track(&mut self, envelope: &mut Envelope, mode: Mode, request: usize) -> bool {
        let Some(id) = self.ids.take(&mut self.fabric, request as u64) else {
            return false;
        };
        envelope.track(id);
        envelope.set(
            Flag::Eager,
            (mode != Mode::Synchronous) & (envelope.bytes() <= EAGER_BYTES),
        );
        true
    }

    #[inline(always)]
    fn count_send(&mut self, to: Rank) {
        self.sends_under_way += 1;
        self.peer(to).sends_under_way += 1;
    }

    /// Sends a copy of `data`, which nobody waits for.
    unsafe fn send_copy(&mut self, data: Data, to: Destination) -> Result<(), Error> {
        let handle = self.house(State::Sent, to.label, to.peer, data)?;
        // SAFETY: the caller vouches for `data`, and the request is new and in a lasting place.
        unsafe {
            let sent = self.launch_copy(handle);
            self.detach(handle);
            sent
        }
    }

    /// Starts the send that a new request describes, from a copy of its data.
    unsafe fn launch_copy(&mut self, handle: Handle) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request and its data.
        unsafe {
            let request = handle.get();
            if !(F::CONVERTS && self.export(request)) {
                self.copy_payload(request)?;
            }
            self.enqueue(handle, Mode::Buffered)
        }
    }

    /// Makes the request an offer of a copy of its payload.
    unsafe fn copy_payload(&mut self, request: &mut Request) -> Result<(), Error> {
        let Data {
            address: original,
            bytes,
            element,
        } = request.data;
        // SAFETY: the caller vouches for the original, and each copy has room for it.
        let address = unsafe {
            if let Some(copy) = self.budget.allocate(bytes, F::LOCAL_BUDGET) {
                copy.as_ptr().copy_from_nonoverlapping(original, bytes);
                (request.data.address, request.buffered) = (copy.as_ptr(), Buffered::Local);
                self.fabric.address_of(copy.as_ptr())
            } else {
                // The copy keeps the original's place within a quadword, as DMA requires.
                let skew = original.addr() % Quad::BYTES as usize;
                let address = self
                    .fabric
                    .allocate_spill(skew + bytes)
                    .ok_or(Error::OutOfMemory)?;
                self.fabric.spill(address, original, bytes);
                request.buffered = Buffered::Spilled {
                    address,
                    bytes: skew + bytes,
                };
                address.plus(skew)
            }
        };
        request.envelope = Envelope::new(Kind::OFFER, request.entry.key, element, bytes);
        request.envelope.set_address(address);
        Ok(())
    }

    /// Starts the send that a new request describes.
    unsafe fn launch(&mut self, handle: Handle, mut mode: Mode) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request and its data.
        unsafe {
            let request = handle.get();
            let (peer, label, data) = (request.peer, request.entry.key, request.data);
            if self.fabric.is_checked() && label.is_from_program() {
                // A program that relies on buffering then deadlocks, and is told where.
                mode = Mode::Synchronous;
            }
            let limit = self.fabric.limits(peer).inline;
            if F::CONVERTS && mode == Mode::Standard && (limit..=EAGER_BYTES).contains(&data.bytes)
            {
                // An SPE cannot pull an eager offer from here, so the copy waits at this end.
                return self.send_copy(data, Destination { peer, label });
            }
            if !(F::CONVERTS && self.export(request)) {
                request.envelope = self.envelope_for(peer, label, data);
            }
            self.enqueue(handle, mode)
        }
    }

    /// Makes the request send a converted copy, if its receiver needs one.
    unsafe fn export(&mut self, request: &mut Request) -> bool {
        // SAFETY: the caller vouches for the data.
        let Some(mut copy) = (unsafe { self.fabric.export(request.peer, request.data) }) else {
            return false;
        };
        (request.data.address, request.data.bytes) = (copy.bytes.as_mut_ptr(), copy.bytes.len());
        // SAFETY: the copy is readable, and the request keeps it.
        request.envelope =
            unsafe { self.envelope_for(request.peer, request.entry.key, request.data) };
        request.envelope.set(Flag::Overflow, copy.overflow);
        request.buffered = Buffered::Exported(copy.bytes);
        true
    }

    #[inline(always)]
    pub(crate) unsafe fn envelope_for(&self, peer: Rank, label: Label, data: Data) -> Envelope {
        let limits = self.fabric.limits(peer);
        let envelope = |kind| Envelope::new(kind, label, data.element, data.bytes);
        if data.bytes <= limits.tiny {
            let mut envelope = envelope(Kind::TINY);
            // SAFETY: the caller vouches for `data`, and no limit exceeds what an envelope holds.
            unsafe { envelope.set_tiny(data.address, data.bytes) };
            envelope
        } else if data.bytes <= limits.inline {
            envelope(Kind::INLINE)
        } else {
            let mut envelope = envelope(Kind::OFFER);
            envelope.set_address(self.fabric.address_of(data.address));
            envelope
        }
    }

    /// Gives a request's envelope an ID if it needs one, and sends it after those that wait.
    pub(crate) unsafe fn enqueue(&mut self, handle: Handle, mode: Mode) -> Result<(), Error> {
        // SAFETY: the caller vouches for the request.
        let request = unsafe { handle.get() };
        let to = request.peer;
        if needs_id(&request.envelope, mode)
            && !self.track(&mut request.envelope, mode, handle.to_address())
        {
            self.free_copy(request);
            return Err(Error::OutOfMemory);
        }
        if !self.peer(to).is_open {
            self.introduce(to);
        }
        self.count_send(to);
        // SAFETY: the request stays where it is until it is done, and is in no list.
        unsafe {
            if self.peer(to).backlog.first().is_some() || !self.dispatch(request) {
                request.state = State::Backlogged;
                self.fabric
                    .trace(Step::Backlogged(to, request.envelope, handle.into()));
                self.peer(to).backlog.push(handle.entry());
            }
        }
        Ok(())
    }

    /// Puts a request's envelope in the queue, if there is room.
    #[inline]
    unsafe fn dispatch(&mut self, request: &mut Request) -> bool {
        // SAFETY: the request's data is readable, and its size suits the envelope's kind.
        if !unsafe { self.push(request.peer, &request.envelope, request.data.address) } {
            return false;
        }
        match request.envelope.has(Flag::Tracked) {
            true => request.state = State::Outstanding,
            false => self.end_send(request),
        }
        true
    }

    /// Sends what waits for room in the queue to `to`, and returns whether there was room for any.
    pub(crate) fn clear_backlog(&mut self, to: Rank) -> bool {
        let mut progressed = false;
        while let Some(entry) = self.peer(to).backlog.first() {
            // SAFETY: a backlogged request is live, and so is its data.
            if !unsafe { self.dispatch(Handle::of_entry(entry).get()) } {
                break;
            }
            self.peer(to).backlog.pop();
            progressed = true;
        }
        progressed
    }

    /// Ends a send, of which the receiver needs nothing more.
    pub(crate) fn end_send(&mut self, request: &mut Request) {
        if request.envelope.has(Flag::Tracked) {
            self.ids.release(&mut self.fabric, request.envelope.id());
        }
        if !matches!(request.buffered, Buffered::No) {
            self.free_copy(request);
        }
        self.sends_under_way -= 1;
        self.peer(request.peer).sends_under_way -= 1;
        request.state = State::Sent;
    }

    #[cold]
    fn free_copy(&mut self, request: &mut Request) {
        match core::mem::replace(&mut request.buffered, Buffered::No) {
            // SAFETY: the request's data is the block that `copy_payload` took from the budget.
            Buffered::Local => unsafe {
                let copy = NonNull::new_unchecked(request.data.address);
                self.budget.free(copy, request.data.bytes);
            },
            Buffered::Spilled { address, bytes } => self.fabric.free_spill(address, bytes),
            Buffered::Exported(copy) => drop(copy),
            Buffered::No => {}
        }
    }
}
