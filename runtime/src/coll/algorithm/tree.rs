//! Up and down a [`Tree`]: ⌈log₂ p⌉ steps of n bytes each way.

use super::*;

impl<S: Steps> Round<'_, S> {
    /// The farthest child comes first, since it has the most to pass on.
    #[cfg_attr(not(spu), inline(always))]
    pub(crate) fn tree_broadcast(&mut self, tree: &Tree, view: View) {
        if tree.parent != self.team.me {
            self.receive_now(view, tree.parent);
        }
        for &child in tree.children().iter().rev() {
            // Children that pass nothing on may as well get it at the same time.
            match cfg!(not(spu)) && tree.children().len() + 1 == self.team.size as usize {
                true => self.send(view, child),
                false => self.send_in_turn(view, child),
            }
        }
    }

    #[cold]
    pub(crate) fn tree_barrier(&mut self, tree: &Tree) {
        for &child in tree.children() {
            self.receive_now(View::EMPTY, child);
        }
        self.send_up(tree, View::EMPTY);
        self.tree_broadcast(tree, View::EMPTY);
    }

    /// Leaves the total in the result of the tree's root. The others' results are not touched.
    pub(crate) fn tree_reduce(&mut self, tree: &Tree, mut whole: Reduction) -> Outcome {
        let (is_root, segment) = (tree.parent == self.team.me, self.segment_bytes(&whole));
        let room = self.room_for_children(tree, whole.part(0, segment))?;
        let partial =
            (!is_root).then(|| self.room_unless_leaf(tree, whole.operand.part(0, segment)));
        let partial = partial.transpose()?;
        whole.result = partial.map_or(whole.result, |_| whole.operand);
        self.in_segments(whole, segment, |round, mut part| {
            part.result = partial.map_or(part.result, |it| it.part(0, part.operand.bytes()));
            // The last partial result may still be on its way up.
            round.steps.wait();
            round.climb(tree, part, room);
        });
        Ok(())
    }

    /// For an operator that need not commute: up the tree whose root is rank 0, and on to `root`.
    #[cfg_attr(spu, cold)]
    pub(crate) fn tree_reduce_in_order(&mut self, whole: Reduction, root: u32) -> Outcome {
        let total = self.reduce_to_first(whole, self.team.me == root)?;
        self.pass_on(total, whole.result, root);
        Ok(())
    }

    /// The first half of that. It returns where the total is on rank 0.
    pub(super) fn reduce_to_first<'a>(
        &mut self,
        mut whole: Reduction<'a>,
        has_result: bool,
    ) -> Outcome<View<'a>> {
        let tree = self.team.binomial(0);
        if !has_result {
            whole.result = self.room_unless_leaf(&tree, whole.operand)?;
        }
        let room = self.room_for_children(&tree, whole)?;
        self.climb(&tree, whole, room);
        self.steps.wait();
        Ok(whole.result)
    }

    /// The second half: moves the total from rank 0 into the root's result.
    pub(super) fn pass_on(&mut self, total: View, result: View, root: u32) {
        match (self.team.me == 0, self.team.me == root) {
            (true, true) => self.steps.copy(total, result),
            (true, false) => self.send_in_turn(total, root),
            (false, true) => self.receive(result, 0),
            (false, false) => {}
        }
    }

    /// A reduction and then a broadcast, so that every rank gets the bits that one has computed.
    #[cfg_attr(spu, cold)]
    #[inline(never)]
    pub(crate) fn tree_allreduce(&mut self, tree: &Tree, whole: Reduction) -> Outcome {
        let segment = self.segment_bytes(&whole);
        let room = self.room_for_children(tree, whole.part(0, segment))?;
        self.in_segments(whole, segment, |round, part| {
            round.climb(tree, part, room);
            // The result may be what is being sent up.
            round.steps.wait();
            round.tree_broadcast(tree, part.result);
        });
        Ok(())
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn room_for_children<'a>(
        &mut self,
        tree: &Tree,
        like: Reduction<'a>,
    ) -> Outcome<Option<View<'a>>> {
        match tree.children() {
            [] => Ok(None),
            _ => self.room_to_absorb(like),
        }
    }

    /// A leaf writes nothing, and so gets the operand itself.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn room_unless_leaf<'a>(&mut self, tree: &Tree, operand: View<'a>) -> Outcome<View<'a>> {
        match tree.children() {
            [] => Ok(operand),
            _ => self.steps.scratch(operand),
        }
    }

    /// Combines the rank's operand and its children's partial results in its result, and sends that up.
    #[inline(never)]
    fn climb(&mut self, tree: &Tree, mut part: Reduction, room: Option<View>) {
        for &child in tree.children() {
            self.absorb(part, true, room, child);
            part.operand = part.result;
        }
        if tree.parent == self.team.me {
            self.steps.copy(part.operand, part.result);
        }
        self.send_up(tree, part.operand);
    }

    #[inline(always)]
    fn send_up(&mut self, tree: &Tree, view: View) {
        if tree.parent != self.team.me {
            self.send_in_turn(view, tree.parent);
        }
    }
}
