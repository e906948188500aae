//! Races between an SPU and its own DMA commands, and among those commands.
//!
//! A put is in flight until it ends. A get is in flight until the program can know that it has
//! ended: by reading its tag's status, or through a command that is ordered after it. So a missing
//! wait is found even in a run where the data happened to arrive in time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use moc_isa::LOCAL_STORE_SIZE;

use crate::mfc::command::{Action, Checked, Direction, Order};
use crate::mfc::{EntryId, Mfc};
use crate::spu::Access;
use crate::{Command, LsAddr, Program};

/// How many transfers are remembered. A program that never waits would fill any list.
const REMEMBERED: usize = 256;

/// How many loads before and after a suspect one can excuse it.
const NEARBY_LOADS: usize = 8;
/// A get shorter than this may be a variable among others that are read at about the same time.
/// Only a walk up to it excuses a load from it.
const SHORTEST_BUFFER: u32 = 64;

/// A command, or an element of a list, and the instruction that issued it.
#[derive(Clone, Copy)]
struct Issued {
    command: Command,
    action: Action,
    pc: LsAddr,
}

struct Flight {
    issued: Issued,
    /// `None` once it has ended.
    entry: Option<EntryId>,
    /// Whether a later command is ordered after it.
    followed: bool,
}

enum Rival {
    Access(Access, LsAddr, LsAddr),
    Command(Issued, &'static str),
}

/// A transfer, and what disturbed it.
pub struct Race {
    victim: Issued,
    rival: Rival,
}

/// A load from the first or last quadword of a get. Code that copies unaligned data reads one
/// quadword too many, so this is no race if the quadword just outside is read at about that time.
struct Suspect {
    race: Race,
    pc: LsAddr,
    excuse: u64,
    /// The number of the load by which the excuse must have come.
    deadline: usize,
}

/// The transfers of one SPE that are in flight, and the races found.
#[derive(Default)]
pub struct Hazards {
    flights: Vec<Flight>,
    lists: BTreeMap<EntryId, Issued>,
    races: Vec<Race>,
    suspects: Vec<Suspect>,
    loads: usize,
    /// The quadwords of the latest loads.
    recent: [u64; NEARBY_LOADS],
    /// The pairs of instructions whose race has been reported.
    reported: BTreeSet<(LsAddr, LsAddr)>,
}

impl Issued {
    fn gets(&self) -> bool {
        self.action.direction() == Some(Direction::Get)
    }

    fn local(&self) -> Range<u64> {
        let size = if self.action == Action::Zero {
            0
        } else {
            self.command.size
        };
        self.command.local.0.into()..u64::from(self.command.local.0) + u64::from(size)
    }

    /// A signal register is meant to be written by anyone at any time.
    fn effective(&self) -> Range<u64> {
        let size = if self.action == Action::Signal {
            0
        } else {
            self.command.size
        };
        self.command.effective.0..self.command.effective.0 + u64::from(size)
    }

    fn describe(&self, program: &Program) -> String {
        format!("({}) issued at {}", self.command, program.describe(self.pc))
    }
}

fn overlap(a: Range<u64>, b: Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Hazards {
    pub fn enqueued(&mut self, id: EntryId, checked: Checked, pc: u32, mfc: &Mfc) {
        let Checked {
            command,
            action,
            order,
        } = checked;
        for flight in &mut self.flights {
            flight.followed |= order == Order::Total
                || order != Order::Unordered && flight.issued.command.tag == command.tag;
        }
        self.flights
            .retain(|flight| flight.entry.is_some() || !flight.followed);
        let issued = Issued {
            command,
            action,
            pc: LsAddr(pc),
        };
        match action {
            Action::List(_) => _ = self.lists.insert(id, issued),
            _ => self.begin(id, issued, mfc),
        }
    }

    pub fn element(&mut self, id: EntryId, command: Command, mfc: &Mfc) {
        if let Some(&list) = self.lists.get(&id) {
            self.begin(id, Issued { command, ..list }, mfc);
        }
    }

    fn begin(&mut self, id: EntryId, new: Issued, mfc: &Mfc) {
        let earlier = mfc.predecessors(id) | id.bit();
        let is_ordered =
            |other: EntryId| earlier & other.bit() != 0 || mfc.predecessors(other) & id.bit() != 0;
        let race = self.flights.iter().find_map(|flight| {
            let old = flight.issued;
            let place = if (old.gets() || new.gets()) && overlap(old.local(), new.local()) {
                "the local store"
            } else if !(old.gets() && new.gets()) && overlap(old.effective(), new.effective()) {
                "their effective addresses"
            } else {
                return None;
            };
            (!flight.entry.is_some_and(is_ordered)).then_some(Race {
                victim: old,
                rival: Rival::Command(new, place),
            })
        });
        if let Some(race) = race {
            self.report(new.pc, race);
        }
        if self.flights.len() == REMEMBERED {
            self.flights.remove(0);
        }
        let followed = self
            .flights
            .iter()
            .filter_map(|flight| flight.entry)
            .any(|other| mfc.predecessors(other) & id.bit() != 0);
        self.flights.push(Flight {
            issued: new,
            entry: Some(id),
            followed,
        });
    }

    /// A list has told the program that its elements so far have been moved.
    pub fn stalled(&mut self, id: EntryId) {
        self.flights.retain(|flight| flight.entry != Some(id));
    }

    pub fn ended(&mut self, id: EntryId) {
        self.lists.remove(&id);
        self.flights.retain_mut(|flight| {
            let has_ended = flight.entry.take_if(|entry| *entry == id).is_some();
            !has_ended || flight.issued.gets() && !flight.followed
        });
    }

    /// The program has learnt that these tags are idle.
    pub fn awaited(&mut self, tags: u32) {
        self.flights
            .retain(|flight| flight.entry.is_some() || tags >> flight.issued.command.tag & 1 == 0);
    }

    /// The low bits of an address, which the SPU ignores, tell which scalar is meant. But a store
    /// rewrites its whole quadword, and so can undo a get beside that scalar.
    #[inline(always)]
    pub fn access(&mut self, pc: u32, address: u32, access: Access) {
        let address = address % LOCAL_STORE_SIZE;
        let (byte, quadword) = (u64::from(address), u64::from(address & !15));
        let victim = self
            .flights
            .iter()
            .map(|flight| &flight.issued)
            .find(|issued| match (issued.gets(), access) {
                (true, Access::Store) => overlap(issued.local(), quadword..quadword + 16),
                (false, Access::Load) => false,
                _ => issued.local().contains(&byte),
            });
        if let Some(&victim) = victim {
            self.accuse(victim, access, LsAddr(address), LsAddr(pc));
        }
        if access == Access::Load {
            self.loads += 1;
            self.recent[self.loads % NEARBY_LOADS] = quadword;
            if !self.suspects.is_empty() {
                self.suspects.retain(|suspect| suspect.excuse != quadword);
                self.convict(self.loads);
            }
        }
    }

    #[cold]
    fn accuse(&mut self, victim: Issued, access: Access, address: LsAddr, pc: LsAddr) {
        let race = Race {
            victim,
            rival: Rival::Access(access, address, pc),
        };
        let (quadword, buffer) = (u64::from(address.0 & !15), victim.local());
        let outside = [quadword.wrapping_sub(16), quadword + 16]
            .into_iter()
            .find(|beside| !buffer.contains(beside));
        let has_walked_here = quadword == buffer.start
            && [16, 32]
                .iter()
                .all(|&back| self.recent.contains(&quadword.wrapping_sub(back)));
        match outside.filter(|_| access == Access::Load && victim.command.size >= SHORTEST_BUFFER) {
            None if access == Access::Load && has_walked_here => {}
            None => self.report(pc, race),
            Some(excuse) if self.recent.contains(&excuse) => {}
            Some(excuse) => self.suspects.push(Suspect {
                race,
                pc,
                excuse,
                deadline: self.loads + NEARBY_LOADS,
            }),
        }
    }

    /// Reports the suspects that have had no excuse by the time of load number `load`.
    fn convict(&mut self, load: usize) {
        let overdue = self
            .suspects
            .partition_point(|suspect| suspect.deadline < load);
        for Suspect { race, pc, .. } in self.suspects.drain(..overdue).collect::<Vec<_>>() {
            self.report(pc, race);
        }
    }

    #[cold]
    fn report(&mut self, pc: LsAddr, race: Race) {
        if self.reported.insert((pc, race.victim.pc)) {
            self.races.push(race);
        }
    }

    pub fn take_races(&mut self, is_running: bool) -> Vec<Race> {
        if !is_running {
            self.convict(usize::MAX);
        }
        std::mem::take(&mut self.races)
    }
}

impl Race {
    pub fn describe(&self, program: &Program) -> String {
        let victim = self.victim.describe(program);
        match self.rival {
            Rival::Access(access, address, pc) => {
                let verb = if access == Access::Load {
                    "reads"
                } else {
                    "writes"
                };
                let place = program.describe(pc);
                format!("{place} {verb} address {address} without waiting for the DMA {victim}")
            }
            Rival::Command(rival, place) => {
                let rival = rival.describe(program);
                format!(
                    "the DMA {rival} and the DMA {victim} overlap in {place}, with no fence or wait between them"
                )
            }
        }
    }
}
