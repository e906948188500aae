//! Passes over legal IR that suit it to the SPU before instructions are selected.

mod bits;
mod fresh;
mod if_convert;
mod induction;
mod linear;
mod positions;

use super::alias::Globals;
use super::far::Far;
use super::flow::Flow;
use crate::ir::legal::{BinaryOp, BlockId, Constant, Definition, Function, Goal, Op, Ty, Value};
pub(super) use linear::{Linear, Terms};
pub(super) use positions::access_of;

pub fn prepare(function: &mut Function, globals: &Globals, far: Option<&Far>) {
    if function.goal == Goal::Unoptimised {
        return;
    }
    let flow = Flow::of_legal(function);
    let known = bits::analyse(function, globals);
    bits::simplify(function, &known);
    positions::infer_positions(function, &flow, &known);
    if !function.calls_returns_twice {
        fresh::mark_first_stores(function);
    }
    if function.goal == Goal::Speed {
        induction::reduce_strength(function, &flow);
    }
    if_convert::convert_branches(function, far);
}

/// Adds values to a function.
pub(super) trait Extend {
    /// A value that stands in no block.
    fn detached(&mut self, op: Op) -> Value;
    /// Adds an operation at the end of `block`.
    fn append(&mut self, block: BlockId, ty: Ty, op: Op) -> Value;

    fn word(&mut self, word: u32) -> Value {
        self.detached(Op::Constant(Constant::Word(word)))
    }

    fn append_binary(&mut self, block: BlockId, op: BinaryOp, a: Value, b: Value) -> Value {
        self.append(block, Ty::Word, Op::Binary(op, a, b))
    }

    /// `op` on a word and a number. Adding zero or shifting by it adds nothing to the block.
    fn append_number(&mut self, block: BlockId, op: BinaryOp, a: Value, number: u32) -> Value {
        if number == 0 && matches!(op, BinaryOp::Add | BinaryOp::LShr) {
            return a;
        }
        let b = self.word(number);
        self.append_binary(block, op, a, b)
    }
}

impl Extend for Function {
    fn detached(&mut self, op: Op) -> Value {
        let ty = Some(Ty::Word);
        self.values.push(Definition { ty, op })
    }

    fn append(&mut self, block: BlockId, ty: Ty, op: Op) -> Value {
        let value = self.values.push(Definition { ty: Some(ty), op });
        self.blocks[block].body.push(value);
        value
    }
}
