//! Whether a job has more ranks than cores, in which case a waiting rank must not spin.
//!
//! A rank may be pinned to one core, so the ranks pool the sets that they may run on.

use super::header::{CORES, MAX_CORES};
use super::shim::{Ordering, Region};

/// Adds this process's cores to the pool in rank 0's region.
pub fn contribute(first: Region) {
    let mut mask = [0_u64; MAX_CORES as usize / 64];
    // SAFETY: the size is the mask's. It stays empty on failure, which makes the job look crowded.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    for (index, bits) in (0..).zip(mask).filter(|&(_, bits)| bits != 0) {
        // ORDER: relaxed, since the count is only a hint.
        first
            .doubleword(CORES.plus(8 * index))
            .fetch_or(bits, Ordering::Relaxed);
    }
}

/// How many cores are in the pool so far.
pub fn count(first: Region) -> u32 {
    // ORDER: relaxed, since the count is only a hint.
    let bits = |index| {
        first
            .doubleword(CORES.plus(8 * index))
            .load(Ordering::Relaxed)
    };
    (0..MAX_CORES / 64)
        .map(|index| bits(index).count_ones())
        .sum()
}
