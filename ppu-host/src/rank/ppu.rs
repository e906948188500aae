//! The [`Fabric`] of the rank on the PPU, whose peers are all SPEs.
//!
//! Its segment is in main storage, where the SPEs' DMA reaches it, and is big-endian like theirs.
//! The PPU moves every payload, in both directions, and does all converting, which keeps that code
//! out of the local stores.

use std::ops::Range;

use moc_diagnosis::{CallSite, WaitState};
use moc_runtime::datatype::Format;
use moc_runtime::fabric::capability::{Conversion, Exported, RemotePut};
use moc_runtime::fabric::{
    Address, Capabilities, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer,
    TransferId,
};
use moc_runtime::p2p::trace::Step;
use moc_runtime::p2p::{Backend, WaitEntry};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Data, Element, Rank};
use moc_spe_abi::cell::{GEOMETRY, WAKE};

use super::convert;
use super::mover::Mover;
use super::service_thread::Served;
use crate::machine::{Cycles, EffAddr, LsAddr, Signal, SpeId};
use crate::{CellError, CellJob, CellSpec};

/// The time that a call of the library takes on the PPU, apart from its transfers. An estimate.
const CALL: Cycles = Cycles(200);

/// The status entries after the channels. They bound the sends that the PPU has under way.
const MORE_STATUS_ENTRIES: u32 = 1 << 18;

/// That of a host's rank among the SPEs of one Cell.
pub(crate) const AMONG_SPES: Placement = Placement {
    is_uniform: false,
    is_oversubscribed: false,
    first: Rank(0),
    nodes: &[],
};

/// The PPU rank's view of its job. An SPE's failure ends the process, from within any call.
pub struct PpuFabric {
    job: Served,
    rank: Rank,
    segment: EffAddr,
    /// For each rank but this one: its SPE, and its segment there.
    spes: Vec<Option<(SpeId, LsAddr)>>,
    mover: Mover,
    has_more_status_entries: bool,
}

/// Ends the job if the result is an error.
pub(crate) fn or_exit<T>(result: Result<T, impl Into<CellError>>) -> T {
    result.map_err(Into::into).unwrap_or_else(|error| {
        eprintln!("moc: {error}");
        moc_launch::fail(error.exit_status().into())
    })
}

pub(crate) fn big_endian(quads: &[Quad]) -> Vec<u8> {
    quads
        .iter()
        .flat_map(|quad| quad.0)
        .flat_map(u32::to_be_bytes)
        .collect()
}

impl PpuFabric {
    /// Starts the SPEs, and waits until all of them have called `MPI_Init`.
    pub fn start(spec: CellSpec) -> Self {
        or_exit(Self::try_start(spec))
    }

    pub fn try_start(spec: CellSpec) -> Result<Self, CellError> {
        let (rank, size) = (Rank(spec.ppu_rank.unwrap_or_default()), spec.world_size);
        let mut job = CellJob::start(spec)?;
        let bytes = u64::from(GEOMETRY.segment_bytes(size) + MORE_STATUS_ENTRIES * Quad::BYTES);
        let (segment, mover) = (job.allocate(bytes)?, Mover::new(&mut job)?);
        job.machine().watch(segment, bytes);
        job.joining.ppu = Some(segment);
        while !job.is_connected() {
            job.wait()?;
        }
        let mut spes = vec![None; size as usize];
        for &(spe, segment) in &job.joining.spes {
            spes[job.spec().spes[spe.0].rank as usize] = Some((spe, segment));
        }
        Ok(Self {
            job: Served::new(job, or_exit)?,
            rank,
            segment,
            spes,
            mover,
            has_more_status_entries: true,
        })
    }

    /// The machine's time, which reading it advances.
    pub fn seconds(&mut self) -> f64 {
        self.charge_call();
        let mut job = self.job.lock();
        let machine = job.machine();
        machine.spec().seconds(machine.now())
    }

    /// Runs the SPEs to their end, and writes the job's reports. An SPE's failure fails the job, but
    /// this rank goes on: it may have results to write.
    pub fn finish(&mut self) {
        if let Err(error) = self.job.reclaim().finish() {
            eprintln!("moc: {error}");
            moc_launch::fail_at_exit(error.exit_status().into());
        }
    }

    /// Stops the SPEs where they are, keeping their output.
    pub fn abandon(&mut self) {
        self.job.reclaim().abandon();
    }

    /// Its gets by memcpy and by DMA, and then its puts.
    pub fn transfer_counts(&self) -> [u64; 4] {
        let counts = self.job.lock().counts;
        [
            counts.get.memcpy,
            counts.get.dma,
            counts.put.memcpy,
            counts.put.dma,
        ]
    }

    /// Brings the trace, if there is one, up to this rank's time.
    pub fn catch_up(&mut self) {
        self.job.lock().catch_up();
    }

    fn own(&self, at: Offset) -> EffAddr {
        EffAddr(self.segment.0.wrapping_add_signed(at.0.into()))
    }

    /// A place in the segment of `peer`, unless that is this rank.
    fn remote(&self, peer: Rank, at: Offset) -> Option<(SpeId, LsAddr)> {
        let (spe, segment) = self.spes[peer.0 as usize]?;
        Some((spe, LsAddr(segment.0.wrapping_add_signed(at.0))))
    }

    fn write_own(&mut self, at: Offset, bytes: &[u8]) {
        let address = self.own(at);
        or_exit(self.job.lock().machine().write_main(address, bytes));
    }
}

impl Fabric for PpuFabric {
    const GEOMETRY: Geometry = GEOMETRY;

    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> u32 {
        self.spes.len() as u32
    }

    fn placement(&self) -> Placement {
        AMONG_SPES
    }

    fn tunables(&self) -> &Tunables {
        &Tunables::DEFAULT
    }

    fn limits(&self, _peer: Rank) -> Limits {
        // An envelope's words change their byte order on the way, so it can carry no payload.
        let eager = GEOMETRY
            .largest_eager()
            .min(self.job.lock().machine_spec().memcpy_put_limit);
        Limits {
            inline: 0,
            eager: eager as usize,
        }
    }

    unsafe fn load(&mut self, at: Offset) -> Quad {
        let (address, mut words) = (self.own(at), [[0; 4]; 4]);
        or_exit(
            self.job
                .lock()
                .machine()
                .read_main(address, words.as_flattened_mut()),
        );
        Quad(words.map(u32::from_be_bytes))
    }

    unsafe fn store(&mut self, at: Offset, quad: Quad) {
        self.write_own(at, &big_endian(&[quad]));
    }

    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        let (address, mut payload) = (self.own(at), vec![0; bytes]);
        or_exit(self.job.lock().machine().read_main(address, &mut payload));
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(payload.as_ptr(), bytes) };
    }

    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        let mut payload = unsafe { std::slice::from_raw_parts(from, bytes) }.to_vec();
        payload.resize(bytes.next_multiple_of(Quad::BYTES as usize), 0);
        match self.remote(peer, at) {
            Some((spe, to)) => Mover::put_by_memcpy(&mut self.job.lock(), spe, to, &payload),
            None => self.write_own(at, &payload),
        }
    }

    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        _: Order,
    ) {
        let Some((spe, to)) = self.remote(peer, at) else {
            return self.write_own(at, &big_endian(&quads));
        };
        self.job
            .lock()
            .machine()
            .write_mapped(spe, to, &big_endian(&quads));
        self.job
            .lock()
            .machine()
            .write_signal(spe, Signal::Two, WAKE);
    }

    fn flush(&mut self) {}

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let start = Offset(GEOMETRY.segment_bytes(self.size()) as i32);
        std::mem::take(&mut self.has_more_status_entries)
            .then_some(start..start.plus(MORE_STATUS_ENTRIES * Quad::BYTES))
    }

    fn address_of(&self, pointer: *const u8) -> Address {
        Address(pointer.expose_provenance() as u64)
    }

    /// The PPU converts what it gets, and so waits for it.
    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer {
        let Some((spe, _)) = self.spes[peer.0 as usize] else {
            let from = std::ptr::with_exposed_provenance(from.0 as usize);
            // SAFETY: the caller vouches for both, and this rank's addresses are pointers.
            unsafe { into.address.copy_from(from, into.bytes) };
            return Transfer::Complete;
        };
        let Data {
            address,
            bytes,
            element,
        } = into;
        let mut payload = vec![0; bytes.div_ceil(element.size()) * convert::spe_size(element)];
        or_exit(
            self.mover
                .fetch(&mut self.job.lock(), spe, EffAddr(from.0), &mut payload),
        );
        let payload = &convert::from_spe(element, &payload)[..bytes];
        // SAFETY: as the caller promises.
        unsafe { address.copy_from_nonoverlapping(payload.as_ptr(), bytes) };
        Transfer::Complete
    }

    fn test(&mut self, _id: TransferId) -> Transfer {
        Transfer::Complete
    }

    fn wait(&mut self, _id: TransferId) -> bool {
        true
    }

    fn spin_count(&self) -> u32 {
        0
    }

    fn pause(&mut self) {}

    fn yield_now(&mut self) {
        self.charge_call();
    }

    fn idle(&mut self) -> bool {
        let mut job = self.job.lock();
        match job.wait() {
            Err(CellError::Deadlock(deadlock)) => job.deadlock = deadlock,
            other => or_exit(other),
        }
        !job.deadlock.0.is_empty()
    }

    fn stop_idling(&mut self) {}
}

impl Capabilities for PpuFabric {
    moc_runtime::has!(conversion: Conversion, remote_put: RemotePut);
}

impl Conversion for PpuFabric {
    unsafe fn export(&mut self, peer: Rank, data: Data) -> Option<Exported> {
        (peer != self.rank && data.bytes > 0).then(|| {
            // SAFETY: as the caller promises.
            let payload = unsafe { std::slice::from_raw_parts(data.address, data.bytes) };
            let (bytes, overflow) = convert::to_spe(data.element, payload);
            Exported { bytes, overflow }
        })
    }

    fn imported_bytes(&self, peer: Rank, element: Element, bytes: usize) -> usize {
        match peer == self.rank {
            true => bytes,
            false => bytes / convert::spe_size(element) * element.size(),
        }
    }
}

impl RemotePut for PpuFabric {
    unsafe fn put(&mut self, peer: Rank, to: u32, head_and_tail: Offset, payload: &[u8]) {
        let (spe, ends) = (self.remote(peer, head_and_tail)).expect("only an SPE sends a CTS");
        or_exit((self.mover).put(&mut self.job.lock(), spe, LsAddr(to), ends, payload));
    }

    fn has_put(&mut self, peer: Rank) -> bool {
        self.spes[peer.0 as usize].is_none_or(|(spe, _)| Mover::is_idle(&mut self.job.lock(), spe))
    }
}

impl Backend for PpuFabric {
    fn format(&self) -> Format {
        Format::Spe
    }

    fn is_spe(&self, rank: Rank) -> bool {
        rank != self.rank
    }

    fn is_checked(&self) -> bool {
        self.job.lock().spec().check
    }

    fn trace(&mut self, step: Step) {
        if self.job.lock().tracer.is_some() {
            self.job.lock().catch_up();
            moc_trace::rank::process::step(step);
        }
    }

    fn charge_call(&mut self) {
        let mut job = self.job.lock();
        job.machine().spend(CALL);
        or_exit(job.serve());
    }

    fn report(&mut self, entries: &[WaitEntry]) {
        if !moc_diagnosis::is_about_deadlock(entries) {
            return moc_diagnosis::print_leftovers(self.rank, entries);
        }
        let mut deadlock = std::mem::take(&mut self.job.lock().deadlock);
        let situation = CallSite::current()
            .map(|site| site.describe())
            .unwrap_or_default();
        deadlock.0[self.rank.0 as usize] = WaitState {
            entries: entries.to_vec(),
            situation,
        };
        or_exit(Err(CellError::Deadlock(deadlock)))
    }
}
