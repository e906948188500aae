//! The start of a native rank's region. Each field that others write has its own cache lines.

use moc_runtime::Offset;

use crate::launch::MAX_RANKS;

/// Two cache lines of an x86, which fetches them in pairs, and one of a Cell or a POWER.
pub const LINE_BYTES: u32 = 128;

/// A word that says whether the rank sleeps. See [`super::sleep`].
pub const SLEEP: Offset = Offset(0);
/// A word with the rank's process ID.
pub const PROCESS: Offset = Offset(4);
/// Doublewords with a bit for each rank that has ever sent to this one.
pub const DOORBELL: Offset = Offset(LINE_BYTES as i32);
/// In rank 0 alone: doublewords with a bit for each core that some rank may run on.
pub const CORES: Offset = DOORBELL.plus(MAX_RANKS / 8);
/// The number of cores that are told apart.
pub const MAX_CORES: u32 = 1024;

pub const BYTES: u32 = CORES.plus(MAX_CORES / 8).0 as u32;
