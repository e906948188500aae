//! Collective operations, made of the runtime's own point-to-point messages.
//!
//! Each algorithm is chosen from what all ranks know alike: the number of ranks and of elements,
//! never a size in bytes, which may differ between a PPU and an SPE. An operation that meets an
//! error goes on to its end, so that the other ranks are not left waiting, and returns the first.

mod barrier;
mod broadcast;
mod reduce;

pub use reduce::Reduction;

use crate::communicator::{Communicator, Destination, Pattern};
use crate::{Data, Error, Fabric, Mode, Runtime, Status};

/// One rank's part in one collective operation.
struct Round<'a, F> {
    runtime: &'a mut Runtime<F>,
    communicator: &'a Communicator,
    outcome: Result<(), Error>,
}

impl<'a, F: Fabric> Round<'a, F> {
    fn new(runtime: &'a mut Runtime<F>, communicator: &'a Communicator) -> Self {
        Self {
            runtime,
            communicator,
            outcome: Ok(()),
        }
    }

    fn to(&self, member: u32) -> Destination {
        self.communicator.to(member, 0).special()
    }

    fn from(&self, member: u32) -> Pattern {
        self.communicator.from(Some(member), Some(0)).special()
    }

    /// # Safety
    /// `data` is readable.
    #[inline(never)]
    unsafe fn send(&mut self, data: Data, member: u32) {
        // SAFETY: as the caller promises.
        let sent = unsafe { self.runtime.send(data, self.to(member), Mode::Standard) };
        self.outcome = self.outcome.and(sent);
    }

    /// # Safety
    /// `data` is writable.
    #[inline(never)]
    unsafe fn receive(&mut self, data: Data, member: u32) {
        // SAFETY: as the caller promises.
        let status = unsafe { self.runtime.receive(data, self.from(member)) };
        self.note(Ok(status));
    }

    /// # Safety
    /// `outgoing` is readable and `incoming` is writable.
    unsafe fn exchange(&mut self, outgoing: Data, to: u32, incoming: Data, from: u32) {
        // SAFETY: as the caller promises.
        unsafe {
            if outgoing.bytes
                <= self
                    .runtime
                    .fabric
                    .limits(self.communicator.peer(to))
                    .inline
            {
                self.send(outgoing, to);
                self.receive(incoming, from);
            } else {
                let status =
                    self.runtime
                        .exchange(outgoing, self.to(to), incoming, self.from(from));
                self.note(status);
            }
        }
    }

    fn note(&mut self, status: Result<Status, Error>) {
        self.outcome = self
            .outcome
            .and(status.and_then(|status| status.error.map_or(Ok(()), Err)));
    }

    /// The member that is `distance` places after `member`, round the communicator.
    fn after(&self, member: u32, distance: u32) -> u32 {
        let sum = member + distance;
        sum.checked_sub(self.communicator.size()).unwrap_or(sum)
    }
}
