//! Long operands go in segments, which bounds their scratch memory, keeps it in a cache, and lets the
//! ranks of a tree or a chain work at once.
//!
//! The last segment is shorter than the others, even if that leaves it empty. So ranks that disagree
//! about the length always meet a message of another size than they expect.

use super::*;
use crate::p2p::EAGER_BYTES;

/// A segment is this much longer than its tunable says, so that no power of two has an empty one.
const SURPLUS: usize = 128;

impl<S: Steps> Round<'_, S> {
    /// The bytes of a full segment, if the operand may be divided. It has as many elements on every
    /// kind of rank.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn segment_bytes(&self, whole: &Reduction) -> usize {
        let engine = self.steps.engine();
        let limit = match cfg!(not(spu)) && engine.job().placement.is_uniform {
            true => engine.tunables().reduction_segment,
            false => engine.tunables().spe_reduction_segment,
        };
        // No element is more than twice as wide on one machine as on another.
        let element = whole
            .element()
            .filter(|_| 2 * whole.operand.bytes() > limit);
        element.map_or(usize::MAX, |it| {
            (limit.saturating_add(SURPLUS) >> it.widest_size().trailing_zeros()) * it.size()
        })
    }

    /// Reduces each segment in turn.
    #[inline(always)]
    pub(super) fn in_segments<'a>(
        &mut self,
        whole: Reduction<'a>,
        segment_bytes: usize,
        mut reduce: impl FnMut(&mut Self, Reduction<'a>),
    ) {
        let mut start = 0;
        loop {
            let part = whole.part(start, segment_bytes);
            reduce(self, part);
            if part.operand.bytes() < segment_bytes || self.steps.should_stop() {
                break;
            }
            start += segment_bytes;
        }
    }

    /// Where [`absorb`](Self::absorb) receives operands of up to the size of this one: nowhere, if it
    /// can combine them as they come. An eager one has come whole.
    #[inline(always)]
    pub(super) fn room_to_absorb<'a>(&mut self, like: Reduction<'a>) -> Outcome<Option<View<'a>>> {
        let is_streamed = like.operand.bytes() > EAGER_BYTES
            && like.element().is_some()
            && self.steps.engine().can_stream();
        (!is_streamed)
            .then(|| self.steps.scratch(like.operand))
            .transpose()
    }
}
