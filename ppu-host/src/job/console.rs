//! The job's standard output and error. Ranks write pieces; the host passes on whole lines, so
//! that the output of two ranks is never spliced within one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::BorrowedFd;

use moc_launch::{LABELLED, Output};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::CellSpec;
use crate::error::CellError;

/// A line that grows past this is passed on unfinished, to bound the memory that it holds.
const LONGEST_HELD_LINE: usize = 1 << 20;

/// One of the two streams that all ranks share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Output,
    Error,
}

/// One of the process's standard descriptors. Unlike [`io::Stdout`], it reports every error, keeps
/// no bytes from a failed write, and waits for room if another process has made it non-blocking.
struct Sink(BorrowedFd<'static>);

impl Sink {
    fn new(descriptor: libc::c_int) -> Self {
        // SAFETY: the standard descriptors stay open for as long as the process lives.
        Self(unsafe { BorrowedFd::borrow_raw(descriptor) })
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match nix::unistd::write(self.0, bytes) {
                Err(Errno::EAGAIN) => poll(
                    &mut [PollFd::new(self.0, PollFlags::POLLOUT)],
                    PollTimeout::NONE,
                )?,
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gathers the ranks' pieces of one stream into lines.
struct Lines<W> {
    sink: W,
    /// If lines are labelled, what comes before the label.
    label_mark: Option<&'static [u8]>,
    /// Each rank's unfinished line.
    held: BTreeMap<u32, Vec<u8>>,
    /// The rank whose unfinished line is the last thing in `sink`.
    open: Option<u32>,
}

impl<W: Write> Lines<W> {
    fn new(sink: W, label_mark: Option<&'static [u8]>) -> Self {
        Self {
            sink,
            label_mark,
            held: BTreeMap::new(),
            open: None,
        }
    }

    fn write(&mut self, rank: u32, bytes: &[u8]) -> io::Result<()> {
        let finished = bytes
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |last| last + 1);
        let (lines, rest) = bytes.split_at(finished);
        if !lines.is_empty() {
            self.held.entry(rank).or_default().extend(lines);
            self.release(rank)?;
        }
        let held = self.held.entry(rank).or_default();
        held.extend(rest);
        if held.len() > LONGEST_HELD_LINE {
            self.release(rank)?;
        }
        Ok(())
    }

    /// Passes on all that `rank` has written, first ending any line that another left open.
    fn release(&mut self, rank: u32) -> io::Result<()> {
        let held = self.held.remove(&rank).unwrap_or_default();
        let mut text = Vec::new();
        for line in held.split_inclusive(|&byte| byte == b'\n') {
            if self.open.is_some_and(|writer| writer != rank) {
                text.push(b'\n');
            }
            if let Some(mark) = self.label_mark.filter(|_| self.open != Some(rank)) {
                text.extend(mark);
                write!(text, "[{rank}] ")?;
            }
            text.extend(line);
            self.open = (!line.ends_with(b"\n")).then_some(rank);
        }
        self.sink.write_all(&text)
    }
}

/// The output of all the SPEs of a job.
pub struct Console {
    /// The shared streams, in the order of [`Channel`].
    lines: [Lines<Sink>; 2],
    /// Each rank's own files, in the order of [`Channel`], if it does not share the streams.
    files: BTreeMap<u32, [File; 2]>,
    /// Whether the job has one rank only, whose lines no other can disturb.
    alone: bool,
    /// Whether a PPU rank writes to the same streams, without passing through here.
    is_shared: bool,
}

impl Console {
    pub fn new(spec: &CellSpec) -> Result<Self, CellError> {
        let mut files = BTreeMap::new();
        if let Output::Files(output) = &spec.output {
            for spe in &spec.spes {
                let failed = |source| CellError::Write {
                    path: output.directory.clone(),
                    source,
                };
                files.insert(spe.rank, output.create(spe.rank).map_err(failed)?);
            }
        }
        // The launcher labels all that a PPU rank writes, unless it is marked.
        let mark: &[u8] = if spec.ppu_rank.is_some() {
            &[LABELLED]
        } else {
            &[]
        };
        let label_mark = (spec.output == Output::Labelled).then_some(mark);
        Ok(Self {
            lines: [libc::STDOUT_FILENO, libc::STDERR_FILENO]
                .map(|descriptor| Lines::new(Sink::new(descriptor), label_mark)),
            files,
            alone: spec.world_size == 1,
            is_shared: spec.ppu_rank.is_some(),
        })
    }

    pub fn write(&mut self, rank: u32, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        if let Some(files) = self.files.get_mut(&rank) {
            return files[channel as usize].write_all(bytes);
        }
        self.lines[channel as usize].write(rank, bytes)
    }

    /// Serves `fflush`: shows an unfinished line only if no other rank could break it.
    pub fn flush(&mut self, rank: u32, channel: Channel) -> io::Result<()> {
        if self.alone {
            self.release(rank, channel)
        } else {
            Ok(())
        }
    }

    /// Shows the last of a rank's output, and ends its line if the PPU rank could continue that.
    pub fn close(&mut self, rank: u32, channel: Channel) -> io::Result<()> {
        self.release(rank, channel)?;
        if self.is_shared && self.lines[channel as usize].open == Some(rank) {
            self.write(rank, channel, b"\n")?;
        }
        Ok(())
    }

    /// Shows a rank's unfinished line, because it has ended or is prompting for input.
    pub fn release(&mut self, rank: u32, channel: Channel) -> io::Result<()> {
        self.lines[channel as usize].release(rank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_two_ranks_come_out_as_whole_lines() {
        let mut lines = Lines::new(Vec::new(), None);
        for (rank, piece) in [(0, "a"), (1, "x"), (0, "b\nc"), (1, "y\nz\n"), (0, "\n")] {
            lines.write(rank, piece.as_bytes()).unwrap();
        }
        assert_eq!(lines.sink, b"ab\nxy\nz\nc\n");
    }

    #[test]
    fn a_prompt_is_continued_by_its_own_rank_only() {
        let mut lines = Lines::new(Vec::new(), None);
        for answering in [0, 1] {
            lines.write(0, b"n? ").unwrap();
            lines.release(0).unwrap();
            lines.write(answering, b"done\n").unwrap();
        }
        assert_eq!(lines.sink, b"n? done\nn? \ndone\n");
    }
}
