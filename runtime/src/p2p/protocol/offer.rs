//! A send that waits for its receiver, without a request: all that is kept of it is its message ID.
//!
//! This is an SPE's fast path for blocking sends. Nothing else needs to find such a send, since
//! every receiver can get from an SPE, and so none sends it a CTS.

use super::{Mode, Protocol};
use crate::p2p::trace::Step;
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Destination};
use crate::wire::{Envelope, Flag, Kind, MessageId};

/// A message whose acknowledgement is still to be [awaited](crate::p2p::Engine::finish_offer).
#[derive(Clone, Copy)]
#[must_use]
pub struct Offer {
    pub(in crate::p2p) to: Destination,
    pub(in crate::p2p) bytes: usize,
    pub(in crate::p2p) id: MessageId,
}

impl<F: Backend> Endpoint<F> {
    /// Sends an RTS, if the payload needs one and it can enter the queue now.
    ///
    /// # Safety
    /// `data` is readable and unchanged until the offer has been finished.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_offer(
        &mut self,
        data: Data,
        to: Destination,
        mode: Mode,
    ) -> Option<Offer> {
        let is_long =
            Protocol::for_size(data.bytes, self.fabric.limits(to.peer)) == Protocol::Rendezvous;
        let mut rts = Envelope::new(Kind::RTS, to.bits, data.element, data.bytes);
        rts.set_address(self.fabric.address_of(data.address));
        rts.set(Flag::Prompt, mode.is_prompt::<F>(data.bytes));
        let (peer, mut channel) = self.channel(to.peer);
        let is_free = is_long & peer.is_open & peer.backlog.first().is_none();
        (cfg!(spu) && is_free && peer.producer.has_room(&mut channel, &rts)).then_some(())?;
        // SAFETY: the array has only ever been used with this fabric. The caller vouches for the
        // data, and the queue has room.
        unsafe {
            let id = self.ids.take(&mut self.fabric, 0)?;
            rts.track(id);
            self.push(to.peer, &rts, data.address);
            Some(Offer {
                to,
                bytes: data.bytes,
                id,
            })
        }
    }

    /// Ends an offer if it has been acknowledged.
    ///
    /// # Safety
    /// It is this endpoint's, and has not ended.
    #[inline(always)]
    pub(in crate::p2p) unsafe fn end_offer(&mut self, id: MessageId) -> bool {
        // SAFETY: as the caller promises, and its receiver has finished with the entry.
        unsafe {
            (id.acknowledgement(&mut self.fabric)).map(|_| self.ids.release(&mut self.fabric, id))
        }
        .is_some()
    }

    /// The same while the rank [lingers](Self::linger).
    ///
    /// # Safety
    /// As for [`end_offer`](Self::end_offer).
    #[inline(always)]
    pub(in crate::p2p) unsafe fn try_finish_offer(&mut self, offer: Offer) -> bool {
        self.fabric.trace(Step::Poll);
        // SAFETY: as the caller promises.
        let is_taken =
            |it: &mut Self| unsafe { offer.id.acknowledgement(&mut it.fabric) }.is_some();
        let is_taken =
            (0..self.fabric.spin_count() / 4).any(|_| is_taken(self)) || self.linger(is_taken);
        self.fabric.trace(Step::Resume);
        // SAFETY: as the caller promises.
        is_taken && unsafe { self.end_offer(offer.id) }
    }
}
