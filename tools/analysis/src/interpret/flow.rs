//! Follows one function from block to block. A branch is taken only if its condition allows, and
//! what the condition says about a variable is known beyond it.

use std::collections::BTreeSet;
use std::rc::Rc;

use moc_compiler::ir::llvm::{Block, Function, Label, Local, Op, Operand, Predicate, Typed};
use moc_compiler::ir::{Id, Table};

use super::Process;
use super::instructions::{literal, negated, swapped};
use crate::context::{Context, Point};
use crate::numbers::Numbers;
use crate::program::{Site, Symbol};
use crate::shape::Shape;
use crate::value::{Growing, Value};

/// How many turns of a loop are followed before its variables' bounds are given up.
const TURNS: u32 = 3;

/// What the variables of a [`Shape`] hold at some moment.
type Variables = Vec<Rc<Value>>;

/// One run through a function.
pub struct Frame<'a> {
    pub function: Symbol,
    pub shape: &'a Shape,
    pub results: Table<Local, Growing>,
    pub variables: Variables,
    body: &'a Function,
    /// The variables at the start of each block that is reached, and the turns of its loop.
    entries: Table<Label, Option<(Variables, u32)>>,
    pending: BTreeSet<(usize, Label)>,
}

impl Frame<'_> {
    /// The number of the variable that this is the address of.
    pub fn variable(&self, address: &Operand) -> Option<usize> {
        match address {
            Operand::Local(local) => self.shape.variables.get(local).copied(),
            _ => None,
        }
    }

    fn schedule(&mut self, block: Label) {
        self.pending.insert((self.shape.order[block], block));
    }

    /// Tells whether the result has grown.
    fn define(&mut self, result: Local, value: &Value) -> bool {
        let has_grown = self.results[result].join(value);
        let users = self.shape.users.get(&result).filter(|_| has_grown);
        users
            .into_iter()
            .flatten()
            .for_each(|&block| self.schedule(block));
        has_grown
    }

    /// The variable that an operand was loaded from, if it holds the same at the end of the block.
    fn source(&self, block: &Block, operand: &Operand) -> Option<usize> {
        let Operand::Local(local) = operand else {
            return None;
        };
        let mut since = block
            .instructions
            .iter()
            .skip_while(|it| it.result != Some(*local));
        let Op::Load(address) = &since.next()?.op else {
            return None;
        };
        let variable = self.variable(&address.value)?;
        let is_touched = |op: &Op| {
            op.operands()
                .into_iter()
                .any(|it| self.variable(it) == Some(variable))
        };
        let is_changed = since.any(|it| !matches!(it.op, Op::Load(_)) && is_touched(&it.op));
        (!is_changed).then_some(variable)
    }

    /// Keeps only these numbers of the variable that `operand` came from.
    fn narrow(&self, variables: &mut Variables, block: &Block, operand: &Typed, numbers: Numbers) {
        if let Some(variable) = self.source(block, &operand.value)
            && variables[variable].things.is_empty()
        {
            variables[variable] = Rc::new(numbers.into());
        }
    }
}

impl Process<'_> {
    /// Runs a context once, and gives what it may return.
    pub(super) fn follow(&mut self, context: Context) -> Value {
        let function = self.contexts.function(context);
        let body = self.program.body(function).expect("a context has a body");
        let shape = self.program.shape(function);
        let mut frame = Frame {
            function,
            shape,
            results: vec![Growing::default(); body.local_count].into(),
            variables: Vec::new(),
            body,
            entries: body.blocks.filled(None),
            pending: BTreeSet::new(),
        };
        for (parameter, argument) in body.params.iter().zip(&self.summaries[&context].arguments) {
            if let Operand::Local(local) = parameter.operand.value {
                frame.results[local].join(&argument.value);
            }
        }
        let unset = Rc::new(Value::default());
        frame.entries[Label::new(0)] = Some((vec![unset; shape.variables.len()], 0));
        frame.schedule(Label::new(0));

        let mut returned = Value::default();
        while let Some((_, block)) = frame.pending.pop_first() {
            let Some((variables, _)) = &frame.entries[block] else {
                continue;
            };
            frame.variables = variables.clone();
            for (index, instruction) in body.blocks[block].instructions.iter().enumerate() {
                let site = Site {
                    function,
                    block,
                    index,
                };
                match &instruction.op {
                    Op::Return(Some(value)) => _ = returned.join(&self.operand(&frame, value)),
                    Op::Return(None) | Op::Unreachable => {}
                    Op::Jump(to) => {
                        let variables = std::mem::take(&mut frame.variables);
                        self.jump(&mut frame, block, *to, variables);
                    }
                    Op::Branch(condition, yes, no) => {
                        self.branch(&mut frame, block, condition, [*no, *yes])
                    }
                    Op::Switch(value, default, cases) => {
                        let cases = cases.iter().map(|it| (literal(&value.ty, &it.0), it.1));
                        self.switch(&mut frame, block, value, *default, cases);
                    }
                    _ => {
                        let value = self.execute(&mut frame, Point { context, site }, instruction);
                        instruction
                            .result
                            .map(|result| frame.define(result, &value));
                    }
                }
            }
        }
        returned
    }

    fn branch(&mut self, frame: &mut Frame, from: Label, condition: &Typed, targets: [Label; 2]) {
        let block = &frame.body.blocks[from];
        let outcomes = self.operand(frame, condition).integers(1);
        let is_test = |result| matches!(condition.value, Operand::Local(it) if Some(it) == result);
        let test = block.instructions.iter().find(|it| is_test(it.result));
        for (outcome, to) in (0..).zip(targets) {
            // A variable that was never set may hold anything.
            if !outcomes.is_empty() && !outcomes.contains(outcome) {
                continue;
            }
            let mut variables = frame.variables.clone();
            if let Some(Op::Compare(predicate, a, b)) = test.map(|it| &it.op) {
                let predicate = if outcome == 1 {
                    *predicate
                } else {
                    negated(*predicate)
                };
                let [x, y] = [a, b].map(|it| self.operand(frame, it).integers(it.ty.bits()));
                frame.narrow(&mut variables, block, a, x.satisfying(predicate, &y));
                frame.narrow(
                    &mut variables,
                    block,
                    b,
                    y.satisfying(swapped(predicate), &x),
                );
            }
            self.jump(frame, from, to, variables);
        }
    }

    fn switch(
        &mut self,
        frame: &mut Frame,
        from: Label,
        value: &Typed,
        default: Label,
        cases: impl Iterator<Item = (Value, Label)>,
    ) {
        let all = self.operand(frame, value).integers(value.ty.bits());
        let (mut rest, mut edges) = (all.clone(), Vec::new());
        for (case, to) in cases {
            edges.push((all.satisfying(Predicate::EQUAL, &case.numbers), to));
            rest = rest.satisfying(negated(Predicate::EQUAL), &case.numbers);
        }
        for (numbers, to) in edges.into_iter().chain([(rest, default)]) {
            if all.is_empty() || !numbers.is_empty() {
                let mut variables = frame.variables.clone();
                frame.narrow(&mut variables, &frame.body.blocks[from], value, numbers);
                self.jump(frame, from, to, variables);
            }
        }
    }

    fn jump(&mut self, frame: &mut Frame, from: Label, to: Label, variables: Variables) {
        let mut has_grown = false;
        for phi in &frame.body.blocks[to].phis {
            for (_, incoming) in phi.incoming.iter().filter(|it| it.0 == from) {
                let value = self.value(frame, &phi.ty, incoming);
                has_grown |= frame.define(phi.result, &value);
            }
        }
        let is_turn = frame.shape.order[to] <= frame.shape.order[from];
        match &mut frame.entries[to] {
            Some((known, turns)) => {
                let widens = is_turn && *turns >= TURNS;
                for (old, new) in known.iter_mut().zip(&variables) {
                    if !Rc::ptr_eq(old, new) && old != new {
                        let mut both = Value::clone(old);
                        if self.memory.merge(&mut both, new, widens) {
                            *old = Rc::new(both);
                            has_grown = true;
                        }
                    }
                }
                *turns += u32::from(is_turn && has_grown);
            }
            entry => {
                *entry = Some((variables, 0));
                has_grown = true;
            }
        }
        if has_grown {
            frame.schedule(to);
        }
    }
}
