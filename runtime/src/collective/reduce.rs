//! Reductions with the predefined operators, which all commute.
//!
//! A reduction goes up a binomial tree, in ⌈log₂ p⌉ steps. One for all ranks does so too between a
//! PPU and SPEs, whose floats differ, and then broadcasts the one result; elsewhere it is done by
//! [`super::all_reduce`]. Long vectors go in segments, which bounds the scratch memory.

use core::mem::MaybeUninit;

use super::Round;
use crate::{Communicator, Data, Error, Fabric, Operator, Quad, Runtime, memory};

/// Up to this size, the number of steps matters more than the bytes that they move.
pub(super) const SHORT_BYTES: usize = 2048;

/// What a reduction combines, and how.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// This rank's contribution. It may be at the same address as the result.
    pub operand: Data,
    /// Room for as many bytes as the operand has, on the ranks that get the result.
    pub result: *mut u8,
    pub operator: Operator,
}

impl Reduction {
    /// The operand's shape, elsewhere.
    #[inline(always)]
    pub(super) fn at(&self, address: *mut u8) -> Data {
        Data {
            address,
            ..self.operand
        }
    }

    /// # Safety
    /// All three have room for the operand.
    #[inline(always)]
    pub(super) unsafe fn combine(&self, left: *const u8, right: *const u8, result: *mut u8) {
        let Data { element, bytes, .. } = self.operand;
        // SAFETY: as the caller promises.
        unsafe {
            self.operator
                .combine(element, left, right, result, bytes / element.size())
        }
    }

    /// Up to `bytes` bytes of it, from `start` on.
    #[inline(always)]
    pub(super) fn part(&self, start: usize, bytes: usize) -> Self {
        Self {
            operand: self.operand.part(start, bytes),
            result: self.result.wrapping_add(start),
            ..*self
        }
    }

    /// Combines this rank's values and another's into the result, the lower rank's on the left.
    ///
    /// # Safety
    /// All three have room for the operand.
    #[inline(always)]
    pub(super) unsafe fn combine_in_order(
        &self,
        is_lower: bool,
        mine: *const u8,
        theirs: *const u8,
    ) {
        let (left, right) = if is_lower {
            (mine, theirs)
        } else {
            (theirs, mine)
        };
        // SAFETY: as the caller promises.
        unsafe { self.combine(left, right, self.result) }
    }

    /// Makes `partial` the result, if it is not yet.
    ///
    /// # Safety
    /// Both have room for the operand.
    #[inline(always)]
    pub(super) unsafe fn settle(&self, partial: *const u8) {
        if partial != self.result {
            // SAFETY: as the caller promises.
            unsafe {
                self.result
                    .copy_from_nonoverlapping(partial, self.operand.bytes)
            };
        }
    }
}

/// The `body_bytes` of a Cell's geometry.
const SPE_BODY_BYTES: u32 = 512;

impl<F: Fabric> Runtime<F> {
    /// A segment stays in a core's own cache or, if the job has SPEs, takes little of a local store.
    #[inline(always)]
    fn segment_bytes(&self) -> usize {
        8 * match self.fabric.is_uniform() {
            true => F::GEOMETRY.body_bytes,
            false => SPE_BODY_BYTES,
        } as usize
    }

    /// Combines all members' operands into the result of `root`, or of every member.
    ///
    /// # Safety
    /// The operand is readable, and the result is writable where it is wanted.
    pub unsafe fn reduce(
        &mut self,
        communicator: &Communicator,
        whole: Reduction,
        root: Option<u32>,
    ) -> Result<(), Error> {
        let mut round = Round::new(self, communicator);
        // SAFETY: as the caller promises.
        if root.is_none() && round.has_board() && unsafe { round.reduce_on_board(whole) } {
            return round.outcome;
        }
        let tag = round.tag;
        let Data { element, bytes, .. } = whole.operand;
        let segment = if bytes <= SHORT_BYTES && self.fabric.is_uniform() {
            bytes
        } else {
            bytes.min(self.segment_bytes() / element.widest_size() * element.size())
        };
        let stride = segment.next_multiple_of(size_of::<Quad>());
        let mut small = MaybeUninit::<[Quad; 32]>::uninit();
        let heap = match 2 * stride > size_of_val(&small) {
            true => Some(memory::allocate(2 * stride).ok_or(Error::OutOfMemory)?),
            false => None,
        };
        let incoming = heap.map_or(small.as_mut_ptr().cast(), |block| block.as_ptr());
        let is_uniform = self.fabric.is_uniform();
        let tree = self.fabric.tree(communicator, root.unwrap_or(0));
        let mut round = Round {
            tag,
            ..Round::new(self, communicator)
        };
        let mut start = 0;
        // SAFETY: each segment lies within the caller's buffers, and fits either half of the scratch.
        unsafe {
            // Even an empty vector takes a round, so that ranks which disagree about that find out.
            loop {
                let part = whole.part(start, segment);
                // An SPE has no room for the code of a second algorithm.
                let is_long = F::LOCAL_BUDGET.is_none() && part.operand.bytes > SHORT_BYTES;
                match root {
                    _ if let Some(tree) = &tree => {
                        let result = match root.is_none_or(|it| it == communicator.rank()) {
                            true => part.result,
                            false => incoming.add(stride),
                        };
                        let part = Reduction { result, ..part };
                        round.reduce_along(tree, part, incoming, root.is_none());
                    }
                    None if round.is_crowded() && !is_long => round.reduce_through_first(part),
                    None if is_uniform => round.reduce_in_pairs(part, incoming, is_long),
                    None => {
                        round.reduce_to(0, part, incoming);
                        round.broadcast(part.at(part.result), 0);
                    }
                    Some(root) if root == communicator.rank() => {
                        round.reduce_to(root, part, incoming)
                    }
                    Some(root) => {
                        let result = incoming.add(stride);
                        round.reduce_to(root, Reduction { result, ..part }, incoming);
                    }
                }
                start += segment;
                if start >= bytes || !matches!(round.outcome, Ok(()) | Err(Error::Overflow)) {
                    break;
                }
            }
            if let Some(block) = heap {
                memory::free(block, 2 * stride);
            }
        }
        round.outcome
    }
}

impl<F: Fabric> Round<'_, F> {
    /// # Safety
    /// On every rank, the result and `incoming` have room for the operand.
    unsafe fn reduce_to(&mut self, root: u32, reduction: Reduction, incoming: *mut u8) {
        let size = self.communicator.size();
        let place = self.after(self.communicator.rank(), size - root);
        let (mut partial, mut distance) = (reduction.operand.address, 1);
        // SAFETY: as the caller promises.
        unsafe {
            while distance < size {
                if place & distance != 0 {
                    return self.send(reduction.at(partial), self.after(root, place - distance));
                }
                if place + distance < size {
                    self.receive(reduction.at(incoming), self.after(root, place + distance));
                    reduction.combine(partial, incoming, reduction.result);
                    partial = reduction.result;
                }
                distance *= 2;
            }
            reduction.settle(partial);
        }
    }
}
