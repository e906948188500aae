//! Quadwords, and the instructions that compute with them.
//!
//! Byte 0 is the leftmost and has the lowest address. The functions bear the names of the
//! instructions, and the SPU's instruction set manual defines them.

use core::mem::transmute;
use core::ops::{BitAnd, BitOr, BitXor};

/// The contents of a register, or of 16 aligned bytes of the local store.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(simd))]
#[cfg_attr(not(spu), repr(C, align(16)))]
pub struct Quad([u32; 4]);

impl Quad {
    pub const ZERO: Self = Self::splat(0);
    pub const ONES: Self = Self::splat(u32::MAX);
    /// The pattern with which [`shufb`] copies its first operand: bytes 0 to 15.
    pub const IDENTITY: Self = Self([0x0001_0203, 0x0405_0607, 0x0809_0a0b, 0x0c0d_0e0f]);

    #[inline(always)]
    pub const fn from_words(words: [u32; 4]) -> Self {
        Self(words)
    }

    #[inline(always)]
    pub const fn splat(word: u32) -> Self {
        // A repeat expression would stay a loop in a build for size.
        Self([word, word, word, word])
    }

    /// A byte in all 16 places.
    #[inline(always)]
    pub fn splat_byte(byte: u8) -> Self {
        let word = Self::preferred(byte.into());
        shufb(word, word, Self::splat(0x0303_0303))
    }

    /// A quadword whose word 0 is `word`, and whose others are unspecified.
    #[inline(always)]
    pub fn preferred(word: u32) -> Self {
        promote(word, 0)
    }

    /// A quadword whose left half is `doubleword`, and whose right half is unspecified.
    #[inline(always)]
    pub fn preferred_doubleword(doubleword: u64) -> Self {
        promote_doubleword(doubleword, 0)
    }

    #[inline(always)]
    pub const fn words(self) -> [u32; 4] {
        // SAFETY: the type holds just these words, but the field of a vector cannot be named.
        unsafe { transmute(self) }
    }

    /// Word 0, the preferred slot.
    #[inline(always)]
    pub const fn word(self) -> u32 {
        self.words()[0]
    }

    /// The left half.
    #[inline(always)]
    pub const fn doubleword(self) -> u64 {
        // SAFETY: any 16 bytes are two integers.
        unsafe { transmute::<Self, [u64; 2]>(self)[0] }
    }

    /// Reads, with one `lqd`, the quadword that holds the byte at `address`.
    ///
    /// # Safety
    ///
    /// Every address is readable, but only bytes that belong to a live value mean anything.
    #[inline(always)]
    pub unsafe fn load<T>(address: *const T) -> Self {
        // SAFETY: a local store has no protection, and the instruction ignores the low bits.
        unsafe { __spu_lqd(0, address.cast()) }
    }

    /// Writes, with one `stqd`, the quadword that holds the byte at `address`.
    ///
    /// # Safety
    ///
    /// The caller must own all 16 bytes, or write back those of others unchanged while no DMA is
    /// writing them.
    #[inline(always)]
    pub unsafe fn store<T>(self, address: *mut T) {
        // SAFETY: the caller vouches for the bytes, and the instruction ignores the low bits.
        unsafe { __spu_stqd(self, 0, address.cast()) }
    }

    /// Whether any bit is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        orx(self) != 0
    }
}

#[allow(improper_ctypes, reason = "on the SPU a vector is a C type")]
unsafe extern "C" {
    fn __spu_lqd(offset: i32, address: *const u8) -> Quad;
    fn __spu_stqd(value: Quad, offset: i32, address: *mut u8);
}

/// Declares instructions that only compute. `name = symbol` is called as `name`.
macro_rules! instructions {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $symbol:literal
       ($($operand:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $name($($operand: $type),*) -> $result {
            #[allow(improper_ctypes, reason = "on the SPU a vector is a C type")]
            unsafe extern "C" {
                #[link_name = concat!("__spu_", $symbol)]
                #[cfg_attr(spu, unsafe(ffi_const))]
                safe fn instruction($($operand: $type),*) -> $result;
            }
            instruction($($operand),*)
        }
    )*};
}
pub(crate) use instructions;

instructions! {
    promote = "ori__word"(word: u32, zero: u32) -> Quad;
    promote_doubleword = "ori__doubleword"(doubleword: u64, zero: u32) -> Quad;
    and = "and"(a: Quad, b: Quad) -> Quad;
    or = "or"(a: Quad, b: Quad) -> Quad;
    xor = "xor"(a: Quad, b: Quad) -> Quad;

    /// The bits of `a` that are not in `b`.
    pub andc = "andc"(a: Quad, b: Quad) -> Quad;
    /// The OR of the four words.
    pub orx = "orx"(a: Quad) -> u32;
    /// Adds words.
    pub a = "a"(a: Quad, b: Quad) -> Quad;
    /// `b - a`, in each word.
    pub sf = "sf"(a: Quad, b: Quad) -> Quad;
    /// The bits of `b` where `mask` is set, and of `a` elsewhere.
    pub selb = "selb"(a: Quad, b: Quad, mask: Quad) -> Quad;
    /// Each byte of `pattern` chooses one of the 32 bytes of `a` and `b`; `0x80` gives zero.
    pub shufb = "shufb"(a: Quad, b: Quad, pattern: Quad) -> Quad;
    /// Rotates left by `bytes & 15`.
    pub rotqby = "rotqby"(a: Quad, bytes: u32) -> Quad;
    /// Shifts left by `bytes & 31`.
    pub shlqby = "shlqby"(a: Quad, bytes: u32) -> Quad;
    /// Shifts right by `-negated_bytes & 31`.
    pub rotqmby = "rotqmby"(a: Quad, negated_bytes: u32) -> Quad;
    /// Widens each of the low 16 bits to a byte; the highest becomes byte 0.
    pub fsmb = "fsmb"(bits: u32) -> Quad;
    /// Gathers the low bit of each byte; byte 0's becomes bit 15.
    pub gbb = "gbb"(a: Quad) -> u32;
    /// Gathers the low bit of each word; word 0's becomes bit 3.
    pub gb = "gb"(a: Quad) -> u32;
    /// Ones in each word that is equal.
    pub ceq = "ceq"(a: Quad, b: Quad) -> Quad;
    /// Ones in each byte that is equal.
    pub ceqb = "ceqb"(a: Quad, b: Quad) -> Quad;
    /// Ones in each word of `a` that is greater: signed, unsigned, and as a float.
    pub cgt = "cgt"(a: Quad, b: Quad) -> Quad;
    pub clgt = "clgt"(a: Quad, b: Quad) -> Quad;
    pub fcgt = "fcgt"(a: Quad, b: Quad) -> Quad;
    /// The same for unsigned halfwords and bytes.
    pub clgth = "clgth"(a: Quad, b: Quad) -> Quad;
    pub clgtb = "clgtb"(a: Quad, b: Quad) -> Quad;
    /// The carry out of each word's sum.
    pub cg = "cg"(a: Quad, b: Quad) -> Quad;
    /// Shifts each word right: logically by a count in each word or by a constant, and arithmetically.
    pub rotm = "rotm"(a: Quad, negated_bits: Quad) -> Quad;
    pub rotmi = "rotmi"(a: Quad, negated_bits: i32) -> Quad;
    pub rotmai = "rotmai"(a: Quad, negated_bits: i32) -> Quad;
    /// In each word, the product of the low halves, and of the high ones.
    pub mpyu = "mpyu"(a: Quad, b: Quad) -> Quad;
    pub mpyhhu = "mpyhhu"(a: Quad, b: Quad) -> Quad;
    /// That of `a`'s high half and `b`'s low one, shifted to the high half.
    pub mpyh = "mpyh"(a: Quad, b: Quad) -> Quad;
    /// Sums and products of floats, and of doubles.
    pub fa = "fa"(a: Quad, b: Quad) -> Quad;
    pub fm = "fm"(a: Quad, b: Quad) -> Quad;
    pub dfa = "dfa__quad"(a: Quad, b: Quad) -> Quad;
    pub dfm = "dfm__quad"(a: Quad, b: Quad) -> Quad;
}

macro_rules! operators {
    ($($trait:ident $method:ident $instruction:ident;)*) => {$(
        impl $trait for Quad {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $instruction(self, other)
            }
        }
    )*};
}

operators! {
    BitAnd bitand and;
    BitOr bitor or;
    BitXor bitxor xor;
}
