//! The shape of a function's control flow: order, dominators, loops and estimated frequencies.
//!
//! Dominators are found as by Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm";
//! frequencies as by Wu and Larus, "Static Branch Frequency and Program Profile Analysis".

use super::mir::{Block, BlockId, Function, Opcode};
use crate::ir::{Table, cfg, legal};

/// No loop is assumed to repeat more often than this each time that it is entered.
const MOST_TRIPS: f32 = 16.0;

/// The targets of each block's edges, with their probabilities.
type Edges = Table<BlockId, Vec<(BlockId, f32)>>;

/// An analysis of a function's graph. It is stale once an edge changes.
pub struct Flow {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<BlockId>,
    /// The start of each edge into a block.
    pub predecessors: Table<BlockId, Vec<BlockId>>,
    /// The immediate dominator. The entry has itself.
    pub dominator: Table<BlockId, BlockId>,
    /// The header of the innermost loop around a block, which may be the block itself.
    pub header: Table<BlockId, Option<BlockId>>,
    /// Executions of each block for one of the entry.
    pub frequency: Table<BlockId, f32>,
    /// For a loop's header, the header of the next loop around it.
    outer: Table<BlockId, Option<BlockId>>,
    rank: Table<BlockId, usize>,
    /// The numbers that a block and those it dominates have in a preorder of the dominator tree.
    subtree: Table<BlockId, std::ops::Range<usize>>,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let edges =
            |block: &Block| (block.edges.iter().map(|e| (e.target, e.probability))).collect();
        Self::new(&function.blocks.values().map(edges).collect())
    }

    /// The same for legal IR, with all edges of a block equally likely.
    pub fn of_legal(function: &legal::Function) -> Self {
        let edges = |block: &legal::Block| {
            let targets = block.terminator.successors();
            (targets.iter().map(|&to| (to, 1.0 / targets.len() as f32))).collect()
        };
        Self::new(&function.blocks.values().map(edges).collect())
    }

    fn new(blocks: &Edges) -> Self {
        let targets = |edges: &Vec<(BlockId, f32)>| edges.iter().map(|edge| edge.0).collect();
        let order = cfg::reverse_postorder(&blocks.values().map(targets).collect());
        let mut flow = Self {
            predecessors: blocks.filled(Vec::new()),
            dominator: blocks.filled(order[0]),
            header: blocks.filled(None),
            frequency: blocks.filled(0.0),
            outer: blocks.filled(None),
            rank: blocks.filled(usize::MAX),
            subtree: blocks.filled(0..0),
            order,
        };
        for (rank, &block) in flow.order.iter().enumerate() {
            flow.rank[block] = rank;
            for &(target, _) in &blocks[block] {
                flow.predecessors[target].push(block);
            }
        }
        flow.find_dominators();
        flow.find_loops();
        flow.find_frequencies(blocks);
        flow
    }

    /// Whether every path to `block` passes through `dominator`.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.subtree[dominator].contains(&self.subtree[block].start)
    }

    /// The last block that dominates both.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.rank[a] > self.rank[b] {
                a = self.dominator[a];
            } else {
                b = self.dominator[b];
            }
        }
        a
    }

    /// The reachable blocks, each followed directly by those that it dominates.
    pub fn dominator_preorder(&self) -> Vec<BlockId> {
        let mut blocks = self.order.clone();
        blocks.sort_unstable_by_key(|&block| self.subtree[block].start);
        blocks
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.header[block], |&header| self.outer[header])
    }

    /// The last block that dominates `block` and is in no loop.
    pub fn outside_loops(&self, mut block: BlockId) -> BlockId {
        while let Some(header) = self.header[block] {
            block = self.dominator[header];
        }
        block
    }

    /// Whether an edge goes back to the same or an earlier block.
    pub fn is_backward(&self, from: BlockId, to: BlockId) -> bool {
        self.rank[to] <= self.rank[from]
    }

    fn find_dominators(&mut self) {
        let mut first_round = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for rank in 1..self.order.len() {
                let block = self.order[rank];
                // The latest predecessors come first, so that each search starts where the last ended.
                let sources = self.predecessors[block].iter().rev().copied();
                let known = sources.filter(|&source| !first_round || self.rank[source] < rank);
                if let Some(found) = known.reduce(|a, b| self.common_dominator(a, b)) {
                    changed |= first_round || found != self.dominator[block];
                    self.dominator[block] = found;
                }
            }
            first_round = false;
        }

        let mut size = self.rank.filled(1);
        for &block in self.order[1..].iter().rev() {
            size[self.dominator[block]] += size[block];
        }
        let mut next = self.rank.filled(0);
        for &block in &self.order {
            let start = next[self.dominator[block]];
            next[self.dominator[block]] += size[block];
            next[block] = start + 1;
            self.subtree[block] = start..start + size[block];
        }
    }

    /// Walks back from each back edge to its header, inner loops first, stepping over those.
    fn find_loops(&mut self) {
        for &header in self.order.iter().rev() {
            let mut work = self.predecessors[header].clone();
            work.retain(|&source| self.dominates(header, source));
            if !work.is_empty() {
                self.header[header] = Some(header);
            }
            while let Some(block) = work.pop() {
                match self.loops(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        self.outer[inner] = Some(header);
                        work.extend(&self.predecessors[inner]);
                    }
                    None => {
                        self.header[block] = Some(header);
                        work.extend(&self.predecessors[block]);
                    }
                }
            }
        }
    }

    fn find_frequencies(&mut self, blocks: &Edges) {
        let mut members = blocks.filled(Vec::new());
        for &block in &self.order {
            self.loops(block).for_each(|at| members[at].push(block));
        }
        members[self.order[0]] = self.order.clone();

        let mut trips = blocks.filled(1.0);
        let mut frequency = blocks.filled(0.0);
        for &header in self.order.iter().rev() {
            members[header].iter().for_each(|&at| frequency[at] = 0.0);
            frequency[header] = 1.0;
            let mut repeats = 0.0f32;
            for &block in &members[header] {
                frequency[block] = f32::clamp(frequency[block] * trips[block], 1e-9, 1e9);
                for &(target, probability) in &blocks[block] {
                    let share = frequency[block] * probability;
                    if target == header {
                        repeats += share;
                    } else if !self.is_backward(block, target) {
                        frequency[target] += share;
                    }
                }
            }
            trips[header] = 1.0 / (1.0 - repeats).max(1.0 / MOST_TRIPS);
        }
        self.frequency = frequency;
    }
}

/// Gives a block of its own to each edge of a branch that has arguments or joins other edges, so
/// that there is a place for code that belongs to the edge alone.
pub fn split_edges(function: &mut Function) {
    let flow = Flow::of(function);
    for &block in &flow.order {
        if function.blocks[block].exit.opcode != Opcode::Branch {
            continue;
        }
        for index in 0..2 {
            let edge = &mut function.blocks[block].edges[index];
            if !edge.args.is_empty() || flow.predecessors[edge.target].len() > 1 {
                let between = Block::jumping(edge.target, std::mem::take(&mut edge.args));
                function.blocks[block].edges[index].target = function.blocks.push(between);
            }
        }
    }
}
