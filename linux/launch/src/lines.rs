//! Merging several ranks' text into one stream without splicing their lines.
//!
//! Whole lines pass at once. An unfinished line is shown after a moment, since it
//! may be a prompt, and its rank then *holds the floor*: the others wait until it
//! finishes the line. If they wait too long, a newline is added instead. No rank
//! is ever blocked by another, and a lone rank's bytes are never changed.

use std::io::Write;
use std::time::{Duration, Instant};

/// How long an unfinished line is kept back in the hope of its end.
const PROMPT_DELAY: Duration = Duration::from_millis(50);

/// An unfinished line of this many bytes is shown at once.
const LONG_LINE: usize = 64 << 10;

/// The most bytes that wait for the floor.
const BACKLOG_LIMIT: usize = 64 << 20;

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
    /// How long a rank waits for the floor.
    timeout: Duration,
    /// The writer whose unfinished line ends the output so far.
    floor: Option<usize>,
}

impl Merger {
    pub fn new(labels: Labels, timeout: Duration) -> Self {
        Self {
            writers: Vec::new(),
            labels,
            timeout,
            floor: None,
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

    /// When [`Self::take`] will have more to give, if nothing else is pushed.
    pub fn deadline(&self) -> Option<Instant> {
        let oldest = self
            .writers
            .iter()
            .filter(|writer| !writer.pending.is_empty())
            .map(|writer| writer.since)
            .min()?;
        Some(
            oldest
                + if self.floor_is_held() {
                    self.timeout
                } else {
                    PROMPT_DELAY
                },
        )
    }

    /// Gives the text that may be shown now.
    pub fn take(&mut self, now: Instant) -> Vec<u8> {
        let mut text = Vec::new();
        if let Some(holder) = self.floor {
            let length = self
                .whole_lines(holder)
                .unwrap_or(self.writers[holder].pending.len());
            self.emit(holder, length, now, &mut text);
        }
        if self.floor_is_held() {
            let backlog: usize = self.writers.iter().map(|writer| writer.pending.len()).sum();
            if backlog < BACKLOG_LIMIT && self.deadline().is_none_or(|deadline| now < deadline) {
                return text;
            }
            self.break_line(&mut text);
        }
        for index in 0..self.writers.len() {
            self.emit(index, self.whole_lines(index).unwrap_or(0), now, &mut text);
        }
        for index in 0..self.writers.len() {
            let writer = &self.writers[index];
            let due = writer.closed
                || writer.pending.len() >= LONG_LINE
                || now >= writer.since + PROMPT_DELAY;
            if due && !self.floor_is_held() {
                self.emit(index, writer.pending.len(), now, &mut text);
            }
        }
        text
    }

    fn floor_is_held(&self) -> bool {
        self.floor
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

    fn break_line(&mut self, text: &mut Vec<u8>) {
        if self.floor.take().is_some() {
            text.push(b'\n');
        }
    }

    /// Moves the first `length` of a writer's pending bytes to `text`.
    fn emit(&mut self, index: usize, length: usize, now: Instant, text: &mut Vec<u8>) {
        if length == 0 {
            return;
        }
        if self.floor != Some(index) {
            self.break_line(text);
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
            if self.labels != Labels::None && self.floor.is_none() && !own.is_empty() {
                let _ = write!(text, "[{}] ", self.writers[index].rank);
                self.floor = Some(index);
            }
            text.extend_from_slice(own);
            if let Some(mark) = mark {
                self.break_line(text);
                text.extend_from_slice(&line[mark + 1..]);
            }
            self.floor = (!line.ends_with(b"\n")).then_some(index);
        }
        pending.drain(..length);
        (self.writers[index].pending, self.writers[index].since) = (pending, now);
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
            String::from_utf8(self.0.take(self.1)).unwrap()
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
    fn a_prompt_shows_and_holds_the_floor() {
        let mut pair = Pair::new();
        assert_eq!(pair.write(0, "n? "), "");
        assert_eq!(pair.wait(PROMPT_DELAY), "[0] n? ");
        assert_eq!(pair.write(1, "other\n"), "");
        assert_eq!(pair.write(0, "ok\n"), "ok\n[1] other\n");
    }

    #[test]
    fn the_floor_is_lost_when_another_rank_has_waited_too_long() {
        let mut pair = Pair::new();
        pair.write(0, "working");
        pair.wait(PROMPT_DELAY);
        pair.write(1, "other\n");
        assert_eq!(pair.0.deadline(), Some(pair.1 + TIMEOUT));
        assert_eq!(pair.wait(TIMEOUT), "\n[1] other\n");
        assert_eq!(pair.write(0, "done\n"), "[0] done\n");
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
