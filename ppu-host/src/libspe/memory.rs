//! The PPU program's memory as the simulator's main storage.
//!
//! The emulator keeps that memory at a fixed distance from the addresses that the program knows, so
//! system calls reach it. One for each packet would be slow: reads fetch the rest of their page, and
//! writes are gathered.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use moc_sim::{AddressSpace, Line};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};

use super::process::Process;
use super::shared;
use crate::machine::{EffAddr, Unmapped};

/// No host has smaller pages.
const PAGE: u64 = 4096;
/// How many runs of bytes are kept each way. It is about one for each command under way.
const RUNS: usize = 32;

/// The program's memory, with no buffering.
#[derive(Clone)]
pub struct Guest {
    process: Arc<Process>,
    /// What the emulator adds to an address.
    base: u64,
    /// Where the executable has variables among its code. The emulator protects such a page once
    /// it has translated code from it, although the program may write there.
    writable_code: Vec<Range<u64>>,
}

impl Guest {
    /// Finds the memory of a program that has the shared file at `address`.
    pub fn find(
        process: Arc<Process>,
        address: EffAddr,
        writable_code: Vec<Range<u64>>,
    ) -> io::Result<Self> {
        let maps = fs::read_to_string(format!("/proc/{}/maps", process.pid))?;
        let line = maps.lines().find(|line| line.contains(shared::NAME));
        let start = line.and_then(|line| u64::from_str_radix(line.split_once('-')?.0, 16).ok());
        let base = start
            .ok_or(io::ErrorKind::NotFound)?
            .wrapping_sub(address.0);
        let guest = Self {
            process,
            base,
            writable_code,
        };
        guest.transfer_in(address, &mut [0])?;
        Ok(guest)
    }

    fn remote(&self, address: EffAddr, len: usize) -> [RemoteIoVec; 1] {
        let base = self.base.wrapping_add(address.0) as usize;
        [RemoteIoVec { base, len }]
    }

    fn transfer_in(&self, address: EffAddr, bytes: &mut [u8]) -> nix::Result<usize> {
        let remote = self.remote(address, bytes.len());
        process_vm_readv(self.process.pid, &mut [IoSliceMut::new(bytes)], &remote)
    }

    pub fn read(&self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        match self.transfer_in(address, bytes).unwrap_or(0) {
            done if done == bytes.len() => Ok(()),
            done => Err(Unmapped(address + done as u64)),
        }
    }

    /// Writes within one page.
    fn write(&self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        let (pid, remote) = (self.process.pid, self.remote(address, bytes.len()));
        let force = || {
            let memory = File::options()
                .write(true)
                .open(format!("/proc/{pid}/mem"))?;
            memory.write_all_at(bytes, remote[0].base as u64)
        };
        let is_written = process_vm_writev(pid, &[IoSlice::new(bytes)], &remote).is_ok()
            || self.writable_code.iter().any(|it| it.contains(&address.0)) && force().is_ok();
        is_written.then_some(()).ok_or(Unmapped(address))
    }
}

/// Bytes within one page.
struct Run {
    start: EffAddr,
    bytes: Vec<u8>,
}

impl Run {
    fn end(&self) -> EffAddr {
        self.start + self.bytes.len() as u64
    }
}

pub struct GuestMemory {
    guest: Guest,
    read_ahead: Vec<Run>,
    /// Whether a command has begun since `read_ahead` was emptied.
    // ORDER(stale): one thread has the simulator at a time, and it publishes nothing.
    is_stale: AtomicBool,
    /// Each goes on from a write that has succeeded in the same page, so it will too.
    write_behind: Vec<Run>,
}

impl GuestMemory {
    pub fn new(guest: Guest) -> Self {
        Self {
            guest,
            read_ahead: Vec::new(),
            is_stale: AtomicBool::new(false),
            write_behind: Vec::new(),
        }
    }

    fn flush(&mut self) {
        for run in self
            .write_behind
            .drain(..)
            .filter(|run| !run.bytes.is_empty())
        {
            // A program that has unmapped the page since cannot miss the bytes.
            _ = self.guest.write(run.start, &run.bytes);
        }
    }
}

impl AddressSpace for GuestMemory {
    fn probe(&self, address: EffAddr, size: u32) -> Result<(), Unmapped> {
        self.is_stale.store(true, Relaxed);
        let end = address.0.saturating_add(size.into());
        let pages = (address.0 & !(PAGE - 1)..end).step_by(PAGE as usize);
        let firsts = Vec::from_iter(pages.map(|page| EffAddr(page).max(address)));
        let remote = Vec::from_iter(firsts.iter().flat_map(|&it| self.guest.remote(it, 1)));
        let mut bytes = vec![0; firsts.len()];
        let local = &mut [IoSliceMut::new(&mut bytes)];
        let found = process_vm_readv(self.guest.process.pid, local, &remote).unwrap_or(0);
        firsts.get(found).map_or(Ok(()), |&it| Err(Unmapped(it)))
    }

    fn read(&mut self, address: EffAddr, bytes: &mut [u8]) -> Result<(), Unmapped> {
        if std::mem::take(self.is_stale.get_mut()) || self.read_ahead.len() > RUNS {
            self.read_ahead.clear();
        }
        let holds = |run: &Run| (run.start..run.end()).contains(&address);
        let run = match self.read_ahead.iter().position(holds) {
            Some(index) => &self.read_ahead[index],
            None => {
                let mut bytes = vec![0; (PAGE - address.0 % PAGE) as usize];
                self.guest.read(address, &mut bytes)?;
                self.read_ahead.push_mut(Run {
                    start: address,
                    bytes,
                })
            }
        };
        bytes.copy_from_slice(&run.bytes[(address - run.start) as usize..][..bytes.len()]);
        Ok(())
    }

    fn write(&mut self, address: EffAddr, bytes: &[u8]) -> Result<(), Unmapped> {
        let continues = |run: &&mut Run| run.end() == address && !address.0.is_multiple_of(PAGE);
        if let Some(run) = self.write_behind.iter_mut().find(continues) {
            run.bytes.extend(bytes);
            return Ok(());
        }
        if self.write_behind.len() > RUNS {
            self.flush();
        }
        self.guest.write(address, bytes)?;
        let start = address + bytes.len() as u64;
        self.write_behind.push(Run {
            start,
            bytes: Vec::new(),
        });
        Ok(())
    }

    fn synchronise(&mut self) {
        self.flush();
        self.read_ahead.clear();
    }

    fn read_line(&mut self, address: EffAddr) -> Result<Line, Unmapped> {
        let (mut line, mut again): (Line, Line) = ([0; _], [0; _]);
        self.guest.read(address, &mut line)?;
        // The kernel's copy can straddle stores by the PPU. Two that agree have not.
        while self.guest.process.held_for().is_none() {
            self.guest.read(address, &mut again)?;
            if std::mem::replace(&mut line, again) == again {
                break;
            }
        }
        Ok(line)
    }

    fn write_line(
        &mut self,
        address: EffAddr,
        expected: Option<&Line>,
        line: &Line,
    ) -> Result<bool, Unmapped> {
        let is_lost = |this: &mut Self| match expected {
            Some(expected) => Ok(this.read_line(address)? != *expected),
            None => Ok(false),
        };
        // A command that fails anyway needs no hold.
        if self.guest.process.held_for().is_none() && is_lost(self)? {
            return Ok(false);
        }
        self.guest.process.hold();
        if is_lost(self)? {
            return Ok(false);
        }
        self.guest.write(address, line).map(|()| true)
    }
}
