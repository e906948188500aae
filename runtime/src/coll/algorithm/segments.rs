//! Long reductions go in segments, which bounds their scratch memory and keeps it in a cache.

use super::*;

impl<S: Steps> Round<'_, S> {
    /// The first segment of an operand. It has as many elements on every kind of rank.
    #[inline(always)]
    pub(super) fn first_segment<'a>(&self, whole: &Reduction<'a>) -> View<'a> {
        let (engine, operand) = (self.steps.engine(), whole.operand);
        let limit = match cfg!(not(spu)) && engine.job().placement.is_uniform {
            true => engine.tunables().reduction_segment,
            false => engine.tunables().spe_reduction_segment,
        };
        // No element is more than twice as wide on one machine as on another.
        let element = whole.element().filter(|_| 2 * operand.bytes() > limit);
        element.map_or(operand, |it| {
            let elements = (limit >> it.widest_size().trailing_zeros()).max(1);
            operand.part(0, elements * it.size())
        })
    }

    /// Reduces each segment in turn, with as much of `room`, which is as long as the first. Even an
    /// empty operand has one, so that ranks which disagree about its length find out.
    #[inline(always)]
    pub(super) fn in_segments<'a>(
        &mut self,
        whole: Reduction<'a>,
        room: View<'a>,
        mut reduce: impl FnMut(&mut Self, Reduction<'a>, View<'a>),
    ) {
        let mut start = 0;
        loop {
            let part = whole.part(start, room.bytes());
            reduce(self, part, room.part(0, part.operand.bytes()));
            start += room.bytes();
            if start >= whole.operand.bytes() || self.steps.should_stop() {
                break;
            }
        }
    }

    #[inline(always)]
    pub(super) fn in_segments_with_scratch<'a>(
        &mut self,
        whole: Reduction<'a>,
        reduce: impl FnMut(&mut Self, Reduction<'a>, View<'a>),
    ) -> Outcome {
        let room = self.steps.scratch(self.first_segment(&whole))?;
        self.in_segments(whole, room, reduce);
        Ok(())
    }
}
