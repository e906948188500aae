//! Takes the bookkeeping of a loop out of the even pipe, which the arithmetic needs.
//!
//! A counter that only decides when the loop ends counts to zero, which needs no comparison. And
//! pointers that advance together become constant distances from one of them, by `lqx` and `stqx`.

use std::collections::BTreeMap;

use moc_isa::{Op, Pipe};

use super::LONGEST_BODY;
use super::shape::{Counter, Loop, Step, read_elsewhere};
use crate::codegen::flow::Flow;
use crate::codegen::mir::{Address, Function, Imm, Inst, Reg};
use crate::ir::Table;

/// The distances that one loop may keep. Each takes a register.
const MOST_DISTANCES: usize = 24;

/// Leaves dead code behind.
pub fn simplify_counters(function: &mut Function, flow: &Flow) {
    let mut loops = Loop::all(function, flow);
    loops.retain(|shape| function.blocks[shape.body].body.len() <= 8 * LONGEST_BODY);
    let elsewhere = read_elsewhere(function, flow, &loops);
    for shape in &loops {
        let mut editor = Editor {
            function,
            shape,
            elsewhere: &elsewhere,
        };
        editor.count_to_zero();
        editor.share_pointers();
    }
}

struct Editor<'a> {
    function: &'a mut Function,
    shape: &'a Loop,
    elsewhere: &'a Table<Reg, bool>,
}

impl Editor<'_> {
    /// How often the loop reads a register, if nothing else does.
    fn reads(&self, reg: Reg) -> Option<usize> {
        let reads = [self.shape.body, self.shape.latch]
            .into_iter()
            .flat_map(|id| self.function.blocks[id].reads());
        (!self.elsewhere[reg]).then(|| reads.filter(|&read| read == reg).count())
    }

    /// How often a counter is read, other than to advance it.
    fn uses(&self, counter: &Counter) -> Option<usize> {
        Some(self.reads(counter.current)? + self.reads(counter.next)? - 2)
    }

    /// Adds an instruction before the loop.
    fn prepare(&mut self, inst: Inst) -> Reg {
        let result = self.function.new_reg();
        self.function.blocks[self.shape.preheader]
            .body
            .push(inst.defining(result));
        result
    }

    fn difference(&mut self, a: Reg, b: Reg) -> Reg {
        self.prepare(Inst::spu(Op::Sf, &[b, a], Imm::None))
    }

    fn plus(&mut self, reg: Reg, number: i32) -> Reg {
        if number == 0 {
            return reg;
        } else if moc_isa::Immediate::S10.fits(number) {
            return self.prepare(Inst::spu(Op::Ai, &[reg], Imm::Number(number)));
        }
        let number = self.prepare(Inst::splat(number as u32));
        self.prepare(Inst::spu(Op::A, &[reg, number], Imm::None))
    }

    fn count_to_zero(&mut self) -> Option<()> {
        let condition = self.function.blocks[self.shape.body].exit.sources[0];
        let test = self.shape.definition(self.function, condition)?.clone();
        let (counter, side) =
            self.shape
                .counters(self.function)
                .into_iter()
                .find_map(|counter| {
                    let is_counter = |&reg: &Reg| reg == counter.current || reg == counter.next;
                    Some((counter, test.sources.iter().position(is_counter)?))
                })?;
        if !test.is_pure() || self.reads(condition)? != 1 || self.uses(&counter)? != 1 {
            return None;
        }
        let first = match (test.op()?, test.imm) {
            (Op::Ceqi, Imm::Number(end)) => self.plus(counter.first, -end),
            (Op::Ceq, _)
                if self
                    .shape
                    .is_invariant(self.function, test.sources[1 - side]) =>
            {
                self.difference(counter.first, test.sources[1 - side])
            }
            _ => return None,
        };
        self.function.blocks[self.shape.preheader].edges[0].args[counter.index] = first;
        let block = &mut self.function.blocks[self.shape.body];
        block.body.retain(|inst| inst.results != test.results);
        block.exit.sources[0] = test.sources[side];
        block.edges.reverse();
        Some(())
    }

    /// Replaces pointers for as long as the even pipe is the busier.
    fn share_pointers(&mut self) {
        let insts = || {
            self.function.blocks[self.shape.body]
                .insts()
                .filter_map(Inst::class)
        };
        let count = |pipe| insts().filter(|class| class.pipe() == pipe).count();
        let mut excess = count(Pipe::Even).saturating_sub(count(Pipe::Odd));
        let mut room = MOST_DISTANCES;

        // The pointers that must stay lead, and then those with the most accesses.
        let counters = self.shape.counters(self.function).into_iter();
        let mut counters: Vec<_> = counters
            .map(|counter| (counter, self.accesses(&counter)))
            .collect();
        counters
            .sort_by_key(|(_, accesses)| accesses.as_ref().map(|all| std::cmp::Reverse(all.len())));
        for (index, (pointer, accesses)) in counters.iter().enumerate().rev() {
            let leader = counters[..index]
                .iter()
                .find(|(other, _)| other.step == pointer.step);
            if let (Some((leader, _)), Some(accesses)) = (leader, accesses)
                && excess > 0
                && accesses.len() <= room
            {
                self.follow(pointer, leader, accesses);
                (excess, room) = (excess - 1, room - accesses.len());
            }
        }
    }

    /// If `pointer` only addresses quadwords: their offsets from it, each with the indices of the
    /// instructions that go there.
    fn accesses(&self, pointer: &Counter) -> Option<BTreeMap<i32, Vec<usize>>> {
        let mut accesses: BTreeMap<i32, Vec<usize>> = BTreeMap::new();
        for (index, inst) in self.function.blocks[self.shape.body]
            .body
            .iter()
            .enumerate()
        {
            let (Some(Op::Lqd | Op::Stqd), Imm::Number(offset)) = (inst.op(), inst.imm) else {
                continue;
            };
            let ahead = match (inst.sources[0], pointer.step) {
                _ if inst.place().is_none() => continue,
                (base, _) if base == pointer.current => 0,
                (base, Step::Number(step)) if base == pointer.next => step,
                _ => continue,
            };
            accesses.entry(offset + ahead).or_default().push(index);
        }
        (self.uses(pointer)? == accesses.values().map(Vec::len).sum::<usize>()).then_some(accesses)
    }

    fn follow(
        &mut self,
        pointer: &Counter,
        leader: &Counter,
        accesses: &BTreeMap<i32, Vec<usize>>,
    ) {
        let gap = self.difference(pointer.first, leader.first);
        for (&offset, indices) in accesses {
            let address = Address::Indexed(self.plus(gap, offset), leader.current);
            for &index in indices {
                let inst = &mut self.function.blocks[self.shape.body].body[index];
                let indexed = match inst.results[..] {
                    [result] => address.load().defining(result),
                    _ => address.store(inst.sources[1]),
                };
                *inst = indexed.with_effect(inst.effect);
            }
        }
    }
}
