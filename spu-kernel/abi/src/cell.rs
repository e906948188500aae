//! What the two fabrics of a Cell, the PPU's and the SPEs', agree on.
//!
//! An SPE joins with two [`Join`](crate::assist::Moc::Join) calls. The first passes zero, and is
//! answered with the rank, the size of the job, the PPU's rank or [`NO_PPU`], and the first rank of
//! `MPI_COMM_WORLD`. The second passes
//! the address of [`joined_bytes`] of local store. The host clears the segment there, puts a
//! [`Contact`] for each rank after it, and answers once every SPE has come so far.

use moc_runtime::fabric::{Address, Geometry, Quad};

/// The sizes on a Cell, where nine channels and the status array take under 12 KiB of a local store.
pub const GEOMETRY: Geometry = Geometry {
    header_bytes: 0,
    queue_size: 8,
    ring_bytes: 512,
    alignment: Quad::BYTES,
    gap: 0,
    spacing: 0,
};

/// In place of the PPU's rank, in a job that has none.
pub const NO_PPU: u32 = u32::MAX;

/// The same in a job of several hosts, where each rank that is not on one of this Cell's SPEs has a
/// segment in main storage, and behaves like an SPE.
pub const SEVERAL_HOSTS: u32 = NO_PPU - 1;

/// The bit of signal 2 that follows every publication, for an SPE that has gone to sleep.
pub const WAKE: u32 = 1;

/// The bit of signal 2 with which the host asks an SPE of a deadlocked job for its wait state.
pub const DUMP_REQUEST: u32 = 2;

/// The bit that marks a job under `--check`, in the size that the first `Join` is answered with.
pub const CHECKED: u32 = 1 << 31;

/// The size of an SPE's segment with the contacts that follow it.
pub const fn joined_bytes(ranks: u32) -> u32 {
    GEOMETRY.segment_bytes(ranks) + ranks * Quad::BYTES
}

/// How to reach a rank: two big-endian effective addresses.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Contact {
    pub segment: Address,
    /// Its signal 2. The PPU has none.
    pub signal: Address,
}
