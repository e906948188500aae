//! Who has a pair's staging buffers. Collectives use them, and say what they put in.

use crate::fabric::capability::StagingPair;
use crate::p2p::{Backend, Endpoint};
use crate::types::Rank;

/// What a rank keeps about the staging buffers that it shares with another.
#[derive(Clone, Copy, Default)]
pub struct StagingState {
    /// Whether a thread of this rank has them.
    pub is_taken: bool,
    /// Whether they have changed hands an odd number of times.
    pub is_crossed: bool,
}

/// A pair's buffers, and their state before they were claimed.
pub type StagingClaim = (StagingPair, StagingState);

impl<F: Backend> Endpoint<F> {
    /// Marks the buffers that this rank shares with a peer as taken, if there are any.
    pub(in crate::p2p) fn claim_staging(&mut self, peer: Rank) -> Option<StagingClaim> {
        // Only messages say what type they have.
        (!self.fabric.is_checked()).then_some(())?;
        let pair = self.fabric.staging_buffers()?.staging_pair(peer)?;
        let before = self.peer(peer).staging;
        self.peer(peer).staging.is_taken = true;
        Some((pair, before))
    }

    /// Gives back buffers that were not taken when they were claimed.
    pub(in crate::p2p) fn release_staging(&mut self, peer: Rank, is_crossed: bool) {
        self.peer(peer).staging = StagingState {
            is_taken: false,
            is_crossed,
        };
    }

    /// Copies part of a block of `whole` bytes.
    ///
    /// # Safety
    /// As for [`core::ptr::copy_nonoverlapping`].
    #[inline(always)]
    pub(in crate::p2p) unsafe fn copy(
        &mut self,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
        whole: usize,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            match self.fabric.staging_buffers() {
                Some(staging) => staging.copy(from, to, bytes, whole),
                None => to.copy_from_nonoverlapping(from, bytes),
            }
        }
    }
}
