//! Growing and mapping a file that processes share, within their resource limits.
//!
//! Nothing of a rank's own job is ever unmapped, so references into the mappings are `'static`.

use std::cell::RefCell;
use std::fs::{self, File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::{io, ptr};

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED};
use libc::{PROT_READ, PROT_WRITE, c_int};
use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::resource::{Resource, getrlimit};

/// A file grows by this much at a time, since each step makes its last page exist.
const GROWTH: u64 = 1024 * 1024;

/// A file in memory, which reads as zeros wherever it has not been written.
pub struct SharedFile {
    file: File,
    /// Its device and inode.
    identity: [u64; 2],
    mappings: RefCell<Vec<(*mut u8, usize)>>,
}

impl SharedFile {
    pub fn new(file: &File) -> io::Result<Self> {
        Ok(Self {
            file: file.try_clone()?,
            identity: identity(&file.metadata()?),
            mappings: RefCell::default(),
        })
    }

    /// Its descriptor and its inode, by which another process of the user's can open it.
    pub fn location(&self) -> (i32, u64) {
        (self.file.as_raw_fd(), self.identity[1])
    }

    /// Undoes each [`map`](Self::map).
    ///
    /// # Safety
    /// Nothing refers to those mappings.
    pub unsafe fn unmap(&self) {
        for (start, bytes) in self.mappings.take() {
            // SAFETY: as the caller promises.
            unsafe { libc::munmap(start.cast(), bytes) };
        }
    }

    /// Makes it at least this long. Unlike `ftruncate`, this never undoes another process's growth.
    pub fn grow(&self, bytes: u64) -> io::Result<()> {
        let (file, length) = self.checked()?;
        if length >= bytes {
            return Ok(());
        }
        // The kernel would kill the process for going beyond the limit.
        let allowed = limit(Resource::RLIMIT_FSIZE).unwrap_or(u64::MAX);
        if bytes > allowed {
            return Err(beyond_limit("a file", bytes, "ulimit -f", allowed));
        }
        let last = bytes.next_multiple_of(GROWTH).min(allowed) - 1;
        let last = last.try_into().map_err(|_| io::ErrorKind::FileTooLarge)?;
        loop {
            match fallocate(file, FallocateFlags::empty(), last, 1) {
                Err(nix::Error::EINTR) => {}
                outcome => return outcome.map_err(|error| refusal(error.into())),
            }
        }
    }

    /// Gives some of its pages back to the kernel, if that will have them.
    pub fn discard(&self, position: u64, bytes: usize) {
        let flags = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
        if let Ok((file, _)) = self.checked() {
            _ = fallocate(file, flags, position as _, bytes as _);
        }
    }

    /// Maps a part of it, which begins at a page.
    pub fn map(&self, position: u64, bytes: usize) -> io::Result<*mut u8> {
        // SAFETY: the kernel chooses a free place.
        unsafe { self.map_with(ptr::null_mut(), 0, position, bytes) }
            .inspect(|&start| self.mappings.borrow_mut().push((start, bytes)))
    }

    /// The same at a given place.
    ///
    /// # Safety
    /// The pages at `place` are from [`reserve`], and nothing refers to them.
    pub unsafe fn map_at(&self, place: *mut u8, position: u64, bytes: usize) -> io::Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.map_with(place, MAP_FIXED, position, bytes) }.map(drop)
    }

    /// # Safety
    /// As for [`map`].
    unsafe fn map_with(
        &self,
        place: *mut u8,
        flags: c_int,
        position: u64,
        bytes: usize,
    ) -> io::Result<*mut u8> {
        let source = Some((self.checked()?.0, position));
        // SAFETY: as the caller promises.
        unsafe { map(place, bytes, PROT_READ | PROT_WRITE, flags, source) }
    }

    /// The file and its length. A program may have closed the descriptor, and opened a file of its
    /// own under that number.
    fn checked(&self) -> io::Result<(&File, u64)> {
        let file = &self.file;
        match file.metadata() {
            Ok(found) if identity(&found) == self.identity => Ok((file, found.len())),
            _ => Err(io::Error::other(format!(
                "the program has closed descriptor {}, which is the job's shared memory",
                file.as_raw_fd()
            ))),
        }
    }
}

/// Whether the process may have files and mappings of any size.
pub fn is_unlimited() -> bool {
    [Resource::RLIMIT_FSIZE, Resource::RLIMIT_AS].map(limit) == [None; 2]
}

/// Sets addresses aside, which read as zeros and take no memory.
pub fn reserve(bytes: usize) -> io::Result<*mut u8> {
    // SAFETY: the kernel chooses a free place.
    unsafe { map(ptr::null_mut(), bytes, PROT_READ, 0, None) }
}

/// # Safety
/// If the flags fix the place, what is there may be replaced.
unsafe fn map(
    place: *mut u8,
    bytes: usize,
    access: c_int,
    flags: c_int,
    source: Option<(&File, u64)>,
) -> io::Result<*mut u8> {
    let (kind, descriptor, position) = match source {
        Some((file, position)) => (MAP_SHARED, file.as_raw_fd(), position),
        None => (MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
    };
    let position = position
        .try_into()
        .map_err(|_| io::ErrorKind::FileTooLarge)?;
    let flags = flags | kind | MAP_NORESERVE;
    // SAFETY: as the caller promises.
    let start = unsafe { libc::mmap(place.cast(), bytes, access, flags, descriptor, position) };
    if start == libc::MAP_FAILED {
        let error = io::Error::last_os_error();
        let needed = address_space() + bytes as u64;
        return Err(match limit(Resource::RLIMIT_AS) {
            Some(allowed) if needed > allowed => {
                beyond_limit("an address space", needed, "ulimit -v", allowed)
            }
            _ => refusal(error),
        });
    }
    // A core dump would otherwise make every page exist.
    // SAFETY: the advice changes no contents, and the range is the new mapping.
    unsafe { libc::madvise(start, bytes, libc::MADV_DONTDUMP) };
    Ok(start.cast())
}

fn identity(file: &Metadata) -> [u64; 2] {
    [file.dev(), file.ino()]
}

#[allow(
    clippy::useless_conversion,
    reason = "a limit has 32 bits on some machines"
)]
fn limit(resource: Resource) -> Option<u64> {
    let (soft, _) = getrlimit(resource).ok()?;
    (soft != libc::RLIM_INFINITY).then(|| soft.into())
}

/// The bytes that this process has mapped, or zero if the kernel does not tell.
fn address_space() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmSize:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    1024 * kibibytes.unwrap_or(0)
}

fn beyond_limit(what: &str, needed: u64, limit: &str, allowed: u64) -> io::Error {
    let (needed, allowed) = (needed.div_ceil(1024), allowed / 1024);
    io::Error::other(format!(
        "the job's shared memory needs {what} of at least {needed} KiB, but `{limit}` allows {allowed} KiB"
    ))
}

fn refusal(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot extend the job's shared memory: {error}"))
}
