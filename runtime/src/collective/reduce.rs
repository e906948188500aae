//! Reductions with the predefined operators, which all commute.
//!
//! A reduction goes up a binomial tree, in ⌈log₂ p⌉ steps. Where all ranks compute alike, a
//! reduction for all uses recursive doubling, in as many: partners combine the same operands in the
//! same order, so they get the same bits. Between a PPU and SPEs, whose floats differ, one rank's
//! result is broadcast instead. Long vectors go in segments, which bounds the scratch memory.

use core::mem::MaybeUninit;

use super::Round;
use crate::{Communicator, Data, Error, Fabric, Operator, Quad, Runtime, memory};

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
    fn at(&self, address: *mut u8) -> Data {
        Data {
            address,
            ..self.operand
        }
    }

    /// # Safety
    /// All three have room for the operand.
    unsafe fn combine(&self, left: *const u8, right: *const u8, result: *mut u8) {
        let Data { element, bytes, .. } = self.operand;
        // SAFETY: as the caller promises.
        unsafe {
            self.operator
                .combine(element, left, right, result, bytes / element.size())
        }
    }
}

impl<F: Fabric> Runtime<F> {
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
        let Data { element, bytes, .. } = whole.operand;
        // A segment is as large as a queue's ring, but large enough for DMA to be worth it.
        let elements = (F::GEOMETRY.body_bytes as usize).max(4096) / element.widest_size();
        let segment = bytes.min(elements * element.size());
        let stride = segment.next_multiple_of(size_of::<Quad>());
        let mut small = MaybeUninit::<[Quad; 32]>::uninit();
        let heap = match 2 * stride > size_of_val(&small) {
            true => Some(memory::allocate(2 * stride).ok_or(Error::OutOfMemory)?),
            false => None,
        };
        let incoming = heap.map_or(small.as_mut_ptr().cast(), |block| block.as_ptr());
        let is_uniform = self.fabric.is_uniform();
        let mut round = Round::new(self, communicator);
        let mut start = 0;
        // SAFETY: each segment lies within the caller's buffers, and fits either half of the scratch.
        unsafe {
            while start < bytes && round.outcome.is_ok() {
                let (operand, result) = (
                    whole.operand.part(start, segment),
                    whole.result.wrapping_add(start),
                );
                let part = Reduction {
                    operand,
                    result,
                    ..whole
                };
                match root {
                    None if is_uniform => round.reduce_by_doubling(part, incoming),
                    None => {
                        round.reduce_to(0, part, incoming);
                        round.broadcast(part.at(result), 0);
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
            settle(reduction, partial);
        }
    }

    /// # Safety
    /// The result and `incoming` have room for the operand.
    unsafe fn reduce_by_doubling(&mut self, reduction: Reduction, incoming: *mut u8) {
        let (me, size) = (self.communicator.rank(), self.communicator.size());
        // The ranks beyond a power of two hand their operands to the first ones, and wait.
        let core = 1 << size.ilog2();
        let (mut partial, result) = (reduction.operand.address, reduction.result);
        // SAFETY: as the caller promises.
        unsafe {
            if me >= core {
                self.send(reduction.operand, me - core);
                return self.receive(reduction.at(result), me - core);
            }
            if me + core < size {
                self.receive(reduction.at(incoming), me + core);
                reduction.combine(partial, incoming, result);
                partial = result;
            }
            let mut distance = 1;
            while distance < core {
                let partner = me ^ distance;
                self.exchange(
                    reduction.at(partial),
                    partner,
                    reduction.at(incoming),
                    partner,
                );
                let (left, right) = if me < partner {
                    (partial, incoming)
                } else {
                    (incoming, partial)
                };
                reduction.combine(left, right, result);
                (partial, distance) = (result, 2 * distance);
            }
            settle(reduction, partial);
            if me + core < size {
                self.send(reduction.at(result), me + core);
            }
        }
    }
}

/// Makes `partial` the result, for a rank that has combined nothing.
///
/// # Safety
/// Both have room for the operand.
unsafe fn settle(reduction: Reduction, partial: *const u8) {
    if partial != reduction.result {
        // SAFETY: as the caller promises.
        unsafe { reduction.result.copy_from(partial, reduction.operand.bytes) };
    }
}
