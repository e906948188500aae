//! Machine IR: SPU instructions, and a few that stand for several, in a graph of blocks.
//!
//! Until registers are allocated it is in SSA form with block parameters, and the only physical
//! registers in it are the stack and frame pointers. Afterwards every register is physical, and
//! parameters have become moves.

use std::collections::HashSet;

use moc_isa::{Class, Field, Op};
use smallvec::{SmallVec, smallvec};

use super::abi::{self, RegSet};
use super::alias::Place;
use super::flow::Flow;
use super::routines::Routine;
use crate::ir::Table;
use crate::ir::legal::Classes;
pub use crate::ir::legal::{BlockId, Goal, SlotId, SymbolId};

/// A register: one of the 128 physical ones, or a virtual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    pub const fn physical(number: u8) -> Self {
        Self(number as u32)
    }

    pub fn is_virtual(self) -> bool {
        self.index() >= moc_isa::Reg::COUNT
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl crate::ir::Id for Reg {
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// One SPU instruction. The sources are in the order of its row's `reads`.
    Spu(Op),
    /// `syncc`.
    SyncChannels,
    /// `hbrp`.
    Prefetch,
    /// Four copies of a word or an address that takes two instructions to make.
    Word,
    /// Defines a register without setting it.
    Undefined,
    /// Emits nothing; its effect keeps memory accesses apart.
    Barrier,
    /// Emits nothing; in finished code, it marks the start of the block in the immediate.
    Label,
    /// Calls the symbol in the immediate, or else the last source. The others are the arguments.
    Call,
    /// Goes along the block's one edge. This and the following opcodes are the exits of blocks.
    Jump,
    /// Takes the first edge if the source is not zero, else the second.
    Branch,
    /// Goes to the address in the source, which came from the jump table in the immediate.
    Table,
    /// Returns the sources.
    Return,
    /// A call, with the operands of [`Opcode::Call`], that returns to this function's caller.
    TailCall,
    /// Stops the program.
    Trap,
    /// Follows a call that does not return.
    Unreachable,
}

impl Opcode {
    /// Whether it ends a block.
    pub fn is_exit(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            Jump | Branch | Table | Return | TailCall | Trap | Unreachable
        )
    }
}

/// The immediate operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    None,
    Number(i32),
    /// An address and an offset from it.
    Symbol(SymbolId, i32),
    /// The address of this quadword among the module's constants.
    Pool(u128),
    /// The address of the jump table that this block's exit uses.
    Table(BlockId),
    /// The address of a block.
    Block(BlockId),
    /// A shared routine and an offset in it.
    Routine(Routine, i32),
}

/// What limits the movement of an instruction, apart from its registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Nothing: it may be moved, repeated, shared or dropped.
    Pure,
    Load(Place),
    Store(Place),
    /// It stays in order with other barriers and with every access that the program can see.
    Barrier,
    /// No instruction moves across it.
    Boundary,
}

/// The registers that an instruction reads.
pub type Sources = SmallVec<[Reg; 4]>;

/// An instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub opcode: Opcode,
    /// The registers written. Only a call has more than one.
    pub results: SmallVec<[Reg; 2]>,
    pub sources: Sources,
    pub imm: Imm,
    pub effect: Effect,
}

impl Inst {
    /// An instruction without a result or an effect.
    pub fn new(opcode: Opcode, sources: &[Reg], imm: Imm) -> Self {
        Self {
            opcode,
            results: SmallVec::new(),
            sources: sources.into(),
            imm,
            effect: Effect::Pure,
        }
    }

    /// An SPU instruction, so far without a result or an effect.
    pub fn spu(op: Op, sources: &[Reg], imm: Imm) -> Self {
        Self::new(Opcode::Spu(op), sources, imm)
    }

    /// `result = source`.
    pub fn copy(result: Reg, source: Reg) -> Self {
        Self::spu(Op::Ori, &[source], Imm::Number(0)).defining(result)
    }

    /// Puts four copies of `word` in a register.
    pub fn splat(word: u32) -> Self {
        let (high, low) = (word >> 16, word & 0xffff);
        let (op, imm) = if i16::try_from(word as i32).is_ok() {
            (Op::Il, word)
        } else if word < 1 << 18 {
            (Op::Ila, word)
        } else if low == 0 {
            (Op::Ilhu, high)
        } else if low == high {
            (Op::Ilh, low)
        } else if let Some(mask) = byte_mask(&word.to_be_bytes()) {
            (Op::Fsmbi, mask * 0x1111)
        } else {
            return Self::new(Opcode::Word, &[], Imm::Number(word as i32));
        };
        Self::spu(op, &[], Imm::Number(imm as i32))
    }

    pub fn defining(mut self, result: Reg) -> Self {
        self.results = smallvec![result];
        self
    }

    pub fn with_effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    /// The SPU operation, if the instruction is exactly one.
    pub fn op(&self) -> Option<Op> {
        match self.opcode {
            Opcode::Spu(op) => Some(op),
            _ => None,
        }
    }

    /// The quadword that it loads or stores.
    pub fn place(&self) -> Option<Place> {
        match self.effect {
            Effect::Load(place) | Effect::Store(place) => Some(place),
            _ => None,
        }
    }

    pub fn is_copy(&self) -> bool {
        (self.op(), self.imm) == (Some(Op::Ori), Imm::Number(0))
    }

    pub fn is_pure(&self) -> bool {
        self.effect == Effect::Pure
    }

    /// Whether it gives the same value wherever in the function it stands. Meaningful before
    /// allocation only.
    pub fn is_constant(&self) -> bool {
        self.is_pure() && !self.results.is_empty() && !self.sources.iter().any(|r| r.is_virtual())
    }

    /// Whether it must stay although nothing reads its results.
    pub fn has_side_effect(&self) -> bool {
        match self.effect {
            Effect::Pure => false,
            Effect::Load(place) => place.volatile,
            _ => true,
        }
    }

    /// The unit that executes it, or its first part; `None` if it emits nothing.
    pub fn class(&self) -> Option<Class> {
        match self.opcode {
            Opcode::Spu(op) => Some(op.class()),
            Opcode::Word => Some(Class::Fixed),
            Opcode::Prefetch => Some(Class::Hint),
            Opcode::Undefined | Opcode::Barrier | Opcode::Label | Opcode::Unreachable => None,
            _ => Some(Class::Branch),
        }
    }

    /// Cycles from its issue until its result can be used.
    pub fn latency(&self) -> u32 {
        let parts = if self.opcode == Opcode::Word { 2 } else { 1 };
        parts * self.class().map_or(0, Class::latency)
    }

    /// The source that must be in the register of the result, as for `addx`.
    pub fn tied_source(&self) -> Option<Reg> {
        let spec = self.op()?.spec();
        let tied = !spec.writes.is_empty() && spec.reads.last() == Some(&Field::T);
        self.sources.last().copied().filter(|_| tied)
    }

    /// Whether it must follow the prologue. A shuffle pattern takes only the stack pointer's alignment.
    pub fn needs_stack(&self) -> bool {
        self.sources.contains(&abi::STACK) && self.class() != Some(Class::Shuffle)
    }

    /// Whether it is a call or a tail call.
    pub fn is_call(&self) -> bool {
        matches!(self.opcode, Opcode::Call | Opcode::TailCall)
    }

    /// The register that holds the destination of an indirect call or jump.
    pub fn indirect_target(&self) -> Option<Reg> {
        let indirect = self.opcode == Opcode::Table || self.is_call() && self.imm == Imm::None;
        self.sources.last().copied().filter(|_| indirect)
    }

    /// The sources that travel in the argument registers.
    pub fn arguments(&self) -> &[Reg] {
        if self.is_call() || self.opcode == Opcode::Return {
            &self.sources[..self.sources.len() - usize::from(self.indirect_target().is_some())]
        } else {
            &[]
        }
    }
}

/// The operands that name a quadword.
#[derive(Clone, Copy)]
pub enum Address {
    Displaced(Reg, i32),
    Indexed(Reg, Reg),
    Absolute(Imm),
}

impl Address {
    pub fn load(self) -> Inst {
        match self {
            Self::Displaced(base, offset) => Inst::spu(Op::Lqd, &[base], Imm::Number(offset)),
            Self::Indexed(a, b) => Inst::spu(Op::Lqx, &[a, b], Imm::None),
            Self::Absolute(address) => Inst::spu(Op::Lqa, &[], address),
        }
    }

    pub fn store(self, value: Reg) -> Inst {
        match self {
            Self::Displaced(base, at) => Inst::spu(Op::Stqd, &[base, value], Imm::Number(at)),
            Self::Indexed(a, b) => Inst::spu(Op::Stqx, &[a, b, value], Imm::None),
            Self::Absolute(address) => Inst::spu(Op::Stqa, &[value], address),
        }
    }
}

/// One bit for each byte, if every byte is all ones or all zeros: the operand of `fsmbi`.
pub fn byte_mask(bytes: &[u8]) -> Option<u32> {
    bytes.iter().try_fold(0, |mask, byte| match byte {
        0 => Some(mask << 1),
        0xff => Some(mask << 1 | 1),
        _ => None,
    })
}

/// A way out of a block.
#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    /// One register for each parameter of the target.
    pub args: Vec<Reg>,
    /// The share of the block's executions that leave this way.
    pub probability: f32,
}

/// Straight-line code.
#[derive(Clone, Debug)]
pub struct Block {
    pub params: Vec<Reg>,
    pub body: Vec<Inst>,
    pub exit: Inst,
    pub edges: Vec<Edge>,
    /// The probabilities of the edges are the program's own, not estimates.
    pub expected: bool,
    /// The program says that it seldom runs.
    pub is_cold: bool,
    /// It is part of a pipelined loop. Its order is final, and its places do not tell its
    /// iterations apart.
    pub is_pipelined: bool,
}

impl Block {
    /// An empty block that ends with `exit`.
    pub fn ending(exit: Opcode) -> Self {
        Self {
            params: Vec::new(),
            body: Vec::new(),
            exit: Inst::new(exit, &[], Imm::None),
            edges: Vec::new(),
            expected: false,
            is_cold: false,
            is_pipelined: false,
        }
    }

    /// A block that only goes to `target`.
    pub fn jumping(target: BlockId, args: Vec<Reg>) -> Self {
        let mut block = Self::ending(Opcode::Jump);
        block.edges.push(Edge {
            target,
            args,
            probability: 1.0,
        });
        block
    }

    /// After allocation, puts `next` in the place of the jump to it.
    pub fn absorb(&mut self, next: Block) {
        self.body.extend(next.body);
        (self.exit, self.edges) = (next.exit, next.edges);
    }

    /// Whether its body has a call.
    pub fn has_call(&self) -> bool {
        self.body.iter().any(Inst::is_call)
    }

    /// The body, then the exit.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = &Inst> {
        self.body.iter().chain([&self.exit])
    }

    /// The sources of its instructions and the arguments of its edges.
    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        let args = self.edges.iter().flat_map(|edge| &edge.args);
        self.insts()
            .flat_map(|inst| &inst.sources)
            .chain(args)
            .copied()
    }

    /// The same, to replace them.
    pub fn reads_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        let insts = self.body.iter_mut().chain([&mut self.exit]);
        let args = self.edges.iter_mut().flat_map(|edge| &mut edge.args);
        insts.flat_map(|inst| &mut inst.sources).chain(args)
    }
}

/// What is known about a function's stack frame.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Bytes so far, from the stack pointer to the first free place.
    pub size: i32,
    /// The stack pointer moves after the prologue.
    pub dynamic: bool,
    /// The body reads the back chain or the saved link.
    pub inspected: bool,
    /// The function may be cut into parts, between which the red zone does not last.
    pub is_cut: bool,
    /// The function saves every register that it or its callees write, but that of its result.
    pub preserves_all: bool,
    /// In a variadic function, how many argument registers hold named parameters.
    pub named_arguments: Option<usize>,
    /// The slots whose addresses get into registers.
    pub exposed: HashSet<SlotId>,
}

impl Frame {
    /// The register that points at the bottom of the fixed frame.
    pub fn base(&self) -> Reg {
        if self.dynamic { abi::FRAME } else { abi::STACK }
    }

    /// Sets aside `size` bytes and gives their offset from the base.
    pub fn reserve(&mut self, size: i32) -> i32 {
        self.size += size;
        self.size - size
    }

    /// The bytes at the top of the frame that hold unnamed arguments.
    pub fn variadic_area(&self) -> i32 {
        let named = self.named_arguments.unwrap_or(abi::ARGUMENT_REGISTERS);
        (abi::ARGUMENT_REGISTERS - named) as i32 * abi::QUADWORD
    }
}

/// A function. Blocks that cannot be reached from the entry are ignored.
#[derive(Clone, Debug)]
pub struct Function {
    pub goal: Goal,
    /// It may be resumed by `longjmp`, so every value keeps its place in the frame to itself.
    pub calls_returns_twice: bool,
    /// The alias classes that hold only within one iteration of an innermost loop.
    pub renewed_classes: Classes,
    pub entry: BlockId,
    pub blocks: Table<BlockId, Block>,
    pub frame: Frame,
    /// Has an entry for each register, physical and virtual.
    pub regs: Table<Reg, ()>,
}

impl Function {
    /// A new virtual register.
    pub fn new_reg(&mut self) -> Reg {
        self.regs.push(())
    }

    /// The cycles that an instruction must save, for each call, to be worth its space.
    pub fn exchange_rate(&self) -> f32 {
        match self.goal {
            Goal::Speed => 1.0,
            Goal::Size => 4.0,
            _ => 50.0,
        }
    }

    /// After allocation, the registers that the function's own instructions write.
    pub fn written(&self, flow: &Flow) -> RegSet {
        let insts = flow.order.iter().flat_map(|&id| &self.blocks[id].body);
        insts.flat_map(|inst| &inst.results).copied().collect()
    }
}
