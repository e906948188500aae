//! A block: the instructions that once ran from some point on, and the way that each of them went.

use moc_isa::{Class, Op};

use crate::Cycles;
use crate::spu::execute::{Clock, Step};
use crate::spu::host;
use crate::spu::pipeline::{Flow, Pipeline};
use crate::spu::slot::Slot;
use crate::spu::store::LocalStore;
use crate::spu::{Observer, Spu, wrap_pc};

/// The most instructions in a block.
const LONGEST: usize = 256;

/// All about one run of an instruction that its timing can depend on: the target of a hint or of a
/// branch that is taken, or else one of the constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Way(pub u32);

impl Way {
    /// It has no target.
    pub const ONWARD: Way = Way(1 << 30);
    /// It has not been carried out, and is left to the interpreter.
    pub const DECLINED: Way = Way(1 << 31);

    fn target(self) -> Option<u32> {
        (self.0 < Way::ONWARD.0).then_some(self.0)
    }
}

/// An instruction of a block.
#[derive(Clone, Copy)]
pub struct Recorded {
    pub slot: Slot,
    pub pc: u32,
    pub way: Way,
}

impl Recorded {
    fn flow(&self) -> Flow {
        match (self.slot.op.class(), self.way.target()) {
            _ if only_shares_a_class(&self.slot) => Flow::Onward,
            (Class::Branch, target) => Flow::Branch(target),
            (Class::Hint, Some(target)) => Flow::Hint(target),
            _ => Flow::Onward,
        }
    }

    /// Its address and its target, if it is a branch that is taken to where `observer` watches.
    pub fn watched_branch(&self, observer: &dyn Observer) -> Option<(u32, u32)> {
        match self.flow() {
            Flow::Branch(Some(target)) if observer.watches(target) => Some((self.pc, target)),
            _ => None,
        }
    }

    /// Passes it through the pipeline, and gives the address of the next instruction.
    pub fn time(&self, pipeline: &mut Pipeline) -> u32 {
        let (slot, flow) = (&self.slot, self.flow());
        pipeline.advance(
            slot.op.class(),
            slot,
            self.pc,
            pipeline.earliest(slot),
            flow,
        );
        match flow {
            Flow::Branch(Some(target)) => target,
            _ => wrap_pc(self.pc + 4),
        }
    }
}

/// Where a run of a block has ended: at the first instruction that went another way than it did
/// when it was recorded, or else at the last.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Exit {
    pub way: Way,
    pub index: usize,
}

/// Decoded instructions, none of which is declined.
pub struct Block {
    pub instructions: Box<[Recorded]>,
    /// The cycles from its start until its last instruction is due.
    pub span: u64,
    pub has_indirect_branch: bool,
}

impl Block {
    /// Runs the SPU through a branch that goes back or is watched, or up to an instruction that is
    /// declined or may be an awaited return. Gives what it has run, unless that is nothing or `horizon` has cut it short.
    pub fn record(spu: &mut Spu, horizon: Cycles, observer: &mut dyn Observer) -> Option<Block> {
        let (start, mut span, mut instructions) = (spu.pipeline.next(), 0, Vec::new());
        while instructions.len() < LONGEST {
            let (pc, slot, due) = (spu.pc, *spu.slot(), spu.due());
            if due >= horizon {
                return None;
            }
            if observer.awaits_return() && is_indirect_branch(&slot) {
                break;
            }
            let way = run_one(spu, pc);
            if way == Way::DECLINED {
                break;
            }
            let recorded = Recorded { slot, pc, way };
            spu.pc = recorded.time(&mut spu.pipeline);
            instructions.push(recorded);
            span = due.0 - start;
            let watched = recorded.watched_branch(observer);
            if let Some(branch) = watched {
                observer.branched(branch, due, &spu.registers, &spu.store);
            }
            observer.moved(spu.pc, &spu.pipeline);
            if watched.is_some() || spu.pc <= pc {
                break;
            }
        }
        (!instructions.is_empty()).then(|| Block {
            has_indirect_branch: instructions.iter().any(|it| is_indirect_branch(&it.slot)),
            instructions: instructions.into(),
            span,
        })
    }

    /// Whether its instructions are those that are now decoded at their addresses.
    pub fn matches(&self, store: &LocalStore) -> bool {
        let mut instructions = self.instructions.iter();
        instructions.all(|recorded| *store.slot(recorded.pc) == recorded.slot)
    }

    /// Carries out a block that [matches](Block::matches), without touching the pipeline.
    pub fn run(&self, spu: &mut Spu) -> Exit {
        run_untimed(spu, &self.instructions)
    }
}

fn is_indirect_branch(slot: &Slot) -> bool {
    slot.op.class() == Class::Branch && slot.is_indirect() && !only_shares_a_class(slot)
}

/// Whether it computes, although its operation has the class of a branch.
fn only_shares_a_class(slot: &Slot) -> bool {
    slot.op == Op::Orx || slot.moves_stack()
}

/// Carries out the instruction at `pc`, without touching the pipeline.
#[inline(always)]
pub fn run_one(spu: &mut Spu, pc: u32) -> Way {
    let (slot, way) = (*spu.store.slot(pc), Way::ONWARD);
    run_untimed(spu, &[Recorded { slot, pc, way }]).way
}

#[inline(never)]
fn run_untimed(spu: &mut Spu, instructions: &[Recorded]) -> Exit {
    host::with_best!(|host| {
        let (mut way, spu, observer) = (Way::DECLINED, &mut spu.parts(), &mut ());
        for (index, recorded) in instructions.iter().enumerate() {
            let step = Step {
                spu,
                host,
                clock: Untimed(&recorded.slot),
                observer,
                pc: recorded.pc,
            };
            way = step.carry_out().unwrap_or(Way::DECLINED);
            if way != recorded.way {
                return Exit { way, index };
            }
        }
        Exit {
            way,
            index: instructions.len() - 1,
        }
    })
}

/// The clock of an instruction whose timing is already known.
struct Untimed<'a>(&'a Slot);

impl Clock for Untimed<'_> {
    type Outcome = Way;

    const IS_STEPWISE: bool = false;

    #[inline(always)]
    fn now(&self) -> Cycles {
        Cycles::NEVER
    }

    #[inline(always)]
    fn slot<'a>(&'a self, _: &'a LocalStore, _: u32) -> &'a Slot {
        self.0
    }

    #[inline(always)]
    fn issue(&self, _: &mut Pipeline, _: Class, _: &Slot, _: u32, flow: Flow) -> Way {
        match flow {
            Flow::Onward | Flow::Branch(None) => Way::ONWARD,
            Flow::Branch(Some(target)) | Flow::Hint(target) => Way(target),
        }
    }
}
