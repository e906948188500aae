//! `qsort` and `bsearch`.
//!
//! The sort is a quicksort whose pivots come from a fixed pseudo-random sequence, so no ordinary
//! input makes it quadratic. It recurses only into the smaller part, and allocates nothing.

use core::ffi::c_int;
use core::ptr::null;

type Comparison = unsafe extern "C" fn(*const u8, *const u8) -> c_int;

/// Runs shorter than this are sorted by insertion.
const SHORT_RUN: usize = 6;

struct Sorter {
    /// Bytes in an element.
    size: usize,
    compare: Comparison,
    random: u32,
}

impl Sorter {
    #[inline(never)]
    unsafe fn swap(&self, a: *mut u8, b: *mut u8) {
        unsafe fn swap_as<T>(a: *mut u8, b: *mut u8, bytes: usize) {
            for offset in (0..bytes).step_by(size_of::<T>()) {
                core::ptr::swap(a.add(offset).cast::<T>(), b.add(offset).cast());
            }
        }
        if (a.addr() | self.size).is_multiple_of(size_of::<u32>()) {
            swap_as::<u32>(a, b, self.size);
        } else {
            swap_as::<u8>(a, b, self.size);
        }
    }

    /// Moves a pivot to its final place, with nothing greater before it and nothing less after.
    /// Both scans stop at equal elements, which splits a run of them evenly.
    unsafe fn partition(&mut self, first: *mut u8, count: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        let chosen = ((u64::from(self.random) * count as u64) >> 32) as usize;
        self.swap(first, first.add(chosen * self.size));
        let (mut low, mut high) = (first.add(self.size), first.add((count - 1) * self.size));
        let mut place = count - 1;
        loop {
            while low <= high && (self.compare)(low, first) < 0 {
                low = low.add(self.size);
            }
            while low <= high && (self.compare)(high, first) > 0 {
                (high, place) = (high.sub(self.size), place - 1);
            }
            if low >= high {
                self.swap(first, high);
                return place;
            }
            self.swap(low, high);
            (low, high, place) = (low.add(self.size), high.sub(self.size), place - 1);
        }
    }

    unsafe fn sort(&mut self, mut first: *mut u8, mut count: usize) {
        while count >= SHORT_RUN {
            let before = self.partition(first, count);
            let (rest, after) = (first.add((before + 1) * self.size), count - before - 1);
            if before < after {
                self.sort(first, before);
                (first, count) = (rest, after);
            } else {
                self.sort(rest, after);
                count = before;
            }
        }
        for index in 1..count {
            let mut element = first.add(index * self.size);
            while element > first && (self.compare)(element.sub(self.size), element) > 0 {
                self.swap(element.sub(self.size), element);
                element = element.sub(self.size);
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn qsort(first: *mut u8, count: usize, size: usize, compare: Comparison) {
    if size != 0 {
        Sorter {
            size,
            compare,
            random: 0,
        }
        .sort(first, count);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bsearch(
    key: *const u8,
    mut first: *const u8,
    mut count: usize,
    size: usize,
    compare: Comparison,
) -> *const u8 {
    while count != 0 {
        let middle = first.add(count / 2 * size);
        match compare(key, middle) {
            0 => return middle,
            ..0 => count /= 2,
            _ => (first, count) = (middle.add(size), (count - 1) / 2),
        }
    }
    null()
}
