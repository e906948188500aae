//! A [`Kernel`] with a simulated Cell under it, for testing the back end without a console.
//!
//! It keeps the rules of Linux 6.1's spufs for the calls and files that the back end uses, and takes
//! the worst case wherever the kernel has a choice: calls are interrupted, an SPU runs on after a
//! fault, mappings lie 4 GiB apart, and stores into them are held back until `sync`. What would
//! hang or crash on a console is a panic here.
//!
//! Its clock is the simulator's, which advances within the calls of the PPU's thread. Mappings have
//! the simulator's addresses, so they exist only for [`Kernel::load`] and [`Kernel::store`].

mod contexts;
mod files;
mod memory;
mod system;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, io, thread};

use crossbeam_utils::Backoff;
use libc::{c_int, pollfd, pthread_t};
use moc_sim::{Options, Simulator};

use self::contexts::Context;
use self::files::Open;
use self::system::Mount;
use super::kernel::{Errno, Fd, Kernel, Result, status, stop};
use crate::machine::{Cycles, EffAddr, MachineSpec};

/// `MACHINE` puts the fake in Linux's place. After a comma may come a seed, `unmounted` or
/// `forbidden`. It is for MOC's own tests, and may change or go.
const VARIABLE: &str = "__MOC_FAKE_SPUFS";

/// What a system call and a reading of the clock cost. Estimates.
const CALL: Cycles = Cycles(400);
const CLOCK: Cycles = Cycles(100);
/// How far the simulator runs before the other threads get a turn.
const SLICE: Cycles = Cycles(1 << 14);
/// One in this many of the calls that a signal can interrupt is interrupted.
const INTERRUPTION_PERIOD: u32 = 13;

/// What `spu_run` leaves in the event word if it fails before it has the context's lock.
const UNINITIALISED: u32 = 0xdead_beef;

pub struct FakeKernel {
    state: Mutex<State>,
    /// How many threads want `state`.
    // ORDER(queued): a hint for fairness, which publishes nothing.
    queued: AtomicUsize,
    /// Ends a `poll` on an idle machine.
    woken: Condvar,
}

struct State {
    spec: MachineSpec,
    simulator: Simulator,
    mount: Mount,
    files: BTreeMap<Fd, Open>,
    /// Context *i* has SPE *i*.
    contexts: Vec<Context>,
    held_stores: Vec<(EffAddr, Vec<u8>)>,
    interruptible_calls: u32,
    /// Whether a signal comes just as an SPU next stops or faults.
    is_signal_due: bool,
}

type Locked<'a> = MutexGuard<'a, State>;

impl State {
    fn maybe_interrupt(&mut self) -> Result<()> {
        self.interruptible_calls = (self.interruptible_calls + 1) % INTERRUPTION_PERIOD;
        match self.interruptible_calls {
            0 => Err(Errno::EINTR),
            _ => Ok(()),
        }
    }
}

impl FakeKernel {
    pub fn new(spec: MachineSpec, seed: Option<u64>) -> Self {
        let options = Options {
            seed,
            ..Options::default()
        };
        let mut simulator = Simulator::new(&spec, options);
        simulator.scatter_addresses();
        let state = State {
            simulator,
            mount: Mount::Usable,
            spec,
            files: BTreeMap::new(),
            contexts: Vec::new(),
            held_stores: Vec::new(),
            interruptible_calls: 0,
            is_signal_due: false,
        };
        Self {
            state: Mutex::new(state),
            queued: AtomicUsize::new(0),
            woken: Condvar::new(),
        }
    }

    pub fn from_environment() -> Option<Self> {
        let setting = env::var(VARIABLE).ok()?;
        let (machine, detail) = setting.split_once(',').unwrap_or((&setting, ""));
        let fake = Self::new(MachineSpec::open(machine).ok()?, detail.parse().ok());
        fake.lock().mount = match detail {
            "unmounted" => Mount::Absent,
            "forbidden" => Mount::Forbidden,
            _ => Mount::Usable,
        };
        Some(fake)
    }

    /// Makes a signal reach an SPU's thread just as the SPU next stops or faults.
    #[cfg(test)]
    pub fn signal_at_next_exit(&self) {
        self.lock().is_signal_due = true;
    }

    fn lock(&self) -> Locked<'_> {
        self.queued.fetch_add(1, Relaxed);
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.queued.fetch_sub(1, Relaxed);
        state
    }

    /// Locks after the SPEs' threads have had their turn, which a busy PPU would deny them.
    fn lock_last(&self) -> Locked<'_> {
        let backoff = Backoff::new();
        loop {
            let state = self.lock();
            if self.queued.load(Relaxed) == 0 && !state.contexts.iter().any(Context::is_leaving) {
                return state;
            }
            drop(state);
            backoff.snooze();
        }
    }

    /// Locks, and lets `cost` pass.
    fn call(&self, cost: Cycles) -> Locked<'_> {
        let mut state = self.lock_last();
        state.simulator.spend(cost);
        let now = state.simulator.now();
        while state.run_until(now) == contexts::Progress::Event {}
        state
    }
}

impl Kernel for FakeKernel {
    fn spu_create(&self, path: &Path, flags: u32) -> Result<Fd> {
        self.lock().create(path, flags)
    }

    fn spu_run(&self, context: Fd, npc: &mut u32, event: &mut u32) -> Result<u32> {
        *event = UNINITIALISED;
        let spe = self.lock().enter(context, *npc)?;
        self.woken.notify_all();
        let (result, status) = loop {
            if let Some(left) = self.lock().leave(spe, npc, event) {
                break left;
            }
            thread::park();
        };
        if status::stop_code(status) == Some(stop::BREAKPOINT) {
            // SAFETY: it runs a handler, or ends the process as the kernel would.
            unsafe { libc::raise(libc::SIGTRAP) };
        }
        result
    }

    fn open(&self, path: &Path, flags: c_int) -> Result<Fd> {
        self.lock().open(path, flags)
    }

    fn eventfd(&self) -> Result<Fd> {
        Ok(self.lock().install(Open::Eventfd(0)))
    }

    fn close(&self, file: Fd) {
        self.lock().close(file);
    }

    fn read(&self, file: Fd, bytes: &mut [u8]) -> Result<usize> {
        self.lock().read(file, bytes)
    }

    fn write(&self, file: Fd, bytes: &[u8]) -> Result<usize> {
        let written = self.lock().write(file, bytes);
        self.woken.notify_all();
        written
    }

    fn poll(&self, files: &mut [pollfd], timeout: Duration) -> Result<()> {
        let mut state = self.call(CALL);
        state.maybe_interrupt()?;
        let cycles = timeout.as_nanos() * u128::from(state.spec.clock_khz) / 1_000_000;
        let end = state.simulator.now() + Cycles(cycles as u64);
        while !state.poll(files) && state.simulator.now() < end {
            let limit = end.min(state.simulator.now() + SLICE);
            if state.run_until(limit) == contexts::Progress::Idle {
                // Only another thread can end the wait, and that takes real time.
                let waited = self.woken.wait_timeout(state, timeout);
                let (idle, wait) = waited.unwrap_or_else(PoisonError::into_inner);
                state = idle;
                if wait.timed_out() {
                    while state.run_until(end) == contexts::Progress::Event {}
                    let rest = end - state.simulator.now();
                    state.simulator.spend(rest);
                }
            }
            drop(state);
            state = self.lock_last();
            // A signal, such as Ctrl-C, may come at any time in a long wait.
            state.maybe_interrupt()?;
        }
        Ok(())
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        Ok(self.lock().list(directory)?)
    }

    unsafe fn interrupt(&self, thread: pthread_t) {
        self.lock().interrupt(thread);
    }

    fn clock(&self) -> Duration {
        let state = self.call(CLOCK);
        Duration::from_secs_f64(state.spec.seconds(state.simulator.now()))
    }

    fn mmap(&self, file: Option<Fd>, bytes: u64) -> Result<EffAddr> {
        self.lock().map(file, bytes)
    }

    unsafe fn munmap(&self, address: EffAddr, _bytes: u64) {
        self.lock().simulator.free(address);
    }

    unsafe fn load(&self, address: EffAddr, bytes: &mut [u8]) {
        self.lock().load(address, bytes);
    }

    unsafe fn store(&self, address: EffAddr, bytes: &[u8]) {
        self.lock().hold_store(address, bytes);
    }

    fn sync(&self) {
        self.lock().release_stores();
    }
}
