//! An instruction as a value, and its translation to and from a 32-bit word.

use std::fmt;

use crate::{Class, Field, Format, Immediate, Op, Operand, Pipe};

/// One of the 128 registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u8);

impl Reg {
    /// How many registers there are.
    pub const COUNT: usize = 128;
    /// The link register, `$0`.
    pub const LINK: Reg = Reg(0);
    /// The stack pointer, `$1`.
    pub const STACK: Reg = Reg(1);

    /// The register with this number.
    ///
    /// # Panics
    /// If `number` is 128 or more.
    pub const fn new(number: u8) -> Reg {
        assert!((number as usize) < Reg::COUNT, "no such register");
        Reg(number)
    }

    /// The register's number.
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The register's number, as an index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "${}", self.0)
    }
}

bitflags::bitflags! {
    /// The bits that a suffix of the mnemonic sets, at their places in the word.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// `e`: an indirect branch enables interrupts.
        const ENABLE_INTERRUPTS = 1 << 18;
        /// `d`: an indirect branch disables interrupts.
        const DISABLE_INTERRUPTS = 1 << 19;
        /// `hbrp` makes room for a prefetch; `syncc` waits for channels too.
        const VARIANT = 1 << 20;
    }
}

impl Op {
    /// The assembler's name for the operation.
    pub const fn mnemonic(self) -> &'static str {
        self.spec().mnemonic
    }

    /// The unit that executes it.
    pub const fn class(self) -> Class {
        self.spec().class
    }

    /// The pipe that it issues to.
    pub const fn pipe(self) -> Pipe {
        self.class().pipe()
    }

    /// Cycles from issue until its result can be used, on the original Cell.
    pub const fn latency(self) -> u32 {
        self.class().latency()
    }

    /// Whether only the PowerXCell 8i has it.
    pub const fn needs_powerxcell(self) -> bool {
        use Op::*;
        matches!(self, Dfceq | Dfcmeq | Dfcgt | Dfcmgt | Dftsv)
    }

    /// The suffixes that its mnemonic can take, and the bit that each sets.
    pub const fn suffixes(self) -> &'static [(char, Features)] {
        use Op::*;
        match self {
            Bi | Bisl | Bisled | Iret | Biz | Binz | Bihz | Bihnz => &[
                ('d', Features::DISABLE_INTERRUPTS),
                ('e', Features::ENABLE_INTERRUPTS),
            ],
            Hbr => &[('p', Features::VARIANT)],
            Sync => &[('c', Features::VARIANT)],
            _ => &[],
        }
    }

    /// The operation that `word` encodes, if any.
    pub fn of_word(word: u32) -> Option<Op> {
        static BY_OPCODE: [Option<Op>; 2048] = {
            let mut table = [None; 2048];
            let mut row = 0;
            while row < Op::ALL.len() {
                let spec = Op::ALL[row].spec();
                let mut operand_bits = 0;
                while operand_bits < 1 << (11 - spec.format.opcode_bits()) {
                    let entry = &mut table[spec.opcode as usize + operand_bits];
                    assert!(entry.is_none(), "two rows share an opcode");
                    *entry = Some(Op::ALL[row]);
                    operand_bits += 1;
                }
                row += 1;
            }
            table
        };
        BY_OPCODE[(word >> 21) as usize]
    }
}

/// An operation and its operands. Fields that the operation lacks are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation.
    pub op: Op,
    /// The target, or the value that is stored or tested.
    pub rt: Reg,
    /// The first source.
    pub ra: Reg,
    /// The second source.
    pub rb: Reg,
    /// The third source.
    pub rc: Reg,
    /// The immediate as the assembler writes it: see [`Immediate`].
    pub imm: i32,
    /// For a hint, the distance in bytes from the hint to its branch.
    pub hinted_branch: i32,
    /// The mnemonic's suffix.
    pub features: Features,
}

/// An operand that its field cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    /// The immediate is out of range or misaligned.
    #[error("`{}` takes {} from {} to {}, not {value}", op.mnemonic(),
        if kind.step() == 1 { "a value".into() } else { format!("a multiple of {}", kind.step()) },
        kind.range().start(), kind.range().end())]
    Immediate {
        /// The operation.
        op: Op,
        /// The kind of its immediate.
        kind: Immediate,
        /// The value given.
        value: i32,
    },
    /// The hinted branch is too far away, or misaligned.
    #[error("a hint reaches a branch from -1024 to 1020 bytes away, in steps of 4, not {0}")]
    HintDistance(i32),
}

impl Instruction {
    /// `op` with every operand zero: a base for `Instruction { rt, ..Instruction::new(op) }`.
    pub const fn new(op: Op) -> Instruction {
        Instruction {
            op,
            rt: Reg(0),
            ra: Reg(0),
            rb: Reg(0),
            rc: Reg(0),
            imm: 0,
            hinted_branch: 0,
            features: Features::empty(),
        }
    }

    /// The register in `field`.
    pub const fn register(&self, field: Field) -> Reg {
        match field {
            Field::T => self.rt,
            Field::A => self.ra,
            Field::B => self.rb,
            Field::C => self.rc,
        }
    }

    /// The register in `field`, to be set.
    pub const fn register_mut(&mut self, field: Field) -> &mut Reg {
        match field {
            Field::T => &mut self.rt,
            Field::A => &mut self.ra,
            Field::B => &mut self.rb,
            Field::C => &mut self.rc,
        }
    }

    /// The registers that the instruction reads.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + use<> {
        let this = *self;
        let fields = self.op.spec().reads;
        fields.iter().map(move |&field| this.register(field))
    }

    /// The register that the instruction writes, if any.
    pub fn writes(&self) -> Option<Reg> {
        let fields = self.op.spec().writes;
        fields.first().map(|&field| self.register(field))
    }

    /// The instruction's word.
    pub fn encode(&self) -> Result<u32, EncodeError> {
        let spec = self.op.spec();
        let mut word = u32::from(spec.opcode) << 21 | (self.features & features_of(self.op)).bits();
        for field in spec.operands.iter().filter_map(|operand| operand.field()) {
            word |= u32::from(self.register(field).0) << register_shift(spec.format, field);
        }
        if let Some(kind) = spec.immediate() {
            let (op, value) = (self.op, self.imm);
            if !kind.fits(value) {
                return Err(EncodeError::Immediate { op, kind, value });
            }
            word |= kind.insert(value);
        }
        if spec.operands.contains(&Operand::HintedBranch) {
            if !(-1024..1024).contains(&self.hinted_branch) || self.hinted_branch % 4 != 0 {
                return Err(EncodeError::HintDistance(self.hinted_branch));
            }
            let words = (self.hinted_branch / 4) as u32;
            word |= words & 0x7f | (words >> 7 & 3) << hint_high_shift(spec.format);
        }
        Ok(word)
    }

    /// The instruction that `word` encodes, if any. Like the hardware, it ignores reserved bits.
    pub fn decode(word: u32) -> Option<Instruction> {
        let op = Op::of_word(word)?;
        let spec = op.spec();
        let mut decoded = Instruction::new(op);
        decoded.features = Features::from_bits_truncate(word) & features_of(op);
        for field in spec.operands.iter().filter_map(|operand| operand.field()) {
            let number = word >> register_shift(spec.format, field) & 0x7f;
            *decoded.register_mut(field) = Reg(number as u8);
        }
        if let Some(kind) = spec.immediate() {
            decoded.imm = kind.extract(word);
        }
        if spec.operands.contains(&Operand::HintedBranch) {
            let words = word & 0x7f | (word >> hint_high_shift(spec.format) & 3) << 7;
            decoded.hinted_branch = ((words << 23) as i32 >> 23) * 4;
        }
        Some(decoded)
    }
}

fn features_of(op: Op) -> Features {
    op.suffixes().iter().map(|&(_, bit)| bit).collect()
}

const fn register_shift(format: Format, field: Field) -> u32 {
    match (format, field) {
        (Format::Rrr, Field::T) => 21,
        (_, Field::T | Field::C) => 0,
        (_, Field::A) => 7,
        (_, Field::B) => 14,
    }
}

/// Where a hint keeps the top two bits of the distance to its branch.
const fn hint_high_shift(format: Format) -> u32 {
    match format {
        Format::HintRegister => 14,
        _ => 23,
    }
}
