//! The assisted calls of `<stdio.h>`.

use std::ffi::{CStr, OsStr};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use moc_spe_abi::assist::C99;

use super::c_file::CFile;
use super::files::{Descriptor, Stream};
use super::format::VaList;
use super::store::{CallError, CallResult, Quadword, Store};
use super::{Host, Outcome, Request, printf, scanf};

const EOF: u32 = u32::MAX;

pub fn serve(host: &mut Host, operation: C99, request: Request) -> CallResult<Outcome> {
    use C99::*;
    let failure = match operation {
        Fgets | Fopen | Fread | Freopen | Fwrite | Gets | Tmpfile | Tmpnam => 0,
        _ => libc::EOF,
    };
    let result = perform(host, operation, request.arguments.map(Quadword::word));
    host.reply(request, result.map(Quadword::from), failure, Duration::ZERO)
}

fn perform(host: &mut Host, operation: C99, [a, b, c, d, e]: [u32; 5]) -> CallResult<u32> {
    use C99::*;
    let (stdin, stdout) = (Descriptor::INPUT.stream(), Descriptor::OUTPUT.stream());
    Ok(match operation {
        Fopen => {
            let file = CFile::open(&host.store.c_string(a)?, &host.store.c_string(b)?)?;
            host.files.add(file).stream()
        }
        Freopen => freopen(host, a, b, c)?,
        Tmpfile => host.files.add(CFile::temporary()?).stream(),
        Tmpnam => tmpnam(&mut host.store, a)?,
        Fclose => host
            .files
            .of_stream(a)
            .and_then(|file| host.close(file))
            .map(|()| 0)?,
        Fflush if a == 0 => host.flush_all().map(|()| 0)?,
        Fflush => host
            .files
            .of_stream(a)
            .and_then(|file| host.flush(file))
            .map(|()| 0)?,
        Setbuf if b == 0 => setvbuf(host, a, libc::_IONBF)?,
        Setbuf => setvbuf(host, a, libc::_IOFBF)?,
        Setvbuf => setvbuf(host, a, c.cast_signed())?,
        Fileno => host.files.of_stream(a)?.0,
        Remove => remove(&path(&mut host.store, a)?).map(|()| 0)?,
        Rename => {
            std::fs::rename(path(&mut host.store, a)?, path(&mut host.store, b)?).map(|()| 0)?
        }

        Feof => match stream(host, a)? {
            Stream::File(file) => file.at_end().into(),
            Stream::Console(_) => 0,
        },
        Ferror => match stream(host, a)? {
            Stream::File(file) => file.has_failed().into(),
            Stream::Console(stream) => stream.has_failed().into(),
        },
        Clearerr => clearerr(host, a)?,

        Ftell => tell(host, a)?,
        Fgetpos => tell(host, a)
            .and_then(|at| host.store.write_words(b, &[at]))
            .map(|()| 0)?,
        Fseek => seek(host, a, b, c.cast_signed())?,
        Fsetpos => host
            .store
            .word(b)
            .and_then(|at| seek(host, a, at, libc::SEEK_SET))?,
        Rewind => {
            clearerr(host, a)?;
            seek(host, a, 0, libc::SEEK_SET)?
        }

        Fgetc | Getc => getc(host, a)?,
        Getchar => getc(host, stdin)?,
        Ungetc => file(host, b)?.unread(a.cast_signed()).cast_unsigned(),
        Fgets => fgets(host, a, b, c)?,
        Gets => gets(host, a)?,
        Fread => {
            let length = (b as usize * c as usize).min(host.store.room_at(a) + 1);
            let bytes = read(host, d, length, None)?;
            host.store.write(a, &bytes)?;
            (bytes.len() as u32).checked_div(b).unwrap_or(0)
        }

        Fputc | Putc => write(host, b, &[a as u8]).map(|_| a & 0xff)?,
        Putchar => write(host, stdout, &[a as u8]).map(|_| a & 0xff)?,
        Fputs => host
            .store
            .text(a)
            .and_then(|text| write(host, b, &text))
            .map(|_| 1)?,
        Puts => host
            .store
            .text(a)
            .and_then(|text| write(host, stdout, &line(&[&text])))?,
        Fwrite => fwrite(host, a, b, c, d)?,
        Perror => {
            let prefix = if a == 0 {
                Vec::new()
            } else {
                host.store.text(a)?
            };
            let colon: &[u8] = if prefix.is_empty() { b"" } else { b": " };
            host.write(
                Descriptor::ERROR,
                &line(&[&prefix, colon, &describe(b.cast_signed())]),
            )?
        }

        Vprintf => vfprintf(host, stdout, a, VaList::new(b, c))?,
        Vfprintf => vfprintf(host, a, b, VaList::new(c, d))?,
        Vsprintf => vsnprintf(&mut host.store, a, u32::MAX, b, VaList::new(c, d))?,
        Vsnprintf => vsnprintf(&mut host.store, a, b, c, VaList::new(d, e))?,
        Vscanf => vfscanf(host, stdin, a, VaList::new(b, c))?,
        Vfscanf => vfscanf(host, a, b, VaList::new(c, d))?,
        Vsscanf => {
            let text = host.store.text(a)?;
            let scan = |file: &mut CFile| scanf::scan(&mut host.store, file, b, VaList::new(c, d));
            CFile::over(&text, scan)??.cast_unsigned()
        }
    })
}

/// The path in the C string at `address`.
pub fn path(store: &mut Store, address: u32) -> CallResult<PathBuf> {
    Ok(OsStr::from_bytes(&store.text(address)?).into())
}

/// What `strerror` says of `errno`.
pub fn describe(errno: i32) -> Vec<u8> {
    let mut text = [0_u8; 128];
    // SAFETY: the length is the buffer's.
    unsafe { libc::strerror_r(errno, text.as_mut_ptr().cast(), text.len()) };
    CStr::from_bytes_until_nul(&text)
        .unwrap_or_default()
        .to_bytes()
        .to_vec()
}

fn line(parts: &[&[u8]]) -> Vec<u8> {
    [&parts.concat()[..], b"\n"].concat()
}

fn file<'a>(host: &'a mut Host, stream: u32) -> CallResult<&'a mut CFile> {
    let descriptor = host.files.of_stream(stream)?;
    host.files.file(descriptor)
}

fn stream<'a>(host: &'a mut Host, stream: u32) -> CallResult<Stream<'a>> {
    let descriptor = host.files.of_stream(stream)?;
    host.files.get(descriptor)
}

fn clearerr(host: &mut Host, number: u32) -> CallResult<u32> {
    match stream(host, number)? {
        Stream::File(file) => file.clear_flags(),
        Stream::Console(stream) => stream.clear_error(),
    }
    Ok(0)
}

/// The modes have the same values on an SPE as on Linux.
fn setvbuf(host: &mut Host, number: u32, mode: i32) -> CallResult<u32> {
    if ![libc::_IOFBF, libc::_IOLBF, libc::_IONBF].contains(&mode) {
        return Err(CallError::errno(libc::EINVAL));
    }
    match stream(host, number)? {
        Stream::File(file) => file.set_buffering(mode)?,
        Stream::Console(stream) => stream.is_buffered = mode == libc::_IOFBF,
    }
    Ok(0)
}

fn read(host: &mut Host, stream: u32, limit: usize, delimiter: Option<u8>) -> CallResult<Vec<u8>> {
    let descriptor = host.files.of_stream(stream)?;
    Ok(host.input(descriptor)?.read(limit, delimiter)?)
}

fn write(host: &mut Host, stream: u32, bytes: &[u8]) -> CallResult<u32> {
    let descriptor = host.files.of_stream(stream)?;
    host.write(descriptor, bytes)
}

fn fwrite(host: &mut Host, data: u32, size: u32, count: u32, number: u32) -> CallResult<u32> {
    let bytes = host.store.bytes(data, size as usize * count as usize)?;
    let items = |bytes: usize| (bytes as u32).checked_div(size).unwrap_or(0);
    match stream(host, number)? {
        Stream::Console(_) => _ = write(host, number, &bytes)?,
        Stream::File(file) => file.write(&bytes).map_err(|(written, error)| {
            match error.raw_os_error().unwrap_or(libc::EIO) {
                libc::EPIPE => CallError::Os(error),
                errno => CallError::Partial(items(written), errno),
            }
        })?,
    }
    Ok(items(bytes.len()))
}

fn freopen(host: &mut Host, path: u32, mode: u32, stream: u32) -> CallResult<u32> {
    let descriptor = host.files.of_stream(stream)?;
    // C says to ignore a failure to close the old file.
    if let Ok(old) = host.files.file(descriptor) {
        let _ = old.flush();
    }
    if path != 0 {
        let file = CFile::open(&host.store.c_string(path)?, &host.store.c_string(mode)?)?;
        host.files.replace(descriptor, file);
    }
    Ok(stream)
}

/// Stores a random name that fills `L_tmpnam`, 20 bytes.
fn tmpnam(store: &mut Store, buffer: u32) -> CallResult<u32> {
    if buffer != 0 {
        let name = format!("/tmp/{:014x}\0", RandomState::new().hash_one(()) >> 8);
        store.write(buffer, name.as_bytes())?;
    }
    Ok(buffer)
}

fn remove(path: &std::path::Path) -> std::io::Result<()> {
    if path.symlink_metadata()?.is_dir() {
        std::fs::remove_dir(path)
    } else {
        std::fs::remove_file(path)
    }
}

/// A file position as an SPE's 32-bit `long`.
pub fn position(offset: i64) -> CallResult<u32> {
    i32::try_from(offset)
        .map(i32::cast_unsigned)
        .map_err(|_| CallError::errno(libc::EOVERFLOW))
}

fn tell(host: &mut Host, stream: u32) -> CallResult<u32> {
    position(file(host, stream)?.position()?)
}

fn seek(host: &mut Host, stream: u32, offset: u32, whence: i32) -> CallResult<u32> {
    file(host, stream)?.seek(offset.cast_signed().into(), whence)?;
    Ok(0)
}

fn getc(host: &mut Host, stream: u32) -> CallResult<u32> {
    Ok(read(host, stream, 1, None)?
        .first()
        .map_or(EOF, |&byte| byte.into()))
}

fn fgets(host: &mut Host, buffer: u32, size: u32, stream: u32) -> CallResult<u32> {
    if size.cast_signed() < 1 {
        return Ok(0);
    }
    let line = read(host, stream, size as usize - 1, Some(b'\n'))?;
    if line.is_empty() && size > 1 {
        return Ok(0);
    }
    host.store.write_text(buffer, size, &line).map(|_| buffer)
}

fn gets(host: &mut Host, buffer: u32) -> CallResult<u32> {
    let room = host.store.room_at(buffer);
    let line = read(host, Descriptor::INPUT.stream(), room, Some(b'\n'))?;
    if line.is_empty() {
        return Ok(0);
    }
    let text = line.strip_suffix(b"\n").unwrap_or(&line);
    host.store
        .write_text(buffer, u32::MAX, text)
        .map(|_| buffer)
}

fn vfprintf(host: &mut Host, stream: u32, format: u32, arguments: VaList) -> CallResult<u32> {
    let text = printf::format(&mut host.store, format, arguments)?;
    write(host, stream, &text)
}

fn vsnprintf(store: &mut Store, to: u32, size: u32, format: u32, list: VaList) -> CallResult<u32> {
    let text = printf::format(store, format, list)?;
    store.write_text(to, size, &text)?;
    Ok(text.len() as u32)
}

fn vfscanf(host: &mut Host, stream: u32, format: u32, arguments: VaList) -> CallResult<u32> {
    let descriptor = host.files.of_stream(stream)?;
    host.input(descriptor)?;
    let file = host.files.file(descriptor)?;
    Ok(scanf::scan(&mut host.store, file, format, arguments)?.cast_unsigned())
}
