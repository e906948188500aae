//! Strength reduction: an address that is a linear function of a loop's counter becomes a pointer
//! that steps with it. That takes a shift and a sum, six cycles, off the path to each access.

use std::collections::{BTreeMap, HashMap};

use super::Extend;
use super::positions::access_of;
use crate::codegen::flow::Flow;
use crate::ir::Table;
use crate::ir::legal::{BinaryOp, BlockId, Constant, Function, Op, Value};

/// How many operations deep an address is taken apart.
const DEEPEST: u32 = 6;
/// Pointers that one loop may gain. Each takes a register.
const MOST_POINTERS: usize = 24;

/// Values, each with its factor.
type Terms = BTreeMap<Value, u32>;

/// A sum of terms and a number.
#[derive(Default)]
struct Linear {
    terms: Terms,
    number: u32,
}

struct Loop<'a> {
    header: BlockId,
    flow: &'a Flow,
    /// The block that defines each value; the entry for constants.
    homes: &'a Table<Value, BlockId>,
}

pub fn reduce_strength(function: &mut Function, flow: &Flow) {
    let mut homes = function.values.filled(function.entry());
    let mut accesses: BTreeMap<BlockId, Vec<Value>> = BTreeMap::new();
    for (id, block) in function.blocks.iter() {
        block.params.iter().for_each(|&param| homes[param] = id);
        for &value in &block.body {
            homes[value] = id;
            match (&function.values[value].op, flow.header[id]) {
                (Op::Call(call), _) => call.results.iter().for_each(|&result| homes[result] = id),
                (Op::Load(_) | Op::Store(..), Some(at)) => {
                    accesses.entry(at).or_default().push(value)
                }
                _ => {}
            }
        }
    }
    for (header, accesses) in accesses {
        let homes = &homes;
        Loop {
            header,
            flow,
            homes,
        }
        .reduce(function, &accesses);
    }
}

impl Loop<'_> {
    fn reduce(&self, function: &mut Function, accesses: &[Value]) {
        let params = function.blocks[self.header].params.clone();
        let steps = (params.iter().enumerate())
            .filter_map(|(index, &param)| Some((param, (index, self.step(function, index)?))));
        let counters: HashMap<Value, (usize, u32)> = steps.collect();

        let mut pointers: HashMap<Terms, Value> = HashMap::new();
        for &value in accesses {
            let Some(&mut mut access) = access_of(&mut function.values[value].op) else {
                continue;
            };
            let Linear { terms, number } = self.linear(function, access.base);
            let mut varying = terms.keys().filter(|&&term| self.contains(term));
            let (Some(&counter), None) = (varying.next(), varying.next()) else {
                continue;
            };
            let Some(&(index, step)) = counters.get(&counter) else {
                continue;
            };
            access.base = match pointers.get(&terms) {
                Some(&pointer) => pointer,
                None if terms.len() == 1 && terms[&counter] == 1 => counter,
                None if pointers.len() == MOST_POINTERS => continue,
                None => {
                    let pointer = self.add_pointer(function, &terms, index, step);
                    *pointers.entry(terms).or_insert(pointer)
                }
            };
            access.offset = access.offset.wrapping_add_unsigned(number);
            if let Some(old) = access_of(&mut function.values[value].op) {
                *old = access;
            }
        }
    }

    /// Whether `value` is defined inside the loop.
    fn contains(&self, value: Value) -> bool {
        // Values that this pass made are never met: they only feed the new pointers.
        let mut loops = self.flow.loops(self.homes[value]);
        loops.any(|header| header == self.header)
    }

    /// What every iteration adds to a parameter of the header, if that is one number.
    fn step(&self, function: &Function, index: usize) -> Option<u32> {
        let param = function.blocks[self.header].params[index];
        let mut step = None;
        for &source in &self.flow.predecessors[self.header] {
            let edges = function.blocks[source].terminator.edges();
            let is_back = self.flow.dominates(self.header, source);
            for edge in edges.filter(|edge| is_back && edge.block == self.header) {
                let next = self.linear(function, edge.args[index]);
                if next.terms != [(param, 1)].into()
                    || *step.get_or_insert(next.number) != next.number
                {
                    return None;
                }
            }
        }
        step
    }

    fn linear(&self, function: &Function, value: Value) -> Linear {
        let mut sum = Linear::default();
        self.add_to(&mut sum, function, value, 1, DEEPEST);
        sum.terms.retain(|_, factor| *factor != 0);
        sum
    }

    fn add_to(&self, sum: &mut Linear, function: &Function, value: Value, factor: u32, depth: u32) {
        let mut add = |part, times: u32| {
            self.add_to(sum, function, part, factor.wrapping_mul(times), depth - 1);
        };
        let expands = depth > 0 && self.contains(value);
        let right = |b| function.number(b).unwrap_or(0);
        match function.values[value].op {
            Op::Constant(Constant::Word(word)) => {
                sum.number = sum.number.wrapping_add(word.wrapping_mul(factor));
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) if expands => {
                add(a, 1);
                add(b, if op == BinaryOp::Add { 1 } else { u32::MAX });
            }
            Op::Binary(BinaryOp::Shl, a, b) if expands && (1..32).contains(&right(b)) => {
                add(a, 1 << right(b));
            }
            Op::Binary(BinaryOp::Mul, a, b) if expands && right(b) != 0 => add(a, right(b)),
            _ => {
                let total = sum.terms.entry(value).or_default();
                *total = total.wrapping_add(factor);
            }
        }
    }

    /// A new parameter that is always the sum of `terms`, one of which is the parameter at `index`.
    fn add_pointer(
        &self,
        function: &mut Function,
        terms: &Terms,
        index: usize,
        step: u32,
    ) -> Value {
        let counter = function.blocks[self.header].params[index];
        let pointer = function.detached(Op::Parameter);
        function.blocks[self.header].params.push(pointer);
        let mut sources = self.flow.predecessors[self.header].clone();
        sources.dedup();
        for source in sources {
            let mut terminator = std::mem::take(&mut function.blocks[source].terminator);
            for edge in terminator
                .edges_mut()
                .filter(|edge| edge.block == self.header)
            {
                let arg = if self.flow.dominates(self.header, source) {
                    let step = function.word(step.wrapping_mul(terms[&counter]));
                    function.append_binary(source, BinaryOp::Add, pointer, step)
                } else {
                    let first = |term| {
                        if term == counter {
                            edge.args[index]
                        } else {
                            term
                        }
                    };
                    let terms = terms.iter().map(|(&term, &factor)| (first(term), factor));
                    append_sum(function, source, terms)
                };
                edge.args.push(arg);
            }
            function.blocks[source].terminator = terminator;
        }
        pointer
    }
}

fn append_sum(
    function: &mut Function,
    block: BlockId,
    terms: impl Iterator<Item = (Value, u32)>,
) -> Value {
    let mut number = 0u32;
    let mut parts = Vec::new();
    for (term, factor) in terms {
        match function.number(term) {
            Some(word) => number = number.wrapping_add(word.wrapping_mul(factor)),
            None if factor == 1 => parts.push(term),
            None => {
                let factor = function.word(factor);
                parts.push(function.append_binary(block, BinaryOp::Mul, term, factor));
            }
        }
    }
    parts.extend((number != 0).then(|| function.word(number)));
    let sum = parts
        .into_iter()
        .reduce(|a, b| function.append_binary(block, BinaryOp::Add, a, b));
    sum.unwrap_or_else(|| function.word(0))
}
