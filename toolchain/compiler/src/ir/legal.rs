//! Legal IR: what the legaliser produces and the code generator consumes.
//!
//! It is SSA with block parameters, and every value is one SPU register. There are two types,
//! [`Ty::Word`] and [`Ty::Quad`]; all of LLVM's types have been expressed in them:
//!
//! | LLVM | Legal IR |
//! |---|---|
//! | `i1` | a word of all ones or all zeros |
//! | `i2` to `i32`, `ptr`, `float` | a word; extensions are explicit operations |
//! | `i128` | a quad |
//! | other wide integers | several words, packed into quads at calls and in memory |
//! | `double` | a quad whose left half matters |
//! | vectors of 8-, 16-, 32- or 64-bit elements | quads, as in memory |
//! | other vectors, aggregates | their elements, one by one |
//!
//! Floating point, carries and most vector operations arrive as [`Op::Spu`], and division as calls.
//!
//! Block 0 is the entry and has no predecessor. Every block is reachable, and the blocks stand in
//! reverse postorder, so a definition precedes its uses. Unused pure values are gone. Critical
//! edges are not split.

use super::index::{Id, Table, define_id};

define_id!(
    /// An SSA value, and the operation that defines it.
    Value, "v"
);
define_id!(
    /// A basic block.
    BlockId, "b"
);
define_id!(
    /// A fixed area in a function's stack frame.
    SlotId, "slot"
);
define_id!(
    /// A name that the linker sees.
    SymbolId, "sym"
);

/// One translation unit.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Every symbol. One that no function, datum or alias defines is undefined, and may be unused.
    pub symbols: Table<SymbolId, Symbol>,
    /// The functions defined here.
    pub functions: Vec<Function>,
    /// The variables and constants defined here, and the tables of constructors and destructors.
    pub data: Vec<Data>,
    /// Further names for places in the functions and data.
    pub aliases: Vec<Alias>,
}

/// A name that the linker sees.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The name in the object file.
    pub name: String,
    /// Who else can see and replace it.
    pub binding: Binding,
    /// For a variable, the size with which it is declared or defined.
    pub size: Option<u32>,
}

/// The ELF binding of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Private to this object.
    Local,
    /// Visible to all objects.
    Global,
    /// Global, but may be defined many times or not at all.
    Weak,
}

/// A variable or constant.
#[derive(Clone, Debug)]
pub struct Data {
    /// Its name.
    pub symbol: SymbolId,
    /// The section that the program asked for, such as `.init_array`.
    pub section: Option<String>,
    /// Whether the program may store to it.
    pub writable: bool,
    /// Its alignment in bytes.
    pub align: u32,
    /// Its size in bytes, with any padding.
    pub size: u32,
    /// Its first bytes; the rest are zero. Without bytes and pointers it can go to `.bss`.
    pub bytes: Vec<u8>,
    /// The 32-bit addresses in it. Their places are inside `bytes`, and hold zero.
    pub pointers: Vec<Pointer>,
}

/// A word of [`Data`] that holds `target + addend`.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// Where the word is, in bytes from the start of the datum.
    pub offset: u32,
    /// The symbol pointed to.
    pub target: SymbolId,
    /// Added to the address of the symbol.
    pub addend: i32,
}

/// Defines `symbol` as `target + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    /// The new name.
    pub symbol: SymbolId,
    /// A function or datum of this module, never another alias.
    pub target: SymbolId,
    /// Bytes from the start of the target.
    pub offset: u32,
}

/// A function. Its arguments are the parameters of its entry block, one to a register from `$3`
/// on; those past `$74` are on the stack, a quadword each.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub symbol: SymbolId,
    /// The section that the program asked for.
    pub section: Option<String>,
    /// The alignment that the program asked for, or 1.
    pub align: u32,
    /// What the program wants of the optimiser.
    pub goal: Goal,
    /// Whether it calls something like `setjmp`. If so, no two values may share a spill slot.
    pub calls_returns_twice: bool,
    /// The classes that hold only within one iteration of an innermost loop.
    pub renewed_classes: Classes,
    /// The size of each stack slot, a multiple of 16. Every slot is aligned to 16 bytes.
    pub slots: Table<SlotId, u32>,
    /// The definitions of values. Some may be unused and in no block.
    pub values: Table<Value, Definition>,
    /// The blocks.
    pub blocks: Table<BlockId, Block>,
}

/// What a function is optimised for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Nothing (`optnone`, from `-O0`).
    Unoptimised,
    /// Few bytes, whatever the time (`minsize` or `cold`).
    LeastSize,
    /// Few bytes, unless a few more save much time (`optsize`).
    Size,
    /// Few cycles.
    Speed,
}

/// Straight-line code.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The values that each [`Edge`] into the block supplies.
    pub params: Vec<Value>,
    /// The operations in order. Constants, parameters and call results are not among them.
    pub body: Vec<Value>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// The program says that it seldom runs.
    pub is_cold: bool,
}

/// How much of a register matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// The preferred slot. The other three words are arbitrary.
    Word,
    /// All 128 bits.
    Quad,
}

/// What a [`Value`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// Its type, or `None` for an operation without a result.
    pub ty: Option<Ty>,
    /// The operation.
    pub op: Op,
}

/// A value known by link time or fixed for one call of the function. It stands in no block: the
/// code generator folds it into instructions, or makes it where it likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// Any bits will do.
    Undefined,
    /// This word; as a [`Ty::Quad`], four copies of it.
    Word(u32),
    /// A quadword whose words are not all equal. Byte 0 is the most significant.
    Quad(u128),
    /// The address of a symbol, plus an offset.
    Symbol(SymbolId, i32),
    /// The address of a stack slot, plus an offset.
    Slot(SlotId, i32),
}

/// An operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant.
    Constant(Constant),
    /// A parameter of a block, or one of the results of a [`Call`].
    Parameter,
    /// The same register under the other type.
    Reinterpret(Value),
    /// Works on a word, or on each word of a quad. Both operands have the type of the result. A
    /// commutative operation has any constant on the right, and `x - 1` is written `x + -1`.
    Binary(BinaryOp, Value, Value),
    /// Takes each bit from `ones` where `mask` has a one, else from `zeros`: `selb`.
    Select {
        /// Chooses, bit by bit.
        mask: Value,
        /// The result for a mask of all ones.
        ones: Value,
        /// The result for a mask of all zeros.
        zeros: Value,
    },
    /// One SPU instruction, by mnemonic. The operands, of either type, are in the assembler's order
    /// without the register that is written; an instruction that also reads that register (`addx`,
    /// `dfma`, `iohl`) takes its old value last. Immediates are [`Constant::Word`]s. A call to an
    /// undefined `__spu_MNEMONIC` or `__spu_MNEMONIC__SUFFIX` becomes this, unchecked.
    Spu(Box<str>, Vec<Value>),
    /// The same from `asm volatile`: it runs exactly once, in its place, whatever becomes of its result.
    VolatileSpu(Box<str>, Vec<Value>),
    /// Reads memory. Sizes 1, 2 and 4 give a word with the bytes at its right and arbitrary bits to
    /// their left; size 8 gives the left half of a quad.
    Load(Access),
    /// Writes the bytes that a load of this size would define.
    Store(Access, Value),
    /// Calls a function. The value itself has no type.
    Call(Box<Call>),
    /// No load, store or channel instruction may move across this. It emits nothing.
    Barrier,
    /// A barrier at which this value must be in a register, as `asm volatile` wants its inputs.
    Use(Value),
    /// Grows the frame by this many bytes, a multiple of 16, and gives their aligned address.
    StackAllocate(Value),
    /// A word from which [`Op::StackRestore`] can undo later allocations.
    StackSave,
    /// The bytes that the stack has left, with or without this function's frame.
    StackRoom,
    /// Frees what was allocated since the [`Op::StackSave`].
    StackRestore(Value),
    /// The address of the first unnamed argument. A function that uses this stores the argument
    /// registers after its parameters so that `$74` ends at [`Op::CallerStack`]; the arguments on
    /// the stack start 32 bytes above that.
    VariadicArguments,
    /// The stack pointer on entry.
    CallerStack,
    /// The link register on entry.
    ReturnAddress,
}

/// An operation on two words. A comparison gives all ones or all zeros. A shift by 32 or more gives
/// an arbitrary result; a rotation counts modulo 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// Wrapping sum.
    Add,
    /// Wrapping difference.
    Sub,
    /// The low word of the product.
    Mul,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or; with all ones, the complement.
    Xor,
    /// Shift left.
    Shl,
    /// Shift right, bringing in zeros.
    LShr,
    /// Shift right, copying the sign.
    AShr,
    /// Rotate left.
    Rotl,
    /// Equal.
    Eq,
    /// Greater, as signed numbers.
    Sgt,
    /// Greater, as unsigned numbers.
    Ugt,
}

/// The bytes at `base + offset`. An access of up to 8 bytes is aligned to its size. One of 16 bytes
/// ignores the low four bits of that sum, as the hardware does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// A word, which may be any [`Constant`].
    pub base: Value,
    /// Added to the base; of any size and alignment.
    pub offset: i32,
    /// 1, 2, 4, 8 or 16.
    pub size: u8,
    /// The address modulo 16, if known.
    pub position: Option<u8>,
    /// The position is known and the rest of the quadword holds nothing, so a store may overwrite it.
    pub owns_quadword: bool,
    /// Must happen exactly once, in order with other volatile accesses.
    pub volatile: bool,
    /// What the program says that it cannot touch.
    pub aliasing: Aliasing,
}

bitflags::bitflags! {
    /// A set of the alias classes of one function. A class is the accesses through a `restrict`
    /// parameter, or in some of LLVM's alias scopes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Classes: u64 {
        const _ = !0;
    }
}

/// What is known about the bytes of an access, apart from its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Aliasing {
    /// The [`Constant`] address of the variable or slot that holds them.
    pub object: Option<Value>,
    /// The classes to which the access belongs.
    pub within: Classes,
    /// The classes whose accesses touch none of them.
    pub outside: Classes,
    /// The access is part of storing less than a quadword, which rewrites the bytes beside them.
    pub rewrites: bool,
}

impl Aliasing {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self {
        object: None,
        within: Classes::empty(),
        outside: Classes::empty(),
        rewrites: false,
    };

    /// What holds for one instruction that does the work of both accesses.
    pub fn and(self, other: Self) -> Self {
        Self {
            object: self.object.filter(|_| self.object == other.object),
            within: self.within & other.within,
            outside: self.outside & other.outside,
            rewrites: self.rewrites || other.rewrites,
        }
    }

    /// Whether their classes let the two accesses change places. Different bytes may share a
    /// quadword, so two that both rewrite theirs never may.
    pub fn is_independent_of(&self, other: &Self) -> bool {
        let are_apart =
            self.within.intersects(other.outside) || other.within.intersects(self.outside);
        are_apart && !(self.rewrites && other.rewrites)
    }
}

/// A call. Arguments and results each take one register from `$3` on, also if it is variadic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// A [`Constant::Symbol`] for a direct call, or any word.
    pub callee: Value,
    /// Any number of arguments; those past the 72nd go on the stack.
    pub args: Vec<Value>,
    /// At most 72 values that the call defines.
    pub results: Vec<Value>,
    /// The callee does not use the caller's frame, so a call just before a return may be a jump.
    pub tail: bool,
}

/// A transfer of control, with the values for the parameters of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The target.
    pub block: BlockId,
    /// One value for each parameter, of the same type.
    pub args: Vec<Value>,
}

/// The end of a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// Goes on in another block.
    Jump(Edge),
    /// Tests a word against zero.
    Branch {
        /// Any word, not only a mask.
        condition: Value,
        /// Taken if it is not zero.
        nonzero: Edge,
        /// Taken if it is zero. It may lead to the same block, with other arguments.
        zero: Edge,
        /// How often it is not zero, in percent, if the program says (`__builtin_expect`).
        percent_nonzero: Option<u8>,
    },
    /// Goes to `targets[index]`.
    Table {
        /// A word that is in range.
        index: Value,
        /// Blocks without parameters; they may repeat.
        targets: Vec<BlockId>,
    },
    /// Returns at most 72 values.
    Return(Vec<Value>),
    /// Stops the program abnormally.
    Trap,
    /// Is never reached.
    #[default]
    Unreachable,
}

impl Function {
    /// The entry block.
    pub fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    /// The constant that `value` is, if it is one.
    pub fn constant(&self, value: Value) -> Option<Constant> {
        match self.values[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The number that `value` is, or has in all four words, if that is known.
    pub fn number(&self, value: Value) -> Option<u32> {
        match self.constant(value)? {
            Constant::Word(number) => Some(number),
            _ => None,
        }
    }
}

/// The operands of an [`Op`], for both kinds of reference.
macro_rules! operands {
    ($op:expr, $visit:ident, $($reference:tt)+) => {
        match $op {
            Op::Reinterpret(a) | Op::Use(a) | Op::StackAllocate(a) | Op::StackRestore(a) => {
                $visit(a)
            }
            Op::Binary(_, a, b) | Op::Store(Access { base: a, .. }, b) => {
                [a, b].into_iter().for_each($visit)
            }
            Op::Select { mask, ones, zeros } => [mask, ones, zeros].into_iter().for_each($visit),
            Op::Spu(_, operands) | Op::VolatileSpu(_, operands) => {
                IntoIterator::into_iter(operands).for_each($visit)
            }
            Op::Load(Access { base, .. }) => $visit(base),
            Op::Call(call) => {
                $visit($($reference)+ call.callee);
                IntoIterator::into_iter($($reference)+ call.args).for_each($visit)
            }
            Op::Constant(_)
            | Op::Parameter
            | Op::Barrier
            | Op::StackSave
            | Op::StackRoom
            | Op::VariadicArguments
            | Op::CallerStack
            | Op::ReturnAddress => {}
        }
    };
}

/// The operands of a [`Terminator`], for both kinds of reference.
macro_rules! terminator_operands {
    ($terminator:expr, $visit:ident) => {
        match $terminator {
            Terminator::Jump(Edge { args, .. }) | Terminator::Return(args) => {
                IntoIterator::into_iter(args).for_each($visit)
            }
            Terminator::Branch {
                condition,
                nonzero: Edge { args: first, .. },
                zero: Edge { args: second, .. },
                ..
            } => std::iter::once(condition)
                .chain(first)
                .chain(second)
                .for_each($visit),
            Terminator::Table { index, .. } => $visit(index),
            Terminator::Trap | Terminator::Unreachable => {}
        }
    };
}

impl Op {
    /// Visits every value that the operation reads.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        operands!(self, visit, &)
    }

    /// Visits every value that the operation reads, to replace it.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        operands!(self, visit, &mut)
    }
}

impl Terminator {
    /// Visits every value that the terminator reads, with the arguments of its edges.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        terminator_operands!(self, visit)
    }

    /// Visits the same values, to replace them.
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        terminator_operands!(self, visit)
    }

    /// The blocks that can come next, with repeats.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(edge) => vec![edge.block],
            Self::Branch { nonzero, zero, .. } => vec![nonzero.block, zero.block],
            Self::Table { targets, .. } => targets.clone(),
            Self::Return(_) | Self::Trap | Self::Unreachable => Vec::new(),
        }
    }

    /// The edges of a jump or branch.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let edges = match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch { nonzero, zero, .. } => [Some(nonzero), Some(zero)],
            _ => [None, None],
        };
        edges.into_iter().flatten()
    }

    /// The edges of a jump or branch, for changing.
    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let edges = match self {
            Self::Jump(edge) => [Some(edge), None],
            Self::Branch { nonzero, zero, .. } => [Some(nonzero), Some(zero)],
            _ => [None, None],
        };
        edges.into_iter().flatten()
    }
}
