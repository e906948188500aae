//! What coherent shared memory can do beyond the core of a fabric.

use std::ptr::NonNull;
use std::time::Duration;

use moc_runtime::fabric::capability::{
    BounceBuffers, CooperativeCopy, Doorbell, Fastboxes, Lock, MappedMemory, PipelineBuffers,
    Prefetch, Slot, Threads,
};
use moc_runtime::fabric::{Address, Capabilities, Fabric, Offset, Quad};
use moc_runtime::has;
use moc_runtime::types::{Data, Rank};

use super::NativeFabric;
use crate::pair::{Buffers, Fastbox};
use crate::segment::{Parts, mapped};
use crate::shim::{self, valgrind};
use crate::transfer::single_copy;
use crate::wait::ThreadLock;

/// The cache line of the processors on which prefetching and spoiling were measured.
const LINE_BYTES: usize = 64;

impl<const Q: u32, const R: u32, const T: bool> Capabilities for NativeFabric<Q, R, T> {
    has! {
        doorbell: Doorbell,
        prefetch: Prefetch,
        fastboxes: Fastboxes,
        bounce_buffers: BounceBuffers,
        pipeline_buffers: PipelineBuffers,
        cooperative_copy: CooperativeCopy,
        mapped_memory: MappedMemory,
        remote_memory: RemoteMemory,
        threads: Threads,
        external_ranks: ExternalRanks,
    }
}

impl<const Q: u32, const R: u32, const T: bool> NativeFabric<Q, R, T> {
    /// Uses a moment of waiting to claim the lines of the next short payload. Doing that any sooner
    /// would hold up the last envelope.
    #[inline]
    pub(super) fn use_pause(&mut self) {
        self.is_streaming = false;
        if let Some((place, bytes)) = self.next_write.take() {
            claim_lines(place, bytes);
        }
    }

    /// Whether this rank and `peer` are a [pair](crate::pair).
    #[inline]
    fn is_paired(&self, peer: Rank) -> bool {
        (peer.0 as usize) < self.pairs.len() && peer != self.rank
    }

    /// The first bytes of a payload, if it lies in another rank's mapped memory.
    #[inline]
    pub(super) fn mapped_payload(
        &self,
        owner: Rank,
        address: Address,
        bytes: usize,
    ) -> Option<Data> {
        let (position, job) = (
            mapped::position_of(address)?,
            &self.peers[owner.0 as usize].job,
        );
        Some(Data::raw(
            job.or_end(job.within_whole(position, bytes)),
            bytes,
        ))
    }

    fn pair_parts(&self, peer: Rank) -> &'static Parts {
        let (lower, higher) = (peer.min(self.rank), peer.max(self.rank));
        &self.peers[lower.0 as usize].header().parts[higher.0 as usize]
    }

    #[inline]
    fn fastbox(&self, peer: Rank) -> &'static Fastbox {
        // SAFETY: that entry is the fastbox's.
        let attach = move || unsafe { self.job.attach(&self.pair_parts(peer).fastbox) };
        self.pairs[peer.0 as usize].fastbox.get_or_init(attach)
    }

    #[inline]
    pub(super) fn buffers(&self, peer: Rank) -> &'static Buffers {
        // SAFETY: that entry is the buffers'.
        let attach = move || unsafe { self.job.attach(&self.pair_parts(peer).buffers) };
        self.pairs[peer.0 as usize].buffers.get_or_init(attach)
    }
}

#[inline]
fn claim_lines(place: *const u8, bytes: usize) {
    (0..bytes)
        .step_by(LINE_BYTES)
        .for_each(|line| shim::claim_line(place.wrapping_add(line)));
}

impl<const Q: u32, const R: u32, const T: bool> Doorbell for NativeFabric<Q, R, T> {
    unsafe fn ring(&mut self, peer: Rank) {
        // SAFETY: as the caller promises.
        let (segment, job) = unsafe { self.segment(peer) };
        segment.connect(job);
    }

    #[inline]
    fn next_ringer(&mut self) -> Option<Rank> {
        self.own.next_ringer(&self.job)
    }
}

impl<const Q: u32, const R: u32, const T: bool> Prefetch for NativeFabric<Q, R, T> {
    #[inline]
    unsafe fn consumed(&mut self, read: Offset, ahead: Offset) {
        // In a ping-pong, this would only take a line from the sender.
        if std::mem::replace(&mut self.is_streaming, true) {
            shim::fetch_line(self.own.at(ahead));
        }
        // The last doubleword of a cache line is inline data or an address.
        let ends_line = (read.plus(2 * Quad::BYTES).0 as usize).is_multiple_of(LINE_BYTES);
        if self.spoils && ends_line {
            // SAFETY: as the caller promises.
            unsafe { self.own.spoil(read.plus(Quad::BYTES)) };
        }
    }

    #[inline]
    unsafe fn expect_write(&mut self, peer: Rank, at: Offset, bytes: usize) {
        if bytes <= Self::GEOMETRY.gap as usize {
            // SAFETY: as the caller promises.
            let (segment, job) = unsafe { self.segment(peer) };
            let place = segment.place(job, at);
            let has_not_waited = self.next_write.replace((place, bytes)).is_some();
            if has_not_waited {
                claim_lines(place, bytes);
            }
        }
    }
}

impl<const Q: u32, const R: u32, const T: bool> Fastboxes for NativeFabric<Q, R, T> {
    #[inline]
    fn has_fastbox(&self, peer: Rank) -> bool {
        self.is_paired(peer) && self.tunables.fastbox != 0
    }

    #[inline]
    fn write_slot(&mut self, peer: Rank, slot: Slot) {
        let fastbox = self.fastbox(peer);
        self.pairs[peer.0 as usize].write_slot(fastbox, slot);
    }

    #[inline]
    fn read_slot(&mut self, peer: Rank, header: u64) -> Option<u64> {
        self.pairs[peer.0 as usize].read_slot(self.fastbox(peer), header)
    }
}

impl<const Q: u32, const R: u32, const T: bool> BounceBuffers for NativeFabric<Q, R, T> {
    #[inline]
    fn reserve(&mut self, peer: Rank, payload: Data) -> Option<Address> {
        if let Some(in_place) = self.blocks.address_of(payload) {
            return Some(in_place);
        }
        (self.is_paired(peer) && self.tunables.bounce_buffers != 0).then_some(())?;
        self.pairs[peer.0 as usize].reserve(payload.bytes, self.has_single_copy)
    }

    unsafe fn fill(&mut self, peer: Rank, address: Address, from: *const u8) {
        if mapped::position_of(address).is_none() {
            // SAFETY: as the caller promises.
            unsafe { self.buffers(peer).fill(address, from) }
        }
    }

    unsafe fn empty(
        &mut self,
        peer: Rank,
        address: Address,
        bytes: usize,
        take: &mut dyn FnMut(Data),
    ) {
        if let Some(payload) = self.mapped_payload(peer, address, bytes) {
            return take(payload);
        }
        let buffers = self.buffers(peer);
        // SAFETY: as the caller promises.
        unsafe {
            self.pairs[peer.0 as usize].empty(buffers, address, bytes, |_, piece| take(piece))
        }
    }
}

impl<const Q: u32, const R: u32, const T: bool> PipelineBuffers for NativeFabric<Q, R, T> {
    #[inline]
    fn has_pipeline(&self, peer: Rank) -> bool {
        self.is_paired(peer) && self.tunables.pipeline_buffers != 0
    }

    #[inline]
    fn buffer(&mut self, peer: Rank, index: u8) -> Data {
        let buffer = self.buffers(peer).pipeline(index);
        // What this rank reads there is the other's, whatever padding it has written before.
        valgrind::mark_defined(buffer.address, buffer.bytes);
        buffer
    }

    #[inline]
    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize, unread: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            match unread < self.tunables.uncached_copy_from {
                true => shim::copy(from, to, bytes),
                false => shim::copy_for_later(from, to, bytes),
            }
        }
    }

    unsafe fn spoil(&self, read: Data) {
        for line in (0..read.bytes).step_by(LINE_BYTES).filter(|_| self.spoils) {
            // SAFETY: as the caller promises.
            unsafe { read.address.add(line).write_volatile(0) }
        }
    }

    fn note_arrival(&mut self, peer: Rank, bytes: usize) {
        if let Some(pair) = self.pairs.get_mut(peer.0 as usize) {
            pair.record_single_copy(bytes);
        }
    }
}

impl<const Q: u32, const R: u32, const T: bool> MappedMemory for NativeFabric<Q, R, T> {
    fn allocate(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        // Valgrind would see neither the ends of a block nor its leak.
        let is_wanted =
            self.size() > 1 && self.tunables.mapped_memory != 0 && !valgrind::is_running();
        is_wanted.then(|| self.blocks.allocate(&self.job, bytes))?
    }

    fn free(&mut self, block: *mut u8) -> bool {
        self.blocks.free(&self.job, block)
    }
}

impl<const Q: u32, const R: u32, const T: bool> CooperativeCopy for NativeFabric<Q, R, T> {
    #[inline]
    fn expect_cooperation(&mut self, is_likely: bool) {
        self.expects_cooperation = is_likely;
    }

    #[inline]
    fn serve_copy_request(&mut self) -> bool {
        single_copy::serve(&self.header().copy_request)
    }
}

impl<const Q: u32, const R: u32, const T: bool> Threads for NativeFabric<Q, R, T> {
    fn admit_threads(&mut self) -> Box<dyn Lock> {
        self.may_have_threads = true;
        let slice = Duration::from_micros(self.tunables.thread_slice as u64);
        Box::new(ThreadLock::new(
            &self.header().sleep,
            slice,
            self.is_oversubscribed,
        ))
    }
}
