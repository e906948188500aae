//! Copying bodies into and out of the queues as fast as the caches allow.

use std::time::{Duration, Instant};

/// Up to this size, the C library copies with vectors and not with `rep movsb`.
const VECTOR_PIECE: usize = 1024;

/// `memcpy` without `rep movsb`. On AMD's Zen that is thirty times slower if the destination is a
/// few bytes past the source within a page, as a `malloc`ed buffer is past an aligned ring.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline]
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    for done in (0..bytes).step_by(VECTOR_PIECE) {
        // SAFETY: as the caller promises; the pieces lie within the whole.
        unsafe {
            to.add(done)
                .copy_from_nonoverlapping(from.add(done), VECTOR_PIECE.min(bytes - done))
        };
    }
}

#[cfg(target_arch = "x86_64")]
mod machine {
    use std::arch::asm;
    use std::arch::x86_64::{__m128i, _mm_lfence, _mm_sfence, _mm_stream_si128};

    /// Copies with stores that go straight to memory, and orders them before later stores.
    ///
    /// # Safety
    /// As for [`super::copy`], and `to` is aligned to a cache line.
    pub unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
        let whole = bytes / 64 * 64;
        // SAFETY: as the caller promises. The fence comes before any other use of the bytes.
        unsafe {
            for done in (0..whole).step_by(64) {
                let line = from.add(done).cast::<[__m128i; 4]>().read_unaligned();
                for (index, quad) in line.into_iter().enumerate() {
                    _mm_stream_si128(to.add(done).cast::<__m128i>().add(index), quad);
                }
            }
            super::copy(from.add(whole), to.add(whole), bytes - whole);
            _mm_sfence();
        }
    }

    /// Starts to take a cache line from other cores, so that a later write need not wait for it.
    #[inline]
    pub fn claim_line(line: *const u8) {
        // SAFETY: a prefetch is only a hint, and no address makes it fault.
        unsafe { asm!("prefetchw [{}]", in(reg) line, options(nostack, preserves_flags, readonly)) }
    }

    /// Starts to fetch a cache line that will be read.
    #[inline]
    pub fn fetch_line(line: *const u8) {
        // SAFETY: as above.
        unsafe {
            asm!("prefetcht0 [{}]", in(reg) line, options(nostack, preserves_flags, readonly))
        }
    }

    /// Lets no later instruction start before the earlier ones have ended.
    #[inline]
    pub fn serialise() {
        // SAFETY: every x86-64 has the instruction.
        unsafe { _mm_lfence() }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod machine {
    pub use super::copy as copy_past_cache;

    pub fn claim_line(_line: *const u8) {}

    pub fn fetch_line(_line: *const u8) {}

    pub fn serialise() {}
}

pub use machine::{claim_line, copy_past_cache, fetch_line};

/// The result of a load, and how long it took beyond reading the clock.
pub fn timed<T>(load: impl FnOnce() -> T) -> (T, Duration) {
    let now = || {
        machine::serialise();
        let now = Instant::now();
        machine::serialise();
        now
    };
    let (before, value, after, later) = (now(), load(), now(), now());
    (value, (after - before).saturating_sub(later - after))
}
