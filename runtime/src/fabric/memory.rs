//! A fabric for tests: each rank is a thread, and its segment is behind a mutex.
//!
//! Its queues are short, and its gets end only after a few tests, so that little traffic reaches the
//! backlog and every state of a transfer.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use super::capability::{Hierarchy, Lock, PIPELINE_BUFFERS, PipelineBuffers, Threads};
use super::{
    Address, Capabilities, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer,
    TransferId,
};
use crate::p2p::{Backend, WaitEntry};
use crate::tunables::Tunables;
use crate::types::{Communicator, Data, Rank, Tree};
use crate::wire::INLINE_BYTES;

const MORE_STATUS_ENTRIES: u32 = 1 << 15;
const CHUNK_BYTES: usize = 512;
/// A larger job has no pipeline buffers.
const MOST_PIPELINED: u32 = 8;
/// How many tests a get takes.
const GET_TESTS: u32 = 3;
/// A rank that has found nothing to do for so long fails its test.
const DEADLOCK: Duration = Duration::from_secs(30);

/// One rank. A test may change its public fields before it makes an endpoint of it.
pub struct MemoryFabric {
    pub placement: Placement,
    pub tunables: Tunables,
    pub is_checked: bool,
    /// Whether it refuses every get, so that senders must pipeline.
    pub refuses_gets: bool,
    /// How many bytes it has got.
    pub bytes_got: usize,
    rank: Rank,
    /// Those of each pair.
    pipelines: Arc<[[AtomicU8; CHUNK_BYTES]]>,
    segments: Arc<[Mutex<Vec<u8>>]>,
    has_more_status_entries: bool,
    /// The source, the destination and the size of each get under way, oldest first.
    gets: VecDeque<[usize; 3]>,
    ended_gets: u32,
    tests: u32,
    idle_since: Option<Instant>,
}

/// The ranks of a new job.
pub fn job(ranks: u32) -> Vec<MemoryFabric> {
    let bytes = MemoryFabric::GEOMETRY.segment_bytes(ranks) + MORE_STATUS_ENTRIES * Quad::BYTES;
    let segments: Arc<[_]> = (0..ranks)
        .map(|_| Mutex::new(vec![0; bytes as usize]))
        .collect();
    let buffers = 0..ranks * ranks * u32::from(PIPELINE_BUFFERS);
    let buffers = buffers.take(if ranks <= MOST_PIPELINED {
        usize::MAX
    } else {
        0
    });
    let pipelines: Arc<[_]> = buffers
        .map(|_| [const { AtomicU8::new(0) }; CHUNK_BYTES])
        .collect();
    let fabric = |rank| MemoryFabric {
        placement: Placement {
            is_uniform: true,
            is_oversubscribed: false,
            first: Rank(0),
            nodes: &[],
        },
        tunables: Tunables::DEFAULT,
        is_checked: false,
        refuses_gets: false,
        bytes_got: 0,
        rank: Rank(rank),
        pipelines: pipelines.clone(),
        segments: segments.clone(),
        has_more_status_entries: true,
        gets: VecDeque::new(),
        ended_gets: 0,
        tests: 0,
        idle_since: None,
    };
    (0..ranks).map(fabric).collect()
}

/// Runs `rank` on a thread for each fabric, and returns the results in order.
pub fn run<R: Send>(fabrics: Vec<MemoryFabric>, rank: impl Fn(MemoryFabric) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Box<[_]> = (fabrics.into_iter())
            .map(|it| scope.spawn(|| rank(it)))
            .collect();
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

impl MemoryFabric {
    fn segment(&self, rank: Rank) -> MutexGuard<'_, Vec<u8>> {
        self.segments[rank.0 as usize].lock().unwrap()
    }

    fn copy_in(&self, rank: Rank, at: Offset, bytes: &[u8]) {
        self.segment(rank)[at.0 as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn end_oldest_get(&mut self) {
        let [from, to, bytes] = self.gets.pop_front().unwrap();
        let to = core::ptr::with_exposed_provenance_mut::<u8>(to);
        // SAFETY: the caller of `start_get` has vouched for both until now.
        unsafe { to.copy_from(core::ptr::with_exposed_provenance(from), bytes) };
        self.ended_gets += 1;
    }
}

impl Fabric for MemoryFabric {
    const GEOMETRY: Geometry = Geometry {
        header_bytes: 0,
        queue_size: 4,
        ring_bytes: 1024,
        alignment: Quad::BYTES,
        gap: 0,
        spacing: 0,
    };

    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> u32 {
        self.segments.len() as u32
    }

    fn placement(&self) -> Placement {
        self.placement
    }

    fn tunables(&self) -> &Tunables {
        &self.tunables
    }

    fn limits(&self, _peer: Rank) -> Limits {
        Limits {
            inline: INLINE_BYTES,
            eager: Self::GEOMETRY.largest_eager() as usize,
        }
    }

    unsafe fn load(&mut self, at: Offset) -> Quad {
        let segment = self.segment(self.rank);
        let words = segment[at.0 as usize..].as_chunks().0;
        Quad(core::array::from_fn(|index| {
            u32::from_ne_bytes(words[index])
        }))
    }

    unsafe fn store(&mut self, at: Offset, quad: Quad) {
        self.copy_in(self.rank, at, quad.0.map(u32::to_ne_bytes).as_flattened());
    }

    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        let segment = self.segment(self.rank);
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(segment[at.0 as usize..][..bytes].as_ptr(), bytes) }
    }

    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        self.copy_in(peer, at, unsafe {
            core::slice::from_raw_parts(from, bytes)
        });
    }

    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        _: Order,
    ) {
        let words = quads.map(|quad| quad.0.map(u32::to_ne_bytes));
        self.copy_in(peer, at, words.as_flattened().as_flattened());
    }

    fn flush(&mut self) {}

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let start = Offset(Self::GEOMETRY.segment_bytes(self.size()) as i32);
        core::mem::take(&mut self.has_more_status_entries)
            .then_some(start..start.plus(MORE_STATUS_ENTRIES * Quad::BYTES))
    }

    fn address_of(&self, pointer: *const u8) -> Address {
        Address(pointer.expose_provenance() as u64)
    }

    unsafe fn start_get(&mut self, _peer: Rank, from: Address, into: Data) -> Transfer {
        if self.refuses_gets {
            return Transfer::Refused;
        }
        self.bytes_got += into.bytes;
        self.gets.push_back([
            from.0 as usize,
            into.address.expose_provenance(),
            into.bytes,
        ]);
        Transfer::UnderWay(TransferId(self.ended_gets + self.gets.len() as u32))
    }

    fn test(&mut self, id: TransferId) -> Transfer {
        self.tests += 1;
        if id.0 > self.ended_gets && self.tests.is_multiple_of(GET_TESTS) {
            self.end_oldest_get();
        }
        match id.0 > self.ended_gets {
            true => Transfer::UnderWay(id),
            false => Transfer::Complete,
        }
    }

    fn wait(&mut self, id: TransferId) -> bool {
        while id.0 > self.ended_gets {
            self.end_oldest_get();
        }
        true
    }

    fn spin_count(&self) -> u32 {
        8
    }

    fn pause(&mut self) {
        std::thread::yield_now();
    }

    fn yield_now(&mut self) {
        std::thread::yield_now();
    }

    fn idle(&mut self) -> bool {
        std::thread::yield_now();
        self.idle_since.get_or_insert_with(Instant::now).elapsed() > DEADLOCK
    }

    fn stop_idling(&mut self) {
        self.idle_since = None;
    }
}

impl Capabilities for MemoryFabric {
    crate::has!(hierarchy: Hierarchy, threads: Threads, pipeline_buffers: PipelineBuffers);
}

impl PipelineBuffers for MemoryFabric {
    fn has_pipeline(&self, peer: Rank) -> bool {
        peer != self.rank && self.tunables.pipeline_buffers != 0 && !self.pipelines.is_empty()
    }

    fn buffer(&mut self, peer: Rank, index: u8) -> Data {
        let pair = peer.min(self.rank).0 * self.size() + peer.max(self.rank).0;
        let buffer =
            &self.pipelines[(pair * u32::from(PIPELINE_BUFFERS) + u32::from(index)) as usize];
        Data::raw(buffer.as_ptr().cast_mut().cast(), CHUNK_BYTES)
    }

    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize, _unread: usize) {
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(from, bytes) }
    }

    unsafe fn spoil(&self, read: Data) {
        // SAFETY: as the caller promises.
        unsafe { read.address.write_bytes(0xee, read.bytes) }
    }

    fn note_arrival(&mut self, _peer: Rank, _bytes: usize) {}
}

impl Threads for MemoryFabric {
    fn admit_threads(&mut self) -> Box<dyn Lock> {
        Box::new(CheckedLock::default())
    }
}

/// A lock that fails the test if its holder takes it again, or another thread releases it.
#[derive(Default)]
struct CheckedLock(Mutex<Option<ThreadId>>);

impl Lock for CheckedLock {
    fn acquire(&self) {
        let me = std::thread::current().id();
        assert_ne!(*self.0.lock().unwrap(), Some(me), "the lock is held");
        while *self.0.lock().unwrap().get_or_insert(me) != me {
            std::thread::yield_now();
        }
    }

    unsafe fn release(&self) {
        let holder = self.0.lock().unwrap().take();
        assert_eq!(holder, Some(std::thread::current().id()));
    }

    unsafe fn take_turns(&self, _has_progressed: bool) -> bool {
        // SAFETY: the caller holds the lock.
        unsafe { self.release() };
        std::thread::yield_now();
        self.acquire();
        false
    }
}

impl Hierarchy for MemoryFabric {
    fn tree(&mut self, communicator: &Communicator, root: u32) -> Option<Tree> {
        let host = |member| self.placement.nodes[communicator.peer(member).0 as usize];
        let hosts: Vec<_> = (0..communicator.size()).map(host).collect();
        Tree::across(&hosts, |_| false, communicator.rank(), root)
    }
}

impl Backend for MemoryFabric {
    fn is_checked(&self) -> bool {
        self.is_checked
    }

    fn report(&mut self, entries: &[WaitEntry]) {
        panic!(
            "rank {} is stuck, or has left something behind: {entries:?}",
            self.rank.0
        );
    }
}
