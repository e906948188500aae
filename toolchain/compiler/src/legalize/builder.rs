//! A legal function under construction.

use std::collections::HashMap;

use moc_isa::Op as Spu;

use super::bytes::Byte;
use super::symbols::{Extent, Symbols};
use super::words::Facts;
use crate::ir::legal::{
    Block, BlockId, Constant, Definition, Function, Goal, Op, SlotId, SymbolId, Terminator, Ty,
    Value,
};
use crate::ir::{Id, Table};

/// Adds operations to the end of one block at a time.
pub struct Builder<'a> {
    pub symbols: &'a mut Symbols,
    pub function: Function,
    /// The block that receives operations.
    pub block: BlockId,
    /// What is known about the bits of each word.
    pub facts: Table<Value, Facts>,
    /// The values that only rearrange the bytes of others.
    pub arrangements: HashMap<Value, [Byte; 16]>,
    constants: HashMap<(Ty, Constant), Value>,
    /// The size of each slot before padding.
    slot_sizes: Table<SlotId, u32>,
}

impl<'a> Builder<'a> {
    pub fn new(symbols: &'a mut Symbols, symbol: SymbolId, goal: Goal) -> Self {
        Self {
            symbols,
            function: Function {
                symbol,
                section: None,
                align: 1,
                goal,
                calls_returns_twice: false,
                renewed_classes: Default::default(),
                slots: Table::default(),
                values: Table::default(),
                blocks: vec![Block::default()].into(),
            },
            block: BlockId::new(0),
            facts: Table::default(),
            arrangements: HashMap::new(),
            constants: HashMap::new(),
            slot_sizes: Table::default(),
        }
    }

    pub fn wants_speed(&self) -> bool {
        self.function.goal == Goal::Speed
    }

    pub fn op(&self, value: Value) -> &Op {
        &self.function.values[value].op
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.function.values[value].ty.unwrap_or(Ty::Word)
    }

    pub fn number(&self, value: Value) -> Option<u32> {
        self.function.number(value)
    }

    /// All the bits of `value`, if it is a number.
    pub fn quad_number(&self, value: Value) -> Option<u128> {
        match self.function.constant(value)? {
            Constant::Word(word) => Some(u128::from(word) * (u128::MAX / u128::from(u32::MAX))),
            Constant::Quad(quad) => Some(quad),
            _ => None,
        }
    }

    fn define(&mut self, ty: Option<Ty>, op: Op) -> Value {
        self.facts.push(Facts::NONE);
        self.function.values.push(Definition { ty, op })
    }

    /// Adds an operation as it is.
    pub fn emit(&mut self, ty: impl Into<Option<Ty>>, op: Op) -> Value {
        let value = self.define(ty.into(), op);
        self.function.blocks[self.block].body.push(value);
        value
    }

    /// A value for the parameters of a block or the results of a call.
    pub fn parameter(&mut self, ty: Ty) -> Value {
        self.define(Some(ty), Op::Parameter)
    }

    pub fn constant(&mut self, ty: Ty, constant: Constant) -> Value {
        if let Some(&value) = self.constants.get(&(ty, constant)) {
            return value;
        }
        let value = self.define(Some(ty), Op::Constant(constant));
        self.constants.insert((ty, constant), value);
        match (constant, self.object_at(value)) {
            (Constant::Word(word), _) => self.assume(value, Facts::of_number(word)),
            (_, Some((extent, offset))) => {
                self.assume(
                    value,
                    Facts::with_zeros((extent.align - 1) & !offset as u32),
                );
            }
            _ => {}
        }
        value
    }

    pub fn word(&mut self, word: u32) -> Value {
        self.constant(Ty::Word, Constant::Word(word))
    }

    /// `word`, in each word that `model` has.
    pub fn word_like(&mut self, model: Value, word: u32) -> Value {
        self.constant(self.ty(model), Constant::Word(word))
    }

    pub fn quad(&mut self, quad: u128) -> Value {
        if quad == quad.rotate_left(32) {
            self.constant(Ty::Quad, Constant::Word(quad as u32))
        } else {
            self.constant(Ty::Quad, Constant::Quad(quad))
        }
    }

    /// `doubleword` in both halves of a quad.
    pub fn doublewords(&mut self, doubleword: u64) -> Value {
        self.quad(u128::from(doubleword) << 64 | u128::from(doubleword))
    }

    pub fn undefined(&mut self, ty: Ty) -> Value {
        self.constant(ty, Constant::Undefined)
    }

    pub fn spu(&mut self, ty: Ty, op: Spu, operands: &[Value]) -> Value {
        self.emit(ty, Op::Spu(op.mnemonic().into(), operands.to_vec()))
    }

    /// An instruction whose result has the type of its first operand.
    pub fn apply<const N: usize>(&mut self, op: Spu, operands: [Value; N]) -> Value {
        self.spu(self.ty(operands[0]), op, &operands)
    }

    pub fn spu_immediate(&mut self, ty: Ty, op: Spu, operand: Value, immediate: i32) -> Value {
        let immediate = self.word(immediate as u32);
        self.spu(ty, op, &[operand, immediate])
    }

    /// The register of `value` under the type `ty`.
    pub fn reinterpret(&mut self, ty: Ty, value: Value) -> Value {
        if self.ty(value) == ty {
            value
        } else {
            self.emit(ty, Op::Reinterpret(value))
        }
    }

    /// The address of a new stack slot.
    pub fn slot(&mut self, size: u32) -> Value {
        let padded = size.max(1).saturating_add(15) & !15;
        self.slot_sizes.push(size);
        let slot = self.function.slots.push(padded);
        self.constant(Ty::Word, Constant::Slot(slot, 0))
    }

    /// The variable or slot into which the constant `address` points, and its offset there.
    pub fn object_at(&self, address: Value) -> Option<(Extent, i32)> {
        match self.function.constant(address)? {
            Constant::Symbol(symbol, offset) => Some((self.symbols.extent(symbol)?, offset)),
            Constant::Slot(slot, offset) => {
                let padded_from = Some(self.slot_sizes[slot]);
                Some((
                    Extent {
                        align: 16,
                        padded_from,
                    },
                    offset,
                ))
            }
            _ => None,
        }
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default())
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }
}
