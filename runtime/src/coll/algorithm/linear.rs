//! Each block goes straight to its owner, all at once: one step, of up to p messages of n bytes each
//! way. On one machine every rank is one hop from every other, so a block is copied only once.

use alloc::vec::Vec;

use super::*;

/// Blocks, and the neighbour that each is for or from.
type Neighbours<'a> = (&'a Blocks<'a>, &'a [Option<u32>]);

impl<S: Steps> Round<'_, S> {
    #[inline(always)]
    pub(super) fn send_to_all(&mut self, view: View) {
        self.team.others().for_each(|to| self.send(view, to));
    }

    #[cfg_attr(spu, cold)]
    #[inline(never)]
    pub(crate) fn linear_barrier(&mut self) {
        let team = self.team;
        team.others()
            .for_each(|it| self.send_in_turn(View::EMPTY, it));
        team.others().for_each(|it| self.receive(View::EMPTY, it));
    }

    pub(crate) fn linear_gather(&mut self, block: Option<View>, rooms: &Blocks, root: Root) {
        let team = self.team;
        if team.is_root(root) {
            block.inspect(|&it| self.steps.copy(it, rooms.of(team.me)));
            team.others().for_each(|it| self.receive(rooms.of(it), it));
        } else if let (Root::Member(root), Some(block)) = (root, block) {
            self.send_in_turn(block, root);
        }
    }

    pub(crate) fn linear_scatter(&mut self, blocks: &Blocks, room: Option<View>, root: Root) {
        let team = self.team;
        if team.is_root(root) {
            team.others().for_each(|to| self.send(blocks.of(to), to));
            room.inspect(|&it| self.steps.copy(blocks.of(team.me), it));
        } else if let (Root::Member(root), Some(room)) = (root, room) {
            self.receive(room, root);
        }
    }

    /// It is an allgather too, if all the blocks are the same.
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn linear_alltoall(&mut self, blocks: &Blocks, rooms: &Blocks) {
        let team = self.team;
        self.steps.expect_mutual_traffic();
        team.others().for_each(|to| self.send(blocks.of(to), to));
        if !team.is_inter() {
            self.steps.copy(blocks.of(team.me), rooms.of(team.me));
        }
        (team.others().rev()).for_each(|from| self.receive(rooms.of(from), from));
    }

    pub(crate) fn linear_with_neighbours(
        &mut self,
        to: Neighbours,
        from: Neighbours,
        is_grid: bool,
    ) {
        for (index, destination) in (0..).zip(to.1) {
            destination.inspect(|&it| self.send(to.0.of(index), it));
        }
        // What a rank sends down an axis arrives from above. The order matters if both are one rank.
        for index in (0..from.1.len() as u32).map(|index| index ^ u32::from(is_grid)) {
            from.1[index as usize].inspect(|&it| self.receive(from.0.of(index), it));
        }
    }

    /// Each rank receives its block from every other, and combines them itself.
    pub(crate) fn linear_reduce_scatter(
        &mut self,
        blocks: &Blocks,
        result: View,
        op: Op,
    ) -> Outcome {
        let team = self.team;
        let block = |member| op.shape(blocks.typed(member));
        let (own, in_place, result) = (block(team.me), result.address(), op.shape(result));
        // In place, the result lies over blocks that are still to be sent.
        let is_in_place = blocks.typed(0).address() == in_place;
        let total = if is_in_place {
            self.steps.scratch(own)?
        } else {
            result
        };
        let mut partial = Reduction {
            operand: own,
            result: total,
            op,
        };
        let room = self.room_to_absorb(partial)?;
        self.steps.expect_mutual_traffic();
        team.others().for_each(|to| self.send(block(to), to));
        // A predefined operator may start with the rank's own operand, and so needs no copy.
        let last = if op.is_predefined() {
            team.me
        } else {
            team.size - 1
        };
        if last != team.me {
            self.steps.receive_in_turn(total, team.at(last));
            partial.operand = total;
        }
        for member in (0..last).rev().chain((last + 1..team.size).rev()) {
            match member == team.me {
                true => partial.combine_with(self.steps, false, own),
                false => self.absorb(partial, false, room, member),
            }
            partial.operand = total;
        }
        self.steps.wait();
        self.steps.copy(partial.operand, result);
        Ok(())
    }

    /// Takes an operand like `own` from each of these members into scratch memory.
    pub(super) fn collect<'a>(
        &mut self,
        members: impl ExactSizeIterator<Item = u32>,
        own: View<'a>,
    ) -> Outcome<Vec<View<'a>>> {
        let mut operands = Vec::with_capacity(members.len());
        for member in members {
            let room = *operands.push_mut(self.steps.scratch(own)?);
            match member == self.team.me && !self.team.is_inter() {
                true => self.steps.copy(own, room),
                false => self.receive(room, member),
            }
        }
        Ok(operands)
    }

    /// Waits for the operands, and combines them in order. The result may be the last of them.
    pub(super) fn fold(&mut self, operands: &[View], op: Op, result: View) {
        self.steps.wait();
        if let Some((&last, rest)) = operands.split_last() {
            self.steps.copy(last, result);
            (rest.iter().rev()).for_each(|&it| self.steps.combine(op, it, result, result));
        }
    }
}
