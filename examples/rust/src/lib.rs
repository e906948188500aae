//! A Rust program for SPEs: each rank sieves a range of numbers, and rank 0 prints the total.
//!
//!     moc cc examples/rust/Cargo.toml -o primes && moc run -n 8 primes

#![no_std]

extern crate alloc;

use alloc::{format, vec};
use core::alloc::{GlobalAlloc, Layout};
use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;

const NUMBERS_PER_RANK: usize = 12_500;

// These handles are fixed by MPI's standard ABI.
const MPI_COMM_WORLD: usize = 0x101;
const MPI_INT: usize = 0x209;
const MPI_SUM: usize = 0x21;

unsafe extern "C" {
    fn MPI_Init(argc: *mut c_int, argv: *mut c_void) -> c_int;
    fn MPI_Comm_rank(comm: usize, rank: &mut c_int) -> c_int;
    fn MPI_Comm_size(comm: usize, size: &mut c_int) -> c_int;
    fn MPI_Allreduce(mine: &c_int, all: &mut c_int, count: c_int, datatype: usize, op: usize, comm: usize) -> c_int;
    fn MPI_Finalize() -> c_int;
    fn puts(text: *const c_char) -> c_int;
    fn aligned_alloc(align: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

/// Shares the C library's heap.
struct Malloc;

// SAFETY: `aligned_alloc` gives distinct blocks of the size and alignment asked for, or null.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { aligned_alloc(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        // SAFETY: the caller got `pointer` from `alloc`.
        unsafe { free(pointer) }
    }
}

#[global_allocator]
static HEAP: Malloc = Malloc;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

fn count_primes(start: usize, end: usize) -> usize {
    let mut is_prime = vec![true; end - start];
    for factor in 2..=end.isqrt() {
        let first = start.next_multiple_of(factor).max(factor * factor);
        (first..end).step_by(factor).for_each(|multiple| is_prime[multiple - start] = false);
    }
    (start.max(2)..end).filter(|number| is_prime[number - start]).count()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let (mut rank, mut size, mut total) = (0, 0, 0);
    // SAFETY: MPI is started first and ended last, each buffer holds one `int`, and the text ends
    // with a null byte.
    unsafe {
        MPI_Init(null_mut(), null_mut());
        MPI_Comm_rank(MPI_COMM_WORLD, &mut rank);
        MPI_Comm_size(MPI_COMM_WORLD, &mut size);
        let start = rank as usize * NUMBERS_PER_RANK;
        let count = count_primes(start, start + NUMBERS_PER_RANK) as c_int;
        MPI_Allreduce(&count, &mut total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if rank == 0 {
            let end = size as usize * NUMBERS_PER_RANK;
            puts(format!("{total} primes below {end}\0").as_ptr().cast());
        }
        MPI_Finalize()
    }
}
