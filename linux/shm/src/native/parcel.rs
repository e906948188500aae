//! A buffer that carries an offered payload to another rank, and is then that rank's to send back.
//!
//! Where traffic goes both ways, as in a halo exchange or a request and its reply, this saves the
//! system calls of a single copy. The offer leaves first, and the receiver empties the parcel while
//! the sender still fills it. Where it goes one way, the sender soon has no parcel, and the payloads
//! are pulled. So they are if both parcels are lost, with messages that were cancelled.

use moc_runtime::{Data, Offset};

use super::header::LINE_BYTES;
use super::shim::{Ordering, Region};
use super::sleep;

/// How much is written before the receiver is told.
const PIECE_BYTES: u32 = 8 * 1024;

/// A word that counts the bytes that are there, and in the next line the bytes.
pub struct Parcel {
    region: Region,
    at: Offset,
    bytes: u32,
}

impl Parcel {
    /// For longer payloads, a single copy on two cores is about as quick.
    pub const CAPACITY: u32 = 128 * 1024;
    pub const BYTES: u32 = LINE_BYTES + Self::CAPACITY;

    /// One for a payload of `bytes`.
    #[inline]
    pub fn new(region: Region, at: Offset, bytes: u32) -> Self {
        Self { region, at, bytes }
    }

    /// # Safety
    /// `from` is readable for the payload, and this rank has held the parcel until now.
    pub unsafe fn fill(&self, from: *const u8) {
        for done in (0..self.bytes).step_by(PIECE_BYTES as usize) {
            let (at, bytes) = (
                self.at.plus(LINE_BYTES + done),
                PIECE_BYTES.min(self.bytes - done),
            );
            // SAFETY: as the caller promises, and the piece lies within the payload.
            unsafe {
                self.region
                    .write(at, from.add(done as usize), bytes as usize)
            };
            // ORDER(parcel): releases the piece to `empty`.
            self.region
                .word(self.at)
                .store(done + bytes, Ordering::Release);
        }
    }

    /// Copies the start of the payload, and waits until the sender has written all of it.
    ///
    /// # Safety
    /// `into` is writable, and the parcel has been offered to this rank.
    pub unsafe fn empty(&self, into: Data) {
        let (filled, mut done, mut turns) = (self.region.word(self.at), 0, 0);
        while done < self.bytes {
            // ORDER(parcel): acquires the pieces from `fill`.
            let there = filled.load(Ordering::Acquire);
            if there == done {
                sleep::await_copy(&mut turns);
                continue;
            }
            let room = into.part(into.bytes.min(done as usize), (there - done) as usize);
            // SAFETY: as the caller promises, and the sender has written that much.
            unsafe {
                self.region
                    .peek(self.at.plus(LINE_BYTES + done), room.address, room.bytes)
            };
            done = there;
        }
        // ORDER: relaxed, since the offer that takes the parcel back is published after it.
        filled.store(0, Ordering::Relaxed);
    }
}
