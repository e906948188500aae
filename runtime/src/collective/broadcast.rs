//! Broadcast down a binomial tree: ⌈log₂ p⌉ steps of the whole payload.

use super::Round;
use crate::{Communicator, Data, Error, Fabric, Runtime};

impl<F: Fabric> Runtime<F> {
    /// Copies the root's `data` into every other member's.
    ///
    /// # Safety
    /// `data` is readable, and but at the root writable.
    pub unsafe fn broadcast(
        &mut self,
        communicator: &Communicator,
        data: Data,
        root: u32,
    ) -> Result<(), Error> {
        let mut round = Round::new(self, communicator);
        // SAFETY: as the caller promises.
        unsafe {
            match &round.runtime.fabric.tree(communicator, root) {
                Some(tree) => round.broadcast_along(tree, data),
                None => round.broadcast(data, root),
            }
        }
        round.outcome
    }
}

impl<F: Fabric> Round<'_, F> {
    /// # Safety
    /// `data` is readable, and but at the root writable.
    pub(super) unsafe fn broadcast(&mut self, data: Data, root: u32) {
        let size = self.communicator.size();
        let place = self.after(self.communicator.rank(), size - root);
        // The subtree of a place spans as many places as its lowest set bit says.
        let mut span = 1 << (place | size.next_power_of_two()).trailing_zeros();
        // SAFETY: as the caller promises.
        unsafe {
            if place != 0 {
                self.receive(data, self.after(root, place - span));
            }
            while span > 1 {
                span /= 2;
                if place + span < size {
                    self.send(data, self.after(root, place + span));
                }
            }
        }
    }
}
