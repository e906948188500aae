//! A [`LocalStore`] in pages of its own, whose bytes can be put in a file that the PPU maps too.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};
use std::os::fd::AsRawFd;

use memmap2::MmapMut;
use moc_isa::LOCAL_STORE_SIZE;

use super::store::LocalStore;

pub struct MappedStore(MmapMut);

impl MappedStore {
    pub fn new() -> Self {
        Self(MmapMut::map_anon(size_of::<LocalStore>()).expect("memory for a local store"))
    }

    /// Takes the store's bytes from `file`, at a multiple of the page size.
    pub fn keep_in(&mut self, file: &File, offset: u64) -> io::Result<()> {
        // SAFETY: the pages that are replaced are the store's first field, and any bytes suit that.
        // Another process can change them, which races with the SPU as it would on a Cell. No
        // address in the simulator's memory is ever made from them without being wrapped.
        let start = unsafe {
            libc::mmap(
                self.0.as_mut_ptr().cast(),
                LOCAL_STORE_SIZE as usize,
                libc::PROT_READ | libc::PROT_WRITE,
                libc::MAP_SHARED | libc::MAP_FIXED,
                file.as_raw_fd(),
                offset as libc::off_t,
            )
        };
        match start {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Deref for MappedStore {
    type Target = LocalStore;

    #[inline(always)]
    fn deref(&self) -> &LocalStore {
        // SAFETY: the mapping has a store's size and a page's alignment, and began as zeros, which
        // are a store because that is `Zeroable`.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

impl DerefMut for MappedStore {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut LocalStore {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }
}
