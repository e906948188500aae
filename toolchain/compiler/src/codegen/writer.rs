//! Instructions that are made after registers have been allocated.

use moc_isa::{Immediate, Op};

use super::abi::{self, OFFSET_SCRATCH};
use super::alias::Place;
use super::mir::{Address, Effect, Imm, Inst, Opcode, Reg};

/// Collects instructions on physical registers.
pub struct Writer {
    insts: Vec<Inst>,
    /// Points at the bottom of the frame.
    base: Reg,
}

impl Writer {
    pub fn new(base: Reg) -> Self {
        let insts = Vec::new();
        Self { insts, base }
    }

    /// The instructions so far.
    pub fn take(&mut self) -> Vec<Inst> {
        std::mem::take(&mut self.insts)
    }

    /// Adds `inst`, or the real instructions for which it stands.
    pub fn push(&mut self, inst: Inst) {
        match (inst.opcode, inst.imm) {
            (Opcode::Undefined, _) => {}
            (Opcode::Word, Imm::Number(word)) => {
                let result = inst.results[0];
                let high = Inst::spu(Op::Ilhu, &[], Imm::Number(word >> 16 & 0xffff));
                let low = Inst::spu(Op::Iohl, &[result], Imm::Number(word & 0xffff));
                (self.insts).extend([high, low].map(|half| half.defining(result)));
            }
            (Opcode::Word, address) => {
                let result = inst.results[0];
                let high = Inst::spu(Op::Ilhu, &[], address);
                let low = Inst::spu(Op::Iohl, &[result], address);
                (self.insts).extend([high, low].map(|half| half.defining(result)));
            }
            _ => self.insts.push(inst),
        }
    }

    pub fn copy(&mut self, to: Reg, from: Reg) {
        if to != from {
            self.push(Inst::copy(to, from));
        }
    }

    pub fn spill(&mut self, reg: Reg, offset: i32) {
        self.store(reg, self.base, offset, Place::private(offset));
    }

    pub fn reload(&mut self, reg: Reg, offset: i32) {
        self.load(reg, self.base, offset, Place::private(offset));
    }

    pub fn store(&mut self, reg: Reg, base: Reg, offset: i32, place: Place) {
        let store = self.address(base, offset).store(reg);
        self.push(store.with_effect(Effect::Store(place)));
    }

    pub fn load(&mut self, reg: Reg, base: Reg, offset: i32, place: Place) {
        let load = self.address(base, offset).load().defining(reg);
        self.push(load.with_effect(Effect::Load(place)));
    }

    fn address(&mut self, base: Reg, offset: i32) -> Address {
        if Immediate::Quadwords.fits(offset) {
            return Address::Displaced(base, offset);
        }
        self.push(Inst::splat(offset as u32).defining(OFFSET_SCRATCH));
        Address::Indexed(base, OFFSET_SCRATCH)
    }

    pub fn move_stack(&mut self, change: i32) {
        let sum = if Immediate::S10.fits(change) {
            Inst::spu(Op::Ai, &[abi::STACK], Imm::Number(change))
        } else {
            self.push(Inst::splat(change as u32).defining(OFFSET_SCRATCH));
            Inst::spu(Op::A, &[abi::STACK, OFFSET_SCRATCH], Imm::None)
        };
        // A frame that fits the red zone may be used for a moment after it is freed.
        let effect = match change > abi::RED_ZONE {
            true => Effect::Barrier,
            false => Effect::Pure,
        };
        self.push(sum.defining(abi::STACK).with_effect(effect));
    }
}
