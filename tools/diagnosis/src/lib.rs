//! Putting into words what ranks have reported: why a job is deadlocked, and what a job under
//! `--check` has left behind. The same code serves native ranks, the PPU and SPEs.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod deadlock;
mod wording;

pub use deadlock::Deadlock;
use moc_runtime::p2p::{EntryKind, HANDLE_KINDS, WaitEntry};
use moc_runtime::types::Rank;
pub use moc_trace::CallSite;
use wording::{Channel, counted};

/// All that is known of one rank of a deadlocked job.
#[derive(Clone, Debug, Default)]
pub struct WaitState {
    /// What it has reported, if it is in a call that waits.
    pub entries: Vec<WaitEntry>,
    /// With entries, where the program made the call. Without, what the rank is doing.
    pub situation: String,
}

/// Whether these entries are about a deadlock, and not about leftovers.
pub fn is_about_deadlock(entries: &[WaitEntry]) -> bool {
    entries
        .first()
        .is_some_and(|entry| entry.kind == EntryKind::Call)
}

/// Prints what a rank has left behind at `MPI_Finalize`.
pub fn print_leftovers(Rank(rank): Rank, entries: &[WaitEntry]) {
    for entry in entries {
        let what = match entry.kind {
            EntryKind::Leaks => {
                let kind = entry
                    .bits()
                    .named_tag()
                    .and_then(|kind| HANDLE_KINDS.get(kind as usize));
                format!(
                    "{} not freed",
                    counted(entry.amount, kind.unwrap_or(&"handle"))
                )
            }
            EntryKind::More => format!("{} never received", counted(entry.amount, "more message")),
            _ => format!(
                "a message of {} never received ({})",
                counted(entry.amount, "byte"),
                Channel::from(entry)
            ),
        };
        eprintln!("moc: check: rank {rank} finalised with {what}");
    }
}
