//! An instruction decoded once, with all that the pipeline needs to time it.

use bytemuck::Zeroable;
use moc_isa::{Class, Field, Instruction, Op, Pipe};

use super::registers::RegIndex;
use crate::MachineSpec;

/// Where a hint's immediate keeps the distance to its branch, above the address of its target.
const HINT_DISTANCE_SHIFT: u32 = 18;

/// A decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Slot {
    /// The immediate. One that names an address holds that address.
    pub imm: i32,
    /// `ra`, or no register.
    pub a: RegIndex,
    /// `rb`, or no register.
    pub b: RegIndex,
    /// `rc`, or an `rt` that is read, or no register.
    pub c: RegIndex,
    pub target: RegIndex,
    /// The loop leaves `Stop` and `Iret` undone, so they stand for others too: `Iret` for a branch
    /// that switches interrupts, and `Stop` for a word that is not yet decoded or is illegal. With
    /// the stack pointer as its target, `Stop` [moves the stack](Slot::moves_stack).
    pub op: Op,
    /// Cycles until the target can be read.
    pub latency: u8,
    /// Cycles until the next instruction may issue: 0 if the two can pair.
    pub gap: u8,
    /// For the second of a pair, whether either of the two is a no-op.
    pub paired_with_no_op: bool,
}

const _: () = assert!(Op::Stop as u8 == 0);

// SAFETY: zeros are the operation `Stop`, `false`, and numbers or register offsets.
#[allow(unsafe_code)]
unsafe impl Zeroable for Slot {}

impl Slot {
    const EMPTY: Slot = Slot {
        imm: 0,
        a: RegIndex::NO_SOURCE,
        b: RegIndex::NO_SOURCE,
        c: RegIndex::NO_SOURCE,
        target: RegIndex::NO_TARGET,
        op: Op::Stop,
        latency: 0,
        gap: 1,
        paired_with_no_op: false,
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
                slots[1].paired_with_no_op = first.op == Op::Nop || second.op == Op::Lnop;
            }
        }
        slots
    }

    fn new(instruction: Option<Instruction>, address: u32, spec: &MachineSpec) -> Slot {
        let Some(instruction) = instruction else {
            return Slot::EMPTY;
        };
        let op = instruction.op;
        let imm = instruction
            .target(address)
            .map_or(instruction.imm, |target| target as i32);
        let mut slot = Slot {
            op,
            imm: imm | instruction.hinted_branch << HINT_DISTANCE_SHIFT,
            latency: op.latency() as u8,
            ..Slot::EMPTY
        };
        if !instruction.features.is_empty() {
            match op {
                // `hbrp` hints nothing: its use is to leave the local store free for a fetch.
                Op::Hbr => {
                    return Slot {
                        op: Op::Mtspr,
                        ..slot
                    };
                }
                _ => slot.op = Op::Iret,
            }
        }
        for &field in op.spec().reads {
            *match field {
                Field::A => &mut slot.a,
                Field::B => &mut slot.b,
                Field::C | Field::T => &mut slot.c,
            } = RegIndex::of(instruction.register(field));
        }
        if let Some(target) = instruction.writes() {
            slot.target = RegIndex::of(target);
        }
        if op.class() == Class::Double {
            slot.latency = spec.double_latency as u8;
            slot.gap = 1 + spec.double_stall as u8;
        }
        match (op, imm, slot.target) {
            (Op::A | Op::Ai, _, RegIndex::STACK) | (Op::Ori, 0, RegIndex::STACK) => Slot {
                op: Op::Stop,
                ..slot
            },
            (Op::Sf, _, RegIndex::STACK) => Slot {
                op: Op::Stop,
                a: slot.c,
                c: slot.a,
                ..slot
            },
            _ => slot,
        }
    }

    /// Whether it sets each word of the stack pointer to `a + b - c + imm`.
    #[inline(always)]
    pub fn moves_stack(&self) -> bool {
        self.op == Op::Stop && self.target == RegIndex::STACK
    }

    /// For a branch or a hint, whether its target comes from a register.
    #[inline(always)]
    pub fn is_indirect(&self) -> bool {
        self.a != RegIndex::NO_SOURCE
    }

    /// For the hint at `pc`, the address of its branch.
    #[inline(always)]
    pub fn hinted_branch(&self, pc: u32) -> u32 {
        super::wrap_pc(pc.wrapping_add_signed(self.imm >> HINT_DISTANCE_SHIFT))
    }
}

/// The instruction that `word` is on this machine.
pub fn decode(word: u32, spec: &MachineSpec) -> Option<Instruction> {
    Instruction::decode(word)
        .filter(|decoded| spec.double_compares == 1 || !decoded.op.needs_powerxcell())
}
