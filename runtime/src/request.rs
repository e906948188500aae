//! Sends and receives under way, and how they end.

use core::ptr::NonNull;

use crate::communicator::{Context, Label, Rank};
use crate::element::Element;
use crate::envelope::{Envelope, Flag};
use crate::fabric::{Address, Fabric};
use crate::index::Entry;
use crate::testimony::Awaited;
use crate::trace::Step;
use crate::{Runtime, memory};

/// A program's buffer.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Data {
    pub address: *mut u8,
    pub bytes: usize,
    pub element: Element,
}

impl Data {
    /// No bytes.
    pub const EMPTY: Self = Self::raw(NonNull::dangling().as_ptr(), 0);

    /// Bytes that are never converted.
    pub const fn raw(address: *mut u8, bytes: usize) -> Self {
        Self {
            address,
            bytes,
            element: Element::U8,
        }
    }

    /// Up to `bytes` bytes, from `start` on.
    #[must_use]
    pub fn part(self, start: usize, bytes: usize) -> Self {
        let (address, bytes) = (
            self.address.wrapping_add(start),
            bytes.min(self.bytes - start),
        );
        Self {
            address,
            bytes,
            ..self
        }
    }
}

/// Why an operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// A message of `bytes` met a buffer of `capacity`, which now holds its start.
    Truncated {
        bytes: usize,
        capacity: usize,
    },
    /// An integer from an unlike rank was too wide for its type here.
    Overflow,
    /// No message ID is free, and nothing was sent.
    Exhausted,
    OutOfMemory,
    /// `peer` is in another collective, by their [signatures](Runtime::sign_collective).
    Mismatch {
        peer: Rank,
        theirs: u32,
        ours: u32,
    },
    /// `peer` has sent `bytes` in a collective, where this rank expected `expected`.
    SizeMismatch {
        peer: Rank,
        bytes: usize,
        expected: usize,
    },
    /// Under `--check`: a message was received as another type than it was sent as.
    TypeMismatch {
        peer: Rank,
        sent: Element,
        received: Element,
    },
}

/// What a receive or a probe found. That of a send is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Status {
    /// The sender's number in the communicator.
    pub source: u32,
    pub tag: i32,
    /// The bytes that were received, or that a probed message has.
    pub bytes: usize,
    pub error: Option<Error>,
}

impl Status {
    /// The outcome of receiving this message into `capacity` bytes.
    #[inline(always)]
    pub(crate) fn of(envelope: &Envelope, capacity: usize) -> Self {
        let (label, bytes) = (envelope.label(), envelope.bytes());
        let error = match bytes > capacity {
            true => {
                core::hint::cold_path();
                Some(Error::Truncated { bytes, capacity })
            }
            false => envelope.has(Flag::Overflow).then_some(Error::Overflow),
        };
        Self {
            source: label.source(),
            tag: label.tag,
            bytes: bytes.min(capacity),
            error,
        }
    }
}

/// How far a request has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum State {
    /// A send that waits for room in the queue.
    Backlogged = 0x4d4f_4300,
    /// A send that waits for its status entry, or for an answer.
    Outstanding,
    /// A send whose payload is being streamed.
    Streaming,
    Sent,
    /// A receive that waits for a message.
    Posted,
    /// A receive that waits for its payload to be streamed.
    Matched,
    Received,
    /// A receive or a send that was cancelled before it had matched.
    Cancelled,
    /// In the pool.
    Free,
}

/// A copy of a send's payload, which is freed when the send ends.
pub(crate) enum Buffered {
    No,
    Local,
    Spilled { address: Address, bytes: usize },
    Exported(alloc::vec::Vec<u8>),
}

/// A send or a receive. Lists point at it, so it does not move until it is done.
#[repr(C)]
pub(crate) struct Request {
    pub entry: Entry,
    pub state: State,
    pub peer: Rank,
    pub data: Data,
    /// In a posted receive: its place in the order of posting. In a stream: the bytes moved.
    pub count: usize,
    /// What a send sends, or what a receive has matched.
    pub envelope: Envelope,
    pub buffered: Buffered,
    /// The next in the pool, or among the detached requests.
    pub next: Option<Handle>,
}

impl Request {
    #[inline]
    pub fn new(state: State, key: Label, peer: Rank, data: Data) -> Self {
        Self {
            entry: Entry::new(key),
            state,
            peer,
            data,
            count: 0,
            envelope: Envelope::default(),
            buffered: Buffered::No,
            next: None,
        }
    }

    #[inline]
    pub fn status(&self) -> Status {
        match self.state {
            State::Received if self.envelope.has(Flag::WrongType) => {
                let (peer, sent, received) =
                    (self.peer, self.envelope.element(), self.data.element);
                let error = Some(Error::TypeMismatch {
                    peer,
                    sent,
                    received,
                });
                Status {
                    error,
                    ..Status::of(&self.envelope, self.data.bytes)
                }
            }
            State::Received => Status::of(&self.envelope, self.data.bytes),
            _ => Status::default(),
        }
    }
}

/// Names a request from its start until it is finished or detached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(NonNull<Request>);

impl Handle {
    /// The handle as a program keeps it.
    #[inline]
    pub fn to_address(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    /// The handle with this address, unless its request has been finished.
    ///
    /// # Safety
    /// `address` came from [`to_address`](Self::to_address), or is at least readable.
    #[inline]
    pub unsafe fn from_address(address: usize) -> Option<Self> {
        let request = NonNull::new(core::ptr::with_exposed_provenance_mut::<Request>(address))?;
        let live = State::Backlogged as u32..State::Free as u32;
        // SAFETY: requests go back to the pool and not to the allocator, so stale ones can be read.
        let state = || unsafe { (&raw const (*request.as_ptr()).state).cast::<u32>().read() };
        (request.is_aligned() && live.contains(&state())).then_some(Self(request))
    }

    /// Whether it names a receive.
    ///
    /// # Safety
    /// The handle is live.
    #[inline]
    pub unsafe fn is_receive(self) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.get().state as u32 >= State::Posted as u32 }
    }

    /// The context that a receive was posted in, or that a send's message is labelled with.
    ///
    /// # Safety
    /// The handle is live.
    #[inline]
    pub unsafe fn context(self) -> Context {
        // SAFETY: as the caller promises.
        unsafe { self.get().entry.key.context() }
    }

    #[inline]
    pub(crate) fn of(request: &mut Request) -> Self {
        Self(NonNull::from(request))
    }

    /// The request that a list holds. Its entry is its first field.
    #[inline]
    pub(crate) fn of_entry(entry: NonNull<Entry>) -> Self {
        Self(entry.cast())
    }

    #[inline]
    pub(crate) fn entry(self) -> NonNull<Entry> {
        self.0.cast()
    }

    /// # Safety
    /// The request is live, and the reference is dropped before any other use of the handle.
    #[inline]
    pub(crate) unsafe fn get<'a>(self) -> &'a mut Request {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.0.as_ptr() }
    }
}

impl<F: Fabric> Runtime<F> {
    /// Makes a request in a lasting place.
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn house(
        &mut self,
        state: State,
        key: Label,
        peer: Rank,
        data: Data,
    ) -> Result<Handle, Error> {
        let handle = match self.pool {
            Some(handle) => handle,
            None => self.allocate_request()?,
        };
        // SAFETY: the pool's requests are allocated, and nothing else uses them.
        let request = unsafe { handle.get() };
        self.pool = request.next;
        // A finished request holds no copy, and its other fields are written before they are read.
        (request.entry.key, request.state, request.peer) = (key, state, peer);
        (request.data, request.count) = (data, 0);
        Ok(handle)
    }

    #[cold]
    fn allocate_request(&mut self) -> Result<Handle, Error> {
        let place = memory::allocate(size_of::<Request>())
            .ok_or(Error::OutOfMemory)?
            .cast();
        self.requests += 1;
        // SAFETY: the place is large enough and aligned.
        unsafe {
            place.write(Request::new(
                State::Free,
                Label::default(),
                Rank(0),
                Data::EMPTY,
            ))
        };
        Ok(Handle(place))
    }

    /// Whether a request has ended. It makes no progress.
    ///
    /// # Safety
    /// The handle is live.
    #[inline]
    pub unsafe fn is_done(&mut self, handle: Handle) -> bool {
        // SAFETY: as the caller promises.
        let request = unsafe { handle.get() };
        if request.state == State::Outstanding && request.envelope.id().is_taken(&mut self.fabric) {
            self.end_send(request);
        }
        matches!(
            request.state,
            State::Sent | State::Received | State::Cancelled
        )
    }

    /// Waits for a request to end.
    ///
    /// # Safety
    /// The handle is live.
    #[inline(never)]
    pub unsafe fn wait(&mut self, handle: Handle) {
        // SAFETY: as the caller promises.
        self.wait_for(Awaited::Request(handle), |runtime| unsafe {
            runtime.is_done(handle)
        });
    }

    /// Frees a request, and returns its status.
    ///
    /// # Safety
    /// The handle is live and [`is_done`](Self::is_done). It is not used again.
    #[inline]
    pub unsafe fn finish(&mut self, handle: Handle) -> Status {
        self.fabric.trace(Step::Finished(handle.into()));
        // SAFETY: as the caller promises.
        let request = unsafe { handle.get() };
        let status = request.status();
        (request.state, request.next) = (State::Free, self.pool.replace(handle));
        status
    }

    /// Lets a request end unwatched. The rank does not finalise before a detached send has.
    ///
    /// # Safety
    /// The handle is live, and is not used again.
    pub unsafe fn detach(&mut self, handle: Handle) {
        // SAFETY: as the caller promises.
        unsafe { handle.get().next = self.detached.first.replace(handle) };
        self.detached.count += 1;
        // Sweeping only when the list has doubled keeps the cost of each request constant.
        if self.detached.count >= self.detached.next_sweep {
            self.sweep();
        }
    }

    /// How many requests the program still has handles for.
    pub(crate) fn unfinished_requests(&self) -> usize {
        // SAFETY: the pool's requests are allocated, and nothing else uses them.
        let pooled = core::iter::successors(self.pool, |handle| unsafe { handle.get().next });
        self.requests - pooled.count() - self.detached.count
    }

    /// Frees the detached requests that have ended, and returns whether a send is left.
    pub(crate) fn sweep(&mut self) -> bool {
        let (mut rest, mut sending) = (core::mem::take(&mut self.detached).first, false);
        while let Some(handle) = rest {
            // SAFETY: detached requests are live, and nothing else names them.
            unsafe {
                rest = handle.get().next;
                if self.is_done(handle) {
                    self.finish(handle);
                } else {
                    sending |= !handle.is_receive();
                    handle.get().next = self.detached.first.replace(handle);
                    self.detached.count += 1;
                }
            }
        }
        self.detached.next_sweep = 2 * self.detached.count;
        sending
    }
}

/// The requests that no program waits for.
#[derive(Default)]
pub(crate) struct Detached {
    first: Option<Handle>,
    count: usize,
    next_sweep: usize,
}
