//! What an instruction does to the registers and the local store.

use moc_isa::{Class, LOCAL_STORE_SIZE};

use super::host::Host;
use super::pipeline::{Flow, Pipeline};
use super::quad::Quad;
use super::registers::{RegIndex, Registers};
use super::semantics::{self, Computation, Condition, Executor, Sources};
use super::simd::{Simd, Vector};
use super::slot::Slot;
use super::stack::Stack;
use super::status::FloatStatus;
use super::store::LocalStore;
use super::{Access, Observer, Spu, wrap_pc};
use crate::Cycles;

/// What becomes of an instruction's timing.
pub trait Clock {
    /// What the caller wants to know of an instruction that has been carried out.
    type Outcome;

    /// Whether the instruction is run by itself. In a block, a store into decoded instructions is
    /// declined, and so is a write to a special-purpose register, which an observer may want to see.
    const IS_STEPWISE: bool;

    /// The cycle in which the instruction is due, for observers.
    fn now(&self) -> Cycles;

    /// The instruction at `pc`.
    fn slot<'a>(&'a self, store: &'a LocalStore, pc: u32) -> &'a Slot;

    /// The arguments are as for [`Pipeline::advance`].
    fn issue(
        &self,
        pipeline: &mut Pipeline,
        class: Class,
        slot: &Slot,
        pc: u32,
        flow: Flow,
    ) -> Self::Outcome;
}

/// An SPU taken apart, so that a loop need not fetch the address of its local store again and again.
pub struct Parts<'a> {
    registers: &'a mut Registers,
    status: &'a mut FloatStatus,
    stack: &'a mut Stack,
    pub store: &'a mut LocalStore,
    pub pipeline: &'a mut Pipeline,
}

impl Spu {
    #[inline(always)]
    pub(super) fn parts(&mut self) -> Parts<'_> {
        let Spu {
            registers,
            status,
            stack,
            store,
            pipeline,
            ..
        } = self;
        Parts {
            registers,
            status,
            stack,
            store,
            pipeline,
        }
    }
}

/// The instruction at `pc`, and all that it can touch.
pub struct Step<'a, 'b, H, C, O> {
    pub spu: &'a mut Parts<'b>,
    pub host: H,
    pub clock: C,
    pub observer: &'a mut O,
    pub pc: u32,
}

impl<H: Host, C: Clock, O: Observer> Step<'_, '_, H, C, O> {
    /// Carries the instruction out, or gives `None` and leaves everything as it was.
    #[inline(always)]
    pub fn carry_out(self) -> Option<C::Outcome> {
        semantics::carry_out(self.slot().op, self)
    }

    #[inline(always)]
    fn slot(&self) -> &Slot {
        self.clock.slot(self.spu.store, self.pc)
    }

    #[inline(always)]
    fn scalar(&self, source: RegIndex) -> u32 {
        self.spu.registers[source].preferred()
    }

    #[inline(always)]
    fn address(&self) -> u32 {
        let slot = self.slot();
        (self.scalar(slot.a).wrapping_add(self.scalar(slot.b))).wrapping_add_signed(slot.imm)
    }

    /// The class and the kind of flow are constants, so only their part of the timing is compiled.
    #[inline(always)]
    fn issue(&mut self, class: Class, flow: Flow) -> Option<C::Outcome> {
        let slot = self.clock.slot(self.spu.store, self.pc);
        Some(
            self.clock
                .issue(self.spu.pipeline, class, slot, self.pc, flow),
        )
    }

    #[inline(always)]
    fn write(mut self, class: Class, result: Quad) -> Option<C::Outcome> {
        let target = self.slot().target;
        let outcome = self.issue(class, Flow::Onward);
        self.spu.registers[target] = result;
        outcome
    }

    #[inline(always)]
    fn jump(mut self, target: Option<u32>) -> Option<C::Outcome> {
        let target = target.map(wrap_pc);
        if let Some(target) = target {
            let (way, at) = ((self.pc, target), self.clock.now());
            (self.observer).branched(way, at, self.spu.registers, self.spu.store);
        }
        self.issue(Class::Branch, Flow::Branch(target))
    }
}

impl<H: Host, C: Clock, O: Observer> Executor for Step<'_, '_, H, C, O> {
    type Simd = H;
    type Output = Option<C::Outcome>;

    #[inline(always)]
    fn load(self) -> Self::Output {
        let address = self.address();
        self.observer.access(self.pc, address, Access::Load);
        let value = self.host.load(self.spu.store.quadword(address));
        self.write(Class::LoadStore, value)
    }

    #[inline(always)]
    fn store(mut self) -> Self::Output {
        let address = self.address();
        if !C::IS_STEPWISE && self.spu.store.holds_code(address) {
            return None;
        }
        let bytes = self.host.store(&self.spu.registers[self.slot().c]);
        self.observer.access(self.pc, address, Access::Store);
        // It issues first, as it may overwrite itself.
        let outcome = self.issue(Class::LoadStore, Flow::Onward);
        let Parts {
            store,
            stack,
            registers,
            ..
        } = self.spu;
        match store.plain_quadword(address) {
            Some(quadword) => *quadword = bytes,
            None => store_afresh(store, stack, registers, address, bytes),
        }
        outcome
    }

    #[inline(always)]
    fn branch(self, condition: Condition) -> Self::Output {
        let tested = self.scalar(self.slot().c);
        let is_taken = match condition {
            Condition::Always => true,
            Condition::Zero(bits) => tested & bits == 0,
            Condition::NotZero(bits) => tested & bits != 0,
        };
        let target = is_taken.then_some(self.address());
        self.jump(target)
    }

    #[inline(always)]
    fn call(self) -> Self::Output {
        let (target, link) = (self.address(), self.slot().target);
        self.spu.registers[link] = Quad::scalar(wrap_pc(self.pc + 4));
        self.jump(Some(target))
    }

    #[inline(always)]
    fn hint(mut self) -> Self::Output {
        let target = wrap_pc(self.address());
        self.issue(Class::Hint, Flow::Hint(target))
    }

    #[inline(always)]
    fn no_op(mut self) -> Self::Output {
        self.issue(Class::Nop, Flow::Onward)
    }

    #[inline(always)]
    fn write_special(mut self) -> Self::Output {
        let slot = self.clock.slot(self.spu.store, self.pc);
        // `hbrp` comes this way too, and reads no register.
        if slot.c != RegIndex::NO_SOURCE {
            if !C::IS_STEPWISE {
                return None;
            }
            let value = &self.spu.registers[slot.c];
            (self.observer).wrote_special(slot.imm as u8, value, self.clock.now());
        }
        self.issue(Class::Channel, Flow::Onward)
    }

    #[inline(always)]
    fn halt_if(mut self, holds: impl FnOnce(u32, u32) -> bool) -> Self::Output {
        let slot = self.slot();
        let second = self.scalar(slot.b).wrapping_add_signed(slot.imm);
        if holds(self.scalar(slot.a), second) {
            return None;
        }
        self.issue(Class::Fixed, Flow::Onward)
    }

    #[inline(always)]
    fn move_stack(self) -> Self::Output {
        let slot = Some(self.slot()).filter(|slot| slot.moves_stack())?;
        let new = moved_stack(self.host, slot, self.spu.registers);
        let old = &self.spu.registers[RegIndex::STACK];
        self.spu.stack.admit(old, &new).ok()?;
        self.write(Class::Fixed, new)
    }

    #[inline(always)]
    fn decline(self) -> Self::Output {
        None
    }

    #[inline(always)]
    fn compose(
        self,
        class: Class,
        result: impl FnOnce(H, Sources<H>, u32) -> Vector<H>,
    ) -> Self::Output {
        let (slot, host) = (self.slot(), self.host);
        let result = result(
            host,
            sources(host, slot, self.spu.registers),
            slot.imm as u32,
        );
        self.write(class, result.value)
    }

    #[inline(always)]
    fn multiply_add(self, terms: impl FnOnce(H, Sources<H>) -> [Vector<H>; 3]) -> Self::Output {
        let host = self.host;
        let [x, y, z] = terms(host, sources(host, self.slot(), self.spu.registers));
        let result = host.multiply_add(&x.value, &y.value, &z.value, self.spu.status);
        self.write(Class::Single, result)
    }

    #[inline(always)]
    fn compute(self, class: Class, result: Computation) -> Self::Output {
        let slot = self.clock.slot(self.spu.store, self.pc);
        let registers = &*self.spu.registers;
        let (a, b, c) = (&registers[slot.a], &registers[slot.b], &registers[slot.c]);
        let result = result(a, b, c, slot.imm, self.spu.status);
        self.write(class, result)
    }
}

#[inline(always)]
fn sources<H: Host>(host: H, slot: &Slot, registers: &Registers) -> Sources<H> {
    let [a, b, c] = [registers[slot.a], registers[slot.b], registers[slot.c]];
    [host.vector(a), host.vector(b), host.vector(c)]
}

/// The stack pointer after an instruction that moves it.
#[inline(always)]
pub fn moved_stack(host: impl Host, slot: &Slot, registers: &Registers) -> Quad {
    semantics::moved_stack(sources(host, slot, registers), slot.imm as u32).value
}

/// Stores into a quadword that is not plain. A growing stack always comes this way.
#[cold]
#[inline(never)]
fn store_afresh(
    store: &mut LocalStore,
    stack: &mut Stack,
    registers: &Registers,
    address: u32,
    bytes: [u8; 16],
) {
    if store.store(address, bytes) {
        stack.note_store(
            &registers[RegIndex::STACK],
            address & (LOCAL_STORE_SIZE - 16),
        );
    }
}
