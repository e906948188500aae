//! The time since the job began.
//!
//! The decrementer is quick to read, but it wraps every 54 seconds, and a program may set it. So
//! it only bridges short gaps between readings of the host's clock, which cost a stop each. The
//! host says how long a gap may be: zero, for a program that sets the decrementer itself.

use moc_spe_abi::assist::Moc;

use crate::assist;
use crate::spu::Quad;
use crate::spu::channel::{DECREMENTER, SET_DECREMENTER};
use crate::support::{dfma, dfnms, reciprocal};

#[repr(C, align(16))]
struct Clock {
    /// Timebase ticks at the last reading.
    ticks: u64,
    /// The decrementer at the last reading.
    decrementer: u32,
    /// The decrementer is trusted for gaps of fewer ticks than this.
    trusted_gap: u32,
    /// Seconds in a tick, or zero before the first reading.
    period: f64,
}

static mut CLOCK: Clock = Clock {
    ticks: 0,
    decrementer: 0,
    trusted_gap: 0,
    period: 0.0,
};

impl Clock {
    #[cold]
    #[inline(never)]
    fn ask_host(&mut self) {
        self.decrementer = DECREMENTER.read();
        // SAFETY: the call takes no pointer.
        let answer = unsafe { assist::call(Moc::Timebase, [Quad::ZERO]) };
        let [.., rate, trusted_gap] = answer.words();
        self.ticks = self.ticks.max(answer.doubleword());
        self.trusted_gap = trusted_gap;
        // Two steps of Newton's method take far less room than the routine for division.
        let refine = |period| dfma(dfnms(rate.into(), period, 1.0), period, period);
        self.period = refine(refine(reciprocal(rate as f32).into()));
    }

    /// Leaves the cost of the first stop before the first reading.
    #[inline(always)]
    fn start_once(&mut self) {
        if self.period.to_bits() == 0 {
            self.ask_host();
            if self.trusted_gap != 0 {
                // A decrementer stands still until it is written.
                SET_DECREMENTER.write(DECREMENTER.read());
            }
        }
    }

    fn seconds(&mut self) -> f64 {
        self.start_once();
        let now = DECREMENTER.read();
        let gap = self.decrementer.wrapping_sub(now);
        if gap < self.trusted_gap {
            self.decrementer = now;
            self.ticks += u64::from(gap);
        } else {
            self.ask_host();
        }
        self.ticks as f64 * self.period
    }
}

fn with_clock<T>(action: impl FnOnce(&mut Clock) -> T) -> T {
    let clock = &raw mut CLOCK;
    // SAFETY: the SPU has one thread, and no action calls this function.
    action(unsafe { &mut *clock })
}

/// Seconds since the job began. All SPEs share the origin.
#[inline(never)]
pub fn seconds() -> f64 {
    with_clock(Clock::seconds)
}

/// The seconds between two ticks of [`seconds`].
pub fn resolution() -> f64 {
    seconds();
    with_clock(|clock| clock.period)
}
