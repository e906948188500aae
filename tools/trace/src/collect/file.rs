//! A file of JSON that is whole while it grows: each batch of events ends with the closing
//! brackets, which the next one overwrites.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;

const ENDING: &[u8] = b"\n]}\n";
const BATCH_BYTES: usize = 1 << 18;

pub struct GrowingFile {
    file: File,
    /// Where the ending begins. A pipe has no such place, and gets its ending only once.
    end: Option<u64>,
    pub batch: Vec<u8>,
    /// After an error nothing more is written.
    outcome: io::Result<()>,
}

impl GrowingFile {
    pub fn new(mut file: File) -> Self {
        let is_regular = file.metadata().is_ok_and(|it| it.is_file());
        Self {
            end: file.stream_position().ok().filter(|_| is_regular),
            file,
            batch: Vec::new(),
            outcome: Ok(()),
        }
    }

    /// To be called between events.
    pub fn flush_if_full(&mut self) {
        if self.batch.len() >= BATCH_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.outcome.is_ok() && !self.batch.is_empty() {
            self.outcome = self.write_batch();
        }
        self.batch.clear();
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let Some(end) = self.end else {
            return self.file.write_all(&self.batch);
        };
        self.end = Some(end + self.batch.len() as u64);
        self.batch.extend(ENDING);
        self.file.write_all_at(&self.batch, end).inspect_err(|_| {
            // A full disk still has room for the ending that was there.
            _ = self.file.write_all_at(ENDING, end);
            _ = self.file.set_len(end + ENDING.len() as u64);
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.end.is_none() {
            self.batch.extend(ENDING);
        }
        self.flush();
        self.outcome
    }
}
