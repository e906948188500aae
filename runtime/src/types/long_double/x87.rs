//! The `long double` of x86-64, which the x87 computes.

use core::arch::asm;
use core::cmp::Ordering;
use core::ops::{Add, Mul, Sub};

/// An 80-bit number and six bytes of padding.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct LongDouble([u8; 16]);

/// The two have the same sign and exponent, but the x87 stores its fraction's leading one.
pub fn to_binary128(LongDouble(bytes): LongDouble) -> u128 {
    let bits = u128::from_le_bytes(bytes);
    (bits >> 64) << 112 | u128::from((bits as u64) << 1) << 48
}

pub fn from_binary128(bits: u128) -> LongDouble {
    // A NaN stays one, whichever bits of its fraction are set.
    let is_nan = bits << 1 > 0x7fff << 113;
    let leading = u128::from(bits << 1 >> 113 != 0) << 63 | u128::from(is_nan) << 62;
    LongDouble((bits >> 112 << 64 | leading | bits << 16 >> 65).to_le_bytes())
}

/// Runs x87 instructions that leave its stack empty, as they found it.
macro_rules! x87 {
    ($($line:expr),+; $($operands:tt)*) => {
        // SAFETY: the operands point to live values of the sizes that the instructions name,
        // and the whole x87 stack is declared as clobbered.
        unsafe {
            asm!(
                $($line),+, $($operands)*,
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                options(nostack),
            )
        }
    };
}

macro_rules! arithmetic {
    ($($trait:ident::$method:ident is $instruction:literal),*) => {$(
        impl $trait for LongDouble {
            type Output = Self;

            fn $method(mut self, other: Self) -> Self {
                x87!(
                    "fld tbyte ptr [{0}]", "fld tbyte ptr [{1}]", $instruction,
                    "fstp tbyte ptr [{0}]";
                    in(reg) &raw mut self, in(reg) &raw const other
                );
                self
            }
        }
    )*};
}

arithmetic!(Add::add is "faddp", Sub::sub is "fsubp st(1), st", Mul::mul is "fmulp");

impl PartialOrd for LongDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let (above, equal, unordered): (u8, u8, u8);
        x87!(
            "fld tbyte ptr [{1}]", "fld tbyte ptr [{0}]", "fucomip st, st(1)", "fstp st(0)",
            "seta {2}", "sete {3}", "setp {4}";
            in(reg) self, in(reg) other,
            out(reg_byte) above, out(reg_byte) equal, out(reg_byte) unordered
        );
        (unordered == 0).then(|| (2 * above + equal).cmp(&1))
    }
}

impl PartialEq for LongDouble {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl From<f64> for LongDouble {
    fn from(value: f64) -> Self {
        let mut result = Self([0; 16]);
        x87!(
            "fld qword ptr [{0}]", "fstp tbyte ptr [{1}]";
            in(reg) &raw const value, in(reg) &raw mut result
        );
        result
    }
}

impl From<LongDouble> for f64 {
    fn from(value: LongDouble) -> Self {
        let mut result = 0.0;
        x87!(
            "fld tbyte ptr [{0}]", "fstp qword ptr [{1}]";
            in(reg) &raw const value, in(reg) &raw mut result
        );
        result
    }
}
