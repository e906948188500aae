//! Allreduce by recursive halving and then doubling (Rabenseifner's algorithm): 2 log₂ p steps, in
//! which a rank sends 2n bytes and combines n in all.
//!
//! Partners exchange halves and combine one each, finish those with the ranks further away, and
//! exchange the results. The operand must be an array.

use super::doubling::Survivors;
use super::*;
use crate::coll::steps::in_order;

impl<S: Steps> Round<'_, S> {
    #[inline(never)]
    pub(crate) fn halving_allreduce(&mut self, whole: Reduction) -> Outcome {
        self.among_survivors(whole, |round, me, part, room| {
            round.halve(me, part, room, 1)
        })
    }

    fn halve(&mut self, (all, me): (Survivors, u32), whole: Reduction, room: View, distance: u32) {
        if distance == all.size {
            return self.steps.copy(whole.operand, whole.result);
        }
        let is_lower = me & distance == 0;
        let middle = whole.operand.count() / 2 * whole.element().map_or(1, |it| it.size());
        let (lower, upper) = (whole.part(0, middle), whole.part(middle, usize::MAX));
        let (mut mine, theirs) = in_order(lower, is_lower, upper);

        let views = [theirs.operand, room.part(0, mine.operand.bytes())];
        let mut exchange = self.with(all.member(me ^ distance), views);
        // The room is as long as the operand was before any halving.
        exchange.agreed_bytes = room.bytes();
        self.steps.exchange_and_combine(exchange, mine, is_lower);
        mine.operand = mine.result;
        self.halve((all, me), mine, room, 2 * distance);
        (exchange.outgoing, exchange.incoming) = (mine.result, theirs.result);
        self.steps.exchange(exchange);
    }
}
