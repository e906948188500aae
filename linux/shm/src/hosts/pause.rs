//! How a process waits that nothing can wake: a bridge, since MPI offers nothing to sleep on, and
//! the owner of a host's SPEs, which stands for several ranks.

use std::time::{Duration, Instant};

/// How long it polls after its last work.
const POLLING: Duration = Duration::from_millis(2);
/// After that it naps for this fraction of the time that it has been idle, which bounds both the
/// share of a core that a quiet job takes and the delay relative to the quiet.
const NAP_DIVISOR: u32 = 32;
const LONGEST_NAP: Duration = Duration::from_millis(1);

/// The time since a process last had work.
#[derive(Default)]
pub struct Pause {
    since: Option<Instant>,
}

impl Pause {
    /// Accounts for a look for work, and says for how long to sleep before the next, if at all.
    #[inline]
    pub fn after(&mut self, has_worked: bool, now: Instant) -> Option<Duration> {
        if has_worked {
            self.since = None;
        }
        let idle = now - *self.since.get_or_insert(now);
        (idle > POLLING).then(|| LONGEST_NAP.min(idle / NAP_DIVISOR))
    }
}
