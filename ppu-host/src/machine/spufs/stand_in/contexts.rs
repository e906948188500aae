//! `spu_create` and `spu_run`, after the kernel's `inode.c`, `run.c` and `fault.c`.

use std::path::{Path, PathBuf};
use std::thread::{self, Thread};

use libc::pthread_t;
use moc_sim::{DmaError, Fault, Wake};

use super::State;
use super::files::Open;
use super::system::{MOUNT_POINT, Mount};
use crate::machine::spufs::kernel::{Errno, Fd, Result, create, event, status};
use crate::machine::{Cycles, LsAddr, SpeId};

const ALL_FLAGS: u32 = 0x3f;
const NOSCHED: u32 = 0x4;
/// The stop by which an SPU asks the kernel itself for a system call.
const SYSTEM_CALL: u16 = 0x2104;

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
    ending: Option<(Result<u32>, LsAddr, u32)>,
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
        self.status == status::RUNNING
    }

    pub fn is_leaving(&self) -> bool {
        self.ending.is_some()
    }

    fn end(&mut self, result: Result<u32>, status: u32, npc: LsAddr, event: u32) {
        if let Some((_, thread)) = self.thread.as_ref().filter(|_| self.is_running()) {
            thread.unpark();
            (self.status, self.ending) = (status, Some((result, npc, event)));
        }
    }
}

impl State {
    pub fn create(&mut self, path: &Path, flags: u32) -> Result<Fd> {
        let parent = path.parent().ok_or(Errno::EEXIST)?;
        let is_context = |path| self.context_at(path).is_some();
        let is_gang = |path: &Path| self.gangs.iter().any(|gang| gang == path);
        let is_at_root = parent == Path::new(MOUNT_POINT);
        if is_gang(path) || is_context(path) {
            Err(Errno::EEXIST)
        } else if path.starts_with(MOUNT_POINT)
            && !(is_at_root || is_gang(parent) || is_context(parent))
        {
            Err(Errno::ENOENT)
        } else if is_at_root && self.mount == Mount::Forbidden {
            Err(Errno::EACCES)
        } else if flags & !ALL_FLAGS != 0
            || !(is_at_root || is_gang(parent) && flags & create::GANG == 0)
        {
            Err(Errno::EINVAL)
        } else if flags & create::GANG != 0 {
            self.gangs.push(path.into());
            Ok(self.install(Open::Gang(path.into())))
        } else if flags & NOSCHED != 0 {
            Err(Errno::EPERM)
        } else {
            let spe = SpeId(self.contexts.len());
            assert!(
                spe.0 < self.spec.spes as usize,
                "contexts would take turns on the SPEs"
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
        (context.is_loaded, context.status) = (true, status::RUNNING);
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
        let (result, next, reported) = context.ending.take()?;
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
        self.contexts[spe.0].end(Err(Errno::EINTR), status, self.simulator.pc(spe), 0);
    }

    pub fn run_until(&mut self, limit: Cycles) -> Progress {
        match self.simulator.run_until(Some(limit)) {
            Wake::Idle => return Progress::Idle,
            Wake::Time => return Progress::Limit,
            Wake::Stopped { spe, code } if code == SYSTEM_CALL => self.refuse_system_call(spe),
            Wake::Stopped { spe, code } => {
                let status = u32::from(code) << status::CODE_SHIFT | status::STOPPED;
                let result = match status {
                    status::BREAKPOINT => Err(Errno::EINTR),
                    _ => Ok(status),
                };
                self.contexts[spe.0].end(result, status, self.simulator.pc(spe), 0);
            }
            Wake::Fault { spe, fault } => {
                let (result, status, event) = report(&fault);
                self.contexts[spe.0].end(result, status, self.simulator.pc(spe) + 4, event);
            }
            Wake::Mailbox(_) | Wake::Written | Wake::ProxyDone(_) => {}
        }
        Progress::Event
    }

    /// The kernel answers without leaving `spu_run`. The stand-in has no call to offer.
    fn refuse_system_call(&mut self, spe: SpeId) {
        let next = self.simulator.pc(spe);
        let word = self.simulator.local_store(spe)[next.0 as usize..].first_chunk();
        let block = LsAddr(word.copied().map_or(0, u32::from_be_bytes));
        let result = -i64::from(libc::ENOSYS);
        (self.simulator).patch_local_store(spe, block, &result.to_be_bytes());
        self.simulator.start(spe, next + 4);
    }
}

/// All that the kernel says about a fault: the result of `spu_run`, the status and the event.
fn report(fault: &Fault) -> (Result<u32>, u32, u32) {
    let class_0 = |status, event| (Err(Errno::EIO), status, event);
    let class_1 = (Err(Errno::EFAULT), 0, event::DATA_STORAGE);
    match fault {
        Fault::Halted(_) => (Ok(status::HALTED), status::HALTED, 0),
        Fault::IllegalInstruction(_) | Fault::NeedsPowerXCell(_) => {
            class_0(status::INVALID_INSTRUCTION, event::SPU_ERROR)
        }
        Fault::NoSuchChannel(_) | Fault::WrongDirection(..) | Fault::TagUpdate(_) => {
            class_0(status::INVALID_CHANNEL, event::SPU_ERROR)
        }
        Fault::Freed(_) => class_1,
        Fault::Dma { error, .. } => match error {
            DmaError::Unmapped(_) | DmaError::Register(_) => class_1,
            DmaError::Opcode | DmaError::WrongQueue | DmaError::Tag | DmaError::AtomicPending => {
                class_0(0, event::INVALID_DMA)
            }
            _ => class_0(0, event::DMA_ALIGNMENT),
        },
        Fault::StackOverflow(_) => unreachable!("the hardware guards no stack"),
    }
}
