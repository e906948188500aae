//! The start of a native rank's region. Each field that others write has its own cache lines.

use moc_launch::MAX_RANKS;
use moc_runtime::{BOARD_RANKS, Offset};

use super::slate::Half;

/// Two cache lines of an x86, which fetches them in pairs, and one of a Cell or a POWER.
pub const LINE_BYTES: u32 = 128;

/// A word that says whether the rank sleeps. See [`super::sleep`].
pub const SLEEP: Offset = Offset(0);
/// A word with the rank's process ID, or zero if that would name another process elsewhere.
pub const PROCESS: Offset = Offset(4);
/// Doublewords with a bit for each rank that has ever sent to this one.
pub const DOORBELL: Offset = Offset(LINE_BYTES as i32);
/// A word with the state of a receiver's plea for help. See [`super::single_copy`].
pub const PLEA: Offset = DOORBELL.plus(MAX_RANKS / 8);
/// Four doublewords that say what to copy.
pub const PLEA_DETAILS: Offset = PLEA.plus(8);
/// In rank 0 alone: a word that counts the ranks that have ever been stuck.
pub const STUCK_RANKS: Offset = PLEA.plus(LINE_BYTES);
/// A word with the length of the rank's testimony, once it has given one.
pub const TESTIMONY_LENGTH: Offset = STUCK_RANKS.plus(4);
/// What the rank says about a deadlock.
pub const TESTIMONY: Offset = STUCK_RANKS.plus(LINE_BYTES);
pub const TESTIMONY_BYTES: u32 = 16 * LINE_BYTES;

/// In rank 0 alone: the board, where each rank has what it has of a slate.
pub const BOARD: Offset = TESTIMONY.plus(TESTIMONY_BYTES);

pub const BYTES: u32 = BOARD.plus(BOARD_RANKS * Half::BYTES).0 as u32;
