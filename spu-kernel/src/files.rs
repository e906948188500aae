//! MPI's files, which the host reads and writes.

use moc_runtime::mpi::{Descriptor, Errno, FileSystem, Io};
use moc_runtime::types::Data;
use moc_spe_abi::assist::File;

use crate::assist;
use crate::spu::Quad;

pub struct HostFiles;

/// # Safety
/// The host may read the bytes, or write them, as the operation says.
#[inline(never)]
unsafe fn ask(operation: File, Descriptor(file): Descriptor, number: i64, bytes: Data) -> Io<i64> {
    let [file, address, length] = [
        file as u32,
        bytes.address.expose_provenance() as u32,
        bytes.bytes as u32,
    ]
    .map(Quad::preferred);
    // SAFETY: as the caller promises.
    let answer = unsafe {
        assist::call(
            operation,
            [
                file,
                Quad::preferred_doubleword(number as u64),
                address,
                length,
            ],
        )
    };
    match answer.words()[3] {
        0 => Ok(answer.doubleword() as i64),
        errno => Err(Errno(errno as i32)),
    }
}

/// The same for an operation that at most reads a path.
fn tell(operation: File, file: Descriptor, number: i64, path: &[u8]) -> Io<i64> {
    // SAFETY: the path is readable.
    unsafe {
        ask(
            operation,
            file,
            number,
            Data::raw(path.as_ptr().cast_mut(), path.len()),
        )
    }
}

impl FileSystem for HostFiles {
    fn open(path: &[u8], mode: i32) -> Io<Descriptor> {
        tell(File::Open, Descriptor(mode), 0, path).map(|it| Descriptor(it as i32))
    }

    fn delete(path: &[u8]) -> Io {
        tell(File::Delete, Descriptor(0), 0, path).map(drop)
    }

    fn close(file: Descriptor) -> Io {
        tell(File::Close, file, 0, &[]).map(drop)
    }

    unsafe fn read(file: Descriptor, offset: i64, into: Data) -> Io<usize> {
        // SAFETY: as the caller promises.
        unsafe { ask(File::Read, file, offset, into) }.map(|it| it as usize)
    }

    unsafe fn write(file: Descriptor, offset: i64, from: Data) -> Io {
        // SAFETY: as the caller promises.
        unsafe { ask(File::Write, file, offset, from) }.map(drop)
    }

    fn size(file: Descriptor) -> Io<i64> {
        tell(File::Size, file, 0, &[])
    }

    fn resize(file: Descriptor, size: i64) -> Io {
        tell(File::Resize, file, size, &[]).map(drop)
    }

    fn allocate(file: Descriptor, size: i64) -> Io {
        tell(File::Allocate, file, size, &[]).map(drop)
    }

    fn sync(file: Descriptor) -> Io {
        tell(File::Sync, file, 0, &[]).map(drop)
    }
}
