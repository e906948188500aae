//! The life of a packet: from an MFC to the command bus, its source, a ring and its destination.

use super::{Event, Simulator, Wake};
use crate::memory::{LINE, Place};
use crate::mfc::command::{Action, Direction};
use crate::mfc::entry::{Queue, Span};
use crate::mfc::{EntryId, Step};
use crate::{Cycles, SpeId, Unmapped};

/// The longest that a seed holds a packet, or a part of one, back.
const LONGEST_DELAY: u32 = 600;

/// Up to a line of data on its way.
#[derive(Clone)]
pub struct Packet {
    /// The command that it belongs to, unless it is a store by the PPU.
    command: Option<(SpeId, EntryId)>,
    /// `None` if it has its data already.
    from: Option<Place>,
    to: Place,
    size: u32,
    /// Which of its quadwords it writes, a bit for each.
    quadwords: u8,
    data: [u8; LINE as usize],
}

impl Packet {
    /// A store of `bytes`, which do not cross a line.
    pub(super) fn store(to: Place, bytes: &[u8]) -> Box<Packet> {
        let mut data = [0; LINE as usize];
        data[..bytes.len()].copy_from_slice(bytes);
        Box::new(Packet {
            command: None,
            from: None,
            to,
            size: bytes.len() as u32,
            quadwords: !0,
            data,
        })
    }
}

impl Simulator {
    pub(super) fn step_mfc(&mut self, id: SpeId) {
        let spe = &mut self.spes[id.0];
        match spe
            .mfc
            .step(self.now, &self.spec, &spe.spu.store, &self.memory)
        {
            Ok(None) => {}
            Ok(Some(Step::Packet {
                id: entry,
                action,
                span,
            })) => {
                if let Err(unmapped) = self.launch(id, entry, action, span) {
                    self.fault(id, self.memory.late_fault(unmapped));
                }
            }
            Ok(Some(Step::Element(entry, element))) => {
                if let Some(hazards) = spe
                    .watcher
                    .as_mut()
                    .and_then(|watcher| watcher.hazards.as_mut())
                {
                    hazards.element(entry, element, &spe.mfc);
                }
            }
            Ok(Some(Step::Stalled { id: entry, tag_bit })) => {
                spe.list_stalled(tag_bit);
                if let Some(hazards) = spe.hazards() {
                    hazards.stalled(entry);
                }
            }
            Ok(Some(Step::Ended(entry, ended))) if ended.queue == Queue::Spu => {
                self.memory.synchronise();
                spe.command_ended(&self.spec);
                if let Some(hazards) = spe.hazards() {
                    hazards.ended(entry);
                }
                self.note_ended(id, entry, &ended);
            }
            Ok(Some(Step::Ended(entry, ended))) => {
                self.memory.synchronise();
                self.note_ended(id, entry, &ended);
                self.report(Wake::ProxyDone(id));
            }
            Err(fault) => self.fault(id, fault),
        }
    }

    /// Sends a packet's command, and arranges for its data to be read.
    fn launch(
        &mut self,
        id: SpeId,
        entry: EntryId,
        action: Action,
        span: Span,
    ) -> Result<(), Unmapped> {
        let direction = action.direction().unwrap_or(Direction::Put);
        let (near, far) = (
            Place::Store(id, span.local),
            self.memory.locate(span.effective, span.size)?,
        );
        let (from, to) = if direction == Direction::Get {
            (far, near)
        } else {
            (near, far)
        };
        let mut ready = self
            .bus
            .command(self.now + self.spec.unroll_latency, &self.spec);
        if far.spe().is_none() {
            ready = self.bus.access_memory(ready, direction, &self.spec);
        }
        ready += self.chaos.delay(LONGEST_DELAY);
        let packet = Packet {
            command: Some((id, entry)),
            from: (action != Action::Zero).then_some(from),
            to,
            size: span.size,
            quadwords: !0,
            data: [0; LINE as usize],
        };
        self.schedule(from.spe(), ready, Event::Read(Box::new(packet)));
        Ok(())
    }

    pub(super) fn handle_packet(&mut self, event: Event) {
        let (command, result) = match event {
            Event::Read(packet) => (packet.command, self.fill(packet)),
            Event::Write(packet) => (packet.command, self.land(&packet)),
            _ => unreachable!("only packets come here"),
        };
        if let (Some((issuer, _)), Err(unmapped)) = (command, result) {
            self.settle(issuer);
            self.fault(issuer, self.memory.late_fault(unmapped));
        }
    }

    fn fill(&mut self, mut packet: Box<Packet>) -> Result<(), Unmapped> {
        let source = match packet.from {
            Some(from) => {
                self.read_place(from, &mut packet.data[..packet.size as usize])?;
                from.spe()
            }
            None => packet.command.map(|(issuer, _)| issuer),
        };
        let (from, to) = (self.bus.stop(source), self.bus.stop(packet.to.spe()));
        self.bus
            .request(self.now, from, to, packet.size, packet, &self.spec);
        Ok(())
    }

    /// Lets the packet that the arbiter has chosen set out.
    pub(super) fn depart(&mut self) {
        let Some((arrival, packet)) = self.bus.grant(&self.spec) else {
            return;
        };
        if let Some(meter) = &mut self.bus_meter {
            meter.carry(self.now, packet.size);
        }
        let command = packet.command;
        let landed = self.deliver(packet, arrival);
        if let Some((issuer, entry)) = command {
            self.schedule(Some(issuer), landed, Event::Landed(entry));
        }
    }

    /// Arranges for a packet to be written from `arrival` on, and gives when all of it has been.
    /// A line of main storage is always written whole.
    pub(super) fn deliver(&mut self, mut packet: Box<Packet>, arrival: Cycles) -> Cycles {
        let unit = packet.to.spe();
        let late = if unit.is_some() && packet.size > 16 {
            self.chaos.late_quadwords()
        } else {
            0
        };
        let mut landed = arrival;
        if late != 0 {
            landed += self.chaos.delay(LONGEST_DELAY);
            packet.quadwords = !late;
            self.schedule(
                unit,
                landed,
                Event::Write(Box::new(Packet {
                    quadwords: late,
                    ..*packet
                })),
            );
        }
        self.schedule(unit, arrival, Event::Write(packet));
        landed
    }

    fn land(&mut self, packet: &Packet) -> Result<(), Unmapped> {
        let data = &packet.data[..packet.size as usize];
        match packet.to {
            Place::Store(spe, start) if packet.quadwords != !0 => {
                let (head, rest) =
                    data.split_at((start.0.wrapping_neg() as usize % 16).min(data.len()));
                let mut address = start;
                for (index, part) in [head]
                    .into_iter()
                    .filter(|head| !head.is_empty())
                    .chain(rest.chunks(16))
                    .enumerate()
                {
                    if packet.quadwords >> (index % 8) & 1 == 1 {
                        self.write_place(Place::Store(spe, address), part, None)?;
                    }
                    address = address + part.len() as u32;
                }
                Ok(())
            }
            to => self.write_place(to, data, None),
        }
    }

    pub(super) fn read_place(&mut self, place: Place, bytes: &mut [u8]) -> Result<(), Unmapped> {
        match place {
            Place::Main(address) => self.memory.read(address, bytes)?,
            Place::Store(spe, address) => {
                self.spes[spe.0].yield_port(self.now);
                self.spes[spe.0].spu.store.read(address, bytes);
            }
            Place::Register(spe, register) => {
                bytes.copy_from_slice(
                    &self.spes[spe.0]
                        .read_register(register)
                        .unwrap_or(0)
                        .to_be_bytes(),
                );
            }
        }
        Ok(())
    }

    /// Writes within one line. Of the SPEs that hold it, only `keeper` still does afterwards.
    pub(super) fn write_place(
        &mut self,
        place: Place,
        bytes: &[u8],
        keeper: Option<SpeId>,
    ) -> Result<(), Unmapped> {
        let address = match place {
            Place::Main(address) => {
                self.memory.write(address, bytes)?;
                let end = address + bytes.len() as u64;
                if self
                    .watched
                    .iter()
                    .any(|watched| watched.start < end && address < watched.end)
                {
                    self.report(Wake::Written);
                }
                address
            }
            Place::Store(spe, address) => {
                self.spes[spe.0].yield_port(self.now);
                self.spes[spe.0].spu.store.write(address, bytes);
                self.local_store_address(spe) + address.0.into()
            }
            Place::Register(spe, register) => {
                let word = bytes
                    .iter()
                    .fold(0, |word, &byte| word << 8 | u32::from(byte));
                self.spes[spe.0].write_register(register, word);
                return Ok(());
            }
        };
        self.invalidate(address..address + bytes.len() as u64, keeper);
        Ok(())
    }
}
