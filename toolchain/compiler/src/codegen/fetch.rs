//! `hbrp`, which leaves the local store free for a cycle so that instructions can be fetched.
//!
//! An SPU can hang if 48 instructions without a branch follow the target of a hinted one. GCC's
//! port, which documents that, prevents it with an `hbrp` within 6 instructions of the target and
//! another within 22; so does this. Long runs of loads and stores, which starve fetch, get one too.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use moc_isa::{Class, Op};

use super::layout::Line;
use super::mir::{Function, Goal, Imm, Inst, Opcode};

/// The shortest run after a target that is treated. It leaves room for what is inserted.
const DANGEROUS_RUN: usize = 44;
/// Where the two `hbrp` go, in instructions from the target.
const WINDOWS: [Range<usize>; 2] = [0..4, 8..16];
/// The most loads and stores that follow each other without a pause.
const MOST_ACCESSES: usize = 24;

/// Runs last. Where pairs have been aligned it adds only whole ones, so that they stay aligned.
pub fn add_prefetches(function: &Function, mut lines: Vec<Line>) -> Vec<Line> {
    let real: Vec<usize> = (0..lines.len())
        .filter(|&at| lines[at].inst.class().is_some())
        .collect();
    let is_branch = |&at: &usize| lines[at].taken > 0.0 || lines[at].is_call();
    let mut wanted = Vec::new();
    for start in targets(function, &lines) {
        let run = real.get(start..start + DANGEROUS_RUN);
        if run.is_some_and(|run| !run.iter().any(is_branch)) {
            wanted.extend(WINDOWS.map(|window| start + window.start..start + window.end));
        }
    }
    let mut accesses = 0;
    for (position, &at) in real
        .iter()
        .enumerate()
        .filter(|_| function.goal == Goal::Speed)
    {
        accesses = if lines[at].inst.class() == Some(Class::LoadStore) {
            accesses + 1
        } else {
            0
        };
        if accesses == MOST_ACCESSES {
            wanted.push(position - 1..position + 1);
            accesses = 0;
        }
    }

    let prefetch = || Inst::new(Opcode::Prefetch, &[], Imm::None);
    let mut pairs_before = BTreeSet::new();
    for window in wanted {
        let is_idle = |&&at: &&usize| {
            let inst = &lines[at].inst;
            inst.op() == Some(Op::Lnop) && inst.is_pure() || inst.opcode == Opcode::Prefetch
        };
        match real[window.clone()].iter().find(is_idle) {
            Some(&at) => lines[at].inst = prefetch(),
            None => _ = pairs_before.insert(real[window.start.next_multiple_of(2)]),
        }
    }
    let mut result = Vec::with_capacity(lines.len());
    for (at, line) in lines.into_iter().enumerate() {
        if pairs_before.contains(&at) {
            let nop = (function.goal == Goal::Speed).then(|| Inst::spu(Op::Nop, &[], Imm::None));
            result.extend(
                nop.into_iter()
                    .chain([prefetch()])
                    .map(|inst| Line::new(inst, line.block, 0.0)),
            );
        }
        result.push(line);
    }
    result
}

/// The instructions, by their position, at which a hinted branch may arrive. Other functions hint
/// their calls and returns.
fn targets(function: &Function, lines: &[Line]) -> Vec<usize> {
    let hinted = lines
        .iter()
        .filter(|line| line.hint.is_some() && line.taken > 0.0);
    let mut blocks = HashSet::from([function.entry]);
    for line in hinted.filter(|line| !line.is_call()) {
        let block = &function.blocks[line.block];
        match line.inst.imm {
            Imm::Block(target) => _ = blocks.insert(target),
            _ => blocks.extend(block.edges.iter().map(|edge| edge.target)),
        }
    }
    let mut position = 0;
    let mut targets = Vec::new();
    for line in lines {
        position += usize::from(line.inst.class().is_some());
        let is_entered = line.inst.opcode == Opcode::Label && blocks.contains(&line.block);
        targets.extend((is_entered || line.is_call()).then_some(position));
    }
    targets
}
