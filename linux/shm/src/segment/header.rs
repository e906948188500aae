//! The fixed structures of the job's file. All zeros is the first state of each, and what ranks
//! write often has cache lines of its own.

use crossbeam_utils::CachePadded;
use moc_launch::MAX_RANKS;
use moc_runtime::tunables::Tunables;

use crate::shim::{AtomicU32, AtomicU64};
use crate::transfer::CopyRequest;
use crate::wait::SleepWord;
use crate::wait::deadlock::StuckRanks;
use crate::wait::wait_state::Dump;

/// How many blocks of more status entries a rank may have. They bound the synchronous and large
/// sends that it has under way, at 2,097,152, or at 65,536 where addresses are scarce.
pub const STATUS_BLOCKS: usize = if usize::BITS < 64 { 5 } else { 10 };
pub const DOORBELL_WORDS: usize = MAX_RANKS as usize / 64;

/// The page of the file at which a part begins, or zero if it does not exist yet.
#[repr(transparent)]
pub struct Entry(pub(super) AtomicU32);

/// The start of the file.
#[repr(C)]
pub struct JobHeader {
    /// How many pages the parts take.
    pub(super) pages: AtomicU32,
    /// Set by the first process that cannot get a part, which alone reports that.
    pub(super) has_failed: AtomicU32,
    pub stuck_ranks: StuckRanks,
    /// One more than each setting that ranks must agree on, as the first rank to join has it.
    pub(super) tunables: [AtomicU64; Tunables::TABLE.len()],
}

/// The start of a segment.
#[repr(C)]
pub struct Header {
    pub sleep: CachePadded<SleepWord>,
    /// A bit for each rank whose channel exists.
    pub(super) doorbell: CachePadded<[AtomicU64; DOORBELL_WORDS]>,
    pub copy_request: CachePadded<CopyRequest>,
    /// The rank's process ID, or zero if that would name another process elsewhere.
    pub process: AtomicU32,
    /// Its descriptor of the job's file.
    pub descriptor: AtomicU32,
    pub(super) status_blocks: [Entry; STATUS_BLOCKS],
    /// One for each other rank.
    pub parts: [Parts; MAX_RANKS as usize],
    pub dump: Dump,
    /// Which external rank has each number after the job's, or zero.
    pub external: [AtomicU64; MAX_RANKS as usize],
}

/// What a rank shares with one other.
#[repr(C)]
pub struct Parts {
    /// The other's channel in this segment.
    pub(super) channel: Entry,
    /// These two are entered in the header of the lower rank.
    pub fastbox: Entry,
    pub buffers: Entry,
}
