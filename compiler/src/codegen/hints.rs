//! Branch hints.
//!
//! The SPU assumes that a branch falls through, unless the latest hint says otherwise. A hint needs
//! eight instructions and about fifteen cycles to take effect, and the next one replaces it. So each
//! branch that is likely to be taken gets a hint far enough ahead, but after the branch hinted
//! before. A loop with just one such branch is hinted once, from outside.

use moc_isa::{Class, Op, Pipe};

use super::flow::Flow;
use super::layout::{Line, RARE};
use super::mir::{BlockId, Function, Goal, Imm, Inst, Opcode};
use super::pairing::issue_cycles;
use crate::ir::Table;

/// A hint with fewer instructions between it and its branch is ignored.
const SHORTEST_GAP: usize = 8;
/// Lines between a hint and its branch, at most. Its field reaches 255, and padding is still to come.
const LONGEST_GAP: usize = 160;
/// A hint this many cycles ahead of its branch is never waited for.
const LEAD: u32 = Class::Hint.latency() + 2;
/// A branch is hinted if it is taken more often than this.
const LIKELY: f32 = 0.55;
/// A hint covers a branch if at least this share of the branch's executions pass the hint first.
const COVERED: f32 = 0.6;
/// A branch in a loop goes without a hint, to keep another's alive, if it is this much rarer.
const NEGLIGIBLE: f32 = 0.2;

/// A hint that is to be inserted.
struct Hint {
    /// The index of the line that it goes before.
    before: usize,
    block: BlockId,
    branch: usize,
    /// The no-ops that must follow it.
    padding: usize,
}

pub fn add_hints(function: &Function, flow: &Flow, lines: Vec<Line>) -> Vec<Line> {
    let mut planner = Planner {
        function,
        flow,
        cycles: issue_cycles(&lines),
        wanted: lines
            .iter()
            .map(|line| wants_hint(function, flow, line))
            .collect(),
        spans: function.blocks.filled(0..0),
        lines: &lines,
    };
    for (index, line) in lines.iter().enumerate() {
        let span = &mut planner.spans[line.block];
        *span = if line.inst.opcode == Opcode::Label {
            index
        } else {
            span.start
        }..index + 1;
    }
    let mut hints = planner.hint_loops();
    let mut floors = vec![false; lines.len()];
    for hint in &hints {
        floors[hint.before - 1..planner.spans[hint.block].end].fill(true);
        floors[hint.branch] = true;
    }
    for branch in (0..lines.len()).filter(|&index| planner.wanted[index]) {
        hints.extend(planner.hint_ahead(branch, &floors));
        floors[branch] |= hints.last().is_some_and(|hint| hint.branch == branch);
    }
    insert(lines, hints)
}

fn wants_hint(function: &Function, flow: &Flow, line: &Line) -> bool {
    let often = match function.goal {
        Goal::Speed => RARE,
        _ => 2.0,
    };
    let never_returns = function.blocks[line.block].exit.opcode == Opcode::Unreachable
        && line.block != function.entry
        && flow.frequency[line.block] < 0.5;
    line.taken > LIKELY && flow.frequency[line.block] * line.taken >= often && !never_returns
}

fn is_call(line: &Line) -> bool {
    matches!(line.inst.op(), Some(Op::Brsl | Op::Bisl))
}

/// The register that holds the destination of a branch.
fn target_register(branch: &Inst) -> Option<super::mir::Reg> {
    (branch.sources.first().copied()).filter(|_| branch.imm == Imm::None)
}

struct Planner<'a> {
    function: &'a Function,
    flow: &'a Flow,
    lines: &'a [Line],
    cycles: Vec<u32>,
    /// The branches that should have a hint of their own just ahead.
    wanted: Vec<bool>,
    /// The lines of each block.
    spans: Table<BlockId, std::ops::Range<usize>>,
}

impl Planner<'_> {
    /// Hints from outside each innermost loop that has no call and one branch that matters.
    fn hint_loops(&mut self) -> Vec<Hint> {
        let mut branches: Table<BlockId, Vec<usize>> = self.function.blocks.filled(Vec::new());
        let mut is_simple = self.function.blocks.filled(true);
        for (index, line) in self.lines.iter().enumerate() {
            let mut loops = self.flow.loops(line.block);
            if let Some(innermost) = loops.next() {
                is_simple[innermost] &= !is_call(line);
                branches[innermost].extend(self.wanted[index].then_some(index));
            }
            loops.next().inspect(|&outer| is_simple[outer] = false);
        }

        let mut hints = Vec::new();
        for (header, branches) in branches.iter().filter(|&(header, _)| is_simple[header]) {
            let weight = |&index: &usize| {
                self.flow.frequency[self.lines[index].block] * self.lines[index].taken
            };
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
            |&index: &usize| self.lines[index].taken > 0.0 && !is_call(&self.lines[index]);
        let end = span
            .clone()
            .rev()
            .take_while(is_exit)
            .last()
            .unwrap_or(span.end);
        // Start early enough for the first iteration, if the block allows.
        let needed =
            SHORTEST_GAP.saturating_sub(self.instructions(self.spans[header].start..branch));
        let is_free = |&index: &usize| !is_call(&self.lines[index]);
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

    /// A hint on the way to `branch`, after any line that `floors` marks.
    fn hint_ahead(&self, branch: usize, floors: &[bool]) -> Option<Hint> {
        let earliest = self.earliest(branch, floors);
        let is_in_time = |&before: &usize| {
            self.cycles[branch] - self.cycles[before - 1] > LEAD
                && self.instructions(before..branch) >= SHORTEST_GAP
        };
        let latest = (earliest..branch)
            .rev()
            .find(is_in_time)
            .unwrap_or(earliest);
        let mut places = (earliest..=latest).rev().take(SHORTEST_GAP);
        let before = places
            .find(|&before| self.has_free_slot(before))
            .unwrap_or(latest);

        let line = &self.lines[branch];
        let padding = SHORTEST_GAP.saturating_sub(self.instructions(before..branch));
        let most_padding = match self.function.goal {
            Goal::Speed if self.flow.header[line.block].is_some() => 6,
            Goal::Speed => 3,
            _ => 0,
        };
        (padding <= most_padding).then_some(Hint {
            before,
            block: self.lines[before - 1].block,
            branch,
            padding,
        })
    }

    /// The first line before which a hint for `branch` would reach it on most paths.
    fn earliest(&self, branch: usize, floors: &[bool]) -> usize {
        let target = target_register(&self.lines[branch].inst);
        let mut covered = 1.0;
        let mut before = branch;
        while branch - before < LONGEST_GAP && before > 1 {
            let line = &self.lines[before - 1];
            if line.inst.opcode == Opcode::Label {
                covered *= self.share_falling_into(before - 1);
            }
            let sets_target = target.is_some_and(|target| line.inst.results.contains(&target));
            if covered < COVERED || floors[before - 1] || line.taken == 1.0 || sets_target {
                break;
            }
            before -= 1;
        }
        before
    }

    /// The share of a block's executions that come from the line before its label, or 0 if that
    /// line mostly leads elsewhere.
    fn share_falling_into(&self, label: usize) -> f32 {
        let (from, to) = (self.lines[label - 1].block, self.lines[label].block);
        let edges = self.function.blocks[from].edges.iter();
        let chance: f32 = edges
            .filter(|e| e.target == to)
            .map(|e| e.probability)
            .sum();
        match chance >= 1.0 - LIKELY && self.lines[label - 1].taken < 1.0 {
            true => (self.flow.frequency[from] * chance / self.flow.frequency[to]).min(1.0),
            false => 0.0,
        }
    }

    /// Whether the odd pipe is idle just before a line.
    fn has_free_slot(&self, before: usize) -> bool {
        let gap = self.cycles[before] - self.cycles[before - 1];
        let previous = self.lines[before - 1].inst.class().map(Class::pipe);
        previous.is_some() && gap > u32::from(previous == Some(Pipe::Odd))
    }

    fn instructions(&self, range: std::ops::Range<usize>) -> usize {
        let lines = range.map(|index| &self.lines[index]);
        lines.filter(|line| line.inst.class().is_some()).count()
    }
}

fn insert(mut lines: Vec<Line>, mut hints: Vec<Hint>) -> Vec<Line> {
    hints.sort_by_key(|hint| hint.before);
    let mut additions = Vec::new();
    for (number, hint) in hints.iter().enumerate() {
        let branch = &mut lines[hint.branch];
        branch.hint = Some(number);
        let inst = match target_register(&branch.inst) {
            Some(target) => Inst::spu(Op::Hbr, &[target], Imm::None),
            None => Inst::spu(Op::Hbrr, &[], branch.inst.imm),
        };
        let mut line = Line::new(inst, hint.block, 0.0);
        line.hint = Some(number);
        additions.push((hint.before, line));
        // Padding goes next to the branch, in cycles that would be spent waiting for the hint.
        for op in [Op::Nop, Op::Lnop].into_iter().cycle().take(hint.padding) {
            let line = Line::new(Inst::spu(op, &[], Imm::None), branch.block, 0.0);
            additions.push((hint.branch, line));
        }
    }
    additions.sort_by_key(|addition| addition.0);

    let mut additions = additions.into_iter().peekable();
    let mut result = Vec::new();
    for (index, line) in lines.into_iter().enumerate() {
        while let Some((_, addition)) = additions.next_if(|addition| addition.0 == index) {
            result.push(addition);
        }
        result.push(line);
    }
    result.extend(additions.map(|(_, addition)| addition));
    result
}
