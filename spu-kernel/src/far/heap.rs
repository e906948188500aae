//! The heap in main storage.
//!
//! Its blocks are like those of [the local heap](crate::heap), and lie in regions that each end
//! with an empty block. There may be millions, and each that is looked at may be a miss, so free
//! ones are on a list for each of four sizes in every power of two.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "all of it rests on the invariants of the blocks"
)]

use core::ptr::null_mut;

use moc_spe_abi::assist::Fatal;
use moc_spe_abi::large::{BULK, LINE};

use super::regions;
use crate::assist;
use crate::heap::{Block, GRAIN, IN_USE, above, create, is_free, set_size, split};

/// C's objects are smaller than this, and no sum of it and a little more overflows.
const LARGEST_REQUEST: usize = isize::MAX as usize - (1 << 20);
/// The least that is asked of the host, which takes microseconds to answer.
const SMALLEST_REGION: usize = 1 << 20;
/// One free region up to this size is kept for the next request.
const LARGEST_SPARE: usize = 16 << 20;
/// How many blocks of a request's own list are tried, if a list of larger ones has any.
const TRIES: usize = 4;

/// The first free block of each class, and a bit for each class that has one.
static mut FREE: [*mut Block; u128::BITS as usize] = [null_mut(); _];
static mut OCCUPIED: u128 = 0;
/// The bytes of all regions.
static mut MAPPED: usize = 0;
/// A free block that is a whole region, or null.
static mut SPARE: *mut Block = null_mut();

fn class_of(size: usize) -> usize {
    let power = size.ilog2() as usize;
    4 * power + (size >> (power - 2)) % 4
}

/// Takes a block off its list.
#[inline(never)]
unsafe fn claim(block: *mut Block) {
    let Block {
        size,
        next,
        previous,
        ..
    } = *block;
    if previous.is_null() {
        FREE[class_of(size)] = next;
        OCCUPIED ^= u128::from(next.is_null()) << class_of(size);
    } else {
        (*previous).next = next;
    }
    if !next.is_null() {
        (*next).previous = previous;
    }
    (*block).next = IN_USE;
    if block == SPARE {
        SPARE = null_mut();
    }
}

/// Gives back the region that is one block in use.
unsafe fn unmap(block: *mut Block) {
    MAPPED -= (*block).size + GRAIN;
    regions::unmap(block.cast());
}

#[inline(never)]
unsafe fn unmap_spare() {
    let spare = SPARE;
    if !spare.is_null() {
        claim(spare);
        unmap(spare);
    }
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
    set_size(block, size);
    if (*block).size_below == 0 && (*above(block)).size == 0 {
        if size > LARGEST_SPARE {
            return unmap(block);
        }
        unmap_spare();
        SPARE = block;
    }
    let class = class_of(size);
    let next = FREE[class];
    ((*block).next, (*block).previous) = (next, null_mut());
    if !next.is_null() {
        (*next).previous = block;
    }
    FREE[class] = block;
    OCCUPIED |= 1 << class;
}

unsafe fn trim(block: *mut Block, size: usize) {
    if (*block).size > size {
        release(split(block, size));
    }
}

/// Claims a free block of at least `size` bytes.
unsafe fn find(size: usize) -> Option<*mut Block> {
    let class = class_of(size);
    let larger = OCCUPIED >> class >> 1;
    let listed = |block: *mut Block| (!block.is_null()).then_some(block);
    let own = core::iter::successors(listed(FREE[class]), |&block| listed((*block).next));
    let mut tried = own.take(if larger == 0 { usize::MAX } else { TRIES });
    let block = tried
        .find(|&block| (*block).size >= size)
        .or_else(|| (larger != 0).then(|| FREE[class + 1 + larger.trailing_zeros() as usize]))?;
    claim(block);
    Some(block)
}

/// A new region as one block in use. Regions grow with the heap, since there are few windows.
#[cold]
unsafe fn grow(size: usize) -> Option<*mut Block> {
    unmap_spare();
    let least = size + GRAIN;
    let mut wanted = least.max(SMALLEST_REGION).max(MAPPED / 8);
    loop {
        let bytes = wanted.next_multiple_of(LINE as usize);
        let block: *mut Block = regions::map(bytes).cast();
        if !block.is_null() {
            MAPPED += bytes;
            create(block, bytes - GRAIN, 0);
            create(above(block), 0, bytes - GRAIN);
            return Some(block);
        } else if wanted == least {
            return None;
        }
        wanted = least.max(wanted / 2);
    }
}

fn block_size(bytes: usize) -> Option<usize> {
    (bytes <= LARGEST_REQUEST).then(|| GRAIN + bytes.next_multiple_of(GRAIN))
}

/// Allocates `bytes` at a multiple of `align`, and says whether they are known to be zero.
#[inline(never)]
fn obtain(bytes: usize, align: usize) -> Option<(*mut u8, bool)> {
    let size = block_size(bytes)?;
    let slack = align.max(if bytes < BULK as usize {
        GRAIN
    } else {
        LINE as usize
    }) - GRAIN;
    let needed = Some(size + slack).filter(|&it| it <= LARGEST_REQUEST)?;
    // SAFETY: the SPU has one thread, and each step keeps the heap's invariants.
    unsafe {
        let found = find(needed);
        let mut block = found.or_else(|| grow(needed))?;
        let gap = block.add(1).addr().wrapping_neg() & slack;
        if gap != 0 {
            let lower = block;
            block = split(lower, gap);
            release(lower);
        }
        trim(block, size);
        Some((block.add(1).cast(), found.is_none()))
    }
}

/// Allocates `bytes` at a multiple of `align`, a power of two. Returns null if there is no room.
pub fn allocate(bytes: usize, align: usize) -> *mut u8 {
    obtain(bytes, align).map_or(null_mut(), |(memory, _)| memory)
}

/// The same for zeros.
pub fn allocate_zeroed(bytes: usize) -> *mut u8 {
    obtain(bytes, GRAIN).map_or(null_mut(), |(memory, is_zero)| {
        if !is_zero {
            // SAFETY: the bytes have just been allocated.
            unsafe { memory.write_bytes(0, bytes) };
        }
        memory
    })
}

/// The header of an allocation. Ends the program if `memory` is none.
unsafe fn header(memory: *mut u8) -> *mut Block {
    let block = memory.cast::<Block>().wrapping_sub(1);
    if !block.is_aligned() || !regions::is_mapped(block.cast()) || is_free(block) {
        assist::die(Fatal::BadFree, memory as u32, 0, 0);
    }
    block
}

/// # Safety
/// `memory` came from this module, and is not used again.
#[inline(never)]
pub unsafe fn free(memory: *mut u8) {
    release(header(memory));
}

/// As [`crate::heap::reallocate`].
///
/// # Safety
/// `memory` came from this module with this alignment, and is not used again after a success.
#[inline(never)]
pub unsafe fn reallocate(memory: *mut u8, bytes: usize, align: usize) -> *mut u8 {
    let block = header(memory);
    let Some(size) = block_size(bytes) else {
        return null_mut();
    };
    let (old, upper) = ((*block).size, above(block));
    if is_free(upper) && old + (*upper).size >= size {
        claim(upper);
        set_size(block, old + (*upper).size);
    }
    if (*block).size >= size {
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
