//! Real SPEs as a [`Machine`].

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::RealCell;
use super::handles::Mapping;
use super::kernel::signal_offset;
use super::spe::{Spe, Suspension};
use crate::machine::{
    Command, Context, Cycles, EffAddr, Entry, Event, Finding, LsAddr, Machine, MachineSpec,
    Program, ProxyError, Signal, SpeId, Stats, Unmapped,
};

/// The unit of the simulator's allocations, to the end of which a program may therefore write.
const LINE: u64 = 128;

/// How late an SPE may be woken from `nanosleep` while the PPU rank computes.
const SERVICE_PERIOD: Duration = Duration::from_millis(10);

impl RealCell {
    fn cycles(&self, duration: Duration) -> Cycles {
        Cycles((duration.as_nanos() * u128::from(self.spec.clock_khz) / 1_000_000) as u64)
    }

    pub(super) fn duration(&self, cycles: Cycles) -> Duration {
        Duration::from_secs_f64(self.spec.seconds(cycles))
    }

    /// An SPE on which the PPU is about to act, which may end an apparent deadlock.
    fn access(&mut self, spe: SpeId) -> &mut Spe {
        self.note_activity();
        &mut self.spes[spe.0]
    }

    fn allocation(&self, address: EffAddr, length: usize) -> Result<&Mapping, Unmapped> {
        let nearest = self.allocations.range(..=address).next_back();
        let mapping = nearest.map(|(_, mapping)| mapping);
        (mapping.filter(|mapping| mapping.holds(address, length))).ok_or(Unmapped(address))
    }
}

impl Machine for RealCell {
    fn spec(&self) -> &MachineSpec {
        &self.spec
    }

    fn now(&self) -> Cycles {
        self.cycles(self.kernel.clock() - self.opened)
    }

    fn time_of_day(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn spend(&mut self, _cycles: Cycles) {}

    fn next_event(&mut self, deadline: Option<Cycles>) -> Event {
        self.wait(deadline)
    }

    fn await_stop(&self) -> Option<Box<dyn Fn() + Send>> {
        let doorbell = Arc::clone(&self.doorbell);
        Some(Box::new(move || doorbell.await_ring(SERVICE_PERIOD)))
    }

    fn load(&mut self, spe: SpeId, program: &Program) {
        let spe = self.access(spe);
        spe.write(LsAddr(0), program.image());
        spe.set("signal2_type", b"1");
    }

    fn start(&mut self, spe: SpeId, pc: LsAddr, entry: &Entry) {
        let registers = [0; 3].into_iter().chain(entry.arguments);
        let spe = self.access(spe);
        spe.set(
            "regs",
            &registers.flat_map(u128::to_be_bytes).collect::<Vec<_>>(),
        );
        spe.set_pc(pc);
        spe.run();
    }

    fn resume(&mut self, spe: SpeId, pc: LsAddr, pause: Duration) {
        let due = (!pause.is_zero()).then(|| self.now() + self.cycles(pause));
        let spe = self.access(spe);
        spe.set_pc(pc);
        match due {
            Some(due) => spe.suspension = Some(Suspension::Asleep(due)),
            None => spe.run(),
        }
    }

    fn context(&mut self, spe: SpeId) -> Context {
        let spe = &mut self.spes[spe.0];
        spe.pause();
        let registers = spe.registers();
        let register = |number: usize| {
            let bytes = registers.as_chunks().0.get(number);
            bytes.copied().map_or(0, u128::from_be_bytes)
        };
        Context::new(spe.pc(), [0, 1].map(register))
    }

    fn blocked_on(&mut self, spe: SpeId) -> Option<String> {
        self.spes[spe.0]
            .blocked_on()
            .map(|channel| channel.to_string())
    }

    fn read_store(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]) {
        self.spes[spe.0].read(address, bytes);
    }

    fn write_store(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        self.spes[spe.0].write(address, bytes);
    }

    fn read_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]) {
        self.access(spe).read(address, bytes);
    }

    fn write_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]) {
        self.access(spe).write(address, bytes);
    }

    fn store_address(&self, spe: SpeId) -> EffAddr {
        self.spes[spe.0].store.start()
    }

    fn signal_address(&self, spe: SpeId, signal: Signal) -> EffAddr {
        self.spes[spe.0].problem_state.start() + signal_offset(signal)
    }

    fn write_signal(&mut self, spe: SpeId, signal: Signal, value: u32) {
        let spe = self.access(spe);
        let written = spe.signals[signal as usize].write(&value.to_ne_bytes());
        spe.expect("send a signal", written);
    }

    fn write_mailbox(&mut self, spe: SpeId, value: u32) -> bool {
        let spe = self.access(spe);
        let written = spe.inbox.write(&value.to_ne_bytes());
        spe.expect("write the mailbox", written).is_some()
    }

    fn read_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        let spe = self.access(spe);
        spe.expect("read the mailbox", spe.outbox.read_word())
    }

    fn read_interrupt_mailbox(&mut self, spe: SpeId) -> Option<u32> {
        let spe = self.access(spe);
        spe.has_mail = false;
        spe.expect("read the interrupt mailbox", spe.interrupt_box.read_word())
    }

    /// A command that the kernel refuses is a fault of the SPE, which the next wait reports.
    fn proxy_enqueue(&mut self, spe: SpeId, command: Command) -> Result<(), ProxyError> {
        let is_queued = self.access(spe).enqueue(command);
        is_queued.then_some(()).ok_or(ProxyError::Full)
    }

    fn proxy_idle_tags(&mut self, spe: SpeId) -> u16 {
        let spe = &mut self.spes[spe.0];
        spe.update_tags();
        !spe.busy_tags
    }

    fn allocate(&mut self, bytes: u64) -> Option<EffAddr> {
        let bytes = bytes.max(1).checked_next_multiple_of(LINE)?;
        let mapping = Mapping::new(&self.kernel, None, bytes).ok()?;
        let start = mapping.start();
        self.allocations.insert(start, mapping);
        Some(start)
    }

    fn free(&mut self, address: EffAddr) -> bool {
        self.allocations.remove(&address).is_some()
    }

    fn read_main(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        self.allocation(address, bytes.len())?.read(address, bytes);
        Ok(())
    }

    fn write_main(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        self.allocation(address, bytes.len())?.write(address, bytes);
        Ok(())
    }

    fn watch(&mut self, _address: EffAddr, _bytes: u64) {
        self.is_watching = true;
    }

    fn take_findings(&mut self) -> Vec<Finding> {
        Vec::new()
    }

    fn statistics(&mut self) -> Option<Stats> {
        None
    }
}
