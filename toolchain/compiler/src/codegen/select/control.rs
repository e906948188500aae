//! Calls, and the ends of blocks.

use moc_isa::Op as Spu;

use super::Selector;
use crate::codegen::abi::{self, ARGUMENT_REGISTERS};
use crate::codegen::mir::{Block, BlockId, Edge, Effect, Imm, Inst, Opcode};
use crate::ir::legal::{self, BinaryOp, Call, Constant, Op, Terminator, Value};

/// The assumed chance that two numbers are equal.
const EQUAL: f32 = 0.375;

impl<'a> Selector<'a> {
    pub(super) fn call(&mut self, call: &Call) {
        self.forget_memory();
        for (index, &arg) in call.args.iter().skip(ARGUMENT_REGISTERS).enumerate() {
            let value = self.reg(arg);
            let offset = abi::FRAME_HEADER + index as i32 * abi::QUADWORD;
            let address = self.address_from(abi::STACK, offset);
            self.ordered(address.store(value));
        }
        let mut inst = self.transfer(Opcode::Call, call);
        inst.results = self.define_all(&call.results).into();
        self.body.push(inst);
    }

    fn transfer(&mut self, opcode: Opcode, call: &Call) -> Inst {
        let mut sources = self.regs_of(&call.args[..call.args.len().min(ARGUMENT_REGISTERS)]);
        let callee = match self.source.constant(call.callee) {
            Some(Constant::Symbol(symbol, offset)) => Imm::Symbol(symbol, offset),
            _ => {
                sources.push(self.reg(call.callee));
                Imm::None
            }
        };
        Inst::new(opcode, &sources, callee).with_effect(Effect::Boundary)
    }

    /// The call that ends `block`, if the function does nothing after it but return its results.
    pub(super) fn tail_call(&self, block: &legal::Block) -> Option<&'a Call> {
        let Op::Call(call) = self.op(*block.body.last()?) else {
            return None;
        };
        let returned: Vec<Value> = match &block.terminator {
            Terminator::Return(values) => values.clone(),
            Terminator::Jump(edge) => {
                let next = &self.source.blocks[edge.block];
                let (Terminator::Return(values), []) = (&next.terminator, &next.body[..]) else {
                    return None;
                };
                let argument = |value: &Value| {
                    let index = next.params.iter().position(|param| param == value);
                    index.map_or(*value, |index| edge.args[index])
                };
                values.iter().map(argument).collect()
            }
            _ => return None,
        };
        let fits = call.args.len() <= ARGUMENT_REGISTERS && !self.source.calls_returns_twice;
        (call.tail && fits && call.results.starts_with(&returned)).then_some(call)
    }

    /// A block with the exit and edges for `terminator`, but without a body.
    pub(super) fn terminator(
        &mut self,
        id: BlockId,
        terminator: &Terminator,
        tail_call: Option<&Call>,
    ) -> Block {
        let mut block = Block::ending(Opcode::Trap);
        if let Some(call) = tail_call {
            block.exit = self.transfer(Opcode::TailCall, call);
            return block;
        }
        match terminator {
            Terminator::Jump(edge) => block = Block::jumping(edge.block, self.regs_of(&edge.args)),
            Terminator::Branch {
                condition,
                nonzero,
                zero,
                percent_nonzero,
            } => {
                let share = match percent_nonzero {
                    Some(percent) => (f32::from(*percent) / 100.0).clamp(0.005, 0.995),
                    None => self.chance_of_nonzero(*condition),
                };
                block.expected = percent_nonzero.is_some();
                block.edges = vec![self.edge(nonzero, share), self.edge(zero, 1.0 - share)];
                let (condition, complemented) = self.mask(*condition);
                if complemented {
                    block.edges.reverse();
                }
                block.exit = Inst::new(Opcode::Branch, &[condition], Imm::None);
            }
            Terminator::Table { index, targets } => {
                let index = self.reg(*index);
                let offset = self.spu_imm(Spu::Shli, index, 2);
                let table = self.define(Inst::spu(Spu::Ila, &[], Imm::Table(id)));
                let mut load = Inst::spu(Spu::Lqx, &[table, offset], Imm::None);
                // An overlay's table changes when that moves, as it may during any call.
                if self.globals.has_overlays {
                    load.effect = Effect::Barrier;
                }
                let entries = self.define(load);
                let target = self.spu(Spu::Rotqby, &[entries, offset]);
                block.exit = Inst::new(Opcode::Table, &[target], Imm::Table(id));
                let edge = |&target| Edge {
                    target,
                    args: Vec::new(),
                    probability: 1.0 / targets.len() as f32,
                };
                block.edges = targets.iter().map(edge).collect();
            }
            Terminator::Return(values) => {
                block.exit = Inst::new(Opcode::Return, &self.regs_of(values), Imm::None);
            }
            Terminator::Unreachable if self.body.last().is_some_and(Inst::is_call) => {
                block.exit.opcode = Opcode::Unreachable;
            }
            Terminator::Trap | Terminator::Unreachable => {}
        }
        block
    }

    fn edge(&mut self, edge: &legal::Edge, probability: f32) -> Edge {
        Edge {
            target: edge.block,
            args: self.regs_of(&edge.args),
            probability,
        }
    }

    /// A guess: numbers are seldom equal, seldom zero and seldom negative.
    fn chance_of_nonzero(&self, condition: Value) -> f32 {
        let number = |value| self.source.number(value).map(|word| word as i32);
        match *self.op(condition) {
            Op::Binary(BinaryOp::Eq, ..) => EQUAL,
            Op::Binary(BinaryOp::Sgt, a, _) if matches!(number(a), Some(0 | 1)) => EQUAL,
            Op::Binary(BinaryOp::Sgt, _, b) if matches!(number(b), Some(-1 | 0)) => 1.0 - EQUAL,
            Op::Binary(BinaryOp::Sgt | BinaryOp::Ugt | BinaryOp::And | BinaryOp::Or, ..) => 0.5,
            Op::Spu(..) => 0.5,
            _ => 1.0 - EQUAL,
        }
    }
}
