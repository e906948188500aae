//! Noticing a stack that outgrows its room.
//!
//! By the ABI, word 1 of the stack pointer is the space that is left above the heap, and a new
//! frame takes the same amount from both words. A program that does not keep that word can still
//! be seen to enter its own code and data.

use crate::spu::Spu;
use crate::spu::quad::Quad;
use crate::spu::slot::RegIndex;
use crate::{Fault, LsAddr};

/// Watches the stack pointer.
#[derive(Default)]
pub struct StackGuard {
    pub program_end: LsAddr,
    last: Quad,
}

impl StackGuard {
    #[inline(always)]
    pub fn check(&mut self, spu: &Spu) -> Option<Fault> {
        let now = spu.registers[RegIndex::STACK];
        if now == self.last {
            None
        } else {
            self.moved(now)
        }
    }

    fn moved(&mut self, now: Quad) -> Option<Fault> {
        let words = |register: Quad| [0, 1].map(|word| register.lane::<i32>(word));
        let ([old_pointer, old_room], [pointer, room]) =
            (words(std::mem::replace(&mut self.last, now)), words(now));
        let is_new_frame = pointer < old_pointer
            && old_pointer.wrapping_sub(pointer) == old_room.wrapping_sub(room);
        let end = self.program_end.0 as i32;
        let overflow = |excess, victim| {
            Some(Fault::StackOverflow {
                pointer: LsAddr(pointer.max(0) as u32),
                excess,
                victim,
            })
        };
        if is_new_frame && pointer < end && old_pointer >= end {
            overflow(end.abs_diff(pointer), "the program's code and data")
        } else if is_new_frame && room < 0 && old_room > 0 {
            overflow(room.unsigned_abs(), "the heap")
        } else {
            None
        }
    }
}
