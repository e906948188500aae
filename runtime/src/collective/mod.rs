//! Collective operations, made of the runtime's own point-to-point messages.
//!
//! Each algorithm is chosen from what all ranks know alike: the number of ranks and of elements,
//! never a size in bytes, which may differ between a PPU and an SPE. An operation that meets an
//! error goes on to its end, so that the other ranks are not left waiting, and returns the first;
//! but one that finds another rank in a different operation stops at once.

mod across;
mod all_reduce;
mod all_to_all;
mod barrier;
mod board;
mod broadcast;
mod reduce;
mod swap;
mod trays;

pub use all_to_all::Blocks;
pub use board::BOARD_RANKS;
pub use reduce::Reduction;
pub(crate) use trays::TrayState;

use crate::communicator::{Communicator, Destination, Label, Pattern, Rank};
use crate::{Data, Error, Fabric, Handle, Mode, Runtime, Status};

/// In place of a signature: the sender passes on values that were too wide for it.
const OVERFLOWED: u32 = (1 << 20) - 1;

impl Status {
    /// What is wrong with this message from `peer`, in a blocking collective with the signature
    /// `ours` that expects `expected` bytes.
    #[inline]
    pub fn disagreement(&self, peer: Rank, ours: u32, expected: usize) -> Option<Error> {
        let theirs = Label::signature_of(self.tag);
        let bytes = match self.error {
            _ if theirs == OVERFLOWED => return Some(Error::Overflow),
            _ if theirs != ours => return Some(Error::Mismatch { peer, theirs, ours }),
            Some(Error::Truncated { bytes, .. }) => bytes,
            None if self.bytes != expected => self.bytes,
            other => return other,
        };
        Some(Error::SizeMismatch {
            peer,
            bytes,
            expected,
        })
    }
}

/// One rank's part in one collective operation.
struct Round<'a, F> {
    runtime: &'a mut Runtime<F>,
    communicator: &'a Communicator,
    /// Kept here, since another thread may begin a collective while this one waits.
    tag: i32,
    outcome: Result<(), Error>,
}

impl<'a, F: Fabric> Round<'a, F> {
    #[inline(always)]
    fn new(runtime: &'a mut Runtime<F>, communicator: &'a Communicator) -> Self {
        Self {
            tag: Label::tag_of(runtime.signature),
            runtime,
            communicator,
            outcome: Ok(()),
        }
    }

    fn to(&self, member: u32) -> Destination {
        let has_overflowed = matches!(self.outcome, Err(Error::Overflow));
        let tag = if has_overflowed {
            Label::tag_of(OVERFLOWED)
        } else {
            self.tag
        };
        self.communicator.to(member, tag).special()
    }

    #[inline(always)]
    fn from(&self, member: u32) -> Pattern {
        self.communicator.from(Some(member), Some(0)).special()
    }

    /// Whether it pays to have few steps rather than few messages.
    #[inline(always)]
    fn is_crowded(&self) -> bool {
        self.runtime.fabric.is_crowded() && self.communicator.size() > 2
    }

    fn is_abandoned(&self) -> bool {
        matches!(self.outcome, Err(Error::Mismatch { .. }))
    }

    /// # Safety
    /// `data` is readable.
    #[inline(never)]
    unsafe fn send(&mut self, data: Data, member: u32) {
        if self.is_abandoned() {
            return;
        }
        // SAFETY: as the caller promises.
        if let Err(error) = unsafe { self.runtime.send(data, self.to(member), Mode::Standard) } {
            self.fail(error);
        }
    }

    /// # Safety
    /// `data` is writable.
    #[inline(never)]
    unsafe fn receive(&mut self, data: Data, member: u32) {
        if self.is_abandoned() {
            return;
        }
        // SAFETY: as the caller promises.
        let status = unsafe { self.runtime.receive(data, self.from(member)) };
        let is_right = (status.tag == self.tag) & (status.bytes == data.bytes);
        if !is_right | status.error.is_some() {
            if F::TRAY_BYTES > 0 && status.tag == self.tag | Label::ANNOUNCEMENT {
                // SAFETY: as the caller promises. The sender follows it with its payload.
                return unsafe { self.receive(data, member) };
            }
            self.report(member, data.bytes, status);
        }
    }

    /// Waits for a send to end. In a round that is abandoned, nobody may ever take it.
    ///
    /// # Safety
    /// The handle is live, and is not used again.
    unsafe fn end_send(&mut self, send: Handle) {
        // SAFETY: as the caller promises.
        unsafe {
            if cfg!(not(spu)) && self.is_abandoned() {
                self.runtime.cancel(send);
            }
            self.runtime.wait(send);
            self.runtime.finish(send);
        }
    }

    #[cold]
    fn report(&mut self, member: u32, expected: usize, status: Status) {
        let (peer, ours) = (
            self.communicator.peer(member),
            Label::signature_of(self.tag),
        );
        if let Some(error) = status.disagreement(peer, ours, expected) {
            self.fail(error);
        }
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.outcome = self.outcome.and(Err(error));
    }

    /// The member that is `distance` places after `member`, round the communicator.
    fn after(&self, member: u32, distance: u32) -> u32 {
        let sum = member + distance;
        sum.checked_sub(self.communicator.size()).unwrap_or(sum)
    }
}
