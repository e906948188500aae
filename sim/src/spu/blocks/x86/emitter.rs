//! Where quadwords are while a translation runs.
//!
//! Every result is stored in the SPU's register at once, and the vector register that it was made in
//! keeps a copy until that is needed for something else. So nothing is ever spilled, and a
//! translation can leave at any point.

use std::mem::offset_of;

use rustc_hash::FxHashMap;

use super::assembler::*;
use crate::spu::Spu;
use crate::spu::quad::Quad;
use crate::spu::registers::RegIndex;

/// A translation's arguments stay where they arrive.
pub const SPU: Gpr = Gpr::Rdi;
pub const STORE: Gpr = Gpr::Rsi;
pub const CONSTANTS: Gpr = Gpr::Rdx;

/// The host keeps the preferred slot as the last of a quadword's words.
pub const PREFERRED: u8 = 3;

/// The constants and tables of all translations.
#[derive(Default)]
pub struct Constants {
    quadwords: Vec<Quad>,
    starts: FxHashMap<Box<[Quad]>, usize>,
}

impl Constants {
    pub fn as_ptr(&self) -> *const Quad {
        self.quadwords.as_ptr()
    }
}

/// A quadword that the instruction in hand uses.
#[derive(Clone, Copy)]
pub enum Value {
    Constant(Quad),
    /// One of the SPU's.
    Register(RegIndex),
    Temporary(Xmm),
}

/// Writes the code of one block.
pub struct Emitter<'a> {
    pub code: Assembler,
    pub has_avx512: bool,
    constants: &'a mut Constants,
    /// The SPU's register of which each vector register holds a copy.
    copies: [Option<RegIndex>; 16],
    /// A bit for each vector register that holds a copy, and for each that this instruction uses.
    holding: u16,
    busy: u16,
    /// Copies are given up in turn.
    next_victim: u32,
}

impl Emitter<'_> {
    pub fn new(constants: &mut Constants, has_avx512: bool) -> Emitter<'_> {
        Emitter {
            code: Assembler::default(),
            has_avx512,
            constants,
            copies: [None; 16],
            holding: 0,
            busy: 0,
            next_victim: 0,
        }
    }

    /// Frees the temporaries of the last instruction.
    pub fn begin_instruction(&mut self) {
        self.busy = 0;
    }

    /// The address of `table`, plus an index in bytes.
    pub fn table(&mut self, table: &[Quad], index: Option<Gpr>) -> Rm {
        let Constants { quadwords, starts } = self.constants;
        let start = starts.get(table).copied().unwrap_or_else(|| {
            starts.insert(table.into(), quadwords.len());
            quadwords.extend_from_slice(table);
            quadwords.len() - table.len()
        });
        Rm::Memory(CONSTANTS, start * size_of::<Quad>(), index)
    }

    /// A vector register for the rest of this instruction.
    pub fn temporary(&mut self) -> Xmm {
        assert_ne!(
            self.busy,
            u16::MAX,
            "no instruction is composed of more than 16 values"
        );
        let mut number = (self.busy | self.holding).trailing_ones();
        if number == 16 {
            number =
                (self.next_victim + self.busy.rotate_right(self.next_victim).trailing_ones()) % 16;
            self.next_victim = number + 1;
        }
        self.busy |= 1 << number;
        self.set_copy(Xmm(number as u8), None);
        Xmm(number as u8)
    }

    fn set_copy(&mut self, Xmm(number): Xmm, register: Option<RegIndex>) {
        self.copies[usize::from(number)] = register;
        self.holding = self.holding & !(1 << number) | u16::from(register.is_some()) << number;
    }

    /// The vector register that holds `value`, if one does. It is kept for this instruction.
    fn holder(&mut self, value: Value) -> Option<Xmm> {
        let number = match value {
            Value::Constant(_) => return None,
            Value::Register(register) => {
                self.copies.iter().position(|&it| it == Some(register))? as u8
            }
            Value::Temporary(Xmm(number)) => number,
        };
        self.busy |= 1 << number;
        Some(Xmm(number))
    }

    /// Where `value` is.
    pub fn place(&mut self, value: Value) -> Rm {
        match (self.holder(value), value) {
            (Some(holder), _) | (_, Value::Temporary(holder)) => holder.into(),
            (None, Value::Constant(constant)) => self.table(&[constant], None),
            (None, Value::Register(register)) => home(register, 0),
        }
    }

    /// Brings `value` into a vector register.
    pub fn load(&mut self, value: Value) -> Xmm {
        self.holder(value).unwrap_or_else(|| {
            let place = self.place(value);
            let loaded = self.unary(VMOVDQU_LOAD, place);
            if let Value::Register(register) = value {
                self.set_copy(loaded, Some(register));
            }
            loaded
        })
    }

    /// Brings one of the host's words of `value` into a general register.
    pub fn load_word(&mut self, target: Gpr, value: Value, word: u8) {
        match value {
            Value::Register(register) if self.holder(value).is_none() => {
                self.code.binary(MOV_FROM, target, home(register, word));
            }
            _ => {
                let source = self.load(value);
                self.code.vex2(VPEXTRD.with(word), source, target);
            }
        }
    }

    /// Gives the temporary that holds the result.
    pub fn unary(&mut self, op: Vex, operand: impl Into<Rm>) -> Xmm {
        self.binary(op, Xmm(0), operand)
    }

    /// Gives the temporary that holds the result.
    pub fn binary(&mut self, op: Vex, first: Xmm, second: impl Into<Rm>) -> Xmm {
        let result = self.temporary();
        self.code.vex(op, result, first, second);
        result
    }

    /// Sets one of the SPU's registers. This must be the instruction's last use of a value.
    pub fn write(&mut self, register: RegIndex, value: Value) {
        let holder = self.load(value);
        self.code.vex2(VMOVDQU_STORE, holder, home(register, 0));
        if let Some(former) = self.holder(Value::Register(register)) {
            self.set_copy(former, None);
        }
        self.set_copy(holder, Some(register));
    }

    /// Takes note that a call has destroyed the copies.
    pub fn forget_copies(&mut self) {
        (self.copies, self.holding) = ([None; 16], 0);
    }

    /// Makes the copies again after a call, for code that expects them.
    pub fn restore_copies(&mut self) {
        for (number, copy) in (0..).zip(self.copies) {
            if let Some(register) = copy {
                self.code.vex2(VMOVDQU_LOAD, Xmm(number), home(register, 0));
            }
        }
    }

    /// Writes code that is rarely run, and gives its start.
    pub fn cold(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        self.code.section = Section::Cold;
        let start = self.code.here();
        write(self);
        self.code.section = Section::Hot;
        start
    }
}

/// The address of one of the host's words of a register.
pub fn home(register: RegIndex, word: u8) -> Rm {
    let offset = offset_of!(Spu, registers) + register.offset::<Quad>();
    Rm::Memory(SPU, offset + 4 * usize::from(word), None)
}
