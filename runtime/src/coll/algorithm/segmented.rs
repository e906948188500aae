//! A long broadcast in segments down a binary tree: ⌊log₂ p⌋ steps, and one more for each further
//! segment. No rank sends more than 2n bytes, and none is read by more than two others.
//!
//! The message is divided as bytes, so all ranks must be of one kind. Its size first goes down the
//! tree that a short one would take.

use super::*;

impl<S: Steps> Round<'_, S> {
    #[inline(never)]
    pub(crate) fn segmented_broadcast(&mut self, view: View, root: u32) -> Outcome {
        let (team, bytes, usual) = (self.team, view.bytes(), self.broadcast_tree(root));
        let array = match view.as_array() {
            Some(_) => view,
            None => self.steps.scratch(View::shape_of_bytes(bytes))?,
        };
        match team.me == root {
            true => self.steps.copy(view, array),
            false => self.expect(bytes, usual.parent),
        }
        (usual.children().iter().rev()).for_each(|&child| self.announce(bytes, child));

        let tree = (self.tree_across_hosts(root))
            .unwrap_or_else(|| Tree::binary(team.size, team.me, root));
        let segment = self.steps.engine().tunables().broadcast_segment.max(1);
        for part in (0..bytes)
            .step_by(segment)
            .map(|start| array.part(start, segment))
        {
            if team.me != root {
                self.receive(part, tree.parent);
            }
            self.steps.wait();
            tree.children()
                .iter()
                .for_each(|&child| self.send(part, child));
        }
        if team.me != root {
            self.steps.copy(array, view);
        }
        Ok(())
    }
}
