//! What a PPU can do to its SPEs. The trait offers only what Linux's spufs can, so that the code
//! above it is right on a real Cell as well as on the simulator.
//!
//! On the simulator, time passes for the SPEs only inside the methods marked *timed*.

pub mod open;
pub(crate) mod simulator;
pub(crate) mod spufs;

use std::ops::Range;
use std::time::Duration;

pub use moc_sim::{
    Command, Cycles, EffAddr, Finding, LsAddr, MachineSpec, Observation, Program, ProxyError,
    Signal, SpeId, Stats, Unmapped, Watchpoint, opcode,
};

/// The size of a local store, in bytes.
pub const LOCAL_STORE_SIZE: u32 = 256 * 1024;

/// How a program is started.
pub struct Entry {
    /// The contents of `$3` to `$6`.
    pub arguments: [u128; 4],
    /// Whether the program keeps the stack space that is left in word 1 of `$1`, so that a
    /// machine may fault when it runs out.
    pub tracks_stack: bool,
}

/// Where an SPE that is not running has got to.
#[derive(Clone, Copy)]
pub struct Context {
    pub pc: LsAddr,
    /// The return address in `$0`.
    pub link: LsAddr,
    /// The stack pointer in `$1`.
    pub stack: LsAddr,
    /// Word 1 of `$1`: the stack space that is left, if the program keeps it there.
    pub stack_room: i32,
}

impl Context {
    /// From the registers `$0` and `$1`.
    pub fn new(pc: LsAddr, [link, stack]: [u128; 2]) -> Self {
        Self {
            pc,
            link: LsAddr((link >> 96) as u32),
            stack: LsAddr((stack >> 96) as u32),
            stack_room: (stack >> 64) as i32,
        }
    }
}

/// What ends a wait.
#[derive(Debug)]
pub enum Event {
    /// An SPE executed `stop`. It stays stopped until [`Machine::resume`].
    Stopped { spe: SpeId, code: u16, next: LsAddr },
    /// An SPE did something illegal, and cannot go on.
    Fault { spe: SpeId, cause: String },
    /// An SPE may have written an outbound mailbox.
    Mailbox(SpeId),
    /// Watched main storage may have been written, or a proxy command may have ended.
    Transfer,
    /// The deadline has passed.
    Deadline,
    /// Nothing will ever happen again, unless the PPU acts.
    Stuck,
}

/// A Cell, as its PPU sees it.
pub trait Machine: Send {
    /// Its size, its clock, and the thresholds between memcpy and DMA.
    fn spec(&self) -> &MachineSpec;

    /// The PPU's clock: cycles since the machine was opened.
    fn now(&self) -> Cycles;
    /// The time of day, since 1970.
    fn time_of_day(&self) -> Duration;
    /// Accounts for work on the PPU. *Timed.*
    fn spend(&mut self, cycles: Cycles);
    /// Waits for an event; with a deadline of `now()`, only looks for one. Real SPEs report
    /// [`Event::Transfer`] only to a wait that has a deadline, which they may overrun. *Timed.*
    fn next_event(&mut self, deadline: Option<Cycles>) -> Event;
    /// If the SPEs run on while the PPU computes: a way for another thread to sleep until one may
    /// have stopped, and no longer than a few milliseconds.
    fn await_stop(&self) -> Option<Box<dyn Fn() + Send>> {
        None
    }

    /// Copies a program into a local store, and puts the SPE's signal 2 in OR mode.
    fn load(&mut self, spe: SpeId, program: &Program);
    /// Starts a loaded SPE.
    fn start(&mut self, spe: SpeId, pc: LsAddr, entry: &Entry);
    /// Restarts a stopped SPE, once `pause` and the cost of serving a stop have passed.
    fn resume(&mut self, spe: SpeId, pc: LsAddr, pause: Duration);
    /// The registers that a backtrace starts from.
    fn context(&mut self, spe: SpeId) -> Context;
    /// The channel on which an SPE is blocked, by name.
    fn blocked_on(&mut self, spe: SpeId) -> Option<String>;

    /// Reads the local store of an SPE that is not running.
    fn read_store(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]);
    /// Writes the local store of an SPE that is not running.
    fn write_store(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]);
    /// Reads a local store through its uncached mapping. *Timed.*
    fn read_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &mut [u8]);
    /// Writes a local store through its mapping. The quadwords of one call land in any order,
    /// but before those of the next. *Timed.*
    fn write_mapped(&mut self, spe: SpeId, address: LsAddr, bytes: &[u8]);
    /// The effective address of a local store.
    fn store_address(&self, spe: SpeId) -> EffAddr;

    /// The effective address of a signal register, for `sndsig`.
    fn signal_address(&self, spe: SpeId, signal: Signal) -> EffAddr;
    /// Writes a signal register, after all earlier mapped writes. *Timed.*
    fn write_signal(&mut self, spe: SpeId, signal: Signal, value: u32);
    /// Writes the inbound mailbox, and returns whether it had room. *Timed.*
    fn write_mailbox(&mut self, spe: SpeId, value: u32) -> bool;
    /// Empties the outbound mailbox. *Timed.*
    fn read_mailbox(&mut self, spe: SpeId) -> Option<u32>;
    /// Empties the outbound interrupt mailbox. *Timed.*
    fn read_interrupt_mailbox(&mut self, spe: SpeId) -> Option<u32>;

    /// Adds a get or a put, with a tag below 16, to an SPE's eight-entry proxy queue. *Timed.*
    fn proxy_enqueue(&mut self, spe: SpeId, command: Command) -> Result<(), ProxyError>;
    /// One bit for each proxy tag that has no command outstanding. *Timed.*
    fn proxy_idle_tags(&mut self, spe: SpeId) -> u16;

    /// Allocates zeroed main storage, aligned to 128 bytes.
    fn allocate(&mut self, bytes: u64) -> Option<EffAddr>;
    /// Frees main storage, and returns whether `address` was an allocation.
    fn free(&mut self, address: EffAddr) -> bool;
    /// Reads allocated main storage.
    fn read_main(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped>;
    /// Writes allocated main storage.
    fn write_main(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped>;
    /// Makes DMA into this range of main storage end a wait, with [`Event::Transfer`].
    fn watch(&mut self, address: EffAddr, bytes: u64);

    /// The mistakes that the machine has noticed since it was last asked, if it looks for any.
    fn take_findings(&mut self) -> Vec<Finding>;
    /// Chooses the functions whose calls are observed, if the machine can observe any. Its profile
    /// counts what they run of `library` as theirs.
    fn watch_calls(&mut self, _: SpeId, _: Vec<Watchpoint>, _library: &[Range<LsAddr>]) {}
    /// What it has observed since it was last asked: up to `now()`, or all if `is_last`.
    fn take_observations(&mut self, _is_last: bool) -> Vec<(Cycles, Observation)> {
        Vec::new()
    }
    /// What the machine has counted, if it counts.
    fn statistics(&mut self) -> Option<Stats>;
}
