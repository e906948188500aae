//! Collectives that only move data.
//!
//! On one machine every rank is one hop from every other, so each block goes straight to its owner
//! and is copied once. A slice of buffers has one for each rank that data is exchanged with. A
//! buffer that is `None` is in place, or does not apply to this rank.

use super::{Planner, Root};
use crate::Error;
use crate::datatype::Buffer;

impl Planner<'_> {
    /// By dissemination, in ⌈log₂ p⌉ rounds. Between two groups, each rank hears from all.
    pub fn barrier(&mut self) {
        let Some(me) = self.me else {
            return self.exchange(|_| &Buffer::EMPTY, |_| &Buffer::EMPTY);
        };
        #[cfg(not(spu))]
        if let Some(tree) = self.tree(0) {
            return self.barrier_along(&tree);
        }
        let mut distance = 1;
        while distance < self.size {
            self.send(&Buffer::EMPTY, self.after(me, distance));
            self.receive(&Buffer::EMPTY, self.after(me, self.size - distance));
            self.wait();
            distance *= 2;
        }
    }

    /// Down a binomial tree, in ⌈log₂ p⌉ rounds. Between two groups, the root sends to all.
    pub fn broadcast(&mut self, buffer: &Buffer, root: Root) {
        let (me, root) = match (self.me, root) {
            (Some(me), Root::Member(root)) => (me, root),
            (None, Root::Member(root)) => return self.receive(buffer, root),
            (_, Root::Me) => return self.others().for_each(|rank| self.send(buffer, rank)),
            (_, Root::Neighbour) => return,
        };
        #[cfg(not(spu))]
        if let Some(tree) = self.tree(root) {
            return self.broadcast_along(&tree, buffer);
        }
        let place = self.after(me, self.size - root);
        let levels = (place | self.size.next_power_of_two()).trailing_zeros();
        if place != 0 {
            self.receive(buffer, self.after(root, place - (1 << levels)));
            self.wait();
        }
        for child in (0..levels).rev().map(|level| place + (1 << level)) {
            if child < self.size {
                self.send(buffer, self.after(root, child));
            }
        }
    }

    pub fn gather(&mut self, block: Option<&Buffer>, rooms: &[Buffer], root: Root) {
        if self.is_root(root) {
            self.others()
                .for_each(|rank| self.receive(&rooms[rank as usize], rank));
            if let (Some(me), Some(block)) = (self.me, block) {
                self.copy(block, &rooms[me as usize]);
            }
        } else if let (Root::Member(root), Some(block)) = (root, block) {
            self.send(block, root);
        }
    }

    pub fn scatter(&mut self, blocks: &[Buffer], room: Option<&Buffer>, root: Root) {
        if self.is_root(root) {
            self.others()
                .for_each(|rank| self.send(&blocks[rank as usize], rank));
            if let (Some(me), Some(room)) = (self.me, room) {
                self.copy(&blocks[me as usize], room);
            }
        } else if let (Root::Member(root), Some(room)) = (root, room) {
            self.receive(room, root);
        }
    }

    pub fn all_gather(&mut self, block: Option<&Buffer>, rooms: &[Buffer]) {
        let own_room = self.me.map(|me| &rooms[me as usize]);
        let Some(outgoing) = block.or(own_room) else {
            return;
        };
        self.spread(outgoing, rooms);
        if let (Some(block), Some(room)) = (block, own_room) {
            self.copy(block, room);
        }
    }

    /// Sends one block to every other rank, and receives one from each.
    #[inline(always)]
    fn spread(&mut self, block: &Buffer, rooms: &[Buffer]) {
        #[cfg(not(spu))]
        if let Some(hosts) = self.groups(false) {
            return self.spread_blocks(&hosts, block, rooms);
        }
        self.exchange(|_| block, |rank| &rooms[rank]);
    }

    pub fn all_to_all(&mut self, blocks: &[Buffer], rooms: &[Buffer]) {
        self.exchange(|rank| &blocks[rank], |rank| &rooms[rank]);
        if let Some(me) = self.me {
            self.copy(&blocks[me as usize], &rooms[me as usize]);
        }
    }

    /// Swaps blocks with one partner at a time, so that room for one block is enough if all are
    /// alike. In round *r*, the partners are those whose ranks add up to *r*.
    pub fn all_to_all_in_place(&mut self, blocks: &[Buffer]) -> Result<(), Error> {
        let me = self.me.unwrap_or(0);
        let mut spare = Buffer::EMPTY;
        for round in 0..self.size {
            let partner = self.after(round, self.size - me);
            let block = &blocks[partner as usize];
            if partner == me {
                continue;
            }
            if !spare.is_like(block) {
                spare = self.room_like(block)?;
            }
            self.copy(block, &spare);
            self.send(&spare, partner);
            self.receive(block, partner);
            self.wait();
        }
        Ok(())
    }

    pub(super) fn exchange<'b>(
        &mut self,
        block: impl Fn(usize) -> &'b Buffer,
        room: impl Fn(usize) -> &'b Buffer,
    ) {
        self.others()
            .for_each(|rank| self.send(block(rank as usize), rank));
        self.others()
            .rev()
            .for_each(|rank| self.receive(room(rank as usize), rank));
    }
}
