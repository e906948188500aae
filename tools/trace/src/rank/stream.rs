//! The process's stream of events, and its clock.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::channel::{RANK_VARIABLE, VARIABLE, Writer};
use crate::event::{Nanoseconds, Record};

pub struct Stream {
    writer: Mutex<Writer>,
    /// The process's rank, if it has one.
    pub rank: u32,
    /// Whether the job runs on a simulated Cell.
    pub is_simulated: bool,
    /// Whether a trace is being written, and not only a profile.
    pub is_detailed: bool,
    epoch: Nanoseconds,
    simulated_time: AtomicU64,
}

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// The stream, if the job is traced or profiled.
pub fn get() -> Option<&'static Stream> {
    static STREAM: OnceLock<Option<Stream>> = OnceLock::new();
    // ORDER: relaxed, since it guards no data.
    (STREAM.get_or_init(open).as_ref()).filter(|_| !IS_CLOSED.load(Ordering::Relaxed))
}

/// Ends the stream early.
pub extern "C" fn close() {
    // ORDER: see `get`.
    IS_CLOSED.store(true, Ordering::Relaxed);
}

fn open() -> Option<Stream> {
    let path = PathBuf::from(env::var_os(VARIABLE)?);
    let rank = env::var(RANK_VARIABLE).map_or(0, |rank| rank.parse().unwrap_or(0));
    let writer = Writer::open(path, rank).unwrap_or_else(|error| {
        let message = format!("moc: rank {rank} cannot be traced or profiled: {error}\n");
        _ = std::io::stderr().write_all(message.as_bytes());
        None
    })?;
    // A rank's child by `fork` shares its ring, and must leave it alone.
    // SAFETY: the handler only stores to an atomic.
    unsafe { libc::pthread_atfork(None, None, Some(close)) };
    Some(Stream {
        rank,
        is_simulated: writer.channel.is_simulated(),
        is_detailed: writer.channel.is_detailed(),
        epoch: writer.channel.epoch(),
        simulated_time: AtomicU64::new(0),
        writer: Mutex::new(writer),
    })
}

impl Stream {
    pub fn now(&self) -> Nanoseconds {
        match self.is_simulated {
            // ORDER(simulated-time): relaxed, since it guards no data.
            true => self.simulated_time.load(Ordering::Relaxed),
            false => crate::channel::monotonic_clock().saturating_sub(self.epoch),
        }
    }

    /// Sets the clock of a simulated job.
    pub fn set_time(&self, time: Nanoseconds) {
        // ORDER(simulated-time): see `now`.
        self.simulated_time.store(time, Ordering::Relaxed);
    }

    pub fn write(&self, record: &Record) {
        lock(&self.writer).write(record);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
