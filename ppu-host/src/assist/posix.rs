//! The assisted calls of POSIX: unbuffered files, and the time of day.

use std::io::{Read, Seek, SeekFrom, Write};
use std::time::Duration;

use moc_spe_abi::assist::Posix;

use super::c_file::{CFile, checked};
use super::files::{Descriptor, Stream};
use super::store::{CallError, CallResult, Quadword};
use super::{Host, Outcome, Request, stdio};

pub fn serve(host: &mut Host, operation: Posix, request: Request) -> CallResult<Outcome> {
    let mut pause = Duration::ZERO;
    let result = perform(
        host,
        operation,
        request.arguments.map(Quadword::word),
        &mut pause,
    );
    host.reply(request, result.map(Quadword::from), -1, pause)
}

fn perform(
    host: &mut Host,
    operation: Posix,
    [a, b, c, ..]: [u32; 5],
    pause: &mut Duration,
) -> CallResult<u32> {
    /// The flags of `open` that have the same value on every Linux: the access mode, `O_CREAT`,
    /// `O_EXCL`, `O_NOCTTY`, `O_TRUNC`, `O_APPEND`, `O_NONBLOCK` and `O_DSYNC`.
    const OPEN_FLAGS: u32 = 0o17703;

    let descriptor = Descriptor(a);
    Ok(match operation {
        Posix::Open => {
            let flags = (b & OPEN_FLAGS).cast_signed();
            host.files
                .add(CFile::open_with_flags(&host.store.c_string(a)?, flags, c)?)
                .0
        }
        Posix::Close => host.close(descriptor).map(|()| 0)?,
        Posix::Read => {
            let mut bytes = vec![0; (c as usize).min(host.store.room_at(b) + 1)];
            let length = host
                .input(descriptor)?
                .unbuffered(|file| file.read(&mut bytes))?;
            host.store
                .write(b, &bytes[..length])
                .map(|()| length as u32)?
        }
        Posix::Write => {
            let bytes = host.store.bytes(b, c as usize)?;
            match host.files.get(descriptor)? {
                Stream::File(file) => file.unbuffered(|file| file.write(&bytes))? as u32,
                Stream::Console(stream) => {
                    stream.write_unbuffered(host.console, &bytes).map(|()| c)?
                }
            }
        }
        Posix::Lseek => {
            let offset = i64::from(b.cast_signed());
            let target = match c.cast_signed() {
                libc::SEEK_SET if offset >= 0 => SeekFrom::Start(b.into()),
                libc::SEEK_CUR => SeekFrom::Current(offset),
                libc::SEEK_END => SeekFrom::End(offset),
                _ => return Err(CallError::errno(libc::EINVAL)),
            };
            let reached = host
                .files
                .file(descriptor)?
                .unbuffered(|file| file.seek(target))?;
            stdio::position(reached.cast_signed())?
        }
        Posix::Unlink => std::fs::remove_file(stdio::path(&mut host.store, a)?).map(|()| 0)?,
        Posix::Access => {
            let path = host.store.c_string(a)?;
            // SAFETY: the path is a C string.
            checked(unsafe { libc::access(path.as_ptr(), b.cast_signed()) }).map(|_| 0)?
        }
        Posix::Gettimeofday => {
            let now = host.store.machine.time_of_day();
            for (address, words) in [
                (a, [now.as_secs() as u32, now.subsec_micros()]),
                (b, [0, 0]),
            ] {
                if address != 0 {
                    host.store.write_words(address, &words)?;
                }
            }
            0
        }
        Posix::Nanosleep => {
            let (seconds, nanoseconds) = (host.store.word(a)?, host.store.word(a + 4)?);
            if seconds.cast_signed() < 0 || nanoseconds >= 1_000_000_000 {
                return Err(CallError::errno(libc::EINVAL));
            }
            *pause = Duration::new(seconds.into(), nanoseconds);
            0
        }
    })
}
