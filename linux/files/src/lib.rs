//! Linux's files as MPI's [`FileSystem`]. A native rank calls it, and a Cell's host does for its SPEs.
//!
//! This crate is internal to MOC: its interface may change in any release.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::slice;

use memmap2::{Advice, MmapOptions};
use moc_calls::abi;
use moc_runtime::mpi::{Descriptor, Errno, FileSystem, Io};
use moc_runtime::types::Data;
use nix::libc;
use nix::sys::statfs::{self, fstatfs};

pub struct LinuxFiles;

fn errno(error: impl Into<io::Error>) -> Errno {
    Errno(error.into().raw_os_error().unwrap_or(libc::EINVAL))
}

fn borrow(Descriptor(descriptor): Descriptor) -> ManuallyDrop<File> {
    // SAFETY: a descriptor is from `open`, and is not used after `close`.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

impl FileSystem for LinuxFiles {
    fn open(path: &[u8], mode: i32) -> Io<Descriptor> {
        let has = |bit: i32| mode & bit != 0;
        let creation = match (has(abi::MPI_MODE_CREATE), has(abi::MPI_MODE_EXCL)) {
            (true, true) => libc::O_CREAT | libc::O_EXCL,
            (true, false) => libc::O_CREAT,
            (false, _) => 0,
        };
        let mut options = File::options();
        options
            .read(!has(abi::MPI_MODE_WRONLY))
            .write(!has(abi::MPI_MODE_RDONLY))
            .custom_flags(creation);
        let file = options.open(OsStr::from_bytes(path)).map_err(errno)?;
        match file.metadata().map_err(errno)?.is_dir() {
            true => Err(Errno(libc::EISDIR)),
            false => Ok(Descriptor(file.into_raw_fd())),
        }
    }

    fn delete(path: &[u8]) -> Io {
        fs::remove_file(OsStr::from_bytes(path)).map_err(errno)
    }

    /// A network's file system may report a failed write only here.
    fn close(file: Descriptor) -> Io {
        nix::unistd::close(ManuallyDrop::into_inner(borrow(file))).map_err(errno)
    }

    unsafe fn read(file: Descriptor, offset: i64, into: Data) -> Io<usize> {
        let mut done = 0;
        while done < into.bytes {
            // SAFETY: as the caller promises. Only the kernel looks at the bytes.
            let rest =
                unsafe { slice::from_raw_parts_mut(into.address.add(done), into.bytes - done) };
            match borrow(file).read_at(rest, offset as u64 + done as u64) {
                Ok(0) => break,
                Ok(bytes) => done += bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(errno(error)),
            }
        }
        Ok(done)
    }

    unsafe fn write(file: Descriptor, offset: i64, from: Data) -> Io {
        if from.bytes == 0 {
            return Ok(());
        }
        // SAFETY: as the caller promises. Only the kernel looks at the bytes.
        borrow(file)
            .write_all_at(
                unsafe { slice::from_raw_parts(from.address, from.bytes) },
                offset as u64,
            )
            .map_err(errno)
    }

    /// Where another host may have the file, a page that is written back could undo its writes.
    fn map(file: Descriptor, bytes: Range<i64>, work: &mut dyn FnMut(*mut u8)) -> bool {
        let local = [
            statfs::EXT4_SUPER_MAGIC,
            statfs::XFS_SUPER_MAGIC,
            statfs::BTRFS_SUPER_MAGIC,
            statfs::TMPFS_MAGIC,
            statfs::OVERLAYFS_SUPER_MAGIC,
        ];
        let mut store = || {
            // A mapping needs a descriptor that can read too.
            let file = File::options()
                .read(true)
                .write(true)
                .open(format!("/proc/self/fd/{}", file.0))?;
            let mapping = MmapOptions::new()
                .offset(bytes.start as u64)
                .len((bytes.end - bytes.start) as usize)
                .map_raw(&file)?;
            // It fails on a full disk, where a store would raise a signal.
            mapping
                .advise(Advice::PopulateWrite)
                .map(|()| work(mapping.as_mut_ptr()))
        };
        fstatfs(&*borrow(file)).is_ok_and(|it| local.contains(&it.filesystem_type()))
            && store().is_ok()
    }

    fn size(file: Descriptor) -> Io<i64> {
        Ok(borrow(file).metadata().map_err(errno)?.len() as i64)
    }

    fn resize(file: Descriptor, size: i64) -> Io {
        borrow(file).set_len(size as u64).map_err(errno)
    }

    fn allocate(file: Descriptor, size: i64) -> Io {
        match size {
            0 => Ok(()),
            _ => nix::fcntl::posix_fallocate(&*borrow(file), 0, size as _).map_err(errno),
        }
    }

    /// A device has nothing to write out.
    fn sync(file: Descriptor) -> Io {
        borrow(file).sync_data().map_err(errno).or_else(|it| {
            if it == Errno(libc::EINVAL) {
                Ok(())
            } else {
                Err(it)
            }
        })
    }
}
