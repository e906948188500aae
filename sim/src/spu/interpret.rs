//! The plain interpreter, which times each instruction as it carries it out.
//!
//! All of it is inlined into one function with one jump table.

use std::cell::Cell;

use moc_isa::Class;

use super::execute::{Clock, Step};
use super::host::{self, Host};
use super::pipeline::{Flow, Pipeline};
use super::slot::Slot;
use super::store::LocalStore;
use super::{Observer, Spu, wrap_pc};
use crate::Cycles;

/// As [`Spu::run`], but it also returns after the first branch that is taken from `pause` on.
pub fn run(
    spu: &mut Spu,
    horizon: Cycles,
    pause: Cycles,
    observer: &mut impl Observer,
) -> Option<Cycles> {
    host::with_best!(|host| run_on(host, spu, horizon, pause, observer))
}

#[inline(always)]
fn run_on(
    host: impl Host,
    spu: &mut Spu,
    horizon: Cycles,
    pause: Cycles,
    observer: &mut impl Observer,
) -> Option<Cycles> {
    let (mut pc, horizon) = (wrap_pc(spu.pc), &Cell::new(horizon));
    let parts = &mut spu.parts();
    let unfinished = loop {
        let at = Cycles(parts.pipeline.earliest(parts.store.slot(pc)));
        if at >= horizon.get() {
            break None;
        }
        let clock = Timed { at, pause, horizon };
        let step = Step {
            spu: parts,
            host,
            clock,
            observer,
            pc,
        };
        let Some(next) = step.carry_out() else {
            break Some(at);
        };
        observer.stepped(next, parts.pipeline);
        pc = wrap_pc(next);
    };
    spu.pc = pc;
    unfinished
}

/// The clock of an instruction that is due `at`.
struct Timed<'a> {
    at: Cycles,
    pause: Cycles,
    /// Lowering this ends the loop.
    horizon: &'a Cell<Cycles>,
}

impl Clock for Timed<'_> {
    /// The address of the next instruction.
    type Outcome = u32;

    const IS_STEPWISE: bool = true;

    #[inline(always)]
    fn now(&self) -> Cycles {
        self.at
    }

    #[inline(always)]
    fn slot<'a>(&'a self, store: &'a LocalStore, pc: u32) -> &'a Slot {
        store.slot(pc)
    }

    #[inline(always)]
    fn issue(
        &self,
        pipeline: &mut Pipeline,
        class: Class,
        slot: &Slot,
        pc: u32,
        flow: Flow,
    ) -> u32 {
        pipeline.advance(class, slot, pc, self.at.0, flow);
        let Flow::Branch(Some(target)) = flow else {
            return pc + 4;
        };
        if self.at >= self.pause {
            self.horizon.set(Cycles(0));
        }
        target
    }
}
