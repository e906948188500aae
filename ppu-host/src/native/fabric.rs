//! The [`Fabric`] of coherent shared memory: a put is a copy, and a publication a release store.

use std::io;
use std::ops::Range;
use std::time::Instant;

use moc_runtime::{Address, Data, Fabric, Fact, Geometry, Limits, Offset, Order, Quad, Rank};
use moc_runtime::{EAGER_BYTES, TINY_BYTES};

use super::deadlock::Watch;
use super::distance::Distance;
use super::header::{self, DOORBELL, PROCESS};
use super::mapping::Regions;
use super::shim::{self, Ordering, Region};
use super::single_copy;
use super::sleep::{self, Policy, Sleeper};
use crate::diagnosis;
use crate::launch::{CHECK_VARIABLE, MAX_RANKS, NativeRank};

/// The status entries after the lanes, which cost address space alone until they are used. They
/// bound the synchronous and large sends that one rank has under way.
const MORE_STATUS_ENTRIES: u32 = if usize::BITS < 64 { 1 << 16 } else { 1 << 21 };

/// How much of the next body's place is claimed in advance. The hardware prefetches a longer one.
const PREPARED_BYTES: usize = 4096;

/// Below this size, the fence after stores that go straight to memory costs more than they save.
const BYPASS_FROM: usize = 512;

/// A native rank's view of its job. The sizes of a queue are parameters so that a model checker
/// can see it fill and wrap.
pub struct NativeFabric<const QUEUE_SIZE: u32 = 128, const BODY_BYTES: u32 = 65536> {
    pub(super) rank: Rank,
    size: u32,
    pub(super) regions: Regions,
    own: Region,
    sleeper: Sleeper,
    watch: Watch,
    distances: Box<[Distance]>,
    is_checked: bool,
    /// The bits of the doorbell that have been answered.
    callers: [u64; MAX_RANKS as usize / 64],
    is_crowded: bool,
    may_pull: bool,
    has_more_status_entries: bool,
    started: Instant,
}

impl NativeFabric {
    /// Joins the job that the launcher has started. It waits for no other rank.
    pub fn join(place: &NativeRank) -> io::Result<Self> {
        let mut fabric = Self::open(
            Some(&place.queues),
            Rank(place.rank),
            place.size,
            place.cores,
        )?;
        if !place.shares_process_ids {
            fabric.may_pull = false;
            // ORDER: relaxed, since it is read only after an envelope that is published later.
            fabric.own.word(PROCESS).store(0, Ordering::Relaxed);
        }
        Ok(fabric)
    }

    /// Makes a job of one rank.
    pub fn alone() -> io::Result<Self> {
        Self::open(None, Rank(0), 1, 1)
    }

    fn open(file: Option<&std::fs::File>, rank: Rank, size: u32, cores: u32) -> io::Result<Self> {
        let bytes = Self::GEOMETRY.region_bytes(size) + MORE_STATUS_ENTRIES * Quad::BYTES;
        let regions = Regions::map(file, size, bytes as usize)?;
        let is_crowded = size > cores;
        let policy = if is_crowded {
            Policy::CROWDED
        } else {
            Policy::ROOMY
        };
        Ok(Self {
            is_crowded,
            ..Self::new(regions, rank, size, policy)
        })
    }
}

impl<const QUEUE_SIZE: u32, const BODY_BYTES: u32> NativeFabric<QUEUE_SIZE, BODY_BYTES> {
    pub(super) fn new(regions: Regions, rank: Rank, size: u32, policy: Policy) -> Self {
        let own = regions.of(rank);
        // ORDER: relaxed, since it is read only after an envelope that is published later.
        own.word(PROCESS)
            .store(std::process::id(), Ordering::Relaxed);
        Self {
            rank,
            size,
            regions,
            own,
            sleeper: Sleeper::new(policy),
            watch: Watch::default(),
            distances: vec![Distance::default(); size as usize].into(),
            is_checked: std::env::var_os(CHECK_VARIABLE).is_some(),
            callers: Default::default(),
            is_crowded: false,
            may_pull: single_copy::is_allowed(),
            has_more_status_entries: true,
            started: Instant::now(),
        }
    }

    /// The seconds since this rank joined.
    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    #[inline]
    fn bypasses_cache(&self, peer: Rank, bytes: usize) -> bool {
        bytes >= BYPASS_FROM && self.distances[peer.0 as usize].is_far()
    }

    /// # Safety
    /// As for [`Fabric::pull`].
    unsafe fn copy_from(&mut self, peer: Rank, from: Address, into: Data, may_share: bool) -> bool {
        if peer == self.rank {
            let from = std::ptr::with_exposed_provenance(from.0 as usize);
            // SAFETY: the caller vouches for both, and this rank's addresses are pointers.
            unsafe { into.address.copy_from(from, into.bytes) };
            return true;
        }
        let sender = self.regions.of(peer);
        // SAFETY: as the caller promises.
        self.may_pull =
            self.may_pull && unsafe { single_copy::pull(self.own, sender, from, into, may_share) };
        self.may_pull
    }
}

/// A quadword as two doublewords.
#[inline]
fn halves(Quad([a, b, c, d]): Quad) -> [u64; 2] {
    [
        u64::from(a) | u64::from(b) << 32,
        u64::from(c) | u64::from(d) << 32,
    ]
}

impl<const QUEUE_SIZE: u32, const BODY_BYTES: u32> Fabric for NativeFabric<QUEUE_SIZE, BODY_BYTES> {
    const GEOMETRY: Geometry = Geometry {
        header_bytes: header::BYTES,
        queue_size: QUEUE_SIZE,
        body_bytes: BODY_BYTES,
        alignment: header::LINE_BYTES,
    };
    const DOORBELL: bool = true;

    #[inline]
    fn rank(&self) -> Rank {
        self.rank
    }

    #[inline]
    fn size(&self) -> u32 {
        self.size
    }

    #[inline]
    fn is_checked(&self) -> bool {
        self.is_checked
    }

    fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    fn is_uniform(&self) -> bool {
        true
    }

    #[inline]
    fn limits(&self, _peer: Rank) -> Limits {
        let inline = EAGER_BYTES.min(Self::GEOMETRY.largest_body() as usize);
        Limits {
            tiny: TINY_BYTES,
            inline,
        }
    }

    #[inline]
    fn load(&mut self, at: Offset) -> Quad {
        // ORDER(publish): acquires all that came before the store in `publish`.
        let first = self.own.doubleword(at).load(Ordering::Acquire);
        // ORDER: relaxed, since it was stored before the first half.
        let second = self.own.doubleword(at.plus(8)).load(Ordering::Relaxed);
        Quad([
            first as u32,
            (first >> 32) as u32,
            second as u32,
            (second >> 32) as u32,
        ])
    }

    #[inline]
    fn store(&mut self, at: Offset, quad: Quad) {
        let [first, second] = halves(quad);
        // ORDER: relaxed, since the next writer first acquires an envelope that is published later.
        self.own.doubleword(at).store(first, Ordering::Relaxed);
        self.own
            .doubleword(at.plus(8))
            .store(second, Ordering::Relaxed);
    }

    #[inline]
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { self.own.read(at, to, bytes) }
    }

    #[inline]
    unsafe fn put(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        let region = self.regions.of(peer);
        // SAFETY: as the caller promises, and the geometry aligns a body to a line.
        unsafe {
            match self.bypasses_cache(peer, bytes) {
                true => region.write_far(at, from, bytes),
                false => region.write(at, from, bytes),
            }
        }
    }

    #[inline]
    fn expect_put(&mut self, peer: Rank, at: Offset, bytes: usize) {
        if !self.bypasses_cache(peer, bytes) {
            self.regions.of(peer).prepare(at, bytes.min(PREPARED_BYTES));
        }
    }

    #[inline]
    fn expect_load(&mut self, at: Offset) {
        self.own.prefetch(at);
    }

    #[inline(never)]
    fn load_credit(&mut self, peer: Rank) -> Quad {
        let (credit, latency) = shim::timed(|| self.load(Self::GEOMETRY.credit(peer)));
        self.distances[peer.0 as usize].observe(credit.0[0], latency);
        credit
    }

    #[inline]
    fn publish<const N: usize>(&mut self, peer: Rank, at: Offset, quads: [Quad; N], _: Order) {
        let region = self.regions.of(peer);
        // Backwards, so that a rank that polls the first finds the others there.
        for index in (0..N).rev() {
            let (at, [first, second]) = (at.plus(index as u32 * Quad::BYTES), halves(quads[index]));
            // ORDER: relaxed, since the first half publishes it.
            region
                .doubleword(at.plus(8))
                .store(second, Ordering::Relaxed);
            // ORDER(publish): releases bodies written, and bodies read, to the load in `load`.
            region.doubleword(at).store(first, Ordering::Release);
        }
        sleep::wake(region);
    }

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let start = Offset(Self::GEOMETRY.region_bytes(self.size) as i32);
        std::mem::take(&mut self.has_more_status_entries)
            .then_some(start..start.plus(MORE_STATUS_ENTRIES * Quad::BYTES))
    }

    fn ring(&mut self, peer: Rank) {
        let bits = self
            .regions
            .of(peer)
            .doubleword(DOORBELL.plus(self.rank.0 / 64 * 8));
        // ORDER: relaxed, since it guards no data, and the first envelope wakes the peer after it.
        bits.fetch_or(1 << (self.rank.0 % 64), Ordering::Relaxed);
    }

    #[inline]
    fn next_caller(&mut self) -> Option<Rank> {
        (0..self.size.div_ceil(64))
            .zip(&mut self.callers)
            .find_map(|(index, known)| {
                // ORDER: relaxed, since the lane's own stamps say what is in it.
                let bits = self
                    .own
                    .doubleword(DOORBELL.plus(8 * index))
                    .load(Ordering::Relaxed);
                let bit = std::num::NonZero::new(bits & !*known)?.trailing_zeros();
                *known |= 1 << bit;
                Some(Rank(64 * index + bit))
            })
    }

    #[inline]
    fn address_of(&self, pointer: *const u8) -> Address {
        Address(pointer.expose_provenance() as u64)
    }

    unsafe fn pull(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.copy_from(peer, from, into, false) }
    }

    unsafe fn pull_with_help(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        // SAFETY: as the caller promises.
        unsafe { self.copy_from(peer, from, into, !self.is_crowded) }
    }

    #[inline]
    fn help(&mut self) -> bool {
        single_copy::help(self.own)
    }

    #[inline]
    fn patience(&self) -> u32 {
        self.sleeper.policy.spins / 8
    }

    #[inline]
    fn spin(&mut self) {
        shim::spin_loop();
    }

    fn relax(&mut self) {
        if self.is_crowded {
            shim::yield_now();
        }
    }

    #[inline]
    fn idle(&mut self) -> bool {
        if self.sleeper.has_slept_in_vain() {
            self.watch.get_stuck(self.regions, self.rank, self.size);
        }
        self.sleeper.idle(self.own)
    }

    fn testify(&mut self, facts: &[Fact]) {
        match diagnosis::is_about_deadlock(facts) {
            true => self
                .watch
                .testify(self.regions, self.rank, self.size, facts),
            false => diagnosis::print_leftovers(self.rank, facts),
        }
    }

    #[inline]
    fn stop_idling(&mut self) {
        self.sleeper.stop_idling(self.own);
    }
}
