//! Words as sums of others, each times a number.

use std::collections::BTreeMap;

use super::Extend;
use crate::ir::legal::{BinaryOp, BlockId, Constant, Function, Op, Value};

/// How many operations deep a value is taken apart.
const DEEPEST: u32 = 8;

/// Values, each with its factor.
pub type Terms = BTreeMap<Value, u32>;

/// A sum of terms and a number.
#[derive(Clone, Default, PartialEq)]
pub struct Linear {
    pub terms: Terms,
    pub number: u32,
}

impl Linear {
    /// Takes `value` apart, through the operations that `expands` allows.
    pub fn of(function: &Function, value: Value, expands: impl Fn(Value) -> bool) -> Self {
        let mut sum = Self::default();
        let mut work = vec![(value, 1u32, DEEPEST)];
        while let Some((value, factor, depth)) = work.pop() {
            let mut part = |part, times| work.push((part, factor.wrapping_mul(times), depth - 1));
            let right = |b| function.number(b).unwrap_or(0);
            match function.values[value].op {
                Op::Constant(Constant::Word(word)) => {
                    sum.number = sum.number.wrapping_add(word.wrapping_mul(factor));
                }
                _ if depth == 0 || !expands(value) => sum.add(value, factor),
                Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                    part(a, 1);
                    part(b, if op == BinaryOp::Add { 1 } else { u32::MAX });
                }
                Op::Binary(BinaryOp::Shl, a, b) if (1..32).contains(&right(b)) => {
                    part(a, 1 << right(b))
                }
                Op::Binary(BinaryOp::Mul, a, b) if right(b) != 0 => part(a, right(b)),
                _ => sum.add(value, factor),
            }
        }
        sum
    }

    pub fn add(&mut self, term: Value, factor: u32) {
        match self.terms.remove(&term).unwrap_or(0).wrapping_add(factor) {
            0 => {}
            total => _ = self.terms.insert(term, total),
        }
    }

    pub fn plus(mut self, other: Self) -> Self {
        (other.terms.into_iter()).for_each(|(term, factor)| self.add(term, factor));
        self.number = self.number.wrapping_add(other.number);
        self
    }

    pub fn times(mut self, factor: u32) -> Self {
        self.terms
            .values_mut()
            .for_each(|own| *own = own.wrapping_mul(factor));
        self.number = self.number.wrapping_mul(factor);
        self
    }

    /// Computes the sum at the end of `block`.
    pub fn append(&self, function: &mut Function, block: BlockId) -> Value {
        let mut number = self.number;
        let mut parts = Vec::new();
        for (&term, &factor) in &self.terms {
            match function.number(term) {
                Some(word) => number = number.wrapping_add(word.wrapping_mul(factor)),
                None => {
                    let factor = function.word(factor);
                    parts.push(append_product(function, block, term, factor));
                }
            }
        }
        parts.extend((number != 0).then(|| function.word(number)));
        let sum =
            (parts.into_iter()).reduce(|a, b| function.append_binary(block, BinaryOp::Add, a, b));
        sum.unwrap_or_else(|| function.word(0))
    }
}

/// Computes `a * b` at the end of `block`.
pub fn append_product(function: &mut Function, block: BlockId, a: Value, b: Value) -> Value {
    match (function.number(a), function.number(b)) {
        (Some(0), _) | (_, Some(1)) => a,
        (Some(1), _) | (_, Some(0)) => b,
        (Some(_), _) => function.append_binary(block, BinaryOp::Mul, b, a),
        _ => function.append_binary(block, BinaryOp::Mul, a, b),
    }
}
