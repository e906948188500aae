//! The steps of the protocol that a trace is made from. The runtime shows each to
//! [`Backend::trace`](super::Backend::trace), which does nothing unless the rank is observed.

use super::Handle;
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
