//! Allreduce by recursive doubling: log₂ p steps, in each of which partners exchange n bytes and both
//! combine them.
//!
//! It needs a power of two of ranks. If there are r more, the first 2r pair up beforehand, and each
//! pair takes part as one. Operands so stay in the order of the ranks, and need not commute.

use super::*;

/// The power of two of ranks that are left once the surplus has paired up.
#[derive(Clone, Copy)]
pub struct Survivors {
    pub size: u32,
    surplus: u32,
}

impl Survivors {
    #[inline(always)]
    fn of(ranks: u32) -> Self {
        let size = 1 << ranks.ilog2();
        let surplus = ranks - size;
        Self { size, surplus }
    }

    /// A survivor's number in the team.
    #[inline(always)]
    pub fn member(self, number: u32) -> u32 {
        number + number.min(self.surplus)
    }
}

impl<S: Steps> Round<'_, S> {
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn doubling_allreduce(&mut self, whole: Reduction) -> Outcome {
        // Whatever may be divided is short, and so has one segment.
        let room = self.steps.scratch(whole.operand)?;
        self.among_survivors(
            whole,
            Some(room),
            #[inline(always)]
            |round, me, part| round.double(me, part, room),
        );
        Ok(())
    }

    #[inline(always)]
    fn double(&mut self, (all, me): (Survivors, u32), mut part: Reduction, room: View) {
        let mut distance = 1;
        while distance < all.size {
            let is_left = me & distance == 0;
            // A program's operator overwrites its right operand, which so is best received in place.
            let is_in_place = !part.op.is_predefined() && is_left && !part.operand.is(part.result);
            let incoming = if is_in_place { part.result } else { room };
            self.exchange(part.operand, incoming, all.member(me ^ distance));
            part.combine_with(self.steps, is_left, incoming);
            (part.operand, distance) = (part.result, 2 * distance);
        }
        if all.size == 1 {
            self.steps.copy(part.operand, part.result);
        }
    }

    /// Has the survivors `reduce`, each given its number, and passes the result on to the ranks that
    /// have paired up with them.
    #[inline(always)]
    pub(super) fn among_survivors(
        &mut self,
        mut whole: Reduction,
        room: Option<View>,
        reduce: impl FnOnce(&mut Self, (Survivors, u32), Reduction),
    ) {
        let (all, me) = (Survivors::of(self.team.size), self.team.me);
        let twin = (me < 2 * all.surplus).then_some(me ^ 1);
        self.steps.expect_mutual_traffic();
        if let Some(twin) = twin {
            core::hint::cold_path();
            if !self.pair_up(whole, room, twin) {
                return;
            }
            whole.operand = whole.result;
        }
        reduce(self, (all, me - all.surplus.min(me / 2)), whole);
        twin.inspect(|&twin| self.send_in_turn(whole.result, twin));
    }

    /// The lower of two twins takes the other's operand, and returns true. That one gets the result.
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    fn pair_up(&mut self, whole: Reduction, room: Option<View>, twin: u32) -> bool {
        let (survives, piece) = (
            self.team.me < twin,
            room.map_or(usize::MAX, |it| it.bytes().max(1)),
        );
        let mut start = 0;
        while start < whole.operand.bytes().max(1) {
            match whole.part(start, piece) {
                part if survives => self.absorb(part, true, room, twin),
                part => self.send_in_turn(part.operand, twin),
            }
            start = start.saturating_add(piece);
        }
        if !survives {
            // The operand may be the result.
            self.steps.wait();
            self.receive_now(whole.result, twin);
        }
        survives
    }

    /// Combines all the ranks' operands on this one, in the very order of the steps above. The total
    /// ends up in the first, and the others are spoilt.
    #[inline(always)]
    pub(super) fn fold_as_doubling<'a>(&mut self, op: Op, operand: impl Fn(u32) -> View<'a>) {
        let (all, steps) = (Survivors::of(self.team.size), &mut self.steps);
        let mut fold = |a, b| steps.combine(op, operand(a), operand(b), operand(a));
        (0..all.surplus).for_each(|pair| fold(2 * pair, 2 * pair + 1));
        for distance in (0..all.size.ilog2()).map(|step| 1 << step) {
            for left in (0..all.size).step_by(2 * distance as usize) {
                fold(all.member(left), all.member(left + distance));
            }
        }
    }
}
