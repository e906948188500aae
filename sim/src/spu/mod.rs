//! The SPU itself: registers, local store and pipeline.
//!
//! It runs whatever concerns only the SPU. Channels, stops and interrupts involve the rest of the
//! SPE, so at those it returns.

mod double;
mod execute;
mod host;
mod integer;
pub mod pipeline;
pub mod quad;
pub mod registers;
mod semantics;
mod single;
pub mod slot;
mod stack;
mod status;
pub mod store;

use moc_isa::{Class, LOCAL_STORE_SIZE};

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

    /// The instruction at `pc` has issued, and the cycles before `frontier` are accounted for.
    #[inline(always)]
    fn issued(&mut self, _pc: u32, _frontier: Cycles) {}
}

impl Observer for () {}

/// An SPU.
pub struct Spu {
    pub registers: Registers,
    pub pc: u32,
    pub store: Box<LocalStore>,
    pub pipeline: Pipeline,
    status: FloatStatus,
    pub stack: Stack,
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
            store: LocalStore::new(),
            pipeline: Pipeline::new(spec),
            status: FloatStatus::default(),
            stack: Stack::UNUSED,
        }
    }

    /// Runs the instructions that issue before `horizon`. If it meets one that it cannot run, it
    /// stops there and gives the cycle in which that one is due.
    pub fn run(&mut self, horizon: Cycles, observer: &mut impl Observer) -> Option<Cycles> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = host::Avx2::detect() {
            return avx2.enable(
                #[inline(always)]
                || execute::run(self, avx2, horizon, observer),
            );
        }
        execute::run(self, host::Portable, horizon, observer)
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
        let new = execute::moved_stack(self.slot(), &self.registers);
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
