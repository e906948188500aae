//! What a bridge does to the regions of its host, on behalf of the ranks of other hosts.

use std::io;
use std::ops::Range;

use moc_diagnosis::Witness;
use moc_launch::NativeRank;
use moc_runtime::{Fabric, Offset, Order, Quad, Rank};

use super::{HostFabric, deadlock, sleep};

/// The fabric of all remote ranks. It only writes.
pub struct Proxy(HostFabric);

impl Proxy {
    /// Maps the regions of a job of `size` ranks, of which `remote` is any on another host.
    pub fn open(queues: std::fs::File, size: u32, remote: Rank) -> io::Result<Self> {
        let place = NativeRank {
            rank: remote.0,
            size,
            cores: size,
            shares_process_ids: false,
            queues,
        };
        HostFabric::join(&place).map(Self)
    }

    /// # Safety
    /// A rank's fabric was asked for this [`put`](Fabric::put).
    #[inline]
    pub unsafe fn put(&mut self, to: Rank, at: Offset, body: &[u8]) {
        // SAFETY: as the caller promises.
        unsafe { self.0.put(to, at, body.as_ptr(), body.len()) }
    }

    /// # Safety
    /// A rank's fabric was asked to [`publish`](Fabric::publish) these quadwords.
    #[inline]
    pub unsafe fn publish(&mut self, to: Rank, at: Offset, quads: &[u8]) {
        let quads = quads.as_chunks().0.as_chunks().0;
        // Backwards, so that a rank that polls the first finds the others there.
        for (index, words) in quads.iter().enumerate().rev() {
            let (at, quad) = (
                at.plus(index as u32 * Quad::BYTES),
                Quad(words.map(u32::from_ne_bytes)),
            );
            self.0.publish(to, at, [quad], Order::AfterEarlier);
        }
    }

    /// Makes a rank look for work, if it sleeps in the library.
    pub fn wake(&mut self, rank: Rank) {
        sleep::wake(self.0.regions.of(rank));
    }

    pub fn ring(&mut self, from: Rank, to: Rank) {
        self.0.rank = from;
        self.0.ring(to);
    }

    /// If all these ranks are stuck: a number that changes as soon as one of them has run.
    pub fn marks(&self, ranks: Range<u32>) -> Option<u64> {
        deadlock::sum_of_marks(self.0.regions, ranks)
    }

    /// Tells these ranks that the job is deadlocked, and hears them.
    pub fn summon(&self, ranks: Range<u32>) -> Vec<Witness> {
        deadlock::summon(self.0.regions, ranks.clone());
        deadlock::hear_all(self.0.regions, ranks)
    }
}
