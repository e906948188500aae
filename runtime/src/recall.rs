//! Taking things out of matching: a receive that is cancelled, or a message that a probe claims.

use core::ptr::NonNull;

use crate::envelope::Payload;
use crate::request::State;
use crate::unexpected::Message;
use crate::{Data, Error, Fabric, Handle, Pattern, Runtime, Status, memory};

/// A message that only [`Runtime::start_claimed`] can receive.
#[derive(Debug)]
pub struct Claimed {
    message: NonNull<Message>,
    /// Whether its block came from the budget.
    is_budgeted: bool,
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
    /// Ends a receive that has not matched yet. Any other request goes on.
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
            }
        }
    }

    /// Takes the message that a probe has just found. Its payload stays where it is, unless that is
    /// in main storage; `None` then means that there is no room for it here.
    pub fn claim(&mut self, from: Pattern) -> Option<Claimed> {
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
            self.deliver(handle, &arrival);
            match claimed.is_budgeted {
                true => self.budget.free(claimed.message.cast(), bytes),
                false => memory::free(claimed.message.cast(), bytes),
            }
            Ok(handle)
        }
    }
}
