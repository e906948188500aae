//! What the PPU does to the SPEs and to main storage, and what that costs it.
//!
//! Its mapping of an SPE is uncached: a load waits for the round trip, and a store is posted and
//! lands later. These accesses take no part in the contention for the bus.

use std::ops::Range;

use moc_isa::LOCAL_STORE_SIZE;

use super::Simulator;
use super::packets::Packet;
use crate::memory::{LINE, Place, Register};
use crate::mfc::command::Action;
use crate::mfc::entry::Queue;
use crate::{Command, Cycles, DmaError, EffAddr, LsAddr, ProxyError, Signal, SpeId, Unmapped};

/// The longest that a seed holds a posted store back.
const LONGEST_DELAY: u32 = 600;
/// The stores that describe a proxy command, before the load that queues it.
const PROXY_PARAMETERS: u64 = 4;

impl Simulator {
    /// Gives main storage and each local store a high word of its own, as a 64-bit process may find
    /// them. To be called before any address is known.
    pub fn scatter_addresses(&mut self) {
        self.memory.scatter();
    }

    /// The effective address of a local store.
    pub fn local_store_address(&self, spe: SpeId) -> EffAddr {
        self.memory.store_address(spe)
    }

    /// The effective address of a signal register.
    pub fn signal_address(&self, spe: SpeId, signal: Signal) -> EffAddr {
        self.memory.signal_address(spe, signal)
    }

    /// A load from an SPE, which arrives after the stores before it.
    fn round_trip<T>(&mut self, spe: SpeId, load: impl FnOnce(&mut Simulator) -> T) -> T {
        let arrival = (self.now + self.spec.mapped_latency).max(self.posted_until + 1);
        self.spend(arrival - self.now);
        let value = load(self);
        self.refresh(spe);
        self.spend(self.spec.mapped_latency.into());
        value
    }

    /// Posts a store that leaves the PPU at `sent`, and gives when it has landed.
    fn post(&mut self, to: Place, bytes: &[u8], sent: Cycles) -> Cycles {
        let arrival = (sent + self.spec.mapped_latency).max(self.posted_until)
            + self.chaos.delay(LONGEST_DELAY);
        self.deliver(Packet::store(to, bytes), arrival)
    }

    fn write_register(&mut self, spe: SpeId, register: Register, value: u32) {
        self.posted_until = self.post(
            Place::Register(spe, register),
            &value.to_be_bytes(),
            self.now,
        );
        self.spend(self.spec.mapped_store_time.into());
    }

    /// Reads a local store through its mapping, a quadword at a time. *Timed.*
    pub fn read_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]) {
        self.round_trip(spe, |this| {
            let start = this.now;
            for piece in pieces(address, bytes.len(), 16) {
                let from = address + piece.start as u32;
                let done = start
                    + this
                        .spec
                        .time_at(this.spec.mapped_read_rate, piece.end as u64);
                this.spes[spe.0].spu.store.read(from, &mut bytes[piece]);
                this.spend(done - this.now);
            }
        });
    }

    /// Writes a local store through its mapping. The quadwords of one call land in any order, but
    /// before anything that the PPU does to an SPE later. *Timed.*
    pub fn write_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        let (mut sent, mut landed) = (self.now, self.posted_until);
        for piece in pieces(address, bytes.len(), LINE) {
            let to = LsAddr((address + piece.start as u32).0 % LOCAL_STORE_SIZE);
            sent = self.now
                + self
                    .spec
                    .time_at(self.spec.mapped_write_rate, piece.end as u64);
            landed = landed.max(self.post(Place::Store(spe, to), &bytes[piece], sent));
        }
        self.posted_until = landed;
        self.spend(sent - self.now + self.spec.mapped_store_time);
    }

    /// Writes a signal register. *Timed.*
    pub fn write_signal(&mut self, spe: SpeId, signal: Signal, value: u32) {
        self.write_register(spe, Register::Signal(signal), value);
    }

    /// Writes the inbound mailbox if it has room, and says whether it had. *Timed.*
    pub fn write_mailbox(&mut self, spe: SpeId, value: u32) -> bool {
        let has_room = self.round_trip(spe, |this| this.spes[spe.0].in_mailbox_room() > 0);
        if has_room {
            self.write_register(spe, Register::InMailbox, value);
        }
        has_room
    }

    /// Empties the outbound mailbox. *Timed.*
    pub fn read_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        self.round_trip(spe, |this| {
            this.spes[spe.0].read_register(Register::OutMailbox)
        })
    }

    /// Empties the outbound interrupt mailbox. *Timed.*
    pub fn read_interrupt_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        self.round_trip(spe, |this| this.spes[spe.0].read_interrupt_mailbox())
    }

    /// Adds a command to an SPE's proxy queue. *Timed.*
    pub fn proxy_enqueue(&mut self, spe: SpeId, command: Command) -> Result<(), ProxyError> {
        let checked = command.check(&self.memory)?;
        if matches!(
            checked.action,
            Action::List(_) | Action::Atomic(_) | Action::QueuedLine
        ) {
            return Err(DmaError::WrongQueue.into());
        }
        self.spend(Cycles(
            PROXY_PARAMETERS * u64::from(self.spec.mapped_store_time),
        ));
        self.round_trip(spe, |this| {
            let mfc = &mut this.spes[spe.0].mfc;
            if mfc.room(Queue::Proxy, &this.spec) == 0 {
                return Err(ProxyError::Full);
            }
            mfc.enqueue(checked, Queue::Proxy, this.now, &this.spec);
            this.spes[spe.0].note_enqueued(this.now);
            Ok(())
        })
    }

    /// A bit for each of the tags 0 to 15 that has no command in the proxy queue. *Timed.*
    pub fn proxy_idle_tags(&mut self, spe: SpeId) -> u16 {
        self.round_trip(spe, |this| {
            this.spes[spe.0].mfc.idle_tags(Queue::Proxy) as u16
        })
    }

    /// Allocates zeroed main storage, aligned to a line and rounded up to one.
    pub fn allocate(&mut self, bytes: u64) -> Option<EffAddr> {
        self.memory.allocate(bytes)
    }

    /// Frees main storage, and says whether `address` was an allocation.
    pub fn free(&mut self, address: EffAddr) -> bool {
        self.memory.free(address)
    }

    /// Reads allocated main storage.
    pub fn read_main(&self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        bytes.copy_from_slice(self.memory.bytes(address, bytes.len())?);
        Ok(())
    }

    /// Writes allocated main storage.
    pub fn write_main(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        self.memory
            .bytes_mut(address, bytes.len())?
            .copy_from_slice(bytes);
        self.invalidate(address..address + bytes.len() as u64, None);
        Ok(())
    }

    /// Makes an SPE's write to this range of main storage wake the PPU.
    pub fn watch(&mut self, address: EffAddr, bytes: u64) {
        self.watched.push(address..address + bytes);
    }
}

/// The offsets of `length` bytes at `address`, cut at each multiple of `unit`.
fn pieces(address: LsAddr, length: usize, unit: u32) -> impl Iterator<Item = Range<usize>> {
    let (skew, unit) = ((address.0 % unit) as usize, unit as usize);
    let starts = (0..length + skew).step_by(unit);
    starts.map(move |start| start.saturating_sub(skew)..length.min(start + unit - skew))
}
