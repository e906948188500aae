//! Telling valgrind's Memcheck what other processes write, which it cannot see.
//!
//! A *client request* is a sequence of instructions that does nothing on a processor, and that
//! valgrind recognises. The sequences and numbers are its fixed interface, given in `valgrind.h`
//! and `memcheck.h`.

const RUNNING_ON_VALGRIND: usize = 0x1001;
const MAKE_MEM_DEFINED_IF_ADDRESSABLE: usize = 0x4d43_000b;

pub fn is_running() -> bool {
    request([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0
}

/// Says that these bytes count as initialised, whatever this process has last written there.
#[inline]
pub fn mark_defined(start: *const u8, bytes: usize) {
    request([
        MAKE_MEM_DEFINED_IF_ADDRESSABLE,
        start.addr(),
        bytes,
        0,
        0,
        0,
    ]);
}

/// Returns zero unless valgrind answers.
#[inline]
#[allow(unused, reason = "some processors have no sequence here")]
fn request(words: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: in each sequence the rotations add up to whole turns, and the last instruction moves a
    // register to itself. Valgrind reads the words, and writes only the answer's register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") &words, inout("rdx") answer, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "ror x12, x12, 3; ror x12, x12, 13; ror x12, x12, 51; ror x12, x12, 61",
            "orr x10, x10, x10",
            in("x4") &words, inout("x3") answer, options(nostack),
        );
        #[cfg(target_arch = "powerpc64")]
        std::arch::asm!(
            "rotldi 0, 0, 3; rotldi 0, 0, 13; rotldi 0, 0, 61; rotldi 0, 0, 51; or 1, 1, 1",
            in("r4") &words, inout("r3") answer, options(nostack),
        );
    }
    answer
}
