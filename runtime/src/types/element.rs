//! The predefined types that messages are made of.

use core::ffi::{c_char, c_long, c_ulong};

use super::long_double::LongDouble;

/// C's `_Complex`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

/// A value and where it was found: what `MINLOC` and `MAXLOC` work on. Other calls see a pair as a
/// derived datatype of its two fields, unless both are `int`s.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Located<T> {
    pub value: T,
    pub index: i32,
}

macro_rules! elements {
    ($($name:ident: $type:ty, widest $widest:literal;)*) => {
        /// What a message is an array of. Its number travels in envelopes, so it may never change.
        ///
        /// It has a whole word. Structures with it then have no padding, whose copies would straddle
        /// earlier stores and wait for them on a host, and take several shuffles on an SPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(usize)]
        pub enum Element { $($name),* }

        impl Element {
            /// Every element, by number.
            pub const ALL: &[Self] = &[$(Self::$name),*];
            const SIZES: &[u8] = &[$(size_of::<$type>() as u8),*];
            const ALIGNMENTS: &[u8] = &[$(align_of::<$type>() as u8),*];
            const WIDEST_SIZES: &[u8] = &[$($widest),*];
        }

        const _: () = { $(assert!(size_of::<$type>() <= $widest);)* };
    };
}

elements! {
    U8: u8, widest 1;
    I8: i8, widest 1;
    Char: c_char, widest 1;
    U16: u16, widest 2;
    I16: i16, widest 2;
    U32: u32, widest 4;
    I32: i32, widest 4;
    U64: u64, widest 8;
    I64: i64, widest 8;
    UnsignedLong: c_ulong, widest 8;
    Long: c_long, widest 8;
    F32: f32, widest 4;
    F64: f64, widest 8;
    LongDouble: LongDouble, widest 16;
    ComplexF32: Complex<f32>, widest 8;
    ComplexF64: Complex<f64>, widest 16;
    ComplexLongDouble: Complex<LongDouble>, widest 32;
    ShortInt: Located<i16>, widest 8;
    IntInt: Located<i32>, widest 8;
    LongInt: Located<c_long>, widest 16;
    FloatInt: Located<f32>, widest 8;
    DoubleInt: Located<f64>, widest 16;
    LongDoubleInt: Located<LongDouble>, widest 32;
    Aint: isize, widest 8;
    WideChar: i32, widest 4;
    // The bytes of elements in the form that all ranks of the job can read.
    Packed: u8, widest 1;
    // The same in a host's own form, for values that the other would change. No SPE is sent these.
    HostPacked: u8, widest 1;
}

impl Element {
    /// The element for which `as u8` gives this number.
    #[inline]
    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }

    /// The distance in bytes between two of them in an array on this machine: a power of two.
    #[inline]
    pub const fn size(self) -> usize {
        Self::SIZES[self as usize] as usize
    }

    /// What its address is a multiple of in a C `struct`.
    pub const fn alignment(self) -> usize {
        Self::ALIGNMENTS[self as usize] as usize
    }

    /// The type of the value, if this is a value with an index.
    pub const fn located_value(self) -> Option<Self> {
        Some(match self {
            Self::ShortInt => Self::I16,
            Self::IntInt => Self::I32,
            Self::LongInt => Self::Long,
            Self::FloatInt => Self::F32,
            Self::DoubleInt => Self::F64,
            Self::LongDoubleInt => Self::LongDouble,
            _ => return None,
        })
    }

    /// Its two numbers, if it has two. In every format the second starts in the middle.
    pub fn scalars(self) -> Option<[Self; 2]> {
        match self {
            Self::ComplexF32 => Some([Self::F32; 2]),
            Self::ComplexF64 => Some([Self::F64; 2]),
            Self::ComplexLongDouble => Some([Self::LongDouble; 2]),
            _ => Some([self.located_value()?, Self::I32]),
        }
    }

    /// Whether it is an integer without a sign.
    pub const fn is_unsigned(self) -> bool {
        use Element::*;
        matches!(
            self,
            U8 | U16 | U32 | U64 | UnsignedLong | Packed | HostPacked
        ) || matches!(self, Char) && c_char::MIN == 0
    }

    /// Whether it is packed data in either form.
    #[inline]
    pub fn is_packed(self) -> bool {
        self == Self::Packed || cfg!(not(spu)) && self == Self::HostPacked
    }

    /// What it is an array of, by the standard's rules for matching and counting.
    pub const fn basic(self) -> Self {
        match self {
            Self::IntInt => Self::I32,
            other => other,
        }
    }

    /// A bound on [`size`](Self::size) that all machines agree on.
    #[inline]
    pub const fn widest_size(self) -> usize {
        Self::WIDEST_SIZES[self as usize] as usize
    }
}
