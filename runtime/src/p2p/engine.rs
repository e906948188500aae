//! A rank's messages as the layers above see them: whole sends and receives, requests and waits.
//!
//! # Threads and the program's own code
//! Under `MPI_THREAD_MULTIPLE`, whoever calls an engine holds its [lock](Engine::lock). The lock is
//! released only between two turns of a wait and in [`unlocked`](Engine::unlocked), and the transport
//! is borrowed only for single calls that do neither. So no thread, and no callback, ever finds the
//! transport in the middle of anything.

use alloc::boxed::Box;
use core::cell::{Cell, OnceCell, UnsafeCell};
use core::hint::cold_path;

use super::endpoint::Job;
use super::packing::{Packing, Table};
use super::protocol::Mode;
use super::request::{Descriptor, Handle, Request, State};
use super::tasks::Tasks;
use super::trace::Step;
use super::wait_state::{Awaited, Fact};
use super::{MatchedMessage, Transport};
use crate::datatype::{Buffer, Format, View};
use crate::fabric::capability::Lock;
use crate::tunables::Tunables;
use crate::types::{Communicator, Data, Destination, Error, Pattern, Rank, Status};

/// One rank of a job.
pub struct Engine<T: 'static> {
    transport: UnsafeCell<T>,
    job: Job,
    /// The call that the program is in, and its latest blocking collective, for a wait state.
    call: Cell<u32>,
    pub(crate) signature: Cell<u32>,
    lock: OnceCell<Box<dyn Lock>>,
    pub(super) tasks: Tasks<T>,
    pub(super) packing: Cell<Option<Packing<T>>>,
}

/// Calls a method of the transport that has no contract of its own.
macro_rules! transport {
    ($engine:ident.$method:ident $arguments:tt) => {
        // SAFETY: the method asks nothing of its caller, and the borrow ends with it.
        unsafe { $engine.transport().$method $arguments }
    };
}

pub(crate) use transport;

impl<T: Transport> Engine<T> {
    pub fn new(mut transport: T) -> Self {
        Self {
            // SAFETY: the method asks nothing of its caller.
            job: unsafe { transport.job() },
            transport: UnsafeCell::new(transport),
            call: Cell::new(0),
            signature: Cell::new(0),
            lock: OnceCell::new(),
            tasks: Tasks::new(),
            packing: Cell::new(cfg!(not(spu)).then_some(Table::ALL)),
        }
    }

    /// # Safety
    /// The reference is used for one call of the transport's, or its fabric's.
    #[inline(always)]
    #[expect(
        clippy::mut_from_ref,
        reason = "the module says why no two borrows overlap"
    )]
    pub(crate) unsafe fn transport(&self) -> &mut T {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.transport.get() }
    }

    /// Lets a machine reach its fabric.
    ///
    /// # Safety
    /// `work` does not use the engine, and the transport is not what has called this.
    #[inline(always)]
    pub unsafe fn with_transport<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: as the caller promises.
        work(unsafe { self.transport() })
    }

    #[inline(always)]
    pub fn job(&self) -> &Job {
        &self.job
    }

    #[inline(always)]
    pub fn rank(&self) -> Rank {
        self.job.rank
    }

    /// The communicator of all ranks.
    pub fn world(&self) -> Communicator {
        Communicator::world(self.job.rank, self.job.size)
    }

    /// The form in which elements of several types are packed, so that every rank can read them.
    #[inline(always)]
    pub fn format(&self) -> Format {
        if cfg!(spu) {
            Format::Native
        } else {
            self.job.format
        }
    }

    /// See [`Placement::nodes`](crate::fabric::Placement::nodes).
    #[inline(always)]
    pub fn nodes(&self) -> &'static [u32] {
        self.job.placement.nodes
    }

    #[inline(always)]
    pub(crate) fn tunables(&self) -> &Tunables {
        transport!(self.tunables())
    }

    /// Notes which call of the library the program is in, and charges its simulated time.
    #[inline(always)]
    pub fn enter(&self, call: u32) {
        self.call.set(call);
        transport!(self.charge_call());
    }
}

/// Sends.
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
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) unsafe fn try_send_compactly(&self, data: Data, to: Destination) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.try_send(data, to) }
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
            return (self.packing()?.send)(self, view, to, mode);
        };
        // SAFETY: whoever made the view has vouched for its memory.
        unsafe {
            match mode == Mode::Standard && self.try_send_compactly(data, to) {
                true => Ok(()),
                false => self.send_and_wait(data, to, mode),
            }
        }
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
            Some(data) => unsafe { self.start_send_array(begin, data, to, mode, |_| {}) },
            None => (self.packing()?.start_send)(self, begin, view, to, mode),
        }
    }

    /// Starts a send, whose request `prepare` sees first, if it needs one.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the send has ended.
    #[inline(always)]
    pub(super) unsafe fn start_send_array(
        &self,
        begin: Begin<T>,
        data: Data,
        to: Destination,
        mode: Mode,
        prepare: impl FnOnce(&mut Descriptor),
    ) -> Result<Request, Error> {
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            if mode != Mode::Synchronous && self.try_send_compactly(data, to) {
                return Ok(Request::DONE);
            }
            let handle = self.transport().new_send(data, to)?;
            prepare(handle.get());
            begin(self.transport(), handle, mode)
                .inspect_err(|_| self.transport().detach(handle))?;
            Ok(Request(Some(handle)))
        }
    }

    /// Fails if all [`MESSAGE_IDS`](crate::wire::MESSAGE_IDS) are in use even after making progress.
    /// `MOC_ISsend` and `MOC_Bsend` ask this first; other sends take as many IDs as they need.
    pub fn require_free_id(&self) -> Result<(), Error> {
        transport!(self.require_free_id())
    }
}

/// Starts a new send, as [`Transport::begin_send`] does.
pub(super) type Begin<T> = unsafe fn(&mut T, Handle, Mode) -> Result<(), Error>;

/// Receives.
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
        self.receive_inlined(view, from)
    }

    /// The same for a caller that keeps the status in registers.
    #[inline(always)]
    pub(crate) fn receive_inlined(&self, view: View, from: Pattern) -> Status {
        match view.as_array() {
            // SAFETY: whoever made the view has vouched for its memory.
            Some(data) => unsafe { self.receive_array(data, from) },
            None => self.receive_packed(view, from),
        }
    }

    /// Starts a receive into an array.
    ///
    /// # Safety
    /// `data` is writable, and left alone until the request has ended.
    #[cfg_attr(not(spu), inline(always))]
    pub unsafe fn start_receive_array(&self, data: Data, from: Pattern) -> Result<Request, Error> {
        // SAFETY: as the caller promises, and the request is new and in a lasting place.
        unsafe {
            let handle = self.transport().new_receive(data, from)?;
            self.transport().post(handle, from);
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
        unsafe { self.transport().post(handle, from) };
        Ok(Request(Some(handle)))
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
    pub(super) fn exchange_with(
        &self,
        outgoing: &Buffer,
        to: Destination,
        array: View,
        from: Pattern,
    ) -> Result<Status, Error> {
        let send = self.start_send(outgoing, to, Mode::Standard)?;
        let status = self.receive_view(array, from);
        self.finish(send);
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

    /// Takes the message that a probe has just found, so that only
    /// [`start_matched`](Self::start_matched) can receive it.
    pub fn match_message(&self, from: Pattern) -> Option<MatchedMessage> {
        transport!(self.match_message(from))
    }
}

/// Requests. Each is one that this engine has started.
impl<T: Transport> Engine<T> {
    /// Whether a request has ended. It makes no progress.
    #[cfg_attr(not(spu), inline(always))]
    pub fn is_done(&self, request: &Request) -> bool {
        // SAFETY: the descriptor is live while its `Request` is.
        request
            .0
            .is_none_or(|it| unsafe { it.get().has_ended() || self.transport().is_done(it) })
    }

    #[inline(always)]
    pub fn wait(&self, request: &Request) {
        // SAFETY: the descriptor is live while its `Request` is.
        if let Some(handle) = request.0.filter(|it| unsafe { !it.get().has_ended() }) {
            // SAFETY: as above.
            unsafe { self.wait_on(handle) };
        }
    }

    /// # Safety
    /// The request is live throughout.
    #[inline(never)]
    unsafe fn wait_on(&self, handle: Handle) {
        // SAFETY: as the caller promises.
        unsafe {
            self.wait_lazily(
                || Awaited::request(handle.get()),
                || self.transport().is_done(handle),
            )
        }
    }

    /// How a request that is done has ended.
    #[inline(always)]
    pub fn status(&self, request: &Request) -> Status {
        request.inspect(Descriptor::status).unwrap_or_default()
    }

    /// Waits for a request to end, frees it, and returns its status.
    #[cfg_attr(not(spu), inline(always))]
    pub fn finish(&self, request: Request) -> Status {
        self.wait(&request);
        // SAFETY: the request has ended, and this was its one owner.
        (request.0).map_or_else(Status::default, |it| unsafe { self.transport().finish(it) })
    }

    /// Cancels a request if it has not matched yet. Either way it is still to be finished.
    pub fn cancel(&self, request: &Request) {
        // SAFETY: the descriptor is live while its `Request` is.
        request
            .0
            .inspect(|&it| unsafe { self.transport().cancel(it) });
    }

    /// Lets a request end unwatched. The rank does not finalise before a detached send has ended.
    pub fn detach(&self, request: Request) {
        // SAFETY: this was its one owner.
        request
            .0
            .inspect(|&it| unsafe { self.transport().detach(it) });
    }
}

/// Progress.
impl<T: Transport> Engine<T> {
    /// Does whatever can be done without waiting. For calls that test.
    pub fn progress(&self) {
        if !self.advance() {
            transport!(self.yield_now());
        }
    }

    /// Makes progress, and sleeps when there is none to make, until `is_over` says so. Other threads
    /// may have the lock between its calls.
    #[inline(always)]
    pub fn wait_until(&self, is_over: impl FnMut() -> bool) {
        self.wait_for(Awaited::ANYTHING, is_over);
    }

    /// The same, with what a report of a deadlock should say that the wait is for.
    #[inline(always)]
    pub fn wait_for(&self, awaited: Awaited, is_over: impl FnMut() -> bool) {
        self.wait_lazily(|| awaited, is_over);
    }

    #[inline(always)]
    fn wait_lazily(&self, awaited: impl Fn() -> Awaited, mut is_over: impl FnMut() -> bool) {
        while !is_over() {
            if self.advance() {
                transport!(self.stop_idling());
            } else if transport!(self.idle()) {
                self.report_wait_state(awaited());
            }
        }
        transport!(self.trace(Step::Resume));
        transport!(self.stop_idling());
    }

    /// Takes one turn, and returns whether the rank must stay awake.
    #[inline(always)]
    pub(crate) fn advance(&self) -> bool {
        let has_progressed = transport!(self.advance()) | self.advance_tasks();
        // SAFETY: the engine's caller holds the lock, and no borrow outlasts a turn.
        has_progressed
            | self
                .shared()
                .is_some_and(|it| unsafe { it.take_turns(has_progressed) })
    }

    #[cold]
    fn report_wait_state(&self, awaited: Awaited) {
        let call = Fact::call(self.call.get(), self.signature.get());
        transport!(self.report_wait_state(call, awaited));
    }
}

/// Threads.
impl<T: Transport> Engine<T> {
    /// Lets several threads take turns in the library, if the machine can. Nobody holds the lock yet.
    pub fn admit_threads(&self) -> bool {
        transport!(self.admit_threads()).is_some_and(|lock| self.lock.set(lock).is_ok())
    }

    #[inline(always)]
    fn shared(&self) -> Option<&dyn Lock> {
        self.lock.get().filter(|_| cfg!(not(spu))).map(|it| &**it)
    }

    #[inline(always)]
    pub fn has_lock(&self) -> bool {
        self.shared().is_some()
    }

    /// Waits until no other thread is in the library. It is not re-entrant.
    #[inline(always)]
    pub fn lock(&self) {
        self.shared().inspect(|it| it.acquire());
    }

    /// # Safety
    /// This thread holds the lock, if there is one, and uses the engine only after taking it again.
    #[inline(always)]
    pub unsafe fn unlock(&self) {
        // SAFETY: as the caller promises.
        self.shared().inspect(|it| unsafe { it.release() });
    }

    /// Runs code of the program's, which may call the library or wait for a thread that does.
    #[inline(always)]
    pub fn unlocked<R>(&self, callback: impl FnOnce() -> R) -> R {
        // SAFETY: the engine's caller holds the lock, and has it again on return.
        unsafe { self.unlock() };
        let result = callback();
        self.lock();
        result
    }
}
