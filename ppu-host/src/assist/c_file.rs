//! An open stream of the host's C library. An SPE's files are these, so that modes, buffering,
//! push-back and scanning behave as they do in a native program.

use std::ffi::{CStr, c_int};
use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::ptr::{self, NonNull};

unsafe extern "C" {
    /// The number of bytes that wait in a stream's buffer to be written.
    fn __fpending(file: *mut libc::FILE) -> usize;
}

/// Owns a `FILE`, and closes it when dropped.
pub struct CFile(NonNull<libc::FILE>);

// SAFETY: a `FILE` is not tied to the thread that opened it, and this is its only owner.
unsafe impl Send for CFile {}

/// Turns the C convention, negative for failure, into a `Result`.
pub fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

impl CFile {
    fn adopt(file: *mut libc::FILE) -> io::Result<Self> {
        NonNull::new(file)
            .map(Self)
            .ok_or_else(io::Error::last_os_error)
    }

    pub fn open(path: &CStr, mode: &CStr) -> io::Result<Self> {
        // SAFETY: both arguments are C strings.
        Self::adopt(unsafe { libc::fopen(path.as_ptr(), mode.as_ptr()) })
    }

    /// Opens a file as POSIX's `open` does, with the host's flags.
    pub fn open_with_flags(path: &CStr, flags: c_int, permissions: u32) -> io::Result<Self> {
        let mode = match flags & libc::O_ACCMODE {
            libc::O_RDONLY => c"r",
            libc::O_WRONLY => c"w",
            _ => c"r+",
        };
        // SAFETY: the strings are C strings, and the stream becomes the descriptor's only owner.
        unsafe {
            let descriptor = checked(libc::open(path.as_ptr(), flags, permissions))?;
            Self::adopt(libc::fdopen(descriptor, mode.as_ptr()))
        }
    }

    /// The process's standard input, which stays open when this stream is closed.
    pub fn standard_input() -> io::Result<Self> {
        // SAFETY: the stream becomes the only owner of the duplicate descriptor.
        unsafe {
            Self::adopt(libc::fdopen(
                checked(libc::dup(libc::STDIN_FILENO))?,
                c"r".as_ptr(),
            ))
        }
    }

    pub fn temporary() -> io::Result<Self> {
        // SAFETY: `tmpfile` has no precondition.
        Self::adopt(unsafe { libc::tmpfile() })
    }

    /// Lends `read` a stream that holds `text`.
    pub fn over<T>(text: &[u8], read: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        // SAFETY: a stream opened for reading never writes its buffer, and this one is closed
        // before the borrow of `text` ends.
        let file = unsafe { libc::fmemopen(text.as_ptr() as *mut _, text.len(), c"r".as_ptr()) };
        Ok(read(&mut Self::adopt(file)?))
    }

    pub fn as_ptr(&mut self) -> *mut libc::FILE {
        self.0.as_ptr()
    }

    /// Calls a function of `<stdio.h>` whose only argument is the stream.
    fn apply<T>(&mut self, function: unsafe extern "C" fn(*mut libc::FILE) -> T) -> T {
        // SAFETY: the stream is open, and no caller passes a function that closes it.
        unsafe { function(self.as_ptr()) }
    }

    pub fn at_end(&mut self) -> bool {
        self.apply(libc::feof) != 0
    }

    pub fn has_failed(&mut self) -> bool {
        self.apply(libc::ferror) != 0
    }

    pub fn clear_flags(&mut self) {
        self.apply(libc::clearerr);
    }

    pub fn flush(&mut self) -> io::Result<()> {
        checked(self.apply(libc::fflush)).map(drop)
    }

    pub fn has_unwritten_output(&mut self) -> bool {
        self.apply(__fpending) > 0
    }

    /// Chooses `_IOFBF`, `_IOLBF` or `_IONBF`. The buffer itself stays the host's.
    pub fn set_buffering(&mut self, mode: c_int) -> io::Result<()> {
        // SAFETY: the stream is open, and is given no buffer.
        checked(unsafe { libc::setvbuf(self.as_ptr(), ptr::null_mut(), mode, 0) }).map(drop)
    }

    pub fn close(self) -> io::Result<()> {
        // SAFETY: the stream is open, and `ManuallyDrop` keeps it from being closed again.
        checked(unsafe { libc::fclose(ManuallyDrop::new(self).as_ptr()) }).map(drop)
    }

    /// The file's name, for a message.
    pub fn path(&mut self) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/self/fd/{}", self.apply(libc::fileno))).ok()
    }

    pub fn position(&mut self) -> io::Result<i64> {
        checked(self.apply(libc::ftello))
    }

    pub fn seek(&mut self, offset: i64, whence: c_int) -> io::Result<()> {
        // SAFETY: the stream is open.
        checked(unsafe { libc::fseeko(self.as_ptr(), offset, whence) }).map(drop)
    }

    /// Pushes a character back, and returns it or `EOF`.
    pub fn unread(&mut self, character: c_int) -> c_int {
        // SAFETY: the stream is open.
        unsafe { libc::ungetc(character, self.as_ptr()) }
    }

    /// Reads `limit` bytes, or fewer if the file ends or `delimiter` has been read.
    pub fn read(&mut self, limit: usize, delimiter: Option<u8>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < limit && (bytes.is_empty() || bytes.last() != delimiter.as_ref()) {
            let next = self.apply(libc::fgetc);
            match u8::try_from(next) {
                Ok(byte) => bytes.push(byte),
                Err(_) if bytes.is_empty() && !self.at_end() => {
                    return Err(io::Error::last_os_error());
                }
                Err(_) => break,
            }
        }
        Ok(bytes)
    }

    /// An error comes with the number of bytes that were written before it.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), (usize, io::Error)> {
        // SAFETY: the stream is open, and the length is the slice's.
        let written = unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.as_ptr()) };
        if written == bytes.len() {
            Ok(())
        } else {
            Err((written, io::Error::last_os_error()))
        }
    }

    /// Lends `access` the descriptor beneath the stream, for unbuffered input and output.
    pub fn unbuffered<T>(&mut self, access: impl FnOnce(&mut std::fs::File) -> T) -> T {
        use std::os::fd::FromRawFd;
        // SAFETY: the descriptor is open while the stream is, and `ManuallyDrop` leaves it so.
        let file = unsafe { std::fs::File::from_raw_fd(self.apply(libc::fileno)) };
        access(&mut ManuallyDrop::new(file))
    }
}

impl Drop for CFile {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and is not used again.
        unsafe { libc::fclose(self.as_ptr()) };
    }
}
