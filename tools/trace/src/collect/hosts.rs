//! Collecting on several hosts. Each host's collector only passes its events on, and one [`Merger`]
//! makes the trace and the profile of them all, in the time of its own host.
//!
//! ```text
//! stream:  the epoch by the host's clock (8) | length (4) | events | length (4) | events | ...
//! ```

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, PipeReader, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::json::Json;
use super::timeline::Timeline;
use super::{Plan, conclude, drain, spawn, succeeds};
use crate::channel::{self, Channel};

/// This host's clock, in nanoseconds.
pub fn clock() -> i64 {
    channel::monotonic_clock() as i64
}

/// As [`start`](super::start), for one host of a job of so many ranks, whose events go to `stream`.
///
/// # Safety
/// The process has no other thread.
pub unsafe fn start(ranks: u32, is_detailed: bool, mut stream: &File) -> io::Result<()> {
    let pass_on = |channel: &Channel, end: &PipeReader| {
        // If the stream fails, so has the job. The rings are emptied all the same.
        _ = stream.write_all(&channel.epoch().to_ne_bytes());
        drain(channel, end, |events| {
            if !events.is_empty() {
                _ = stream.write_all(&(events.len() as u32).to_ne_bytes());
                _ = stream.write_all(events);
            }
        });
        Ok(())
    };
    // SAFETY: as the caller promises.
    unsafe { spawn(Channel::create(ranks, false, is_detailed)?, pass_on) }
}

/// Reads the streams of all hosts, each in a thread.
pub struct Merger {
    timeline: Arc<Mutex<Timeline>>,
    readers: Vec<JoinHandle<io::Result<()>>>,
    origin: i64,
    wants_profile: bool,
}

impl Merger {
    /// Each stream comes with its host's [`clock`] at the job's start. The first is this host's.
    pub fn start(plan: Plan, streams: Vec<(PipeReader, i64)>) -> io::Result<Self> {
        let json = (plan.trace).map(|file| Json::new(file, plan.ranks, false));
        let timeline = Arc::new(Mutex::new(Timeline::new(plan.ranks, false, json)));
        let origin = streams.first().map_or(0, |&(_, origin)| origin);
        let readers = streams.into_iter().map(|(stream, origin)| {
            let timeline = timeline.clone();
            thread::Builder::new().spawn(move || match read(stream, origin, &timeline) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
                outcome => outcome,
            })
        });
        Ok(Self {
            readers: readers.collect::<io::Result<_>>()?,
            timeline,
            origin,
            wants_profile: plan.profile,
        })
    }

    /// Waits for the end of the streams, completes the trace and prints the profile. Returns false
    /// after a failure, which has then been explained.
    pub fn finish(self) -> bool {
        let joined = self.readers.into_iter().filter_map(|it| it.join().ok());
        let outcome = joined.reduce(Result::and).unwrap_or(Ok(()));
        let timeline = Arc::into_inner(self.timeline).expect("the readers have ended");
        let timeline = (timeline.into_inner()).unwrap_or_else(PoisonError::into_inner);
        let end = (clock() - self.origin) as u64;
        succeeds(outcome.and(conclude(timeline, Some(end), self.wants_profile)))
    }
}

fn lock(timeline: &Mutex<Timeline>) -> MutexGuard<'_, Timeline> {
    timeline.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads until the stream ends or is corrupt.
fn read(stream: PipeReader, origin: i64, timeline: &Mutex<Timeline>) -> io::Result<()> {
    let (mut stream, mut events) = (BufReader::new(stream), Vec::new());
    let (mut epoch, mut length) = ([0; 8], [0; 4]);
    stream.read_exact(&mut epoch)?;
    let shift = i64::from_ne_bytes(epoch) - origin;
    loop {
        stream.read_exact(&mut length)?;
        events.resize(u32::from_ne_bytes(length) as usize, 0);
        stream.read_exact(&mut events)?;
        let mut timeline = lock(timeline);
        channel::decode(&events, |mut record| {
            record.time = record.time.saturating_add_signed(shift);
            timeline.add(record);
        })?;
        if stream.buffer().is_empty() {
            timeline.flush();
        }
    }
}
