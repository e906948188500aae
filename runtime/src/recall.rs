//! Taking things out of matching: a request that is cancelled, or a message that a probe claims.
//!
//! A send that waits for its receiver is cancelled by a *recall*, which follows it through the
//! queue. If the message still waits to be matched, the receiver drops it and grants the recall. If
//! not, it says nothing, and the send ends as it would have. A later message may have the same ID by
//! then, but it comes after the recall.

use core::ptr::NonNull;

use crate::communicator::Label;
use crate::envelope::{Arrival, Envelope, Flag, Kind, Payload};
use crate::request::State;
use crate::status::MessageId;
use crate::trace::{RequestId, Step};
use crate::unexpected::Message;
use crate::{Data, Element, Error, Fabric, Handle, Mode, Pattern, Rank, Runtime, Status, memory};

/// A message that only [`Runtime::start_claimed`] can receive.
#[derive(Debug)]
pub struct Claimed {
    message: NonNull<Message>,
    /// Whether its block came from the budget.
    is_budgeted: bool,
}

/// What [`Runtime::accept_recalls`] installs.
pub(crate) struct Recalls<F> {
    cancel_send: unsafe fn(&mut Runtime<F>, Handle),
    pub receive: fn(&mut Runtime<F>, Rank, &Envelope),
}

impl Claimed {
    fn id(&self) -> RequestId {
        RequestId(self.message.addr().get())
    }
}

impl Handle {
    /// What finishing a request that is done would return.
    ///
    /// # Safety
    /// The handle is live.
    #[inline]
    pub unsafe fn status(self) -> Status {
        // SAFETY: as the caller promises.
        unsafe { self.get().status() }
    }

    /// Whether a request that is done was cancelled.
    ///
    /// # Safety
    /// The handle is live.
    #[inline]
    pub unsafe fn was_cancelled(self) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.get().state == State::Cancelled }
    }
}

impl<F: Fabric> Runtime<F> {
    /// Lets other ranks cancel their sends to this one, and this one its own. Until then a recall
    /// is ignored, and an SPE does not link the code.
    pub fn accept_recalls(&mut self) {
        self.recalls = Some(Recalls {
            cancel_send: Self::cancel_send,
            receive: Self::receive_recall,
        });
    }

    /// Cancels a request that has not matched yet. A send that has left ends only once its receiver
    /// has seen to that. Any other request goes on.
    ///
    /// # Safety
    /// The handle is live.
    pub unsafe fn cancel(&mut self, handle: Handle) {
        // SAFETY: as the caller promises.
        unsafe {
            if handle.get().state == State::Posted {
                self.posted.remove(handle);
                self.receives_under_way -= 1;
                handle.get().state = State::Cancelled;
            } else if let Some(Recalls { cancel_send, .. }) = self.recalls {
                cancel_send(self, handle);
            }
        }
    }

    /// # Safety
    /// The handle is live.
    unsafe fn cancel_send(&mut self, handle: Handle) {
        // SAFETY: the caller vouches for the request, and its state says which list holds it.
        unsafe {
            let (state, to) = (handle.get().state, handle.get().peer);
            match state {
                State::Backlogged => {
                    let backlog = &mut self.peer(to).backlog;
                    let mut all = core::mem::take(backlog);
                    while let Some(entry) = all.pop() {
                        if entry != handle.entry() {
                            backlog.push(entry);
                        }
                    }
                    self.fabric.trace(Step::Withdrawn(handle.into()));
                    self.end_cancelled(handle);
                }
                State::Outstanding => {
                    if let Some(recall) = self.make_recall(to, handle.get().envelope.id()) {
                        self.send_recall(recall);
                    }
                }
                _ => {}
            }
        }
    }

    /// Takes in a recall of one of `from`'s messages, or the grant of one of this rank's.
    pub(crate) fn receive_recall(&mut self, from: Rank, recall: &Envelope) {
        let id = recall.id();
        // SAFETY: a message that was dropped is outstanding, and its entry notes its request. The
        // grant is a new request.
        unsafe {
            if recall.has(Flag::Granted) {
                if let Some(send) = Handle::from_address(id.note(&mut self.fabric) as usize) {
                    self.end_cancelled(send);
                }
            } else if let Some(grant) = self.make_recall(from, id) {
                grant.get().envelope.set(Flag::Granted, true);
                match self.drop_message(from, id) {
                    true => self.send_recall(grant),
                    false => _ = self.finish(grant),
                }
            }
        }
    }

    /// A request that has not been started, unless memory is out. Cancelling then fails, as it may.
    #[inline(never)]
    pub(crate) fn make_recall(&mut self, to: Rank, id: MessageId) -> Option<Handle> {
        let label = Label::default();
        let recall = self.house(State::Sent, label, to, Data::EMPTY).ok()?;
        let mut envelope = Envelope::new(Kind::RECALL, label, Element::U8, 0);
        envelope.set_id(id);
        // SAFETY: the request has just been made.
        unsafe { recall.get().envelope = envelope };
        Some(recall)
    }

    /// # Safety
    /// The handle comes from `make_recall`, and is not used again.
    pub(crate) unsafe fn send_recall(&mut self, recall: Handle) {
        // SAFETY: as the caller promises. It cannot fail, since it needs no ID.
        unsafe {
            _ = self.enqueue(recall, Mode::Standard);
            self.detach(recall);
        }
    }

    /// # Safety
    /// The send is under way, and in no list.
    unsafe fn end_cancelled(&mut self, send: Handle) {
        // SAFETY: as the caller promises.
        let send = unsafe { send.get() };
        self.end_send(send);
        send.state = State::Cancelled;
    }

    /// Frees the waiting message for which `from` holds this ID, and returns whether there was one.
    fn drop_message(&mut self, from: Rank, id: MessageId) -> bool {
        let is_it = |arrival: &Arrival| {
            let envelope = &arrival.envelope;
            // An eager offer whose payload was kept was acknowledged then.
            let has_id = envelope.has(Flag::Tracked)
                && (!envelope.has(Flag::Eager) || matches!(arrival.payload, Payload::AsSent));
            has_id && envelope.id() == id && arrival.peer == from
        };
        if let Some((message, bytes)) = self.unexpected.withdraw(is_it) {
            // SAFETY: a listed message's block came from the budget.
            unsafe {
                let envelope = Message::open(message).0.envelope;
                self.fabric.trace(Step::Dropped(from, envelope));
                self.budget.free(message.cast(), bytes);
            }
            return true;
        }
        let (peer, fabric) = self.peer_and_fabric(from);
        let Some(found) = peer.spilled.find(fabric, &|it| is_it(&it.arrival(from))) else {
            return false;
        };
        fabric.trace(Step::Dropped(from, found.arrival(from).envelope));
        peer.spilled.remove(fabric, &found);
        self.spilled -= 1;
        true
    }

    /// Takes the message that a probe has just found. Its payload stays where it is, unless that is
    /// in main storage; `None` then means that there is no room for it here.
    pub fn claim(&mut self, from: Pattern) -> Option<Claimed> {
        let claimed = self.take_waiting(from)?;
        // SAFETY: a claimed message is live.
        let (Arrival { peer, envelope, .. }, _) = unsafe { Message::open(claimed.message) };
        self.fabric.trace(Step::Posted(claimed.id()));
        self.fabric
            .trace(Step::Matched(peer, envelope, claimed.id()));
        Some(claimed)
    }

    fn take_waiting(&mut self, from: Pattern) -> Option<Claimed> {
        if let Some(message) = self.unexpected.find(from.label) {
            // SAFETY: it has just been found.
            unsafe { self.unexpected.remove(message) };
            return Some(Claimed {
                message,
                is_budgeted: true,
            });
        }
        let (sender, found) = self.find_spilled(from)?;
        let arrival = found.arrival(sender);
        let (kept, at) = match arrival.payload {
            Payload::Spilled(at) => (arrival.envelope.bytes(), Some(at)),
            _ => (0, None),
        };
        let block = memory::allocate(Message::block_bytes(kept))?;
        let (peer, fabric) = self.peer_and_fabric(sender);
        // SAFETY: the block has room for a message and its payload.
        let message = unsafe {
            if let Some(at) = at {
                fabric.pull(fabric.rank(), at, Data::raw(Message::payload(block), kept));
            }
            Message::place(block, &arrival.envelope, sender, kept)
        };
        peer.spilled.remove(fabric, &found);
        self.spilled -= 1;
        Some(Claimed {
            message,
            is_budgeted: false,
        })
    }

    /// Starts to receive a claimed message.
    ///
    /// # Safety
    /// `data` is writable, and left alone until the request is done.
    pub unsafe fn start_claimed(&mut self, data: Data, claimed: Claimed) -> Result<Handle, Error> {
        // SAFETY: a claimed message is live, and its block is nobody else's.
        unsafe {
            let (arrival, bytes) = Message::open(claimed.message);
            let label = arrival.envelope.label();
            let handle = self.house(State::Matched, label, arrival.peer, data)?;
            self.receives_under_way += 1;
            self.fabric
                .trace(Step::Redeemed(claimed.id(), handle.into()));
            self.deliver(handle, &arrival);
            match claimed.is_budgeted {
                true => self.budget.free(claimed.message.cast(), bytes),
                false => memory::free(claimed.message.cast(), bytes),
            }
            Ok(handle)
        }
    }
}
