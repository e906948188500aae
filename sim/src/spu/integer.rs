//! The pieces from which the integer and shuffle instructions are made.

use super::quad::Quad;
use super::simd::Width::Word;
use super::simd::{Simd, Slide, Vector};

#[inline(always)]
pub fn bytes(imm: u32) -> Quad {
    Quad::splat(imm as u8)
}

#[inline(always)]
pub fn halves(imm: u32) -> Quad {
    Quad::splat(imm as u16)
}

/// The `shufb` control that puts a scalar of `size` bytes into a quadword at `address`.
#[inline(always)]
pub fn insertion_control<S: Simd>(address: Vector<S>, size: usize) -> Vector<S> {
    /// By the size's logarithm, then by offset.
    static CONTROLS: [[Quad; 16]; 4] = {
        let mut controls = [[Quad::ZERO; 16]; 4];
        let mut entry = 0;
        while entry < 64 {
            let (size, offset) = (1 << (entry / 16), entry % 16);
            let (field, shift) = (
                (1 << (8 * size)) - 1,
                8 * (16 - size - offset / size * size),
            );
            let scalar = [0x03, 0x0203, 0x0001_0203, 0x0001_0203_0405_0607][entry / 16];
            let others = 0x1011_1213_1415_1617_1819_1a1b_1c1d_1e1f & !(field << shift);
            controls[entry / 16][offset] = Quad::from_bits(others | scalar << shift);
            entry += 1;
        }
        controls
    };
    address.select_from(&CONTROLS[size.ilog2() as usize])
}

/// A word of ones or zeros for each of the lowest four bits of the preferred slot.
#[inline(always)]
pub fn word_mask<S: Simd>(bits: Vector<S>) -> Vector<S> {
    let places = Quad::from_fn(|word| 8u32 >> word);
    (bits.broadcast() & places).equal(Word, places)
}

#[inline]
pub fn byte_mask(bits: u32) -> Quad {
    let spread =
        Quad::from_fn(|half| (u64::from((bits >> (8 - 8 * half)) as u8)) * 0x0101_0101_0101_0101);
    spread.compare(&Quad::splat(0x8040_2010_0804_0201u64), |byte: u8, bit| {
        byte & bit != 0
    })
}

/// The lowest bits of `count` lanes, side by side in the preferred slot.
#[inline(always)]
pub fn gather(count: usize, lane: impl Fn(usize) -> u32) -> Quad {
    Quad::scalar((0..count).fold(0, |bits, i| bits << 1 | lane(i) & 1))
}

/// The lowest bits of the four words, side by side in the preferred slot.
#[inline(always)]
pub fn gather_words<S: Simd>(x: Vector<S>) -> Vector<S> {
    or_across((x & 1).shift_left(Quad::from_fn(|word| 3 - word as u32)))
}

/// The four words or-ed together in the preferred slot, and zeros beside it.
#[inline(always)]
pub fn or_across<S: Simd>(x: Vector<S>) -> Vector<S> {
    let pairs = x | x.slide(Slide::Left, 8);
    (pairs | pairs.slide(Slide::Left, 4)) & Quad::scalar(u32::MAX)
}

/// The carry out of `x` plus `y` plus the lowest bit of `carry`.
#[inline(always)]
pub fn carry<S: Simd>(x: Vector<S>, y: Vector<S>, carry: Vector<S>) -> Vector<S> {
    let sum = x.plus(Word, y).plus(Word, carry & 1);
    (x & y | (x | y).without(sum)).shift_right(31)
}

#[inline(always)]
pub fn low_half_signed<S: Simd>(x: Vector<S>) -> Vector<S> {
    x.shift_left(16).shift_right_signed(16)
}

/// The right word of each doubleword, with its sign extended over the left.
#[inline(always)]
pub fn extend_words<S: Simd>(x: Vector<S>) -> Vector<S> {
    let low = x & Quad::splat(u64::from(u32::MAX));
    low | low.shift_right_signed(31).slide(Slide::Left, 4)
}

#[inline(always)]
pub fn sum_of_bytes(word: u32) -> u32 {
    word.to_ne_bytes().into_iter().map(u32::from).sum()
}

#[inline(always)]
pub fn negated(count: u32, modulus: u32) -> u32 {
    count.wrapping_neg() % modulus
}

/// Each word rotated left by its count, which is below 32.
#[inline(always)]
pub fn rotate_words<S: Simd>(x: Vector<S>, counts: Vector<S>) -> Vector<S> {
    x.shift_left(counts) | x.shift_right(counts.subtracted_from(Word, 32))
}

/// The whole of `x` moved by a count of bits that is below 32, and is in every word of `count`.
#[inline(always)]
pub fn slide_bits<S: Simd>(x: Vector<S>, way: Slide, count: Vector<S>) -> Vector<S> {
    let (neighbours, rest) = (x.slide(way, 4), count.subtracted_from(Word, 32));
    match way {
        Slide::Left | Slide::Rotate => x.shift_left(count) | neighbours.shift_right(rest),
        Slide::Right => x.shift_right(count) | neighbours.shift_left(rest),
    }
}
