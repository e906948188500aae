//! The heap, for `malloc` and for Rust. It grows from the program's end towards the stack, and
//! shrinks again when its last block is freed.
//!
//! Each block starts with a quadword that holds its size and its lower neighbour's, so freeing
//! merges in constant time. Free blocks are also on a list, searched first fit. No two of them
//! touch, and none touches the empty block that ends the heap. No block shares a quadword with
//! another, so any may be the target of a DMA.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "all of it rests on the invariants stated above"
)]

use core::alloc::{GlobalAlloc, Layout};
use core::hint::cold_path;
use core::ptr::null_mut;

use moc_spe_abi::assist::Fatal;

use crate::{assist, far};

/// The size of a header, the unit of all sizes, and the least alignment.
pub const GRAIN: usize = 16;
/// What the heap leaves of the stack, so that a program that has taken all can still print.
const STACK_RESERVE: usize = 4096;
/// The heap takes room from the stack in steps of this size, since that visits every frame.
const STEP: usize = 512;
/// No larger request can succeed, and no sum of two smaller ones overflows.
const LARGEST_REQUEST: usize = 1 << 18;
/// In the large model, Rust's objects up to this size stay local while the stack has this much left.
const LARGEST_LOCAL_OBJECT: usize = 512;
const LARGE_STACK_RESERVE: isize = 28 * 1024;
/// Stands for the links of a block that is in use. It is no address, and unlikely as data.
pub(crate) const IN_USE: *mut Block = core::ptr::without_provenance_mut(0xa110_c8ed);

#[repr(C, align(16))]
pub(crate) struct Block {
    /// Bytes, with this header.
    pub size: usize,
    /// The size of the block below, or zero for the first.
    pub size_below: usize,
    /// The next free block, null, or [`IN_USE`].
    pub next: *mut Block,
    pub previous: *mut Block,
}

/// The first free block, or null.
static mut FREE: *mut Block = null_mut();
/// The empty block that ends the heap, or null before the first allocation.
static mut END: *mut Block = null_mut();

/// The size of Rust's last request if that was refused. The trap that follows has no arguments,
/// so the host looks here.
#[unsafe(export_name = "__moc_refused")]
static mut REFUSED: usize = 0;

unsafe extern "C" {
    static mut _end: Block;
    safe fn __moc_stack_room() -> isize;
    fn __moc_take_stack_room(bytes: isize);
}

pub(crate) unsafe fn above(block: *mut Block) -> *mut Block {
    block.byte_add((*block).size)
}

pub(crate) unsafe fn is_free(block: *mut Block) -> bool {
    (*block).next != IN_USE
}

/// Changes a block's size, in its own header and in its new upper neighbour's.
pub(crate) unsafe fn set_size(block: *mut Block, size: usize) {
    (*block).size = size;
    (*above(block)).size_below = size;
}

/// Takes a block off the free list.
#[inline(never)]
unsafe fn claim(block: *mut Block) {
    let Block { next, previous, .. } = *block;
    *(if previous.is_null() {
        &raw mut FREE
    } else {
        &raw mut (*previous).next
    }) = next;
    if !next.is_null() {
        (*next).previous = previous;
    }
    (*block).next = IN_USE;
}

/// Writes the header of a block that is in use.
pub(crate) unsafe fn create(block: *mut Block, size: usize, size_below: usize) {
    block.write(Block {
        size,
        size_below,
        next: IN_USE,
        previous: null_mut(),
    });
}

/// The first address that the stack may use, if the heap ends with the header at `end`.
fn boundary(end: *mut Block) -> isize {
    ((end.addr() | (STEP - 1)) + 1).cast_signed()
}

/// Makes `last` the last block, of `size` bytes, if that leaves the stack its reserve.
#[inline(always)]
unsafe fn extend(last: *mut Block, size: usize) -> bool {
    let end = last.wrapping_byte_add(size);
    let more = boundary(end) - boundary(END);
    if more != 0 {
        cold_path();
        if __moc_stack_room() < more + STACK_RESERVE.cast_signed() {
            return false;
        }
        __moc_take_stack_room(more);
    }
    (*last).size = size;
    create(end, 0, size);
    END = end;
    true
}

/// Frees a block, and merges it with its free neighbours.
#[inline(never)]
unsafe fn release(mut block: *mut Block) {
    let (upper, lower) = (above(block), block.byte_sub((*block).size_below));
    let mut size = (*block).size;
    if is_free(upper) {
        claim(upper);
        size += (*upper).size;
    }
    if is_free(lower) {
        claim(lower);
        size += (*lower).size;
        // A stale header must not pass for a live one.
        (*block).next = null_mut();
        block = lower;
    }
    if upper == END {
        (*block).size = 0;
        END = block;
        if boundary(block) != boundary(upper) {
            cold_path();
            __moc_take_stack_room(boundary(block) - boundary(upper));
        }
        return;
    }
    set_size(block, size);
    ((*block).next, (*block).previous) = (FREE, null_mut());
    if !FREE.is_null() {
        (*FREE).previous = block;
    }
    FREE = block;
}

/// Cuts a block that is in use after `size` bytes, and returns the upper part, also in use.
#[inline(never)]
pub(crate) unsafe fn split(block: *mut Block, size: usize) -> *mut Block {
    let (upper, rest) = (block.byte_add(size), (*block).size - size);
    (*block).size = size;
    create(upper, rest, size);
    set_size(upper, rest);
    upper
}

/// Frees all but the first `size` bytes of a block.
#[inline(always)]
unsafe fn trim(block: *mut Block, size: usize) {
    if (*block).size > size {
        release(split(block, size));
    }
}

/// A block of at least `size` bytes, or null.
unsafe fn find(size: usize) -> *mut Block {
    let mut block = FREE;
    while !block.is_null() {
        if (*block).size >= size {
            claim(block);
            return block;
        }
        block = (*block).next;
    }
    if END.is_null() {
        cold_path();
        // The heap lies beyond the object that the linker's symbol seems to name.
        END = core::ptr::with_exposed_provenance_mut((&raw mut _end).expose_provenance());
        __moc_take_stack_room(boundary(END) - END.addr().cast_signed());
        create(END, 0, 0);
    }
    let block = END;
    if extend(block, size) {
        block
    } else {
        null_mut()
    }
}

/// The size of the block for a request. One for no bytes is a bare header.
fn block_size(bytes: usize) -> usize {
    GRAIN + ((bytes.min(LARGEST_REQUEST) + GRAIN - 1) & !(GRAIN - 1))
}

/// The header of an allocation. Ends the program if `memory` is none.
#[inline(always)]
unsafe fn header(memory: *mut u8) -> *mut Block {
    let block = memory.cast::<Block>().wrapping_sub(1);
    if !block.is_aligned() || block >= END || is_free(block) {
        assist::die(Fatal::BadFree, memory as u32, 0, 0);
    }
    block
}

/// Allocates `bytes` at a multiple of `align`, a power of two. Returns null if there is no room.
#[inline(never)]
pub fn allocate(bytes: usize, align: usize) -> *mut u8 {
    let size = block_size(bytes);
    let slack = align.clamp(GRAIN, LARGEST_REQUEST) - GRAIN;
    // SAFETY: the SPU has one thread, and each step keeps the heap's invariants.
    unsafe {
        let mut block = find(size + slack);
        if block.is_null() {
            cold_path();
            return null_mut();
        }
        let gap = block.add(1).addr().wrapping_neg() & slack;
        if gap != 0 {
            cold_path();
            let lower = block;
            block = split(lower, gap);
            release(lower);
        }
        trim(block, size);
        block.add(1).cast()
    }
}

/// Frees an allocation.
///
/// # Safety
///
/// `memory` came from this module, and is not used again.
#[inline(never)]
pub unsafe fn free(memory: *mut u8) {
    release(header(memory));
}

/// Changes the size of an allocation, in place if it can. Returns null if there is no room, and
/// then leaves the allocation as it was.
///
/// # Safety
///
/// `memory` came from this module with this alignment, and is not used again after a success.
#[inline(never)]
pub unsafe fn reallocate(memory: *mut u8, bytes: usize, align: usize) -> *mut u8 {
    let block = header(memory);
    let (old, size, upper) = ((*block).size, block_size(bytes), above(block));
    if is_free(upper) && old + (*upper).size >= size {
        claim(upper);
        set_size(block, old + (*upper).size);
    }
    if (*block).size >= size || upper == END && extend(block, size) {
        trim(block, size);
        return memory;
    }
    let moved = allocate(bytes, align);
    if !moved.is_null() {
        moved.copy_from_nonoverlapping(memory, old - GRAIN);
        release(block);
    }
    moved
}

/// Rust's view of the heap.
pub struct Allocator;

#[cfg(spu)]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Passes on the answer to a request for `bytes`, and notes whether it is a refusal.
unsafe fn noted(memory: *mut u8, bytes: usize) -> *mut u8 {
    (&raw mut REFUSED).write_volatile(if memory.is_null() { bytes } else { 0 });
    memory
}

// SAFETY: blocks are disjoint, and have the size and alignment that were asked for.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_far = far::is_large()
            && (layout.size() > LARGEST_LOCAL_OBJECT || __moc_stack_room() < LARGE_STACK_RESERVE);
        let memory = match is_far {
            true => far::heap::allocate(layout.size(), layout.align()),
            false => allocate(layout.size(), layout.align()),
        };
        noted(memory, layout.size())
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        match far::is_far(memory) {
            true => far::heap::free(memory),
            false => free(memory),
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        if !far::is_large() {
            return noted(reallocate(memory, bytes, layout.align()), bytes);
        } else if far::is_far(memory) {
            return noted(far::heap::reallocate(memory, bytes, layout.align()), bytes);
        }
        let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(memory, bytes.min(layout.size()));
            free(memory);
        }
        moved
    }
}
