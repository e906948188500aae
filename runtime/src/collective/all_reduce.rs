//! Reductions whose result every rank gets, where all ranks compute alike.
//!
//! | Algorithm | For | Steps | Sent by a rank |
//! |---|---|---|---|
//! | recursive doubling | short vectors | log₂ p | n log₂ p |
//! | recursive halving, then doubling | long ones | 2 log₂ p | 2 n |
//! | through the first rank | short ones, with more ranks than cores | 2 | n, or n p by the first |
//! | on the [board](super::board) | tiny ones, likewise | 1 | n |
//!
//! All of them combine the same operands in the same order, so they give the same bits: the ranks
//! beyond a power of two are folded into the first ones, and then neighbours pair up.

use super::swap::Swap;
use super::{Reduction, Round};
use crate::{Fabric, memory};

impl<F: Fabric> Round<'_, F> {
    /// # Safety
    /// The result and `incoming` have room for the operand.
    #[inline]
    pub(super) unsafe fn reduce_in_pairs(
        &mut self,
        whole: Reduction,
        incoming: *mut u8,
        halves: bool,
    ) {
        let (me, size) = (self.communicator.rank(), self.communicator.size());
        let core = 1 << size.ilog2();
        let (mut partial, result) = (whole.operand.address, whole.result);
        // SAFETY: as the caller promises.
        unsafe {
            if me >= core {
                self.send(whole.operand, me - core);
                return self.receive(whole.at(result), me - core);
            }
            if me + core < size {
                self.receive(whole.at(incoming), me + core);
                whole.combine(partial, incoming, result);
                partial = result;
            }
            let rest = Reduction {
                operand: whole.at(partial),
                ..whole
            };
            match halves {
                true => self.halve(rest, incoming, 1, core),
                false => self.double(rest, incoming, core),
            }
            if me + core < size {
                self.send(whole.at(result), me + core);
            }
        }
    }

    /// Each step exchanges the whole vector, and both partners combine it.
    #[inline]
    unsafe fn double(&mut self, whole: Reduction, incoming: *mut u8, ranks: u32) {
        let (me, mut partial, mut distance) = (self.communicator.rank(), whole.operand.address, 1);
        // SAFETY: as the caller promises.
        unsafe {
            while distance < ranks {
                let partner = me ^ distance;
                let operand = whole.at(partial);
                let mine = Reduction { operand, ..whole };
                self.swap_and_combine(Swap::even(operand, partner, whole.at(incoming)), mine);
                (partial, distance) = (whole.result, 2 * distance);
            }
            whole.settle(partial);
        }
    }

    /// Partners swap halves and combine one each, finish those with the ranks further away, and
    /// swap the results.
    unsafe fn halve(&mut self, whole: Reduction, incoming: *mut u8, distance: u32, ranks: u32) {
        let (me, size) = (self.communicator.rank(), whole.operand.element.size());
        let (partner, middle) = (me ^ distance, whole.operand.bytes / size / 2 * size);
        let (lower, upper) = (whole.part(0, middle), whole.part(middle, usize::MAX));
        let (mine, theirs) = if me < partner {
            (lower, upper)
        } else {
            (upper, lower)
        };
        // SAFETY: both halves lie within the whole.
        unsafe {
            if distance == ranks {
                return whole.settle(whole.operand.address);
            }
            let swap = |outgoing, incoming| Swap {
                partner,
                outgoing,
                incoming,
                agreed_bytes: whole.operand.bytes,
            };
            self.swap_and_combine(swap(theirs.operand, mine.at(incoming)), mine);
            let combined = mine.at(mine.result);
            self.halve(
                Reduction {
                    operand: combined,
                    ..mine
                },
                incoming,
                2 * distance,
                ranks,
            );
            self.swap(swap(combined, theirs.at(theirs.result)));
        }
    }

    /// Every rank then needs a core only once, instead of once in each step.
    ///
    /// # Safety
    /// The result has room for the operand.
    pub(super) unsafe fn reduce_through_first(&mut self, whole: Reduction) {
        let (size, bytes) = (self.communicator.size(), whole.operand.bytes);
        // SAFETY: the caller vouches for the buffers, and the block has room for each rank's operand.
        unsafe {
            if self.communicator.rank() != 0 {
                self.send(whole.operand, 0);
                return self.receive(whole.at(whole.result), 0);
            }
            let Some(block) = memory::allocate(size as usize * bytes) else {
                return self.fail(crate::Error::OutOfMemory);
            };
            let of = |member: u32| block.as_ptr().add(member as usize * bytes);
            of(0).copy_from_nonoverlapping(whole.operand.address, bytes);
            (1..size).for_each(|member| self.receive(whole.at(of(member)), member));
            self.fold_all(whole, block.as_ptr(), bytes);
            memory::free(block, size as usize * bytes);
            (1..size).for_each(|member| self.send(whole.at(whole.result), member));
        }
    }

    /// Combines every member's operand into the result, and spoils them.
    ///
    /// # Safety
    /// The operands lie `stride` apart from `first` on, and the result has room for one.
    pub(super) unsafe fn fold_all(&self, whole: Reduction, first: *mut u8, stride: usize) {
        let size = self.communicator.size();
        // SAFETY: as the caller promises.
        unsafe {
            let of = |member: u32| first.add(member as usize * stride);
            let fold = |into, other| whole.combine(of(into), of(other), of(into));
            let core = 1 << size.ilog2();
            (core..size).for_each(|member| fold(member - core, member));
            for distance in (0..size.ilog2()).map(|step| 1 << step) {
                (0..core)
                    .step_by(2 * distance as usize)
                    .for_each(|left| fold(left, left + distance));
            }
            whole.settle(first);
        }
    }
}
