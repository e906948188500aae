//! Allreduce by recursive halving and then doubling (Rabenseifner's algorithm): 2 log₂ p steps, in
//! which a rank sends 2n bytes and combines n in all.
//!
//! Partners exchange halves and combine one each, finish those with the ranks further away, and
//! exchange the results. The operand must be an array, and all ranks of one kind. The first partners
//! compare its length, so that an error can name it.

use super::doubling::Survivors;
use super::*;
use crate::coll::steps::in_order;

/// Halves meet at a multiple of this, which keeps their alignment and divides no element. The lower
/// is the shorter, so a partner that exchanges a whole operand never finds both as it expects them.
const ALIGNMENT: usize = 128;

impl<S: Steps> Round<'_, S> {
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    pub(crate) fn halving_allreduce(&mut self, whole: Reduction) -> Outcome {
        let segment = self.segment_bytes(&whole);
        let room = self.room_to_absorb(whole.part(
            0,
            if cfg!(spu) {
                segment.saturating_mul(2)
            } else {
                segment
            },
        ))?;
        let mut unannounced = Some(whole.operand.bytes());
        let mut reduce = |round: &mut Self, part| {
            round.among_survivors(part, room, |round, me, part| {
                round.halve(me, part, (room, unannounced.take()), 1)
            })
        };
        // An SPE has no cache to stay in, and divides only what it must receive.
        match cfg!(spu) {
            true => reduce(self, whole),
            false => self.in_segments(whole, segment, reduce),
        }
        Ok(())
    }

    fn halve(
        &mut self,
        (all, me): (Survivors, u32),
        whole: Reduction,
        (room, unannounced): (Option<View>, Option<usize>),
        distance: u32,
    ) {
        if distance == all.size {
            return self.steps.copy(whole.operand, whole.result);
        }
        let (partner, is_lower) = (all.member(me ^ distance), me & distance == 0);
        let middle = whole.operand.bytes().saturating_sub(1) / 2 / ALIGNMENT * ALIGNMENT;
        let (mut mine, theirs) = in_order(
            whole.part(0, middle),
            is_lower,
            whole.part(middle, usize::MAX),
        );

        unannounced.inspect(|&bytes| self.announce(bytes, partner));
        let (mut start, piece) = (0, room.map_or(usize::MAX, View::bytes));
        while start < (whole.operand.bytes() - middle).max(1) {
            self.send(
                theirs
                    .operand
                    .part(start.min(theirs.operand.bytes()), piece),
                partner,
            );
            unannounced
                .filter(|_| start == 0)
                .inspect(|&bytes| self.expect(bytes, partner));
            self.absorb(
                mine.part(start.min(mine.operand.bytes()), piece),
                is_lower,
                room,
                partner,
            );
            start = start.saturating_add(piece);
        }
        mine.operand = mine.result;
        self.halve((all, me), mine, (room, None), 2 * distance);
        // What has been sent may lie where the partner's result goes.
        self.steps.wait();
        self.exchange(mine.result, theirs.result, partner);
    }
}
