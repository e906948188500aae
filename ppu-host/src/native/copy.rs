//! Copying bodies into and out of the shared memory as fast as the caches allow.

/// Up to this size, the C library copies with vectors and not with `rep movsb`.
const VECTOR_PIECE: usize = 1024;

/// `memcpy` without `rep movsb`. On AMD's Zen that is thirty times slower if the destination is a
/// few bytes past the source within a page, as a `malloc`ed buffer is past an aligned ring.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline]
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            ..=VECTOR_PIECE => to.copy_from_nonoverlapping(from, bytes),
            _ => machine::copy_long(from, to, bytes),
        }
    }
}

/// Copies a body out of a queue, and may spoil it there.
///
/// # Safety
/// As for [`copy`], and `from` is writable.
#[inline]
pub unsafe fn take(from: *mut u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            ..=VECTOR_PIECE => to.copy_from_nonoverlapping(from, bytes),
            _ => machine::take_long(from, to, bytes),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod machine {
    use std::arch::asm;
    use std::arch::x86_64::{__cpuid, __m128i, __m256i, _mm_sfence, _mm_stream_si128};
    use std::sync::LazyLock;

    const LINE: usize = 64;
    /// How far ahead a copy from memory fetches.
    const READ_AHEAD: usize = 16 * LINE;

    static IS_ZEN: LazyLock<bool> = LazyLock::new(|| {
        __cpuid(0).ebx.to_le_bytes() == *b"Auth" && is_x86_feature_detected!("avx2")
    });

    pub unsafe fn copy_long(from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller of `copy` promises, and a Zen has the instructions.
        unsafe {
            match *IS_ZEN {
                true => copy_lines::<false>(from.cast_mut(), to, bytes),
                false => to.copy_from_nonoverlapping(from, bytes),
            }
        }
    }

    /// A Zen hands over a line that another core has modified three to five times as fast as it
    /// takes one from a core that has only read it. So a receiver writes to each line of a queue
    /// that it has read, for the sake of the sender's next lap.
    #[inline]
    pub fn spoiling_pays() -> bool {
        *IS_ZEN
    }

    pub unsafe fn take_long(from: *mut u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller of `take` promises, and a Zen has the instructions.
        unsafe {
            match spoiling_pays() {
                true => copy_lines::<true>(from, to, bytes),
                false => to.copy_from_nonoverlapping(from, bytes),
            }
        }
    }

    #[target_feature(enable = "avx2")]
    unsafe fn copy_lines<const SPOILS: bool>(from: *mut u8, to: *mut u8, bytes: usize) {
        let whole = bytes / LINE * LINE;
        // SAFETY: as the callers promise; the lines lie within the whole.
        unsafe {
            for done in (0..whole).step_by(LINE) {
                let line = from.add(done).cast::<[__m256i; 2]>().read_unaligned();
                to.add(done).cast::<[__m256i; 2]>().write_unaligned(line);
                if SPOILS {
                    from.add(done).write_volatile(0);
                }
                // Or the optimiser would make the loop a `memcpy` again.
                asm!("", options(nostack, preserves_flags));
            }
            to.add(whole)
                .copy_from_nonoverlapping(from.add(whole), bytes - whole);
        }
    }

    /// Copies with stores that go straight to memory, and orders them before later stores.
    ///
    /// # Safety
    /// As for [`super::copy`].
    pub unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
        let head = to.align_offset(LINE).min(bytes);
        let end = bytes - (bytes - head) % LINE;
        // SAFETY: as the caller promises. The fence comes before any other use of the bytes.
        unsafe {
            to.copy_from_nonoverlapping(from, head);
            for done in (head..end).step_by(LINE) {
                fetch_line(from.wrapping_add(done + READ_AHEAD));
                let line = from.add(done).cast::<[__m128i; 4]>().read_unaligned();
                for (index, quad) in line.into_iter().enumerate() {
                    _mm_stream_si128(to.add(done).cast::<__m128i>().add(index), quad);
                }
            }
            _mm_sfence();
            to.add(end)
                .copy_from_nonoverlapping(from.add(end), bytes - end);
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
}

#[cfg(not(target_arch = "x86_64"))]
mod machine {
    pub use std::ptr::copy_nonoverlapping as copy_long;
    pub use {copy_long as take_long, copy_long as copy_past_cache};

    pub fn spoiling_pays() -> bool {
        false
    }

    pub fn claim_line(_line: *const u8) {}

    pub fn fetch_line(_line: *const u8) {}
}

pub use machine::{claim_line, copy_past_cache, fetch_line, spoiling_pays};
