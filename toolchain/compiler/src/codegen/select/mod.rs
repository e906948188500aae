//! Instruction selection: legal IR to machine IR.
//!
//! Each operation is expanded on its own, looking back at the definitions of its operands for
//! immediates and fused forms. What that leaves unused or repeated is cleaned up afterwards.

mod arithmetic;
mod control;
mod intrinsic;
mod memory;
mod merge;
mod stack;

use std::collections::{HashMap, HashSet};

use moc_isa::Op as Spu;

use super::alias::Globals;
use super::mir::{self, BlockId, Effect, Goal, Imm, Inst, Opcode, Reg, byte_mask};
use crate::ir::Table;
use crate::ir::legal::{self, Aliasing, Constant, Op, SlotId, Value};
pub use intrinsic::{Wanted, is_pure, wanted_operands};
use memory::Cache;

/// Translates `source`. An error names the construct that cannot be compiled.
pub fn select(source: &legal::Function, globals: &Globals) -> Result<mir::Function, String> {
    let layout = stack::lay_out(source)?;
    let mut selector = Selector {
        source,
        globals,
        function: mir::Function {
            goal: source.goal,
            calls_returns_twice: source.calls_returns_twice,
            renewed_classes: source.renewed_classes,
            entry: source.entry(),
            blocks: source.blocks.filled(mir::Block::ending(Opcode::Trap)),
            frame: layout.frame,
            regs: vec![(); moc_isa::Reg::COUNT].into(),
        },
        slots: layout.slots,
        outgoing_end: layout.outgoing_end,
        regs: source.values.filled(None),
        rotations: Default::default(),
        body: Vec::new(),
        cache: Cache::default(),
        anchors: HashSet::new(),
        loads: HashMap::new(),
        caller_stack: None,
    };
    selector.blocks()?;
    selector.describe_loads();
    Ok(selector.function)
}

struct Selector<'a> {
    source: &'a legal::Function,
    globals: &'a Globals,
    function: mir::Function,
    /// The offset of each slot in the frame.
    slots: Table<SlotId, i32>,
    /// The offset from the stack pointer at which the outgoing arguments end.
    outgoing_end: i32,
    /// The register of each value that has been selected.
    regs: Table<Value, Option<Reg>>,
    /// The registers that are another one rotated left by some bytes.
    rotations: HashMap<Reg, (Reg, u8)>,
    /// The instructions of the current block so far.
    body: Vec<Inst>,
    cache: Cache,
    /// The registers, each with a round offset, near which an access has been out of reach.
    anchors: HashSet<(Reg, i32)>,
    /// For the result of each load, what holds for the accesses that it serves.
    loads: HashMap<Reg, Aliasing>,
    /// The stack pointer on entry, if the function needs it.
    caller_stack: Option<Reg>,
}

impl<'a> Selector<'a> {
    fn blocks(&mut self) -> Result<(), String> {
        let source = self.source;
        let entries = count_entries(source);
        let mut inherited: Table<BlockId, Option<Cache>> = source.blocks.filled(None);
        for (id, block) in source.blocks.iter() {
            if id != source.entry() && entries[id] == 0 {
                continue;
            }
            self.cache = inherited[id].take().unwrap_or_default();
            let params = if id == source.entry() {
                self.receive_arguments(&block.params)
            } else {
                self.define_all(&block.params)
            };
            let tail_call = self.tail_call(block);
            for &value in &block.body[..block.body.len() - usize::from(tail_call.is_some())] {
                self.regs[value] = self.operation(value)?;
            }
            self.write_back();
            let mut selected = self.terminator(id, &block.terminator, tail_call);
            selected.params = params;
            selected.is_cold = block.is_cold;
            selected.body = std::mem::take(&mut self.body);
            for edge in &selected.edges {
                if entries[edge.target] == 1 {
                    inherited[edge.target] = Some(self.cache.clone());
                }
            }
            self.function.blocks[id] = selected;
        }
        Ok(())
    }

    fn operation(&mut self, value: Value) -> Result<Option<Reg>, String> {
        Ok(Some(match self.op(value) {
            Op::Constant(_) | Op::Parameter => self.reg(value),
            &Op::Reinterpret(source) => self.reg(source),
            &Op::Binary(op, a, b) => self.binary(op, a, b),
            &Op::Select { mask, ones, zeros } => self.choose(mask, ones, zeros),
            Op::Spu(mnemonic, operands) => return self.intrinsic(mnemonic, operands, false),
            Op::VolatileSpu(mnemonic, operands) => return self.intrinsic(mnemonic, operands, true),
            Op::Load(access) => self.load(access),
            &Op::StackAllocate(size) => self.allocate_stack(size),
            Op::StackRoom => self.spu_imm(Spu::Rotqbyi, super::abi::STACK, 4),
            Op::StackSave => self.save_stack(),
            Op::VariadicArguments => self.variadic_arguments(),
            Op::CallerStack => self.caller_stack(),
            Op::ReturnAddress => self.return_address(),
            statement => {
                self.statement(statement);
                return Ok(None);
            }
        }))
    }

    /// Selects an operation that has no result of its own.
    fn statement(&mut self, op: &Op) {
        match op {
            Op::Store(access, value) => self.store(access, *value),
            Op::Call(call) => self.call(call),
            &Op::StackRestore(saved) => self.restore_stack(saved),
            &Op::Use(value) => {
                let reg = self.reg(value);
                self.ordered(Inst::new(Opcode::Barrier, &[reg], Imm::None));
            }
            _ => self.ordered(Inst::new(Opcode::Barrier, &[], Imm::None)),
        }
    }

    fn op(&self, value: Value) -> &'a Op {
        &self.source.values[value].op
    }

    fn optimises(&self) -> bool {
        self.source.goal != Goal::Unoptimised
    }

    /// Gives each value a new register.
    fn define_all(&mut self, values: &[Value]) -> Vec<Reg> {
        let define = |&value| *self.regs[value].insert(self.function.new_reg());
        values.iter().map(define).collect()
    }

    /// The register that holds `value`. A constant is made on the spot.
    fn reg(&mut self, value: Value) -> Reg {
        match (self.regs[value], self.source.constant(value)) {
            (Some(reg), _) => reg,
            (_, Some(Constant::Word(word))) => self.word(word),
            (_, Some(Constant::Quad(quad))) => self.quad(quad),
            (_, Some(Constant::Symbol(symbol, offset))) => self.address_of(symbol, offset),
            (_, Some(Constant::Slot(slot, offset))) => {
                self.function.frame.exposed.insert(slot);
                let offset = self.slots[slot].wrapping_add(offset);
                self.add_number(self.function.frame.base(), offset)
            }
            (_, Some(Constant::Undefined) | None) => self.undefined(),
        }
    }

    fn regs_of(&mut self, values: &[Value]) -> Vec<Reg> {
        values.iter().map(|&value| self.reg(value)).collect()
    }

    /// Adds `inst` with a new register for its result.
    fn define(&mut self, inst: Inst) -> Reg {
        let result = self.function.new_reg();
        self.body.push(inst.defining(result));
        result
    }

    /// Adds `inst` after every access so far, and before every later one.
    fn ordered(&mut self, mut inst: Inst) {
        self.forget_memory();
        if inst.is_pure() {
            inst.effect = Effect::Barrier;
        }
        self.body.push(inst);
    }

    /// A pure instruction on registers.
    fn spu(&mut self, op: Spu, sources: &[Reg]) -> Reg {
        self.define(Inst::spu(op, sources, Imm::None))
    }

    /// A pure instruction on a register and a number.
    fn spu_imm(&mut self, op: Spu, source: Reg, imm: i32) -> Reg {
        self.define(Inst::spu(op, &[source], Imm::Number(imm)))
    }

    fn undefined(&mut self) -> Reg {
        self.define(Inst::new(Opcode::Undefined, &[], Imm::None))
    }

    /// Four copies of `word`.
    fn word(&mut self, word: u32) -> Reg {
        self.define(Inst::splat(word))
    }

    fn quad(&mut self, quad: u128) -> Reg {
        if quad == quad.rotate_left(32) {
            self.word(quad as u32)
        } else if let Some(mask) = byte_mask(&quad.to_be_bytes()) {
            self.byte_mask(mask as u16)
        } else {
            self.define(Inst::spu(Spu::Lqa, &[], Imm::Pool(quad)))
        }
    }

    /// All ones in each byte whose bit is set; the top bit is byte 0.
    fn byte_mask(&mut self, mask: u16) -> Reg {
        self.define(Inst::spu(Spu::Fsmbi, &[], Imm::Number(mask.into())))
    }

    fn address_of(&mut self, symbol: mir::SymbolId, offset: i32) -> Reg {
        if self.globals.is_far(symbol) {
            return self.define(Inst::new(Opcode::Word, &[], Imm::Symbol(symbol, offset)));
        }
        // `ila` takes 18 bits, which an address outside its object need not fit.
        const NEAR: std::ops::Range<i32> = 0..0x4000;
        let folded = if NEAR.contains(&offset) { offset } else { 0 };
        let address = self.define(Inst::spu(Spu::Ila, &[], Imm::Symbol(symbol, folded)));
        if folded == offset {
            address
        } else {
            self.add_number(address, offset)
        }
    }

    fn add_number(&mut self, reg: Reg, number: i32) -> Reg {
        if moc_isa::Immediate::S10.fits(number) {
            self.spu_imm(Spu::Ai, reg, number)
        } else {
            let number = self.word(number as u32);
            self.spu(Spu::A, &[reg, number])
        }
    }
}

/// How many edges lead to each block from reachable ones.
pub fn count_entries(function: &legal::Function) -> Table<BlockId, u32> {
    let mut entries = function.blocks.filled(0);
    for (id, block) in function.blocks.iter() {
        if id == function.entry() || entries[id] > 0 {
            for successor in block.terminator.successors() {
                entries[successor] += 1;
            }
        }
    }
    entries
}
