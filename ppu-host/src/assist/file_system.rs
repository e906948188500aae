//! The calls on paths and on the status of files, which are among MOC's own.

use std::fs::{self, DirBuilder, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

use super::files::{Descriptor, Stream};
use super::store::{CallError, CallResult, Store};
use super::{Host, stdio};

pub fn stat(store: &mut Store, path: u32, to: u32) -> CallResult<()> {
    let status = fs::metadata(stdio::path(store, path)?)?;
    write_status(store, to, &status)
}

pub fn fstat(host: &mut Host, descriptor: u32, to: u32) -> CallResult<()> {
    match host.files.get(Descriptor(descriptor))? {
        Stream::File(file) => {
            write_status(&mut host.store, to, &file.unbuffered(|it| it.metadata())?)
        }
        // The launcher's output is like a pipe.
        Stream::Console(_) => {
            let words = [0, 0, libc::S_IFIFO | 0o600, 1, 0, 0, 0, 0, 0, 0, 0, 0];
            host.store.write_words(to, &words)
        }
    }
}

/// In the order of `struct stat`.
fn write_status(store: &mut Store, to: u32, it: &Metadata) -> CallResult<()> {
    let size = stdio::position(it.size().cast_signed())?;
    let words = [
        [
            it.dev() as u32,
            it.ino() as u32,
            it.mode(),
            it.nlink() as u32,
        ],
        [it.uid(), it.gid(), size, it.blksize() as u32],
        [
            it.blocks() as u32,
            it.atime() as u32,
            it.mtime() as u32,
            it.ctime() as u32,
        ],
    ];
    store.write_words(to, words.as_flattened())
}

pub fn mkdir(store: &mut Store, path: u32, mode: u32) -> CallResult<()> {
    Ok(DirBuilder::new()
        .mode(mode)
        .create(stdio::path(store, path)?)?)
}

pub fn rmdir(store: &mut Store, path: u32) -> CallResult<()> {
    Ok(fs::remove_dir(stdio::path(store, path)?)?)
}

pub fn getcwd(store: &mut Store, buffer: u32, size: u32) -> CallResult<()> {
    let path = std::env::current_dir()?;
    match path.as_os_str().as_bytes() {
        text if text.len() < size as usize => store.write_text(buffer, size, text).map(drop),
        _ => Err(CallError::errno(libc::ERANGE)),
    }
}

pub fn ftruncate(host: &mut Host, descriptor: u32, length: i32) -> CallResult<()> {
    let length = u64::try_from(length).map_err(|_| CallError::errno(libc::EINVAL))?;
    Ok((host.files.file(Descriptor(descriptor))?).unbuffered(|it| it.set_len(length))?)
}

pub fn fsync(host: &mut Host, descriptor: u32) -> CallResult<()> {
    Ok((host.files.file(Descriptor(descriptor))?).unbuffered(|it| it.sync_all())?)
}
