//! Receiving into a buffer, starting to, and probing.

use super::*;

impl<T: Transport> Engine<T> {
    /// Receives into an array.
    ///
    /// # Safety
    /// `data` is writable.
    #[inline(always)]
    pub unsafe fn receive_array(&self, data: Data, from: Pattern) -> Status {
        // SAFETY: as the caller promises.
        unsafe {
            match self.transport().try_receive(data, from) {
                Some(envelope) => envelope.status(data.bytes),
                None => {
                    cold_path();
                    self.receive_and_wait(data, from)
                }
            }
        }
    }

    /// The general path of a receive. It needs no heap.
    #[inline(never)]
    unsafe fn receive_and_wait(&self, data: Data, from: Pattern) -> Status {
        if cfg!(not(spu))
            // SAFETY: the caller vouches for `data`.
            && let Some(envelope) = unsafe { self.transport().try_receive_typed(data, from) }
        {
            return envelope.status(data.bytes);
        }
        // It holds nothing to drop once it has ended.
        let mut receive = core::mem::ManuallyDrop::new(Descriptor::new(
            State::Posted,
            from.bits,
            from.peer,
            data,
        ));
        let handle = Handle::of(&mut receive);
        // SAFETY: the caller vouches for `data`, and the request outlives the wait, after which
        // nothing points at it.
        unsafe {
            self.transport().post(handle, from);
            self.wait_on(handle);
            self.transport().trace(Step::Finished(handle.into()));
            handle.get().status()
        }
    }

    /// Receives into a buffer. If there is no memory for that, the status says so.
    ///
    /// An SPE has no room for another copy of the fast path here. Its entries have one for arrays,
    /// and a derived datatype reaches one by way of packing.
    #[inline(always)]
    pub fn receive(&self, buffer: &Buffer, from: Pattern) -> Status {
        match (cfg!(spu), buffer.typed_view().as_array()) {
            (false, _) => self.receive_view(buffer.view(), from),
            // SAFETY: whoever made the buffer has vouched for its memory.
            (true, Some(data)) => unsafe { self.receive_and_wait(data, from) },
            (true, None) => self.receive_packed(buffer.typed_view(), from),
        }
    }

    #[cold]
    fn receive_packed(&self, view: View, from: Pattern) -> Status {
        (self.packing()).map_or_else(Status::failed, |it| (it.receive)(self, view, from))
    }

    #[inline(never)]
    pub(crate) fn receive_view(&self, view: View, from: Pattern) -> Status {
        match self.try_receive(view, from) {
            Some(envelope) => envelope.status(view.bytes()),
            None => self.receive_patiently(view, from),
        }
    }

    /// The fast path of a receive. It may spin for a moment, and returns the envelope.
    #[inline(always)]
    pub(crate) fn try_receive(&self, view: View, from: Pattern) -> Option<crate::wire::Envelope> {
        // SAFETY: whoever made the view has vouched for its memory.
        unsafe {
            match cfg!(spu) {
                true => self
                    .transport()
                    .try_receive_compactly(view.as_array()?, from),
                false => self.transport().try_receive(view.as_array()?, from),
            }
        }
    }

    /// What follows if that has failed. An SPE lingers, and tries it once more.
    #[cold]
    #[inline(never)]
    pub(crate) fn receive_patiently(&self, view: View, from: Pattern) -> Status {
        let has_come = cfg!(spu)
            && !self.has_tasks()
            && from
                .sender()
                .is_some_and(|it| transport!(self.linger_for(it)));
        match has_come.then(|| self.try_receive(view, from)).flatten() {
            Some(envelope) => envelope.status(view.bytes()),
            None => self.receive_slowly(view, from),
        }
    }

    /// The general path.
    #[inline(always)]
    pub(crate) fn receive_slowly(&self, view: View, from: Pattern) -> Status {
        match view.as_array() {
            // SAFETY: whoever made the view has vouched for its memory.
            Some(data) => unsafe { self.receive_and_wait(data, from) },
            None => self.receive_packed(view, from),
        }
    }

    /// Starts a receive into an array.
    ///
    /// # Safety
    /// `data` is writable, and left alone until the request has ended.
    #[inline(always)]
    pub unsafe fn start_receive_array(&self, data: Data, from: Pattern) -> Result<Request, Error> {
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            let handle = self.transport().new_receive(data, from)?;
            self.transport().post_ahead(handle, from);
            Ok(Request(Some(handle)))
        }
    }

    #[inline(always)]
    pub fn start_receive(&self, buffer: &Buffer, from: Pattern) -> Result<Request, Error> {
        self.start_receive_view(buffer.view(), from)
    }

    #[inline(never)]
    pub(crate) fn start_receive_view(&self, view: View, from: Pattern) -> Result<Request, Error> {
        let handle = self.new_receive(view, from)?;
        // SAFETY: the request is new and in a lasting place, and the view's maker has vouched for it.
        unsafe { self.transport().post_ahead(handle, from) };
        Ok(Request(Some(handle)))
    }

    /// Starts a receive that gives its payload to a stream. The engine [can](Self::can_stream).
    ///
    /// # Safety
    /// As for [`start_receive_array`](Self::start_receive_array), and the stream suits the data.
    #[inline(never)]
    pub(crate) unsafe fn start_streamed(
        &self,
        data: Data,
        from: Pattern,
        stream: Stream,
    ) -> Result<Request, Error> {
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            let handle = self.transport().new_streamed_receive(data, from, stream)?;
            self.transport().post(handle, from);
            Ok(Request(Some(handle)))
        }
    }

    /// Starts to receive a matched message.
    pub fn start_matched(
        &self,
        buffer: &Buffer,
        message: MatchedMessage,
    ) -> Result<Request, Error> {
        let (peer, bits) = (message.arrival.peer, message.arrival.envelope.bits());
        let handle = self.new_receive(buffer.view(), Pattern { peer, bits })?;
        // SAFETY: the request is new and in a lasting place, and the buffer's maker has vouched for it.
        unsafe { self.transport().post_matched(handle, message) };
        Ok(Request(Some(handle)))
    }

    #[inline(always)]
    fn new_receive(&self, view: View, from: Pattern) -> Result<Handle, Error> {
        match view.as_array() {
            Some(data) => transport!(self.new_receive(data, from)),
            None => (self.packing()?.new_receive)(self, view, from),
        }
    }

    /// Sends one message while it receives another. If either cannot start, neither does.
    pub fn exchange(
        &self,
        outgoing: &Buffer,
        to: Destination,
        incoming: &Buffer,
        from: Pattern,
    ) -> Status {
        let incoming = incoming.view();
        let Some(data) = incoming.as_array() else {
            let exchange = |it: Packing<T>| (it.exchange)(self, outgoing, to, incoming, from);
            return self
                .packing()
                .and_then(exchange)
                .unwrap_or_else(Status::failed);
        };
        // SAFETY: whoever made the buffer has vouched for its memory.
        (self.exchange_with(outgoing, to, unsafe { View::of(data) }, from))
            .unwrap_or_else(Status::failed)
    }

    /// The same into an array, which needs no memory and so cannot fail to start.
    #[inline(never)]
    fn exchange_with(
        &self,
        outgoing: &Buffer,
        to: Destination,
        array: View,
        from: Pattern,
    ) -> Result<Status, Error> {
        let outgoing = outgoing.view();
        // SAFETY: whoever made the buffer has vouched for its memory, and the offer ends here.
        let offer =
            unsafe { (outgoing.as_array()).and_then(|it| self.try_offer(it, to, Mode::Standard)) };
        if let Some(offer) = offer {
            let status = self.receive_view(array, from);
            self.finish_offer(offer);
            return Ok(status);
        }
        let send = self.start_send_view(outgoing, to, Mode::Standard)?;
        let status = self.receive_view(array, from);
        if !send.is_trivial() {
            self.finish(send);
        }
        Ok(status)
    }

    /// Waits until there is a message to receive, and describes it.
    pub fn probe(&self, from: Pattern) -> Status {
        let mut found = None;
        self.wait_for(Awaited::message(from), || {
            found = transport!(self.peek(from));
            found.is_some()
        });
        found.unwrap_or_default()
    }

    /// Makes progress, and describes the message that a receive would get, if there is one.
    pub fn try_probe(&self, from: Pattern) -> Option<Status> {
        self.progress();
        transport!(self.peek(from))
    }

    /// The fast path of a probe, after which the message cannot be [matched](Self::match_message).
    pub fn probe_queue(&self, from: Pattern, spins: bool) -> Option<Status> {
        transport!(self.try_peek(from, spins))
    }

    /// Takes the message that a probe has just found, so that only
    /// [`start_matched`](Self::start_matched) can receive it.
    pub fn match_message(&self, from: Pattern) -> Option<MatchedMessage> {
        transport!(self.match_message(from))
    }
}
