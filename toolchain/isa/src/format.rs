//! The vocabulary of the instruction table: formats, operands, classes and pipes.

use std::ops::RangeInclusive;

/// One row of the instruction table.
#[derive(Debug)]
pub struct Spec {
    /// The assembler's name for the instruction.
    pub mnemonic: &'static str,
    /// How the word is laid out.
    pub format: Format,
    /// The word's top 11 bits, with those that belong to operands clear.
    pub opcode: u16,
    /// The execution unit, which fixes pipe and latency.
    pub class: Class,
    /// The register fields that are read.
    pub reads: &'static [Field],
    /// The register field that is written, if any.
    pub writes: &'static [Field],
    /// The assembler's operands, in order.
    pub operands: &'static [Operand],
}

impl Spec {
    /// The kind of the instruction's immediate, if it has one.
    pub fn immediate(&self) -> Option<Immediate> {
        self.operands.iter().find_map(|operand| match *operand {
            Operand::Imm(kind) | Operand::Offset(kind) => Some(kind),
            _ => None,
        })
    }
}

/// The layout of an instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Up to three registers.
    Rr,
    /// Four registers; the target moves to bit 21.
    Rrr,
    /// Two registers and 7 bits.
    Ri7,
    /// Two registers and 8 bits.
    Ri8,
    /// Two registers and 10 bits.
    Ri10,
    /// One register and 16 bits.
    Ri16,
    /// One register and 18 bits.
    Ri18,
    /// A hint whose target is an immediate.
    Hint,
    /// A hint whose target is in a register.
    HintRegister,
}

impl Format {
    /// How many of the word's top bits are the opcode.
    pub const fn opcode_bits(self) -> u32 {
        match self {
            Format::Rrr => 4,
            Format::Ri18 | Format::Hint => 7,
            Format::Ri10 => 8,
            Format::Ri16 => 9,
            Format::Ri8 => 10,
            Format::Rr | Format::Ri7 | Format::HintRegister => 11,
        }
    }
}

/// One of an instruction's four register fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// `rt`
    T,
    /// `ra`
    A,
    /// `rb`
    B,
    /// `rc`
    C,
}

/// An operand as the assembler writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The register `rt`.
    Rt,
    /// The register `ra`.
    Ra,
    /// The register `rb`.
    Rb,
    /// The register `rc`.
    Rc,
    /// An `rt` that is encoded but has no effect. It may be left out.
    IgnoredRt,
    /// An `ra` that is encoded but has no effect. It may be left out.
    IgnoredRa,
    /// An immediate.
    Imm(Immediate),
    /// An immediate and `ra`, written `16($1)`.
    Offset(Immediate),
    /// The branch that a hint is about.
    HintedBranch,
}

impl Operand {
    /// The register field that this operand fills, if any.
    pub const fn field(self) -> Option<Field> {
        match self {
            Operand::Rt | Operand::IgnoredRt => Some(Field::T),
            Operand::Ra | Operand::IgnoredRa | Operand::Offset(_) => Some(Field::A),
            Operand::Rb => Some(Field::B),
            Operand::Rc => Some(Field::C),
            Operand::Imm(_) | Operand::HintedBranch => None,
        }
    }
}

/// How an immediate's value, as the assembler writes it, maps to its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    /// A signed shift or rotate count.
    S7,
    /// Seven bits, shown unsigned.
    U7,
    /// A signed 10-bit number.
    S10,
    /// A signed 16-bit number.
    S16,
    /// Sixteen bits, shown unsigned.
    U16,
    /// An unsigned 18-bit number.
    U18,
    /// An offset in bytes, stored in quadwords.
    Quadwords,
    /// A local-store address, stored in words.
    Absolute,
    /// A distance in bytes from this instruction, stored in words.
    Relative,
    /// The power of two of `cflts` and `cfltu`, stored as 173 - scale.
    ScaleToInt,
    /// The power of two of `csflt` and `cuflt`, stored as 155 - scale.
    ScaleToFloat,
    /// The 14-bit code of `stop`. The assembler takes 0 if it is left out.
    StopCode,
    /// A channel number.
    Channel,
    /// A special-purpose register's number.
    Spr,
}

impl Immediate {
    /// The values that can be encoded. Fields that are mere bit patterns take either sign.
    pub const fn range(self) -> RangeInclusive<i32> {
        match self {
            Self::S7 | Self::U7 => -64..=127,
            Self::S10 => -512..=511,
            Self::S16 => -0x8000..=0x7fff,
            Self::U16 => -0x8000..=0xffff,
            Self::U18 => 0..=0x3ffff,
            Self::Quadwords => -0x2000..=0x1ff0,
            // Addresses wrap around the local store, so every distance can be reached.
            Self::Absolute | Self::Relative => -0x40000..=0x3fffc,
            Self::ScaleToInt => 173 - 255..=173,
            Self::ScaleToFloat => 155 - 255..=155,
            Self::StopCode => 0..=0x3fff,
            Self::Channel | Self::Spr => 0..=127,
        }
    }

    /// What a value must be a multiple of.
    pub const fn step(self) -> i32 {
        match self {
            Self::Quadwords => 16,
            Self::Absolute | Self::Relative => 4,
            _ => 1,
        }
    }

    /// Whether `value` can be encoded.
    pub fn fits(self, value: i32) -> bool {
        self.range().contains(&value) && value % self.step() == 0
    }

    /// The field's lowest bit and its width.
    const fn position(self) -> (u32, u32) {
        match self {
            Self::S7 | Self::U7 => (14, 7),
            Self::ScaleToInt | Self::ScaleToFloat => (14, 8),
            Self::S10 | Self::Quadwords => (14, 10),
            Self::S16 | Self::U16 | Self::Absolute | Self::Relative => (7, 16),
            Self::U18 => (7, 18),
            Self::StopCode => (0, 14),
            Self::Channel | Self::Spr => (7, 7),
        }
    }

    /// The bits of a word that hold `value`.
    pub(crate) const fn insert(self, value: i32) -> u32 {
        let (low, width) = self.position();
        let field = match self {
            Self::ScaleToInt => 173 - value,
            Self::ScaleToFloat => 155 - value,
            _ => value / self.step(),
        };
        (field as u32 & ((1 << width) - 1)) << low
    }

    /// The value that `word` holds.
    pub(crate) const fn extract(self, word: u32) -> i32 {
        let (low, width) = self.position();
        let at_top = word << (32 - low - width);
        let signed = at_top as i32 >> (32 - width);
        let unsigned = (at_top >> (32 - width)) as i32;
        match self {
            Self::S7 | Self::S10 | Self::S16 | Self::Quadwords | Self::Relative => {
                signed * self.step()
            }
            Self::ScaleToInt => 173 - unsigned,
            Self::ScaleToFloat => 155 - unsigned,
            _ => unsigned * self.step(),
        }
    }
}

/// One of the SPU's two pipes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    /// Arithmetic.
    Even,
    /// Loads, stores, shuffles, channels and branches.
    Odd,
}

/// The unit that executes an instruction. Figures are from IBM's Cell programming tutorial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Simple fixed point, logic and compares.
    Fixed,
    /// Word and halfword shifts and rotates.
    WordShift,
    /// Byte operations.
    Byte,
    /// Single-precision arithmetic.
    Single,
    /// Integer multiplies and conversions, in the floating-point unit.
    FloatInt,
    /// Double-precision arithmetic.
    Double,
    /// Shuffles, quadword shifts, masks and estimates.
    Shuffle,
    /// Loads and stores.
    LoadStore,
    /// Channels and special-purpose registers.
    Channel,
    /// Branches and control.
    Branch,
    /// Branch hints.
    Hint,
    /// `nop`
    Nop,
    /// `lnop`
    Lnop,
}

impl Class {
    /// The pipe that instructions of this class issue to.
    pub const fn pipe(self) -> Pipe {
        use Class::*;
        match self {
            Fixed | WordShift | Byte | Single | FloatInt | Double | Nop => Pipe::Even,
            Shuffle | LoadStore | Channel | Branch | Hint | Lnop => Pipe::Odd,
        }
    }

    /// Cycles from issue until the result can be used, on the original Cell.
    pub const fn latency(self) -> u32 {
        use Class::*;
        match self {
            Nop | Lnop => 0,
            Fixed => 2,
            WordShift | Byte | Shuffle | Branch => 4,
            Single | LoadStore | Channel => 6,
            FloatInt => 7,
            Double => 13,
            Hint => 15,
        }
    }
}
