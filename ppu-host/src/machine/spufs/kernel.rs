//! The boundary between the back end and Linux: the system calls that it makes, and its loads and
//! stores in what they map. The constants are those of Linux 6.1's `asm/spu.h`.

use std::io;
use std::path::Path;
use std::time::Duration;

use libc::{c_int, pollfd, pthread_t};
pub use nix::errno::Errno;

use crate::machine::{Command, EffAddr, Signal};

pub type Result<T> = std::result::Result<T, Errno>;

/// The flags of `spu_create`.
pub mod create {
    /// Faults are returned by `spu_run`, instead of raising signals.
    pub const EVENTS: u32 = 0x1;
}

/// The bits of an SPU's status register, which `spu_run` returns and the file `cntl` shows.
pub mod status {
    pub const STOPPED: u32 = 0x2;
    pub const HALTED: u32 = 0x4;
    pub const WAITING: u32 = 0x8;
    pub const INVALID_INSTRUCTION: u32 = 0x20;
    pub const INVALID_CHANNEL: u32 = 0x40;
    /// Where the code of a `stop` is.
    pub const CODE_SHIFT: u32 = 16;

    /// The bits that say that the SPU has met an instruction which it cannot execute.
    pub const INVALID: u32 = INVALID_INSTRUCTION | INVALID_CHANNEL;

    /// The code of the `stop` that the SPU has executed, if it has.
    pub fn stop_code(status: u32) -> Option<u16> {
        (status & STOPPED != 0).then_some((status >> CODE_SHIFT) as u16)
    }
}

/// The codes of `stop` that the kernel acts on.
pub mod stop {
    /// The kernel makes the system call that the next word points at, and restarts the SPU.
    pub const SYSTEM_CALL: u16 = 0x2104;
    /// The kernel raises `SIGTRAP`, so `spu_run` fails with `EINTR`.
    pub const BREAKPOINT: u16 = 0x3fff;
}

/// The faults that `spu_run` reports in its event word.
pub mod event {
    pub const DMA_ALIGNMENT: u32 = 0x8;
    pub const SPU_ERROR: u32 = 0x10;
    pub const DATA_STORAGE: u32 = 0x40;
    pub const INVALID_DMA: u32 = 0x800;
    pub const ALL: u32 = DMA_ALIGNMENT | SPU_ERROR | DATA_STORAGE | INVALID_DMA;
}

/// The size of an SPE's problem-state area, which the file `psmap` maps.
pub const PROBLEM_STATE_SIZE: u64 = 0x2_0000;

/// Where a signal register is in the problem-state area.
pub fn signal_offset(signal: Signal) -> u64 {
    match signal {
        Signal::One => 0x1_400c,
        Signal::Two => 0x1_c00c,
    }
}

/// What the file `mfc` is given: the kernel's `struct mfc_dma_command`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ProxyCommand {
    pub padding: u32,
    pub local: u32,
    pub effective: u64,
    pub size: u16,
    pub tag: u16,
    pub class: u16,
    pub opcode: u16,
}

impl From<Command> for ProxyCommand {
    fn from(command: Command) -> Self {
        Self {
            padding: 0,
            local: command.local.0,
            effective: command.effective.0,
            // The kernel refuses this size, as it would the true one.
            size: command.size.try_into().unwrap_or(u16::MAX),
            tag: command.tag.into(),
            class: 0,
            opcode: command.opcode.into(),
        }
    }
}

/// A file descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fd(pub c_int);

/// Linux, or the fake. A method that is named after a system call is that call.
pub trait Kernel: Send + Sync {
    fn spu_create(&self, path: &Path, flags: u32) -> Result<Fd>;
    /// Runs an SPE from `npc`, which it updates even if it fails, and returns the SPU's status.
    ///
    /// A fault does not make it fail. It shows only in `event`, which the next call clears, and
    /// comes with any result: a plain status, that of a `stop`, or `EINTR` (`spufs_run_spu`).
    fn spu_run(&self, context: Fd, npc: &mut u32, event: &mut u32) -> Result<u32>;

    fn open(&self, path: &Path, flags: c_int) -> Result<Fd>;
    /// Makes one that never blocks.
    fn eventfd(&self) -> Result<Fd>;
    fn close(&self, file: Fd);
    fn read(&self, file: Fd, bytes: &mut [u8]) -> Result<usize>;
    fn write(&self, file: Fd, bytes: &[u8]) -> Result<usize>;
    fn poll(&self, files: &mut [pollfd], timeout: Duration) -> Result<()>;
    /// The names in a directory.
    fn list(&self, directory: &Path) -> io::Result<Vec<String>>;

    /// Sends a thread [`super::signals::interrupt`].
    ///
    /// # Safety
    ///
    /// The thread has not been joined.
    unsafe fn interrupt(&self, thread: pthread_t);
    /// The monotonic clock.
    fn clock(&self) -> Duration;

    /// Maps the start of a file, shared, or else zeroed memory in which DMA meets no page fault.
    fn mmap(&self, file: Option<Fd>, bytes: u64) -> Result<EffAddr>;
    /// # Safety
    ///
    /// The range is one that [`Kernel::mmap`] gave, and it is not used again.
    unsafe fn munmap(&self, address: EffAddr, bytes: u64);
    /// Loads from a mapping, each aligned quadword in one piece.
    ///
    /// # Safety
    ///
    /// The bytes are in a mapping of memory or of a local store.
    unsafe fn load(&self, address: EffAddr, bytes: &mut [u8]);
    /// Stores likewise. Until [`Kernel::sync`], the stores may be held back.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::load`].
    unsafe fn store(&self, address: EffAddr, bytes: &[u8]);
    /// The instruction `sync`: earlier loads and stores are done before any later one.
    fn sync(&self);
}
