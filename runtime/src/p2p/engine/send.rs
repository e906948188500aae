//! Sending a buffer, and starting to.

use super::*;

impl<T: Transport> Engine<T> {
    /// Does the whole of a standard send if it can leave at once, and else nothing.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub unsafe fn try_send(&self, data: Data, to: Destination) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.transport().try_send(data, to) }
    }

    /// The same, of which an SPE has no room for many copies.
    ///
    /// # Safety
    /// `data` is readable.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn try_send_compactly(&self, data: Data, to: Destination) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.try_send(data, to) }
    }

    /// The same for a view, with an early copy if the traffic is mutual.
    #[inline(always)]
    pub(crate) fn try_send_view(&self, view: View, to: Destination, is_mutual: bool) -> bool {
        // SAFETY: whoever made the view has vouched for its memory.
        view.as_array().is_some_and(|data| unsafe {
            match cfg!(not(spu)) && is_mutual {
                true => self.transport().try_send_mutual(data, to),
                false => self.try_send_compactly(data, to),
            }
        })
    }

    /// Sends an array, and waits for the send to end.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub unsafe fn send_array(&self, data: Data, to: Destination, mode: Mode) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe {
            match mode {
                Mode::Standard if self.try_send(data, to) => Ok(()),
                Mode::Buffered => self
                    .start_send_view(View::of(data), to, mode)
                    .map(|it| self.detach(it)),
                _ => {
                    cold_path();
                    self.send_and_wait(data, to, mode)
                }
            }
        }
    }

    /// The general path of a send that is not buffered. It needs no heap.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(never)]
    pub(crate) unsafe fn send_and_wait(
        &self,
        data: Data,
        to: Destination,
        mode: Mode,
    ) -> Result<(), Error> {
        // It holds nothing to drop once it has ended.
        let mut send =
            core::mem::ManuallyDrop::new(Descriptor::new(State::Sent, to.bits, to.peer, data));
        let handle = Handle::of(&mut send);
        // SAFETY: the request outlives the wait, after which nothing points at it.
        unsafe {
            self.transport().begin_send(handle, mode)?;
            self.wait_on(handle);
        }
        Ok(())
    }

    /// On an SPE: starts a long send that is not buffered, if that needs no request.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the offer has been [finished](Self::finish_offer).
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) unsafe fn try_offer(
        &self,
        data: Data,
        to: Destination,
        mode: Mode,
    ) -> Option<Offer> {
        // SAFETY: as the caller promises.
        cfg!(spu).then(|| unsafe { self.transport().try_offer(data, to, mode) })?
    }

    #[inline(never)]
    pub(crate) fn finish_offer(&self, offer: Offer) {
        // SAFETY: an offer is this engine's, and is finished once.
        unsafe {
            if self.has_tasks() || !self.transport().try_finish_offer(offer) {
                self.wait_for_offer(offer);
            }
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn wait_for_offer(&self, offer: Offer) {
        // SAFETY: as for `finish_offer`.
        self.wait_for(Awaited::offer(offer), || unsafe {
            self.transport().end_offer(offer.id)
        });
    }

    /// Starts a standard send of an array that has not left at once.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the send has ended.
    #[inline(always)]
    pub unsafe fn start_standard_send(
        &self,
        data: Data,
        to: Destination,
    ) -> Result<Request, Error> {
        // SAFETY: as the caller promises.
        unsafe { self.start_send_array(T::begin_send, data, to, Mode::Standard, |_| {}) }
    }

    /// Sends a buffer, and waits for the send to end.
    #[inline(always)]
    pub fn send(&self, buffer: &Buffer, to: Destination, mode: Mode) -> Result<(), Error> {
        if mode == Mode::Buffered {
            return self.start_send(buffer, to, mode).map(|it| self.detach(it));
        }
        self.send_view(buffer.view(), to, mode)
    }

    /// The same for a send that is not buffered.
    #[inline(never)]
    pub(crate) fn send_view(&self, view: View, to: Destination, mode: Mode) -> Result<(), Error> {
        let Some(data) = view.as_array() else {
            return self.send_packed(view, to, mode);
        };
        // SAFETY: whoever made the view has vouched for its memory.
        unsafe {
            // An SPE's entry has tried that already.
            match cfg!(not(spu)) && self.try_send_in(mode, data, to) {
                true => Ok(()),
                false => self.send_and_wait(data, to, mode),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn send_packed(&self, view: View, to: Destination, mode: Mode) -> Result<(), Error> {
        (self.packing()?.send)(self, view, to, mode)
    }

    /// Starts a send. A buffered one has made its copy on return, and ends when that has left.
    #[inline(always)]
    pub fn start_send(
        &self,
        buffer: &Buffer,
        to: Destination,
        mode: Mode,
    ) -> Result<Request, Error> {
        self.start_send_view(buffer.view(), to, mode)
    }

    #[inline(always)]
    pub(crate) fn start_send_view(
        &self,
        view: View,
        to: Destination,
        mode: Mode,
    ) -> Result<Request, Error> {
        // Chosen here, where the mode is a constant, so that an SPE links only the one that it uses.
        let begin: Begin<T> = match mode {
            // SAFETY: a `Begin` has the same contract.
            Mode::Buffered => |transport, send, _| unsafe { transport.begin_buffered(send) },
            _ => T::begin_send,
        };
        self.start_send_by(begin, view, to, mode)
    }

    #[inline(never)]
    fn start_send_by(
        &self,
        begin: Begin<T>,
        view: View,
        to: Destination,
        mode: Mode,
    ) -> Result<Request, Error> {
        match view.as_array() {
            // SAFETY: whoever made the view has vouched for its memory.
            Some(data) => unsafe {
                match self.try_send_in(mode, data, to) {
                    true => Ok(Request::DONE),
                    false => self.start_send_array(begin, data, to, mode, |_| {}),
                }
            },
            None => (self.packing()?.start_send)(self, begin, view, to, mode),
        }
    }

    /// [`try_send`](Self::try_send), if the mode lets a send end before it is matched.
    ///
    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_send_in(
        &self,
        mode: Mode,
        data: Data,
        to: Destination,
    ) -> bool {
        // SAFETY: as the caller promises.
        mode != Mode::Synchronous && unsafe { self.try_send_compactly(data, to) }
    }

    /// Starts a send, whose request `prepare` sees first.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the send has ended.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn start_send_array(
        &self,
        begin: Begin<T>,
        data: Data,
        to: Destination,
        mode: Mode,
        prepare: impl FnOnce(&mut Descriptor),
    ) -> Result<Request, Error> {
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            let handle = self.transport().new_send(data, to)?;
            prepare(handle.get());
            begin(self.transport(), handle, mode)
                .inspect_err(|_| self.transport().detach(handle))?;
            Ok(Request(Some(handle)))
        }
    }

    /// Sends a message of more than [`INLINE_BYTES`](crate::wire::INLINE_BYTES) without its payload,
    /// for a receive that has no room and only wants its size.
    pub(crate) fn announce(&self, bytes: usize, to: Destination) -> Result<(), Error> {
        transport!(self.send_bare(
            to.peer,
            &crate::wire::Envelope::announcement(to.bits, bytes)
        ))
    }

    /// Fails if all [`MESSAGE_IDS`](crate::wire::MESSAGE_IDS) are in use even after making progress.
    /// `MOC_ISsend` and `MOC_Bsend` ask this first; other sends take as many IDs as they need.
    pub fn require_free_id(&self) -> Result<(), Error> {
        transport!(self.require_free_id())
    }
}

/// Starts a new send, as [`Transport::begin_send`] does.
pub(in crate::p2p) type Begin<T> = unsafe fn(&mut T, Handle, Mode) -> Result<(), Error>;
