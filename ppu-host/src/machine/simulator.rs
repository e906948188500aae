//! The simulator as a [`Machine`].

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use moc_isa::Reg;
use moc_sim::{Engine, Options, SignalMode, Simulator, State, Wake};

use crate::machine::{
    Command, Context, Cycles, EffAddr, Entry, Event, Finding, LsAddr, Machine, MachineSpec,
    Observation, Program, ProxyError, Signal, SpeId, Stats, Unmapped, Watchpoint,
};

/// What an SPE loses to a stop that the PPE serves. An estimate: no measurement under Linux was
/// found, and a mailbox round trip through GameOS's system calls takes 11.6 µs.
const STOP_SERVICE: Duration = Duration::from_micros(10);

/// Every simulated run begins at 2026-01-01 00:00 UTC, so that it repeats exactly.
const FIRST_MOMENT: Duration = Duration::from_secs(1_767_225_600);

/// A simulated Cell.
pub struct SimulatedCell {
    spec: MachineSpec,
    simulator: Simulator,
    /// The stopped SPEs that are due to run again, by cycle and SPE number.
    restarts: BTreeMap<(u64, usize), LsAddr>,
}

impl SimulatedCell {
    pub fn new(spec: MachineSpec, options: Options) -> Self {
        Self::with_engine(spec, options, Engine::default())
    }

    pub fn with_engine(spec: MachineSpec, options: Options, engine: Engine) -> Self {
        Self {
            simulator: Simulator::with_engine(&spec, options, engine),
            spec,
            restarts: BTreeMap::new(),
        }
    }

    /// The simulator itself, for what a PPU program that runs beside it needs.
    pub(crate) fn simulator(&mut self) -> &mut Simulator {
        &mut self.simulator
    }

    /// [`Simulator::run_until`], with the SPEs that are to be restarted.
    pub(crate) fn next_wake(&mut self, deadline: Option<Cycles>) -> Wake {
        loop {
            let restart = self.restart_due();
            let limit = restart
                .into_iter()
                .chain(deadline.map(|cycle| cycle.0))
                .min();
            match (
                self.simulator.run_until(limit.map(Cycles)),
                restart.and(limit),
            ) {
                (Wake::Idle, Some(limit)) => self.advance_to(limit),
                (Wake::Time, _) => {}
                (wake, _) => return wake,
            }
            if deadline.is_some_and(|deadline| self.now().0 >= deadline.0) {
                return Wake::Time;
            }
        }
    }

    /// [`Simulator::retire`], also of an SPE that is to be restarted.
    pub(crate) fn retire(&mut self, spe: SpeId) {
        self.restarts.retain(|&(_, number), _| number != spe.0);
        self.simulator.retire(spe);
    }

    /// Restarts the SPEs that are due, and returns the cycle at which the next one is.
    fn restart_due(&mut self) -> Option<u64> {
        loop {
            let first = self.restarts.first_entry()?;
            let (due, spe) = *first.key();
            if due > self.simulator.now().0 {
                return Some(due);
            }
            self.simulator.start(SpeId(spe), first.remove());
        }
    }

    fn advance_to(&mut self, cycle: u64) {
        self.simulator
            .spend(Cycles(cycle.saturating_sub(self.now().0)));
    }
}

impl Machine for SimulatedCell {
    fn spec(&self) -> &MachineSpec {
        &self.spec
    }

    fn now(&self) -> Cycles {
        self.simulator.now()
    }

    fn time_of_day(&self) -> Duration {
        FIRST_MOMENT + Duration::from_secs_f64(self.spec.seconds(self.now()))
    }

    fn spend(&mut self, cycles: Cycles) {
        let end = self.now().0 + cycles.0;
        while let Some(due) = self.restart_due().filter(|&due| due < end) {
            self.advance_to(due);
        }
        self.advance_to(end);
    }

    fn next_event(&mut self, deadline: Option<Cycles>) -> Event {
        match self.next_wake(deadline) {
            Wake::Stopped { spe, code } => {
                tracing::trace!(spe = spe.0, digest = self.simulator.digest(spe), "stopped");
                let next = self.simulator.pc(spe);
                Event::Stopped { spe, code, next }
            }
            Wake::Fault { spe, fault } => {
                let cause = fault.to_string();
                Event::Fault { spe, cause }
            }
            Wake::Mailbox(spe) => Event::Mailbox(spe),
            Wake::Written | Wake::ProxyDone(_) => Event::Transfer,
            Wake::Idle => Event::Stuck,
            Wake::Time => Event::Deadline,
        }
    }

    fn load(&mut self, spe: SpeId, program: &Program) {
        self.simulator.load(spe, program);
        self.simulator
            .set_signal_mode(spe, Signal::Two, SignalMode::Or);
    }

    fn start(&mut self, spe: SpeId, pc: LsAddr, entry: &Entry) {
        for (number, value) in (3..).zip(entry.arguments) {
            self.simulator.set_register(spe, Reg::new(number), value);
        }
        if entry.tracks_stack {
            self.simulator.guard_stack(spe);
        }
        self.simulator.start(spe, pc);
    }

    fn resume(&mut self, spe: SpeId, pc: LsAddr, pause: Duration) {
        let cycles =
            (pause + STOP_SERVICE).as_nanos() * u128::from(self.spec.clock_khz) / 1_000_000;
        self.restarts
            .insert((self.now().0 + cycles as u64, spe.0), pc);
    }

    fn context(&mut self, spe: SpeId) -> Context {
        let register = |number| self.simulator.register(spe, Reg::new(number));
        Context::new(self.simulator.pc(spe), [0, 1].map(register))
    }

    fn blocked_on(&mut self, spe: SpeId) -> Option<String> {
        match self.simulator.state(spe) {
            State::Blocked(channel) => Some(channel.to_string()),
            _ => None,
        }
    }

    fn read_store(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]) {
        bytes
            .copy_from_slice(&self.simulator.local_store(spe)[address.0 as usize..][..bytes.len()]);
    }

    fn write_store(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        self.simulator.patch_local_store(spe, address, bytes);
    }

    fn read_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]) {
        self.simulator.read_mapped(spe, address, bytes);
    }

    fn write_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        self.simulator.write_mapped(spe, address, bytes);
    }

    fn store_address(&self, spe: SpeId) -> EffAddr {
        self.simulator.local_store_address(spe)
    }

    fn signal_address(&self, spe: SpeId, signal: Signal) -> EffAddr {
        self.simulator.signal_address(spe, signal)
    }

    fn write_signal(&mut self, spe: SpeId, signal: Signal, value: u32) {
        self.simulator.write_signal(spe, signal, value);
    }

    fn write_mailbox(&mut self, spe: SpeId, value: u32) -> bool {
        self.simulator.write_mailbox(spe, value)
    }

    fn read_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        self.simulator.read_mailbox(spe)
    }

    fn read_interrupt_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        self.simulator.read_interrupt_mailbox(spe)
    }

    fn proxy_enqueue(&mut self, spe: SpeId, command: Command) -> Result<(), ProxyError> {
        self.simulator.proxy_enqueue(spe, command)
    }

    fn proxy_idle_tags(&mut self, spe: SpeId) -> u16 {
        self.simulator.proxy_idle_tags(spe)
    }

    fn allocate(&mut self, bytes: u64) -> Option<EffAddr> {
        self.simulator.allocate(bytes)
    }

    fn free(&mut self, address: EffAddr) -> bool {
        self.simulator.free(address)
    }

    fn read_main(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        self.simulator.read_main(address, bytes)
    }

    fn write_main(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        self.simulator.write_main(address, bytes)
    }

    fn watch(&mut self, address: EffAddr, bytes: u64) {
        self.simulator.watch(address, bytes);
    }

    fn take_findings(&mut self) -> Vec<Finding> {
        self.simulator.take_findings()
    }

    fn watch_calls(&mut self, spe: SpeId, watchpoints: Vec<Watchpoint>, library: &[Range<LsAddr>]) {
        self.simulator.watch_calls(spe, watchpoints, library);
    }

    fn take_observations(&mut self, is_last: bool) -> Vec<(Cycles, Observation)> {
        self.simulator.take_observations(is_last)
    }

    fn statistics(&mut self) -> Option<Stats> {
        Some(self.simulator.stats())
    }
}
