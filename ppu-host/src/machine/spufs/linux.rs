//! The real [`Kernel`].

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};
use std::{fs, io, ptr};

use libc::{c_int, c_long, pollfd, pthread_t};

use super::kernel::{Errno, Fd, Kernel, Result};
use super::{mapped, signals};
use crate::machine::EffAddr;

/// The numbers of `spu_run` and `spu_create`. Elsewhere no call has these, which gives `ENOSYS`.
const SPU_CALLS: (c_long, c_long) = cfg_select! {
    target_arch = "powerpc64" => (libc::SYS_spu_run, libc::SYS_spu_create),
    _ => (-1, -1),
};

/// A context's files are for its owner alone.
const MODE: c_long = 0o700;

const SMALLEST_PAGE: usize = 4096;

pub struct Linux;

fn c_path(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_bytes()).or(Err(Errno::EINVAL))
}

fn pointer(address: EffAddr) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address.0 as usize)
}

/// Writes to each page of zeroed memory, so that no DMA is the first to reach one. A page fault
/// stalls the MFC until the SPE's own thread serves it, which that does only within `spu_run`.
/// `MAP_POPULATE` is not enough: it leaves the pages out of the MFC's hashed page table.
///
/// # Safety
///
/// The bytes can be written, and nothing else uses them.
unsafe fn touch(start: *mut u8, bytes: usize) {
    for offset in (0..bytes).step_by(SMALLEST_PAGE) {
        // SAFETY: as the caller promises.
        unsafe { start.add(offset).write_volatile(0) };
    }
}

impl Kernel for Linux {
    fn spu_create(&self, path: &Path, flags: u32) -> Result<Fd> {
        let (path, flags, no_neighbour) = (c_path(path)?, flags as c_long, -1 as c_long);
        // SAFETY: the path is a C string, and `fcntl` takes no pointer.
        unsafe {
            let created = libc::syscall(SPU_CALLS.1, path.as_ptr(), flags, MODE, no_neighbour);
            let fd = Errno::result(created)? as c_int;
            // Otherwise a child of the PPU rank would keep the context alive.
            libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            Ok(Fd(fd))
        }
    }

    fn spu_run(&self, context: Fd, npc: &mut u32, event: &mut u32) -> Result<u32> {
        let (npc, event) = (ptr::from_mut(npc), ptr::from_mut(event));
        // SAFETY: both point at live words.
        let status = unsafe { libc::syscall(SPU_CALLS.0, context.0 as c_long, npc, event) };
        Errno::result(status).map(|status| status as u32)
    }

    fn open(&self, path: &Path, flags: c_int) -> Result<Fd> {
        // SAFETY: the path is a C string.
        Errno::result(unsafe { libc::open(c_path(path)?.as_ptr(), flags | libc::O_CLOEXEC) })
            .map(Fd)
    }

    fn eventfd(&self) -> Result<Fd> {
        // SAFETY: the call takes no pointer.
        Errno::result(unsafe { libc::eventfd(0, libc::EFD_NONBLOCK | libc::EFD_CLOEXEC) }).map(Fd)
    }

    fn close(&self, file: Fd) {
        // SAFETY: the call takes no pointer, and only the descriptor's owner makes it.
        unsafe { libc::close(file.0) };
    }

    fn read(&self, file: Fd, bytes: &mut [u8]) -> Result<usize> {
        // SAFETY: the length is the buffer's.
        let length = unsafe { libc::read(file.0, bytes.as_mut_ptr().cast(), bytes.len()) };
        Errno::result(length).map(isize::cast_unsigned)
    }

    fn write(&self, file: Fd, bytes: &[u8]) -> Result<usize> {
        // SAFETY: the length is the buffer's.
        let length = unsafe { libc::write(file.0, bytes.as_ptr().cast(), bytes.len()) };
        Errno::result(length).map(isize::cast_unsigned)
    }

    fn poll(&self, files: &mut [pollfd], timeout: Duration) -> Result<()> {
        let timeout = libc::timespec {
            tv_sec: timeout.as_secs() as _,
            tv_nsec: timeout.subsec_nanos() as _,
        };
        let (entries, count) = (files.as_mut_ptr(), files.len() as _);
        // SAFETY: the count is the array's, and the timeout is live.
        Errno::result(unsafe { libc::ppoll(entries, count, &timeout, ptr::null()) }).map(drop)
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(directory)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    unsafe fn interrupt(&self, thread: pthread_t) {
        // SAFETY: as the caller promises.
        unsafe { libc::pthread_kill(thread, signals::interrupt()) };
    }

    fn clock(&self) -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }

    fn mmap(&self, file: Option<Fd>, bytes: u64) -> Result<EffAddr> {
        let bytes = bytes.try_into().or(Err(Errno::ENOMEM))?;
        let (flags, fd) = match file {
            Some(Fd(fd)) => (libc::MAP_SHARED, fd),
            None => (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1),
        };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, fd, 0) };
        let start = Errno::result(start)?;
        // SAFETY: the range is the new mapping, which nothing else uses yet.
        unsafe {
            // A `fork` would make the pages copy-on-write, and so bring their faults back.
            libc::madvise(start, bytes, libc::MADV_DONTFORK);
            if file.is_none() {
                touch(start.cast(), bytes);
            }
        }
        Ok(EffAddr(start.expose_provenance() as u64))
    }

    unsafe fn munmap(&self, address: EffAddr, bytes: u64) {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(pointer(address).cast(), bytes as usize) };
    }

    unsafe fn load(&self, address: EffAddr, bytes: &mut [u8]) {
        // SAFETY: as the caller promises, and a mapping is whole pages.
        unsafe { mapped::load(pointer(address), bytes) }
    }

    unsafe fn store(&self, address: EffAddr, bytes: &[u8]) {
        // SAFETY: as the caller promises.
        unsafe { mapped::store(pointer(address), bytes) }
    }

    fn sync(&self) {
        // ORDER(mapped): the partner is an SPE's DMA. On PowerPC this fence is `sync`, which unlike
        // the `lwsync` of the weaker ones also orders accesses that are not cached.
        fence(Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::handles::{File, Mapping};
    use super::*;

    #[test]
    fn a_mapped_file_is_shared() {
        let kernel: Arc<dyn Kernel> = Arc::new(Linux);
        let scratch = tempfile::NamedTempFile::new().unwrap();
        fs::write(&scratch, [b'.'; 40]).unwrap();
        let file = File::open(&kernel, scratch.path(), libc::O_RDWR).unwrap();
        let mapping = Mapping::new(&kernel, Some(&file), 40).unwrap();
        mapping.write(mapping.start() + 13, b"across two quadwords");
        let text = File::text(&kernel, scratch.path()).unwrap();
        assert_eq!(text, ".............across two quadwords.......");
        let mut word = [0; 3];
        mapping.read(mapping.start() + 20, &mut word);
        assert_eq!(&word, b"two");
    }

    #[test]
    fn new_main_storage_has_all_its_pages() {
        const BYTES: usize = 1 << 20;
        let kernel: Arc<dyn Kernel> = Arc::new(Linux);
        let mapping = Mapping::new(&kernel, None, BYTES as u64).unwrap();
        let mut is_resident = [1; BYTES / SMALLEST_PAGE];
        let start = pointer(mapping.start()).cast();
        // SAFETY: the range is mapped, and the array has a byte for each of its pages.
        let result = unsafe { libc::mincore(start, BYTES, is_resident.as_mut_ptr()) };
        assert_eq!((result, is_resident), (0, [1; _]));
    }

    #[test]
    fn an_eventfd_ends_a_poll() {
        let kernel: Arc<dyn Kernel> = Arc::new(Linux);
        let doorbell = File::own(&kernel, kernel.eventfd().unwrap());
        assert_eq!(doorbell.read(&mut [0; 8]), Err(Errno::EAGAIN));
        doorbell.write(&1_u64.to_ne_bytes()).unwrap();
        let mut files = [doorbell.readable()];
        kernel.poll(&mut files, Duration::from_secs(60)).unwrap();
        assert_eq!(files[0].revents, libc::POLLIN);
    }

    #[test]
    fn a_context_cannot_be_made_outside_spufs() {
        let scratch = tempfile::tempdir().unwrap();
        let created = Linux.spu_create(&scratch.path().join("context"), 0);
        assert!(matches!(created, Err(Errno::ENOSYS | Errno::EINVAL)));
    }
}
