//! The loop that runs instructions, and what their effects do to the pipeline and the local store.
//!
//! All of it is inlined into one function with one jump table. `benches/simulator` measures it.

use moc_isa::{LOCAL_STORE_SIZE, Op};

use super::host::Host;
use super::pipeline::Pipeline;
use super::quad::Quad;
use super::registers::{RegIndex, Registers};
use super::slot::Slot;
use super::stack::Stack;
use super::status::FloatStatus;
use super::store::LocalStore;
use super::{Access, Observer, Spu, semantics, wrap_pc};
use crate::Cycles;

/// See [`Spu::run`].
#[inline(always)]
pub fn run(
    spu: &mut Spu,
    host: impl Host,
    horizon: Cycles,
    observer: &mut impl Observer,
) -> Option<Cycles> {
    let (mut pc, store) = (wrap_pc(spu.pc), &mut *spu.store);

    let unfinished = loop {
        let at = spu.pipeline.earliest(store.slot(pc));
        if at >= horizon.0 {
            break None;
        }
        let Spu {
            registers,
            pipeline,
            status,
            stack,
            ..
        } = spu;
        let step = Step {
            registers,
            store,
            pipeline,
            status,
            stack,
            observer,
            host,
            pc,
            at,
        };
        let Some(next) = semantics::carry_out(step) else {
            break Some(Cycles(at));
        };
        observer.issued(pc, spu.pipeline.frontier());
        pc = wrap_pc(next);
    };
    spu.pc = pc;
    unfinished
}

/// The instruction at `pc`, due in cycle `at`, and all that it can touch.
///
/// A method that takes it carries the instruction out and gives the address of the next, or gives
/// `None` and leaves everything as it was.
pub struct Step<'a, H, O> {
    registers: &'a mut Registers,
    status: &'a mut FloatStatus,
    host: H,
    store: &'a mut LocalStore,
    pipeline: &'a mut Pipeline,
    stack: &'a mut Stack,
    observer: &'a mut O,
    pc: u32,
    at: u64,
}

impl<H: Host, O: Observer> Step<'_, H, O> {
    #[inline(always)]
    pub fn slot(&self) -> &Slot {
        self.store.slot(self.pc)
    }

    #[inline(always)]
    pub fn scalars(&self) -> [u32; 3] {
        let (slot, scalar) = (self.slot(), |source| self.registers[source].preferred());
        [
            scalar(slot.a),
            scalar(slot.b).wrapping_add_signed(slot.imm),
            scalar(slot.c),
        ]
    }

    #[inline(always)]
    pub fn operands(&mut self) -> (&Quad, &Quad, &Quad, i32, u32, H, &mut FloatStatus) {
        let (slot, registers) = (self.store.slot(self.pc), &*self.registers);
        let value = |source| &registers[source];
        (
            value(slot.a),
            value(slot.b),
            value(slot.c),
            slot.imm,
            slot.imm as u32,
            self.host,
            self.status,
        )
    }

    /// `op` is a constant, so whatever is looked up about it is looked up at compile time.
    #[inline(always)]
    fn issue(&mut self, op: Op) -> Option<u32> {
        let slot = self.store.slot(self.pc);
        let at = self.pipeline.claim_unit(op, slot, self.pc, self.at);
        self.pipeline.issue(slot, at);
        Some(self.pc + 4)
    }

    #[inline(always)]
    pub fn write(mut self, op: Op, result: Quad) -> Option<u32> {
        let target = self.slot().target;
        let next = self.issue(op);
        self.registers[target] = result;
        next
    }

    #[inline(always)]
    pub fn no_op(mut self) -> Option<u32> {
        self.issue(Op::Nop)
    }

    #[inline(always)]
    pub fn load(self, address: u32) -> Option<u32> {
        self.observer.access(self.pc, address, Access::Load);
        let value = self.host.load(self.store.quadword(address));
        self.write(Op::Lqd, value)
    }

    #[inline(always)]
    pub fn store(mut self, address: u32) -> Option<u32> {
        let bytes = self.host.store(&self.registers[self.slot().c]);
        self.observer.access(self.pc, address, Access::Store);
        // It issues first, as it may overwrite itself.
        let next = self.issue(Op::Stqd);
        match self.store.plain_quadword(address) {
            Some(quadword) => *quadword = bytes,
            None => store_afresh(self.store, self.stack, self.registers, address, bytes),
        }
        next
    }

    #[inline(always)]
    pub fn branch(mut self, taken: bool, target: u32) -> Option<u32> {
        let following = self.issue(Op::Br);
        let target = taken.then_some(wrap_pc(target));
        self.pipeline.branch(self.pc, target);
        if let Some(target) = target {
            let (way, at) = ((self.pc, target), Cycles(self.at));
            (self.observer).branched(way, at, self.registers, self.store);
        }
        target.or(following)
    }

    #[inline(always)]
    pub fn write_special(self) -> Option<u32> {
        let slot = self.store.slot(self.pc);
        // `hbrp` comes this way too, and reads no register.
        if slot.c != RegIndex::NO_SOURCE {
            (self.observer).wrote_special(slot.imm as u8, &self.registers[slot.c], Cycles(self.at));
        }
        self.write(Op::Mtspr, Quad::ZERO)
    }

    #[inline(always)]
    pub fn call(self, target: u32) -> Option<u32> {
        let link = self.slot().target;
        self.registers[link] = Quad::scalar(wrap_pc(self.pc + 4));
        self.branch(true, target)
    }

    #[inline(always)]
    pub fn hint(mut self, target: u32) -> Option<u32> {
        self.pipeline
            .hint(self.at, self.slot().hinted_branch(self.pc), wrap_pc(target));
        self.issue(Op::Hbr)
    }

    #[inline(always)]
    pub fn halt_if(mut self, condition: bool) -> Option<u32> {
        if condition { None } else { self.issue(Op::Heq) }
    }

    #[inline(always)]
    pub fn move_stack(self) -> Option<u32> {
        let new = moved_stack(
            Some(self.slot()).filter(|slot| slot.moves_stack())?,
            self.registers,
        );
        self.stack
            .admit(&self.registers[RegIndex::STACK], &new)
            .ok()?;
        self.write(Op::A, new)
    }
}

/// The stack pointer after an instruction that moves it.
#[inline(always)]
pub fn moved_stack(slot: &Slot, registers: &Registers) -> Quad {
    let [a, b, c] = [&registers[slot.a], &registers[slot.b], &registers[slot.c]];
    a.zip3(b, c, |x: i32, y, z| {
        x.wrapping_add(y).wrapping_sub(z).wrapping_add(slot.imm)
    })
}

/// Stores into a quadword that holds code or is new. A growing stack always comes this way.
#[cold]
#[inline(never)]
fn store_afresh(
    store: &mut LocalStore,
    stack: &mut Stack,
    registers: &Registers,
    address: u32,
    bytes: [u8; 16],
) {
    *store.quadword_mut(address) = bytes;
    stack.note_store(
        &registers[RegIndex::STACK],
        address & (LOCAL_STORE_SIZE - 16),
    );
}
