//! The 128-bit value that a register holds, and its views as lanes.
//!
//! A quadword is kept as the host's own `u128`, so every lane is in the host's byte order and
//! lane-by-lane operations compile to the host's vector instructions.

use bytemuck::{Pod, Zeroable, must_cast};

/// A quadword.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad([u32; 4]);

/// An integer type that divides a quadword into lanes.
pub trait Lane: Pod {
    /// A quadword's worth of them, in the host's order.
    type Array: Pod + AsRef<[Self]> + AsMut<[Self]>;
    /// How many there are in a quadword.
    const COUNT: usize = 16 / size_of::<Self>();

    fn splat(self) -> Self::Array;
}

macro_rules! lanes {
    ($($lane:ty),*) => {
        $(impl Lane for $lane {
            type Array = [$lane; Self::COUNT];

            #[inline(always)]
            fn splat(self) -> Self::Array {
                [self; Self::COUNT]
            }
        })*
    };
}
lanes!(u8, i8, u16, i16, u32, i32, u64, i64);

/// Where the host keeps the lane that the SPU numbers `index`, counting from the left.
#[inline(always)]
const fn host_index<L: Lane>(index: usize) -> usize {
    if cfg!(target_endian = "little") {
        L::COUNT - 1 - index
    } else {
        index
    }
}

impl Quad {
    pub const ZERO: Quad = Quad([0; 4]);

    #[inline(always)]
    pub const fn from_bits(bits: u128) -> Quad {
        must_cast(bits)
    }

    #[inline(always)]
    pub fn bits(self) -> u128 {
        must_cast(self)
    }

    /// The quadword with these bytes, as the local store orders them.
    #[inline(always)]
    pub fn from_bytes(bytes: [u8; 16]) -> Quad {
        Quad::from_bits(u128::from_be_bytes(bytes))
    }

    #[inline(always)]
    pub fn to_bytes(self) -> [u8; 16] {
        self.bits().to_be_bytes()
    }

    /// The quadword whose lane `i`, from the left, is `lane(i)`.
    #[inline(always)]
    pub fn from_fn<L: Lane>(mut lane: impl FnMut(usize) -> L) -> Quad {
        let mut lanes = L::Array::zeroed();
        for (index, place) in lanes.as_mut().iter_mut().enumerate() {
            *place = lane(host_index::<L>(index));
        }
        must_cast(lanes)
    }

    /// Lane `index`, from the left.
    #[inline(always)]
    pub fn lane<L: Lane>(&self, index: usize) -> L {
        bytemuck::must_cast_ref::<Quad, L::Array>(self).as_ref()[host_index::<L>(index)]
    }

    #[inline(always)]
    pub fn splat<L: Lane>(value: L) -> Quad {
        must_cast(L::splat(value))
    }

    /// `value` in the preferred slot, and zeros beside it.
    #[inline(always)]
    pub fn scalar(value: u32) -> Quad {
        Quad::from_bits(u128::from(value) << 96)
    }

    /// The word in the preferred slot.
    #[inline(always)]
    pub fn preferred(&self) -> u32 {
        self.lane(0)
    }

    #[inline(always)]
    pub fn map<L: Lane>(&self, f: impl Fn(L) -> L) -> Quad {
        Quad::from_fn(|i| f(self.lane(i)))
    }

    #[inline(always)]
    pub fn zip<L: Lane>(&self, other: &Quad, f: impl Fn(L, L) -> L) -> Quad {
        Quad::from_fn(|i| f(self.lane(i), other.lane(i)))
    }

    /// All ones in the lanes where `holds`, and zeros in the others.
    #[inline(always)]
    pub fn compare<L: Lane>(&self, other: &Quad, holds: impl Fn(L, L) -> bool) -> Quad {
        self.zip(other, |x, y| mask(holds(x, y)))
    }
}

/// A lane of ones if `set`, or else of zeros.
#[inline(always)]
pub fn mask<L: Lane>(set: bool) -> L {
    Quad([if set { !0 } else { 0 }; 4]).lane(0)
}
