//! Branch hints.
//!
//! The SPU assumes that a branch falls through, unless the latest hint says otherwise. A hint needs
//! eight instructions and about fifteen cycles to take effect, and the next one replaces it. So the
//! branches that lose most time choose first, and each keeps the stretch before it to itself.

mod ahead;
mod loops;

use std::ops::Range;

use moc_isa::Op;

use super::abi;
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
    /// Whether the link register is likely to hold the return address just before each line.
    has_link: Vec<bool>,
    /// The lines of each block.
    spans: Table<BlockId, Range<usize>>,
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
        has_link: where_link_is_held(function, flow, &lines, &spans),
        spans,
        lines: &lines,
    };
    let mut hints = planner.hint_loops();
    let mut branches: Vec<_> = (0..lines.len()).filter(|&at| planner.wanted[at]).collect();
    branches.sort_by(|&a, &b| loss(&lines[b]).total_cmp(&loss(&lines[a])));
    hints.extend(branches.into_iter().flat_map(|at| planner.hint_ahead(at)));
    insert(lines, hints)
}

/// A path without a call never loses the link, so its return can be hinted long before the
/// epilogue loads the link again. On the other paths such a hint is wrong, which does no harm.
fn where_link_is_held(
    function: &Function,
    flow: &Flow,
    lines: &[Line],
    spans: &Table<BlockId, Range<usize>>,
) -> Vec<bool> {
    let mut has_link = vec![false; lines.len()];
    // How often each block is entered with the link and without it, other than by a back edge.
    let mut entries = function.blocks.filled([0.0f32; 2]);
    for &id in &flow.order {
        let [with, without] = entries[id];
        let mut chance = if id == function.entry {
            1.0
        } else {
            with / (with + without).max(f32::MIN_POSITIVE)
        };
        for index in spans[id].clone() {
            has_link[index] = chance > LIKELY;
            if lines[index].inst.results.contains(&abi::LINK) {
                chance = f32::from(!lines[index].is_call());
            }
        }
        for edge in &function.blocks[id].edges {
            let frequency = flow.frequency[id] * edge.probability;
            entries[edge.target][0] += frequency * chance;
            entries[edge.target][1] += frequency * (1.0 - chance);
        }
    }
    has_link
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
