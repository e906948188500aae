//! Where each virtual register is live, and what it would cost to keep it elsewhere.
//!
//! The instructions are numbered in reverse postorder. Each has two points: it reads at an even one
//! and writes at the next.

use super::ranges::Ranges;
use super::{Clobbers, clobbered_by};
use crate::codegen::abi::{self, RegSet};
use crate::codegen::flow::Flow;
use crate::codegen::mir::{BlockId, Function, Goal, Inst, Reg};
use crate::ir::Table;

pub type Point = u32;

/// What a spill adds to a move that is needed anyway, as a share of an instruction.
const MOVE_COST: f32 = 0.3;

/// What is known about one virtual register, or about several that share a home.
#[derive(Clone, Default)]
pub struct Life {
    /// Empty if it needs no home.
    pub ranges: Ranges,
    /// The instructions that it would add if it had no register, each times its block's weight.
    pub cost: f32,
    /// The registers in which it would save a move, each with the weight of that move.
    pub wishes: Vec<(Reg, f32)>,
    /// The instruction that can make it anywhere.
    pub constant: Option<Inst>,
    /// It is made and used in one block.
    pub is_local: bool,
    /// Where some paths need no frame: whether it must outlive a call, or is used on such a path.
    pub wants_frame: Option<bool>,
}

impl Life {
    /// What it gains from a register, for each point at which it holds one.
    pub fn density(&self) -> f32 {
        let points: Point = self.ranges.iter().map(|(start, end)| end - start).sum();
        self.cost / points.max(1) as f32
    }
}

/// The lives of a function's virtual registers.
pub struct Lives {
    pub of: Table<Reg, Life>,
    /// Pairs that save a move if they share a home, each with the weight of that move.
    pub affinities: Vec<(Reg, Reg, f32)>,
    /// The first point of each block.
    pub starts: Table<BlockId, Point>,
    /// The calls, in order.
    calls: Vec<Call>,
}

/// A call, as the values that outlive it see it.
pub struct Call {
    pub point: Point,
    pub clobbered: RegSet,
    pub weight: f32,
}

/// What one instruction in `block` costs, in time and in space.
pub fn weight(function: &Function, flow: &Flow, block: BlockId) -> f32 {
    match function.goal {
        Goal::Speed => 0.1 + flow.frequency[block],
        _ => 1.0 + 0.1 * flow.frequency[block],
    }
}

/// Where a register is written, and the point after each read.
#[derive(Clone, Default)]
struct Mentions {
    definition: Option<(BlockId, Point)>,
    /// The definition is an instruction that needs a register even if nothing reads it.
    must_write: bool,
    reads: Vec<(BlockId, Point)>,
}

struct Survey {
    lives: Lives,
    mentions: Table<Reg, Mentions>,
    block: BlockId,
    point: Point,
    weight: f32,
}

impl Lives {
    pub fn of(
        function: &Function,
        flow: &Flow,
        clobbers: &Clobbers,
        start_of_calls: Option<BlockId>,
    ) -> Self {
        let mut survey = Survey {
            lives: Lives {
                of: function.regs.filled(Life::default()),
                affinities: Vec::new(),
                starts: function.blocks.filled(0),
                calls: Vec::new(),
            },
            mentions: function.regs.filled(Mentions::default()),
            block: function.entry,
            point: 0,
            weight: 0.0,
        };
        let mut ends = function.blocks.filled(0);
        for &block in &flow.order {
            survey.weight = weight(function, flow, block);
            survey.block(function, block, clobbers);
            ends[block] = survey.point;
        }

        let mut lives = survey.lives;
        let mut until = function.blocks.filled(0);
        for (reg, mentions) in survey.mentions.iter() {
            lives.of[reg].ranges = trace(mentions, flow, &lives.starts, &ends, &mut until);
            let home = mentions.definition.map(|(block, _)| block);
            lives.of[reg].is_local = mentions.reads.iter().all(|read| Some(read.0) == home);
            if let Some(start) = start_of_calls {
                let mut blocks = mentions.reads.iter().map(|read| read.0).chain(home);
                let outlives_call = lives.calls_within(&lives.of[reg].ranges).next().is_some();
                lives.of[reg].wants_frame = match outlives_call {
                    true => Some(true),
                    false => blocks.any(|at| !flow.dominates(start, at)).then_some(false),
                };
            }
        }
        lives
    }

    /// The points at which the instructions of `block` read.
    pub fn points(&self, block: BlockId) -> impl Iterator<Item = Point> {
        (self.starts[block] + 2..).step_by(2)
    }

    /// The calls across which `ranges` are live.
    pub fn calls_within(&self, ranges: &Ranges) -> impl Iterator<Item = &Call> {
        ranges.iter().flat_map(|(start, end)| {
            let first = self.calls.partition_point(|call| call.point < start);
            (self.calls[first..].iter()).take_while(move |call| call.point + 1 < end)
        })
    }

    /// The registers that some call overwrites while `ranges` are live.
    pub fn clobbered(&self, ranges: &Ranges) -> RegSet {
        let mut clobbered = RegSet::default();
        for call in self.calls_within(ranges) {
            clobbered |= call.clobbered;
            if clobbered == RegSet::VOLATILE {
                break;
            }
        }
        clobbered
    }
}

/// Walks back from each read to the definition. `until` is scratch space, all zero between calls.
fn trace(
    mentions: &Mentions,
    flow: &Flow,
    starts: &Table<BlockId, Point>,
    ends: &Table<BlockId, Point>,
    until: &mut Table<BlockId, Point>,
) -> Ranges {
    let Some((home, defined)) = mentions.definition else {
        return Ranges::default();
    };
    let mut work = mentions.reads.clone();
    work.extend(mentions.must_write.then_some((home, defined + 1)));
    let mut blocks = Vec::new();
    while let Some((block, end)) = work.pop() {
        if until[block] == 0 {
            blocks.push(block);
            if block != home {
                work.extend(flow.predecessors[block].iter().map(|&at| (at, ends[at])));
            }
        }
        until[block] = until[block].max(end);
    }

    blocks.sort_unstable_by_key(|&block| starts[block]);
    let mut stretches: Vec<(Point, Point)> = Vec::new();
    for block in blocks {
        let start = if block == home {
            defined
        } else {
            starts[block]
        };
        let end = std::mem::take(&mut until[block]);
        match stretches.last_mut() {
            Some(last) if last.1 == start => last.1 = end,
            _ => stretches.push((start, end)),
        }
    }
    stretches.into_iter().collect()
}

impl Survey {
    fn block(&mut self, function: &Function, id: BlockId, clobbers: &Clobbers) {
        let block = &function.blocks[id];
        self.block = id;
        self.lives.starts[id] = self.point;
        for (index, &param) in block.params.iter().enumerate() {
            self.mentions[param].definition = Some((id, self.point));
            if id == function.entry {
                self.wish(param, index);
            } else {
                self.mentions[param].must_write = true;
            }
        }
        for inst in block.insts() {
            self.point += 2;
            if inst.is_call() {
                self.lives.calls.push(Call {
                    point: self.point,
                    clobbered: clobbered_by(inst, clobbers),
                    weight: self.weight,
                });
            }
            self.inst(inst);
        }
        for edge in &block.edges {
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                self.copy(arg, param);
            }
        }
        self.point += 2;
    }

    fn inst(&mut self, inst: &Inst) {
        let arguments = inst.arguments();
        for (index, &arg) in arguments.iter().enumerate() {
            if !self.is_constant(arg) {
                self.read(arg, 1, 0.0);
                self.wish(arg, index);
            }
        }
        match (inst.tied_source(), &inst.sources[arguments.len()..]) {
            (Some(tied), [others @ .., _]) => {
                // The result is set before the instruction, so it may not take another's register.
                for &source in others {
                    self.read(source, if source == tied { 1 } else { 2 }, 1.0);
                }
                self.copy(tied, inst.results[0]);
            }
            (_, sources) => sources.iter().for_each(|&reg| self.read(reg, 1, 1.0)),
        }

        if inst.is_copy() && inst.is_pure() && !inst.is_constant() {
            // The moves on a loop's edges matter more, since they may cost a jump.
            let pair = (inst.sources[0], inst.results[0], self.weight / 2.0);
            self.lives
                .affinities
                .extend((!self.is_constant(pair.0)).then_some(pair));
        }

        for (index, &result) in inst.results.iter().enumerate() {
            if !result.is_virtual() {
                continue;
            }
            self.mentions[result].definition = Some((self.block, self.point + 1));
            if inst.is_call() {
                self.wish(result, index);
            } else if inst.is_constant() {
                self.lives.of[result].constant = Some(inst.clone());
                self.lives.of[result].cost -= self.weight;
            } else {
                self.mentions[result].must_write = true;
                self.lives.of[result].cost += self.weight;
            }
        }
    }

    fn is_constant(&self, reg: Reg) -> bool {
        self.lives.of[reg].constant.is_some()
    }

    /// Keeps `reg` live for `length` points from the current one.
    fn read(&mut self, reg: Reg, length: Point, cost: f32) {
        if reg.is_virtual() {
            (self.mentions[reg].reads).push((self.block, self.point + length));
            self.lives.of[reg].cost += cost * self.weight;
        }
    }

    /// A constant is made where a move would put it, so that does not count as a read.
    fn copy(&mut self, source: Reg, result: Reg) {
        if !self.is_constant(source) {
            self.read(source, 1, MOVE_COST);
            self.lives.affinities.push((source, result, self.weight));
        }
    }

    fn wish(&mut self, reg: Reg, argument: usize) {
        let life = &mut self.lives.of[reg];
        life.wishes.push((abi::argument(argument), self.weight));
        life.cost += MOVE_COST * self.weight;
    }
}
