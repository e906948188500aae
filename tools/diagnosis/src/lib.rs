//! Putting into words what ranks have testified: why a job is deadlocked, and what a job under
//! `--check` has left behind. The same code serves native ranks, the PPU and SPEs.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod deadlock;
mod wording;

pub use deadlock::Deadlock;
use moc_runtime::p2p::{Fact, HANDLE_KINDS, Topic};
use moc_runtime::types::Rank;
pub use moc_trace::CallSite;
use wording::{Channel, counted};

/// All that is known of one rank of a deadlocked job.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// Its testimony, if it is in a call that waits.
    pub facts: Vec<Fact>,
    /// With testimony, where the program made the call. Without, what the rank is doing.
    pub situation: String,
}

/// Whether these facts are about a deadlock, and not about leftovers.
pub fn is_about_deadlock(facts: &[Fact]) -> bool {
    facts.first().is_some_and(|fact| fact.topic == Topic::Call)
}

/// Prints what a rank has left behind at `MPI_Finalize`.
pub fn print_leftovers(Rank(rank): Rank, facts: &[Fact]) {
    for fact in facts {
        let what = match fact.topic {
            Topic::Leaks => {
                let kind = fact
                    .bits()
                    .named_tag()
                    .and_then(|kind| HANDLE_KINDS.get(kind as usize));
                format!(
                    "{} not freed",
                    counted(fact.amount, kind.unwrap_or(&"handle"))
                )
            }
            Topic::More => format!("{} never received", counted(fact.amount, "more message")),
            _ => format!(
                "a message of {} never received ({})",
                counted(fact.amount, "byte"),
                Channel::from(fact)
            ),
        };
        eprintln!("moc: check: rank {rank} finalised with {what}");
    }
}
