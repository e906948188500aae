//! All to all in place, with one partner at a time: p steps of n bytes each way. In step s, the partners are
//! those whose ranks add up to s.

use super::*;

impl<S: Steps> Round<'_, S> {
    fn partners(&self) -> impl Iterator<Item = u32> + use<S> {
        let (me, size) = (self.team.me, self.team.size);
        (size - me..size)
            .chain(0..size - me)
            .filter(move |&it| it != me)
    }

    /// It needs room for one block if all are alike.
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    pub(crate) fn pairwise_alltoall_in_place(&mut self, blocks: &Blocks) -> Outcome {
        let mut spare = View::EMPTY;
        for partner in self.partners() {
            let block = blocks.of(partner);
            if !spare.is_like(block) {
                spare = self.steps.scratch(block)?;
            }
            self.steps.copy(block, spare);
            self.exchange(spare, block, partner);
        }
        Ok(())
    }
}
