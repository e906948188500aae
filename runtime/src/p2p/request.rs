//! Sends and receives under way, and the memory that they live in.

use alloc::boxed::Box;
use core::ptr::NonNull;

use super::protocol::Stream;
use crate::fabric::{Address, TransferId};
use crate::matching::{Entry, Node};
use crate::types::{Data, Error, MatchBits, Rank, Status, memory};
use crate::wire::{Envelope, Flag, Remarks};

/// How far a request has come. Those that have ended come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub(super) enum State {
    /// A send that waits for room in the queue.
    Backlogged,
    /// A send that waits for its acknowledgement, or for a CTS.
    Outstanding,
    /// A send that is answering a CTS.
    Sending,
    /// A receive that waits for a message.
    Posted,
    /// A receive that waits for its payload.
    Matched,
    Received,
    CancelledReceive,
    Sent,
    CancelledSend,
}

/// A copy of a payload, which the request owns until it ends, or what takes the place of one.
pub(super) enum Temporary {
    None,
    /// The request's data, taken from the budget.
    Budgeted,
    Spilled {
        address: Address,
        bytes: usize,
    },
    Owned(Box<dyn Copied>),
    Stream(Stream),
}

/// The memory of a packed or converted payload.
pub(super) trait Copied {
    /// Moves what a receive has got to where the program wants it, and notes its length there.
    fn unpack(self: Box<Self>, _receive: &mut Descriptor) {}

    /// What a send's envelope is to say of it.
    fn remarks(&self) -> Remarks {
        Remarks::default()
    }
}

/// All that is known of a send or a receive. Lists point at it, so it does not move until it ends.
#[repr(C)]
pub(super) struct Descriptor {
    pub node: Node,
    pub state: State,
    pub peer: Rank,
    pub data: Data,
    /// What a send sends, or what a receive has matched.
    pub envelope: Envelope,
    /// The bytes that have been pipelined so far. Once a receive has ended: all that it got.
    pub moved: usize,
    /// That of a receive's get.
    pub transfer: TransferId,
    pub temporary: Temporary,
    /// The next in a [`RequestList`].
    next: Option<Handle>,
}

impl Descriptor {
    #[inline]
    pub fn new(state: State, bits: MatchBits, peer: Rank, data: Data) -> Self {
        Self {
            node: Node::new(bits),
            state,
            peer,
            data,
            envelope: Envelope::default(),
            moved: 0,
            transfer: TransferId(0),
            temporary: Temporary::None,
            next: None,
        }
    }

    /// A send's match bits, or a receive's pattern.
    #[inline(always)]
    pub fn bits(&self) -> MatchBits {
        self.node.entry.key
    }

    #[inline(always)]
    pub fn has_ended(&self) -> bool {
        self.state >= State::Received
    }

    #[inline(always)]
    pub fn is_receive(&self) -> bool {
        (State::Posted..State::Sent).contains(&self.state)
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub fn status(&self) -> Status {
        if self.state != State::Received {
            let is_cancelled = matches!(self.state, State::CancelledReceive | State::CancelledSend);
            return Status {
                is_cancelled,
                ..Status::default()
            };
        }
        let mut status = self.envelope.status(self.data.bytes);
        status.bytes = self.moved;
        if self.envelope.has(Flag::WrongType) {
            let (peer, sent, received) = (self.peer, self.envelope.element(), self.data.element);
            status.error = Some(Error::TypeMismatch {
                peer,
                sent,
                received,
            });
        }
        status
    }
}

/// Points at a request's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(NonNull<Descriptor>);

impl Handle {
    #[inline(always)]
    pub(super) fn of(descriptor: &mut Descriptor) -> Self {
        Self(NonNull::from(descriptor))
    }

    /// The request that a list holds. Its node is its first field, and its entry is that one's.
    #[inline(always)]
    pub(super) fn of_listed<T>(node: NonNull<T>) -> Self {
        Self(node.cast())
    }

    /// The request that was [noted](Self::to_note) in an entry of the status array.
    pub(super) fn from_note(note: u64) -> Option<Self> {
        NonNull::new(core::ptr::with_exposed_provenance_mut(note as usize)).map(Self)
    }

    #[inline(always)]
    pub(super) fn to_note(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    #[inline(always)]
    pub(super) fn node(self) -> NonNull<Node> {
        self.0.cast()
    }

    #[inline(always)]
    pub(super) fn entry(self) -> NonNull<Entry> {
        self.0.cast()
    }

    /// # Safety
    /// The request is live, and the reference is dropped before any other use of the handle.
    #[inline(always)]
    pub(super) unsafe fn get<'a>(self) -> &'a mut Descriptor {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.0.as_ptr() }
    }
}

/// A send or a receive that has been started. It keeps its datatype alive. It is to be given back to
/// the engine that started it, to be finished or detached; dropping it leaks it.
#[derive(Debug)]
#[must_use]
#[repr(transparent)]
pub struct Request(pub(super) Option<Handle>);

impl Request {
    /// A send that ended when it began, and so needs no memory.
    pub const DONE: Self = Self(None);

    /// Whether it is [`DONE`](Self::DONE).
    #[inline(always)]
    pub fn is_trivial(&self) -> bool {
        self.0.is_none()
    }

    #[inline(always)]
    pub fn is_receive(&self) -> bool {
        self.inspect(Descriptor::is_receive).unwrap_or(false)
    }

    /// The other rank, and the size of the buffer.
    #[inline(always)]
    pub(crate) fn peer_and_bytes(&self) -> (Rank, usize) {
        self.inspect(|it| (it.peer, it.data.bytes))
            .unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn inspect<R>(&self, look: impl FnOnce(&Descriptor) -> R) -> Option<R> {
        // SAFETY: the descriptor is live while its one `Request` is.
        self.0.map(|handle| look(unsafe { handle.get() }))
    }
}

/// A stack of requests, which needs no memory of its own.
#[derive(Default)]
pub(crate) struct RequestList(Option<Handle>);

impl RequestList {
    #[inline(always)]
    pub fn push(&mut self, request: Request) {
        if let Some(handle) = request.0 {
            // SAFETY: the descriptor is live while its one `Request` is, which the list now stands for.
            unsafe { handle.get().next = self.0.replace(handle) };
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Request> {
        let handle = self.0?;
        // SAFETY: listed descriptors are live.
        self.0 = unsafe { handle.get().next };
        Some(Request(Some(handle)))
    }
}

/// Descriptors that have ended, for reuse.
#[derive(Default)]
pub(super) struct Pool(RequestList);

impl Pool {
    /// Makes a request in a lasting place.
    #[inline(always)]
    pub fn allocate(
        &mut self,
        state: State,
        bits: MatchBits,
        peer: Rank,
        data: Data,
    ) -> Result<Handle, Error> {
        let handle = match self.0.pop() {
            Some(Request(Some(handle))) => handle,
            _ => Self::fresh().ok_or(Error::OutOfMemory)?,
        };
        // SAFETY: the descriptor is allocated, and nothing else uses it.
        let request = unsafe { handle.get() };
        // One that has ended holds no copy, and its other fields are written before they are read.
        (request.node.entry.key, request.state) = (bits, state);
        (request.peer, request.data) = (peer, data);
        Ok(handle)
    }

    /// # Safety
    /// The request came from [`allocate`](Self::allocate), has ended, and is not used again.
    #[inline(always)]
    pub unsafe fn free(&mut self, handle: Handle) {
        self.0.push(Request(Some(handle)));
    }

    #[cold]
    fn fresh() -> Option<Handle> {
        let place = memory::allocate(size_of::<Descriptor>())?.cast();
        let blank = Descriptor::new(State::Sent, MatchBits::default(), Rank(0), Data::EMPTY);
        // SAFETY: the place is large enough and aligned.
        unsafe { place.write(blank) };
        Some(Handle(place))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        while let Some(Request(Some(Handle(place)))) = self.0.pop() {
            // SAFETY: `fresh` has allocated it, and it holds nothing since it has ended.
            unsafe { memory::free(place.cast(), size_of::<Descriptor>()) };
        }
    }
}
