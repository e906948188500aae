//! A buffer that carries a rendezvous payload to another rank, and is then that rank's to send back.
//!
//! Where traffic goes both ways, as in a halo exchange or a request and its reply, this saves the
//! system calls of a single copy. The RTS leaves first, and the receiver empties the buffer while
//! the sender still fills it. Where traffic goes one way, the sender soon has no buffer, and single
//! copies take over. So they do if both buffers are lost, with messages that were cancelled.

use std::cell::UnsafeCell;

use crossbeam_utils::CachePadded;
use moc_runtime::types::Data;

use crate::shim::{self, AtomicU32, Backoff, Ordering, valgrind};

/// For longer payloads, a single copy on two cores is about as quick.
pub const CAPACITY: usize = 128 * 1024;
/// How much is written before the receiver is told.
const PIECE_BYTES: usize = 8 * 1024;

#[repr(C)]
pub struct BounceBuffer {
    /// How many bytes are there.
    filled: CachePadded<AtomicU32>,
    bytes: UnsafeCell<[u8; CAPACITY]>,
}

impl BounceBuffer {
    fn at(&self, offset: usize) -> *mut u8 {
        self.bytes.get().cast::<u8>().wrapping_add(offset)
    }

    /// # Safety
    /// `from` is readable for `bytes`, which fit, and this rank has held the buffer until now.
    pub unsafe fn fill(&self, from: *const u8, bytes: usize) {
        for done in (0..bytes).step_by(PIECE_BYTES) {
            let piece = PIECE_BYTES.min(bytes - done);
            // SAFETY: as the caller promises, and the piece lies within the payload.
            unsafe { shim::give(from.add(done), self.at(done), piece) };
            // ORDER(bounce): releases the piece to `empty`.
            self.filled.store((done + piece) as u32, Ordering::Release);
        }
        // What this rank reads here next is the other's, whatever padding it has just written.
        valgrind::mark_defined(self.at(0), bytes);
    }

    /// Shows the start of a payload of `bytes` in pieces, each with its place, and waits until the sender has written all of it.
    ///
    /// # Safety
    /// An RTS for that payload has given this rank the buffer.
    pub unsafe fn empty(&self, bytes: usize, wanted: usize, mut take: impl FnMut(usize, Data)) {
        let (mut done, backoff) = (0, Backoff::new());
        while done < bytes {
            // ORDER(bounce): acquires the pieces from `fill`.
            let filled = self.filled.load(Ordering::Acquire) as usize;
            if filled == done {
                backoff.snooze();
                continue;
            }
            if done < wanted {
                take(done, Data::raw(self.at(done), filled.min(wanted) - done));
            }
            done = filled;
            backoff.reset();
        }
        // ORDER: relaxed, since the RTS that takes the buffer back is published after it.
        self.filled.store(0, Ordering::Relaxed);
    }
}
