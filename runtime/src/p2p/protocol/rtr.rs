//! Ready to receive: a long receive that is posted first tells its sender where to put the payload,
//! which so moves while both ranks compute. Only SPEs do this, since a host's core would be the one
//! to copy.
//!
//! The message still has an RTS, which follows the payload and is matched like any other. So an RTR
//! may be overlooked. It is for the oldest receive that takes such a message, and holds only if no
//! message of the program's is on its way, which might be matched first.

use crate::fabric::Quad;
use crate::p2p::request::{Descriptor, Handle, State};
use crate::p2p::{Backend, Endpoint};
use crate::types::{Data, Pattern, Rank};
use crate::wire::{Envelope, Flag, Rtr};

/// A shorter payload is got as soon as an RTR is written and withdrawn.
pub(in crate::p2p) const OVERLAPPED_FROM: usize = 4096;

/// What a rank keeps about RTRs to and from one other.
#[derive(Default)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Readiness {
    /// The number of the envelope after this rank's last message of the program's.
    pub after_message: u32,
    /// The receive that this rank's RTR is for.
    receive: Option<Handle>,
    serial: u16,
}

impl<F: Backend> Endpoint<F> {
    /// Posts a receive that its caller will not wait for at once, and lets its payload set out.
    ///
    /// # Safety
    /// As for [`post`](Self::post).
    #[inline(always)]
    pub(in crate::p2p) unsafe fn post_ahead(&mut self, handle: Handle, from: Pattern) {
        // SAFETY: as the caller promises.
        unsafe {
            match self.fabric.direct_put().is_some() && handle.get().data.bytes >= OVERLAPPED_FROM {
                true => self.post_and_offer_room(handle, from),
                false => self.post(handle, from),
            }
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn post_and_offer_room(&mut self, handle: Handle, from: Pattern) {
        let is_first = from.bits.is_from_program() && !self.matcher.posted.competes(from.bits);
        // SAFETY: as the caller promises.
        let receive = unsafe {
            self.post(handle, from);
            if handle.get().state == State::Posted {
                self.advance();
            }
            handle.get()
        };
        let is_wanted = is_first && self.has_fast_paths && receive.state == State::Posted;
        let fabric = self.fabric.direct_put().filter(|_| is_wanted);
        let (Some(sender), Some(room)) = (
            from.sender(),
            fabric.and_then(|it| it.offset_of(receive.data.address)),
        ) else {
            return;
        };
        let (peer, mut channel) = self.channel(sender);
        if peer.readiness.receive.is_none() && is_whole_quads(receive.data.part(0, 0)) {
            (peer.readiness.receive, peer.readiness.serial) =
                (Some(handle), peer.readiness.serial.wrapping_add(1).max(1));
            let rtr = Rtr::new(
                &peer.consumer,
                peer.readiness.serial,
                from.bits,
                (room, receive.data.bytes),
            );
            channel.send_rtr(rtr);
        }
    }

    /// Withdraws the RTR of a receive, if it has one, and returns whether its sender may have used it.
    #[inline(always)]
    pub(in crate::p2p) fn withdraw_rtr(&mut self, receive: &mut Descriptor, asks: bool) -> bool {
        let (from, handle) = (receive.peer, Handle::of(receive));
        self.fabric.direct_put().is_some() && self.peer(from).readiness.receive == Some(handle) && {
            core::hint::cold_path();
            let (peer, mut channel) = self.channel(from);
            channel.send_rtr(Rtr::NONE);
            let is_claimed = asks && channel.is_claimed(peer.readiness.serial);
            peer.readiness.receive = is_claimed.then_some(handle);
            is_claimed
        }
    }

    /// Puts the payload of an RTS that is about to enter the queue, if an RTR takes it.
    ///
    /// # Safety
    /// The payload is readable and unchanged until the RTS has been acknowledged.
    #[cold]
    #[inline(never)]
    pub(in crate::p2p) unsafe fn put_if_ready(
        &mut self,
        to: Rank,
        rts: &Envelope,
        payload: *const u8,
    ) -> Envelope {
        let (mut rts, payload) = (*rts, Data::raw(payload.cast_mut(), rts.bytes()));
        let is_plain = is_whole_quads(payload)
            && (self.fabric.direct_put()).is_some_and(|it| it.offset_of(payload.address).is_some())
            && self.fabric.address_of(payload.address) == rts.address();
        let (peer, mut channel) = self.channel(to);
        if is_plain
            && let rtr = channel.latest_rtr()
            && rtr.takes(&rts, peer.readiness.after_message)
            && channel.claim(rtr)
            && let Some(fabric) = channel.fabric.direct_put()
        {
            // SAFETY: as the caller promises, and the receiver has given the room and cannot take it back.
            unsafe { fabric.start_put(to, rtr.room(), payload) };
            rts.set(Flag::Put, true);
        }
        rts
    }
}

#[inline(always)]
fn is_whole_quads(data: Data) -> bool {
    (data.address.addr() | data.bytes).is_multiple_of(Quad::BYTES as usize)
}
