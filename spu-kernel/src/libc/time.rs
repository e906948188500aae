//! Clocks, sleep and the calendar. On the simulator all time is simulated. The time zone is UTC.

use core::ffi::{c_int, c_uint};

use moc_spe_abi::assist::{Moc, Posix};

use super::errno;
use super::host::ask;

const CLOCK_REALTIME: c_int = 0;
/// The monotonic clock and the two of processor time are one, since an SPE runs nothing else.
const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
const TIME_UTC: c_int = 1;
const MILLION: u32 = 1_000_000;

/// A `time_t`.
type Time = i32;
/// A `struct tm`.
type BrokenDown = [c_int; 9];

/// A `struct timespec`.
#[repr(C)]
struct Timespec {
    seconds: Time,
    nanoseconds: u32,
}

impl Timespec {
    fn from_seconds(all: f64) -> Self {
        let seconds = all as Time;
        Self {
            seconds,
            nanoseconds: ((all - f64::from(seconds)) * 1e9) as u32,
        }
    }

    fn time_of_day() -> Self {
        let mut timeval = [0_u32; 2];
        // SAFETY: the host writes the two words of a `struct timeval`.
        unsafe { ask(Posix::Gettimeofday, [timeval.as_mut_ptr() as u32]) };
        Self {
            seconds: timeval[0].cast_signed(),
            nanoseconds: timeval[1] * 1000,
        }
    }

    fn sleep(self) -> c_int {
        // SAFETY: the host only reads the duration.
        unsafe { ask(Posix::Nanosleep, [&raw const self as u32]) }.cast_signed()
    }
}

#[unsafe(no_mangle)]
extern "C" fn clock() -> i32 {
    // It wraps after 72 minutes, as on every 32-bit system.
    (crate::clock::seconds() * f64::from(MILLION)) as i64 as i32
}

#[unsafe(no_mangle)]
unsafe extern "C" fn time(result: *mut Time) -> Time {
    let now = Timespec::time_of_day().seconds;
    if !result.is_null() {
        *result = now;
    }
    now
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, result: *mut Timespec) -> c_int {
    *result = match clock {
        CLOCK_REALTIME => Timespec::time_of_day(),
        1..=CLOCK_THREAD_CPUTIME_ID => Timespec::from_seconds(crate::clock::seconds()),
        _ => {
            errno::set(errno::EINVAL);
            return -1;
        }
    };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn timespec_get(result: *mut Timespec, base: c_int) -> c_int {
    if base != TIME_UTC {
        return 0;
    }
    *result = Timespec::time_of_day();
    base
}

#[unsafe(no_mangle)]
extern "C" fn sleep(seconds: c_uint) -> c_uint {
    Timespec {
        seconds: seconds.try_into().unwrap_or(Time::MAX),
        nanoseconds: 0,
    }
    .sleep();
    0
}

#[unsafe(no_mangle)]
extern "C" fn usleep(microseconds: c_uint) -> c_int {
    let seconds = (microseconds / MILLION).cast_signed();
    Timespec {
        seconds,
        nanoseconds: microseconds % MILLION * 1000,
    }
    .sleep()
}

#[unsafe(no_mangle)]
extern "C" fn difftime(end: Time, start: Time) -> f64 {
    f64::from(end) - f64::from(start)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime_r(time: *const Time, result: *mut BrokenDown) -> *mut BrokenDown {
    ask(Moc::Gmtime, [(*time).cast_unsigned(), result as u32]);
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime_r(time: *const Time, result: *mut BrokenDown) -> *mut BrokenDown {
    gmtime_r(time, result)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gmtime(time: *const Time) -> *mut BrokenDown {
    static mut RESULT: BrokenDown = [0; _];
    gmtime_r(time, &raw mut RESULT)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn localtime(time: *const Time) -> *mut BrokenDown {
    gmtime(time)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn asctime(time: *const BrokenDown) -> *mut u8 {
    const SIZE: usize = 26;
    static mut TEXT: [u8; SIZE] = [0; _];
    let (text, format) = (&raw mut TEXT, c"%a %b %e %T %Y\n");
    ask(
        Moc::Strftime,
        [
            text as u32,
            SIZE as u32,
            format.as_ptr() as u32,
            time as u32,
        ],
    );
    text.cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ctime(time: *const Time) -> *mut u8 {
    asctime(gmtime(time))
}
