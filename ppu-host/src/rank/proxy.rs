//! The [`Fabric`] of a *proxy*: what a Cell's SPEs take for a rank that is not one of them.
//!
//! To an SPE it is another SPE, whose segment happens to lie in main storage. So the kernel needs no
//! code for it. Payloads are in the SPEs' form on both sides of this fabric.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use moc_runtime::fabric::capability::Doorbell;
use moc_runtime::fabric::{
    Address, Capabilities, Fabric, Geometry, Limits, Offset, Order, Placement, Quad, Transfer,
    TransferId,
};
use moc_runtime::p2p::{Backend, WaitEntry};
use moc_runtime::tunables::Tunables;
use moc_runtime::types::{Data, Rank};
use moc_spe_abi::cell::{GEOMETRY, WAKE};

use super::mover::Mover;
use super::ppu::{AMONG_SPES, big_endian, or_exit};
use crate::machine::{EffAddr, LsAddr, Signal, SpeId};
use crate::{CellError, CellJob};

/// How many status entries are added at a time.
const STATUS_BATCH: u32 = 4096;

/// What all proxies share.
pub(crate) struct Cell {
    pub job: CellJob,
    pub mover: Mover,
    /// For each rank on one of its SPEs: that, and its segment there.
    pub spes: Vec<Option<(SpeId, LsAddr)>>,
}

pub(crate) struct RankProxy {
    cell: Rc<RefCell<Cell>>,
    rank: Rank,
    segment: EffAddr,
    /// The SPEs' ranks that the runtime has not yet been told to poll.
    unannounced: Vec<Rank>,
}

impl RankProxy {
    /// Makes a rank's segment, before any SPE has joined.
    pub fn make_segment(job: &mut CellJob) -> Result<EffAddr, CellError> {
        watched(job, GEOMETRY.segment_bytes(job.spec().world_size))
    }

    pub fn new(cell: &Rc<RefCell<Cell>>, rank: Rank, segment: EffAddr) -> Self {
        let spes = &cell.borrow().job.spec().spes.clone();
        Self {
            cell: cell.clone(),
            rank,
            segment,
            unannounced: spes.iter().map(|spe| Rank(spe.rank)).collect(),
        }
    }

    fn read_own(&self, at: Offset, bytes: &mut [u8]) {
        let address = EffAddr(self.segment.0.wrapping_add_signed(at.0.into()));
        or_exit((self.cell.borrow_mut().job.machine()).read_main(address, bytes));
    }
}

impl Cell {
    fn locate(&self, peer: Rank, at: Offset) -> (SpeId, LsAddr) {
        let (spe, segment) = self.spes[peer.0 as usize].expect("a proxy talks only to SPEs");
        (spe, LsAddr(segment.0.wrapping_add_signed(at.0)))
    }
}

fn watched(job: &mut CellJob, bytes: u32) -> Result<EffAddr, CellError> {
    let address = job.allocate(bytes.into())?;
    job.machine().watch(address, bytes.into());
    Ok(address)
}

impl Fabric for RankProxy {
    const GEOMETRY: Geometry = GEOMETRY;

    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> u32 {
        self.cell.borrow().spes.len() as u32
    }

    fn placement(&self) -> Placement {
        AMONG_SPES
    }

    fn tunables(&self) -> &Tunables {
        &Tunables::DEFAULT
    }

    fn limits(&self, _peer: Rank) -> Limits {
        // An envelope's words change their byte order on the way, so it can carry no payload.
        Limits {
            inline: 0,
            eager: GEOMETRY.largest_eager() as usize,
        }
    }

    unsafe fn load(&mut self, at: Offset) -> Quad {
        let mut words = [[0; 4]; 4];
        self.read_own(at, words.as_flattened_mut());
        Quad(words.map(u32::from_be_bytes))
    }

    unsafe fn store(&mut self, at: Offset, quad: Quad) {
        let address = EffAddr(self.segment.0.wrapping_add_signed(at.0.into()));
        or_exit((self.cell.borrow_mut().job.machine()).write_main(address, &big_endian(&[quad])));
    }

    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        let mut payload = vec![0; bytes];
        self.read_own(at, &mut payload);
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(payload.as_ptr(), bytes) };
    }

    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        let mut payload = unsafe { std::slice::from_raw_parts(from, bytes) }.to_vec();
        payload.resize(bytes.next_multiple_of(Quad::BYTES as usize), 0);
        let cell = &mut *self.cell.borrow_mut();
        let (spe, to) = cell.locate(peer, at);
        Mover::put_by_memcpy(&mut cell.job, spe, to, &payload);
    }

    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        _: Order,
    ) {
        let cell = &mut *self.cell.borrow_mut();
        let ((spe, to), machine) = (cell.locate(peer, at), cell.job.machine());
        machine.write_mapped(spe, to, &big_endian(&quads));
        machine.write_signal(spe, Signal::Two, WAKE);
    }

    fn flush(&mut self) {}

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let bytes = STATUS_BATCH * Quad::BYTES;
        let entries = watched(&mut self.cell.borrow_mut().job, bytes).ok()?;
        let start = Offset(
            (entries.0.checked_signed_diff(self.segment.0)?)
                .try_into()
                .ok()?,
        );
        Some(start..start.plus(bytes))
    }

    /// No SPE can reach this process's memory: the gateway's RTS names a copy in main storage.
    fn address_of(&self, _pointer: *const u8) -> Address {
        Address::default()
    }

    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer {
        let cell = &mut *self.cell.borrow_mut();
        let ((spe, _), mut payload) = (cell.locate(peer, Offset(0)), vec![0; into.bytes]);
        or_exit((cell.mover).fetch(&mut cell.job, spe, EffAddr(from.0), &mut payload));
        // SAFETY: as the caller promises.
        unsafe { (into.address).copy_from_nonoverlapping(payload.as_ptr(), into.bytes) };
        Transfer::Complete
    }

    fn test(&mut self, _id: TransferId) -> Transfer {
        Transfer::Complete
    }

    fn wait(&mut self, _id: TransferId) -> bool {
        true
    }

    // A gateway only polls, and never waits.
    fn spin_count(&self) -> u32 {
        0
    }

    fn pause(&mut self) {}

    fn yield_now(&mut self) {}

    fn idle(&mut self) -> bool {
        false
    }

    fn stop_idling(&mut self) {}
}

impl Capabilities for RankProxy {
    moc_runtime::has!(doorbell: Doorbell);
}

/// Only the SPEs' channels are polled. They poll all of theirs, and need no ringing.
impl Doorbell for RankProxy {
    unsafe fn ring(&mut self, _peer: Rank) {}

    fn next_ringer(&mut self) -> Option<Rank> {
        self.unannounced.pop()
    }
}

impl Backend for RankProxy {
    fn is_checked(&self) -> bool {
        false
    }

    fn report(&mut self, _facts: &[WaitEntry]) {}
}
