//! The assisted calls of MPI's files.

use std::io;
use std::time::Duration;

use moc_files::LinuxFiles;
use moc_runtime::mpi::{Descriptor, Errno, FileSystem};
use moc_runtime::types::Data;
use moc_spe_abi::assist::File;

use super::store::{CallError, CallResult, Quadword};
use super::{Host, Outcome, Request};

impl From<Errno> for CallError {
    fn from(Errno(errno): Errno) -> Self {
        Self::Os(io::Error::from_raw_os_error(errno))
    }
}

pub fn serve(host: &mut Host, operation: File, request: Request) -> CallResult<Outcome> {
    let result = perform(host, operation, request.arguments);
    host.reply(request, result.map(Quadword::from), -1, Duration::ZERO)
}

fn perform(
    host: &mut Host,
    operation: File,
    [first, number, address, length, _]: [Quadword; 5],
) -> CallResult<u64> {
    let (number, address, length) = (
        number.doubleword() as i64,
        address.word(),
        length.word() as usize,
    );
    let (mut bytes, file) = (host.store.bytes(address, length)?, Descriptor(first.int()));
    let (data, open) = (
        Data::raw(bytes.as_mut_ptr(), length),
        &mut host.files.of_mpi,
    );
    match operation {
        File::Open => {
            let Descriptor(file) = LinuxFiles::open(&bytes, first.int())?;
            open.insert(file);
            return Ok(file as u64);
        }
        File::Delete => LinuxFiles::delete(&bytes)?,
        _ if !open.contains(&file.0) => return Err(CallError::errno(libc::EBADF)),
        File::Close => {
            open.remove(&file.0);
            LinuxFiles::close(file)?;
        }
        File::Read => {
            // SAFETY: the data is the vector's.
            let found = unsafe { LinuxFiles::read(file, number, data)? };
            return host
                .store
                .write(address, &bytes[..found])
                .map(|()| found as u64);
        }
        // SAFETY: as above.
        File::Write => unsafe { LinuxFiles::write(file, number, data)? },
        File::Size => return Ok(LinuxFiles::size(file)? as u64),
        File::Resize => LinuxFiles::resize(file, number)?,
        File::Allocate => LinuxFiles::allocate(file, number)?,
        File::Sync => LinuxFiles::sync(file)?,
    }
    Ok(0)
}
