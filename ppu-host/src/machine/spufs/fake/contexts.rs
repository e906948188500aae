//! `spu_create` and `spu_run`, after the kernel's `inode.c`, `run.c` and `fault.c`.

use std::mem;
use std::path::{Path, PathBuf};
use std::thread::{self, Thread};

use libc::pthread_t;
use moc_isa::{Instruction, Op};
use moc_sim::{DmaError, Fault, Wake};

use super::State;
use super::files::Open;
use super::system::{MOUNT_POINT, Mount};
use crate::machine::spufs::kernel::{Errno, Fd, Result, create, event, status, stop};
use crate::machine::{Cycles, LOCAL_STORE_SIZE, LsAddr, SpeId};

const ALL_FLAGS: u32 = 0x3f;
const GANG: u32 = 0x2;
const NOSCHED: u32 = 0x4;
/// The status of an SPU that runs.
const RUNNING: u32 = 0x1;
/// The size of the kernel's `struct spu_syscall_block`.
const SYSTEM_CALL_BLOCK: u32 = 56;

#[derive(Default)]
pub struct Context {
    /// `None` once it has been closed.
    pub path: Option<PathBuf>,
    has_events: bool,
    /// Whether it is on an SPE: from a `spu_run` until its registers are read or written.
    pub is_loaded: bool,
    /// The thread that is in `spu_run`.
    thread: Option<(pthread_t, Thread)>,
    /// What that is about to return, with the next address and the event.
    exit: Option<(Result<u32>, LsAddr, u32)>,
    pub status: u32,
    /// The proxy tags that the kernel waits for, and those that the MFC has been asked about.
    pub tag_wait: u32,
    pub query_mask: u32,
}

/// Why the simulator has returned.
#[derive(PartialEq, Eq)]
pub enum Progress {
    Event,
    Idle,
    Limit,
}

impl Context {
    pub fn is_running(&self) -> bool {
        self.status == RUNNING
    }

    pub fn is_leaving(&self) -> bool {
        self.exit.is_some()
    }

    /// Ends `spu_run` as `spufs_run_spu` does. The result depends only on the status and on whether
    /// a signal is pending: the error of a fault is overwritten.
    fn end(&mut self, status: u32, npc: LsAddr, event: u32, is_signalled: bool) {
        let result = match status::stop_code(status) {
            Some(stop::BREAKPOINT) => Err(Errno::EINTR),
            _ if !is_signalled || status & status::HALTED != 0 => Ok(status),
            None | Some(stop::SYSTEM_CALL) => Err(Errno::EINTR),
            Some(_) => Ok(status),
        };
        if let Some((_, thread)) = self.thread.as_ref().filter(|_| self.is_running()) {
            thread.unpark();
            (self.status, self.exit) = (status, Some((result, npc, event)));
        }
    }
}

impl State {
    pub fn create(&mut self, path: &Path, flags: u32) -> Result<Fd> {
        let parent = path.parent().ok_or(Errno::EEXIST)?;
        let is_context = |path| self.context_at(path).is_some();
        let is_at_root = parent == Path::new(MOUNT_POINT);
        assert!(
            flags & GANG == 0,
            "the gang would vanish with its first context"
        );
        if is_context(path) {
            Err(Errno::EEXIST)
        } else if path.starts_with(MOUNT_POINT) && !(is_at_root || is_context(parent)) {
            Err(Errno::ENOENT)
        } else if is_at_root && self.mount == Mount::Forbidden {
            Err(Errno::EACCES)
        } else if flags & !ALL_FLAGS != 0 || !is_at_root {
            Err(Errno::EINVAL)
        } else if flags & NOSCHED != 0 {
            Err(Errno::EPERM)
        } else {
            let spe = SpeId(self.contexts.len());
            assert!(
                spe.0 < self.spec.spes as usize,
                "the kernel would time-slice the contexts"
            );
            self.contexts.push(Context {
                path: Some(path.into()),
                has_events: flags & create::EVENTS != 0,
                ..Context::default()
            });
            Ok(self.install(Open::Context(spe)))
        }
    }

    pub fn context_at(&self, path: &Path) -> Option<SpeId> {
        let is_there = |context: &Context| context.path.as_deref() == Some(path);
        self.contexts.iter().position(is_there).map(SpeId)
    }

    /// The start of `spu_run`.
    pub fn enter(&mut self, file: Fd, npc: u32) -> Result<SpeId> {
        let Open::Context(spe) = *self.files.get(&file).ok_or(Errno::EBADF)? else {
            return Err(Errno::EINVAL);
        };
        self.maybe_interrupt()?;
        let context = &mut self.contexts[spe.0];
        assert!(context.thread.is_none(), "two threads run one context");
        // SAFETY: it has no preconditions.
        context.thread = Some((unsafe { libc::pthread_self() }, thread::current()));
        (context.is_loaded, context.status) = (true, RUNNING);
        self.simulator.start(spe, LsAddr(npc));
        Ok(spe)
    }

    /// Its end, if that has come: the result, and the status.
    pub fn leave(
        &mut self,
        spe: SpeId,
        npc: &mut u32,
        event: &mut u32,
    ) -> Option<(Result<u32>, u32)> {
        let context = &mut self.contexts[spe.0];
        let (result, next, reported) = context.exit.take()?;
        assert!(
            reported == 0 || context.has_events,
            "the fault would be a fatal signal"
        );
        (*npc, *event, context.thread) = (next.0, reported, None);
        Some((result, context.status))
    }

    /// A signal to a thread that is not in `spu_run` does nothing.
    pub fn interrupt(&mut self, thread: pthread_t) {
        let is_there = |context: &Context| context.thread.as_ref().is_some_and(|t| t.0 == thread);
        let Some(spe) = self.contexts.iter().position(is_there).map(SpeId) else {
            return;
        };
        let status = match self.simulator.pause(spe) {
            moc_sim::State::Running => 0,
            moc_sim::State::Blocked(_) => status::WAITING,
            // It has ended the run itself, which the simulator is about to say.
            moc_sim::State::Stopped | moc_sim::State::Faulted => return,
        };
        self.contexts[spe.0].end(status, self.simulator.pc(spe), 0, true);
    }

    pub fn run_until(&mut self, limit: Cycles) -> Progress {
        match self.simulator.run_until(Some(limit)) {
            Wake::Idle => return Progress::Idle,
            Wake::Time => return Progress::Limit,
            Wake::Stopped { spe, code } => self.stopped(spe, code),
            Wake::Fault { spe, fault } => self.faulted(spe, &fault),
            Wake::Mailbox(_) | Wake::Written | Wake::ProxyDone(_) => {}
        }
        Progress::Event
    }

    fn word(&self, spe: SpeId, address: LsAddr) -> u32 {
        let word = self.simulator.local_store(spe)[(address.0 % LOCAL_STORE_SIZE) as usize..]
            .first_chunk();
        word.copied().map_or(0, u32::from_be_bytes)
    }

    fn stopped(&mut self, spe: SpeId, code: u16) {
        let (next, is_signalled) = (self.simulator.pc(spe), mem::take(&mut self.is_signal_due));
        let block = self.word(spe, next);
        if code == stop::SYSTEM_CALL
            && !is_signalled
            && block <= LOCAL_STORE_SIZE - SYSTEM_CALL_BLOCK
        {
            // The kernel answers without leaving `spu_run`. The fake has no system call to offer.
            let result = (-i64::from(libc::ENOSYS)).to_be_bytes();
            self.simulator
                .patch_local_store(spe, LsAddr(block), &result);
            self.simulator.start(spe, next + 4);
        } else {
            self.contexts[spe.0].end(stopped_by(code), next, 0, is_signalled);
        }
    }

    fn faulted(&mut self, spe: SpeId, fault: &Fault) {
        let (mut next, is_signalled) = (
            self.simulator.pc(spe) + 4,
            mem::take(&mut self.is_signal_due),
        );
        let (mut status, mut event) = report(fault);
        // No fault stops the SPU at once, so it executes a `stop` that comes next.
        if let Some(stop) = Instruction::decode(self.word(spe, next)).filter(|it| it.op == Op::Stop)
        {
            (status, next) = (status | stopped_by(stop.imm as u16), next + 4);
        }
        // The status shows an invalid instruction before its interrupt comes, and a signal ends the
        // kernel's wait for that.
        if is_signalled {
            event &= !event::SPU_ERROR;
        }
        self.contexts[spe.0].end(status, next, event, is_signalled);
    }
}

/// The status of an SPU that has executed `stop code`.
fn stopped_by(code: u16) -> u32 {
    u32::from(code) << status::CODE_SHIFT | status::STOPPED
}

/// All that the kernel says about a fault: the status and the event.
fn report(fault: &Fault) -> (u32, u32) {
    match fault {
        Fault::Halted(_) => (status::HALTED, 0),
        Fault::IllegalInstruction(_) | Fault::NeedsPowerXCell(_) => {
            (status::INVALID_INSTRUCTION, event::SPU_ERROR)
        }
        Fault::NoSuchChannel(_) | Fault::WrongDirection(..) | Fault::TagUpdate(_) => {
            (status::INVALID_CHANNEL, event::SPU_ERROR)
        }
        Fault::Freed(_) | Fault::Protected(_) => (0, event::DATA_STORAGE),
        Fault::Dma { error, .. } => match error {
            DmaError::Unmapped(_) | DmaError::Register(_) => (0, event::DATA_STORAGE),
            DmaError::Opcode | DmaError::WrongQueue | DmaError::Tag | DmaError::AtomicPending => {
                (0, event::INVALID_DMA)
            }
            _ => (0, event::DMA_ALIGNMENT),
        },
        Fault::StackOverflow(_) => unreachable!("the hardware guards no stack"),
    }
}
