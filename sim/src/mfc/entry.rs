//! A command in a queue, and how it is unrolled into packets.

use super::command::{Action, Checked, Command, Direction};
use crate::memory::{LINE, Memory};
use crate::spu::store::LocalStore;
use crate::{Cycles, EffAddr, Fault, LsAddr};

/// A list element's size has 15 bits. The 16 between it and the stall flag are ignored.
const ELEMENT_SIZE_MASK: u32 = 0x7fff;

/// Whose queue a command is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Spu,
    Proxy,
}

/// Bytes at a local address and at an effective one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub local: LsAddr,
    pub effective: EffAddr,
    pub size: u32,
}

/// How far a list has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    No,
    /// The present element asks for a stall once it has been moved.
    Coming,
    /// The list waits for the SPU's acknowledgement.
    Stalled,
}

/// A queued command.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub checked: Checked,
    pub queue: Queue,
    pub enqueued: Cycles,
    /// The entries that must end before it starts, a bit for each.
    pub waits_for: u64,
    /// The earliest time for its next packet.
    pub ready: Cycles,
    pub packets_in_flight: u32,
    pub stall: Stall,
    /// Bytes so far, of all its elements.
    pub bytes: u32,
    /// What has not yet gone into packets, of the command or of the list's present element.
    rest: Span,
    /// Bytes of the list that have been fetched.
    fetched: u32,
    /// Where the list's next element goes.
    next_local: LsAddr,
}

impl Entry {
    pub fn new(checked: Checked, queue: Queue, enqueued: Cycles, ready: Cycles) -> Entry {
        let Command {
            local,
            effective,
            size,
            ..
        } = checked.command;
        let size = if matches!(checked.action, Action::List(_)) {
            0
        } else {
            size
        };
        Entry {
            checked,
            queue,
            enqueued,
            waits_for: 0,
            ready,
            packets_in_flight: 0,
            stall: Stall::No,
            bytes: size,
            rest: Span {
                local,
                effective,
                size,
            },
            fetched: 0,
            next_local: local,
        }
    }

    pub fn tag_bit(&self) -> u32 {
        1 << self.checked.command.tag
    }

    /// An address at the other end: for a list, near its latest element.
    pub fn far_address(&self) -> EffAddr {
        match self.checked.action {
            Action::List(_) => EffAddr(self.rest.effective.0.saturating_sub(4)),
            _ => self.checked.command.effective,
        }
    }

    pub fn has_packets(&self) -> bool {
        self.rest.size > 0
    }

    pub fn has_elements(&self) -> bool {
        matches!(self.checked.action, Action::List(_)) && self.fetched < self.checked.command.size
    }

    /// Whether it has nothing to do until its packets land, or until its stall is acknowledged.
    pub fn is_waiting(&self) -> bool {
        let is_spent = !self.has_packets() && (self.stall != Stall::No || !self.has_elements());
        self.waits_for != 0
            || self.stall == Stall::Stalled
            || is_spent && self.packets_in_flight > 0
    }

    /// Takes the first packet of what is left, or the last. No packet crosses a line.
    pub fn take_packet(&mut self, last: bool) -> Span {
        let Span {
            local,
            effective,
            size: left,
        } = self.rest;
        let offset = (effective.0 % u64::from(LINE)) as u32;
        if last {
            let size = left.min((offset + left - 1) % LINE + 1);
            self.rest.size -= size;
            let skipped = self.rest.size;
            return Span {
                local: local + skipped,
                effective: effective + skipped.into(),
                size,
            };
        }
        let size = left.min(LINE - offset);
        self.rest = Span {
            local: local + size,
            effective: effective + size.into(),
            size: left - size,
        };
        Span {
            local,
            effective,
            size,
        }
    }

    /// Makes the list's next element the present one, and gives it as a command.
    pub fn fetch_element(
        &mut self,
        direction: Direction,
        store: &LocalStore,
        memory: &Memory,
    ) -> Result<Command, Fault> {
        let list = self.checked.command;
        let mut bytes = [0; 8];
        store.read(LsAddr(list.effective.0 as u32) + self.fetched, &mut bytes);
        self.fetched += 8;
        let element = u64::from_be_bytes(bytes);
        let (size, low) = ((element >> 32) as u32 & ELEMENT_SIZE_MASK, element as u32);
        // Each element starts in a new quadword, at the same offset as its effective address.
        let local = LsAddr(self.next_local.0 & !15 | low & 15);
        let effective = EffAddr(list.effective.0 >> 32 << 32 | u64::from(low));
        let command = Command {
            local,
            effective,
            size,
            ..list
        };
        command
            .check_transfer(direction, memory)
            .map_err(|error| Fault::Dma { command, error })?;
        self.next_local = self.next_local + size.next_multiple_of(16);
        self.rest = Span {
            local,
            effective,
            size,
        };
        self.bytes += size;
        if element >> 63 == 1 && self.has_elements() {
            self.stall = Stall::Coming;
        }
        Ok(command)
    }
}
