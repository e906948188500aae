//! Computing with quadwords on the host.
//!
//! [`Portable`] defines the operations; a test holds every other host to it, bit for bit.

use super::quad::Quad;
use super::simd::{Lanewise, Simd, Slide, Width};
use super::single;
use super::status::FloatStatus;

/// A way to compute with quadwords.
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

    /// `value` moved by a count of bytes.
    #[inline(always)]
    fn slide_bytes(self, way: Slide, value: &Quad, bytes: u32) -> Quad {
        Quad::from_bits(match way {
            Slide::Rotate => value.bits().rotate_left(bytes % 16 * 8),
            Slide::Left => value.bits().unbounded_shl(bytes % 32 * 8),
            Slide::Right => value.bits().unbounded_shr(bytes % 32 * 8),
        })
    }

    /// `op` on each pair of lanes. An x86-64 without AVX2 is too rare to be worth the time that
    /// compiling a copy of this into every instruction takes.
    #[cfg_attr(target_arch = "x86_64", inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline(always))]
    fn each_lane(self, op: Lanewise, x: Quad, y: Quad) -> Quad {
        use {Lanewise::*, Width::*};
        match op {
            And => x.zip(&y, |x: u32, y| x & y),
            Clear => x.zip(&y, |x: u32, y| !x & y),
            Or => x.zip(&y, |x: u32, y| x | y),
            Xor => x.zip(&y, |x: u32, y| x ^ y),
            Add(Byte) => x.zip(&y, u8::wrapping_add),
            Add(Half) => x.zip(&y, u16::wrapping_add),
            Add(Word) => x.zip(&y, u32::wrapping_add),
            Subtract(Byte) => x.zip(&y, u8::wrapping_sub),
            Subtract(Half) => x.zip(&y, u16::wrapping_sub),
            Subtract(Word) => x.zip(&y, u32::wrapping_sub),
            Multiply => x.zip(&y, u32::wrapping_mul),
            ShiftLeft => x.zip(&y, u32::unbounded_shl),
            ShiftRight => x.zip(&y, u32::unbounded_shr),
            ShiftRightSigned => x.zip(&y, |x: i32, count| x >> (count as u32).min(31)),
            Equal(Byte) => x.compare(&y, |x: u8, y| x == y),
            Equal(Half) => x.compare(&y, |x: u16, y| x == y),
            Equal(Word) => x.compare(&y, |x: u32, y| x == y),
            GreaterSigned(Byte) => x.compare(&y, |x: i8, y| x > y),
            GreaterSigned(Half) => x.compare(&y, |x: i16, y| x > y),
            GreaterSigned(Word) => x.compare(&y, |x: i32, y| x > y),
        }
    }

    /// `shufb`
    #[inline]
    fn shuffle_bytes(self, a: &Quad, b: &Quad, control: &Quad) -> Quad {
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

impl<H: Host> Simd for H {
    type Value = Quad;

    #[inline(always)]
    fn constant(self, value: Quad) -> Quad {
        value
    }

    #[inline(always)]
    fn lanewise(self, op: Lanewise, x: Quad, y: Quad) -> Quad {
        self.each_lane(op, x, y)
    }

    #[inline(always)]
    fn slide(self, way: Slide, x: Quad, count: Quad) -> Quad {
        self.slide_bytes(way, &x, count.preferred())
    }

    #[inline(always)]
    fn look_up(self, table: &[Quad; 16], index: Quad) -> Quad {
        table[index.preferred() as usize % 16]
    }

    #[inline(always)]
    fn broadcast(self, x: Quad) -> Quad {
        Quad::splat(x.preferred())
    }

    #[inline(always)]
    fn shuffle(self, a: Quad, b: Quad, control: Quad) -> Quad {
        self.shuffle_bytes(&a, &b, &control)
    }
}

/// Any host.
#[derive(Clone, Copy)]
pub struct Portable;

impl Host for Portable {}

/// The whole body of a function: `$body`, with the best host that this processor is as `$host`.
macro_rules! with_best {
    (|$host:ident| $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if let Some($host) = $crate::spu::host::x86::Avx2::detect() {
            return $host.enable(
                #[inline(always)]
                || $body,
            );
        }
        let $host = $crate::spu::host::Portable;
        $body
    }};
}
pub(super) use with_best;

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
pub mod x86;
