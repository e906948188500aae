//! The dependences among the instructions of a loop, within an iteration and from one to another.

use std::collections::{HashMap, HashSet};

use moc_isa::{Class, Op, Pipe};

use super::addresses::{Sum, Sums};
use super::modulo::MOST_STAGES;
use super::shape::Loop;
use crate::codegen::abi::QUADWORD;
use crate::codegen::alias::Place;
use crate::codegen::mir::{Effect, Function, Inst, Opcode, Reg};
use crate::codegen::schedule::DOUBLE_STALL;
use crate::ir::Table;

/// The index of a node.
pub type NodeId = usize;

/// What an instruction reads.
#[derive(Clone, Copy)]
pub enum Operand {
    Invariant(Reg),
    /// The result that a node had so many iterations earlier.
    Result(NodeId, u32),
}

/// An instruction. Its registers are still those of the original loop.
#[derive(Clone)]
pub struct Node {
    pub inst: Inst,
    /// One for each source. The branch has further ones, for the values that outlive the loop.
    pub operands: Vec<Operand>,
}

/// Node `to`, `distance` iterations later, must issue at least `delay` cycles after node `from`.
#[derive(Clone, Copy)]
pub struct Dependence {
    pub from: NodeId,
    pub to: NodeId,
    pub delay: u32,
    pub distance: u32,
}

/// A loop without parameters: each stands for the result of a node in an earlier iteration.
#[derive(Clone)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub branch: NodeId,
    pub dependences: Vec<Dependence>,
    /// What stands for the result of a node so many iterations before the first.
    pub initial: HashMap<(NodeId, u32), Reg>,
    /// The registers that are read after the loop, in the order of the branch's further operands.
    pub outputs: Vec<Reg>,
}

impl Node {
    pub fn pipe(&self) -> Pipe {
        self.inst.class().map_or(Pipe::Even, Class::pipe)
    }

    /// The cycles for which it keeps both pipes to itself; zero if it shares its cycle.
    pub fn blocking(&self) -> u32 {
        if self.inst.class() == Some(Class::Double) {
            1 + DOUBLE_STALL
        } else {
            0
        }
    }
}

impl Graph {
    /// `None` if the loop has an instruction that must keep its place.
    pub fn of(
        function: &mut Function,
        shape: &Loop,
        sums: &Sums,
        elsewhere: &Table<Reg, bool>,
    ) -> Option<Self> {
        let block = function.blocks[shape.body].clone();
        if !block.body.iter().all(is_movable) {
            return None;
        }
        let results = block.body.iter().flat_map(|inst| &inst.results);
        let mut outputs: Vec<Reg> = results.chain(&block.params).copied().collect();
        let variant: HashSet<Reg> = outputs.iter().copied().collect();
        outputs.retain(|&reg| elsewhere[reg]);

        // Each parameter needs a next value of its own that the loop makes.
        let (mut insts, mut taken, mut next) = (block.body, HashSet::new(), HashMap::new());
        for (&param, mut value) in block
            .params
            .iter()
            .zip(shape.next_values(function).to_vec())
        {
            if !variant.contains(&value) || !taken.insert(value) {
                let copy = function.new_reg();
                insts.push(Inst::copy(copy, std::mem::replace(&mut value, copy)));
            }
            next.insert(param, value);
        }
        insts.push(block.exit);
        let makers = insts
            .iter()
            .enumerate()
            .filter_map(|(id, inst)| Some((*inst.results.first()?, id)));
        let makers: HashMap<Reg, NodeId> = makers.collect();
        let operand = |&reg: &Reg| {
            if !variant.contains(&reg) {
                return Some(Operand::Invariant(reg));
            }
            // Parameters that only change places with each other have no maker.
            let chain = std::iter::successors(Some(reg), |reg| next.get(reg).copied());
            let mut chain = chain.zip(0..=next.len() as u32);
            chain.find_map(|(reg, distance)| Some(Operand::Result(*makers.get(&reg)?, distance)))
        };

        let mut initial = HashMap::new();
        for (param, &first) in block.params.iter().zip(shape.first_values(function)) {
            if let Operand::Result(node, distance) = operand(param)? {
                initial.insert((node, distance), first);
            }
        }
        let branch = insts.len() - 1;
        let node = |inst: Inst| {
            let further = outputs.iter().filter(|_| inst.opcode == Opcode::Branch);
            let operands = inst
                .sources
                .iter()
                .chain(further)
                .map(operand)
                .collect::<Option<_>>()?;
            Some(Node { inst, operands })
        };
        let nodes = insts.into_iter().map(node).collect::<Option<_>>()?;
        let mut graph = Self {
            nodes,
            branch,
            dependences: Vec::new(),
            initial,
            outputs,
        };
        graph.order_results();
        graph.order_memory(function, shape, sums, &variant);
        Some(graph)
    }

    fn order_results(&mut self) {
        for (to, node) in self.nodes.iter().enumerate() {
            for &operand in &node.operands[..node.inst.sources.len()] {
                if let Operand::Result(from, distance) = operand {
                    let delay = self.nodes[from].inst.latency();
                    self.dependences.push(Dependence {
                        from,
                        to,
                        delay,
                        distance,
                    });
                }
            }
        }
    }

    fn order_memory(
        &mut self,
        function: &Function,
        shape: &Loop,
        sums: &Sums,
        variant: &HashSet<Reg>,
    ) {
        let counters = shape.counters(function);
        let access = |(id, node): (NodeId, &Node)| {
            let place = node.inst.place()?;
            let address = sums.address(&node.inst, &counters);
            Some(Access {
                id,
                stores: node.inst.results.is_empty(),
                place,
                lasting_place: place.in_any_iteration(function.renewed_classes),
                stride: address.stride(|reg| !variant.contains(&reg)),
                address,
            })
        };
        let accesses: Vec<Access> = self.nodes.iter().enumerate().filter_map(access).collect();
        for first in &accesses {
            for second in accesses
                .iter()
                .filter(|second| first.id != second.id && (first.stores || second.stores))
            {
                // The nearest iteration is enough, since the later ones come later still.
                let mut distances = u32::from(second.id < first.id)..=MOST_STAGES;
                if let Some(distance) = distances.find(|&distance| first.may_meet(second, distance))
                {
                    self.dependences.push(Dependence {
                        from: first.id,
                        to: second.id,
                        delay: 1,
                        distance,
                    });
                }
            }
        }
    }

    /// The cycles for which an iteration keeps the busier pipe busy.
    pub fn busier_pipe(&self) -> u32 {
        let cycles = |pipe| {
            let own = |node: &Node| node.blocking().max(u32::from(node.pipe() == pipe));
            self.nodes.iter().map(own).sum::<u32>()
        };
        cycles(Pipe::Even).max(cycles(Pipe::Odd))
    }

    /// The cycles that an iteration settles at if the instructions issue in their present order.
    pub fn cycles_in_order(&self) -> u32 {
        const SETTLED: usize = 4;
        let mut issues: Vec<Vec<u32>> = Vec::new();
        let (mut cycle, mut previous) = (0, &self.nodes[self.branch]);
        for iteration in 0..=SETTLED {
            issues.push(Vec::new());
            for node in &self.nodes {
                let pairs = (previous.pipe(), node.pipe()) == (Pipe::Even, Pipe::Odd);
                cycle += previous.blocking().max(u32::from(!pairs));
                for &operand in &node.operands[..node.inst.sources.len()] {
                    if let Operand::Result(maker, distance) = operand
                        && let Some(earlier) = iteration.checked_sub(distance as usize)
                    {
                        cycle =
                            cycle.max(issues[earlier][maker] + self.nodes[maker].inst.latency());
                    }
                }
                issues[iteration].push(cycle);
                previous = node;
            }
        }
        issues[SETTLED][self.branch] - issues[SETTLED - 1][self.branch]
    }
}

fn is_movable(inst: &Inst) -> bool {
    let has_plain_effect = match inst.effect {
        Effect::Pure => true,
        // The address of `lqr` and `stqr` depends on where they stand.
        Effect::Load(place) | Effect::Store(place) => {
            !place.volatile && !matches!(inst.op(), Some(Op::Lqr | Op::Stqr))
        }
        Effect::Barrier | Effect::Boundary => false,
    };
    has_plain_effect && inst.op().is_some() && inst.results.iter().all(|reg| reg.is_virtual())
}

/// A load or a store of the loop.
struct Access {
    id: NodeId,
    stores: bool,
    place: Place,
    /// What is known of the place from one iteration to another.
    lasting_place: Place,
    address: Sum,
    stride: Option<i32>,
}

impl Access {
    /// Whether `other`, `distance` iterations later, may touch the same quadword.
    fn may_meet(&self, other: &Self, distance: u32) -> bool {
        let (may_overlap, advance) = match distance {
            0 => (self.place.may_overlap(&other.place), Some(0)),
            _ => (
                self.lasting_place.may_overlap(&other.lasting_place),
                self.stride
                    .map(|stride| stride.wrapping_mul(distance as i32)),
            ),
        };
        let is_near =
            |(gap, advance): (i32, i32)| gap.wrapping_add(advance).unsigned_abs() < QUADWORD as u32;
        may_overlap
            && self
                .address
                .gap_to(&other.address)
                .zip(advance)
                .is_none_or(is_near)
    }
}
