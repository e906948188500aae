//! The pieces from which the integer and shuffle instructions are made.

use super::quad::Quad;

#[inline(always)]
pub fn sum(register: &Quad, offset: u32) -> u32 {
    register.preferred().wrapping_add(offset)
}

#[inline(always)]
pub fn bytes(imm: i32) -> Quad {
    Quad::splat(imm as u8)
}

#[inline(always)]
pub fn halves(imm: i32) -> Quad {
    Quad::splat(imm as u16)
}

/// The `shufb` control that puts a scalar of `size` bytes into a quadword at `address`.
#[inline(always)]
pub fn insertion_control(address: u32, size: usize) -> Quad {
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
    CONTROLS[size.ilog2() as usize][address as usize % 16]
}

#[inline(always)]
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

#[inline(always)]
pub fn carry(x: u32, y: u32, carry: u32) -> u32 {
    ((u64::from(x) + u64::from(y) + u64::from(carry & 1)) >> 32) as u32
}

#[inline(always)]
pub fn multiply_signed(x: i32, y: i32) -> i32 {
    i32::from(x as i16) * i32::from(y as i16)
}

#[inline(always)]
pub fn multiply_unsigned(x: u32, y: u32) -> u32 {
    (x & 0xffff) * (y & 0xffff)
}

#[inline(always)]
pub fn sum_of_bytes(word: u32) -> u32 {
    word.to_ne_bytes().into_iter().map(u32::from).sum()
}

#[inline(always)]
pub fn negated(count: u32, modulus: u32) -> u32 {
    count.wrapping_neg() % modulus
}

#[inline(always)]
pub fn shift_left(x: &Quad, bits: u32) -> Quad {
    Quad::from_bits(x.bits().unbounded_shl(bits))
}

#[inline(always)]
pub fn shift_right(x: &Quad, bits: u32) -> Quad {
    Quad::from_bits(x.bits().unbounded_shr(bits))
}
