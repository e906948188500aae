//! How far the stack has grown, and whether it has outgrown its room.
//!
//! By the ABI, word 1 of the stack pointer is the space that is left above the heap, and a new
//! frame takes the same amount from both words. A program that does not keep that word can still
//! be seen to enter its own code and data.

use moc_isa::LOCAL_STORE_SIZE;

use super::quad::Quad;
use crate::{LsAddr, StackOverflow};

/// A function may use this much below the stack pointer.
const RED_ZONE: u32 = 2000;

/// What is known of an SPU's stack. Addresses are signed here, as a large frame can pass zero.
#[derive(Clone, Copy)]
pub struct Stack {
    low: i32,
    /// If overflow is a fault, the end of the program.
    program_end: Option<i32>,
}

fn pointer_and_room(register: &Quad) -> (i32, i32) {
    (register.lane(0), register.lane(1))
}

impl Stack {
    pub const UNUSED: Stack = Stack {
        low: LOCAL_STORE_SIZE as i32,
        program_end: None,
    };

    /// For translated code, which lets the pointer move by itself while it stays at or above the
    /// word at this offset and has room left.
    #[cfg(target_arch = "x86_64")]
    pub const LOW_OFFSET: usize = std::mem::offset_of!(Stack, low);

    pub fn guard(&mut self, program_end: LsAddr) {
        self.program_end = Some(program_end.0 as i32);
    }

    /// The lowest address that it has reached.
    pub fn low(&self) -> u32 {
        self.low.max(0) as u32
    }

    /// Takes note of the first store to a quadword, which may be in a frame that has no pointer.
    pub fn note_store(&mut self, register: &Quad, address: u32) {
        if register.preferred().wrapping_sub(address) <= RED_ZONE {
            self.low = self.low.min(address as i32);
        }
    }

    /// Takes note that the stack pointer moves, if it may.
    #[inline(always)]
    pub fn admit(&mut self, old: &Quad, new: &Quad) -> Result<(), StackOverflow> {
        let (pointer, room) = pointer_and_room(new);
        if pointer < self.low || room < 0 {
            self.grow(old, *new)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn grow(&mut self, old: &Quad, new: Quad) -> Result<(), StackOverflow> {
        let ((old_pointer, old_room), (pointer, room)) =
            (pointer_and_room(old), pointer_and_room(&new));
        let is_new_frame = pointer < old_pointer
            && old_pointer.wrapping_sub(pointer) == old_room.wrapping_sub(room);
        if let Some(end) = self
            .program_end
            .filter(|&end| is_new_frame && old_pointer >= end)
        {
            let heap_end = if old_room > 0 {
                old_pointer - old_room
            } else {
                end
            };
            let boundary = heap_end.max(end);
            if pointer < boundary {
                let (excess, into_heap) = (boundary.abs_diff(pointer), heap_end > end + 16);
                return Err(StackOverflow {
                    boundary: LsAddr(boundary as u32),
                    excess,
                    into_heap,
                });
            }
        }
        self.low = self.low.min(pointer);
        Ok(())
    }
}
