//! A scan along the chain of the ranks: p - 1 steps, and one more for each further segment. A rank
//! receives, combines and sends n bytes once.

use super::*;

impl<S: Steps> Round<'_, S> {
    pub(crate) fn chain_scan(&mut self, whole: Reduction, is_exclusive: bool) -> Outcome {
        let (me, segment) = (self.team.me, self.segment_bytes(&whole));
        let (next, first) = (
            Some(me + 1).filter(|&it| it < self.team.size),
            whole.part(0, segment),
        );
        let room = match (me, is_exclusive) {
            (0, _) => None,
            (_, false) => self.room_to_absorb(first)?,
            (_, true) => next
                .map(|_| self.steps.scratch(first.operand))
                .transpose()?,
        };
        self.in_segments(whole, segment, |round, part| {
            let total = match (me, is_exclusive) {
                (0, _) => part.operand,
                (_, false) => {
                    round.absorb(part, false, room, me - 1);
                    part.result
                }
                (_, true) => round.receive_prefix(part, room),
            };
            next.inspect(|&it| round.send(total, it));
            if me == 0 && !is_exclusive {
                round.steps.copy(part.operand, part.result);
            }
        });
        Ok(())
    }

    /// Receives the result of an exclusive scan. The inclusive one goes into the room, if there is any.
    fn receive_prefix<'a>(&mut self, mut part: Reduction<'a>, room: Option<View<'a>>) -> View<'a> {
        let total = room.map(|it| it.part(0, part.operand.bytes()));
        if let Some(total) = total.filter(|_| part.operand.is(part.result)) {
            self.steps.wait();
            self.steps.copy(part.operand, total);
            part.operand = total;
        }
        self.receive_now(part.result, self.team.me - 1);
        total.inspect(|&it| self.steps.combine(part.op, part.result, part.operand, it));
        total.unwrap_or(part.result)
    }
}
