//! Addresses as sums, which tell in what iterations two accesses meet.

use std::collections::{BTreeMap, HashMap};

use moc_isa::Op;

use super::shape::{Counter, Step};
use crate::codegen::flow::Flow;
use crate::codegen::mir::{Function, Imm, Inst, Opcode, Reg, SymbolId};

/// How many instructions deep a value is taken apart.
const DEEPEST: u32 = 8;

/// The instructions of a function that add, subtract, mask or make a number, by their results.
pub struct Sums(HashMap<Reg, Inst>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Value(Reg),
    Symbol(SymbolId),
    /// The number of the iteration.
    Iteration,
    /// That number times a value.
    Stride(Reg),
}

/// Terms, each times its factor, and a number.
#[derive(Default)]
pub struct Sum {
    terms: BTreeMap<Term, i32>,
    number: i32,
}

impl Sums {
    pub fn of(function: &Function, flow: &Flow) -> Self {
        use Op::*;
        let insts = flow.order.iter().flat_map(|&id| &function.blocks[id].body);
        let is_sum = |inst: &&Inst| {
            let adds = matches!(
                inst.opcode,
                Opcode::Word | Opcode::Spu(A | Ai | Sf | Il | Ila | Andi)
            );
            adds && inst.is_pure() && inst.results[0].is_virtual()
        };
        Self(
            insts
                .filter(is_sum)
                .map(|inst| (inst.results[0], inst.clone()))
                .collect(),
        )
    }

    /// The address of a load or store in a loop with these counters.
    pub fn address(&self, access: &Inst, counters: &[Counter]) -> Sum {
        let mut sum = Sum::default();
        sum.add_immediate(access.imm, 1);
        let registers = access.sources.len() - usize::from(access.results.is_empty());
        for &reg in &access.sources[..registers] {
            self.add(&mut sum, reg, 1, counters, DEEPEST);
        }
        sum
    }

    /// How far from zero a value is at most, if it is a sum of numbers and of masked values.
    pub fn largest_magnitude(&self, reg: Reg) -> Option<u32> {
        let mut sum = Sum::default();
        self.add(&mut sum, reg, 1, &[], DEEPEST);
        sum.terms
            .iter()
            .try_fold(sum.number.unsigned_abs(), |total, (term, factor)| {
                let Term::Value(reg) = term else { return None };
                match self.0.get(reg).map(|inst| (inst.op(), inst.imm))? {
                    (Some(Op::Andi), Imm::Number(mask @ 0..)) => {
                        total.checked_add(mask as u32 * factor.unsigned_abs())
                    }
                    _ => None,
                }
            })
    }

    fn add(&self, sum: &mut Sum, reg: Reg, factor: i32, counters: &[Counter], depth: u32) {
        if let Some(counter) = counters.iter().find(|counter| counter.current == reg) {
            match counter.step {
                Step::Number(step) => sum.add(Term::Iteration, factor * step),
                Step::Invariant(step) => match self.number(step) {
                    Some(step) => sum.add(Term::Iteration, factor.wrapping_mul(step)),
                    None => sum.add(Term::Stride(step), factor),
                },
            }
            return self.add(sum, counter.first, factor, &[], DEEPEST);
        }
        let is_linear = |inst: &&Inst| {
            inst.op() != Some(Op::Andi)
                && matches!(inst.imm, Imm::None | Imm::Number(_) | Imm::Symbol(..))
        };
        let Some(inst) = self.0.get(&reg).filter(is_linear).filter(|_| depth > 0) else {
            return sum.add(Term::Value(reg), factor);
        };
        sum.add_immediate(inst.imm, factor);
        for (index, &source) in inst.sources.iter().enumerate() {
            let is_subtracted = inst.op() == Some(Op::Sf) && index == 0;
            self.add(
                sum,
                source,
                if is_subtracted { -factor } else { factor },
                counters,
                depth - 1,
            );
        }
    }

    fn number(&self, reg: Reg) -> Option<i32> {
        match self.0.get(&reg)? {
            Inst {
                imm: Imm::Number(number),
                sources,
                ..
            } if sources.is_empty() => Some(*number),
            _ => None,
        }
    }
}

impl Sum {
    fn add(&mut self, term: Term, factor: i32) {
        match self.terms.remove(&term).unwrap_or(0).wrapping_add(factor) {
            0 => {}
            total => _ = self.terms.insert(term, total),
        }
    }

    fn add_immediate(&mut self, imm: Imm, factor: i32) {
        if let Imm::Symbol(symbol, _) = imm {
            self.add(Term::Symbol(symbol), factor);
        }
        if let Imm::Number(number) | Imm::Symbol(_, number) = imm {
            self.number = self.number.wrapping_add(number.wrapping_mul(factor));
        }
    }

    /// The bytes by which it advances in each iteration, if that is a known number.
    pub fn stride(&self, is_invariant: impl Fn(Reg) -> bool) -> Option<i32> {
        let is_regular = |term: &Term| match *term {
            Term::Value(reg) => is_invariant(reg),
            Term::Symbol(_) | Term::Iteration => true,
            Term::Stride(_) => false,
        };
        (self.terms.keys().all(is_regular)).then(|| *self.terms.get(&Term::Iteration).unwrap_or(&0))
    }

    /// The bytes from this address to `other` in the same iteration, if that is a known number.
    pub fn gap_to(&self, other: &Self) -> Option<i32> {
        (self.terms == other.terms).then(|| other.number.wrapping_sub(self.number))
    }
}
