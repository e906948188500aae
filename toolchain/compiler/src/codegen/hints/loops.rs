//! A hint stays until the next, so a loop with one likely branch is hinted once, from outside.

use super::{Hint, LONGEST_GAP, Planner, SHORTEST_GAP};
use crate::codegen::mir::{BlockId, Imm};
use crate::ir::Table;

/// A branch in a loop goes without a hint, to keep another's alive, if it is this much rarer.
const NEGLIGIBLE: f32 = 0.2;

impl Planner<'_> {
    /// Hints from outside each innermost loop that has no call and one branch that matters.
    pub fn hint_loops(&mut self) -> Vec<Hint> {
        let mut branches: Table<BlockId, Vec<usize>> = self.function.blocks.filled(Vec::new());
        let mut is_simple = self.function.blocks.filled(true);
        for (index, line) in self.lines.iter().enumerate() {
            let mut loops = self.flow.loops(line.block);
            if let Some(innermost) = loops.next() {
                is_simple[innermost] &= !line.is_call();
                branches[innermost].extend(self.wanted[index].then_some(index));
            }
            loops.next().inspect(|&outer| is_simple[outer] = false);
        }

        let mut hints = Vec::new();
        for (header, branches) in branches.iter().filter(|&(header, _)| is_simple[header]) {
            let weight =
                |&index: &usize| self.lines[index].frequency(self.flow) * self.lines[index].taken;
            let total: f32 = branches.iter().map(weight).sum();
            let is_main = |index: &&usize| total - weight(index) <= NEGLIGIBLE * weight(index);
            let Some(hint) =
                (branches.iter().find(is_main)).and_then(|&b| self.hint_loop(header, b))
            else {
                continue;
            };
            // The way into the loop must not replace the hint.
            let rest = hint.before..self.spans[hint.block].end;
            (rest.chain(branches.iter().copied())).for_each(|index| self.wanted[index] = false);
            hints.push(hint);
        }
        // Two loops that start from one block cannot both have their way.
        hints.sort_by_key(|hint| hint.before);
        hints.dedup_by(|later, earlier| {
            self.wanted[later.branch] |= later.block == earlier.block;
            later.block == earlier.block
        });
        let mut is_hinted = self.function.blocks.filled(false);
        for hint in &hints {
            self.is_taken[hint.before - 1..self.spans[hint.block].end].fill(true);
            is_hinted[self.flow.header[self.lines[hint.branch].block].unwrap_or(hint.block)] = true;
        }
        for (line, is_taken) in self.lines.iter().zip(&mut self.is_taken) {
            *is_taken |= self.flow.header[line.block].is_some_and(|header| is_hinted[header]);
        }
        hints
    }

    fn hint_loop(&self, header: BlockId, branch: usize) -> Option<Hint> {
        let block = self.flow.dominator[header];
        let is_inside = |&source: &BlockId| self.flow.dominates(header, source);
        let sources = self.flow.predecessors[header].iter();
        let has_one_way_in = sources.filter(|source| !is_inside(source)).eq([&block]);
        let is_outside = self.flow.frequency[block] < self.flow.frequency[header];
        if !has_one_way_in || !is_outside || self.lines[branch].inst.imm == Imm::None {
            return None;
        }
        let span = self.spans[block].clone();
        let is_exit =
            |&index: &usize| self.lines[index].taken > 0.0 && !self.lines[index].is_call();
        let end = span
            .clone()
            .rev()
            .take_while(is_exit)
            .last()
            .unwrap_or(span.end);
        // Start early enough for the first iteration, if the block allows.
        let needed =
            SHORTEST_GAP.saturating_sub(self.instructions(self.spans[header].start..branch));
        let is_free = |&index: &usize| !self.lines[index].is_call();
        let earlier = (span.start + 1..end).rev().take_while(is_free);
        let before = earlier.take(needed).last().unwrap_or(end);
        let hint = Hint {
            before,
            block,
            branch,
            padding: 0,
        };
        (before.abs_diff(branch) < LONGEST_GAP).then_some(hint)
    }

    fn instructions(&self, range: std::ops::Range<usize>) -> usize {
        let lines = range.map(|index| &self.lines[index]);
        lines.filter(|line| line.inst.class().is_some()).count()
    }
}
