//! The few operations that are worth doing with the host's own vector instructions.
//!
//! [`Portable`] defines them; a test holds every other host to it, bit for bit.

use super::quad::Quad;
use super::single;
use super::status::FloatStatus;

/// A way to carry out shuffles and single-precision arithmetic.
pub trait Host: Copy {
    /// A quadword from the bytes of the local store.
    #[inline(always)]
    fn load(self, bytes: &[u8; 16]) -> Quad {
        Quad::from_bytes(*bytes)
    }

    /// A quadword as bytes of the local store.
    #[inline(always)]
    fn store(self, value: &Quad) -> [u8; 16] {
        value.to_bytes()
    }

    /// `value` rotated left by `bytes` modulo 16.
    #[inline(always)]
    fn rotate_bytes(self, value: &Quad, bytes: u32) -> Quad {
        Quad::from_bits(value.bits().rotate_left(bytes % 16 * 8))
    }

    /// Each word shifted left by its count, however large.
    #[inline(always)]
    fn shift_left(self, value: &Quad, counts: &Quad) -> Quad {
        value.zip(counts, u32::unbounded_shl)
    }

    /// The same to the right.
    #[inline(always)]
    fn shift_right(self, value: &Quad, counts: &Quad) -> Quad {
        value.zip(counts, u32::unbounded_shr)
    }

    /// `shufb`
    #[inline(always)]
    fn shuffle(self, a: &Quad, b: &Quad, control: &Quad) -> Quad {
        control.map(|selector: u8| match selector {
            0x80..0xc0 => 0x00,
            0xc0..0xe0 => 0xff,
            0xe0.. => 0x80,
            _ if selector & 16 == 0 => a.lane(usize::from(selector & 15)),
            _ => b.lane(usize::from(selector & 15)),
        })
    }

    /// `a * b + c` in the SPU's single precision.
    #[inline(always)]
    fn multiply_add(self, a: &Quad, b: &Quad, c: &Quad, status: &mut FloatStatus) -> Quad {
        single::multiply_add(*a, *b, *c, status)
    }
}

/// Any host.
#[derive(Clone, Copy)]
pub struct Portable;

impl Host for Portable {}

#[cfg(target_arch = "x86_64")]
pub use x86::Avx2;

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;
