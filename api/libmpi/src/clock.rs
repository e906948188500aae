//! `MPI_Wtime`: the host's monotonic clock, or the Cell's while the process is its PPU.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// The Cell's time when the PPU rank left its job, at which its clock stops.
static END_OF_CELL: OnceLock<f64> = OnceLock::new();
/// The bits of what is added to either clock, so that time goes on when a rank changes from one to the other.
static OFFSET: AtomicU64 = AtomicU64::new(0);

fn read_clock(
    read: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int,
) -> f64 {
    // SAFETY: a `timespec` is plain integers, and both functions only write one.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        read(libc::CLOCK_MONOTONIC, &mut time);
        time
    };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// `cell` is the Cell's time, if the process is its PPU.
pub fn seconds(cell: Option<f64>) -> f64 {
    let time = cell
        .or(END_OF_CELL.get().copied())
        .unwrap_or_else(|| read_clock(libc::clock_gettime));
    // ORDER(offset): a rank that changes its clock has one thread in MPI at a time.
    time + f64::from_bits(OFFSET.load(Ordering::Relaxed))
}

/// Changes from one clock to the other. Each is given as for [`seconds`].
pub fn change(from: Option<f64>, to: Option<f64>) {
    let step = seconds(from) - seconds(to);
    // ORDER(offset): see `seconds`.
    OFFSET.store(
        (f64::from_bits(OFFSET.load(Ordering::Relaxed)) + step).to_bits(),
        Ordering::Relaxed,
    );
}

pub fn tick() -> f64 {
    read_clock(libc::clock_getres)
}

pub fn stop_at(cell: f64) {
    END_OF_CELL.get_or_init(|| cell);
}

pub fn has_stopped() -> bool {
    END_OF_CELL.get().is_some()
}
