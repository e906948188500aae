//! The stack in main storage, for the variables that the compiler keeps off the local one.
//!
//! It is a chain of blocks of the heap, so it has no limit of its own.

use core::hint::cold_path;
use core::ptr::null_mut;

use moc_spe_abi::assist::Fatal;

use super::heap;
use crate::assist;
use crate::heap::GRAIN;

/// The least size of a chunk.
const CHUNK: usize = 256 * 1024;

/// The start of a chunk, which its variables follow.
#[repr(C, align(16))]
struct Chunk {
    previous: *mut Chunk,
    end: *mut u8,
}

/// The newest chunk, its end and its first free byte, or null while the stack is empty. With these
/// in the local store, most calls need no look-up.
static mut NEWEST: *mut Chunk = null_mut();
static mut END: *mut u8 = null_mut();
static mut TOP: *mut u8 = null_mut();
/// The chunk that was left last, so that a function in a loop does not allocate each time.
static mut SPARE: *mut Chunk = null_mut();

#[unsafe(no_mangle)]
extern "C" fn __moc_frame_mark() -> *mut u8 {
    // SAFETY: the SPU has one thread.
    unsafe { TOP }
}

/// `size` is a multiple of a quadword.
#[unsafe(no_mangle)]
extern "C" fn __moc_frame_push(size: usize) -> *mut u8 {
    // SAFETY: the SPU has one thread, and every chunk that is named is allocated.
    unsafe {
        if END.addr() - TOP.addr() <= size {
            cold_path();
            let chunk = chunk_for(size);
            (*chunk).previous = NEWEST;
            (NEWEST, END, TOP) = (chunk, (*chunk).end, chunk.add(1).cast());
        }
        TOP = TOP.add(size);
        TOP.sub(size)
    }
}

/// # Safety
/// The SPU has one thread.
#[inline(never)]
unsafe fn chunk_for(size: usize) -> *mut Chunk {
    let bytes = size.saturating_add(size_of::<Chunk>()).max(CHUNK);
    // SAFETY: the spare chunk is allocated, and a new one has room for its start.
    unsafe {
        if !SPARE.is_null() && (*SPARE).end.addr() - SPARE.addr() >= bytes {
            return (&raw mut SPARE).replace(null_mut());
        }
        let chunk: *mut Chunk = heap::allocate(bytes, GRAIN).cast();
        if chunk.is_null() {
            assist::die(Fatal::OutOfMainStorage, size as u32, 0, 0);
        }
        (*chunk).end = chunk.cast::<u8>().add(bytes);
        chunk
    }
}

/// # Safety
/// `mark` came from [`__moc_frame_mark`], and nothing that was pushed since is used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn __moc_frame_release(mark: *mut u8) {
    // SAFETY: as the caller promises.
    unsafe {
        // A null mark is within the empty stack.
        while !(NEWEST.cast()..=END).contains(&mark) {
            cold_path();
            if !SPARE.is_null() {
                heap::free(SPARE.cast());
            }
            (SPARE, NEWEST) = (NEWEST, (*NEWEST).previous);
            END = NEWEST.as_ref().map_or(null_mut(), |chunk| chunk.end);
        }
        TOP = mark;
    }
}
