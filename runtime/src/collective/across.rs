//! Barrier, broadcast and reductions on several hosts: up and down a [`Tree`], so that each host is
//! left once and entered once.

use super::{Reduction, Round};
use crate::{Data, Fabric, Tree};

impl<F: Fabric> Round<'_, F> {
    #[cold]
    pub(super) fn barrier_along(&mut self, tree: &Tree) {
        // SAFETY: nothing is read or written.
        unsafe {
            for &child in tree.children() {
                self.receive(Data::EMPTY, child);
            }
            self.send_up(tree, Data::EMPTY);
            self.broadcast_along(tree, Data::EMPTY);
        }
    }

    /// # Safety
    /// `data` is readable, and but at the root writable.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn broadcast_along(&mut self, tree: &Tree, data: Data) {
        // SAFETY: as the caller promises.
        unsafe {
            if tree.parent != self.communicator.rank() {
                self.receive(data, tree.parent);
            }
            for &child in tree.children().iter().rev() {
                self.send(data, child);
            }
        }
    }

    /// Leaves the total in the result of the tree's root, or of every member if `is_for_all`.
    ///
    /// # Safety
    /// On every rank, the result and `incoming` have room for the operand.
    #[cold]
    pub(super) unsafe fn reduce_along(
        &mut self,
        tree: &Tree,
        part: Reduction,
        incoming: *mut u8,
        is_for_all: bool,
    ) {
        let mut partial = part.operand.address;
        // SAFETY: as the caller promises. A root has a child, so its total is in its result.
        unsafe {
            for &child in tree.children() {
                self.receive(part.at(incoming), child);
                part.combine(partial, incoming, part.result);
                partial = part.result;
            }
            self.send_up(tree, part.at(partial));
            if is_for_all {
                self.broadcast_along(tree, part.at(part.result));
            }
        }
    }

    /// # Safety
    /// `data` is readable.
    #[inline(always)]
    unsafe fn send_up(&mut self, tree: &Tree, data: Data) {
        if tree.parent != self.communicator.rank() {
            // SAFETY: as the caller promises.
            unsafe { self.send(data, tree.parent) };
        }
    }
}
