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
        self.among_survivors(
            whole,
            #[inline(always)]
            |round, me, part, incoming| round.double(me, part, incoming),
        )
    }

    #[inline(always)]
    fn double(&mut self, (all, me): (Survivors, u32), mut part: Reduction, incoming: View) {
        let mut distance = 1;
        while distance < all.size {
            let exchange = self.with(all.member(me ^ distance), [part.operand, incoming]);
            (self.steps).exchange_and_combine(exchange, part, me & distance == 0);
            (part.operand, distance) = (part.result, 2 * distance);
        }
        if all.size == 1 {
            self.steps.copy(part.operand, part.result);
        }
    }

    /// Has the survivors `reduce` each segment, each given its number, and passes the result on to the
    /// ranks that have paired up with them.
    #[inline(always)]
    pub(super) fn among_survivors(
        &mut self,
        whole: Reduction,
        reduce: impl Fn(&mut Self, (Survivors, u32), Reduction, View),
    ) -> Outcome {
        let (all, me) = (Survivors::of(self.team.size), self.team.me);
        let twin = (me < 2 * all.surplus).then_some(me ^ 1);
        self.steps.expect_mutual_traffic();
        self.in_segments_with_scratch(
            whole,
            #[inline(always)]
            |round, mut part, incoming| {
                if let Some(twin) = twin {
                    core::hint::cold_path();
                    if twin < me {
                        round.send_in_turn(part.operand, twin);
                        // The operand may be the result.
                        round.steps.wait();
                        return round.receive(part.result, twin);
                    }
                    round.absorb(part.op, [part.operand, incoming, part.result], twin);
                    part.operand = part.result;
                }
                reduce(round, (all, me - all.surplus.min(me / 2)), part, incoming);
                twin.inspect(|&twin| round.send_in_turn(part.result, twin));
            },
        )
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
