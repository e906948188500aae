//! The [`Fabric`] of a *shadow*: what a Cell's SPEs take for a rank that is not one of them.
//!
//! To an SPE it is another SPE, whose region happens to lie in main storage. So the kernel needs no
//! code for it. Payloads are in the SPEs' form on both sides of this fabric.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use moc_runtime::{Address, Data, Fabric, Fact, Geometry, Limits, Offset, Order, Quad, Rank};
use moc_spe_abi::cell::{GEOMETRY, WAKE};

use super::mover::Mover;
use super::ppu::{big_endian, or_exit};
use crate::machine::{EffAddr, LsAddr, Signal, SpeId};
use crate::{CellError, CellJob};

/// How many status entries are added at a time.
const STATUS_BATCH: u32 = 4096;

/// What all shadows share.
pub(crate) struct Cell {
    pub job: CellJob,
    pub mover: Mover,
    /// For each rank on one of its SPEs: that, and its region there.
    pub spes: Vec<Option<(SpeId, LsAddr)>>,
}

pub(crate) struct Shadow {
    cell: Rc<RefCell<Cell>>,
    rank: Rank,
    region: EffAddr,
    /// The SPEs' ranks that the runtime has not yet been told to poll.
    callers: Vec<Rank>,
}

impl Shadow {
    /// Makes a rank's region, before any SPE has joined.
    pub fn make_region(job: &mut CellJob) -> Result<EffAddr, CellError> {
        watched(job, GEOMETRY.region_bytes(job.spec().world_size))
    }

    pub fn new(cell: &Rc<RefCell<Cell>>, rank: Rank, region: EffAddr) -> Self {
        let spes = &cell.borrow().job.spec().spes.clone();
        Self {
            cell: cell.clone(),
            rank,
            region,
            callers: spes.iter().map(|spe| Rank(spe.rank)).collect(),
        }
    }

    fn read_own(&self, at: Offset, bytes: &mut [u8]) {
        let address = EffAddr(self.region.0.wrapping_add_signed(at.0.into()));
        or_exit((self.cell.borrow_mut().job.machine()).read_main(address, bytes));
    }
}

impl Cell {
    fn locate(&self, peer: Rank, at: Offset) -> (SpeId, LsAddr) {
        let (spe, region) = self.spes[peer.0 as usize].expect("a shadow talks only to SPEs");
        (spe, LsAddr(region.0.wrapping_add_signed(at.0)))
    }
}

fn watched(job: &mut CellJob, bytes: u32) -> Result<EffAddr, CellError> {
    let address = job.allocate(bytes.into())?;
    job.machine().watch(address, bytes.into());
    Ok(address)
}

impl Fabric for Shadow {
    const GEOMETRY: Geometry = GEOMETRY;
    const DOORBELL: bool = true;
    const STREAMS: bool = false;

    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> u32 {
        self.cell.borrow().spes.len() as u32
    }

    fn is_uniform(&self) -> bool {
        false
    }

    fn is_checked(&self) -> bool {
        false
    }

    fn limits(&self, _peer: Rank) -> Limits {
        // An envelope's words change their byte order on the way, so it can carry no payload.
        Limits {
            tiny: 0,
            inline: GEOMETRY.largest_body() as usize,
        }
    }

    fn load(&mut self, at: Offset) -> Quad {
        let mut words = [[0; 4]; 4];
        self.read_own(at, words.as_flattened_mut());
        Quad(words.map(u32::from_be_bytes))
    }

    fn store(&mut self, at: Offset, quad: Quad) {
        let address = EffAddr(self.region.0.wrapping_add_signed(at.0.into()));
        or_exit((self.cell.borrow_mut().job.machine()).write_main(address, &big_endian(&[quad])));
    }

    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize) {
        let mut body = vec![0; bytes];
        self.read_own(at, &mut body);
        // SAFETY: as the caller promises.
        unsafe { to.copy_from_nonoverlapping(body.as_ptr(), bytes) };
    }

    unsafe fn put(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize) {
        // SAFETY: as the caller promises.
        let mut body = unsafe { std::slice::from_raw_parts(from, bytes) }.to_vec();
        body.resize(bytes.next_multiple_of(Quad::BYTES as usize), 0);
        let cell = &mut *self.cell.borrow_mut();
        let (spe, to) = cell.locate(peer, at);
        Mover::put_by_memcpy(&mut cell.job, spe, to, &body);
    }

    fn publish<const N: usize>(&mut self, peer: Rank, at: Offset, quads: [Quad; N], _: Order) {
        let cell = &mut *self.cell.borrow_mut();
        let ((spe, to), machine) = (cell.locate(peer, at), cell.job.machine());
        machine.write_mapped(spe, to, &big_endian(&quads));
        machine.write_signal(spe, Signal::Two, WAKE);
    }

    fn more_status_entries(&mut self) -> Option<Range<Offset>> {
        let bytes = STATUS_BATCH * Quad::BYTES;
        let entries = watched(&mut self.cell.borrow_mut().job, bytes).ok()?;
        let start = Offset(
            (entries.0.checked_signed_diff(self.region.0)?)
                .try_into()
                .ok()?,
        );
        Some(start..start.plus(bytes))
    }

    fn next_caller(&mut self) -> Option<Rank> {
        self.callers.pop()
    }

    /// No SPE can reach this process's memory: the gateway offers a copy in main storage.
    fn address_of(&self, _pointer: *const u8) -> Address {
        Address::default()
    }

    unsafe fn pull(&mut self, peer: Rank, from: Address, into: Data) -> bool {
        let cell = &mut *self.cell.borrow_mut();
        let ((spe, _), mut payload) = (cell.locate(peer, Offset(0)), vec![0; into.bytes]);
        or_exit((cell.mover).fetch(&mut cell.job, spe, EffAddr(from.0), &mut payload));
        // SAFETY: as the caller promises.
        unsafe { (into.address).copy_from_nonoverlapping(payload.as_ptr(), into.bytes) };
        true
    }

    fn patience(&self) -> u32 {
        0
    }

    // A gateway only polls.
    fn idle(&mut self) -> bool {
        false
    }

    fn stop_idling(&mut self) {}

    fn testify(&mut self, _facts: &[Fact]) {}
}
