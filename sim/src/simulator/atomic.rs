//! Atomic commands and reservations.
//!
//! Each MFC holds the last line that it used for one. A command on a line that it holds well enough
//! is quick; any other goes over the bus. Each takes effect in one instant, when it finishes.
//!
//! The stores of a PPU program that runs beside the simulator cannot be seen, but their effect can:
//! a reservation in its memory is lost when the line no longer holds what `getllar` has read.

use std::ops::Range;

use super::{Event, Simulator, Wake};
use crate::memory::{LINE, Place};
use crate::mfc::command::{Atomic, Direction};
use crate::{Command, Cycles, EffAddr, SpeId, Unmapped};

/// The longest that a seed holds an atomic command back.
const LONGEST_DELAY: u32 = 600;

const PUT_SUCCEEDED: u32 = 0;
const PUT_FAILED: u32 = 1;
const UNCONDITIONAL_PUT_DONE: u32 = 2;
const GET_DONE: u32 = 4;

/// An atomic command under way.
pub struct AtomicRequest {
    pub atomic: Atomic,
    pub command: Command,
    pub issued: Cycles,
}

/// The line in an MFC's atomic unit.
#[derive(Clone, Copy)]
pub struct HeldLine {
    address: EffAddr,
    reserved: bool,
}

impl HeldLine {
    /// Its address, if it is reserved.
    pub fn reservation(self) -> Option<EffAddr> {
        self.reserved.then_some(self.address)
    }
}

impl Simulator {
    fn held(&self, spe: SpeId, address: EffAddr) -> Option<HeldLine> {
        self.spes[spe.0].line.filter(|line| line.address == address)
    }

    pub(super) fn start_atomic(&mut self, id: SpeId, request: Box<AtomicRequest>) {
        let address = request.command.effective;
        let held = self.held(id, address);
        let sharer = (0..self.spes.len())
            .map(SpeId)
            .find(|&other| other != id && self.held(other, address).is_some());
        let needs_bus = match request.atomic {
            Atomic::GetAndReserve => held.is_none(),
            Atomic::PutConditional => held.is_some_and(|line| line.reserved) && sharer.is_some(),
            Atomic::PutUnconditional => held.is_none() || sharer.is_some(),
        };
        let mut finish = self.now + self.spec.atomic_hit_latency;
        if needs_bus {
            finish = self
                .bus
                .command(self.now + self.spec.unroll_latency, &self.spec);
        }
        if needs_bus && request.atomic == Atomic::GetAndReserve {
            if sharer.is_none() {
                finish = self.bus.access_memory(finish, Direction::Get, &self.spec);
            }
            finish +=
                self.bus
                    .flight_time(self.bus.stop(sharer), self.bus.stop(Some(id)), &self.spec);
        }
        finish += self.chaos.delay(LONGEST_DELAY);
        self.schedule(Some(id), finish, Event::AtomicFinish(request));
    }

    pub(super) fn finish_atomic(&mut self, id: SpeId, request: &AtomicRequest) {
        match self.perform(id, request) {
            Ok(status) => {
                let spe = &mut self.spes[id.0];
                spe.channels.atomic_status = Some(status);
                spe.mfc.stats.atomic.record(LINE, self.now - request.issued);
                spe.mfc.stats.failed_conditionals += u64::from(status == PUT_FAILED);
            }
            Err(unmapped) => self.fault(id, self.memory.late_fault(unmapped)),
        }
    }

    fn perform(&mut self, id: SpeId, request: &AtomicRequest) -> Result<u32, Unmapped> {
        let address = request.command.effective;
        let (near, far) = (
            Place::Store(id, request.command.local),
            self.memory.locate(address, LINE)?,
        );
        let (from, to, status) = match request.atomic {
            Atomic::GetAndReserve => (far, near, GET_DONE),
            Atomic::PutUnconditional => (near, far, UNCONDITIONAL_PUT_DONE),
            Atomic::PutConditional if self.held(id, address).is_some_and(|line| line.reserved) => {
                (near, far, PUT_SUCCEEDED)
            }
            Atomic::PutConditional => {
                if let Some(line) = &mut self.spes[id.0].line {
                    line.reserved = false;
                }
                return Ok(PUT_FAILED);
            }
        };
        if let Some(other) = far.spe().filter(|&other| other != id) {
            self.settle(other);
        }
        let mut data = [0; LINE as usize];
        match (from, self.memory.space()) {
            (Place::Main(_), Some(space)) => {
                data = space.read_line(address)?;
                self.spes[id.0].reserved_contents = data;
            }
            _ => self.read_place(from, &mut data)?,
        }
        match (to, self.memory.space()) {
            (Place::Main(_), Some(space)) => {
                let reserved = &self.spes[id.0].reserved_contents;
                let expected = (status == PUT_SUCCEEDED).then_some(reserved);
                let is_written = space.write_line(address, expected, &data)?;
                self.report(Wake::Written);
                self.invalidate(address..address + 1, is_written.then_some(id));
                if !is_written {
                    return Ok(PUT_FAILED);
                }
            }
            _ => self.write_place(to, &data, Some(id))?,
        }
        self.has_atomics = true;
        let line = &mut self.spes[id.0].line;
        // An unconditional put to another line leaves a reservation alone.
        if request.atomic != Atomic::PutUnconditional
            || line.is_none_or(|line| !line.reserved || line.address == address)
        {
            *line = Some(HeldLine {
                address,
                reserved: status == GET_DONE,
            });
        }
        if let Some(other) = far.spe() {
            self.refresh(other);
        }
        Ok(status)
    }

    /// Takes the lines that `written` touches from every SPE but `keeper`.
    pub(super) fn invalidate(&mut self, written: Range<EffAddr>, keeper: Option<SpeId>) {
        if !self.has_atomics {
            return;
        }
        for id in (0..self.spes.len())
            .map(SpeId)
            .filter(|&id| Some(id) != keeper)
        {
            let is_hit = |line: &mut HeldLine| {
                line.address < written.end && written.start < line.address + LINE.into()
            };
            if self.spes[id.0]
                .line
                .take_if(is_hit)
                .is_some_and(|line| line.reserved)
            {
                self.schedule(
                    Some(id),
                    self.now + self.spec.command_latency,
                    Event::ReservationLost,
                );
            }
        }
    }
}
