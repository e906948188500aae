//! The step in which two ranks send each other a part of a collective, in the fastest way that the
//! machine has for its size: by the slate, through the queues, by trays or by single copies.

use super::{Reduction, Round};
use crate::{Data, Fabric, Mode, TINY_BYTES};

impl<F: Fabric> Round<'_, F> {
    /// `whole` is a size from which both ranks work out those of the two buffers.
    ///
    /// # Safety
    /// `outgoing` is readable and `incoming` is writable.
    #[inline]
    pub(super) unsafe fn swap(
        &mut self,
        outgoing: Data,
        partner: u32,
        incoming: Data,
        whole: usize,
    ) {
        // SAFETY: as the caller promises, and each piece lies within `incoming`.
        unsafe {
            if F::TRAY_BYTES > 0 && whole <= TINY_BYTES {
                return self.swap_tiny(outgoing, partner, incoming);
            }
            #[cfg(not(spu))]
            if self.swap_by_trays(
                outgoing,
                partner,
                (incoming.bytes, whole),
                &mut |piece, start| {
                    F::copy(
                        piece.address,
                        incoming.address.add(start),
                        piece.bytes,
                        incoming.bytes,
                    )
                },
            ) {
                return;
            }
            self.swap_by_messages(outgoing, partner, incoming);
        }
    }

    /// Sends `outgoing`, and combines what the partner sends with the operand of `mine`.
    ///
    /// # Safety
    /// `outgoing` is readable. The result and `incoming` have room for the operand.
    #[inline(always)]
    pub(super) unsafe fn swap_and_combine(
        &mut self,
        outgoing: Data,
        partner: u32,
        (mine, whole): (Reduction, usize),
        incoming: *mut u8,
    ) {
        let is_lower = self.communicator.rank() < partner;
        // SAFETY: as the caller promises, and each piece lies within the operand.
        unsafe {
            if F::TRAY_BYTES > 0 && whole <= TINY_BYTES {
                self.swap_tiny(outgoing, partner, mine.at(incoming));
            } else {
                #[cfg(not(spu))]
                if self.swap_by_trays(
                    outgoing,
                    partner,
                    (mine.operand.bytes, whole),
                    &mut |piece, start| {
                        let part = mine.part(start, piece.bytes);
                        part.combine_in_order(is_lower, part.operand.address, piece.address);
                    },
                ) {
                    return;
                }
                self.swap_by_messages(outgoing, partner, mine.at(incoming));
            }
            mine.combine_in_order(is_lower, mine.operand.address, incoming);
        }
    }

    /// # Safety
    /// `outgoing` is readable and `incoming` is writable, and both are tiny.
    #[inline(always)]
    pub(super) unsafe fn swap_tiny(&mut self, outgoing: Data, partner: u32, incoming: Data) {
        let to = self.communicator.to(partner, self.tag).special();
        let has_slate = self.runtime.fabric.is_at_hand(to.peer) && self.outcome.is_ok();
        // SAFETY: as the caller promises.
        unsafe {
            if !(has_slate && self.runtime.send_with_memo(outgoing, to)) {
                self.send(outgoing, partner);
            }
            if !(has_slate
                && self
                    .runtime
                    .receive_memo(incoming, self.from(partner), self.tag))
            {
                self.receive(incoming, partner);
            }
        }
    }

    /// # Safety
    /// `outgoing` is readable and `incoming` is writable.
    unsafe fn swap_by_messages(&mut self, outgoing: Data, partner: u32, incoming: Data) {
        let limit = self.runtime.fabric.limits(self.communicator.peer(partner));
        // SAFETY: the caller vouches for both buffers, and the send is done before it is finished.
        unsafe {
            if outgoing.bytes <= limit.inline {
                self.send(outgoing, partner);
                return self.receive(incoming, partner);
            }
            match self
                .runtime
                .start_send(outgoing, self.to(partner), Mode::Standard)
            {
                Err(error) => self.fail(error),
                Ok(send) => {
                    self.receive(incoming, partner);
                    self.runtime.wait(send);
                    self.runtime.finish(send);
                }
            }
        }
    }
}
