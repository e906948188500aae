//! Finding that native ranks are deadlocked, at no cost to ranks that are not.
//!
//! A rank that has slept for a while, and has found nothing to do since, marks itself as stuck.
//! Whoever publishes anything to it clears the mark before going on. So if all ranks bear the mark
//! at one moment, none will ever be woken. A rank that computes, reads or is stopped outside the
//! library bears none, however long it takes.
//!
//! The last rank to get stuck reads all marks twice. They are numbered, so two equal readings show
//! such a moment. It then asks every rank for its [wait state](super::wait_state).

use super::sleep::{ASLEEP, DUMP_REQUESTED, MARKS, SleepWord};
use crate::shim::{self, AtomicU32, Ordering};

/// Counts the ranks of a job that have ever been stuck.
#[repr(transparent)]
pub struct StuckRanks(AtomicU32);

/// A rank's part in finding a deadlock.
pub struct Detector {
    own: &'static SleepWord,
    /// How often this rank has been stuck.
    marks: u32,
}

impl Detector {
    pub fn new(own: &'static SleepWord) -> Self {
        Self { own, marks: 0 }
    }

    /// Marks this rank as stuck, if it still sleeps. If then `all` ranks are, one of them asks for
    /// their wait states, and that one gets true.
    #[cold]
    pub fn get_stuck<'a>(
        &mut self,
        stuck: &StuckRanks,
        all: impl ExactSizeIterator<Item = &'a SleepWord> + Clone,
    ) -> bool {
        if !self.mark() {
            return false;
        }
        let is_new = u32::from(self.marks == 1);
        // ORDER(stuck): of two ranks that get stuck at once, the later one here sees both marks.
        let ranks = stuck.0.fetch_add(is_new, Ordering::AcqRel) + is_new;
        // Until every rank has been stuck once, there is no need to touch their segments.
        if (ranks as usize) < all.len() {
            return false;
        }
        let read = || all.clone().map(mark_of).collect::<Option<Vec<_>>>();
        let Some(marks) = read().filter(|marks| read().as_ref() == Some(marks)) else {
            return false;
        };
        // ORDER: relaxed, since it only chooses among the ranks that have found the deadlock.
        let claim = |first: &SleepWord| {
            first
                .0
                .compare_exchange(
                    marks[0],
                    DUMP_REQUESTED,
                    Ordering::Relaxed,
                    Ordering::Relaxed,
                )
                .is_ok()
        };
        let is_chosen = all.clone().next().is_some_and(claim);
        if is_chosen {
            all.for_each(request_dump);
        }
        is_chosen
    }

    /// For a rank whose process never sleeps, after a look for work has found none: announces sleep,
    /// or marks the rank as stuck if it has. Returns true if the rank is asked for its wait state.
    pub fn rest(&mut self) -> bool {
        // ORDER: relaxed, since a rank that has been woken announces itself again.
        match self.own.0.load(Ordering::Relaxed) {
            DUMP_REQUESTED => return true,
            ASLEEP => _ = self.mark(),
            MARKS.. => {}
            _ => _ = self.own.announce(),
        }
        false
    }

    fn mark(&mut self) -> bool {
        let (word, mark) = (&self.own.0, MARKS + self.marks + 1);
        // ORDER(mark): releases to `mark_of` that this rank has cleared the marks of those it woke.
        let outcome = word.compare_exchange(ASLEEP, mark, Ordering::Release, Ordering::Relaxed);
        self.marks += u32::from(outcome.is_ok());
        outcome.is_ok()
    }
}

/// A rank's mark, if it is stuck.
pub fn mark_of(rank: &SleepWord) -> Option<u32> {
    // ORDER(mark): acquires from `Detector::mark`, so that a second reading has no stale mark.
    Some(rank.0.load(Ordering::Acquire)).filter(|&mark| mark > MARKS)
}

/// Wakes a rank of a deadlocked job to write its wait state.
pub fn request_dump(rank: &SleepWord) {
    // ORDER: relaxed, since it guards no data.
    rank.0.store(DUMP_REQUESTED, Ordering::Relaxed);
    shim::wake(&rank.0);
}
