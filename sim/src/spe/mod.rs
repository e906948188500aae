//! One SPE: an SPU, its MFC, and the channels between them.
//!
//! All that an SPU does stays within its SPE. Whatever leaves it, or arrives, is an [`Event`] on an
//! agenda, and the simulator handles those in the order of time.

mod channels;
mod control;
mod events;
mod speculation;

use std::ops::Range;

use moc_isa::{Channel, LOCAL_STORE_SIZE};

pub use self::channels::Channels;
pub use self::events::EventKinds;
use self::events::Events;
use self::speculation::Speculation;
use crate::agenda::Agenda;
use crate::chaos::Chaos;
use crate::memory::Memory;
use crate::mfc::Mfc;
use crate::observe::{Deed, Diary, Hazards, Watcher, Watchpoint};
use crate::simulator::{Event, HeldLine};
use crate::spu::Spu;
use crate::spu::blocks::Blocks;
use crate::stats::{Bucket, SpeStats, StoreStats};
use crate::{Cycles, Engine, Fault, Line, LsAddr, MachineSpec, Options, Program, SpeId, Wake};

/// What an SPE is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has not been started, or has executed `stop`.
    Stopped,
    /// It is executing instructions.
    Running,
    /// It waits for a channel.
    Blocked(Channel),
    /// It has done something illegal.
    Faulted,
}

/// One of an SPE's two signal registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Channel 3.
    One,
    /// Channel 4.
    Two,
}

/// What a write does to a signal that has not been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SignalMode {
    /// It replaces it.
    #[default]
    Overwrite,
    /// It adds its bits.
    Or,
}

/// What an SPE sees of the rest of the machine.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub spec: &'a MachineSpec,
    pub memory: &'a Memory,
}

/// An SPE.
pub struct Spe {
    id: SpeId,
    pub spu: Spu,
    /// `None` if every instruction is interpreted. Such an SPU never speculates.
    blocks: Option<Blocks>,
    speculation: Speculation,
    pub mfc: Mfc,
    pub channels: Channels,
    pub events: Events,
    pub agenda: Agenda<Event>,
    pub line: Option<HeldLine>,
    /// What `getllar` has last read from the memory of a PPU program.
    pub reserved_contents: Line,
    /// Whether a PPU program may touch the local store at any time. It then never speculates.
    pub is_exposed: bool,
    pub watcher: Option<Watcher>,
    pub state: State,
    /// When the channel instruction on which it is blocked was due.
    blocked_since: Cycles,
    pub program: Program,
}

impl Spe {
    pub fn new(
        id: SpeId,
        spec: &MachineSpec,
        options: Options,
        engine: Engine,
        chaos: Chaos,
    ) -> Spe {
        // The check must see each access.
        let thresholds = engine.thresholds().filter(|_| !options.check);
        let spu = Spu::new(spec);
        Spe {
            id,
            watcher: Watcher::new(options, &spu),
            spu,
            blocks: thresholds.map(Blocks::new),
            speculation: Speculation::default(),
            mfc: Mfc::new(spec, chaos),
            channels: Channels::default(),
            events: Events::new(spec),
            agenda: Agenda::default(),
            line: None,
            reserved_contents: [0; _],
            is_exposed: false,
            state: State::Stopped,
            blocked_since: Cycles(0),
            program: Program::default(),
        }
    }

    pub fn load(&mut self, program: &Program) {
        self.spu.store.write(LsAddr(0), program.image());
        let former = std::mem::replace(&mut self.program, program.clone());
        if let Some(watcher) = &mut self.watcher {
            watcher.loaded(&former, program, &self.spu);
            // Blocks are charged by the functions that there were when they ran first.
            self.blocks.iter_mut().for_each(Blocks::clear);
        }
        if self.hazards().is_some() {
            self.guard_stack();
        }
    }

    /// Whether a command is under way, or a report.
    pub fn is_busy(&self) -> bool {
        self.mfc.held() > 0 || self.agenda.any(|event| !matches!(event, Event::Alarm))
    }

    /// Forgets all but what has been counted.
    pub fn reset(&mut self, spec: &MachineSpec) {
        self.spu.store.clear();
        self.spu.reset();
        self.mfc.clear(spec);
        (self.channels, self.events) = (Channels::default(), Events::new(spec));
        (self.agenda, self.line) = (Agenda::default(), None);
        (self.state, self.is_exposed) = (State::Stopped, false);
        self.hazards()
            .into_iter()
            .for_each(|it| *it = Hazards::default());
    }

    pub fn diary(&mut self) -> Option<&mut Diary> {
        self.watcher.as_mut()?.diary.as_mut()
    }

    pub fn watch_calls(&mut self, watchpoints: Vec<Watchpoint>, library: &[Range<LsAddr>]) {
        if let Some(watcher) = &mut self.watcher {
            watcher.watch_calls(watchpoints, library);
            // Blocks end at the branches that were watched when they were recorded.
            self.blocks.iter_mut().for_each(Blocks::clear);
        }
    }

    pub fn note_enqueued(&mut self, now: Cycles) {
        if let Some(diary) = self.watcher.as_mut().and_then(|it| it.diary.as_mut()) {
            diary.deeds.push((now, Deed::Enqueued(self.mfc.held())));
        }
    }

    pub fn guard_stack(&mut self) {
        self.spu.stack.guard(self.program.end());
    }

    pub fn start(&mut self, pc: LsAddr, now: Cycles) {
        self.forget_exposed_code();
        self.spu.pc = crate::spu::wrap_pc(pc.0);
        let stopped_at = self.spu.pipeline.frontier();
        self.spu.pipeline.stall(Cycles(0), now, Bucket::Stopped);
        self.spu.pipeline.forget_hint();
        self.state = State::Running;
        self.speculation.last_control = now;
        if let Some(watcher) = &mut self.watcher {
            watcher.started(&self.spu, self.spu.pipeline.frontier() - stopped_at);
        }
    }

    pub fn pause(&mut self, now: Cycles) -> State {
        let state = self.state;
        if let State::Running | State::Blocked(_) = state {
            self.charge_wait(now);
            self.state = State::Stopped;
        }
        state
    }

    /// When its MFC or its agenda next has something to do.
    pub fn next_event(&self) -> Cycles {
        self.agenda.due().min(self.mfc.due())
    }

    /// When anything in it next does.
    pub fn due(&self) -> Cycles {
        match self.state {
            State::Running => self.next_event().min(self.spu.due()),
            _ => self.next_event(),
        }
    }

    /// The time up to which its SPU has run.
    pub fn reached(&self) -> Cycles {
        self.blocked_since.max(self.spu.pipeline.frontier())
    }

    /// Runs the SPU up to `horizon` or to the SPE's own next event. No other event may come first.
    pub fn run(&mut self, horizon: Cycles, around: Surroundings) {
        while self.state == State::Running {
            self.take_interrupt();
            let horizon = horizon.min(self.next_event());
            let Some(at) = self.run_alone(horizon) else {
                return;
            };
            if let Err(fault) = self.control(at, around) {
                self.fault(fault, at);
            }
        }
    }

    /// See [`Spu::run`].
    fn run_alone(&mut self, horizon: Cycles) -> Option<Cycles> {
        let (spu, last_control) = (&mut self.spu, self.speculation.last_control);
        let unfinished = match (&mut self.blocks, &mut self.watcher) {
            (None, None) => spu.run(horizon, &mut ()),
            (None, Some(watcher)) => spu.run(horizon, watcher),
            (Some(blocks), None) => blocks.run(spu, last_control, horizon, &mut ()),
            (Some(blocks), Some(watcher)) => blocks.run(spu, last_control, horizon, watcher),
        };
        unfinished.inspect(|&at| self.speculation.last_control = at)
    }

    pub fn fault(&mut self, fault: Fault, at: Cycles) {
        if std::mem::replace(&mut self.state, State::Faulted) != State::Faulted {
            self.agenda.schedule_own(
                at,
                Event::Report(Box::new(Wake::Fault {
                    spe: self.id,
                    fault,
                })),
            );
        }
    }

    /// Lets the SPU go on, if what has happened at `now` is what it waits for.
    pub fn rouse(&mut self, now: Cycles, spec: &MachineSpec) {
        if let State::Blocked(channel) = self.state
            && (self.count(channel, spec) > 0 || self.events.interrupt_is_due())
        {
            self.charge_wait(now);
            self.state = State::Running;
            self.speculation.last_control = now;
        }
    }

    fn charge_wait(&mut self, now: Cycles) {
        if let State::Blocked(channel) = self.state {
            self.spu
                .pipeline
                .stall(self.blocked_since, now, channels::bucket(channel));
        }
    }

    /// A packet reads or writes the local store at `now`.
    pub fn yield_port(&mut self, now: Cycles) {
        if self.state == State::Running {
            self.spu.yield_port(now);
        }
    }

    pub fn stats(&mut self, now: Cycles) -> SpeStats {
        self.charge_wait(now);
        let pipeline = &self.spu.pipeline;
        let program = self.program.end().0;
        let stack_low = self.spu.stack.low().max(program);
        let heap = self
            .spu
            .store
            .written_below(stack_low)
            .min(stack_low)
            .saturating_sub(program);
        let stack = LOCAL_STORE_SIZE - stack_low;
        SpeStats {
            cycles: pipeline.frontier(),
            instructions: pipeline.instructions(),
            buckets: pipeline.buckets(),
            dma: self.mfc.stats.clone(),
            local_store: StoreStats {
                program,
                heap,
                stack,
                high_water: program + heap + stack,
            },
            functions: self
                .watcher
                .iter()
                .flat_map(|watcher| watcher.functions(&self.program, &self.spu))
                .collect(),
        }
    }
}
