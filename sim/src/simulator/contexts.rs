//! What a PPU program that runs beside the simulator needs of it: its own memory as main storage,
//! local stores that it can map, and contexts that come and go.
//!
//! A context is an SPE here. Those beyond the machine's number share the others' places on the bus.

use std::fs::File;
use std::io;

use super::{Dues, Simulator};
use crate::memory::{Place, Register};
use crate::mfc::entry::Queue;
use crate::spe::{EventKinds, Spe};
use crate::{AddressSpace, Cycles, EffAddr, Options, SpeId, State};

/// An MFC that finishes no packet in so many cycles has only commands that never will end.
const LONGEST_PACKET: Cycles = Cycles(1 << 15);

impl Simulator {
    /// Makes `space` main storage, except for a window of `1 << window_bits` bytes for each SPE, from
    /// `windows` on. A window holds the local store and then the problem state.
    pub fn attach(&mut self, space: Box<dyn AddressSpace>, windows: EffAddr, window_bits: u32) {
        self.memory.attach(space, windows, window_bits);
    }

    /// How many SPEs there are.
    pub fn spe_count(&self) -> usize {
        self.spes.len()
    }

    /// Adds a stopped SPE.
    pub fn add_spe(&mut self, options: Options) {
        let id = SpeId(self.spes.len());
        let spe = Spe::new(id, &self.spec, options, self.engine, self.chaos.fork());
        self.spes.push(spe);
        self.memory.set_spes(self.spes.len());
        self.dues = Dues::new(self.spes.len());
        for (number, spe) in self.spes.iter().enumerate() {
            self.dues.set(SpeId(number), spe.due());
        }
    }

    /// Keeps a local store that has not been used in `file`, from `offset` on. Another process that
    /// maps it may touch it while the SPE is stopped.
    pub fn share_local_store(&mut self, spe: SpeId, file: &File, offset: u64) -> io::Result<()> {
        self.spes[spe.0].spu.store.keep_in(file, offset)
    }

    /// Lets that process touch it at any time, its code included. The SPE then runs more slowly.
    pub fn expose_local_store(&mut self, spe: SpeId) {
        self.settle(spe);
        self.spes[spe.0].is_exposed = true;
    }

    /// Whether anything will happen without the PPU.
    pub fn has_work(&self) -> bool {
        let shared = self.bus.due().min(self.memory_agenda.due());
        !self.wakes.is_empty() || shared.min(self.dues.earliest()) != Cycles::NEVER
    }

    /// Stops an SPE if it is executing instructions, and says whether it was.
    pub fn preempt(&mut self, spe: SpeId) -> bool {
        self.settle(spe);
        self.state(spe) == State::Running && self.pause(spe) == State::Running
    }

    /// Stops an SPE for good, and lets its DMA end. *Timed.*
    pub fn retire(&mut self, spe: SpeId) {
        self.settle(spe);
        self.pause(spe);
        let mut landed = None;
        while self.spes[spe.0].is_busy() && landed != Some(self.spes[spe.0].mfc.landed) {
            landed = Some(self.spes[spe.0].mfc.landed);
            self.spend(LONGEST_PACKET);
        }
        self.wakes.retain(|wake| wake.spe() != Some(spe));
    }

    /// Gives a retired SPE the state of a new one. What it has counted stays.
    pub fn reset(&mut self, spe: SpeId) {
        self.spes[spe.0].reset(&self.spec);
        self.refresh(spe);
    }

    /// The register `SPU_Mbox_Stat`.
    pub fn mailbox_status(&mut self, spe: SpeId) -> u32 {
        (self.spes[spe.0].read_register(Register::MailboxStatus)).unwrap_or_default()
    }

    /// The room in the proxy queue, and a bit for each tag that has no command there.
    pub fn proxy_status(&self, spe: SpeId) -> (u32, u16) {
        let mfc = &self.spes[spe.0].mfc;
        let idle = mfc.idle_tags(Queue::Proxy) as u16;
        (mfc.room(Queue::Proxy, &self.spec), idle)
    }

    /// Waits until the PPU's posted stores have landed. *Timed.*
    pub fn await_stores(&mut self) {
        self.spend(self.posted_until + 1 - self.now);
    }

    /// Shows the PPU what DMA has written, and looks for its stores to the reserved lines whose
    /// loss an SPU has asked to be told of. Says whether any such line is left.
    pub fn synchronise(&mut self) -> bool {
        self.memory.synchronise();
        let mut is_any_left = false;
        for number in 0..self.spes.len() {
            let spe = &self.spes[number];
            let is_awaited = spe.events.mask() & EventKinds::RESERVATION_LOST.bits() != 0;
            if let Some(address) = spe.line.and_then(|line| line.reservation())
                && is_awaited
                && let Ok(Place::Main(_)) = self.memory.locate(address, 0)
                && let Some(space) = self.memory.space()
            {
                match space.read_line(address) == Ok(spe.reserved_contents) {
                    true => is_any_left = true,
                    false => self.invalidate(address..address + 1, None),
                }
            }
        }
        is_any_left
    }
}
