//! Merging several ranks' text into one stream without splicing their lines.
//!
//! Whole lines pass at once. An unfinished line is shown after a moment, since it
//! may be a prompt, and is then the *open line*: the others wait until its rank
//! finishes it. If they wait too long, or too much of theirs waits, a newline is
//! added instead. No rank is ever blocked by another, and a lone rank's bytes are
//! never changed.

use std::io::{self, Write};
use std::time::{Duration, Instant};

/// How long an unfinished line is kept back in the hope of its end.
const PROMPT_DELAY: Duration = Duration::from_millis(50);

/// An unfinished line of this many bytes is shown at once.
const LONG_LINE: usize = 64 << 10;

/// The most bytes that wait for the end of an open line, from all ranks together.
const BACKLOG_LIMIT: usize = 32 << 20;

/// A PPU's stream also carries its SPEs' lines. This byte starts each of those,
/// to say that it has its label already.
pub const LABELLED: u8 = 0x1e;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Labels {
    None,
    /// `[RANK] ` goes before each line.
    All,
    /// The same, but for lines that are marked as [`LABELLED`].
    Unmarked,
}

struct Writer {
    rank: u32,
    pending: Vec<u8>,
    /// When the oldest pending byte came.
    since: Instant,
    closed: bool,
}

pub struct Merger {
    writers: Vec<Writer>,
    labels: Labels,
    /// How long a rank waits for the end of another's open line.
    timeout: Duration,
    /// The writer whose unfinished line ends the output so far.
    open_line: Option<usize>,
}

impl Merger {
    pub fn new(labels: Labels, timeout: Duration) -> Self {
        Self {
            writers: Vec::new(),
            labels,
            timeout,
            open_line: None,
        }
    }

    /// Adds a writer and gives its index.
    pub fn add(&mut self, rank: u32) -> usize {
        self.writers.push(Writer {
            rank,
            pending: Vec::new(),
            since: Instant::now(),
            closed: false,
        });
        self.writers.len() - 1
    }

    pub fn push(&mut self, writer: usize, bytes: &[u8], now: Instant) {
        let writer = &mut self.writers[writer];
        if writer.pending.is_empty() {
            writer.since = now;
        }
        writer.pending.extend_from_slice(bytes);
    }

    pub fn close(&mut self, writer: usize) {
        self.writers[writer].closed = true;
    }

    /// When [`Self::write_due`] will have more to write, if nothing else is pushed.
    pub fn deadline(&self) -> Option<Instant> {
        let oldest = self
            .writers
            .iter()
            .filter(|writer| !writer.pending.is_empty())
            .map(|writer| writer.since)
            .min()?;
        Some(
            oldest
                + if self.is_line_open() {
                    self.timeout
                } else {
                    PROMPT_DELAY
                },
        )
    }

    /// Writes the text that may be shown now.
    pub fn write_due(&mut self, now: Instant, out: &mut impl Write) -> io::Result<()> {
        if let Some(holder) = self.open_line {
            let length = self
                .whole_lines(holder)
                .unwrap_or(self.writers[holder].pending.len());
            self.emit(holder, length, now, out)?;
        }
        if self.is_line_open() {
            let backlog: usize = self.writers.iter().map(|writer| writer.pending.len()).sum();
            if backlog < BACKLOG_LIMIT && self.deadline().is_none_or(|deadline| now < deadline) {
                return Ok(());
            }
            self.break_line(out)?;
        }
        for index in 0..self.writers.len() {
            self.emit(index, self.whole_lines(index).unwrap_or(0), now, out)?;
        }
        for index in 0..self.writers.len() {
            let writer = &self.writers[index];
            let due = writer.closed
                || writer.pending.len() >= LONG_LINE
                || now >= writer.since + PROMPT_DELAY;
            if due && !self.is_line_open() {
                self.emit(index, writer.pending.len(), now, out)?;
            }
        }
        Ok(())
    }

    fn is_line_open(&self) -> bool {
        self.open_line
            .is_some_and(|holder| !self.writers[holder].closed)
    }

    /// The length of a writer's pending whole lines, if it has any.
    fn whole_lines(&self, writer: usize) -> Option<usize> {
        self.writers[writer]
            .pending
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map(|last| last + 1)
    }

    fn break_line(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.open_line.take().is_some() {
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    /// Moves the first `length` of a writer's pending bytes to `out`.
    fn emit(
        &mut self,
        index: usize,
        length: usize,
        now: Instant,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if length == 0 {
            return Ok(());
        }
        if self.open_line != Some(index) {
            self.break_line(out)?;
        }
        let mut pending = std::mem::take(&mut self.writers[index].pending);
        for line in pending[..length].split_inclusive(|&byte| byte == b'\n') {
            let marks = if self.labels == Labels::Unmarked {
                line
            } else {
                &[]
            };
            let mark = marks.iter().position(|&byte| byte == LABELLED);
            let own = &line[..mark.unwrap_or(line.len())];
            if self.labels != Labels::None && self.open_line.is_none() && !own.is_empty() {
                write!(out, "[{}] ", self.writers[index].rank)?;
                self.open_line = Some(index);
            }
            out.write_all(own)?;
            if let Some(mark) = mark {
                self.break_line(out)?;
                out.write_all(&line[mark + 1..])?;
            }
            self.open_line = (!line.ends_with(b"\n")).then_some(index);
        }
        pending.drain(..length);
        pending.shrink_to(2 * LONG_LINE);
        (self.writers[index].pending, self.writers[index].since) = (pending, now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(1);

    /// Two labelled ranks and a clock that the test moves.
    struct Pair(Merger, Instant);

    impl Pair {
        fn new() -> Self {
            let mut merger = Merger::new(Labels::Unmarked, TIMEOUT);
            merger.add(0);
            merger.add(1);
            Self(merger, Instant::now())
        }

        fn write(&mut self, writer: usize, text: &str) -> String {
            self.0.push(writer, text.as_bytes(), self.1);
            self.wait(Duration::ZERO)
        }

        fn wait(&mut self, time: Duration) -> String {
            self.1 += time;
            let mut text = Vec::new();
            self.0.write_due(self.1, &mut text).unwrap();
            String::from_utf8(text).unwrap()
        }
    }

    #[test]
    fn a_whole_line_overtakes_one_that_is_not_yet_shown() {
        let mut pair = Pair::new();
        assert_eq!(pair.write(0, "one\ntw"), "[0] one\n");
        assert_eq!(pair.write(1, "three\n"), "[1] three\n");
        assert_eq!(pair.write(0, "o\n"), "[0] two\n");
    }

    #[test]
    fn a_prompt_shows_and_holds_the_others_back() {
        let mut pair = Pair::new();
        assert_eq!(pair.write(0, "n? "), "");
        assert_eq!(pair.wait(PROMPT_DELAY), "[0] n? ");
        assert_eq!(pair.write(1, "other\n"), "");
        assert_eq!(pair.write(0, "ok\n"), "ok\n[1] other\n");
    }

    #[test]
    fn an_open_line_is_ended_when_another_rank_has_waited_too_long() {
        let mut pair = Pair::new();
        pair.write(0, "working");
        pair.wait(PROMPT_DELAY);
        pair.write(1, "other\n");
        assert_eq!(pair.0.deadline(), Some(pair.1 + TIMEOUT));
        assert_eq!(pair.wait(TIMEOUT), "\n[1] other\n");
        assert_eq!(pair.write(0, "done\n"), "[0] done\n");
    }

    #[test]
    fn an_open_line_is_ended_when_too_much_waits_for_it() {
        let mut pair = Pair::new();
        pair.write(0, "working");
        pair.wait(PROMPT_DELAY);
        assert_eq!(pair.write(1, &"x".repeat(BACKLOG_LIMIT - 1)), "");
        assert_eq!(pair.write(1, "x").len(), "\n[1] ".len() + BACKLOG_LIMIT);
        assert!(pair.0.writers[1].pending.capacity() <= 2 * LONG_LINE);
    }

    #[test]
    fn a_marked_line_keeps_its_own_label() {
        let text = Pair::new().write(0, "\x1e[5] a\nb\x1e[6] c\n");
        assert_eq!(text, "[5] a\n[0] b\n[6] c\n");
    }

    #[test]
    fn last_lines_are_kept_apart() {
        let mut pair = Pair::new();
        pair.write(0, "a");
        pair.write(1, "b");
        pair.0.close(0);
        pair.0.close(1);
        assert_eq!(pair.wait(Duration::ZERO), "[0] a\n[1] b");
        assert_eq!(pair.0.deadline(), None);
    }
}
