//! The job's standard output and error. Ranks write pieces; the host passes on whole lines, so
//! that the output of two ranks is never spliced within one.

use std::collections::BTreeMap;
use std::io::{self, Write};

/// A line that grows past this is passed on unfinished, to bound the memory that it holds.
const LONGEST_HELD_LINE: usize = 1 << 20;

/// One of the two streams that all ranks share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Output,
    Error,
}

/// Gathers the ranks' pieces of one stream into lines.
struct Lines<W> {
    sink: W,
    /// Each rank's unfinished line.
    held: BTreeMap<u32, Vec<u8>>,
    /// The rank whose unfinished line is the last thing in `sink`.
    open: Option<u32>,
}

impl<W: Write> Lines<W> {
    fn new(sink: W) -> Self {
        Self { sink, held: BTreeMap::new(), open: None }
    }

    fn write(&mut self, rank: u32, bytes: &[u8]) -> io::Result<()> {
        let finished = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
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
        let mut text = self.held.remove(&rank).unwrap_or_default();
        let Some(&last) = text.last() else { return Ok(()) };
        if self.open.is_some_and(|writer| writer != rank) {
            text.insert(0, b'\n');
        }
        self.open = (last != b'\n').then_some(rank);
        self.sink.write_all(&text)?;
        self.sink.flush()
    }
}

/// The output of all the SPEs of a job.
pub struct Console {
    output: Lines<io::Stdout>,
    error: Lines<io::Stderr>,
    /// Whether the job has one rank only, whose lines no other can disturb.
    alone: bool,
}

impl Console {
    pub fn new(world_size: u32) -> Self {
        Self {
            output: Lines::new(io::stdout()),
            error: Lines::new(io::stderr()),
            alone: world_size == 1,
        }
    }

    pub fn write(&mut self, rank: u32, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        match channel {
            Channel::Output => self.output.write(rank, bytes),
            Channel::Error => self.error.write(rank, bytes),
        }
    }

    /// Serves `fflush`: shows an unfinished line only if no other rank could break it.
    pub fn flush(&mut self, rank: u32) -> io::Result<()> {
        if self.alone { self.release(rank) } else { Ok(()) }
    }

    /// Shows a rank's unfinished lines, because it has ended or is prompting for input.
    pub fn release(&mut self, rank: u32) -> io::Result<()> {
        self.output.release(rank).and(self.error.release(rank))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_two_ranks_come_out_as_whole_lines() {
        let mut lines = Lines::new(Vec::new());
        for (rank, piece) in [(0, "a"), (1, "x"), (0, "b\nc"), (1, "y\nz\n"), (0, "\n")] {
            lines.write(rank, piece.as_bytes()).unwrap();
        }
        assert_eq!(lines.sink, b"ab\nxy\nz\nc\n");
    }

    #[test]
    fn a_prompt_is_continued_by_its_own_rank_only() {
        let mut lines = Lines::new(Vec::new());
        for answering in [0, 1] {
            lines.write(0, b"n? ").unwrap();
            lines.release(0).unwrap();
            lines.write(answering, b"done\n").unwrap();
        }
        assert_eq!(lines.sink, b"n? done\nn? \ndone\n");
    }
}
