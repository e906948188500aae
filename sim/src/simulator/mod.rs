//! The whole machine, and what the PPU can do to it in no time.

mod atomic;
mod contexts;
mod dues;
mod packets;
mod ppu;
mod schedule;
mod trace;

use std::collections::VecDeque;
use std::ops::Range;

use moc_isa::{Channel, Reg};

pub use self::atomic::{AtomicRequest, HeldLine};
use self::dues::Dues;
use self::packets::Packet;
use crate::agenda::Agenda;
use crate::bus::Bus;
use crate::chaos::Chaos;
use crate::memory::Memory;
use crate::mfc::EntryId;
use crate::observe::BusMeter;
use crate::spe::{EventKinds, Spe};
use crate::spu::quad::Quad;
use crate::spu::registers::RegIndex;
use crate::{
    Cycles, EffAddr, Engine, Fault, Finding, LsAddr, MachineSpec, Program, Signal, SignalMode,
    SpeId, State, Stats,
};

/// How to simulate. Only the seed changes what the machine does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Delays and reorders DMA as the hardware may, the same way for the same seed.
    pub seed: Option<u64>,
    /// Counts cycles by function.
    pub profile: bool,
    /// Looks for races with DMA, and for stack overflow.
    pub check: bool,
    /// Records what happens when, for [`Simulator::take_observations`].
    pub trace: bool,
}

/// Why [`Simulator::run_until`] has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wake {
    /// An SPE has executed `stop`. Its program counter is after that instruction.
    Stopped {
        /// The SPE.
        spe: SpeId,
        /// The instruction's code.
        code: u16,
    },
    /// An SPE has done something illegal.
    Fault {
        /// The SPE.
        spe: SpeId,
        /// What it did.
        fault: Fault,
    },
    /// An SPE has written one of its outbound mailboxes.
    Mailbox(SpeId),
    /// An SPE has written main storage that is watched.
    Written,
    /// A command in an SPE's proxy queue has ended.
    ProxyDone(SpeId),
    /// Nothing will happen unless the PPU acts.
    Idle,
    /// The limit has been reached.
    Time,
}

/// Something that is going to happen to an SPE or to main storage.
pub enum Event {
    /// A packet takes its data from here.
    Read(Box<Packet>),
    /// A packet's data arrives here.
    Write(Box<Packet>),
    /// A packet of this SPE's command has arrived, wherever it was going.
    Landed(EntryId),
    AtomicStart(Box<AtomicRequest>),
    AtomicFinish(Box<AtomicRequest>),
    ReservationLost,
    /// The decrementer expires.
    Alarm,
    /// The PPU gets to know of something.
    Report(Box<Wake>),
}

/// A simulated Cell. Time passes only in the methods marked *timed*.
pub struct Simulator {
    spec: MachineSpec,
    engine: Engine,
    now: Cycles,
    /// The time at which the PPU next acts, unless it is woken sooner.
    limit: Cycles,
    spes: Vec<Spe>,
    /// A copy of each SPE's [`Spe::due`].
    dues: Dues,
    /// Whether any atomic command has been carried out. Until then no SPE holds a line.
    has_atomics: bool,
    bus: Bus<Box<Packet>>,
    bus_meter: Option<BusMeter>,
    memory: Memory,
    memory_agenda: Agenda<Event>,
    watched: Vec<Range<EffAddr>>,
    /// What the PPU has not yet been told.
    wakes: VecDeque<Wake>,
    /// When the last of the PPU's posted stores lands.
    posted_until: Cycles,
    chaos: Chaos,
}

impl Simulator {
    /// A machine whose SPEs are all stopped.
    pub fn new(spec: &MachineSpec, options: Options) -> Simulator {
        Simulator::with_engine(spec, options, Engine::default())
    }

    /// The same, simulated in a chosen way.
    pub fn with_engine(spec: &MachineSpec, options: Options, engine: Engine) -> Simulator {
        let mut chaos = Chaos::new(options.seed);
        let numbers = 0..spec.spes as usize;
        Simulator {
            spec: spec.clone(),
            engine,
            now: Cycles(0),
            limit: Cycles(0),
            dues: Dues::new(numbers.len()),
            has_atomics: false,
            spes: numbers
                .map(|number| Spe::new(SpeId(number), spec, options, engine, chaos.fork()))
                .collect(),
            bus: Bus::new(spec),
            bus_meter: options.trace.then(BusMeter::default),
            memory: Memory::new(spec),
            memory_agenda: Agenda::default(),
            watched: Vec::new(),
            wakes: VecDeque::new(),
            posted_until: Cycles(0),
            chaos,
        }
    }

    /// The PPU's time.
    pub fn now(&self) -> Cycles {
        self.now
    }

    fn handle(&mut self, id: SpeId, event: Event) {
        let spe = &mut self.spes[id.0];
        match event {
            Event::Read(_) | Event::Write(_) => self.handle_packet(event),
            Event::Landed(entry) => spe.mfc.landed(entry, self.now),
            Event::AtomicStart(request) => self.start_atomic(id, request),
            Event::AtomicFinish(request) => self.finish_atomic(id, &request),
            Event::ReservationLost => spe.events.raise(EventKinds::RESERVATION_LOST),
            Event::Alarm => spe.events.catch_up(self.now),
            Event::Report(wake) => self.report(*wake),
        }
    }

    /// To be called after anything has been done to an SPE.
    fn refresh(&mut self, id: SpeId) {
        let spe = &mut self.spes[id.0];
        spe.rouse(self.now, &self.spec);
        self.dues.set(id, spe.due());
    }

    /// Puts `event` on the agenda of an SPE, or of main storage.
    fn schedule(&mut self, unit: Option<SpeId>, at: Cycles, event: Event) {
        match unit {
            Some(id) => {
                self.spes[id.0].agenda.schedule(at, event);
                self.dues.set(id, self.dues.get(id).min(at));
            }
            None => self.memory_agenda.schedule(at, event),
        }
    }

    fn report(&mut self, wake: Wake) {
        if !self.wakes.contains(&wake) {
            self.wakes.push_back(wake);
        }
    }

    fn fault(&mut self, id: SpeId, fault: Fault) {
        self.spes[id.0].fault(fault, self.now);
        self.refresh(id);
    }

    /// Copies a program into a stopped SPE's local store.
    pub fn load(&mut self, spe: SpeId, program: &Program) {
        self.spes[spe.0].load(program);
    }

    /// Makes a loaded program fault when its stack overflows, as [`Options::check`] does.
    pub fn guard_stack(&mut self, spe: SpeId) {
        self.spes[spe.0].guard_stack();
    }

    /// Starts or restarts a stopped SPE.
    pub fn start(&mut self, spe: SpeId, pc: LsAddr) {
        self.spes[spe.0].start(pc, self.now);
        self.refresh(spe);
    }

    /// Stops an SPE between two instructions, as its run control does, and gives what it was doing.
    pub fn pause(&mut self, spe: SpeId) -> State {
        let state = self.spes[spe.0].pause(self.now);
        self.refresh(spe);
        state
    }

    /// Whether an SPE's outbound interrupt mailbox is full.
    pub fn has_interrupt_mail(&self, spe: SpeId) -> bool {
        self.spes[spe.0].count(Channel::WriteInterruptMailbox, &self.spec) == 0
    }

    /// What an SPE is doing.
    pub fn state(&self, spe: SpeId) -> State {
        self.spes[spe.0].state
    }

    /// The address of an SPE's next instruction, or of the one that faulted.
    pub fn pc(&self, spe: SpeId) -> LsAddr {
        LsAddr(self.spes[spe.0].spu.pc)
    }

    /// A register's contents.
    pub fn register(&self, spe: SpeId, register: Reg) -> u128 {
        self.spes[spe.0].spu.registers[RegIndex::of(register)].bits()
    }

    /// Sets a register of a stopped SPE.
    pub fn set_register(&mut self, spe: SpeId, register: Reg, value: u128) {
        self.spes[spe.0].spu.registers[RegIndex::of(register)] = Quad::from_bits(value);
    }

    /// Sets what writes to a signal register do.
    pub fn set_signal_mode(&mut self, spe: SpeId, signal: Signal, mode: SignalMode) {
        self.spes[spe.0].channels.signal_modes[signal as usize] = mode;
    }

    /// The contents of a local store.
    pub fn local_store(&self, spe: SpeId) -> &[u8] {
        self.spes[spe.0].spu.store.bytes()
    }

    /// A hash of a stopped SPE's registers and local store, by which two runs can be compared.
    pub fn digest(&self, spe: SpeId) -> u64 {
        self.spes[spe.0].spu.digest()
    }

    /// Writes the local store of a stopped SPE, in no time.
    pub fn patch_local_store(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        self.spes[spe.0].spu.store.write(address, bytes);
    }

    /// What has been counted so far.
    pub fn stats(&mut self) -> Stats {
        let spes = self
            .spes
            .iter_mut()
            .map(|spe| spe.stats(self.now))
            .collect();
        Stats {
            spes,
            bus: self.bus.stats(self.now, &self.spec),
        }
    }

    /// What [`Options::check`] has found since this was last called.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (number, spe) in self.spes.iter_mut().enumerate() {
            let is_running = spe.state == State::Running;
            let races = spe
                .hazards()
                .map(|hazards| hazards.take_races(is_running))
                .unwrap_or_default();
            findings.extend(races.iter().map(|race| Finding {
                spe: SpeId(number),
                text: race.describe(&spe.program),
            }));
        }
        findings
    }
}
