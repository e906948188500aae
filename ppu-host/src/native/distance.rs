//! Whether a peer's core shares a cache with this one's.
//!
//! If it does, a body reaches it fastest through that cache. If not, as across sockets or chiplets,
//! stores that go straight to memory are several times faster. Ranks move between cores, and in a
//! virtual machine so do the cores, so the answer is measured: a new credit is a cache line that
//! the peer has just written, and the time to load it tells how far it has come.

use std::time::Duration;

/// Between the 30 ns of a shared cache and the 115 ns of two chiplets, on an AMD EPYC.
const FAR: Duration = Duration::from_nanos(75);

#[derive(Clone, Copy, Default)]
pub struct Distance {
    /// The count of envelopes in the latest credit.
    credit: u32,
    /// A bit for each of the last eight credits, set if it was slow to load.
    slow: u8,
    is_far: bool,
}

impl Distance {
    pub fn observe(&mut self, credit: u32, latency: Duration) {
        if std::mem::replace(&mut self.credit, credit) != credit {
            self.slow = self.slow << 1 | u8::from(latency > FAR);
            // An interrupt can make a near load slow, and a prefetch a far one quick.
            self.is_far = self.slow.count_ones() >= 3;
        }
    }

    #[inline]
    pub fn is_far(&self) -> bool {
        self.is_far
    }
}
