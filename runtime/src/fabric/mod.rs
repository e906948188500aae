//! What the protocol needs of a machine.
//!
//! Each rank has a *segment*: memory that other ranks write and it alone reads. Every machine can do
//! all that is in [`Fabric`]: write other ranks' segments, read its own, get a payload, and wait.
//! What only some machines can do is in the small traits of [`capability`].

pub mod capability;
#[cfg(test)]
pub mod memory;
mod segment;

use core::ops::Range;

pub use capability::Capabilities;
pub use segment::{Geometry, Offset, Quad};

use crate::tunables::Tunables;
use crate::types::{Data, Rank};

/// Where another rank can find a payload: a virtual address natively, an effective one on a Cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Address(pub u64);

impl Address {
    #[must_use]
    pub const fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

/// When a publication may be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Whenever it arrives.
    Any,
    /// Only once everything that was written to that rank before has arrived.
    AfterEarlier,
}

/// The largest payloads that travel to a rank without a rendezvous.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In the envelope itself.
    pub inline: usize,
    /// In the queue's ring of eager payloads.
    pub eager: usize,
}

/// How a job lies on its machines. All its ranks say the same, but for `nodes` on an SPE.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// Whether all ranks compute alike, bit for bit.
    pub is_uniform: bool,
    /// Whether ranks must take turns on the cores.
    pub is_oversubscribed: bool,
    /// The first rank of `MPI_COMM_WORLD`. For SPEs that the PPU has spawned it is 1, and the PPU is 0.
    pub first: Rank,
    /// Empty if the job has one host, and else the host of each rank. An SPE has a single zero.
    pub nodes: &'static [u32],
}

/// Names a transfer that is under way. Its number means something only to its fabric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TransferId(pub u32);

/// How far a transfer has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    UnderWay(TransferId),
    Complete,
    /// This rank cannot reach the payload, so its owner must send it.
    Refused,
}

/// One rank's access to its job.
///
/// # Places
/// The `unsafe` methods check neither ranks nor offsets. A *valid place* is an offset that
/// [`wire`](crate::wire) has worked out from [`GEOMETRY`](Self::GEOMETRY) for a rank of the job, or
/// one within what [`more_status_entries`](Self::more_status_entries) has returned to the segment's
/// owner.
pub trait Fabric: Capabilities {
    const GEOMETRY: Geometry;

    /// This rank.
    fn rank(&self) -> Rank;
    /// The number of ranks in the job.
    fn size(&self) -> u32;
    fn placement(&self) -> Placement;
    fn tunables(&self) -> &Tunables;
    fn limits(&self, peer: Rank) -> Limits;

    /// Reads a quadword of the own segment. If it was published, what was ordered before is visible.
    ///
    /// # Safety
    /// `at` is a valid place.
    unsafe fn load(&mut self, at: Offset) -> Quad;
    /// Writes a quadword of the own segment.
    ///
    /// # Safety
    /// `at` is a valid place, which no other rank is about to write.
    unsafe fn store(&mut self, at: Offset, quad: Quad);
    /// Copies bytes out of the own segment, where they may be lost.
    ///
    /// # Safety
    /// `to` is writable for `bytes`, and as many lie at a valid place that no rank is writing.
    unsafe fn read(&mut self, at: Offset, to: *mut u8, bytes: usize);
    /// Starts to copy an eager payload into `peer`'s segment. `from` is free again on return.
    ///
    /// # Safety
    /// `from` is readable for `bytes`, and as many fit a valid place that `peer` has finished with.
    unsafe fn write(&mut self, peer: Rank, at: Offset, from: *const u8, bytes: usize);
    /// Writes quadwords into `peer`'s segment, and wakes it. Whoever sees the first two words of one
    /// sees all four, but the quadwords may arrive one by one.
    ///
    /// # Safety
    /// `peer` is a rank of the job, and they fit a valid place that is this rank's to write.
    unsafe fn publish<const N: usize>(
        &mut self,
        peer: Rank,
        at: Offset,
        quads: [Quad; N],
        order: Order,
    );
    /// Waits until all that this rank has written has arrived.
    fn flush(&mut self);
    /// Finds room for more entries of the status array, and returns where they are.
    fn more_status_entries(&mut self) -> Option<Range<Offset>>;

    /// The address under which others can get from this rank's memory.
    fn address_of(&self, pointer: *const u8) -> Address;
    /// Starts to copy the beginning of a payload from `peer`, converted if need be.
    ///
    /// # Safety
    /// `peer` is a rank of the job, and has at least as much at `from`. `into` is writable, and is
    /// left alone until the transfer is no longer under way.
    unsafe fn start_get(&mut self, peer: Rank, from: Address, into: Data) -> Transfer;
    /// How far a transfer has come by now. Once that is not `UnderWay`, the ID is spent.
    /// Those that were under way end in the order in which they were started.
    fn test(&mut self, id: TransferId) -> Transfer;
    /// Waits for a transfer to end, and returns whether it is complete. It needs no call of any rank.
    fn wait(&mut self, id: TransferId) -> bool;

    /// How often a receive may poll one queue, with a [`pause`](Self::pause) between, before it
    /// serves the rest.
    fn spin_count(&self) -> u32;
    /// Lets a moment pass between two polls.
    fn pause(&mut self);
    /// Lets other ranks run, after a test that found nothing to do.
    fn yield_now(&mut self);
    /// Waits for a while, or until something is published here or a transfer ends. The caller looks
    /// for work between any two calls, so one call may prepare to sleep and the next one sleep.
    /// Returns true if the job is deadlocked, and the rank is asked for its wait state.
    fn idle(&mut self) -> bool;
    /// Ends a run of calls to [`idle`](Self::idle), which may be empty.
    fn stop_idling(&mut self);
}

impl Transfer {
    /// Waits for its end, and returns whether it is complete.
    #[inline(always)]
    pub fn wait(self, fabric: &mut impl Fabric) -> bool {
        match self {
            Self::UnderWay(id) => fabric.wait(id),
            ended => ended == Self::Complete,
        }
    }
}
