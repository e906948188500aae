//! A context's files, after the kernel's `file.c`.

use std::path::Path;

use libc::{O_ACCMODE, O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY, c_int, pollfd};
use moc_isa::Reg;
use moc_sim::SignalMode;

use super::{CALL, State};
use crate::machine::spufs::kernel::{Errno, Fd, ProxyCommand, Result};
use crate::machine::{Command, EffAddr, LsAddr, ProxyError, Signal, SpeId, opcode};

/// The size of the file `regs`.
const REGISTERS_SIZE: usize = 128 * 16;

/// The files that are modelled, and how each may be opened.
const FILES: [(&str, Kind, c_int); 12] = [
    ("mem", Kind::Store, O_RDWR),
    ("psmap", Kind::ProblemState, O_RDWR),
    ("regs", Kind::Registers, O_RDWR),
    ("cntl", Kind::Control, O_RDWR),
    ("mbox", Kind::Outbox, O_RDONLY),
    ("ibox", Kind::InterruptBox, O_RDONLY),
    ("wbox", Kind::Inbox, O_WRONLY),
    ("signal1", Kind::Signal(Signal::One), O_RDWR),
    ("signal2", Kind::Signal(Signal::Two), O_RDWR),
    ("signal1_type", Kind::SignalType(Signal::One), O_RDWR),
    ("signal2_type", Kind::SignalType(Signal::Two), O_RDWR),
    ("mfc", Kind::Mfc, O_RDWR),
];

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Store,
    ProblemState,
    Registers,
    Control,
    Outbox,
    InterruptBox,
    Inbox,
    Signal(Signal),
    SignalType(Signal),
    Mfc,
}

#[derive(Clone, Copy)]
pub struct ContextFile {
    pub spe: SpeId,
    pub kind: Kind,
    pub flags: c_int,
    position: usize,
}

pub enum Open {
    Context(SpeId),
    File(ContextFile),
    /// A file of `/proc`: what is still to be read.
    Text(Vec<u8>),
    Eventfd(u64),
}

impl ContextFile {
    /// The error of a call that would block.
    fn would_block(self) -> Errno {
        assert!(
            self.flags & O_NONBLOCK != 0,
            "the PPU would block in {:?}",
            self.kind
        );
        Errno::EAGAIN
    }
}

/// Copies as much as fits.
fn give(contents: &[u8], to: &mut [u8]) -> usize {
    let length = contents.len().min(to.len());
    to[..length].copy_from_slice(&contents[..length]);
    length
}

/// The kernel's `spufs_check_valid_dma`.
fn is_valid(command: &ProxyCommand) -> bool {
    use opcode::*;
    let is_aligned = match command.size % 16 {
        0 => command.local.is_multiple_of(16),
        size @ (1 | 2 | 4 | 8) => command.local.is_multiple_of(size.into()),
        _ => false,
    };
    matches!(
        command.opcode.try_into(),
        Ok(PUT | PUTF | PUTB | GET | GETF | GETB)
    ) && u64::from(command.local % 16) == command.effective % 16
        && is_aligned
        && command.size <= 16 * 1024
        && command.tag < 16
        && command.class == 0
}

impl From<ProxyCommand> for Command {
    fn from(command: ProxyCommand) -> Self {
        Self {
            opcode: command.opcode as u8,
            local: LsAddr(command.local),
            effective: EffAddr(command.effective),
            size: command.size.into(),
            tag: command.tag as u8,
        }
    }
}

impl State {
    pub fn install(&mut self, open: Open) -> Fd {
        let fd = Fd(self
            .files
            .last_key_value()
            .map_or(3, |(last, _)| last.0 + 1));
        self.files.insert(fd, open);
        fd
    }

    pub fn open(&mut self, path: &Path, flags: c_int) -> Result<Fd> {
        if let Some(text) = self.system_file(path) {
            return Ok(self.install(Open::Text(text.into())));
        }
        let spe = path.parent().and_then(|parent| self.context_at(parent));
        let file = FILES.iter().find(|(name, ..)| path.ends_with(name));
        let (spe, &(_, kind, allowed)) = spe.zip(file).ok_or(Errno::ENOENT)?;
        if allowed != O_RDWR && allowed != flags & O_ACCMODE {
            return Err(Errno::EACCES);
        }
        Ok(self.install(Open::File(ContextFile {
            spe,
            kind,
            flags,
            position: 0,
        })))
    }

    pub fn close(&mut self, file: Fd) {
        if let Open::Context(spe) = self.files.remove(&file).expect("a file is closed once") {
            self.contexts[spe.0].path = None;
        }
    }

    pub fn read(&mut self, file: Fd, bytes: &mut [u8]) -> Result<usize> {
        match self.files.get_mut(&file).ok_or(Errno::EBADF)? {
            Open::Context(_) => Err(Errno::EISDIR),
            Open::Eventfd(_) if bytes.len() < 8 => Err(Errno::EINVAL),
            Open::Eventfd(0) => Err(Errno::EAGAIN),
            Open::Eventfd(count) => Ok(give(&std::mem::take(count).to_ne_bytes(), bytes)),
            Open::Text(rest) => Ok(rest.drain(..give(rest, bytes)).count()),
            &mut Open::File(open) => {
                self.transfer(file, open, O_WRONLY, |state| state.read_file(open, bytes))
            }
        }
    }

    pub fn write(&mut self, file: Fd, bytes: &[u8]) -> Result<usize> {
        match self.files.get_mut(&file).ok_or(Errno::EBADF)? {
            Open::Eventfd(count) => {
                *count += u64::from_ne_bytes(*bytes.first_chunk().ok_or(Errno::EINVAL)?);
                Ok(8)
            }
            &mut Open::File(open) => {
                self.transfer(file, open, O_RDONLY, |state| state.write_file(open, bytes))
            }
            _ => Err(Errno::EBADF),
        }
    }

    /// What reading and writing a context's file have in common.
    fn transfer(
        &mut self,
        file: Fd,
        mut open: ContextFile,
        wrong_mode: c_int,
        action: impl FnOnce(&mut Self) -> Result<usize>,
    ) -> Result<usize> {
        if open.flags & O_ACCMODE == wrong_mode {
            return Err(Errno::EBADF);
        }
        self.simulator.spend(CALL);
        self.maybe_interrupt()?;
        let length = action(self)?;
        open.position += length;
        self.files.insert(file, Open::File(open));
        Ok(length)
    }

    /// Takes a context off its SPE, as `spu_acquire_saved` does.
    fn save(&mut self, spe: SpeId) {
        let context = &mut self.contexts[spe.0];
        context.is_loaded = context.is_running();
    }

    fn read_file(&mut self, file: ContextFile, bytes: &mut [u8]) -> Result<usize> {
        let ContextFile { spe, position, .. } = file;
        let rest = |contents: &[u8]| contents[position.min(contents.len())..].to_vec();
        let word = |word: u32| word.to_ne_bytes().to_vec();
        let contents = match file.kind {
            Kind::Outbox | Kind::InterruptBox if bytes.len() < 4 => return Err(Errno::EINVAL),
            Kind::Outbox => word(self.simulator.read_mailbox(spe).ok_or(Errno::EAGAIN)?),
            Kind::InterruptBox => word(
                self.simulator
                    .read_interrupt_mailbox(spe)
                    .ok_or_else(|| file.would_block())?,
            ),
            Kind::Mfc if bytes.len() != 4 => return Err(Errno::EINVAL),
            Kind::Mfc => {
                // The kernel works out `EAGAIN`, and then returns the register all the same.
                file.would_block();
                let idle = self.tag_status(spe);
                self.contexts[spe.0].tag_wait &= !idle;
                word(idle)
            }
            Kind::Control => rest(format!("{:#010x}", self.contexts[spe.0].status).as_bytes()),
            Kind::Registers => {
                self.save(spe);
                let register = |number| self.simulator.register(spe, Reg::new(number));
                rest(
                    &(0..128)
                        .flat_map(|n| register(n).to_be_bytes())
                        .collect::<Vec<_>>(),
                )
            }
            Kind::ProblemState => return Err(Errno::EINVAL),
            kind => unimplemented!("reading {kind:?}"),
        };
        Ok(give(&contents, bytes))
    }

    fn write_file(&mut self, file: ContextFile, bytes: &[u8]) -> Result<usize> {
        let spe = file.spe;
        let word = bytes
            .first_chunk()
            .copied()
            .map(u32::from_ne_bytes)
            .ok_or(Errno::EINVAL);
        match file.kind {
            Kind::Inbox => match self.simulator.write_mailbox(spe, word?) {
                true => Ok(4),
                false => Err(file.would_block()),
            },
            Kind::Signal(signal) => {
                self.simulator.write_signal(spe, signal, word?);
                Ok(4)
            }
            Kind::SignalType(signal) => {
                // It is read as text, and what is not a number counts as zero.
                let mode = match bytes.first() {
                    Some(b'1'..=b'9') => SignalMode::Or,
                    _ => SignalMode::Overwrite,
                };
                self.simulator.set_signal_mode(spe, signal, mode);
                Ok(bytes.len())
            }
            Kind::Registers if file.position >= REGISTERS_SIZE => Err(Errno::EFBIG),
            Kind::Registers => {
                self.save(spe);
                let values = (file.position / 16..128).zip(bytes.as_chunks().0);
                let written = values.map(|(number, &value)| {
                    let register = Reg::new(number as u8);
                    self.simulator
                        .set_register(spe, register, u128::from_be_bytes(value));
                    value.len()
                });
                Ok(written.sum())
            }
            Kind::Mfc => {
                let command = bytemuck::try_pod_read_unaligned(bytes).or(Err(Errno::EINVAL))?;
                self.enqueue(file, command).map(|()| bytes.len())
            }
            Kind::ProblemState => Err(Errno::EINVAL),
            kind => unimplemented!("writing {kind:?}"),
        }
    }

    fn enqueue(&mut self, file: ContextFile, command: ProxyCommand) -> Result<()> {
        if !is_valid(&command) {
            return Err(Errno::EIO);
        }
        if !self.contexts[file.spe.0].is_loaded {
            // The write waits for a `spu_run`. Here the caller's retries model that wait.
            return Err(Errno::EINTR);
        }
        match self.simulator.proxy_enqueue(file.spe, command.into()) {
            Ok(()) => self.contexts[file.spe.0].tag_wait |= 1 << command.tag,
            Err(ProxyError::Full) => return Err(file.would_block()),
            Err(illegal) => panic!("the kernel lets this through, but the MFC faults: {illegal}"),
        }
        Ok(())
    }

    fn tag_status(&mut self, spe: SpeId) -> u32 {
        u32::from(self.simulator.proxy_idle_tags(spe)) & self.contexts[spe.0].query_mask
    }

    /// The kernel's `spufs_mfc_poll`. It asks the MFC about the tags that are waited for, but the
    /// MFC takes no new query until all the tags of the previous one are idle.
    fn poll_tags(&mut self, spe: SpeId) -> bool {
        let idle = u32::from(self.simulator.proxy_idle_tags(spe));
        let context = &mut self.contexts[spe.0];
        if context.query_mask & !idle == 0 {
            context.query_mask = context.tag_wait;
        }
        idle & context.query_mask & context.tag_wait != 0
    }

    /// Fills in what can be read, and returns whether anything can.
    pub fn poll(&mut self, files: &mut [pollfd]) -> bool {
        for entry in &mut *files {
            let is_readable = match self.files[&Fd(entry.fd)] {
                Open::Eventfd(count) => count > 0,
                Open::File(ContextFile {
                    spe,
                    kind: Kind::InterruptBox,
                    ..
                }) => self.simulator.has_interrupt_mail(spe),
                Open::File(ContextFile {
                    spe,
                    kind: Kind::Mfc,
                    ..
                }) => self.poll_tags(spe),
                Open::File(ContextFile {
                    kind: Kind::Inbox, ..
                }) => false,
                // A file with no `poll` of its own, as `mbox` is, always seems ready.
                _ => true,
            };
            entry.revents = if is_readable {
                entry.events & libc::POLLIN
            } else {
                0
            };
        }
        files.iter().any(|entry| entry.revents != 0)
    }
}
