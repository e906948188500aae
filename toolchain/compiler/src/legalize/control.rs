//! Branches and switches.

use std::collections::{BTreeMap, HashMap};

use super::builder::Builder;
use super::function::Lowerer;
use super::integer::Int;
use crate::ir::legal::BinaryOp::*;
use crate::ir::legal::{BlockId, Edge, Op, Terminator, Value};
use crate::ir::llvm::{self, Label, Limbs, Predicate};
use crate::ir::{Error, Result};

/// Up to this many cases are tested one after another.
const MOST_IN_SEQUENCE: usize = 3;
/// The most entries that a jump table may have for each case, for speed and for size.
const TABLE_SPARSENESS: [i64; 2] = [8, 3];
/// A target of a switch is cold if the program gives another this many times its weight.
const COLD_RATIO: u64 = 50;

/// Consecutive numbers with the same target.
#[derive(Clone, Copy)]
struct Case<'a> {
    low: i64,
    high: i64,
    edge: &'a Edge,
}

fn edge_to(block: BlockId) -> Edge {
    Edge {
        block,
        args: Vec::new(),
    }
}

/// How often a branch with these weights takes its first edge.
pub fn percent_of_first(weights: &[u32]) -> Option<u8> {
    let [first, second] = <[u32; 2]>::try_from(weights).ok()?.map(u64::from);
    Some((first * 100).checked_div(first + second)? as u8)
}

impl Lowerer<'_> {
    /// The edge from the current LLVM block to `target`, with the values for its phis.
    pub fn edge(&mut self, function: &llvm::Function, target: Label) -> Result<Edge> {
        let block =
            self.blocks[target].ok_or_else(|| Error::new("a branch leads to the entry block"))?;
        let mut args = Vec::new();
        for phi in &function.blocks[target].phis {
            let index = phi
                .incoming
                .binary_search_by_key(&self.label, |(label, _)| *label);
            let index =
                index.map_err(|_| Error::new("a phi has no value for one of its predecessors"))?;
            args.extend(self.operand(&phi.ty, &phi.incoming[index].1)?.registers);
        }
        Ok(Edge { block, args })
    }

    pub fn switch(
        &mut self,
        function: &llvm::Function,
        value: &Int,
        default: Label,
        cases: &[(Limbs, Label)],
        weights: &[u32],
    ) -> Result<()> {
        let mut targets: BTreeMap<Label, u64> = BTreeMap::new();
        let labels = [default].into_iter().chain(cases.iter().map(|case| case.1));
        for (index, label) in labels.enumerate() {
            *targets.entry(label).or_default() += u64::from(*weights.get(index).unwrap_or(&1));
        }
        let heaviest = weights.iter().copied().max().map_or(0, u64::from);
        let mut edges = HashMap::new();
        for (label, weight) in targets {
            let mut edge = self.edge(function, label)?;
            if weight * COLD_RATIO < heaviest {
                let landing = self.builder.landing(edge);
                self.builder.function.blocks[landing].is_cold = true;
                edge = edge_to(landing);
            }
            edges.insert(label, edge);
        }
        let is_impossible = matches!(
            function.blocks[default].instructions[0].op,
            llvm::Op::Unreachable
        );
        let otherwise = (!is_impossible).then(|| &edges[&default]);

        // A wide number is tested for each of the high parts that occur, and then by its low word.
        let mut groups: BTreeMap<&[u32], BTreeMap<i32, &Edge>> = BTreeMap::new();
        for (number, label) in cases.iter().filter(|case| case.1 != default) {
            groups
                .entry(&number[1..])
                .or_default()
                .insert(number[0] as i32, &edges[label]);
        }
        let builder = &mut self.builder;
        let limbs = builder.extended(value, false);
        for (high, cases) in groups {
            let rest = builder.new_block();
            if !high.is_empty() {
                let own = Int {
                    bits: 32 * high.len() as u32,
                    limbs: limbs[1..].into(),
                };
                let wanted = builder.int_constant(own.bits, high);
                let matches = builder.compare(Predicate::EQUAL, &own, &wanted);
                builder.leave_unless(matches, edge_to(rest));
            }
            builder.dispatch(limbs[0], &merge(cases), otherwise);
            builder.block = rest;
        }
        builder.terminate(Terminator::Jump(edges[&default].clone()));
        Ok(())
    }
}

fn merge(numbers: BTreeMap<i32, &Edge>) -> Vec<Case<'_>> {
    let mut cases: Vec<Case> = Vec::new();
    for (number, edge) in numbers {
        let number = i64::from(number);
        match cases.last_mut() {
            Some(last) if last.high + 1 == number && last.edge == edge => last.high = number,
            _ => cases.push(Case {
                low: number,
                high: number,
                edge,
            }),
        }
    }
    cases
}

impl Builder<'_> {
    /// Ends the block with a test of a word against zero.
    pub fn branch(
        &mut self,
        condition: Value,
        nonzero: Edge,
        zero: Edge,
        percent_nonzero: Option<u8>,
    ) {
        let opposite = match *self.op(condition) {
            Op::Binary(Xor, a, b) if self.number(b) == Some(u32::MAX) && self.is_mask(a) => Some(a),
            Op::Binary(Eq, a, b) if self.number(b) == Some(0) => Some(a),
            _ => None,
        };
        if let Some(opposite) = opposite {
            return self.branch(
                opposite,
                zero,
                nonzero,
                percent_nonzero.map(|percent| 100 - percent),
            );
        }
        self.terminate(match self.number(condition) {
            Some(0) => Terminator::Jump(zero),
            Some(_) => Terminator::Jump(nonzero),
            None => Terminator::Branch {
                condition,
                nonzero,
                zero,
                percent_nonzero,
            },
        });
    }

    /// A new block that only takes `edge`.
    fn landing(&mut self, edge: Edge) -> BlockId {
        let block = self.new_block();
        self.function.blocks[block].terminator = Terminator::Jump(edge);
        block
    }

    /// Takes `edge` unless the mask `stays` is set, in which case a new block goes on.
    fn leave_unless(&mut self, stays: Value, edge: Edge) {
        let next = self.new_block();
        self.branch(stays, edge_to(next), edge, None);
        self.block = next;
    }

    /// A mask: whether `value` is between `low` and `high`.
    fn is_between(&mut self, value: Value, low: i64, high: i64) -> Value {
        if low == high {
            return self.with(Eq, value, low as u32);
        }
        let distance = self.with(Sub, value, low as u32);
        let is_outside = self.with(Ugt, distance, (high - low) as u32);
        self.not(is_outside)
    }

    /// Goes to the case that holds `value`. Without `otherwise`, one of them does.
    fn dispatch(&mut self, value: Value, cases: &[Case], otherwise: Option<&Edge>) {
        let span = cases[cases.len() - 1].high - cases[0].low;
        let sparseness = TABLE_SPARSENESS[usize::from(!self.wants_speed())];
        let has_one_target = cases.iter().all(|case| case.edge == cases[0].edge);
        if cases.len() <= MOST_IN_SEQUENCE * if has_one_target { 2 } else { 1 } {
            self.test_in_sequence(value, cases, otherwise);
        } else if span < sparseness * cases.len() as i64 {
            self.jump_through_table(value, cases, otherwise);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (is_upper, below) = (
                self.with(Sgt, value, (upper[0].low - 1) as u32),
                self.new_block(),
            );
            self.leave_unless(is_upper, edge_to(below));
            self.dispatch(value, upper, otherwise);
            self.block = below;
            self.dispatch(value, lower, otherwise);
        }
    }

    /// One branch for each target.
    fn test_in_sequence(&mut self, value: Value, cases: &[Case], otherwise: Option<&Edge>) {
        let last = otherwise.unwrap_or(cases[cases.len() - 1].edge);
        let mut done = vec![last];
        for case in cases {
            if !done.contains(&case.edge) {
                done.push(case.edge);
                let alike = cases.iter().filter(|other| other.edge == case.edge);
                let tests: Vec<Value> = alike
                    .map(|case| self.is_between(value, case.low, case.high))
                    .collect();
                let matches = self.reduce(Or, &tests);
                let differs = self.not(matches);
                self.leave_unless(differs, case.edge.clone());
            }
        }
        self.terminate(Terminator::Jump(last.clone()));
    }

    fn jump_through_table(&mut self, value: Value, cases: &[Case], otherwise: Option<&Edge>) {
        let (low, high) = (cases[0].low, cases[cases.len() - 1].high);
        if let Some(otherwise) = otherwise {
            let is_inside = self.is_between(value, low, high);
            self.leave_unless(is_inside, otherwise.clone());
        }
        // A table cannot pass arguments, so an edge that has some gets a block of its own.
        let mut landings = HashMap::new();
        let mut landing = |edge: &Edge| {
            if edge.args.is_empty() {
                return edge.block;
            }
            *(landings.entry(edge.block)).or_insert_with(|| self.landing(edge.clone()))
        };
        let mut targets =
            vec![landing(otherwise.unwrap_or(cases[0].edge)); (high - low + 1) as usize];
        for case in cases {
            targets[(case.low - low) as usize..=(case.high - low) as usize]
                .fill(landing(case.edge));
        }
        let index = self.with(Sub, value, low as u32);
        self.terminate(Terminator::Table { index, targets });
    }
}
