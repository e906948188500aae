//! Copying many pieces of one size, by a loop that suits the size.

use core::mem::MaybeUninit;

use crate::fabric::Quad;
use crate::types::Rows;

/// Which way bytes go between a program's items and their packed form.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Pack,
    Unpack,
}

impl Direction {
    /// The source and then the destination.
    #[inline(always)]
    pub fn order<T>(self, own: T, packed: T) -> (T, T) {
        match self {
            Self::Pack => (own, packed),
            Self::Unpack => (packed, own),
        }
    }

    /// Copies as many rows as `own` has, and of their size.
    ///
    /// # Safety
    /// Those of the source are readable, those of the destination writable, and they do not overlap.
    #[inline(never)]
    pub unsafe fn copy_rows(self, own: Rows, packed: Rows) {
        let (from, to) = self.order(own, packed);
        let pairs = (0..own.count).map(move |row| (from.row(row), to.row(row)));
        // An SPU loads and stores only what is aligned, and a call of its `memcpy` takes as long as
        // eight of each.
        let places = from.address.addr() | to.address.addr() | (from.stride | to.stride) as usize;
        let goes_by = |unit| (places | own.bytes).is_multiple_of(unit) && own.bytes <= 8 * unit;
        // SAFETY: as the caller promises.
        unsafe {
            match () {
                _ if cfg!(not(spu)) => copy_pieces(own.bytes, pairs),
                _ if goes_by(16) => copy_aligned::<Quad>(own, from, to),
                _ if goes_by(8) => copy_aligned::<u64>(own, from, to),
                _ if goes_by(4) => copy_aligned::<u32>(own, from, to),
                _ => pairs.for_each(|(from, to)| to.copy_from_nonoverlapping(from, own.bytes)),
            }
        }
    }
}

impl Rows {
    /// As many rows without gaps.
    pub fn packed_at(self, address: *mut u8) -> Self {
        let stride = self.bytes as isize;
        Self {
            address,
            stride,
            ..self
        }
    }

    /// Copies them to `to`, one after the other.
    ///
    /// # Safety
    /// They are readable, and `to` is writable for their bytes and apart from them.
    pub unsafe fn pack(self, to: *mut u8) {
        // SAFETY: as the caller promises.
        unsafe { Direction::Pack.copy_rows(self, self.packed_at(to)) }
    }

    /// The other way.
    ///
    /// # Safety
    /// They are writable, and `from` is readable for their bytes and apart from them.
    pub unsafe fn unpack(self, from: *const u8) {
        // SAFETY: as the caller promises.
        unsafe { Direction::Unpack.copy_rows(self, self.packed_at(from.cast_mut())) }
    }
}

/// A piece's source and destination.
type Pair = (*mut u8, *mut u8);

/// # Safety
/// As for [`Direction::copy_rows`], and each row is whole `T`s, which are aligned.
#[inline(always)]
unsafe fn copy_aligned<T>(own: Rows, from: Rows, to: Rows) {
    for column in 0..own.bytes / size_of::<T>() {
        let first = |rows: Rows| rows.address.cast::<MaybeUninit<T>>().wrapping_add(column);
        let (mut source, mut place) = (first(from), first(to));
        for _ in 0..own.count {
            // SAFETY: as the caller promises.
            unsafe { place.write(source.read()) };
            source = source.wrapping_byte_offset(from.stride);
            place = place.wrapping_byte_offset(to.stride);
        }
    }
}

/// A piece whose size is no power of two is copied as two that overlap.
///
/// # Safety
/// Each source is readable and each destination writable for `bytes`, and none overlap.
#[inline(always)]
pub(super) unsafe fn copy_pieces(bytes: usize, pairs: impl Iterator<Item = Pair>) {
    macro_rules! at {
        ($size:literal: $($offset:expr),*) => {
            pairs.for_each(|pair| { $(copy_at::<$size>(pair, $offset);)* })
        };
    }
    // SAFETY: as the caller promises, and each arm stays within its sizes.
    unsafe {
        match bytes {
            0 => {}
            1 => at!(1: 0),
            2..4 => at!(2: 0, bytes - 2),
            4 => at!(4: 0),
            5..8 => at!(4: 0, bytes - 4),
            8 => at!(8: 0),
            9..16 => at!(8: 0, bytes - 8),
            16 => at!(16: 0),
            17..=32 => at!(16: 0, bytes - 16),
            33..=64 => at!(32: 0, bytes - 32),
            65..=256 => pairs.for_each(|pair| {
                (0..3).for_each(|line| {
                    if 64 * line + 64 < bytes {
                        copy_at::<64>(pair, 64 * line)
                    }
                });
                copy_at::<64>(pair, bytes - 64);
            }),
            _ => pairs.for_each(|(from, to)| to.copy_from_nonoverlapping(from, bytes)),
        }
    }
}

#[inline(always)]
unsafe fn copy_at<const BYTES: usize>((from, to): Pair, offset: usize) {
    // SAFETY: the caller vouches for the bytes.
    unsafe {
        to.add(offset)
            .copy_from_nonoverlapping(from.add(offset), BYTES)
    }
}
