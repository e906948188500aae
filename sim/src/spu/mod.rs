//! The SPU itself: registers, local store and pipeline.
//!
//! It runs whatever concerns only the SPU. Channels, stops and interrupts involve the rest of the
//! SPE, so at those it returns.

pub mod blocks;
mod double;
mod execute;
mod host;
mod integer;
mod interpret;
mod mapping;
pub mod pipeline;
pub mod quad;
pub mod registers;
mod semantics;
mod simd;
mod single;
pub mod slot;
mod stack;
mod status;
pub mod store;

use std::hash::BuildHasher;

use moc_isa::{Class, LOCAL_STORE_SIZE, Reg};
use rustc_hash::FxBuildHasher;

use self::mapping::MappedStore;
use self::pipeline::Pipeline;
use self::quad::Quad;
use self::registers::{RegIndex, Registers};
use self::slot::Slot;
use self::stack::Stack;
use self::status::FloatStatus;
use self::store::LocalStore;
use crate::stats::Bucket;
use crate::{Cycles, MachineSpec, StackOverflow};

/// Whether an access reads the local store or writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
}

/// Watches instructions run. `()` watches nothing and costs nothing.
pub trait Observer {
    /// The instruction at `pc` is about to access `address`.
    #[inline(always)]
    fn access(&mut self, _pc: u32, _address: u32, _access: Access) {}

    /// A branch is taken, from the first address to the second.
    #[inline(always)]
    fn branched(&mut self, _way: (u32, u32), _at: Cycles, _: &Registers, _: &LocalStore) {}

    /// A special-purpose register is written, in vain.
    #[inline(always)]
    fn wrote_special(&mut self, _number: u8, _value: &Quad, _at: Cycles) {}

    /// All that the pipeline has counted is over, and the next instruction is at `pc`.
    fn moved(&mut self, _pc: u32, _: &Pipeline) {}

    /// The same after one instruction, which has been [reported](Observer::branched) if it was a
    /// branch that was taken. The address is not wrapped.
    #[inline(always)]
    fn stepped(&mut self, _next: u32, _: &Pipeline) {}

    /// Whether the instructions at these addresses can share a [`Charge`].
    fn counts_together(&self, _pc: u32, _other: u32) -> bool {
        true
    }

    /// These instructions have each issued so many times, in blocks. Nothing else is told of them,
    /// unless one of the two methods below asks for it.
    fn repeated(&mut self, _: &[Charge], _times: u64) {}

    /// Whether it must be told of a branch to this address.
    fn watches(&self, _target: u32) -> bool {
        false
    }

    /// Whether it must be told of indirect branches for now. That can begin only with a watched one.
    fn awaits_return(&self) -> bool {
        false
    }
}

/// Some instructions, one of which is at `pc`, and the cycles by which they move the pipeline's
/// frontier.
#[derive(Clone, Copy)]
pub struct Charge {
    pub pc: u32,
    pub instructions: u32,
    pub cycles: u32,
}

impl Observer for () {}

/// An SPU.
pub struct Spu {
    pub registers: Registers,
    pub pc: u32,
    pub store: MappedStore,
    pub pipeline: Pipeline,
    status: FloatStatus,
    pub stack: Stack,
}

/// What an SPU was like, apart from its local store, which keeps that itself.
pub struct Checkpoint {
    registers: Registers,
    pc: u32,
    pipeline: Pipeline,
    status: FloatStatus,
    stack: Stack,
}

/// `address` as the address of an instruction.
#[inline(always)]
pub const fn wrap_pc(address: u32) -> u32 {
    address & (LOCAL_STORE_SIZE - 4)
}

impl Spu {
    pub fn new(spec: &MachineSpec) -> Spu {
        Spu {
            registers: Registers::default(),
            pc: 0,
            store: MappedStore::new(),
            pipeline: Pipeline::new(spec),
            status: FloatStatus::default(),
            stack: Stack::UNUSED,
        }
    }

    /// Forgets its registers and its stack.
    pub fn reset(&mut self) {
        (self.registers, self.status) = (Registers::default(), FloatStatus::default());
        self.stack = Stack::UNUSED;
    }

    /// Runs the instructions that issue before `horizon`. If it meets one that it cannot run, it
    /// stops there and gives the cycle in which that one is due.
    pub fn run(&mut self, horizon: Cycles, observer: &mut impl Observer) -> Option<Cycles> {
        interpret::run(self, horizon, Cycles::NEVER, observer)
    }

    /// Notes the present state. Only the latest checkpoint can be returned to.
    pub fn checkpoint(&mut self, checkpoint: &mut Option<Box<Checkpoint>>) {
        self.store.checkpoint();
        let present = || Checkpoint {
            registers: self.registers.clone(),
            pc: self.pc,
            pipeline: self.pipeline.clone(),
            status: self.status,
            stack: self.stack,
        };
        match checkpoint {
            Some(former) => **former = present(),
            None => *checkpoint = Some(Box::new(present())),
        }
    }

    /// Undoes the instructions that it has run by itself since `checkpoint`.
    pub fn roll_back(&mut self, checkpoint: &Checkpoint, spec: &MachineSpec) {
        self.store.roll_back(spec);
        self.registers.clone_from(&checkpoint.registers);
        self.pipeline.clone_from(&checkpoint.pipeline);
        (self.pc, self.status, self.stack) = (checkpoint.pc, checkpoint.status, checkpoint.stack);
    }

    /// A hash of the registers, the FPSCR and the local store.
    pub fn digest(&self) -> u64 {
        let register = |number: usize| self.registers[RegIndex::of(Reg::new(number as u8))].bits();
        let registers: [u128; 128] = std::array::from_fn(register);
        FxBuildHasher.hash_one((registers, self.status.read().bits(), self.store.bytes()))
    }

    /// The next instruction.
    pub fn slot(&self) -> &Slot {
        self.store.slot(self.pc)
    }

    /// When it is due.
    pub fn due(&self) -> Cycles {
        Cycles(self.pipeline.earliest(self.slot()))
    }

    /// Issues it, without carrying it out.
    pub fn issue(&mut self, at: Cycles) {
        self.pipeline.issue(self.store.slot(self.pc), at.0);
    }

    /// Why it may not move the stack pointer.
    pub fn check_stack(&mut self) -> Result<(), StackOverflow> {
        let new = execute::moved_stack(host::Portable, self.slot(), &self.registers);
        self.stack.admit(&self.registers[RegIndex::STACK], &new)
    }

    /// DMA takes the local store's one port in cycle `now`: a load or store due then must wait.
    pub fn yield_port(&mut self, now: Cycles) {
        if self.due() == now {
            let odd = if self.slot().gap == 0 {
                self.store.slot(self.pc + 4)
            } else {
                self.slot()
            };
            let wants_port = odd.op.class() == Class::LoadStore;
            if wants_port && self.pipeline.earliest(odd) == now.0 {
                self.pipeline.stall(now, now + 1, Bucket::PortConflict);
            }
        }
    }
}
