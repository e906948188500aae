//! One SPE: its context's files, and what it is doing.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use libc::{O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY};
use moc_isa::Channel;

use super::handles::{File, Mapping};
use super::kernel::{Errno, Kernel, PROBLEM_STATE_SIZE, ProxyCommand, Result, status};
use super::runner::{Exit, Runner};
use super::{SpufsError, fault};
use crate::machine::{Command, Cycles, Event, LOCAL_STORE_SIZE, LsAddr, SpeId};

const INTERRUPTS_ENABLED: u32 = 1;

/// Why an SPE is out of `spu_run`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspension {
    /// It has not been started, or waits to be served, or has ended.
    Stopped,
    /// The PPU has interrupted it, to inspect it.
    Paused { was_blocked: bool },
    /// It runs again at this time.
    Asleep(Cycles),
}

pub struct Spe {
    /// First, so that the SPE has stopped before anything is unmapped.
    runner: Runner,
    id: SpeId,
    kernel: Arc<dyn Kernel>,
    directory: PathBuf,
    pub store: Mapping,
    /// Only other SPEs' DMA touches it. The PPU would wait there for ever whenever the kernel has
    /// taken the context off its SPE, so it uses the files.
    pub problem_state: Mapping,
    pub signals: [File; 2],
    pub inbox: File,
    pub outbox: File,
    pub interrupt_box: File,
    mfc: File,
    /// The proxy tags that have been used since they were last seen idle.
    pub busy_tags: u16,
    /// Whether the interrupt mailbox has been reported full, and not read since.
    pub has_mail: bool,
    /// `None` while it runs.
    pub suspension: Option<Suspension>,
    npc: u32,
    /// What the PPU has still to be told.
    pub event: Option<Event>,
}

impl Spe {
    /// Opens the files of `context`, which are in `directory`.
    pub fn new(
        kernel: &Arc<dyn Kernel>,
        id: SpeId,
        context: File,
        directory: PathBuf,
        doorbell: &Arc<File>,
    ) -> std::result::Result<Self, SpufsError> {
        let open = |name, flags| {
            let path = directory.join(name);
            File::open(kernel, &path, flags).map_err(SpufsError::of("open", path))
        };
        let map = |name, bytes| {
            Mapping::new(kernel, Some(&open(name, O_RDWR)?), bytes)
                .map_err(SpufsError::of("map", directory.join(name)))
        };
        Ok(Self {
            store: map("mem", LOCAL_STORE_SIZE.into())?,
            problem_state: map("psmap", PROBLEM_STATE_SIZE)?,
            signals: [open("signal1", O_WRONLY)?, open("signal2", O_WRONLY)?],
            inbox: open("wbox", O_WRONLY | O_NONBLOCK)?,
            outbox: open("mbox", O_RDONLY)?,
            interrupt_box: open("ibox", O_RDONLY | O_NONBLOCK)?,
            mfc: open("mfc", O_RDWR | O_NONBLOCK)?,
            runner: Runner::new(kernel, context, directory.join("cntl"), doorbell)
                .map_err(SpufsError::Thread)?,
            id,
            kernel: Arc::clone(kernel),
            directory,
            busy_tags: 0,
            has_mail: false,
            suspension: Some(Suspension::Stopped),
            npc: 0,
            event: None,
        })
    }

    /// Turns an error that only a broken system gives into a fault. `EAGAIN` is just `None`.
    pub fn expect<T>(&mut self, attempt: &str, result: Result<T>) -> Option<T> {
        if let Some(errno) = result
            .as_ref()
            .err()
            .filter(|&&errno| errno != Errno::EAGAIN)
        {
            let cause = format!("cannot {attempt} through spufs: {}", errno.desc());
            let spe = self.id;
            self.event = Some(Event::Fault { spe, cause });
        }
        result.ok()
    }

    /// Writes the start of a file that is not kept open.
    pub fn set(&mut self, name: &str, bytes: &[u8]) {
        let file = File::open(&self.kernel, &self.directory.join(name), O_WRONLY);
        self.expect(
            &format!("write `{name}`"),
            file.and_then(|file| file.write(bytes)),
        );
    }

    /// To give them, the kernel takes the context off its SPE until the next `spu_run`.
    pub fn registers(&self) -> Vec<u8> {
        File::contents(&self.kernel, &self.directory.join("regs")).unwrap_or_default()
    }

    pub fn read(&self, address: LsAddr, bytes: &mut [u8]) {
        self.store
            .read(self.store.start() + u64::from(address.0), bytes);
    }

    pub fn write(&self, address: LsAddr, bytes: &[u8]) {
        self.store
            .write(self.store.start() + u64::from(address.0), bytes);
    }

    fn word(&self, address: LsAddr) -> u32 {
        let mut word = [0; 4];
        self.read(address, &mut word);
        u32::from_be_bytes(word)
    }

    pub fn pc(&self) -> LsAddr {
        LsAddr((self.npc & !3) % LOCAL_STORE_SIZE)
    }

    pub fn set_pc(&mut self, pc: LsAddr) {
        self.npc = pc.0 | self.npc & INTERRUPTS_ENABLED;
    }

    pub fn run(&mut self) {
        self.suspension = None;
        self.runner.run(self.npc);
    }

    pub fn unpause(&mut self) {
        if let Some(Suspension::Paused { .. }) = self.suspension {
            self.run();
        }
    }

    /// Notices whether the SPE has stopped. This makes no system call.
    pub fn check(&mut self) {
        if let Some(exit) = self.runner.take_exit() {
            self.conclude(exit);
        }
    }

    pub fn pause(&mut self) {
        if let Some(exit) = self.runner.pause() {
            self.conclude(exit);
        }
    }

    fn conclude(&mut self, exit: Exit) {
        let spe = self.id;
        (self.npc, self.suspension) = (exit.npc, Some(Suspension::Stopped));
        match (exit.error, status::stop_code(exit.status)) {
            (Some(Errno::EINTR), _) => {
                let was_blocked = exit.status & status::WAITING != 0;
                self.suspension = Some(Suspension::Paused { was_blocked });
            }
            (None, Some(code)) if !exit.is_fault() => {
                let next = self.pc();
                self.event.get_or_insert(Event::Stopped { spe, code, next });
            }
            _ => {
                let (cause, pc) = fault::explain(exit, |address| self.word(address));
                self.set_pc(pc);
                self.event = Some(Event::Fault { spe, cause });
            }
        }
    }

    /// Pauses the SPE, and says which channel it was waiting for.
    pub fn blocked_on(&mut self) -> Option<Channel> {
        self.pause();
        let was_blocked = self.suspension == Some(Suspension::Paused { was_blocked: true });
        fault::channel_of(self.word(self.pc())).filter(|_| was_blocked)
    }

    /// Returns whether the command was queued.
    pub fn enqueue(&mut self, command: Command) -> bool {
        // Even with `O_NONBLOCK`, the write waits until the context is loaded. A stopped one may
        // have been saved, and only this thread can restart it, so the command is refused for now.
        self.check();
        let command = ProxyCommand::from(command);
        let written = match self.runner.is_running() {
            true => self.mfc.write(bytemuck::bytes_of(&command)),
            false => Err(Errno::EAGAIN),
        };
        let is_queued = self.expect("queue a proxy DMA", written).is_some();
        if is_queued {
            self.busy_tags |= 1 << command.tag;
        }
        is_queued
    }

    /// Forgets the busy tags whose commands have all ended.
    pub fn update_tags(&mut self) {
        // A read that does not block shows only the tags of the MFC's query mask, and never fails
        // with `EAGAIN`. It is `poll` that sets the mask, and that says when a read is worthwhile.
        let mut files = [self.mfc.readable()];
        if self.busy_tags != 0
            && self.kernel.poll(&mut files, Duration::ZERO).is_ok()
            && files[0].revents != 0
        {
            let idle = self.expect("read the proxy tags", self.mfc.read_word());
            self.busy_tags &= !(idle.unwrap_or(0) as u16);
        }
    }
}
