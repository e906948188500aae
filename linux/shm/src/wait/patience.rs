//! How long a thread that waits for a message keeps the lock while other threads want it.
//!
//! Threads that exchange with the threads of another rank are fast only while both partners hold
//! their ranks' locks, and a rank cannot tell which of its threads has a running partner. So a
//! thread earns patience with each call that it completes: one whose partner answers keeps the lock
//! through a short delay, and the others pass it on at once. Two ranks that both pass might never
//! meet, so about once in each round a thread, chosen at random, stays for as long as a round takes.

use std::time::{Duration, Instant};

use crate::shim;

/// What a thread earns with a call, or with a poll that makes progress: a few round trips.
const EARNED: Duration = Duration::from_micros(2);
/// The most that it can save up: enough for its partner to be interrupted.
const MOST_SAVED: Duration = Duration::from_micros(100);
/// An estimate of what it takes to pass the lock to a thread that sleeps.
const PASS: Duration = Duration::from_micros(20);
/// If no thread has earned anything for this long, they nap between passes.
const QUIET: Duration = Duration::from_millis(2);
/// How often a thread that polls yields its core, in case its partner has been put on the same one.
const POLLS_PER_YIELD: u32 = 64;

/// What the holder of the lock does after a poll.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Poll,
    Pass,
    NapAndPass,
}

pub struct Patience {
    /// The lock's count at the last poll.
    count: u32,
    polls: u32,
    last_earned: Instant,
    /// When the holder's patience ends.
    end: Instant,
    /// Whether the holder has had its chance to stay.
    has_drawn: bool,
    random: fastrand::Rng,
    is_oversubscribed: bool,
}

impl Patience {
    pub fn new(is_oversubscribed: bool) -> Self {
        let now = shim::now();
        Self {
            count: 0,
            polls: 0,
            last_earned: now,
            end: now,
            has_drawn: false,
            random: fastrand::Rng::with_seed(std::process::id().into()),
            is_oversubscribed,
        }
    }

    /// Another thread has come out of the queue, and holds the lock at this count.
    pub fn begin_turn(&mut self, count: u32) {
        (self.count, self.end, self.has_drawn) = (count, shim::now(), false);
    }

    /// Accounts for a poll of the holder's, while so many other threads are waiting.
    pub fn next(&mut self, count: u32, has_progressed: bool, waiting: u32) -> Next {
        let now = shim::now();
        // The call that polls has earned nothing yet, so a loop of tests earns nothing at all.
        let calls = count.wrapping_sub(std::mem::replace(&mut self.count, count)) / 2;
        let earnings = calls.saturating_sub(1) + u32::from(has_progressed);
        if earnings > 0 {
            self.last_earned = now;
            let saved = (self.end.max(now) + EARNED * earnings).min(now + MOST_SAVED);
            self.end = self.end.max(saved);
        }
        if now >= self.end {
            if now - self.last_earned > QUIET {
                return Next::NapAndPass;
            }
            if std::mem::replace(&mut self.has_drawn, true) || self.random.u32(..=waiting) != 0 {
                return Next::Pass;
            }
            self.end = now + PASS * waiting;
        }
        self.polls = self.polls.wrapping_add(1);
        if !has_progressed && (self.is_oversubscribed || self.polls.is_multiple_of(POLLS_PER_YIELD))
        {
            shim::yield_now();
        }
        Next::Poll
    }
}
