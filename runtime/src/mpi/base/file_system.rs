//! What files need of a machine.

use core::ops::Range;

use moc_calls::Problem;

use super::error::Error;
use crate::types::Data;

/// An open file of the host's.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor(pub i32);

/// Linux's number for an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

pub type Io<T = ()> = Result<T, Errno>;

/// A host's files, as POSIX has them.
pub trait FileSystem {
    /// `mode` has the bits `MPI_MODE_*`, of which those for access and creation count.
    fn open(path: &[u8], mode: i32) -> Io<Descriptor>;
    fn delete(path: &[u8]) -> Io;
    fn close(file: Descriptor) -> Io;
    /// Reads as much as the file has there, and returns how much that was.
    ///
    /// # Safety
    /// `into` is writable.
    unsafe fn read(file: Descriptor, offset: i64, into: Data) -> Io<usize>;
    /// Writes all of it.
    ///
    /// # Safety
    /// `from` is readable.
    unsafe fn write(file: Descriptor, offset: i64, from: Data) -> Io;
    /// Lets `work` store into some of the file's bytes, which exist, if no store can fail or undo another
    /// process's write. Returns whether it has.
    fn map(_file: Descriptor, _bytes: Range<i64>, _work: &mut dyn FnMut(*mut u8)) -> bool {
        false
    }
    fn size(file: Descriptor) -> Io<i64>;
    fn resize(file: Descriptor, size: i64) -> Io;
    /// Makes sure that the storage has room for its first bytes.
    fn allocate(file: Descriptor, size: i64) -> Io;
    fn sync(file: Descriptor) -> Io;
}

impl Errno {
    pub const OUT_OF_MEMORY: Self = Self(12);
}

impl From<Errno> for Error {
    /// The numbers are those of Linux's `asm-generic/errno.h`, which x86, Arm and PowerPC all use.
    #[cold]
    fn from(errno: Errno) -> Self {
        let problem = match errno.0 {
            2 => Problem::NoSuchFile,
            1 | 13 => Problem::NoPermission,
            12 => Problem::OutOfMemory,
            16 | 26 => Problem::FileInUse,
            17 => Problem::FileExists,
            20 | 21 | 36 | 40 => Problem::BadPath,
            27 | 28 => Problem::NoSpace,
            30 => Problem::ReadOnly,
            122 => Problem::OverQuota,
            _ => Problem::FileSystem,
        };
        Self::with(problem, errno.0 as isize, 0)
    }
}
