//! The steps of the protocol that a trace is made from. The runtime shows each to
//! [`Backend::trace`](super::Backend::trace), which does nothing unless the rank is observed.
//!
//! An SPE cannot afford to ask whether it is. It writes every step to special-purpose registers,
//! of which the hardware has none: each write is one instruction without effect, which a simulator
//! can watch.

use super::Handle;
use crate::fabric::Quad;
use crate::types::Rank;
use crate::wire::Envelope;

/// Something that a rank does.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// An envelope enters the queue to this rank.
    Sent(Rank, Envelope),
    /// A message joins the backlog, from which it will be sent in its turn.
    Backlogged(Rank, Envelope, RequestId),
    /// A send is cancelled there.
    Withdrawn(RequestId),
    /// So many bytes of a collective go to this rank through staging buffers. No SPE has those.
    Staged(Rank, usize),
    /// A receive begins.
    Posted(RequestId),
    /// A message from this rank meets its receive.
    Matched(Rank, Envelope, RequestId),
    /// A blocking receive that has polled for a message takes it, without a request.
    Taken(Rank, Envelope),
    /// A matching probe, which has been posted and matched, hands its message to a receive.
    HandedOver(RequestId, RequestId),
    /// A message from this rank is thrown away, since its send was cancelled.
    Dropped(Rank, Envelope),
    /// A request is given back.
    Finished(RequestId),
    /// The rank looks for work. Unless it finds any, it waits until the next `Poll` or `Resume`.
    Poll,
    /// Whether it has found any.
    Found(bool),
    /// A wait is over.
    Resume,
}

/// Tells a rank's unfinished requests apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequestId(pub usize);

impl From<Handle> for RequestId {
    #[inline(always)]
    fn from(handle: Handle) -> Self {
        Self(handle.entry().addr().get())
    }
}

/// The special-purpose registers. The first three hold operands, and the others complete a step.
pub mod register {
    pub const FIRST_QUAD: u8 = 112;
    pub const SECOND_QUAD: u8 = 113;
    pub const REQUEST: u8 = 114;
    pub const SENT: u8 = 115;
    pub const BACKLOGGED: u8 = 116;
    pub const POSTED: u8 = 117;
    pub const MATCHED: u8 = 118;
    pub const TAKEN: u8 = 119;
    pub const FINISHED: u8 = 120;
    pub const POLL: u8 = 121;
    pub const FOUND: u8 = 122;
    pub const RESUME: u8 = 123;
    pub const WITHDRAWN: u8 = 124;
    pub const HANDED_OVER: u8 = 125;
    pub const DROPPED: u8 = 126;
}

/// Writes an SPE's special-purpose registers.
pub trait Registers {
    fn quad<const NUMBER: u8>(quad: Quad);
    /// Writes word 0. The others are unspecified.
    fn word<const NUMBER: u8>(word: u32);
    /// Writes anything.
    fn touch<const NUMBER: u8>();
}

impl Step {
    /// Shows the step in an SPE's registers.
    #[inline(always)]
    pub fn write<R: Registers>(self) {
        use register::*;
        if let Self::Sent(_, envelope)
        | Self::Backlogged(_, envelope, _)
        | Self::Dropped(_, envelope)
        | Self::Matched(_, envelope, _)
        | Self::Taken(_, envelope) = self
        {
            R::quad::<FIRST_QUAD>(envelope.0[0]);
            R::quad::<SECOND_QUAD>(envelope.0[1]);
        }
        if let Self::Backlogged(.., request)
        | Self::Matched(.., request)
        | Self::HandedOver(request, _) = self
        {
            R::word::<REQUEST>(request.0 as u32);
        }
        match self {
            Self::Sent(peer, _) => R::word::<SENT>(peer.0),
            Self::Backlogged(peer, ..) => R::word::<BACKLOGGED>(peer.0),
            Self::Withdrawn(request) => R::word::<WITHDRAWN>(request.0 as u32),
            Self::Staged(..) => {}
            Self::Posted(request) => R::word::<POSTED>(request.0 as u32),
            Self::Matched(peer, ..) => R::word::<MATCHED>(peer.0),
            Self::HandedOver(_, request) => R::word::<HANDED_OVER>(request.0 as u32),
            Self::Dropped(peer, _) => R::word::<DROPPED>(peer.0),
            Self::Taken(peer, _) => R::word::<TAKEN>(peer.0),
            Self::Finished(request) => R::word::<FINISHED>(request.0 as u32),
            Self::Poll => R::touch::<POLL>(),
            Self::Found(any) => R::word::<FOUND>(any.into()),
            Self::Resume => R::touch::<RESUME>(),
        }
    }
}

/// Puts together the steps that an SPE writes.
#[derive(Default)]
pub struct Reader {
    envelope: Envelope,
    request: RequestId,
}

impl Reader {
    /// The step that this write completes, if any.
    pub fn read(&mut self, number: u8, quad: Quad) -> Option<Step> {
        use register::*;
        let (peer, request) = (Rank(quad.0[0]), RequestId(quad.0[0] as usize));
        match number {
            FIRST_QUAD => self.envelope.0[0] = quad,
            SECOND_QUAD => self.envelope.0[1] = quad,
            REQUEST => self.request = request,
            _ => {}
        }
        Some(match number {
            SENT => Step::Sent(peer, self.envelope),
            BACKLOGGED => Step::Backlogged(peer, self.envelope, self.request),
            WITHDRAWN => Step::Withdrawn(request),
            HANDED_OVER => Step::HandedOver(self.request, request),
            DROPPED => Step::Dropped(peer, self.envelope),
            POSTED => Step::Posted(request),
            MATCHED => Step::Matched(peer, self.envelope, self.request),
            TAKEN => Step::Taken(peer, self.envelope),
            FINISHED => Step::Finished(request),
            POLL => Step::Poll,
            FOUND => Step::Found(quad.0[0] != 0),
            RESUME => Step::Resume,
            _ => return None,
        })
    }
}
