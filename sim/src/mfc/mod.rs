//! An SPE's DMA engine: its two queues, and the order among their commands.
//!
//! The MFC serves the commands that are free to go in turn, a packet at a time, so a short command
//! overtakes a long one. What happens to a packet after that is the bus's business.

pub mod command;
pub mod entry;

use self::command::{Action, Checked, Command, Direction, Order};
use self::entry::{Entry, Queue, Span, Stall};
use crate::chaos::Chaos;
use crate::memory::Memory;
use crate::spu::store::LocalStore;
use crate::stats::DmaStats;
use crate::{Cycles, Fault, MachineSpec};

/// The longest that a seed holds a command back.
const LONGEST_DELAY: u32 = 4000;

/// An entry's place in its MFC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryId(u8);

/// One step of the MFC's work.
pub enum Step {
    /// A packet is ready for the bus.
    Packet {
        id: EntryId,
        action: Action,
        span: Span,
    },
    /// A list has come to a new element.
    Element(EntryId, Command),
    /// A list has stalled.
    Stalled { id: EntryId, tag_bit: u32 },
    /// A command has ended.
    Ended(EntryId, Entry),
}

/// An MFC.
pub struct Mfc {
    entries: Vec<Option<Entry>>,
    /// The entry that was served last.
    turn: usize,
    free_packets: u32,
    /// The earliest time for the next packet.
    next_packet: Cycles,
    /// When [`Mfc::step`] next has something to do.
    due: Cycles,
    chaos: Chaos,
    pub stats: DmaStats,
    /// How many packets have landed.
    pub landed: u64,
}

impl Mfc {
    pub fn new(spec: &MachineSpec, chaos: Chaos) -> Mfc {
        Mfc {
            entries: Vec::new(),
            turn: 0,
            free_packets: spec.packets_in_flight,
            next_packet: Cycles(0),
            due: Cycles::NEVER,
            chaos,
            stats: DmaStats::default(),
            landed: 0,
        }
    }

    /// Drops every command. No packet may be on its way.
    pub fn clear(&mut self, spec: &MachineSpec) {
        self.entries.clear();
        (self.turn, self.free_packets, self.due) = (0, spec.packets_in_flight, Cycles::NEVER);
    }

    pub fn due(&self) -> Cycles {
        self.due
    }

    fn queued(&self, queue: Queue) -> impl Iterator<Item = (usize, &Entry)> {
        let entries = self.entries.iter().enumerate();
        entries.filter_map(move |(index, entry)| {
            Some((index, entry.as_ref().filter(|entry| entry.queue == queue)?))
        })
    }

    /// How many commands are in its two queues.
    pub fn held(&self) -> u32 {
        self.entries.iter().flatten().count() as u32
    }

    /// How many more commands `queue` can take.
    pub fn room(&self, queue: Queue, spec: &MachineSpec) -> u32 {
        let depth = match queue {
            Queue::Spu => spec.queue_depth,
            Queue::Proxy => spec.proxy_queue_depth,
        };
        depth - self.queued(queue).count() as u32
    }

    /// A bit for each tag that has no command in `queue`.
    pub fn idle_tags(&self, queue: Queue) -> u32 {
        !self
            .queued(queue)
            .fold(0, |tags, (_, entry)| tags | entry.tag_bit())
    }

    /// Adds a command to a queue that has room.
    pub fn enqueue(
        &mut self,
        checked: Checked,
        queue: Queue,
        now: Cycles,
        spec: &MachineSpec,
    ) -> EntryId {
        let ready = now + spec.issue_latency + self.chaos.delay(LONGEST_DELAY);
        let mut new = Entry::new(checked, queue, now, ready);
        for (index, old) in self.queued(queue) {
            let same_tag = old.tag_bit() == new.tag_bit();
            new.waits_for |= match (old.checked.order, checked.order) {
                (Order::Total, _) | (_, Order::Total) => 1 << index,
                (_, Order::Fence | Order::Barrier) if same_tag => 1 << index,
                (Order::Barrier, _) if same_tag => old.waits_for,
                _ => 0,
            };
        }
        let index = self
            .entries
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() - 1
            });
        self.entries[index] = Some(new);
        self.reschedule(now);
        EntryId(index as u8)
    }

    /// Lets the stalled lists of a tag go on.
    pub fn acknowledge_stall(&mut self, tag_bit: u32, now: Cycles) {
        for entry in self.entries.iter_mut().flatten() {
            if entry.tag_bit() == tag_bit && entry.stall == Stall::Stalled {
                entry.stall = Stall::No;
            }
        }
        self.reschedule(now);
    }

    /// Takes note that a packet has landed.
    pub fn landed(&mut self, id: EntryId, now: Cycles) {
        if let Some(entry) = &mut self.entries[usize::from(id.0)] {
            entry.packets_in_flight -= 1;
        }
        self.free_packets += 1;
        self.landed += 1;
        self.reschedule(now);
    }

    /// When `entry` can take its next step.
    fn due_for(&self, entry: &Entry) -> Cycles {
        if entry.is_waiting() || entry.has_packets() && self.free_packets == 0 {
            Cycles::NEVER
        } else if entry.has_packets() {
            entry.ready.max(self.next_packet)
        } else {
            entry.ready
        }
    }

    fn reschedule(&mut self, now: Cycles) {
        let times = self
            .entries
            .iter()
            .flatten()
            .map(|entry| self.due_for(entry));
        self.due = times.min().unwrap_or(Cycles::NEVER).max(now);
    }

    /// Does the next thing that is due.
    pub fn step(
        &mut self,
        now: Cycles,
        spec: &MachineSpec,
        store: &LocalStore,
        memory: &Memory,
    ) -> Result<Option<Step>, Fault> {
        let in_turn = (self.turn + 1..self.entries.len()).chain(0..=self.turn);
        let mut entries = in_turn.filter_map(|index| Some((index, self.entries[index].as_ref()?)));
        let Some((index, _)) = entries.find(|(_, entry)| self.due_for(entry) <= now) else {
            return Ok(None);
        };
        let step = self.advance(index, now, spec, store, memory);
        self.reschedule(now);
        step
    }

    fn advance(
        &mut self,
        index: usize,
        now: Cycles,
        spec: &MachineSpec,
        store: &LocalStore,
        memory: &Memory,
    ) -> Result<Option<Step>, Fault> {
        let Some(entry) = &mut self.entries[index] else {
            return Ok(None);
        };
        let (id, action) = (EntryId(index as u8), entry.checked.action);
        let step = match action {
            _ if entry.has_packets() => {
                self.turn = index;
                self.free_packets -= 1;
                self.next_packet = now + spec.command_interval;
                entry.packets_in_flight += 1;
                Step::Packet {
                    id,
                    action,
                    span: entry.take_packet(self.chaos.flip()),
                }
            }
            _ if entry.stall == Stall::Coming => {
                entry.stall = Stall::Stalled;
                Step::Stalled {
                    id,
                    tag_bit: entry.tag_bit(),
                }
            }
            Action::List(direction) if entry.has_elements() => {
                entry.ready = now + spec.list_element_latency;
                let element = entry.fetch_element(direction, store, memory);
                // An illegal element stops its list for good.
                Step::Element(id, element.inspect_err(|_| entry.ready = Cycles::NEVER)?)
            }
            _ => {
                let ended = *entry;
                self.retire(index, &ended, now);
                Step::Ended(id, ended)
            }
        };
        Ok(Some(step))
    }

    fn retire(&mut self, index: usize, ended: &Entry, now: Cycles) {
        self.entries[index] = None;
        for other in self.entries.iter_mut().flatten() {
            other.waits_for &= !(1 << index);
        }
        let counts = match (ended.checked.action, ended.checked.action.direction()) {
            (Action::Signal, _) => &mut self.stats.signal,
            (_, Some(Direction::Get)) => &mut self.stats.get,
            (_, Some(Direction::Put)) => &mut self.stats.put,
            (_, None) => return,
        };
        counts.record(ended.bytes, now - ended.enqueued);
    }

    /// The entries that `id` waits for, directly or through others, a bit for each.
    pub fn predecessors(&self, id: EntryId) -> u64 {
        let mut found = id.bit();
        loop {
            let entries = self
                .entries
                .iter()
                .enumerate()
                .filter(|(index, _)| found >> index & 1 == 1);
            let more = entries
                .filter_map(|(_, entry)| entry.as_ref())
                .fold(found, |all, entry| all | entry.waits_for);
            if more == found {
                return found & !id.bit();
            }
            found = more;
        }
    }
}

impl EntryId {
    pub fn number(self) -> u8 {
        self.0
    }

    pub fn bit(self) -> u64 {
        1 << self.0
    }
}
