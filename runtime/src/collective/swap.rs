//! The step in which two ranks send each other a part of a collective, in the fastest way that the
//! machine has for its size: by the slate, through the queues, by trays or by single copies.

use super::{Reduction, Round};
use crate::{Data, Fabric, Mode, TINY_BYTES};

/// One rank's side of a swap.
#[derive(Clone, Copy)]
pub(super) struct Swap {
    pub partner: u32,
    pub outgoing: Data,
    pub incoming: Data,
    /// A size from which both ranks have worked out those of the two buffers.
    pub agreed_bytes: usize,
}

impl Swap {
    /// A swap of equal parts.
    #[inline(always)]
    pub fn even(outgoing: Data, partner: u32, incoming: Data) -> Self {
        Self {
            partner,
            outgoing,
            incoming,
            agreed_bytes: outgoing.bytes,
        }
    }
}

impl<F: Fabric> Round<'_, F> {
    /// # Safety
    /// The outgoing buffer is readable and the incoming one is writable.
    #[inline]
    pub(super) unsafe fn swap(&mut self, swap: Swap) {
        let Data { address, bytes, .. } = swap.incoming;
        // SAFETY: as the caller promises, and each piece lies within the incoming buffer.
        unsafe {
            self.swap_or(swap, |piece, start| {
                F::copy(piece.address, address.add(start), piece.bytes, bytes)
            });
        }
    }

    /// Combines what the partner sends with the operand of `mine`.
    ///
    /// # Safety
    /// As for [`swap`](Self::swap). The operand and the result are as large as the incoming buffer.
    #[inline(always)]
    pub(super) unsafe fn swap_and_combine(&mut self, swap: Swap, mine: Reduction) {
        let is_lower = self.communicator.rank() < swap.partner;
        // SAFETY: as the caller promises, and each piece lies within the operand.
        unsafe {
            let has_arrived_whole = self.swap_or(swap, |piece, start| {
                let part = mine.part(start, piece.bytes);
                part.combine_in_order(is_lower, part.operand.address, piece.address);
            });
            if has_arrived_whole {
                mine.combine_in_order(is_lower, mine.operand.address, swap.incoming.address);
            }
        }
    }

    /// Fills the incoming buffer and returns true, or lets `take` read each piece from a tray.
    ///
    /// # Safety
    /// As for [`swap`](Self::swap).
    #[inline(always)]
    unsafe fn swap_or(&mut self, swap: Swap, mut take: impl FnMut(Data, usize)) -> bool {
        // SAFETY: as the caller promises.
        unsafe {
            if F::TRAY_BYTES > 0 && swap.agreed_bytes <= TINY_BYTES {
                self.swap_tiny(swap.outgoing, swap.partner, swap.incoming);
            } else if F::TRAY_BYTES > 0 && self.swap_by_trays(swap, &mut take) {
                return false;
            } else {
                self.swap_by_messages(swap.outgoing, swap.partner, swap.incoming);
            }
        }
        true
    }

    /// # Safety
    /// `outgoing` is readable and `incoming` is writable, and both are tiny.
    #[inline(always)]
    pub(super) unsafe fn swap_tiny(&mut self, outgoing: Data, partner: u32, incoming: Data) {
        let (to, from) = (
            self.communicator.to(partner, self.tag).special(),
            self.from(partner),
        );
        let has_slate = self.runtime.fabric.is_at_hand(to.peer) && self.outcome.is_ok();
        // SAFETY: as the caller promises.
        unsafe {
            if !(has_slate && self.runtime.send_with_memo(outgoing, to)) {
                self.send(outgoing, partner);
            }
            if !(has_slate && self.runtime.receive_memo(incoming, from, self.tag)) {
                self.receive(incoming, partner);
            }
        }
    }

    /// # Safety
    /// `outgoing` is readable and `incoming` is writable.
    unsafe fn swap_by_messages(&mut self, outgoing: Data, partner: u32, incoming: Data) {
        let to = self.to(partner);
        // SAFETY: the caller vouches for both buffers, and the send is ended once.
        unsafe {
            if outgoing.bytes <= self.runtime.fabric.limits(to.peer).inline || self.is_abandoned() {
                self.send(outgoing, partner);
                return self.receive(incoming, partner);
            }
            match self.runtime.start_send(outgoing, to, Mode::Standard) {
                Err(error) => self.fail(error),
                Ok(send) => {
                    self.receive(incoming, partner);
                    self.end_send(send);
                }
            }
        }
    }
}
