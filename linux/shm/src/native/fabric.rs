//! The [`Fabric`] of coherent shared memory: a write is a copy, and a publication a release store.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use moc_diagnosis::{CallSite, Deadlock};
use moc_launch::{CHECK_VARIABLE, NativeRank};
use moc_runtime::fabric::{
    Address, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer, TransferId,
};
use moc_runtime::p2p::trace::Step;
use moc_runtime::p2p::{Backend, EAGER_BYTES, WaitEntry};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Data, Rank};
use moc_runtime::wire::INLINE_BYTES;

use super::external::{EXTERNAL_RANKS, External};
use crate::pair::Pair;
use crate::segment::mapped::MappedBlocks;
use crate::segment::{self, Header, JobFile, OwnSegment, PeerSegment};
use crate::shim::{self, Ordering, SharedFile};
use crate::transfer::Copies;
use crate::tunables;
use crate::wait::deadlock::Detector;
use crate::wait::wait_state::{self, DumpedState};
use crate::wait::{Policy, Sleeper};

/// A receive polls its own queue alone for this fraction of the turns that a rank spins for.
const FAST_PATH_SHARE: u32 = 8;
/// With more ranks than cores, it yields so often between those polls instead.
const FAST_PATH_YIELDS: u32 = 4;
/// The threads of a job may outnumber its cores though its ranks do not. So a rank that admits
/// threads yields after this many tests that have found nothing.
const TESTS_PER_YIELD: u32 = 256;

/// A rank that this one can write to.
pub(super) struct Peer {
    pub segment: PeerSegment,
    /// The file of its job.
    pub job: Rc<JobFile>,
}

impl Peer {
    #[inline(always)]
    pub fn header(&self) -> &'static Header {
        self.segment.header()
    }
}

/// A native rank's view of its job. The sizes of a queue are parameters so that a model checker
/// can see it fill and wrap.
pub struct NativeFabric<
    const QUEUE_SIZE: u32 = 128,
    const RING_BYTES: u32 = 65536,
    const IS_TRACED: bool = false,
> {
    pub(super) rank: Rank,
    pub(super) job: Rc<JobFile>,
    pub(super) own: OwnSegment,
    /// One for each rank, the external ones last.
    pub(super) peers: Vec<Peer>,
    /// One for each number after the job's ranks, which may be free.
    pub(super) external: Vec<Option<External>>,
    /// How many cores the job has.
    pub(super) cores: u32,
    /// One for each rank, or none if the job is oversubscribed.
    pub(super) pairs: Box<[Pair]>,
    pub(super) blocks: MappedBlocks,
    pub(super) copies: Copies,
    pub(super) tunables: Tunables,
    pub(crate) policy: Policy,
    sleeper: Sleeper,
    detector: Detector,
    /// The place of the next short payload, to be claimed when the rank has nothing else to do.
    pub(super) next_write: Option<(*mut u8, usize)>,
    /// Whether it has taken an envelope since it last waited.
    pub(super) is_streaming: bool,
    pub(super) spoils: bool,
    pub(super) is_oversubscribed: bool,
    /// Whether single copies are allowed, and the kernel has never refused one.
    pub(crate) has_single_copy: bool,
    pub(super) expects_cooperation: bool,
    /// Whether another of the rank's threads may yet call the library.
    pub(super) may_have_threads: bool,
    idle_tests: u32,
    /// Whether this rank has found the job deadlocked.
    pub(crate) is_reporter: bool,
    is_checked: bool,
}

/// The same, showing each step of the protocol to the trace.
pub type TracedFabric = NativeFabric<128, 65536, true>;

/// The same for one host of several. Its queues hold payloads of 64 KiB, since a get from another
/// host costs a round trip.
pub type HostFabric = NativeFabric<128, { 256 * 1024 }>;

impl<const QUEUE_SIZE: u32, const RING_BYTES: u32, const IS_TRACED: bool>
    NativeFabric<QUEUE_SIZE, RING_BYTES, IS_TRACED>
{
    /// Joins the job that the launcher has started. It waits for no other rank.
    pub fn join(place: &NativeRank) -> io::Result<Self> {
        Self::join_with(place, tunables::from_environment(false)?, EXTERNAL_RANKS)
    }

    pub(crate) fn join_with(
        place: &NativeRank,
        tunables: Tunables,
        external: u32,
    ) -> io::Result<Self> {
        let job = JobFile::open(
            SharedFile::new(&place.queues)?,
            Self::GEOMETRY,
            place.size,
            external,
        )?;
        job.agree_on(tunables)?;
        let process = place.shares_process_ids.then(std::process::id);
        let fabric = Self::new(
            job,
            Rank(place.rank),
            process,
            place.size > place.cores,
            tunables,
        )?;
        Ok(Self {
            cores: place.cores,
            ..fabric
        })
    }

    /// `process` is the ID under which other ranks know this one, if they do.
    pub(crate) fn new(
        job: JobFile,
        rank: Rank,
        process: Option<u32>,
        is_oversubscribed: bool,
        tunables: Tunables,
    ) -> io::Result<Self> {
        let job = Rc::new(job);
        let own = OwnSegment::map(&job, rank)?;
        let header = own.header();
        // ORDER: relaxed, since it is read only after an envelope that is published later.
        header
            .process
            .store(process.unwrap_or(0), Ordering::Relaxed);
        // ORDER: relaxed, for the same reason.
        header
            .descriptor
            .store(job.file.location().0 as u32, Ordering::Relaxed);
        let segment = |peer| Peer {
            segment: if peer == rank {
                own.as_peer(&job)
            } else {
                PeerSegment::new(&job, peer, rank)
            },
            job: job.clone(),
        };
        let partners = job.ranks().filter(|_| !is_oversubscribed);
        Ok(Self {
            rank,
            peers: job.ranks().map(segment).collect(),
            pairs: partners.map(|peer| Pair::new(rank > peer)).collect(),
            external: Vec::new(),
            cores: u32::MAX,
            job,
            own,
            blocks: MappedBlocks::default(),
            copies: Copies::default(),
            tunables,
            policy: Policy::of(&tunables, is_oversubscribed),
            sleeper: Sleeper::new(&header.sleep),
            detector: Detector::new(&header.sleep),
            next_write: None,
            is_streaming: false,
            spoils: shim::spoiling_pays(),
            is_oversubscribed,
            has_single_copy: process.is_some() && tunables.single_copy != 0,
            expects_cooperation: false,
            may_have_threads: false,
            idle_tests: 0,
            is_reporter: false,
            is_checked: std::env::var_os(CHECK_VARIABLE).is_some(),
        })
    }

    #[inline(always)]
    pub(crate) fn header(&self) -> &'static Header {
        self.own.header()
    }

    /// # Safety
    /// `peer` is a rank of the job.
    #[inline(always)]
    pub(super) unsafe fn segment(&mut self, peer: Rank) -> (&mut PeerSegment, &JobFile) {
        // SAFETY: there is a segment for each rank.
        let Peer { segment, job } = unsafe { self.peers.get_unchecked_mut(peer.0 as usize) };
        (segment, job)
    }

    /// [`Fabric::idle`] under another policy than the rank's own.
    #[inline]
    pub(crate) fn idle_under(&mut self, policy: Policy) -> bool {
        if self.sleeper.has_slept_in_vain() {
            self.get_stuck();
        }
        let is_dump_requested = self.sleeper.idle(policy);
        self.use_pause();
        is_dump_requested
    }

    #[cold]
    fn get_stuck(&mut self) {
        // While the only thread waits here, no other can appear.
        let is_only_thread =
            || std::fs::read_dir("/proc/self/task").is_ok_and(|it| it.count() == 1);
        // An external rank may yet wake it, unless it has ended.
        let is_alone = || !self.external.iter().flatten().any(External::is_running);
        if (!self.may_have_threads || is_only_thread()) && is_alone() {
            let all = self.peers[..self.job.layout.ranks as usize]
                .iter()
                .map(|peer| &*peer.header().sleep);
            self.is_reporter |= self
                .detector
                .get_stuck(&self.job.job_header().stuck_ranks, all);
        }
    }
}

impl<const QUEUE_SIZE: u32, const RING_BYTES: u32, const IS_TRACED: bool> Fabric
    for NativeFabric<QUEUE_SIZE, RING_BYTES, IS_TRACED>
{
    const GEOMETRY: Geometry = segment::geometry(QUEUE_SIZE, RING_BYTES);

    #[inline]
    fn rank(&self) -> Rank {
        self.rank
    }

    #[inline]
    fn size(&self) -> u32 {
        self.peers.len() as u32
    }

    #[inline]
    fn placement(&self) -> Placement {
        Placement {
            is_uniform: true,
            is_oversubscribed: self.is_oversubscribed,
            first: Rank(0),
            nodes: &[],
        }
    }

    #[inline]
    fn tunables(&self) -> &Tunables {
        &self.tunables
    }

    #[inline]
    fn limits(&self, _peer: Rank) -> Limits {
        Limits {
            inline: INLINE_BYTES,
            eager: EAGER_BYTES.min(Self::GEOMETRY.largest_eager() as usize),
        }
    }

    #[inline(always)]
    unsafe fn load(&mut self, at: Offset) -> Quad {
        // SAFETY: as the caller promises.
        unsafe { self.own.load(at) }
    }

    #[inline(always)]
    unsafe fn store(&mut self, at: Offset, quad: Quad) {
        // SAFETY: as the caller promises.
        unsafe { self.own.store(at, quad) }
    }

    #[inline]
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe { shim::take(self.own.at(at), to, bytes) }
    }

    #[inline]
    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            let (segment, job) = self.segment(peer);
            segment.write(job, at, from, bytes);
        }
    }

    #[inline(always)]
    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        _: Order,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            let (segment, job) = self.segment(peer);
            segment.publish(job, at, &quads);
        }
    }

    #[inline]
    fn flush(&mut self) {}

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        self.own.more_status_entries(&self.job)
    }

    #[inline]
    fn address_of(&self, pointer: *const u8) -> Address {
        Address(pointer.expose_provenance() as u64)
    }

    /// The cores do the copying, so a transfer has ended when it has been started.
    #[inline]
    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer {
        // SAFETY: as the caller promises.
        match unsafe { self.get_payload(peer, from, into) } {
            true => Transfer::Complete,
            false => Transfer::Refused,
        }
    }

    fn test(&mut self, _: TransferId) -> Transfer {
        unreachable!("no transfer within a host is ever under way")
    }

    fn wait(&mut self, id: TransferId) -> bool {
        self.test(id) == Transfer::Complete
    }

    #[inline]
    fn spin_count(&self) -> u32 {
        match self.is_oversubscribed {
            true => FAST_PATH_YIELDS * u32::from(self.sleeper.may_yield(self.policy)),
            false => self.policy.spins / FAST_PATH_SHARE,
        }
    }

    #[inline]
    fn pause(&mut self) {
        match self.is_oversubscribed {
            true => self.sleeper.yield_and_time(),
            false => shim::spin_loop(),
        }
        self.use_pause();
    }

    #[inline]
    fn yield_now(&mut self) {
        self.idle_tests = self.idle_tests.wrapping_add(1);
        let is_due = self.may_have_threads && self.idle_tests.is_multiple_of(TESTS_PER_YIELD);
        if self.is_oversubscribed || is_due {
            shim::yield_now();
        }
    }

    #[inline]
    fn idle(&mut self) -> bool {
        self.idle_under(self.policy)
    }

    #[inline]
    fn stop_idling(&mut self) {
        self.sleeper.stop_idling();
    }
}

impl<const QUEUE_SIZE: u32, const RING_BYTES: u32, const IS_TRACED: bool> Backend
    for NativeFabric<QUEUE_SIZE, RING_BYTES, IS_TRACED>
{
    #[inline]
    fn is_checked(&self) -> bool {
        self.is_checked
    }

    /// After a wait state the job ends, by the hand of the rank or the bridge that asked for it.
    fn report(&mut self, entries: &[WaitEntry]) {
        if !moc_diagnosis::is_about_deadlock(entries) {
            return moc_diagnosis::print_leftovers(self.rank, entries);
        }
        moc_launch::flush_output();
        self.header()
            .dump
            .write(&DumpedState::new(entries, CallSite::current(), ""));
        if self.is_reporter {
            let dumps = self.peers[..self.job.layout.ranks as usize]
                .iter()
                .map(|peer| &peer.header().dump);
            eprintln!("moc: {}", Deadlock(wait_state::collect(dumps)));
            moc_launch::fail(1);
        }
        loop {
            std::thread::park();
        }
    }

    #[inline(always)]
    fn trace(&mut self, step: Step) {
        if IS_TRACED {
            moc_trace::rank::process::step(step);
        }
    }
}
