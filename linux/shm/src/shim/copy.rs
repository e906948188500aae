//! Copying payloads into and out of the shared memory as fast as the caches allow.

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

/// Copies into lines that another core has last used.
///
/// # Safety
/// As for [`copy`].
#[inline]
pub unsafe fn give(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        match bytes {
            ..=VECTOR_PIECE => to.copy_from_nonoverlapping(from, bytes),
            _ => machine::give_long(from, to, bytes),
        }
    }
}

/// Copies a payload out of a queue, and may spoil it there.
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
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    use std::sync::LazyLock;

    const LINE: usize = 64;
    /// How far ahead a copy fetches from memory, and from another core.
    const AHEAD_IN_MEMORY: usize = 16 * LINE;
    const AHEAD_IN_CORE: usize = 32 * LINE;
    /// Up to this size, a payload is no sooner out of a queue for being fetched ahead.
    const FETCHED_BEYOND: usize = 8 * 1024;

    #[derive(PartialEq, Eq)]
    enum Processor {
        Zen,
        /// Any other with AVX2. Its copies were chosen on Xeons.
        Intel,
        Old,
    }

    static PROCESSOR: LazyLock<Processor> = LazyLock::new(|| match &__cpuid(0).ebx.to_le_bytes() {
        _ if !is_x86_feature_detected!("avx2") => Processor::Old,
        b"Auth" => Processor::Zen,
        _ => Processor::Intel,
    });

    /// A Zen hands over a line that another core has modified three to five times as fast as it
    /// takes one from a core that has only read it. So a receiver writes to each line of a queue
    /// that it has read, for the sake of the sender's next pass.
    #[inline]
    pub fn spoiling_pays() -> bool {
        *PROCESSOR == Processor::Zen
    }

    pub unsafe fn copy_long(from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller of `copy` promises, and a Zen has the instructions.
        unsafe {
            match *PROCESSOR {
                Processor::Zen => copy_lines(from, to, bytes, |_| ()),
                _ => to.copy_from_nonoverlapping(from, bytes),
            }
        }
    }

    pub unsafe fn give_long(from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller of `give` promises, and the others have the instructions.
        unsafe {
            match *PROCESSOR {
                Processor::Old => to.copy_from_nonoverlapping(from, bytes),
                _ => copy_lines(from, to, bytes, |_| ()),
            }
        }
    }

    pub unsafe fn take_long(from: *mut u8, to: *mut u8, bytes: usize) {
        // SAFETY: as the caller of `take` promises, and a Zen has the instructions.
        unsafe {
            match bytes {
                _ if spoiling_pays() => {
                    copy_lines(from, to, bytes, |done| from.add(done).write_volatile(0))
                }
                ..=FETCHED_BEYOND => copy_long(from, to, bytes),
                _ => peek(from, to, bytes),
            }
        }
    }

    /// Copies out of lines that another core has just written.
    ///
    /// # Safety
    /// As for [`super::copy`].
    pub unsafe fn peek(from: *const u8, to: *mut u8, bytes: usize) {
        let fetch = |at: usize| {
            if at < bytes {
                // SAFETY: a prefetch is only a hint, and every x86-64 has it.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(at).cast()) }
            }
        };
        // SAFETY: as the caller promises, and that processor has the instructions.
        unsafe {
            if *PROCESSOR != Processor::Intel {
                return super::copy(from, to, bytes);
            }
            (0..AHEAD_IN_CORE).step_by(LINE).for_each(fetch);
            copy_lines(from, to, bytes, |done| fetch(done + AHEAD_IN_CORE));
        }
    }

    /// Calls `after` with the offset of each whole line that it has copied.
    #[target_feature(enable = "avx2")]
    unsafe fn copy_lines(from: *const u8, to: *mut u8, bytes: usize, after: impl Fn(usize)) {
        let whole = bytes / LINE * LINE;
        // SAFETY: as the callers promise; the lines lie within the whole.
        unsafe {
            for done in (0..whole).step_by(LINE) {
                let line = from.add(done).cast::<[__m256i; 2]>().read_unaligned();
                to.add(done).cast::<[__m256i; 2]>().write_unaligned(line);
                after(done);
                // Or the optimiser would make the loop a `memcpy` again.
                asm!("", options(nostack, preserves_flags));
            }
            to.add(whole)
                .copy_from_nonoverlapping(from.add(whole), bytes - whole);
        }
    }

    /// Copies what will have left the caches before it is read. On a Zen the stores go straight
    /// to memory, which on a Xeon is slower.
    ///
    /// # Safety
    /// As for [`super::copy`].
    pub unsafe fn copy_for_later(from: *const u8, to: *mut u8, bytes: usize) {
        let head = to.align_offset(LINE).min(bytes);
        let end = bytes - (bytes - head) % LINE;
        // SAFETY: as the caller promises. The fence comes before any other use of the bytes.
        unsafe {
            if *PROCESSOR != Processor::Zen {
                return to.copy_from_nonoverlapping(from, bytes);
            }
            to.copy_from_nonoverlapping(from, head);
            for done in (head..end).step_by(LINE) {
                fetch_line(from.wrapping_add(done + AHEAD_IN_MEMORY));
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
    pub use {copy_long as copy_for_later, copy_long as peek};
    pub use {copy_long as give_long, copy_long as take_long};

    pub fn spoiling_pays() -> bool {
        false
    }

    pub fn claim_line(_line: *const u8) {}

    pub fn fetch_line(_line: *const u8) {}
}

pub use machine::{claim_line, copy_for_later, fetch_line, peek, spoiling_pays};
