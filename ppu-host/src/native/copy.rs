//! Copying bodies into and out of the queues at the speed of the caches.

/// Below this, the C library copies with vectors and not with `rep movsb`.
const VECTOR_PIECE: usize = 1024;

/// `memcpy`, but for one trap. On AMD's Zen, `rep movsb` is thirty times slower if the destination
/// is a few bytes past the source within a page, as a `malloc`ed buffer is past an aligned ring.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline]
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    let lead = to.addr().wrapping_sub(from.addr()) % 4096;
    // SAFETY: as the caller promises; the pieces lie within the whole.
    unsafe {
        if bytes <= VECTOR_PIECE || !(1..64).contains(&lead) {
            return to.copy_from_nonoverlapping(from, bytes);
        }
        for done in (0..bytes).step_by(VECTOR_PIECE) {
            to.add(done)
                .copy_from_nonoverlapping(from.add(done), VECTOR_PIECE.min(bytes - done));
        }
    }
}

/// Starts to take these cache lines from other cores, so that a later write need not wait for them.
#[inline]
pub fn claim_lines(start: *const u8, bytes: usize) {
    for line in (0..bytes)
        .step_by(64)
        .map(|offset| start.wrapping_add(offset))
    {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is only a hint, and no address makes it fault.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) line, options(nostack, preserves_flags, readonly));
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = line;
    }
}
