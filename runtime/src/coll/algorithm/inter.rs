//! Between two groups: one step, in which each rank that needs data gets it from every rank of the
//! other group that has some.

use super::*;

impl<S: Steps> Round<'_, S> {
    #[cold]
    pub(crate) fn inter_broadcast(&mut self, view: View, root: Root) {
        match root {
            Root::Member(root) => self.receive(view, root),
            Root::Me => (0..self.team.size).for_each(|to| self.send_in_turn(view, to)),
            Root::Neighbour => {}
        }
    }

    /// The root receives and combines one operand at a time.
    #[cold]
    pub(crate) fn inter_reduce(&mut self, whole: Reduction, root: Root) -> Outcome {
        if let Root::Member(root) = root {
            self.send_in_turn(whole.operand, root);
        } else if root == Root::Me {
            let (incoming, last) = (self.steps.scratch(whole.result)?, self.team.size - 1);
            self.receive(whole.result, last);
            for from in (0..last).rev() {
                self.receive_now(incoming, from);
                (self.steps).combine(whole.op, incoming, whole.result, whole.result);
            }
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn inter_allreduce(&mut self, whole: Reduction) -> Outcome {
        self.send_to_all(whole.operand);
        let operands = self.collect(0..self.team.size, whole.result)?;
        self.fold(&operands, whole.op, whole.result);
        Ok(())
    }

    /// Neither group knows how the other divides the vector, so each rank reduces all of it and keeps
    /// its part.
    #[cold]
    pub(crate) fn inter_reduce_scatter(&mut self, blocks: &Blocks, part: View, op: Op) -> Outcome {
        let items = |members| (0..members).map(|it| blocks.typed(it).count()).sum();
        // SAFETY: the blocks follow each other.
        let operand = unsafe { blocks.typed(0).items(0, items(self.team.local_size)) };
        let result = self.steps.scratch(operand)?;
        self.inter_allreduce(Reduction {
            operand,
            result,
            op,
        })?;
        self.steps.wait();
        // SAFETY: this rank's items lie within the result.
        (self.steps).copy(
            unsafe { result.items(items(self.team.me), part.count()) },
            part,
        );
        Ok(())
    }
}
