//! Finding the arrays that a loop of one block walks.

use std::collections::HashSet;

use super::{Far, Mode};
use crate::codegen::prepare::{Linear, Terms};
use crate::ir::legal::{BinaryOp, BlockId, Edge, Function, Op, Terminator, Ty, Value};
use crate::large::LINE;

/// The longest step of a stream, and the greatest distance between its accesses in one iteration.
const REACH: u32 = LINE / 8;
/// With more streams than this, one of them is nearly always at the end of a line.
const MOST_STREAMS: usize = 24;

/// Accesses that lie near each other, and move together by short steps.
pub struct Stream {
    /// Their addresses are this sum, plus numbers from `low` to `high`.
    pub terms: Terms,
    pub low: i32,
    pub high: i32,
    pub step: i32,
    pub mode: Mode,
    /// Each with its own number.
    pub members: Vec<(Value, i32)>,
}

/// A load whose step is long or unknown, as down a column of a matrix.
pub struct Column {
    pub load: Value,
    pub address: Linear,
    pub step: Linear,
    /// The iterations that are left after the present one.
    pub rest: Linear,
}

/// A loop all of whose far accesses are in its streams or its one column.
pub struct Walk {
    pub streams: Vec<Stream>,
    pub column: Option<Column>,
    /// The values that are the place of an address in its quadword and never change, each with that address.
    pub positions: Vec<(Value, Linear)>,
    /// The values of the parameters in the next iteration.
    pub next: Vec<Value>,
    pub condition: Value,
    pub repeats_if_nonzero: bool,
}

struct Loop<'a> {
    function: &'a Function,
    params: &'a [Value],
    back: &'a Edge,
    inside: HashSet<Value>,
}

impl Walk {
    pub fn of(function: &Function, far: &Far, id: BlockId) -> Option<Self> {
        let block = &function.blocks[id];
        let Terminator::Branch {
            condition,
            nonzero,
            zero,
            ..
        } = &block.terminator
        else {
            return None;
        };
        let (back, repeats_if_nonzero) = match [nonzero, zero].map(|edge| edge.block == id) {
            [true, false] => (nonzero, true),
            [false, true] => (zero, false),
            _ => return None,
        };
        let this = Loop {
            function,
            params: &block.params,
            back,
            inside: block.params.iter().chain(&block.body).copied().collect(),
        };
        let mut walk = Self {
            streams: Vec::new(),
            column: None,
            positions: Vec::new(),
            next: back.args.clone(),
            condition: *condition,
            repeats_if_nonzero,
        };
        for &value in &block.body {
            if let Op::Call(_) = function.values[value].op {
                return None;
            } else if let Some((access, mode)) = far.access(function, value) {
                let mut address = this.linear(access.base);
                address.number = address.number.wrapping_add_signed(access.offset);
                walk.add(&this, value, address, mode)?;
            }
            walk.positions
                .extend(this.steady_position(value).map(|it| (value, it)));
        }
        (!walk.streams.is_empty() || walk.column.is_some()).then_some(walk)
    }

    fn add(&mut self, this: &Loop, value: Value, address: Linear, mode: Mode) -> Option<()> {
        let (step, at) = (this.step(&address)?, address.number.cast_signed());
        if !step.terms.is_empty() || step.number.cast_signed().unsigned_abs() > REACH {
            let is_possible =
                self.column.is_none() && mode == Mode::Read && !self.repeats_if_nonzero;
            self.column = Some(Column {
                load: value,
                rest: this.rest(self.condition).filter(|_| is_possible)?,
                address,
                step,
            });
            return Some(());
        }
        let is_near = |it: &&mut Stream| {
            it.terms == address.terms && it.high.max(at).abs_diff(it.low.min(at)) < REACH
        };
        if let Some(stream) = self.streams.iter_mut().find(is_near) {
            (stream.low, stream.high) = (stream.low.min(at), stream.high.max(at));
            stream.mode = stream.mode.max(mode);
            stream.members.push((value, at));
        } else {
            self.streams.push(Stream {
                terms: address.terms,
                low: at,
                high: at,
                step: step.number.cast_signed(),
                mode,
                members: vec![(value, at)],
            });
        }
        (self.streams.len() <= MOST_STREAMS).then_some(())
    }
}

impl Loop<'_> {
    fn linear(&self, value: Value) -> Linear {
        Linear::of(self.function, value, |part| self.inside.contains(&part))
    }

    /// What each iteration adds to a sum, if that is always the same.
    fn step(&self, sum: &Linear) -> Option<Linear> {
        let mut total = Linear::default();
        for (&term, &factor) in sum.terms.iter().filter(|it| self.inside.contains(it.0)) {
            let index = self.params.iter().position(|&it| it == term)?;
            let mut step = self.linear(self.back.args[index]);
            step.add(term, u32::MAX);
            if step.terms.keys().any(|it| self.inside.contains(it)) {
                return None;
            }
            total = total.plus(step.times(factor));
        }
        Some(total)
    }

    /// The iterations that are left, if the loop ends when a count up or down reaches its limit.
    fn rest(&self, condition: Value) -> Option<Linear> {
        let Op::Binary(BinaryOp::Eq, a, b) = self.function.values[condition].op else {
            return None;
        };
        let gap = self.linear(a).plus(self.linear(b).times(u32::MAX));
        let step = self.step(&gap).filter(|it| it.terms.is_empty())?.number;
        matches!(step, 1 | u32::MAX).then(|| gap.times(step.wrapping_neg()))
    }

    /// The address of which `value` is the place in a quadword, if that moves by whole quadwords.
    fn steady_position(&self, value: Value) -> Option<Linear> {
        let Op::Binary(BinaryOp::And, address, mask) = self.function.values[value].op else {
            return None;
        };
        let address = self.linear(address);
        let step = self.step(&address)?;
        let is_word = self.function.values[value].ty == Some(Ty::Word);
        let is_steady = step.terms.is_empty() && step.number.is_multiple_of(16);
        (is_word && is_steady && self.function.number(mask) == Some(15)).then_some(address)
    }
}
