//! The SPU itself: registers, local store and the loop that runs instructions.
//!
//! The loop handles whatever concerns only the SPU. Channels, stops and interrupts involve the
//! rest of the SPE, so at those it returns.

mod compute;
mod double;
mod host;
pub mod pipeline;
pub mod quad;
mod single;
pub mod slot;
mod stack;
mod status;
pub mod store;

use std::ops::{Index, IndexMut};

use moc_isa::{LOCAL_STORE_SIZE, Op};

use self::host::Host;
use self::pipeline::Pipeline;
use self::quad::Quad;
use self::slot::{Kind, RegIndex, Slot};
use self::stack::Stack;
use self::status::FloatStatus;
use self::store::LocalStore;
use crate::stats::Bucket;
use crate::{Cycles, Fault, MachineSpec};

/// The register file, padded so that any [`RegIndex`] is in bounds.
pub struct Registers([Quad; 256]);

impl Index<RegIndex> for Registers {
    type Output = Quad;

    #[inline(always)]
    fn index(&self, register: RegIndex) -> &Quad {
        &self.0[usize::from(register.0)]
    }
}

impl IndexMut<RegIndex> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: RegIndex) -> &mut Quad {
        &mut self.0[usize::from(register.0)]
    }
}

/// Whether an access reads the local store or writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// A load.
    Load,
    /// A store.
    Store,
}

/// Watches instructions run. `()` watches nothing and costs nothing.
pub trait Observer {
    /// The instruction at `pc` is about to access `address`.
    #[inline(always)]
    fn access(&mut self, _spu: &Spu, _pc: u32, _address: u32, _access: Access) {}

    /// The instruction at `pc` has issued.
    #[inline(always)]
    fn issued(&mut self, _spu: &Spu, _pc: u32) {}
}

impl Observer for () {}

/// An SPU.
pub struct Spu {
    pub registers: Registers,
    pub pc: u32,
    pub store: LocalStore,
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
            registers: Registers([Quad::ZERO; 256]),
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
                || self.run_on(avx2, horizon, observer),
            );
        }
        self.run_on(host::Portable, horizon, observer)
    }

    #[inline(always)]
    fn run_on(
        &mut self,
        host: impl Host,
        horizon: Cycles,
        observer: &mut impl Observer,
    ) -> Option<Cycles> {
        let mut pc = self.pc;
        let unfinished = loop {
            let slot = self.store.slot(pc);
            let at = self.pipeline.earliest(slot);
            if at >= horizon.0 {
                break None;
            }
            let Some(next_pc) = self.step(host, pc, at, observer) else {
                break Some(Cycles(at));
            };
            observer.issued(self, pc);
            pc = wrap_pc(next_pc);
        };
        self.pc = pc;
        unfinished
    }

    /// Runs the instruction at `pc`, due in cycle `at`, and gives the address of the next.
    #[inline(always)]
    fn step(
        &mut self,
        host: impl Host,
        pc: u32,
        at: u64,
        observer: &mut impl Observer,
    ) -> Option<u32> {
        use Op::*;
        let slot = self.store.slot(pc);

        let [a, b, c] = slot.sources;
        let scalar = |register| self.registers[register].preferred();
        let imm = slot.imm as u32;
        // Registers that an instruction does not read are zero, so one sum serves every mode.
        let address = || scalar(a).wrapping_add(scalar(b)).wrapping_add(imm);
        let following = pc.wrapping_add(4);
        let op = match slot.kind {
            Kind::Op(op) => op,
            Kind::MoveStack => {
                let new = self.moved_stack(slot);
                self.stack
                    .admit(&self.registers[RegIndex::STACK], &new)
                    .ok()?;
                self.registers[RegIndex::STACK] = new;
                self.pipeline.issue(slot, at);
                return Some(following);
            }
            Kind::Other => return None,
        };
        match op {
            Lqd | Lqx | Lqa | Lqr => {
                let address = address();
                observer.access(self, pc, address, Access::Load);
                let at = self.pipeline.claim_unit(Lqd, slot, pc, at);
                self.pipeline.issue(slot, at);
                self.registers[slot.target] = host.load(self.store.quadword(address));
            }
            Stqd | Stqx | Stqa | Stqr => {
                let address = address();
                observer.access(self, pc, address, Access::Store);
                let at = self.pipeline.claim_unit(Stqd, slot, pc, at);
                self.pipeline.issue(slot, at);
                let bytes = host.store(&self.registers[c]);
                match self.store.plain_quadword(address) {
                    Some(quadword) => *quadword = bytes,
                    None => self.store_afresh(address, bytes),
                }
            }
            Br | Bra => return Some(self.branch(pc, at, Some(imm))),
            Bi => return Some(self.branch(pc, at, Some(scalar(a)))),
            Brsl | Brasl | Bisl => {
                let target = address();
                self.registers[slot.target] = Quad::scalar(wrap_pc(following));
                return Some(self.branch(pc, at, Some(target)));
            }
            Brz | Biz => return Some(self.branch(pc, at, (scalar(c) == 0).then(address))),
            Brnz | Binz => return Some(self.branch(pc, at, (scalar(c) != 0).then(address))),
            Brhz | Bihz => return Some(self.branch(pc, at, (scalar(c) as u16 == 0).then(address))),
            Brhnz | Bihnz => {
                return Some(self.branch(pc, at, (scalar(c) as u16 != 0).then(address)));
            }
            Hbr | Hbra | Hbrr => {
                let target = wrap_pc(address());
                self.pipeline.issue(slot, at);
                self.pipeline.hint(slot.extra, target);
            }
            Nop | Lnop => {
                self.pipeline.claim_unit(Nop, slot, pc, at);
                self.pipeline.issue(slot, at);
            }
            Heq | Heqi | Hgt | Hgti | Hlgt | Hlgti => {
                let (x, y) = (scalar(a), scalar(b) | imm);
                let halts = match op {
                    Heq | Heqi => x == y,
                    Hgt | Hgti => x as i32 > y as i32,
                    _ => x > y,
                };
                if halts {
                    return None;
                }
                self.pipeline.issue(slot, at);
            }
            _ => {
                let mut at = at;
                compute::compute(
                    host,
                    op,
                    slot,
                    &mut self.registers,
                    &mut self.status,
                    #[inline(always)]
                    |op| at = self.pipeline.claim_unit(op, slot, pc, at),
                )?;
                self.pipeline.issue(slot, at);
            }
        }
        Some(following)
    }

    /// Issues the branch at `pc`, which goes to `target` if taken, and gives the next address.
    #[inline(always)]
    pub fn branch(&mut self, pc: u32, at: u64, target: Option<u32>) -> u32 {
        self.pipeline.issue(self.store.slot(pc), at);
        self.pipeline.branch(pc, target.map(wrap_pc));
        target.unwrap_or(pc.wrapping_add(4))
    }

    /// Stores into a quadword that holds code or is new. A growing stack always comes this way.
    #[cold]
    fn store_afresh(&mut self, address: u32, bytes: [u8; 16]) {
        *self.store.quadword_mut(address) = bytes;
        self.stack.note_store(
            &self.registers[RegIndex::STACK],
            address & (LOCAL_STORE_SIZE - 16),
        );
    }

    #[inline(always)]
    fn moved_stack(&self, slot: &Slot) -> Quad {
        let [a, b, _] = slot.sources.map(|source| &self.registers[source]);
        a.zip(b, |x: u32, y| {
            (x ^ slot.extra)
                .wrapping_add(y)
                .wrapping_add_signed(slot.imm)
        })
    }

    /// Why the next instruction, which moves the stack pointer, may not.
    pub fn check_stack(&mut self) -> Result<(), Fault> {
        let new = self.moved_stack(self.slot());
        self.stack
            .admit(&self.registers[RegIndex::STACK], &new)
            .map_err(Fault::from)
    }

    /// The next instruction.
    pub fn slot(&self) -> &Slot {
        self.store.slot(self.pc)
    }

    /// DMA takes the local store's one port in cycle `now`: a load or store due then must wait.
    pub fn yield_port(&mut self, now: Cycles) {
        let first = self.slot();
        let paired = (first.gap == 0).then(|| self.store.slot(self.pc + 4));
        let wants_port = |slot: &Slot| {
            matches!(slot.kind, Kind::Op(op) if op.class() == moc_isa::Class::LoadStore)
                && self.pipeline.earliest(slot) == now.0
        };
        if self.pipeline.earliest(first) == now.0 && wants_port(paired.unwrap_or(first)) {
            self.pipeline
                .stall(now, now + Cycles(1), Bucket::PortConflict);
        }
    }
}
