//! Branch hints.
//!
//! The SPU assumes that a branch falls through, unless the latest hint says otherwise. A hint needs
//! eight instructions and about fifteen cycles to take effect, and the next one replaces it. So the
//! branches that lose most time choose first, and each keeps the stretch before it to itself.

mod ahead;
mod loops;

use moc_isa::Op;

use super::flow::Flow;
use super::layout::Line;
use super::mir::{BlockId, Function, Imm, Inst, Opcode, Reg};
use super::pairing::issue_cycles;
use crate::ir::Table;

/// What a branch costs that goes where no hint said.
pub const MISS: f32 = 18.0;
/// A hint with fewer instructions between it and its branch is ignored.
const SHORTEST_GAP: usize = 8;
/// Lines between a hint and its branch, at most. Its field reaches 255, and padding is still to come.
const LONGEST_GAP: usize = 160;
/// A branch is hinted if it is taken more often than this.
const LIKELY: f32 = 0.55;

/// A hint that is to be inserted.
struct Hint {
    /// The index of the line that it goes before.
    before: usize,
    block: BlockId,
    branch: usize,
    /// The no-ops that must follow it.
    padding: usize,
}

struct Planner<'a> {
    function: &'a Function,
    flow: &'a Flow,
    lines: &'a [Line],
    cycles: Vec<u32>,
    /// The branches that should have a hint of their own just ahead.
    wanted: Vec<bool>,
    /// The lines between a hint and its branch.
    is_taken: Vec<bool>,
    /// The lines of each block.
    spans: Table<BlockId, std::ops::Range<usize>>,
}

pub fn add_hints(function: &Function, flow: &Flow, lines: Vec<Line>) -> Vec<Line> {
    let mut spans = function.blocks.filled(0..0);
    for (index, line) in lines.iter().enumerate() {
        if line.inst.opcode == Opcode::Label {
            spans[line.block].start = index;
        }
        spans[line.block].end = index + 1;
    }
    let loss = |line: &Line| MISS * (2.0 * line.taken - 1.0) * line.frequency(flow);
    let wants_hint = |line: &Line| line.taken > LIKELY && loss(line) >= function.exchange_rate();
    let mut planner = Planner {
        function,
        flow,
        cycles: issue_cycles(&lines),
        wanted: lines.iter().map(wants_hint).collect(),
        is_taken: vec![false; lines.len()],
        spans,
        lines: &lines,
    };
    let mut hints = planner.hint_loops();
    let mut branches: Vec<_> = (0..lines.len()).filter(|&at| planner.wanted[at]).collect();
    branches.sort_by(|&a, &b| loss(&lines[b]).total_cmp(&loss(&lines[a])));
    hints.extend(branches.into_iter().flat_map(|at| planner.hint_ahead(at)));
    insert(lines, hints)
}

/// The register that holds the destination of a branch.
fn target_register(branch: &Inst) -> Option<Reg> {
    (branch.sources.first().copied()).filter(|_| branch.imm == Imm::None)
}

fn insert(mut lines: Vec<Line>, mut hints: Vec<Hint>) -> Vec<Line> {
    hints.sort_by_key(|hint| std::cmp::Reverse(hint.padding));
    let mut additions = Vec::new();
    for hint in hints {
        let branch = &mut lines[hint.branch];
        let inst = match target_register(&branch.inst) {
            Some(target) => Inst::spu(Op::Hbr, &[target], Imm::None),
            None => Inst::spu(Op::Hbrr, &[], branch.inst.imm),
        };
        let mut line = Line::new(inst, hint.block, 0.0);
        line.hint = Some(hint.branch);
        additions.push((hint.before, line));
        // Padding goes next to the branch, in cycles that would be spent waiting for the hint.
        let is_first = branch.hint.replace(hint.branch).is_none();
        let padding = [Op::Nop, Op::Lnop].into_iter().cycle().take(hint.padding);
        for op in padding.filter(|_| is_first) {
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
