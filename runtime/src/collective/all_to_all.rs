//! Allgather and alltoall with blocks of one size, among native ranks.
//!
//! Every pair swaps its blocks directly. In round *r*, the partners are those whose ranks add up
//! to *r*. Ranks wait for each other in each round only if that earns them the slate or the trays.

use alloc::vec::Vec;

use super::Round;
use super::swap::Swap;
use crate::{Communicator, Data, EAGER_BYTES, Error, Fabric, Mode, Runtime};

/// Blocks of one size, one for each member.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub first: Data,
    /// The distance from one to the next. It is zero if all members get the same.
    pub stride: usize,
}

impl Blocks {
    #[inline(always)]
    fn of(&self, member: u32) -> Data {
        let address = (self.first.address).wrapping_add(member as usize * self.stride);
        Data {
            address,
            ..self.first
        }
    }
}

impl<F: Fabric> Runtime<F> {
    /// Sends each member its block, and receives one from each.
    ///
    /// # Safety
    /// The blocks are readable, and the rooms writable and as large. They do not overlap, unless
    /// this rank's block is its room.
    #[inline(always)]
    pub unsafe fn all_to_all(
        &mut self,
        communicator: &Communicator,
        blocks: Blocks,
        rooms: Blocks,
    ) -> Result<(), Error> {
        let (me, size, bytes) = (communicator.rank(), communicator.size(), blocks.first.bytes);
        let is_in_step = size == 2 || bytes > EAGER_BYTES && !self.fabric.is_crowded();
        let mut round = Round::new(self, communicator);
        let partners = (size - me..size).chain(0..size - me).filter(|&it| it != me);
        // SAFETY: as the caller promises, and each send is done before it is finished.
        unsafe {
            if is_in_step {
                for partner in partners {
                    round.swap(Swap::even(blocks.of(partner), partner, rooms.of(partner)));
                }
            } else {
                round.send_all_then_receive(partners, blocks, rooms);
            }
            let (block, room) = (blocks.of(me).address, rooms.of(me).address);
            if block != room {
                F::copy(block, room, bytes, bytes);
            }
        }
        round.outcome
    }
}

impl<F: Fabric> Round<'_, F> {
    /// # Safety
    /// As for [`Runtime::all_to_all`].
    unsafe fn send_all_then_receive(
        &mut self,
        partners: impl Iterator<Item = u32> + Clone,
        blocks: Blocks,
        rooms: Blocks,
    ) {
        let mut sends = Vec::new();
        // SAFETY: as the caller promises, and each send is done before it is finished.
        unsafe {
            for partner in partners.clone() {
                let (block, to) = (blocks.of(partner), self.to(partner));
                if !self.runtime.send_at_once(block, to) {
                    match self.runtime.start_send(block, to, Mode::Standard) {
                        Ok(send) => sends.push(send),
                        Err(error) => self.fail(error),
                    }
                }
            }
            partners.for_each(|partner| self.receive(rooms.of(partner), partner));
            sends.into_iter().for_each(|send| self.end_send(send));
        }
    }
}
