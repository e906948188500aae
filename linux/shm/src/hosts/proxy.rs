//! What one process does to the segments of its host on behalf of other ranks.

use std::fs::File;
use std::io;
use std::ops::Range;

use moc_diagnosis::WaitState;
use moc_runtime::fabric::{Fabric, Offset, Quad};
use moc_runtime::types::Rank;
use rustc_hash::FxHashMap;

use crate::native::HostFabric;
use crate::segment::{Header, JobFile, PeerSegment};
use crate::shim::{self, SharedFile};
use crate::wait::deadlock::{self, Detector};
use crate::wait::wait_state::{self, DumpedState};

/// Writes, in a bridge, for all the ranks of other hosts.
pub struct Proxy {
    job: JobFile,
    /// By sender and owner.
    segments: FxHashMap<(u32, u32), PeerSegment>,
}

impl Proxy {
    /// Maps the segments of a job of `size` ranks.
    pub fn open(queues: &File, size: u32) -> io::Result<Self> {
        let job = JobFile::open(SharedFile::new(queues)?, HostFabric::GEOMETRY, size, 0)?;
        shim::register_for_fences();
        Ok(Self {
            job: job.mapped_whole(),
            segments: FxHashMap::default(),
        })
    }

    #[inline]
    fn segment(&mut self, from: Rank, to: Rank) -> (&mut PeerSegment, &JobFile) {
        let entry = self.segments.entry((from.0, to.0));
        (
            entry.or_insert_with(|| PeerSegment::new(&self.job, to, from)),
            &self.job,
        )
    }

    /// # Safety
    /// The fabric of the rank `from` was asked for this [`write`](Fabric::write).
    #[inline]
    pub unsafe fn write(&mut self, from: Rank, to: Rank, at: Offset, payload: &[u8]) {
        let (segment, job) = self.segment(from, to);
        // SAFETY: as the caller promises.
        unsafe { segment.write(job, at, payload.as_ptr(), payload.len()) }
    }

    /// # Safety
    /// The fabric of the rank `from` was asked to [`publish`](Fabric::publish) these quadwords.
    #[inline]
    pub unsafe fn publish(&mut self, from: Rank, to: Rank, at: Offset, quads: &[u8]) {
        let (segment, job) = self.segment(from, to);
        // Backwards, so that a rank that polls the first finds the others there.
        for (index, words) in quads.as_chunks().0.as_chunks().0.iter().enumerate().rev() {
            let quad = Quad(words.map(u32::from_ne_bytes));
            // SAFETY: as the caller promises.
            unsafe { segment.publish(job, at.plus(index as u32 * Quad::BYTES), &[quad]) };
        }
    }

    /// Makes a rank look for work, if it sleeps in the library.
    pub fn wake(&self, rank: Rank) {
        self.job.header(rank).sleep.wake();
    }

    fn headers(&self, ranks: Range<u32>) -> impl Iterator<Item = &'static Header> {
        ranks.map(|rank| self.job.header(Rank(rank)))
    }

    /// If all these ranks are stuck: a number that changes as soon as one of them has run.
    pub fn marks(&self, ranks: Range<u32>) -> Option<u64> {
        let marks = self.headers(ranks).map(|it| deadlock::mark_of(&it.sleep));
        marks.map(|mark| mark.map(u64::from)).sum()
    }

    /// Tells these ranks that the job is deadlocked, and collects their wait states.
    pub fn dump(&self, ranks: Range<u32>) -> Vec<WaitState> {
        (self.headers(ranks.clone())).for_each(|it| deadlock::request_dump(&it.sleep));
        wait_state::collect(self.headers(ranks).map(|it| &it.dump))
    }
}

/// A rank's part in finding a deadlock, taken by a process that stands for several ranks and so
/// cannot sleep as one of them.
pub struct SleepProxy {
    header: &'static Header,
    detector: Detector,
}

impl SleepProxy {
    pub(super) fn new(header: &'static Header) -> Self {
        Self {
            header,
            detector: Detector::new(&header.sleep),
        }
    }

    /// To be called when a look for work has found none for any of the process's ranks. Returns true
    /// if the rank is asked for its wait state.
    pub fn rest(&mut self) -> bool {
        self.detector.rest()
    }

    /// Gives the rank's wait state.
    pub fn report(&self, WaitState { entries, situation }: &WaitState) {
        self.header
            .dump
            .write(&DumpedState::new(entries, None, situation));
    }
}
