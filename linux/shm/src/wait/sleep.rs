//! How a native rank with nothing to do waits: it spins, then yields its core, then sleeps.
//!
//! A sleeper announces itself and looks for work once more; a sender publishes and then looks for
//! a sleeper. One of them must see the other, which takes a full fence on both sides. But a fence
//! for each message would triple the cost of a stream of them, so the sleeper pays for both: its
//! `membarrier` makes every running rank pass through one.

use std::time::Duration;

use moc_runtime::tunables::Tunables;

use crate::shim::{self, AtomicU32, Ordering};

const AWAKE: u32 = 0;
pub const ASLEEP: u32 = 1;
/// The job is deadlocked, and the rank is asked for its wait state.
pub(super) const DUMP_REQUESTED: u32 = 2;
/// Greater values are the marks of a rank that is asleep and stuck. See [`super::deadlock`].
pub(super) const MARKS: u32 = 3;

/// A yield that takes this long has given a whole time slice to a process that computes. A rank
/// that sleeps gets its core back as soon as it is woken.
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// How many waits then do without yielding: few after a stray one, and more while they keep coming.
const WAITS_WITHOUT_YIELDS: (u32, u32) = (16, 2048);

/// How long a sleep lasts if nothing wakes it.
const LONG_SLEEP: Duration = Duration::from_millis(250);
/// The same for the first sleep where there is no `membarrier`, so that a wake-up may be lost.
const SHORT_SLEEP: Duration = Duration::from_millis(1);

/// Counts of turns with a special meaning.
const ANNOUNCED: u32 = u32::MAX - 1;
const SLEPT: u32 = u32::MAX;

/// Says whether a rank sleeps. It is the futex that the rank sleeps on.
#[repr(transparent)]
pub struct SleepWord(pub(super) AtomicU32);

impl SleepWord {
    /// Makes sure that the rank sees what this thread has just written: it is woken if it sleeps.
    #[inline]
    pub fn wake(&self) {
        // ORDER(sleep): with the heavy fence in `announce`, orders what was written before the look.
        shim::light_fence();
        // ORDER: relaxed, since the fence orders it.
        if self.0.load(Ordering::Relaxed) != AWAKE {
            self.wake_sleeper();
        }
    }

    #[cold]
    fn wake_sleeper(&self) {
        // ORDER: relaxed, since the fence in `wake` has ordered what was written before it.
        if self.0.swap(AWAKE, Ordering::Relaxed) != AWAKE {
            shim::wake(&self.0);
        }
    }

    /// Says that the rank will sleep unless its next look finds work. Returns false if the kernel
    /// has refused the fence.
    pub(super) fn announce(&self) -> bool {
        // ORDER: relaxed, since the fence orders it.
        self.0.store(ASLEEP, Ordering::Relaxed);
        // ORDER(sleep): with the light fence in `wake`, orders the announcement before that look.
        shim::heavy_fence()
    }
}

/// For how many turns a waiting rank spins, and after how many it stops yielding too.
#[derive(Clone, Copy)]
pub struct Policy {
    pub spins: u32,
    turns: u32,
}

impl Policy {
    pub fn new(spins: usize, yields: usize) -> Self {
        let bounded = |turns: usize| turns.min(ANNOUNCED as usize - 1) as u32;
        Self {
            spins: bounded(spins),
            turns: bounded(spins.saturating_add(yields)),
        }
    }

    /// An oversubscribed rank never spins, since the rank that it waits for may need its core.
    pub fn of(tunables: &Tunables, is_oversubscribed: bool) -> Self {
        match is_oversubscribed {
            true => Self::new(0, tunables.oversubscribed_yield_count),
            false => Self::new(tunables.spin_count, tunables.yield_count),
        }
    }
}

/// A rank's progress from spinning to sleeping.
pub struct Sleeper {
    word: &'static SleepWord,
    /// The calls of [`idle`](Self::idle) since the rank last had something to do.
    turns: u32,
    /// How many more waits go from spinning straight to sleep.
    waits_without_yields: u32,
    /// What that count is set to after a slow yield. It grows with those, and falls with quick ones.
    penalty: u32,
    can_fence: bool,
}

impl Sleeper {
    pub fn new(word: &'static SleepWord) -> Self {
        Self {
            word,
            turns: 0,
            waits_without_yields: 0,
            penalty: 0,
            can_fence: shim::register_for_fences(),
        }
    }

    /// Whether the rank has slept, and has found nothing to do since.
    #[inline]
    pub fn has_slept_in_vain(&self) -> bool {
        self.turns == SLEPT
    }

    /// Takes the next step towards sleep. Returns true if the rank is asked for its wait state.
    #[inline]
    pub fn idle(&mut self, policy: Policy) -> bool {
        if self.turns < policy.spins {
            shim::spin_loop();
        } else if self.turns < policy.turns && self.waits_without_yields == 0 {
            self.yield_and_time();
        } else {
            return self.sleep();
        }
        self.turns += 1;
        false
    }

    #[inline]
    pub fn stop_idling(&mut self) {
        if std::mem::take(&mut self.turns) >= ANNOUNCED {
            // ORDER: relaxed, since a sender that misses it only wakes this rank in vain.
            self.word.0.store(AWAKE, Ordering::Relaxed);
        }
    }

    /// Whether a yield is likely to return before a time slice has passed.
    #[inline]
    pub fn may_yield(&self, policy: Policy) -> bool {
        policy.turns > policy.spins && self.waits_without_yields == 0
    }

    pub fn yield_and_time(&mut self) {
        let (start, (least, most)) = (shim::now(), WAITS_WITHOUT_YIELDS);
        shim::yield_now();
        if shim::now() - start < SLOW_YIELD {
            self.penalty = self.penalty.saturating_sub(1);
        } else {
            self.penalty = (4 * self.penalty + least).min(most);
            self.waits_without_yields = self.penalty;
        }
    }

    /// Announces sleep on the first call, and sleeps on the later ones.
    #[cold]
    fn sleep(&mut self) -> bool {
        if self.turns < ANNOUNCED {
            self.turns = ANNOUNCED;
            self.waits_without_yields = self.waits_without_yields.saturating_sub(1);
            self.can_fence &= self.word.announce();
            return false;
        }
        // ORDER: relaxed, since a woken rank announces itself and fences before it sleeps again.
        match self.word.0.load(Ordering::Relaxed) {
            AWAKE => self.turns = 0,
            DUMP_REQUESTED => return true,
            asleep => {
                let is_sure = self.can_fence || self.turns == SLEPT;
                shim::sleep(
                    &self.word.0,
                    asleep,
                    if is_sure { LONG_SLEEP } else { SHORT_SLEEP },
                );
                self.turns = SLEPT;
            }
        }
        false
    }
}
