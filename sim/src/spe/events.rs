//! An SPU's events and interrupts, and its decrementer.
//!
//! An event is an edge: it becomes pending when its condition becomes true, and stays so until it
//! is acknowledged. The decrementer is worked out from the time when it is asked for.

use crate::{Cycles, MachineSpec};

bitflags::bitflags! {
    /// The events, at their places in the event channels.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EventKinds: u32 {
        const TAG_STATUS = 0x1;
        const LIST_STALL = 0x2;
        const QUEUE_ROOM = 0x8;
        const IN_MAILBOX = 0x10;
        const DECREMENTER = 0x20;
        const INTERRUPT_MAILBOX_FREE = 0x40;
        const OUT_MAILBOX_FREE = 0x80;
        const SIGNAL_2 = 0x100;
        const SIGNAL_1 = 0x200;
        const RESERVATION_LOST = 0x400;
        const ATTENTION = 0x800;
        const MULTISOURCE_SYNC = 0x1000;
    }
}

/// The state behind the event channels.
pub struct Events {
    pending: EventKinds,
    mask: EventKinds,
    /// The count of the status channel.
    waiting: bool,
    pub interrupts_enabled: bool,
    /// `SRR0`
    pub return_address: u32,

    tick: u64,
    /// What the decrementer held at `started`.
    decrementer: u32,
    /// `None` while it is stopped.
    started: Option<Cycles>,
    /// When it next passes from 0 to -1.
    expiry: Cycles,
}

impl Events {
    pub fn new(spec: &MachineSpec) -> Events {
        Events {
            pending: EventKinds::empty(),
            mask: EventKinds::empty(),
            waiting: false,
            interrupts_enabled: false,
            return_address: 0,
            tick: spec.timebase_divider.into(),
            decrementer: 0,
            started: Some(Cycles(0)),
            expiry: Cycles::NEVER,
        }
    }

    pub fn raise(&mut self, kinds: EventKinds) {
        self.waiting |= self.mask.intersects(kinds - self.pending);
        self.pending |= kinds;
    }

    /// Whether the status can be read without waiting.
    pub fn are_waiting(&self) -> bool {
        self.waiting
    }

    pub fn interrupt_is_due(&self) -> bool {
        self.interrupts_enabled && self.waiting
    }

    pub fn read_status(&mut self) -> u32 {
        self.waiting = false;
        (self.pending & self.mask).bits()
    }

    pub fn mask(&self) -> u32 {
        self.mask.bits()
    }

    pub fn write_mask(&mut self, mask: u32) {
        self.mask = EventKinds::from_bits_truncate(mask);
        self.waiting |= self.pending.intersects(self.mask);
    }

    pub fn acknowledge(&mut self, kinds: u32, now: Cycles) {
        let kinds = EventKinds::from_bits_truncate(kinds);
        self.pending -= kinds;
        self.waiting |= self.pending.intersects(self.mask);
        if (kinds - self.mask).contains(EventKinds::DECREMENTER) {
            (self.decrementer, self.started, self.expiry) =
                (self.decrementer(now), None, Cycles::NEVER);
        }
    }

    pub fn decrementer(&self, now: Cycles) -> u32 {
        let ticks = self
            .started
            .map_or(0, |started| now.0 / self.tick - started.0 / self.tick);
        self.decrementer.wrapping_sub(ticks as u32)
    }

    pub fn write_decrementer(&mut self, value: u32, now: Cycles) {
        (self.decrementer, self.started) = (value, Some(now));
        self.expiry = Cycles((now.0 / self.tick + u64::from(value) + 1) * self.tick);
    }

    /// Raises the decrementer's event if it has come by `now`.
    pub fn catch_up(&mut self, now: Cycles) {
        while self.expiry <= now {
            self.raise(EventKinds::DECREMENTER);
            self.expiry += Cycles(self.tick << 32);
        }
    }

    /// When the decrementer's event must be raised without being asked for.
    pub fn alarm(&self) -> Option<Cycles> {
        let is_awaited = (self.mask - self.pending).contains(EventKinds::DECREMENTER);
        (is_awaited && self.expiry != Cycles::NEVER).then_some(self.expiry)
    }
}
