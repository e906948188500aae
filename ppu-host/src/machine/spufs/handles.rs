//! Open files and mappings of a [`Kernel`], which are released when they are dropped.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use libc::{c_int, pollfd};

use super::kernel::{Errno, Fd, Kernel, Result};
use crate::machine::EffAddr;

/// Repeats a call that a signal interrupts. Most of spufs's calls take an interruptible lock.
fn restarting<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

pub struct File {
    kernel: Arc<dyn Kernel>,
    pub fd: Fd,
}

impl File {
    pub fn own(kernel: &Arc<dyn Kernel>, fd: Fd) -> Self {
        let kernel = Arc::clone(kernel);
        Self { kernel, fd }
    }

    pub fn open(kernel: &Arc<dyn Kernel>, path: &Path, flags: c_int) -> Result<Self> {
        restarting(|| kernel.open(path, flags)).map(|fd| Self::own(kernel, fd))
    }

    /// All that a file holds. Most of spufs's cannot seek, so each reading opens its file afresh.
    pub fn contents(kernel: &Arc<dyn Kernel>, path: &Path) -> Result<Vec<u8>> {
        let file = Self::open(kernel, path, libc::O_RDONLY)?;
        let (mut contents, mut piece) = (Vec::new(), [0; 4096]);
        while let length @ 1.. = file.read(&mut piece)? {
            contents.extend(&piece[..length]);
        }
        Ok(contents)
    }

    pub fn text(kernel: &Arc<dyn Kernel>, path: &Path) -> Result<String> {
        Ok(String::from_utf8_lossy(&Self::contents(kernel, path)?).into_owned())
    }

    pub fn read(&self, bytes: &mut [u8]) -> Result<usize> {
        restarting(|| self.kernel.read(self.fd, bytes))
    }

    pub fn read_word(&self) -> Result<u32> {
        let mut word = [0; 4];
        self.read(&mut word).map(|_| u32::from_ne_bytes(word))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match restarting(|| self.kernel.write(self.fd, bytes))? {
            length if length == bytes.len() => Ok(()),
            _ => Err(Errno::EIO),
        }
    }

    /// Waits for an eventfd, and clears it. A signal only ends the wait early.
    pub fn await_ring(&self, timeout: Duration) {
        let _ = self.kernel.poll(&mut [self.readable()], timeout);
        let _ = self.read(&mut [0; 8]);
    }

    /// An entry for `poll` that asks whether the file can be read.
    pub fn readable(&self) -> pollfd {
        pollfd {
            fd: self.fd.0,
            events: libc::POLLIN,
            revents: 0,
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.kernel.close(self.fd);
    }
}

/// Memory that the PPU and the SPEs' DMA both reach, at the same addresses.
pub struct Mapping {
    kernel: Arc<dyn Kernel>,
    start: EffAddr,
    bytes: u64,
}

impl Mapping {
    /// The mapping does not straddle a multiple of 4 GiB: the SPE's kernel, like a DMA list, adds
    /// offsets to the low word of an address alone.
    pub fn new(kernel: &Arc<dyn Kernel>, file: Option<&File>, bytes: u64) -> Result<Self> {
        let mapping = Self {
            start: kernel.mmap(file.map(|file| file.fd), bytes)?,
            kernel: Arc::clone(kernel),
            bytes,
        };
        let straddles = mapping.start.0 >> 32 != (mapping.start.0 + bytes - 1) >> 32;
        match straddles && bytes < 1 << 31 {
            // This mapping is kept until the next is made, so that the next lies elsewhere.
            true => Self::new(kernel, file, bytes),
            false => Ok(mapping),
        }
    }

    pub fn start(&self) -> EffAddr {
        self.start
    }

    pub fn holds(&self, address: EffAddr, length: usize) -> bool {
        let room = self.bytes.checked_sub(address - self.start);
        room.is_some_and(|room| length as u64 <= room)
    }

    /// Reads, after every earlier access.
    pub fn read(&self, address: EffAddr, bytes: &mut [u8]) {
        assert!(self.holds(address, bytes.len()));
        self.kernel.sync();
        // SAFETY: the bytes are in the mapping.
        unsafe { self.kernel.load(address, bytes) };
    }

    /// Writes, before every later access. A local store's mapping combines writes, and neither
    /// a system call nor a store to another page is sure to flush them.
    pub fn write(&self, address: EffAddr, bytes: &[u8]) {
        assert!(self.holds(address, bytes.len()));
        // SAFETY: the bytes are in the mapping.
        unsafe { self.kernel.store(address, bytes) };
        self.kernel.sync();
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's, which only `self` reaches.
        unsafe { self.kernel.munmap(self.start, self.bytes) };
    }
}
