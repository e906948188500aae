//! A running job of SPE ranks. The process that owns it is the PPU: it waits for the machine's
//! events, serves the SPEs' stops, and decides when and how the job has ended.

pub(crate) mod console;
mod deadlock;
mod inputs;
pub(crate) mod interrupt;
mod join;
pub(crate) mod loader;
mod progress;
pub(crate) mod symbols;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use moc_diagnosis::Deadlock;
use moc_sim::Options;

use crate::CellSpec;
use crate::assist::{self, FarMemory, Files, Host, LostOutput, Outcome, Quadword, Request};
use crate::error::CellError;
use crate::machine::open::{Opened, open};
use crate::machine::{
    Cycles, EffAddr, Event, Finding, LsAddr, Machine, MachineSpec, Program, SpeId,
};
use crate::observe::report::{PpuCounts, Report};
use crate::observe::trace::Tracer;
use console::Console;
use inputs::Feeder;
use interrupt::Interrupt;
use join::Joining;
use progress::Progress;

/// The longest wait for the machine, after which signals and the progress line get their turn.
/// The simulator gives busy SPEs threads of their own only if it is long.
const SLICE: Cycles = Cycles(1 << 20);
/// The same while ranks on other hosts may be waiting for this process.
const SHORT_SLICE: Cycles = Cycles(1 << 17);

/// How far a rank has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Started,
    Joined,
    Finalized,
    Exited,
}

/// What the host keeps for one SPE.
struct Spe {
    program: Program,
    files: Files,
    phase: Phase,
    /// The size of the last allocation that found no room.
    refused: Option<u32>,
    /// The call in which the SPE is kept stopped.
    held: Option<Request>,
}

/// The SPEs of a job, and the machine that they run on.
pub struct CellJob {
    spec: CellSpec,
    machine: Box<dyn Machine>,
    spes: Vec<Spe>,
    console: Console,
    feeder: Feeder,
    progress: Progress,
    pub(crate) tracer: Option<Tracer>,
    /// How many findings have been reported.
    races: usize,
    /// Whether something that ends a [`CellJob::wait`] has happened since the last one.
    woken: bool,
    /// The first failure that lets the other ranks finish: lost output, or a non-zero exit after
    /// `MPI_Finalize`.
    late_failure: Option<CellError>,
    pub(crate) joining: Joining,
    /// The wait states so far, while a deadlock is being explained.
    pub(crate) deadlock: Deadlock,
    /// The PPU rank's payload transfers, for the statistics.
    pub counts: PpuCounts,
}

impl CellJob {
    /// Opens the machine, loads the programs and starts them.
    pub fn start(spec: CellSpec) -> Result<Self, CellError> {
        let options = Options {
            seed: spec.seed,
            profile: spec.profile,
            check: spec.check,
            trace: Tracer::is_wanted(),
        };
        let Opened {
            mut machine,
            is_simulated,
        } = open(
            spec.machine.as_deref(),
            spec.machine_spes,
            spec.spes.len(),
            options,
        )?;
        let name = &machine.spec().name;
        tracing::info!(name, is_simulated, seed = spec.seed, "opened the machine");
        let feeder = Feeder::new(&spec.inputs, machine.as_mut(), spec.spes.len())?;
        let mut spes = Vec::new();
        for (number, rank) in spec.spes.iter().enumerate() {
            let program = loader::launch(machine.as_mut(), SpeId(number), rank, feeder.parameters)?;
            tracing::debug!(spe = number, rank = rank.rank, end = %program.end(), "loaded a program");
            let files = Files::new(rank.rank);
            spes.push(Spe {
                program,
                files,
                phase: Phase::Started,
                refused: None,
                held: None,
            });
        }
        // A path that cannot be written is better found before a long run than after it.
        if let Some(path) = &spec.stats {
            write_file(path, "")?;
        }
        interrupt::listen();
        let programs = spes.iter().map(|spe| &spe.program);
        Ok(Self {
            tracer: Tracer::start(&spec, machine.as_mut(), is_simulated, programs),
            progress: Progress::new(spec.progress && is_simulated),
            races: 0,
            console: Console::new(&spec)?,
            feeder,
            spec,
            machine,
            spes,
            woken: false,
            late_failure: None,
            joining: Joining::default(),
            deadlock: Deadlock::default(),
            counts: PpuCounts::default(),
        })
    }

    /// Runs a job that has no PPU rank to its end.
    pub fn run(spec: CellSpec) -> Result<(), CellError> {
        Self::start(spec)?.finish()
    }

    /// What the job was started from.
    pub fn spec(&self) -> &CellSpec {
        &self.spec
    }

    /// The machine that the job runs on.
    pub fn machine(&mut self) -> &mut dyn Machine {
        self.machine.as_mut()
    }

    /// What the machine is like.
    pub(crate) fn machine_spec(&self) -> &MachineSpec {
        self.machine.spec()
    }

    /// Allocates main storage for the PPU rank's own use.
    pub(crate) fn allocate(&mut self, bytes: u64) -> Result<EffAddr, CellError> {
        self.machine
            .allocate(bytes)
            .ok_or(CellError::NoMainStorage(bytes))
    }

    /// No SPE of the job can have a larger buffer.
    pub(crate) fn largest_buffer(&self) -> usize {
        match (self.spes.iter()).any(|spe| FarMemory::of(&spe.program).is_some()) {
            true => usize::MAX,
            false => crate::machine::LOCAL_STORE_SIZE as usize,
        }
    }

    /// Serves the SPEs until watched main storage is written, a proxy command ends or a rank
    /// joins. It may return early. After an error the job is over, and has written its reports.
    pub fn wait(&mut self) -> Result<(), CellError> {
        while !self.woken {
            self.step()?;
        }
        self.woken = false;
        self.progress.hide();
        Ok(())
    }

    /// Serves what the SPEs have asked for so far, without waiting. Errors are as for `wait`.
    pub fn serve(&mut self) -> Result<(), CellError> {
        loop {
            let now = self.machine.now();
            let event = self.machine.next_event(Some(now));
            let is_quiet = matches!(event, Event::Deadline | Event::Stuck);
            self.attend(if is_quiet { Event::Deadline } else { event })?;
            if is_quiet {
                return Ok(());
            }
        }
    }

    /// Serves the SPEs until all have exited, then writes the job's reports.
    pub fn finish(&mut self) -> Result<(), CellError> {
        while !self.are_all(Phase::Exited) {
            self.step()?;
        }
        self.feeder.serve(self.machine.as_mut());
        self.feeder.save(self.machine.as_mut())?;
        let reported = match self.races {
            0 => self.report(),
            races => self.report().and(Err(CellError::Races(races))),
        };
        self.late_failure.take().map_or(reported, Err)
    }

    /// Ends the job at once, keeping what the SPEs have written so far.
    pub fn abandon(&mut self) {
        self.progress.hide();
        for number in 0..self.spes.len() {
            // The reason for which the job was abandoned matters more than lost output.
            let _ = self.spes[number].files.finish(&mut self.console);
        }
        // The reason for which the job was abandoned matters more than a lost report.
        let _ = self.report();
    }

    /// Brings the trace, if there is one, up to the PPU's time.
    pub(crate) fn catch_up(&mut self) {
        if let Some(tracer) = &mut self.tracer {
            tracer.catch_up(self.machine.as_mut());
        }
    }

    /// Resumes an SPE that is held in `Join`, with `result` as its answer.
    pub(crate) fn release(&mut self, spe: SpeId, result: [u32; 4]) {
        if let Some(request) = self.spes[spe.0].held.take() {
            let result = Quadword::from_words(result);
            request.answer(self.machine.as_mut(), spe, result, Duration::ZERO);
        }
    }

    pub(crate) fn are_all(&self, phase: Phase) -> bool {
        self.spes.iter().all(|spe| spe.phase == phase)
    }

    pub(crate) fn step(&mut self) -> Result<(), CellError> {
        let event = self.next_event(SLICE);
        self.attend(event)
    }

    /// [`step`](Self::step) for SPEs that ranks elsewhere may yet wake. Says if any could run.
    pub(crate) fn step_in_company(&mut self) -> Result<bool, CellError> {
        match self.next_event(SHORT_SLICE) {
            Event::Stuck => self.attend(Event::Deadline).map(|()| false),
            event => self.attend(event).map(|()| true),
        }
    }

    fn next_event(&mut self, slice: Cycles) -> Event {
        let limit = Cycles(self.spec.max_cycles.unwrap_or(u64::MAX));
        let event = self
            .machine
            .next_event(Some(limit.min(self.machine.now() + slice)));
        match event {
            Event::Deadline => self.progress.show(self.machine.now(), self.machine.spec()),
            Event::Transfer => {}
            _ => self.progress.hide(),
        }
        event
    }

    fn attend(&mut self, event: Event) -> Result<(), CellError> {
        self.catch_up();
        if self.spec.check {
            self.report_findings();
        }
        let result = match interrupt::received() {
            None => self.handle(event),
            Some(Interrupt::Signal(signal)) => Err(CellError::Interrupted {
                signal,
                cycle: self.machine.now().0,
                whereabouts: self.whereabouts(),
            }),
            Some(Interrupt::Stop) => {
                self.abandon();
                moc_trace::collect::finish();
                moc_launch::fail(CellError::FAILURE.into())
            }
        };
        result.map_err(|error| self.fail(error))
    }

    fn report_findings(&mut self) {
        for Finding { spe, text } in self.machine.take_findings() {
            self.progress.hide();
            self.races += 1;
            // There is nowhere left to say that stderr has failed.
            let _ = writeln!(
                std::io::stderr(),
                "moc: rank {}: {text}",
                self.spec.spes[spe.0].rank
            );
        }
    }

    fn fail(&mut self, error: CellError) -> CellError {
        self.abandon();
        self.late_failure.take().unwrap_or(error)
    }

    fn is_overdue(&self) -> bool {
        self.spec
            .max_cycles
            .is_some_and(|limit| self.machine.now().0 >= limit)
    }

    pub(crate) fn handle(&mut self, event: Event) -> Result<(), CellError> {
        if !matches!(event, Event::Deadline | Event::Transfer) {
            tracing::trace!(cycle = self.machine.now().0, ?event);
        }
        let may_wait = matches!(event, Event::Mailbox(_) | Event::Deadline | Event::Stuck);
        if may_wait && !self.is_overdue() && self.feeder.serve(self.machine.as_mut()) {
            return Ok(());
        }
        match event {
            Event::Stopped { spe, code, next } => self.stopped(spe, code, next),
            Event::Mailbox(spe) if !loader::has_kernel(&self.spes[spe.0].program) => {
                let served = assist::serve_mailbox(&mut self.host(spe));
                served.map_err(|cause| self.crash(spe, &cause, CellError::FAILURE))
            }
            Event::Mailbox(_) => Ok(()),
            Event::Fault { spe, cause } => {
                let program = &self.spes[spe.0].program;
                let place = symbols::instruction(self.machine.as_mut(), spe, program);
                let cause = self.root_cause(spe, &cause);
                Err(self.rank_error(spe, format!("{cause}, {place}"), CellError::FAILURE))
            }
            Event::Transfer => {
                self.woken = true;
                Ok(())
            }
            Event::Deadline if !self.is_overdue() => Ok(()),
            Event::Stuck if !self.is_overdue() => Err(self.explain_deadlock()),
            Event::Stuck | Event::Deadline => {
                let limit = self.spec.max_cycles.unwrap_or_default();
                Err(CellError::CycleLimit(limit, self.whereabouts()))
            }
        }
    }

    fn host(&mut self, spe: SpeId) -> Host<'_> {
        let Spe { program, files, .. } = &mut self.spes[spe.0];
        Host {
            store: assist::Store {
                machine: self.machine.as_mut(),
                spe,
                far: FarMemory::of(program),
            },
            program,
            files,
            console: &mut self.console,
            spec: &self.spec,
        }
    }

    fn stopped(&mut self, spe: SpeId, code: u16, next: LsAddr) -> Result<(), CellError> {
        match assist::serve_stop(&mut self.host(spe), code, next) {
            Outcome::Resumed => {}
            Outcome::Finalized => self.spes[spe.0].phase = Phase::Finalized,
            Outcome::Refused(size) => self.spes[spe.0].refused = Some(size),
            Outcome::Join(request) => {
                self.spes[spe.0].phase = Phase::Joined;
                self.spes[spe.0].held = Some(request);
                self.woken = true;
                self.join(spe, request.words())?;
            }
            Outcome::Reported(entries) => self.accept_report(spe, entries),
            Outcome::Exit(status) => self.exited(spe, status)?,
            Outcome::Failed { cause, status } => return Err(self.rank_error(spe, cause, status)),
            Outcome::Crashed { cause, status } => return Err(self.crash(spe, &cause, status)),
        }
        Ok(())
    }

    fn exited(&mut self, spe: SpeId, status: u8) -> Result<(), CellError> {
        tracing::debug!(spe = spe.0, status, cycle = self.machine.now().0, "exited");
        let written = self.spes[spe.0].files.finish(&mut self.console);
        let error = self.rank_error(spe, format!("exited with status {status}"), status);
        match (
            std::mem::replace(&mut self.spes[spe.0].phase, Phase::Exited),
            status,
        ) {
            (Phase::Joined, 0) => {
                let cause = "exited without calling MPI_Finalize".into();
                return Err(self.rank_error(spe, cause, CellError::FAILURE));
            }
            (_, 0) => {
                if let Err(LostOutput { cause, status }) = written {
                    let error = self.rank_error(spe, cause, status);
                    self.late_failure.get_or_insert(error);
                }
            }
            (Phase::Finalized, _) => _ = self.late_failure.get_or_insert(error),
            _ => return Err(error),
        }
        Ok(())
    }

    /// An error that names the rank on `spe`.
    pub(crate) fn rank_error(&self, spe: SpeId, mut cause: String, status: u8) -> CellError {
        let is_large = FarMemory::of(&self.spes[spe.0].program).is_some();
        if cause.starts_with("stack overflow") && loader::has_kernel(&self.spes[spe.0].program) {
            cause += match is_large {
                true => "; -mstack-size gives the stack more",
                false => "; -mcmodel=large puts large frames and deep recursion in main storage",
            };
        }
        if let Some(size) = self.spes[spe.0].refused {
            let (memory, advice) = match is_large {
                true => ("main storage", ""),
                false => (
                    "local store",
                    "; -mcmodel=large puts the heap in main storage",
                ),
            };
            cause += &format!(
                "; it ran out of {memory} earlier, when malloc was asked for {size} bytes{advice}"
            );
        }
        CellError::Rank {
            rank: self.spec.spes[spe.0].rank,
            cause,
            status,
        }
    }

    /// An error that also names the function in which `spe` has stopped.
    fn crash(&mut self, spe: SpeId, cause: &str, status: u8) -> CellError {
        let place = symbols::function(self.machine.as_mut(), spe, &self.spes[spe.0].program);
        let cause = self.root_cause(spe, cause);
        self.rank_error(spe, format!("{cause}, {place}"), status)
    }

    /// Real SPEs guard no stack, so an overflow shows only in the crash that follows from it.
    fn root_cause(&mut self, spe: SpeId, cause: &str) -> String {
        let room = self.machine.context(spe).stack_room;
        match room < 0 && loader::has_kernel(&self.spes[spe.0].program) {
            true => format!(
                "stack overflow: the local store is full, and the stack has run {} bytes past its \
                 end; then: {cause}",
                room.unsigned_abs()
            ),
            false => cause.into(),
        }
    }

    /// A line for each SPE that says what it is doing.
    fn whereabouts(&mut self) -> String {
        let count = self.spes.len();
        let line = |number: usize| {
            let rank = self.spec.spes[number].rank;
            format!("\n  rank {rank} {}", self.situation(SpeId(number)))
        };
        (0..count).map(line).collect()
    }

    /// What an SPE is doing, as far as the machine knows.
    pub(crate) fn situation(&mut self, spe: SpeId) -> String {
        let is_held = self.spes[spe.0].held.is_some();
        let (machine, program, phase) = self.inspect(spe);
        let place = symbols::function(machine, spe, program);
        match machine.blocked_on(spe) {
            _ if phase == Phase::Exited => "has left: it has exited".into(),
            _ if is_held => "waits for the other ranks to call MPI_Init".into(),
            Some(channel) => format!("waits on channel {channel} {place}"),
            None => format!("is {place}"),
        }
    }

    pub(crate) fn inspect(&mut self, spe: SpeId) -> (&mut dyn Machine, &Program, Phase) {
        let Spe { program, phase, .. } = &self.spes[spe.0];
        (self.machine.as_mut(), program, *phase)
    }

    fn report(&mut self) -> Result<(), CellError> {
        if let Some(tracer) = self.tracer.take() {
            tracer.finish(self.machine.as_mut());
        }
        let report = Report {
            machine: self.machine.statistics(),
            spec: self.machine.spec(),
            cycles: self.machine.now(),
            ranks: self.spec.spes.iter().map(|spe| spe.rank).collect(),
            ppu: self.counts,
        };
        // Each is taken, so that a job reports once however it ends.
        if std::mem::take(&mut self.spec.profile) {
            // There is nowhere left to say that stderr has failed.
            let _ = std::io::stderr().write_all(report.to_string().as_bytes());
        }
        let path = self.spec.stats.take();
        path.map_or(Ok(()), |path| {
            write_file(&path, &format!("{:#}\n", report.to_json()))
        })
    }
}

pub(crate) fn write_file(path: &Path, text: &str) -> Result<(), CellError> {
    std::fs::write(path, text).map_err(|source| CellError::Write {
        path: path.into(),
        source,
    })
}
