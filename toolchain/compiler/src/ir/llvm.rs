//! An LLVM module as parsed: the part of it that decides what code to make.
//!
//! The parser checks the syntax and resolves names. Whether the types agree is for the legaliser.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::index::{Table, define_id};
use super::legal::{Binding, SymbolId};
use super::types::Type;

define_id!(
    /// A parameter, or the result of an instruction.
    Local, "%"
);
define_id!(
    /// A basic block.
    Label, "label"
);

/// The intrinsic that starts a new instance of some alias scopes, which says nothing of the last.
pub const DECLARE_SCOPES: &str = "llvm.experimental.noalias.scope.decl";

/// One translation unit.
#[derive(Debug, Default)]
pub struct Module {
    /// Every function, variable and alias. They keep their numbers in legal IR.
    pub globals: Table<SymbolId, Global>,
    /// The text of its `module asm` lines.
    pub assembly: String,
    /// The lists of alias scopes that instructions name, each sorted.
    pub scope_lists: HashMap<Node, Vec<Scope>>,
}

/// The number of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

/// An alias scope. Two accesses touch different bytes if, in some domain, one has scopes and the
/// other excludes them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    /// Its domain.
    pub domain: Node,
    /// The scope itself.
    pub node: Node,
}

/// Something with a name at the top level.
#[derive(Debug)]
pub struct Global {
    /// The name, without quotes and escapes.
    pub name: String,
    /// The line that declares it.
    pub line: u32,
    /// How often its address is an operand, of a call or of anything else.
    pub uses: u32,
    /// Its linkage, as ELF has it.
    pub binding: Binding,
    /// Its alignment, section and so on.
    pub attributes: Attributes,
    /// What it is.
    pub kind: GlobalKind,
}

/// What a [`Global`] is.
#[derive(Debug)]
pub enum GlobalKind {
    /// Used, but not declared so far.
    Unknown,
    /// A function, with its body if that is in this module.
    Function(Option<Function>),
    /// A variable or constant.
    Variable {
        /// What it holds.
        ty: Type,
        /// Whether it is `global` rather than `constant`.
        writable: bool,
        /// Its first value, if it is defined in this module.
        initializer: Option<Operand>,
    },
    /// Another name for this address.
    Alias(Typed),
}

bitflags::bitflags! {
    /// The keywords that matter, among the many that LLVM attaches to things.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// `zeroext`.
        const ZERO_EXTEND = 1 << 0;
        /// `signext`.
        const SIGN_EXTEND = 1 << 1;
        /// `optnone`.
        const UNOPTIMISED = 1 << 2;
        /// `optsize`.
        const SMALL = 1 << 3;
        /// `returns_twice`.
        const RETURNS_TWICE = 1 << 4;
        /// `fastcc` or `coldcc`: all callers are in this module.
        const OWN_CONVENTION = 1 << 5;
        /// `volatile`, `atomic` or `sideeffect`.
        const VOLATILE = 1 << 6;
        /// `disjoint`.
        const DISJOINT = 1 << 7;
        /// `exact`.
        const EXACT = 1 << 8;
        /// `nnan` or `fast`.
        const NO_NAN = 1 << 9;
        /// `tail` or `musttail`.
        const TAIL = 1 << 10;
        /// `internal` or `private`.
        const LOCAL = 1 << 11;
        /// `weak`, `linkonce`, `common` and their like.
        const WEAK = 1 << 12;
        /// `external` or `extern_weak`: no initializer follows.
        const EXTERNAL = 1 << 13;
        /// `available_externally`: the definition is only a copy.
        const COPY = 1 << 14;
        /// `naked`.
        const NAKED = 1 << 15;
        /// `arcp`, `afn` or `fast`.
        const APPROXIMATE = 1 << 16;
        /// `cold`.
        const COLD = 1 << 17;
        /// `noalias`.
        const NO_ALIAS = 1 << 18;
        /// `minsize` or `cold`.
        const SMALLEST = 1 << 24;
    }
}

/// What is said about a global, parameter, result or instruction.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// Its keywords.
    pub flags: Flags,
    /// `align N`: a power of two.
    pub align: Option<u32>,
    /// `section "NAME"`.
    pub section: Option<Box<str>>,
    /// `byval(TYPE)`: the size of the structure that the pointer stands for.
    pub by_value: Option<u32>,
    /// `sret(TYPE)`: the size of the result that is written through the pointer.
    pub struct_result: Option<u32>,
    /// From `!align`: the alignment of the pointer that is loaded.
    pub loaded_align: Option<u32>,
    /// From `!prof`: how often each edge of a branch is taken, or a switch's default and each case.
    pub weights: Box<[u32]>,
    /// From `!alias.scope`: the scopes of an access. Or those that a call declares.
    pub scopes: Option<Node>,
    /// From `!noalias`: the scopes that an access excludes.
    pub excluded_scopes: Option<Node>,
}

/// The body and signature of a function.
#[derive(Debug)]
pub struct Function {
    /// Its named parameters. Each value is an [`Operand::Local`].
    pub params: Vec<Argument>,
    /// The type of its result.
    pub result: Type,
    /// How its result is extended.
    pub result_attributes: Attributes,
    /// How many [`Local`]s it has.
    pub local_count: usize,
    /// Its blocks; the first is the entry.
    pub blocks: Table<Label, Block>,
}

/// A basic block.
#[derive(Debug, Default)]
pub struct Block {
    /// Its `phi` instructions.
    pub phis: Vec<Phi>,
    /// The others. The last, and only the last, is a terminator.
    pub instructions: Vec<Instruction>,
}

/// A value that depends on where control came from.
#[derive(Debug)]
pub struct Phi {
    /// The value defined.
    pub result: Local,
    /// Its type.
    pub ty: Type,
    /// Its value for each predecessor, sorted by label.
    pub incoming: Vec<(Label, Operand)>,
}

/// An instruction, or a constant expression.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// The value defined, if it has a name.
    pub result: Option<Local>,
    /// The type of that value.
    pub ty: Type,
    /// What it does.
    pub op: Op,
    /// Its keywords and alignment.
    pub attributes: Attributes,
    /// Its line in the text.
    pub line: u32,
}

/// A number of any width, least significant word first.
pub type Limbs = SmallVec<[u32; 4]>;

/// A value whose type is known from where it stands.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A parameter or result.
    Local(Local),
    /// The address of a global.
    Global(SymbolId),
    /// An integer, or the bits of a floating-point number.
    Bits(Limbs),
    /// `zeroinitializer` or `null`.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    /// An array of bytes.
    Bytes(Vec<u8>),
    /// The members of a vector, array or structure.
    Members(Vec<Typed>),
    /// A constant expression.
    Expression(Box<Instruction>),
}

/// An operand with its type.
#[derive(Clone, Debug)]
pub struct Typed {
    /// The type.
    pub ty: Type,
    /// The value.
    pub value: Operand,
}

/// An argument or parameter.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its type and value.
    pub operand: Typed,
    /// How it is passed.
    pub attributes: Attributes,
}

/// An operation. The operands are in the order of the text.
#[derive(Clone, Debug)]
pub enum Op {
    /// Arithmetic or logic on two values of the result's type.
    Binary(BinaryOp, Typed, Typed),
    /// `fneg`.
    Negate(Typed),
    /// `icmp` or `fcmp`.
    Compare(Predicate, Typed, Typed),
    /// A conversion to the result's type.
    Cast(CastOp, Typed),
    /// `select`.
    Select(Box<[Typed; 3]>),
    /// `freeze`.
    Freeze(Typed),
    /// `getelementptr`: the type pointed to, the pointer and the indices.
    ElementAddress(Type, Typed, Vec<Typed>),
    /// `extractvalue`.
    ExtractValue(Typed, Vec<u32>),
    /// `insertvalue`.
    InsertValue(Typed, Typed, Vec<u32>),
    /// `extractelement`.
    ExtractElement(Typed, Typed),
    /// `insertelement`.
    InsertElement(Box<[Typed; 3]>),
    /// `shufflevector`.
    Shuffle(Box<[Typed; 3]>),
    /// `alloca` of a count of a type.
    Allocate(Type, Typed),
    /// `load`.
    Load(Typed),
    /// `store` of a value to an address.
    Store(Typed, Typed),
    /// `atomicrmw`: the name of the operation, the address and the operand.
    Modify(Box<str>, Typed, Typed),
    /// `cmpxchg`.
    CompareExchange(Box<[Typed; 3]>),
    /// `fence`.
    Fence,
    /// A call of a function or intrinsic.
    Call(Operand, Vec<Argument>),
    /// A call of inline assembly: its text, constraints and arguments.
    Assembly(Box<str>, Box<str>, Vec<Argument>),
    /// `ret`.
    Return(Option<Typed>),
    /// `br` without a condition.
    Jump(Label),
    /// `br` with one.
    Branch(Typed, Label, Label),
    /// `switch`, with its default. Also `indirectbr`, since a `blockaddress` is read as a number.
    Switch(Typed, Label, Vec<(Limbs, Label)>),
    /// `unreachable`.
    Unreachable,
}

impl Op {
    /// The operands in the order of the text, but that a call's function comes last.
    pub fn operands(&self) -> Vec<&Operand> {
        let typed: Vec<&Typed> = match self {
            Self::Call(callee, arguments) => {
                return arguments
                    .iter()
                    .map(|it| &it.operand.value)
                    .chain([callee])
                    .collect();
            }
            Self::Assembly(_, _, arguments) => arguments.iter().map(|it| &it.operand).collect(),
            Self::Negate(a) | Self::Cast(_, a) | Self::Freeze(a) | Self::ExtractValue(a, _) => {
                vec![a]
            }
            Self::Allocate(_, a) | Self::Load(a) | Self::Branch(a, ..) | Self::Switch(a, ..) => {
                vec![a]
            }
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::InsertValue(a, b, _) => {
                vec![a, b]
            }
            Self::ExtractElement(a, b) | Self::Store(a, b) | Self::Modify(_, a, b) => vec![a, b],
            Self::Select(all)
            | Self::InsertElement(all)
            | Self::Shuffle(all)
            | Self::CompareExchange(all) => all.iter().collect(),
            Self::ElementAddress(_, base, indices) => [base].into_iter().chain(indices).collect(),
            Self::Return(value) => value.iter().collect(),
            Self::Fence | Self::Jump(_) | Self::Unreachable => Vec::new(),
        };
        typed.into_iter().map(|it| &it.value).collect()
    }

    /// The blocks that can come next, if this ends a block.
    pub fn successors(&self) -> Option<Vec<Label>> {
        Some(match self {
            Self::Return(_) | Self::Unreachable => Vec::new(),
            Self::Jump(target) => vec![*target],
            Self::Branch(_, first, second) => vec![*first, *second],
            Self::Switch(_, default, cases) => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            _ => return None,
        })
    }
}

/// Declares an enumeration of LLVM keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $first:literal $(| $other:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = concat!("`", $first, "`.")] $variant,)*
        }

        impl $name {
            /// The operation that a keyword names.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($first $(| $other)* => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords!(
    /// An operation on two values of one type.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul",
        UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr",
        And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
);

keywords!(
    /// A conversion.
    CastOp {
        Unsigned = "zext" | "trunc" | "ptrtoint" | "ptrtoaddr" | "inttoptr",
        Signed = "sext",
        Precision = "fpext" | "fptrunc",
        ToUnsigned = "fptoui", ToSigned = "fptosi",
        FromUnsigned = "uitofp", FromSigned = "sitofp",
        Bits = "bitcast" | "addrspacecast",
    }
);

bitflags::bitflags! {
    /// A comparison, as the set of outcomes for which it is true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Predicate: u8 {
        /// The operands are equal.
        const EQUAL = 1;
        /// The first is greater.
        const GREATER = 2;
        /// The first is less.
        const LESS = 4;
        /// One is a NaN.
        const UNORDERED = 8;
        /// Not an outcome: integers are read as signed.
        const SIGNED = 16;
    }
}

impl Predicate {
    /// The predicate of an `icmp`, or with `floating` of an `fcmp`.
    pub fn from_keyword(keyword: &str, floating: bool) -> Option<Self> {
        let ordered = Self::EQUAL | Self::GREATER | Self::LESS;
        let (prefix, relation) = match (keyword, floating) {
            ("false", true) => return Some(Self::empty()),
            ("true", true) => return Some(ordered | Self::UNORDERED),
            ("ord", true) => return Some(ordered),
            ("uno", true) => return Some(Self::UNORDERED),
            ("eq" | "ne", false) => ("u", keyword),
            _ => keyword.split_at_checked(1)?,
        };
        let extra = match (prefix, floating) {
            ("o", true) | ("u", false) => Self::empty(),
            ("u", true) => Self::UNORDERED,
            ("s", false) => Self::SIGNED,
            _ => return None,
        };
        let outcomes = match relation {
            "eq" => Self::EQUAL,
            "ne" => Self::GREATER | Self::LESS,
            "gt" => Self::GREATER,
            "ge" => Self::GREATER | Self::EQUAL,
            "lt" => Self::LESS,
            "le" => Self::LESS | Self::EQUAL,
            _ => return None,
        };
        Some(outcomes | extra)
    }
}
