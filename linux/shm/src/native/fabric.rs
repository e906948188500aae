//! The [`Fabric`] of coherent shared memory: a put is a copy, and a publication a release store.

use std::io;
use std::ops::Range;
use std::time::Instant;

use moc_launch::{CHECK_VARIABLE, MAX_RANKS, NativeRank};
use moc_runtime::{Address, Data, Fabric, Fact, Geometry, Limits, Memo, Offset, Order, Quad, Rank};
use moc_runtime::{EAGER_BYTES, TINY_BYTES};

use super::deadlock::Watch;
use super::header::{self, BOARD, DOORBELL, PROCESS};
use super::mapping::Regions;
use super::pair::{Pair, TRAY_BYTES};
use super::race::Way;
use super::shim::{self, Ordering, Region};
use super::single_copy;
use super::slate::Half;
use super::sleep::{self, Policy, Sleeper};

/// The status entries after the lanes, which cost address space alone until they are used. They
/// bound the synchronous and large sends that one rank has under way.
const MORE_STATUS_ENTRIES: u32 = if usize::BITS < 64 { 1 << 16 } else { 1 << 21 };

/// The address space of all pairs grows with the square of this, though not their memory.
const MOST_PAIRED_RANKS: u32 = 256;

/// See [`Geometry::gap`]. A model checker's rings are too small for one.
const GAP: u32 = 1024;

/// A collective with blocks of this size would push them out of the caches before they were read.
const UNCACHED_FROM: usize = 4 * 1024 * 1024;

/// A native rank's view of its job. The sizes of a queue are parameters so that a model checker
/// can see it fill and wrap.
pub struct NativeFabric<
    const QUEUE_SIZE: u32 = 128,
    const BODY_BYTES: u32 = 65536,
    const IS_TRACED: bool = false,
> {
    pub(super) rank: Rank,
    size: u32,
    pub(super) regions: Regions,
    own: Region,
    sleeper: Sleeper,
    watch: Watch,
    /// One for each rank, or none if the job is crowded or too large.
    pairs: Box<[Pair]>,
    /// The place of the next short body, to be claimed when the rank has nothing else to do.
    next_body: Option<(Rank, Offset, usize)>,
    /// Whether it has taken an envelope since it last waited.
    is_streaming: bool,
    spoils: bool,
    is_checked: bool,
    /// The bits of the doorbell that have been answered.
    callers: [u64; MAX_RANKS as usize / 64],
    is_crowded: bool,
    may_pull: bool,
    has_more_status_entries: bool,
    started: Instant,
}

/// The same, showing each step of the protocol to the trace.
pub type TracedFabric = NativeFabric<128, 65536, true>;

/// The same for one host of several. Its queues hold bodies of 64 KiB, since a pull from another
/// host costs a round trip.
pub type HostFabric = NativeFabric<128, { 256 * 1024 }>;

impl<const BODY_BYTES: u32, const IS_TRACED: bool> NativeFabric<128, BODY_BYTES, IS_TRACED> {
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
        let has_pairs = size <= MOST_PAIRED_RANKS;
        let bytes = Self::pair_place(size, Rank(if has_pairs { size } else { 0 })).0;
        let regions = Regions::map(file, size, bytes as usize)?;
        let is_crowded = size > cores;
        let policy = if is_crowded {
            Policy::CROWDED
        } else {
            Policy::ROOMY
        };
        let mut fabric = Self::new(regions, rank, size, policy);
        fabric.is_crowded = is_crowded;
        if is_crowded || !has_pairs {
            fabric.pairs = Box::default();
        }
        Ok(fabric)
    }
}

impl<const QUEUE_SIZE: u32, const BODY_BYTES: u32, const IS_TRACED: bool>
    NativeFabric<QUEUE_SIZE, BODY_BYTES, IS_TRACED>
{
    pub(super) fn new(regions: Regions, rank: Rank, size: u32, policy: Policy) -> Self {
        let own = regions.of(rank);
        // ORDER: relaxed, since it is read only after an envelope that is published later.
        own.word(PROCESS)
            .store(std::process::id(), Ordering::Relaxed);
        let pair = |peer: Rank| {
            let start = Self::pair_place(size, peer.max(rank));
            Pair::new(regions.of(peer.min(rank)), start, rank > peer)
        };
        Self {
            rank,
            size,
            regions,
            own,
            sleeper: Sleeper::new(policy),
            watch: Watch::default(),
            pairs: (0..size).map(Rank).map(pair).collect(),
            next_body: None,
            is_streaming: false,
            spoils: shim::spoiling_pays(),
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

    /// After the lanes come more status entries, and then the pair with each higher rank.
    pub(super) fn pair_place(size: u32, higher: Rank) -> Offset {
        let end = Self::GEOMETRY.region_bytes(size) + MORE_STATUS_ENTRIES * Quad::BYTES;
        Offset(end as i32).plus(higher.0 * Pair::BYTES)
    }

    /// Uses a moment of waiting to claim the lines of the next short body. Doing that any sooner
    /// would hold up the last envelope.
    #[inline]
    fn pause(&mut self) {
        self.is_streaming = false;
        if let Some((peer, at, bytes)) = self.next_body.take() {
            self.regions.of(peer).prepare(at, bytes);
        }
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
        if let Some(pair) = self.pairs.get_mut(peer.0 as usize)
            && let Some(parcel) = pair.parcel(from)
        {
            // SAFETY: as the caller promises.
            unsafe { parcel.empty(into) };
            pair.keep(from);
            pair.record(Way::Parcel, into.bytes);
            return true;
        }
        let sender = self.regions.of(peer);
        // SAFETY: as the caller promises.
        self.may_pull =
            self.may_pull && unsafe { single_copy::pull(self.own, sender, from, into, may_share) };
        if let Some(pair) = self.pairs.get_mut(peer.0 as usize) {
            pair.record(Way::SingleCopy, into.bytes);
        }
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

impl<const QUEUE_SIZE: u32, const BODY_BYTES: u32, const IS_TRACED: bool> Fabric
    for NativeFabric<QUEUE_SIZE, BODY_BYTES, IS_TRACED>
{
    const GEOMETRY: Geometry = Geometry {
        header_bytes: header::BYTES,
        queue_size: QUEUE_SIZE,
        body_bytes: BODY_BYTES,
        alignment: header::LINE_BYTES,
        gap: if BODY_BYTES < 16 * GAP { 0 } else { GAP },
    };
    const TRAY_BYTES: usize = TRAY_BYTES as usize;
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
        // SAFETY: as the caller promises.
        unsafe { self.regions.of(peer).write(at, from, bytes) }
    }

    #[inline]
    fn expect_put(&mut self, peer: Rank, at: Offset, bytes: usize) {
        if bytes <= Self::GEOMETRY.gap as usize {
            let has_not_waited = self.next_body.replace((peer, at, bytes)).is_some();
            if has_not_waited {
                self.regions.of(peer).prepare(at, bytes);
            }
        }
    }

    #[inline]
    fn move_on(&mut self, read: Offset, ahead: Offset) {
        // In a ping-pong, this would only take a line from the sender.
        if std::mem::replace(&mut self.is_streaming, true) {
            self.own.prefetch(ahead);
        }
        // The last doubleword of a cache line is a payload or an address.
        let last = read.plus(2 * Quad::BYTES - 8);
        if self.spoils && last.0 % 64 == 56 {
            // ORDER: relaxed, since the credit is published after it.
            self.own.doubleword(last).store(0, Ordering::Relaxed);
        }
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

    #[inline(always)]
    fn trace(&mut self, step: moc_runtime::trace::Step) {
        if IS_TRACED {
            moc_trace::rank::process::step(step);
        }
    }

    #[inline]
    fn is_at_hand(&self, peer: Rank) -> bool {
        (peer.0 as usize) < self.pairs.len() && peer != self.rank
    }

    #[inline]
    fn write_slate(&mut self, peer: Rank, memo: Memo) {
        let pair = &mut self.pairs[peer.0 as usize];
        pair.half(true).write(pair.is_second_memo, memo);
        pair.is_second_memo = !pair.is_second_memo;
    }

    #[inline]
    fn read_slate(&mut self, peer: Rank, heading: u64) -> Option<u64> {
        self.pairs[peer.0 as usize].half(false).find(heading)
    }

    fn write_board(&mut self, is_second: bool, memo: Memo) {
        Half::new(self.regions.of(Rank(0)), BOARD, self.rank.0).write(is_second, memo);
        (0..self.size).for_each(|rank| sleep::wake(self.regions.of(Rank(rank))));
    }

    #[inline]
    fn read_board(&mut self, rank: Rank, is_second: bool) -> Memo {
        Half::new(self.regions.of(Rank(0)), BOARD, rank.0).read(is_second)
    }

    fn trays(&self, peer: Rank) -> [*mut u8; 2] {
        self.pairs[peer.0 as usize].trays()
    }

    #[inline]
    fn wrap(&mut self, peer: Rank, bytes: usize) -> Option<Address> {
        self.is_at_hand(peer).then_some(())?;
        self.pairs[peer.0 as usize].wrap(bytes, self.may_pull)
    }

    unsafe fn fill(&mut self, peer: Rank, address: Address, from: *const u8) {
        if let Some(parcel) = self.pairs[peer.0 as usize].parcel(address) {
            // SAFETY: as the caller promises.
            unsafe { parcel.fill(from) }
        }
    }

    #[inline]
    unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize, whole: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            match whole {
                ..UNCACHED_FROM => shim::copy(from, to, bytes),
                _ => shim::copy_for_later(from, to, bytes),
            }
        }
    }

    #[inline]
    fn patience(&self) -> u32 {
        self.sleeper.policy.spins / 8
    }

    #[inline]
    fn spin(&mut self) {
        shim::spin_loop();
        self.pause();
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
        let is_summoned = self.sleeper.idle(self.own);
        self.pause();
        is_summoned
    }

    fn admit_threads(&mut self) -> Option<moc_runtime::Alarm> {
        self.watch.may_have_threads = true;
        let alarm = sleep::Alarm(self.own);
        Some(Box::new(move || alarm.ring()))
    }

    fn testify(&mut self, facts: &[Fact]) {
        match moc_diagnosis::is_about_deadlock(facts) {
            true => self
                .watch
                .testify(self.regions, self.rank, self.size, facts),
            false => moc_diagnosis::print_leftovers(self.rank, facts),
        }
    }

    #[inline]
    fn stop_idling(&mut self) {
        self.sleeper.stop_idling(self.own);
    }
}
