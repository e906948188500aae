//! Swapping long payloads between two ranks that share coherent memory.
//!
//! Each fills a tray, and then they change trays: each empties the one that it has got, and fills
//! it again. A cache line then crosses between the cores once for each use. Through a queue it
//! crosses twice, and a single copy by the kernel costs more than both of these.
//!
//! An empty message each way hands the trays over. Before the first, the ranks announce their
//! sizes, which also shows that neither still reads a tray of the last swap.

use super::Round;
use super::swap::Swap;
use crate::communicator::Label;
use crate::trace::Step;
use crate::{Data, Error, Fabric, Mode};

/// Up to this size, the queue is quicker than an announcement and the trays.
const TRAYS_BEYOND: usize = 4096;

/// What a rank keeps about the trays that it shares with another.
#[derive(Default)]
pub(crate) struct TrayState {
    /// Whether a thread of this rank has them.
    is_taken: bool,
    /// Whether they have changed hands an odd number of times.
    is_crossed: bool,
}

/// An announcement is a size, and these flags.
const IS_TAKEN: u64 = 1 << 63;
const IS_CROSSED: u64 = 1 << 62;

impl<F: Fabric> Round<'_, F> {
    /// Lets `take` read each piece of the partner's payload, with its place in that. Returns false
    /// if the trays do not suit or are taken, so that the swap is still to be done. One that has
    /// failed is not.
    ///
    /// # Safety
    /// The outgoing buffer is readable.
    pub(super) unsafe fn swap_by_trays(
        &mut self,
        swap: Swap,
        take: &mut dyn FnMut(Data, usize),
    ) -> bool {
        let (
            Swap {
                partner, outgoing, ..
            },
            bytes,
        ) = (swap, swap.incoming.bytes);
        let (peer, longest) = (self.communicator.peer(partner), outgoing.bytes.max(bytes));
        let fabric = &self.runtime.fabric;
        // Only messages say what type they have.
        if longest <= TRAYS_BEYOND || !fabric.is_at_hand(peer) || fabric.is_checked() {
            return false;
        }
        let is_lower = self.runtime.fabric.rank() < peer;
        let state = &mut self.runtime.peer(peer).trays;
        let was_taken = core::mem::replace(&mut state.is_taken, true);
        let flags = (u64::from(was_taken) * IS_TAKEN) | (u64::from(state.is_crossed) * IS_CROSSED);
        // SAFETY: as the caller promises.
        let theirs = unsafe { self.announce(swap, flags) };
        let is_declined = theirs.is_some_and(|theirs| (flags | theirs) & IS_TAKEN != 0);
        if let Some(theirs) = theirs.filter(|_| !is_declined) {
            (self.runtime.fabric).trace(Step::Handed(peer, outgoing.bytes));
            // Each starts with the tray that is in its cache, by the lower rank's account.
            let mut is_crossed = if is_lower { flags } else { theirs } & IS_CROSSED != 0;
            let trays = self.runtime.fabric.trays(peer);
            let own = |is_crossed: bool| trays[usize::from(is_lower ^ is_crossed)];
            for start in (0..longest).step_by(F::TRAY_BYTES) {
                let piece = outgoing.part(start.min(outgoing.bytes), F::TRAY_BYTES);
                // SAFETY: the piece fits the tray, which is this rank's until the empty message.
                unsafe {
                    F::copy(piece.address, own(is_crossed), piece.bytes, F::TRAY_BYTES);
                    self.swap_tiny(Data::EMPTY, partner, Data::EMPTY);
                }
                if self.is_abandoned() {
                    break;
                }
                is_crossed = !is_crossed;
                let tray = Data::raw(own(is_crossed), F::TRAY_BYTES);
                take(tray.part(0, bytes.saturating_sub(start)), start.min(bytes));
            }
            self.runtime.peer(peer).trays.is_crossed = is_crossed;
        }
        if !was_taken {
            self.runtime.peer(peer).trays.is_taken = false;
        }
        !is_declined
    }

    /// Swaps sizes and flags, and returns the partner's flags unless the two disagree.
    ///
    /// # Safety
    /// The outgoing buffer is readable.
    unsafe fn announce(&mut self, swap: Swap, flags: u64) -> Option<u64> {
        let Swap {
            partner,
            agreed_bytes: expected,
            ..
        } = swap;
        if self.is_abandoned() {
            return None;
        }
        let (mut ours, mut theirs) = (expected as u64 | flags, 0_u64);
        let word = |word: &mut u64| Data::raw(core::ptr::from_mut(word).cast(), size_of::<u64>());
        let (tag, from) = (self.tag | Label::ANNOUNCEMENT, self.from(partner));
        let to = self.communicator.to(partner, tag).special();
        // SAFETY: both words are tiny, and the caller vouches for the buffer.
        unsafe {
            if !self.runtime.send_with_memo(word(&mut ours), to)
                && let Err(error) = self.runtime.send(word(&mut ours), to, Mode::Standard)
            {
                self.fail(error);
            }
            if !self.runtime.receive_memo(word(&mut theirs), from, tag) {
                let status = self.runtime.receive(word(&mut theirs), from);
                if status.tag != tag {
                    // The partner is in another collective, or has sent a short payload. It then
                    // passes over the announcement, and finds this payload too long.
                    self.report(partner, swap.incoming.bytes, status);
                    self.send(swap.outgoing, partner);
                    return None;
                }
            }
        }
        let (bytes, peer) = ((theirs & !(IS_TAKEN | IS_CROSSED)) as usize, from.peer);
        if bytes != expected {
            self.fail(Error::SizeMismatch {
                peer,
                bytes,
                expected,
            });
            return None;
        }
        Some(theirs)
    }
}
