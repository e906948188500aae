//! How a native rank with nothing to do waits: it spins, then yields its core, then sleeps.
//!
//! A sleeper announces itself and looks for work once more; a sender publishes and then looks for
//! a sleeper. One of them must see the other, which takes a full fence on both sides. But a fence
//! for each message would triple the cost of a stream of them, so the sleeper pays for both: its
//! `membarrier` makes every running rank pass through one.

use std::time::{Duration, Instant};

use super::header::SLEEP;
use super::shim::{self, Ordering, Region};

const AWAKE: u32 = 0;
pub const ASLEEP: u32 = 1;
/// The job is deadlocked.
pub const SUMMONED: u32 = 2;
/// Greater values are the marks of a rank that is asleep and stuck. See [`super::deadlock`].
pub const FIRST_MARK: u32 = 3;

/// How many turns a waiting rank spins and then yields for. Each takes some tens of nanoseconds,
/// and a yield some hundreds; waking from sleep takes some tens of microseconds.
#[derive(Clone, Copy)]
pub struct Policy {
    pub spins: u32,
    pub yields: u32,
}

impl Policy {
    /// Each rank has a core.
    pub const ROOMY: Self = Self {
        spins: 1000,
        yields: 2000,
    };
    /// The rank that is waited for may need this core.
    pub const CROWDED: Self = Self {
        spins: 0,
        yields: 200,
    };
}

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

/// A rank's progress from spinning to sleeping.
pub struct Sleeper {
    pub policy: Policy,
    /// The calls of [`idle`](Self::idle) since the rank last had something to do.
    turns: u32,
    /// How many more waits go from spinning straight to sleep.
    shunned_yields: u32,
    /// Grows with each slow yield, and wears off with the quick ones.
    distrust: u32,
    can_fence: bool,
}

impl Sleeper {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            turns: 0,
            shunned_yields: 0,
            distrust: 0,
            can_fence: shim::register_for_fences(),
        }
    }

    /// Whether the rank has slept, and nothing has woken it.
    #[inline]
    pub fn has_slept_in_vain(&self) -> bool {
        self.turns == SLEPT
    }

    /// Takes the next step towards sleep. Returns true if the rank has been summoned.
    #[inline]
    pub fn idle(&mut self, own: Region) -> bool {
        if self.turns < self.policy.spins {
            shim::spin_loop();
        } else if self.turns < self.policy.spins + self.policy.yields && self.shunned_yields == 0 {
            self.try_yielding();
        } else {
            return self.doze(own);
        }
        self.turns += 1;
        false
    }

    #[inline]
    pub fn stop_idling(&mut self, own: Region) {
        if std::mem::take(&mut self.turns) >= ANNOUNCED {
            // ORDER: relaxed, since a sender that misses it only wakes this rank in vain.
            own.word(SLEEP).store(AWAKE, Ordering::Relaxed);
        }
    }

    fn try_yielding(&mut self) {
        let (start, (least, most)) = (Instant::now(), WAITS_WITHOUT_YIELDS);
        shim::yield_now();
        if start.elapsed() < SLOW_YIELD {
            self.distrust = self.distrust.saturating_sub(1);
        } else {
            self.distrust = (4 * self.distrust + least).min(most);
            self.shunned_yields = self.distrust;
        }
    }

    /// Announces sleep on the first call, and sleeps on the later ones.
    #[cold]
    fn doze(&mut self, own: Region) -> bool {
        let word = own.word(SLEEP);
        if self.turns < ANNOUNCED {
            self.turns = ANNOUNCED;
            self.shunned_yields = self.shunned_yields.saturating_sub(1);
            // ORDER: relaxed, since the fence orders it.
            word.store(ASLEEP, Ordering::Relaxed);
            // ORDER(sleep): with the light fence in `wake`, orders the announcement before the
            // caller's last look for work.
            self.can_fence &= shim::heavy_fence();
            return false;
        }
        // ORDER: relaxed, since a woken rank announces itself and fences before it sleeps again.
        match word.load(Ordering::Relaxed) {
            AWAKE => self.turns = 0,
            SUMMONED => return true,
            asleep => {
                let is_sure = self.can_fence || self.turns == SLEPT;
                shim::sleep(word, asleep, if is_sure { LONG_SLEEP } else { SHORT_SLEEP });
                self.turns = SLEPT;
            }
        }
        false
    }
}

/// Wakes the owner of a region in which something has just been published, if it sleeps.
#[inline]
pub fn wake(region: Region) {
    // ORDER(sleep): with the heavy fence in `doze`, orders the publication before the look.
    shim::light_fence();
    // ORDER: relaxed, since the fence orders it.
    if region.word(SLEEP).load(Ordering::Relaxed) != AWAKE {
        rouse(region);
    }
}

#[cold]
fn rouse(region: Region) {
    // ORDER: relaxed, since the fence in `wake` has ordered the publication before it.
    if region.word(SLEEP).swap(AWAKE, Ordering::Relaxed) != AWAKE {
        shim::wake(region.word(SLEEP));
    }
}

/// Lets a moment pass while another rank is in the middle of a copy, which needs no waking.
#[inline]
pub fn await_copy(turns: &mut u32) {
    *turns = turns.saturating_add(1);
    if *turns < Policy::ROOMY.spins {
        shim::spin_loop()
    } else {
        shim::yield_now()
    }
}

/// How a rank's other threads wake the one that sleeps.
pub struct Alarm(pub Region);

// SAFETY: it uses only an atomic word of the region, which stays mapped.
unsafe impl Send for Alarm {}
// SAFETY: the same.
unsafe impl Sync for Alarm {}

impl Alarm {
    /// The sleeper sees all that this thread has written before, or is woken.
    pub fn ring(&self) {
        wake(self.0);
    }
}
