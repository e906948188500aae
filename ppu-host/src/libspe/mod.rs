//! A PowerPC program on libspe2. It runs in an emulator, and this process is its SPEs and, for its
//! `libspe2.so.2`, what the kernel's spufs would be.
//!
//! The two run side by side, each as fast as it can. Simulated time stands still while no SPE has
//! anything to do, so such a run does not repeat exactly.

mod memory;
mod process;
pub mod protocol;
mod requests;
mod shared;
mod stops;

use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use moc_sim::{Engine, Options, State, Wake};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;

use crate::assist::Files;
use crate::job::console::Console;
use crate::job::interrupt::{self, Interrupt};
use crate::job::symbols;
use crate::machine::{Cycles, EffAddr, Finding, Machine, MachineSpec, Program, SpeId, open};
use crate::observe::report::{PpuCounts, Report};
use crate::observe::trace::Tracer;
use crate::{CellError, CellSpec, SimulatedCell};
use memory::Guest;
use process::Process;
use protocol::Field;
use shared::{Request, Shared};

/// The cycles between two looks at the requests. They double while none comes, since the simulator
/// is fastest over long spans.
const SLICES: Range<u64> = 1 << 11..1 << 20;
/// The PPU's threads are held for atomic commands until so many cycles have passed without one,
/// and no longer than this.
const HOLD_CYCLES: u64 = 1 << 13;
const LONGEST_HOLD: Duration = Duration::from_millis(2);
/// The cycles for which a context keeps an SPE that another waits for.
const QUANTUM: u64 = 1 << 20;
/// The longest sleep, after which signals and the program's end get their turn.
const NAP: Duration = Duration::from_millis(2);
/// The same while an SPU waits to lose a reservation.
const SHORT_NAP: Duration = Duration::from_micros(50);
/// How often the threads are looked at while no SPE can run.
const QUIESCENCE_PERIOD: Duration = Duration::from_millis(200);
/// After so many of those in which the program has only polled, the user is told.
const POLLING_PERIODS: u32 = 15;

/// Why a PowerPC program could not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum PpuError {
    #[error(transparent)]
    Cell(#[from] CellError),
    #[error("cannot start the emulator: {0}")]
    Start(io::Error),
    #[error("the simulator cannot reach the program's memory: {0}")]
    Memory(io::Error),
    /// The text says what each waits for.
    #[error("deadlock: no SPE can run, and every thread of the PPU waits{0}")]
    Deadlock(String),
}

/// What to run.
pub struct PpuProgram {
    /// The emulator, with the program and its arguments.
    pub command: Command,
    /// The program's name for the user.
    pub name: String,
    /// The executable's segments that are both writable and executable.
    pub writable_code: Vec<Range<u64>>,
}

/// One of libspe2's contexts. Its number is that of its SPE.
#[derive(Default)]
struct Context {
    is_live: bool,
    program: Program,
    /// The call of `spe_context_run` in progress.
    run: Option<Request>,
    /// The tag groups of the proxy commands whose end the program has not yet read.
    unread_tags: u16,
}

/// What has been seen since an SPE last ran or a request came.
#[derive(Default)]
struct Stillness {
    next_look: Option<Instant>,
    threads: Option<Vec<String>>,
    polls: u32,
    polling_periods: u32,
}

/// A PowerPC program that runs, and its SPEs.
pub struct PpuJob {
    spec: CellSpec,
    name: String,
    options: Options,
    machine: SimulatedCell,
    child: Child,
    process: Arc<Process>,
    writable_code: Vec<Range<u64>>,
    /// From the first context on: the program's memory, and the shared file's address in it.
    guest: Option<(Guest, EffAddr)>,
    shared: Shared,
    contexts: Vec<Context>,
    /// The requests that wait for something, but for those of [`Context::run`].
    pending: Vec<Request>,
    /// The contexts that could run if the machine had more SPEs, in the order of their turns.
    preempted: VecDeque<SpeId>,
    /// The host's time for which simulated time has stood still.
    idle: Duration,
    tracer: Option<Tracer>,
    races: usize,
    /// An assisted call needs these, though none that is served here uses them.
    files: Files,
    console: Console,
}

impl PpuJob {
    /// The machine that `spec` names.
    pub fn machine(spec: &CellSpec) -> Result<MachineSpec, CellError> {
        let mut machine = MachineSpec::open(spec.machine.as_deref().unwrap_or(open::SIMULATED))?;
        machine.spes = spec.machine_spes.unwrap_or(machine.spes);
        Ok(machine)
    }

    /// Runs a program to its end, and writes the reports that `spec` asks for.
    pub fn run(spec: CellSpec, program: PpuProgram) -> Result<ExitStatus, PpuError> {
        let mut job = Self::start_program(spec, program)?;
        let status = job.supervise();
        if status.is_err() {
            _ = (job.child.kill(), job.child.wait());
        }
        let reported = job.report();
        let status = status?;
        reported?;
        match job.races {
            races @ 1.. if status.success() => Err(CellError::Races(races).into()),
            _ => Ok(status),
        }
    }

    fn start_program(spec: CellSpec, program: PpuProgram) -> Result<Self, PpuError> {
        let PpuProgram {
            mut command,
            name,
            writable_code,
        } = program;
        let options = Options {
            seed: spec.seed,
            profile: spec.profile,
            check: spec.check,
            trace: Tracer::is_wanted(),
        };
        let engine = Engine::from_environment().map_err(CellError::from)?;
        let mut machine = SimulatedCell::with_engine(Self::machine(&spec)?, options, engine);
        if let Some(path) = &spec.stats {
            crate::job::write_file(path, "")?;
        }
        let shared = Shared::new().map_err(PpuError::Start)?;
        shared.set(Field::Spes, machine.spec().spes);
        shared.set(Field::IsPowerXCell, machine.spec().double_compares);
        command.env(protocol::VARIABLE, shared.file.as_raw_fd().to_string());
        // A core dump would be the emulator's.
        let prepare = || {
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
            Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
        };
        let console = Console::new(&spec)?;
        // SAFETY: `prepare` only makes system calls.
        let child = unsafe { command.pre_exec(prepare) }
            .spawn()
            .map_err(PpuError::Start)?;
        interrupt::listen();
        Ok(Self {
            tracer: Tracer::start(&spec, &mut machine, true, std::iter::empty()),
            process: Arc::new(Process::new(child.id())),
            spec,
            name,
            options,
            machine,
            child,
            writable_code,
            guest: None,
            shared,
            contexts: Vec::new(),
            pending: Vec::new(),
            preempted: VecDeque::new(),
            idle: Duration::ZERO,
            races: 0,
            files: Files::new(1),
            console,
        })
    }

    /// The time by which a wait runs out: simulated time, and the host's while that stands still.
    fn clock(&self) -> Duration {
        self.idle + Duration::from_secs_f64(self.machine.spec().seconds(self.machine.now()))
    }

    fn supervise(&mut self) -> Result<ExitStatus, PpuError> {
        let (mut slice, mut stillness) = (SLICES.start, Stillness::default());
        let (mut last_atomic, mut last_turn) = (Cycles(0), Cycles(0));
        let mut next_check = Instant::now();
        loop {
            let has_served = self.serve()?;
            slice = match has_served || self.process.held_for().is_some() {
                true => SLICES.start,
                false => SLICES.end.min(2 * slice),
            };
            let before = self.machine.now();
            let limit = Cycles(self.spec.max_cycles.unwrap_or(u64::MAX));
            let wake = self
                .machine
                .next_wake(Some(limit.min(before + Cycles(slice))));
            let (now, is_idle) = (
                self.machine.now(),
                wake == Wake::Idle && self.preempted.is_empty(),
            );
            let awaits_store = self.machine.simulator().synchronise();
            self.publish();
            self.observe();
            match wake {
                Wake::Stopped { spe, code } => {
                    let next = self.machine.simulator().pc(spe);
                    self.stopped(spe, code, next);
                }
                Wake::Fault { spe, fault } => self.faulted(spe, &fault),
                Wake::Written => last_atomic = now,
                _ => {}
            }
            if self.process.held_for().is_some_and(|held| {
                is_idle || held > LONGEST_HOLD || (now - last_atomic).0 > HOLD_CYCLES
            }) {
                self.process.release();
            }
            let is_turn = (now - last_turn).0 >= QUANTUM;
            last_turn = if is_turn { now } else { last_turn };
            self.share_spes(is_turn);

            if has_served || now != before {
                stillness = Stillness::default();
            } else if is_idle && !self.machine.simulator().has_work() {
                let start = Instant::now();
                self.shared
                    .await_request(if awaits_store { SHORT_NAP } else { NAP });
                self.idle += start.elapsed();
                self.look_for_deadlock(&mut stillness)?;
            }
            if now >= limit {
                return Err(CellError::CycleLimit(limit.0, self.whereabouts()).into());
            }
            if Instant::now() >= next_check {
                next_check = Instant::now() + NAP;
                if let Some(status) = self.ending()? {
                    return Ok(status);
                }
            }
        }
    }

    /// How the program has ended, if it has or must.
    fn ending(&mut self) -> Result<Option<ExitStatus>, PpuError> {
        match interrupt::received() {
            Some(Interrupt::Signal(signal)) => Err(PpuError::Cell(CellError::Interrupted {
                signal,
                cycle: self.machine.now().0,
                whereabouts: self.whereabouts(),
            })),
            _ => self.child.try_wait().map_err(PpuError::Start),
        }
    }

    /// Lets no more contexts run than the machine has SPEs. One that is blocked takes none.
    fn share_spes(&mut self, is_turn: bool) {
        let spes = self.machine.spec().spes as usize;
        if self.contexts.len() <= spes {
            return;
        }
        let simulator = self.machine.simulator();
        let all = (0..self.contexts.len()).map(SpeId);
        let mut running = Vec::from_iter(all.filter(|&it| simulator.state(it) == State::Running));
        let waiting = if is_turn { self.preempted.len() } else { 0 };
        for spe in running.split_off(spes.saturating_sub(waiting).min(running.len())) {
            if simulator.preempt(spe) {
                self.preempted.push_back(spe);
            }
        }
        let turns = (spes - running.len()).min(self.preempted.len());
        for spe in self.preempted.drain(..turns) {
            if simulator.state(spe) == State::Stopped {
                simulator.start(spe, simulator.pc(spe));
            }
        }
    }

    fn look_for_deadlock(&mut self, stillness: &mut Stillness) -> Result<(), PpuError> {
        let now = Instant::now();
        if now < *stillness.next_look.get_or_insert(now + QUIESCENCE_PERIOD) {
            return Ok(());
        }
        stillness.next_look = None;
        let is_waiting =
            !self.pending.is_empty() || self.contexts.iter().any(|it| it.run.is_some());
        let is_for_ever = is_waiting && !self.pending.iter().any(Request::has_deadline);
        let threads = is_for_ever.then(|| self.process.quiescence()).flatten();
        if threads.is_some() && threads == stillness.threads {
            return Err(PpuError::Deadlock(self.whereabouts()));
        }
        stillness.threads = threads;
        // A program may poll between other work, so this proves nothing.
        let polls = self.shared.get(Field::Polls);
        let has_polled = std::mem::replace(&mut stillness.polls, polls) != polls;
        stillness.polling_periods += u32::from(has_polled);
        if has_polled && stillness.polling_periods == POLLING_PERIODS {
            let whereabouts = self.whereabouts();
            eprintln!(
                "moc: no SPE can run, and the PPU keeps polling their mailboxes{whereabouts}"
            );
        }
        Ok(())
    }

    /// A line for each context, and for each thread that waits for one.
    fn whereabouts(&mut self) -> String {
        let mut text = String::new();
        for (number, context) in self
            .contexts
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_live)
        {
            let place = symbols::function(&mut self.machine, SpeId(number), &context.program);
            let situation = match self.machine.blocked_on(SpeId(number)) {
                _ if context.run.is_none() => "is not being run".into(),
                Some(channel) => format!("waits on channel {channel} {place}"),
                None => format!("is {place}"),
            };
            text += &format!("\n  SPE {number} {situation}");
        }
        let threads = self
            .pending
            .iter()
            .map(|it| format!("\n  {}", it.describe()));
        text + &String::from_iter(threads)
    }

    fn say(&self, SpeId(number): SpeId, text: impl Display) {
        // There is nowhere left to say that stderr has failed.
        _ = io::stderr().write_all(format!("moc: SPE {number}: {text}\n").as_bytes());
    }

    fn observe(&mut self) {
        if let Some(tracer) = &mut self.tracer {
            tracer.catch_up(&mut self.machine);
        }
        self.report_findings();
    }

    fn report_findings(&mut self) {
        if self.spec.check {
            for Finding { spe, text } in self.machine.take_findings() {
                self.races += 1;
                self.say(spe, text);
            }
        }
    }

    fn report(&mut self) -> Result<(), CellError> {
        self.report_findings();
        if let Some(tracer) = self.tracer.take() {
            tracer.finish(&mut self.machine);
        }
        let report = Report {
            machine: self.machine.statistics(),
            spec: self.machine.spec(),
            cycles: self.machine.now(),
            ranks: (0..self.contexts.len() as u32).collect(),
            ppu: PpuCounts::default(),
        };
        if self.spec.profile {
            _ = io::stderr().write_all(report.of_spes("SPE").as_bytes());
        }
        let write = |path| crate::job::write_file(path, &format!("{:#}\n", report.to_json()));
        self.spec.stats.as_deref().map_or(Ok(()), write)
    }
}
