//! Strength reduction: a product or an address that is a linear function of a loop's counter
//! becomes a counter itself. That takes a multiplication, or a shift and a sum, off each iteration.

use std::collections::{BTreeMap, HashMap};

use super::Extend;
use super::linear::{Linear, Terms, append_product};
use super::positions::access_of;
use crate::codegen::flow::Flow;
use crate::ir::legal::{BinaryOp, BlockId, Definition, Function, Op, Ty, Value};

/// Counters that one loop may gain. Each takes a register.
const MOST_COUNTERS: usize = 24;

/// A parameter of a loop's header to which every iteration adds the same.
#[derive(Clone)]
struct Counter {
    index: usize,
    step: Linear,
}

struct Loop<'a> {
    function: &'a mut Function,
    header: BlockId,
    flow: &'a Flow,
    /// The innermost loop in which each value is defined, for those that are in one.
    homes: &'a mut HashMap<Value, BlockId>,
    counters: HashMap<Value, Counter>,
    /// The new counters, by the sum that each equals and the value that this is multiplied by.
    made: HashMap<(Terms, Option<Value>), Value>,
}

pub fn reduce_strength(function: &mut Function, flow: &Flow) {
    let mut homes = HashMap::new();
    let mut bodies: BTreeMap<BlockId, Vec<Value>> = BTreeMap::new();
    for (id, block) in function.blocks.iter() {
        let Some(header) = flow.header[id] else {
            continue;
        };
        bodies.entry(header).or_default().extend(&block.body);
        for &value in block.params.iter().chain(&block.body) {
            homes.insert(value, header);
            if let Op::Call(call) = &function.values[value].op {
                homes.extend(call.results.iter().map(|&result| (result, header)));
            }
        }
    }
    for (header, body) in bodies {
        let mut this = Loop {
            function,
            header,
            flow,
            homes: &mut homes,
            counters: HashMap::new(),
            made: HashMap::new(),
        };
        this.find_counters();
        body.iter()
            .for_each(|&value| _ = this.reduce_product(value));
        body.iter()
            .for_each(|&value| _ = this.reduce_address(value));
    }
}

impl Loop<'_> {
    /// Whether `value` is defined inside the loop.
    fn contains(&self, value: Value) -> bool {
        let is_inside = |&home| self.flow.loops(home).any(|header| header == self.header);
        self.homes.get(&value).is_some_and(is_inside)
    }

    fn linear(&self, value: Value) -> Linear {
        Linear::of(self.function, value, |part| self.contains(part))
    }

    fn find_counters(&mut self) {
        let sources = self.flow.predecessors[self.header].iter();
        let latches = sources.filter(|&&source| self.flow.dominates(self.header, source));
        let edges = latches.flat_map(|&latch| self.function.blocks[latch].terminator.edges());
        let edges: Vec<_> = edges.filter(|edge| edge.block == self.header).collect();
        for (index, &param) in self.function.blocks[self.header].params.iter().enumerate() {
            let mut steps = edges.iter().map(|edge| {
                let mut next = self.linear(edge.args[index]);
                next.add(param, u32::MAX);
                next
            });
            if let Some(step) = steps.next()
                && !step.terms.keys().any(|&term| self.contains(term))
                && steps.all(|other| other == step)
            {
                self.counters.insert(param, Counter { index, step });
            }
        }
    }

    fn reduce_product(&mut self, value: Value) -> Option<()> {
        let Definition {
            ty: Some(Ty::Word),
            op: Op::Binary(BinaryOp::Mul, a, b),
        } = self.function.values[value]
        else {
            return None;
        };
        let (varying, factor) = if self.contains(a) { (a, b) } else { (b, a) };
        if self.contains(factor) || self.function.number(factor).is_some() {
            return None;
        }
        let Linear { terms, number } = self.linear(varying);
        let counter = self.counter_for(terms, Some(factor))?;
        let number = self.function.word(number);
        let rest = append_product(self.function, self.before(), factor, number);
        self.function.values[value].op = Op::Binary(BinaryOp::Add, counter, rest);
        Some(())
    }

    fn reduce_address(&mut self, value: Value) -> Option<()> {
        let base = access_of(&mut self.function.values[value].op)?.base;
        let Linear { terms, number } = self.linear(base);
        let pointer = self.counter_for(terms, None)?;
        let access = access_of(&mut self.function.values[value].op)?;
        access.base = pointer;
        access.offset = access.offset.wrapping_add_unsigned(number);
        Some(())
    }

    /// The last block before the loop in which everything that it does not define is available.
    fn before(&self) -> BlockId {
        self.flow.dominator[self.header]
    }

    /// A counter that equals the sum of `terms`, times `factor`, if only one term is not invariant.
    fn counter_for(&mut self, terms: Terms, factor: Option<Value>) -> Option<Value> {
        let mut varying = terms.iter().filter(|&(&term, _)| self.contains(term));
        let (Some((&old, &scale)), None) = (varying.next(), varying.next()) else {
            return None;
        };
        let Counter { index, step } = self.counters.get(&old)?.clone();
        let key = (terms, factor);
        if key.0.len() == 1 && scale == 1 && factor.is_none() {
            return Some(old);
        } else if self.made.contains_key(&key) || self.made.len() == MOST_COUNTERS {
            return self.made.get(&key).copied();
        }

        let (header, before) = (self.header, self.before());
        let evaluate = |function: &mut Function, sum: Linear, block| {
            let sum = sum.append(function, block);
            factor.map_or(sum, |factor| append_product(function, block, sum, factor))
        };
        let step = evaluate(self.function, step.times(scale), before);
        let new = self.function.detached(Op::Parameter);
        let mut sources = self.flow.predecessors[header].clone();
        sources.dedup();
        for source in sources {
            let mut terminator = std::mem::take(&mut self.function.blocks[source].terminator);
            for edge in terminator.edges_mut().filter(|edge| edge.block == header) {
                edge.args.push(if self.flow.dominates(header, source) {
                    (self.function).append_binary(source, BinaryOp::Add, new, step)
                } else {
                    let mut first = Linear {
                        terms: key.0.clone(),
                        number: 0,
                    };
                    first.terms.remove(&old);
                    first.add(edge.args[index], scale);
                    evaluate(self.function, first, source)
                });
            }
            self.function.blocks[source].terminator = terminator;
        }

        let params = &mut self.function.blocks[header].params;
        let index = params.len();
        params.push(new);
        self.homes.insert(new, header);
        let step = self.linear(step);
        self.counters.insert(new, Counter { index, step });
        self.made.insert(key, new);
        Some(new)
    }
}
