//! The predefined datatypes, and the operators that apply to each.

use super::*;

/// A predefined datatype that the library can send.
#[derive(Debug)]
pub struct Datatype {
    pub name: &'static str,
    pub handle: usize,
    /// The variant of the runtime's `Element` that it is made of.
    pub element: &'static str,
    pub family: Family,
}

/// The groups by which the standard says what an operator applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Integer,
    Real,
    Complex,
    Logical,
    Byte,
    /// Nothing is computed on it.
    Opaque,
    /// A value and an index. It comes last, so that one comparison tells a plain element from both
    /// a pair and no datatype.
    Pair,
}

impl Family {
    /// Whether reductions take this operator on the family's types.
    pub const fn takes(self, operator: usize) -> bool {
        match operator {
            MPI_SUM | MPI_PROD => matches!(self, Self::Integer | Self::Real | Self::Complex),
            MPI_MIN | MPI_MAX => matches!(self, Self::Integer | Self::Real),
            MPI_BAND | MPI_BOR | MPI_BXOR => matches!(self, Self::Integer | Self::Byte),
            MPI_LAND | MPI_LOR | MPI_LXOR => matches!(self, Self::Integer | Self::Logical),
            MPI_MINLOC | MPI_MAXLOC => matches!(self, Self::Pair),
            _ => false,
        }
    }
}

macro_rules! datatypes {
    (
        $($family:ident { $($name:ident = $handle:literal: $element:ident),* $(,)? })*
        ; unsupported { $($other:ident = $other_handle:literal),* $(,)? }
    ) => {
        $($(pub const $name: usize = $handle;)*)*

        /// The datatypes that work.
        pub const DATATYPES: &[Datatype] = &[$($(Datatype {
            name: stringify!($name),
            handle: $handle,
            element: stringify!($element),
            family: Family::$family,
        },)*)*];

        /// The optional datatypes that do not.
        pub const ABSENT_DATATYPES: &[usize] = &[$($other_handle),*];

        pub const DATATYPE: HandleType = HandleType {
            name: "MPI_Datatype",
            predefined: &[
                ("MPI_DATATYPE_NULL", MPI_DATATYPE_NULL),
                $($((stringify!($name), $handle),)*)*
                $((stringify!($other), $other_handle),)*
            ],
        };
    };
}

/// The null datatype. The handles of the predefined ones are among the 255 that follow it.
pub const MPI_DATATYPE_NULL: usize = 0x200;

/// That of `MPI_SHORT`. Those before it are other names for C's types.
pub const FIRST_C_DATATYPE: usize = 0x208;

/// That of the last one that works.
pub const LAST_DATATYPE: usize = MPI_COMPLEX16;

/// Hands the list of predefined datatypes to a macro. Fortran's types have the sizes that its
/// compilers use by default.
#[macro_export]
macro_rules! with_datatypes {
    ($reader:ident) => { $reader! {
        Integer {
            // The standard gives `MPI_CHAR` no operators, but programs rely on other libraries' leniency.
            MPI_CHAR = 0x243: Char, MPI_SIGNED_CHAR = 0x244: I8, MPI_UNSIGNED_CHAR = 0x245: U8,
            MPI_SHORT = 0x208: I16, MPI_UNSIGNED_SHORT = 0x20c: U16,
            MPI_INT = 0x209: I32, MPI_UNSIGNED = 0x20d: U32,
            MPI_LONG = 0x20a: Long, MPI_UNSIGNED_LONG = 0x20e: UnsignedLong,
            MPI_LONG_LONG_INT = 0x20b: I64, MPI_UNSIGNED_LONG_LONG = 0x20f: U64,
            MPI_INT8_T = 0x240: I8, MPI_UINT8_T = 0x241: U8,
            MPI_INT16_T = 0x248: I16, MPI_UINT16_T = 0x249: U16,
            MPI_INT32_T = 0x250: I32, MPI_UINT32_T = 0x251: U32,
            MPI_INT64_T = 0x258: I64, MPI_UINT64_T = 0x259: U64,
            MPI_AINT = 0x201: Aint, MPI_COUNT = 0x202: I64, MPI_OFFSET = 0x203: I64,
            MPI_INTEGER = 0x219: I32, MPI_INTEGER1 = 0x2c1: I8, MPI_INTEGER2 = 0x2c9: I16,
            MPI_INTEGER4 = 0x2d1: I32, MPI_INTEGER8 = 0x2d9: I64,
        }
        Real {
            MPI_FLOAT = 0x210: F32, MPI_DOUBLE = 0x214: F64, MPI_LONG_DOUBLE = 0x220: LongDouble,
            MPI_REAL = 0x21a: F32, MPI_DOUBLE_PRECISION = 0x21c: F64,
            MPI_REAL4 = 0x2d2: F32, MPI_REAL8 = 0x2da: F64,
        }
        Complex {
            MPI_C_COMPLEX = 0x212: ComplexF32, MPI_CXX_FLOAT_COMPLEX = 0x213: ComplexF32,
            MPI_C_DOUBLE_COMPLEX = 0x216: ComplexF64, MPI_CXX_DOUBLE_COMPLEX = 0x217: ComplexF64,
            MPI_C_LONG_DOUBLE_COMPLEX = 0x224: ComplexLongDouble,
            MPI_CXX_LONG_DOUBLE_COMPLEX = 0x225: ComplexLongDouble,
            MPI_COMPLEX = 0x21b: ComplexF32, MPI_DOUBLE_COMPLEX = 0x21d: ComplexF64,
            MPI_COMPLEX8 = 0x2db: ComplexF32, MPI_COMPLEX16 = 0x2e3: ComplexF64,
        }
        Logical {
            MPI_C_BOOL = 0x238: U8, MPI_CXX_BOOL = 0x239: U8,
            MPI_LOGICAL = 0x218: I32, MPI_LOGICAL1 = 0x2c0: I8, MPI_LOGICAL2 = 0x2c8: I16,
            MPI_LOGICAL4 = 0x2d0: I32, MPI_LOGICAL8 = 0x2d8: I64,
        }
        Byte { MPI_BYTE = 0x247: U8 }
        Pair {
            MPI_SHORT_INT = 0x22c: ShortInt, MPI_2INT = 0x22b: IntInt, MPI_LONG_INT = 0x22a: LongInt,
            MPI_FLOAT_INT = 0x228: FloatInt, MPI_DOUBLE_INT = 0x229: DoubleInt,
            MPI_LONG_DOUBLE_INT = 0x22d: LongDoubleInt, MPI_2INTEGER = 0x232: IntInt,
            // Their index is a real too, so they are laid out as complex numbers.
            MPI_2REAL = 0x230: ComplexF32, MPI_2DOUBLE_PRECISION = 0x231: ComplexF64,
        }
        Opaque {
            MPI_PACKED = 0x207: Packed, MPI_WCHAR = 0x23c: WideChar, MPI_CHARACTER = 0x21e: U8,
        };
        unsupported {
            MPI_REAL2 = 0x2ca, MPI_COMPLEX4 = 0x2d3,
            MPI_LOGICAL16 = 0x2e0, MPI_INTEGER16 = 0x2e1, MPI_REAL16 = 0x2e2, MPI_COMPLEX32 = 0x2eb,
        }
    } };
}

with_datatypes!(datatypes);
