//! The instructions that involve more than the SPU: channels, stops, and all about interrupts.

use moc_isa::{Channel, Direction, Features, Instruction, Op};

use super::{Spe, State, Surroundings};
use crate::simulator::Event;
use crate::spu::quad::Quad;
use crate::spu::slot::Slot;
use crate::spu::{Observer, wrap_pc};
use crate::{Cycles, Fault, Wake};

/// The code with which `stopd` stops.
const BREAKPOINT: u16 = 0x3fff;

impl Spe {
    /// Carries out the instruction that the SPU has left undone, which is due at `at`.
    pub(super) fn control(&mut self, at: Cycles, around: Surroundings) -> Result<(), Fault> {
        let pc = self.spu.pc;
        if self.spu.store.decode(pc, around.spec) {
            return Ok(());
        }
        let slot = *self.spu.slot();
        self.spu.pc = wrap_pc(match slot.op {
            _ if slot.moves_stack() => return Ok(self.spu.check_stack()?),
            op @ (Op::Rdch | Op::Wrch | Op::Rchcnt) => {
                if !self.access_channel(op, &slot, at, around)? {
                    return Ok(());
                }
                self.spu.issue(at);
                pc + 4
            }
            _ => self.control_flow(&slot, at)?,
        });
        if let Some(watcher) = &mut self.watcher {
            watcher.moved(self.spu.pc, &self.spu.pipeline);
        }
        Ok(())
    }

    fn instruction(&self) -> Result<Instruction, Fault> {
        let word = self.spu.store.word(self.spu.pc);
        Instruction::decode(word).ok_or(Fault::IllegalInstruction(word))
    }

    /// Gives whether the instruction could complete.
    fn access_channel(
        &mut self,
        op: Op,
        slot: &Slot,
        at: Cycles,
        around: Surroundings,
    ) -> Result<bool, Fault> {
        self.events.catch_up(at);
        let channel = Channel::from_number(slot.imm as u8);
        let count = channel.map_or(0, |channel| self.count(channel, around.spec));
        let result = match (op, channel) {
            (Op::Rchcnt, _) => count,
            (_, None) => return Err(Fault::NoSuchChannel(self.instruction()?)),
            (_, Some(channel)) if (op == Op::Rdch) != (channel.direction() == Direction::Read) => {
                return Err(Fault::WrongDirection(self.instruction()?, channel));
            }
            (_, Some(channel)) if count == 0 => {
                (self.state, self.blocked_since) = (State::Blocked(channel), at);
                return Ok(false);
            }
            (Op::Rdch, Some(channel)) => self.read_channel(channel, at),
            (_, Some(channel)) => {
                let value = self.spu.registers[slot.c].preferred();
                return self
                    .write_channel(channel, value, at, around)
                    .map(|()| true);
            }
        };
        self.spu.registers[slot.target] = Quad::scalar(result);
        Ok(true)
    }

    /// Gives the address of the next instruction.
    fn control_flow(&mut self, slot: &Slot, at: Cycles) -> Result<u32, Fault> {
        use Op::*;
        let (instruction, pc) = (self.instruction()?, self.spu.pc);
        let [address, tested] =
            [slot.a, slot.c].map(|source| self.spu.registers[source].preferred());
        let target = match instruction.op {
            Bi | Bisl => Some(address),
            Biz => (tested == 0).then_some(address),
            Binz => (tested != 0).then_some(address),
            Bihz => (tested as u16 == 0).then_some(address),
            Bihnz => (tested as u16 != 0).then_some(address),
            Bisled => self.events.are_waiting().then_some(address),
            Iret => Some(self.events.return_address),
            op @ (Stop | Stopd | Sync | Dsync) => {
                self.spu.issue(at);
                match op {
                    Stop => self.stop(instruction.imm as u16),
                    Stopd => self.stop(BREAKPOINT),
                    Sync => {
                        self.forget_exposed_code();
                        self.refetch();
                    }
                    _ => {}
                }
                return Ok(pc + 4);
            }
            op if op.needs_powerxcell() => return Err(Fault::NeedsPowerXCell(instruction)),
            _ => return Err(Fault::Halted(instruction)),
        };
        self.spu.registers[slot.target] = Quad::scalar(wrap_pc(pc + 4));
        if target.is_some() && !instruction.features.is_empty() {
            self.events.interrupts_enabled = instruction.features == Features::ENABLE_INTERRUPTS;
        }
        self.spu.issue(at);
        self.spu.pipeline.branch(pc, target.map(wrap_pc));
        Ok(target.unwrap_or(pc + 4))
    }

    fn stop(&mut self, code: u16) {
        self.state = State::Stopped;
        let wake = Wake::Stopped { spe: self.id, code };
        self.agenda
            .schedule_own(self.spu.pipeline.frontier(), Event::Report(Box::new(wake)));
    }

    /// The PPU may have written code where nothing sees it.
    pub(super) fn forget_exposed_code(&mut self) {
        if self.is_exposed {
            self.spu.store.forget_code();
        }
    }

    fn refetch(&mut self) {
        self.spu.pipeline.refetch();
        self.spu.pipeline.forget_hint();
    }

    /// Branches to address 0 if an event asks for that.
    pub(super) fn take_interrupt(&mut self) {
        if self.events.interrupt_is_due() {
            self.events.interrupts_enabled = false;
            self.events.return_address = std::mem::take(&mut self.spu.pc);
            if let Some(watcher) = &mut self.watcher {
                watcher.moved(self.spu.pc, &self.spu.pipeline);
            }
            self.refetch();
        }
    }
}
