//! An instruction decoded once, with all that the pipeline needs to time it.

use moc_isa::{Class, Field, Instruction, Op, Pipe};

use crate::MachineSpec;

/// A register's number, or one of two numbers that stand for no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegIndex(pub u8);

impl RegIndex {
    pub const STACK: RegIndex = RegIndex(moc_isa::Reg::STACK.number());
    /// Never written, so it is zero and always ready.
    pub const NO_SOURCE: RegIndex = RegIndex(128);
    /// Never read.
    pub const NO_TARGET: RegIndex = RegIndex(129);
}

/// How the SPU's loop treats an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Op(Op),
    /// It sets the stack pointer to `(ra ^ extra) + rb + imm`, in each word.
    MoveStack,
    /// The word is not yet decoded or is illegal, or it switches interrupts.
    Other,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Slot {
    /// The immediate. One that names an address holds that address.
    pub imm: i32,
    /// For a hint, the address of its branch. See also [`Kind::MoveStack`].
    pub extra: u32,
    pub kind: Kind,
    /// `ra`, `rb`, and `rc` or an `rt` that is read.
    pub sources: [RegIndex; 3],
    pub target: RegIndex,
    /// Cycles until the target can be read.
    pub latency: u8,
    /// Cycles until the next instruction may issue: 0 if the two can pair.
    pub gap: u8,
    /// For the second of a pair, how many of the two are no-ops.
    pub nops_in_pair: u8,
}

impl Slot {
    pub const EMPTY: Slot = Slot {
        imm: 0,
        extra: 0,
        kind: Kind::Other,
        sources: [RegIndex::NO_SOURCE; 3],
        target: RegIndex::NO_TARGET,
        latency: 0,
        gap: 1,
        nops_in_pair: 0,
    };

    /// Decodes the fetch group at `address`, a multiple of 8.
    pub fn decode_pair(words: [u32; 2], address: u32, spec: &MachineSpec) -> [Slot; 2] {
        let [first, second] = words.map(|word| decode(word, spec));
        let mut slots = [
            Slot::new(first, address, spec),
            Slot::new(second, address + 4, spec),
        ];
        if let (Some(first), Some(second)) = (first, second) {
            let takes_both_pipes = slots[0].gap > 1;
            if first.op.pipe() == Pipe::Even && second.op.pipe() == Pipe::Odd && !takes_both_pipes {
                slots[0].gap = 0;
                slots[1].nops_in_pair =
                    u8::from(first.op == Op::Nop) + u8::from(second.op == Op::Lnop);
            }
        }
        slots
    }

    fn new(instruction: Option<Instruction>, address: u32, spec: &MachineSpec) -> Slot {
        let Some(instruction) = instruction else {
            return Slot::EMPTY;
        };
        let op = instruction.op;
        let mut slot = Slot {
            kind: Kind::Op(op),
            imm: instruction
                .target(address)
                .map_or(instruction.imm, |target| target as i32),
            extra: super::wrap_pc(address.wrapping_add_signed(instruction.hinted_branch)),
            latency: op.latency() as u8,
            ..Slot::EMPTY
        };
        if !instruction.features.is_empty() {
            match op {
                // `hbrp` hints nothing: its use is to leave the local store free for a fetch.
                Op::Hbr => {
                    return Slot {
                        kind: Kind::Op(Op::Mtspr),
                        ..slot
                    };
                }
                _ => slot.kind = Kind::Other,
            }
        }
        for &field in op.spec().reads {
            let place = match field {
                Field::A => 0,
                Field::B => 1,
                Field::C | Field::T => 2,
            };
            slot.sources[place] = RegIndex(instruction.register(field).number());
        }
        if let Some(target) = instruction.writes() {
            slot.target = RegIndex(target.number());
        }
        if slot.target == RegIndex::STACK {
            (slot.kind, slot.extra, slot.imm) = match (op, slot.imm) {
                (Op::A | Op::Ai, imm) | (Op::Ori, imm @ 0) => (Kind::MoveStack, 0, imm),
                (Op::Sf, _) => (Kind::MoveStack, !0, 1),
                _ => (slot.kind, slot.extra, slot.imm),
            };
        }
        if op.class() == Class::Double {
            slot.latency = spec.double_latency as u8;
            slot.gap = 1 + spec.double_stall as u8;
        }
        slot
    }
}

/// The instruction that `word` is on this machine.
pub fn decode(word: u32, spec: &MachineSpec) -> Option<Instruction> {
    Instruction::decode(word)
        .filter(|decoded| spec.double_compares == 1 || !decoded.op.needs_powerxcell())
}
