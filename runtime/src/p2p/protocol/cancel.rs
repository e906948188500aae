//! Cancelling a request that has not matched.
//!
//! A send that waits for its receiver is cancelled by a request that follows it through the queue.
//! If the message still waits to be matched, the receiver drops it and says so in the status array.
//! If not, it says nothing, and the send ends as it would have. A later message may have the same ID
//! by then, but it comes after the cancel request.

use crate::p2p::request::{Handle, State};
use crate::p2p::trace::Step;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Element, MatchBits, Rank};
use crate::wire::{Acknowledgement, Envelope, Kind, MessageId};

impl<F: Backend> Endpoint<F> {
    /// Cancels a request that has not matched yet. A send that has left ends only once its receiver
    /// has seen to that. Any other request goes on.
    ///
    /// # Safety
    /// The request is live, and this endpoint's.
    pub(in crate::p2p) unsafe fn cancel(&mut self, handle: Handle) {
        // SAFETY: the caller vouches for the request, and its state says which list holds it.
        unsafe {
            let request = handle.get();
            let state = request.state;
            match state {
                State::Posted if !self.withdraw_rtr(request, true) => {
                    self.matcher.posted.remove(handle.node());
                    self.free_temporary(request);
                    self.receives_under_way -= 1;
                    request.state = State::CancelledReceive;
                }
                State::Backlogged => {
                    self.peer(request.peer).backlog.remove(handle.entry());
                    self.fabric.trace(Step::Withdrawn(handle.into()));
                    self.end_send(request, Acknowledgement::Cancelled);
                }
                State::Outstanding => self.request_cancel(request.peer, request.envelope.id()),
                _ => {}
            }
        }
    }

    /// If memory is out, nothing is sent. Cancelling then fails, as it may.
    fn request_cancel(&mut self, peer: Rank, id: MessageId) {
        let mut envelope = Envelope::new(Kind::CANCEL, MatchBits::default(), Element::U8, 0);
        envelope.set_id(id);
        _ = self.send_bare(peer, &envelope);
    }

    /// Drops the message that a cancel request names, if it has not been matched.
    #[cold]
    #[inline(never)]
    pub(in crate::p2p) fn accept_cancel(&mut self, from: Rank, cancel: &Envelope) {
        if let Some(message) = self.matcher.take_cancelled(&mut self.fabric, from, cancel) {
            (self.fabric).trace(Step::Dropped(from, message.arrival.envelope));
            self.matcher.release(&mut self.fabric, message);
            // SAFETY: the message has this ID, and was still to be acknowledged.
            unsafe {
                (cancel.id()).acknowledge(&mut self.channel(from).1, Acknowledgement::Cancelled)
            };
        }
    }
}
