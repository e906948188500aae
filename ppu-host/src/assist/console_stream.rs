//! An SPE's `stdout` or `stderr`: a C stream's error state, over the job's [`Console`].
//!
//! The console writes each line at once, so it meets an error earlier than a native program's
//! buffered stream would. The error is kept here until the program asks with `fflush`, `fclose` or
//! `ferror`. If it never asks, the job fails, as one does whose launcher cannot write.

use std::io;

use crate::job::console::{Channel, Console};

/// A native program's buffer takes this many bytes before an output call can fail.
const BUFFER_BYTES: usize = 4096;

pub struct ConsoleStream {
    rank: u32,
    channel: Channel,
    pub is_buffered: bool,
    /// C's error indicator.
    has_failed: bool,
    /// The error that the next flush returns, and the bytes that have been lost since the last.
    pending: Option<(i32, usize)>,
    /// An error about which the program has not asked.
    unnoticed: Option<i32>,
}

impl ConsoleStream {
    pub fn new(rank: u32, channel: Channel) -> Self {
        Self {
            rank,
            channel,
            is_buffered: channel == Channel::Output,
            has_failed: false,
            pending: None,
            unnoticed: None,
        }
    }

    /// Records the result of writing `bytes` bytes, and returns the output call's result.
    fn record(&mut self, result: io::Result<()>, bytes: usize) -> io::Result<()> {
        let Err(error) = result else { return Ok(()) };
        let errno = error.raw_os_error().unwrap_or(libc::EIO);
        let lost = self.pending.map_or(0, |(_, lost)| lost) + bytes;
        (self.has_failed, self.pending, self.unnoticed) = (true, Some((errno, lost)), Some(errno));
        // A broken pipe ends the job, so it does not wait for a flush.
        match self.is_buffered && lost < BUFFER_BYTES && errno != libc::EPIPE {
            true => Ok(()),
            false => Err(error),
        }
    }

    /// Returns `result`, or an earlier error, to a program that has asked about its output.
    fn report(&mut self, result: io::Result<()>) -> io::Result<()> {
        // The error is returned below.
        let _ = self.record(result, 0);
        self.unnoticed = None;
        let pending = self.pending.take();
        pending.map_or(Ok(()), |(errno, _)| {
            Err(io::Error::from_raw_os_error(errno))
        })
    }

    pub fn write(&mut self, console: &mut Console, bytes: &[u8]) -> io::Result<()> {
        self.record(console.write(self.rank, self.channel, bytes), bytes.len())
    }

    /// POSIX's `write` on the stream's descriptor, which leaves the stream's state alone.
    pub fn write_unbuffered(&self, console: &mut Console, bytes: &[u8]) -> io::Result<()> {
        console.write(self.rank, self.channel, bytes)?;
        console.flush(self.rank, self.channel)
    }

    /// Shows an unfinished line before the program waits for input. An error is not the read's.
    pub fn show_prompt(&mut self, console: &mut Console) {
        let _ = self.record(console.release(self.rank, self.channel), 0);
    }

    pub fn flush(&mut self, console: &mut Console) -> io::Result<()> {
        self.report(console.flush(self.rank, self.channel))
    }

    pub fn close(&mut self, console: &mut Console) -> io::Result<()> {
        self.report(console.close(self.rank, self.channel))
    }

    /// Closes the stream of a program that has ended. Fails if output was lost unknown to it.
    pub fn finish(&mut self, console: &mut Console) -> io::Result<()> {
        console.close(self.rank, self.channel)?;
        let unnoticed = self.unnoticed.take();
        unnoticed.map_or(Ok(()), |errno| Err(io::Error::from_raw_os_error(errno)))
    }

    /// C's `ferror`.
    pub fn has_failed(&mut self) -> bool {
        if self.has_failed {
            self.unnoticed = None;
        }
        self.has_failed
    }

    /// C's `clearerr`.
    pub fn clear_error(&mut self) {
        self.has_failed = false;
    }
}
