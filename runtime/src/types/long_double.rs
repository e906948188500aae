//! C's `long double`, for which Rust has no type.
//!
//! On an SPE it is `double`, and on x86-64 the x87 computes it. Other hosts keep it whole in
//! messages but compute with the precision of `double`.

pub use machine::{LongDouble, from_binary128, to_binary128};

#[cfg_attr(spu, allow(clippy::useless_conversion))]
pub fn to_double(value: LongDouble) -> f64 {
    value.into()
}

#[cfg_attr(spu, allow(clippy::useless_conversion))]
pub fn from_double(value: f64) -> LongDouble {
    value.into()
}

/// Converts between `double` and IEEE 754's binary128, towards zero and without subnormals.
#[cfg(any(spu, not(target_arch = "x86_64")))]
mod binary128 {
    /// How many more bits of fraction binary128 has than a double.
    const EXTRA_BITS: u32 = 112 - 52;
    /// The difference between the two exponents' biases, in a double's exponent field.
    const REBIAS: u128 = (16383 - 1023) << 52;

    pub fn widen(value: f64) -> u128 {
        let magnitude = u128::from(value.abs().to_bits());
        let magnitude = match magnitude >> 52 {
            0 => 0,
            0x7ff => magnitude | 0x7fff << 52,
            _ => magnitude + REBIAS,
        };
        u128::from(value.is_sign_negative()) << 127 | magnitude << EXTRA_BITS
    }

    pub fn narrow(bits: u128) -> f64 {
        let magnitude = match bits << 1 >> (EXTRA_BITS + 1) {
            wide if wide > 0x7fff << 52 => return f64::NAN,
            wide if wide < REBIAS + (1 << 52) => 0,
            wide => (wide - REBIAS).min(f64::INFINITY.to_bits().into()),
        };
        f64::from_bits((bits >> 127 << 63 | magnitude) as u64)
    }
}

#[cfg(spu)]
mod machine {
    pub use super::binary128::{narrow as from_binary128, widen as to_binary128};

    pub type LongDouble = f64;
}

#[cfg(all(not(spu), target_arch = "x86_64"))]
mod machine {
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
        let leading_one = u128::from(bits << 1 >> 113 != 0) << 63;
        LongDouble((bits >> 112 << 64 | leading_one | bits << 16 >> 65).to_le_bytes())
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
}

#[cfg(not(any(spu, target_arch = "x86_64")))]
mod machine {
    use core::cmp::Ordering;
    use core::ops::{Add, Mul, Sub};

    use super::binary128::{narrow, widen};

    /// The sum of two doubles on PowerPC, and IEEE 754's binary128 elsewhere.
    #[derive(Clone, Copy, Debug)]
    #[repr(C, align(16))]
    pub struct LongDouble([u8; 16]);

    const IS_PAIR: bool = cfg!(any(target_arch = "powerpc", target_arch = "powerpc64"));

    pub fn to_binary128(value: LongDouble) -> u128 {
        if IS_PAIR {
            widen(value.into())
        } else {
            u128::from_ne_bytes(value.0)
        }
    }

    pub fn from_binary128(bits: u128) -> LongDouble {
        if IS_PAIR {
            narrow(bits).into()
        } else {
            LongDouble(bits.to_ne_bytes())
        }
    }

    impl From<f64> for LongDouble {
        fn from(value: f64) -> Self {
            let mut pair = [0; 16];
            pair[..8].copy_from_slice(&value.to_ne_bytes());
            Self(if IS_PAIR {
                pair
            } else {
                widen(value).to_ne_bytes()
            })
        }
    }

    impl From<LongDouble> for f64 {
        fn from(LongDouble(bytes): LongDouble) -> Self {
            match IS_PAIR {
                true => f64::from_ne_bytes(core::array::from_fn(|index| bytes[index])),
                false => narrow(u128::from_ne_bytes(bytes)),
            }
        }
    }

    macro_rules! arithmetic {
        ($($trait:ident::$method:ident),*) => {$(
            impl $trait for LongDouble {
                type Output = Self;

                fn $method(self, other: Self) -> Self {
                    f64::from(self).$method(f64::from(other)).into()
                }
            }
        )*};
    }

    arithmetic!(Add::add, Sub::sub, Mul::mul);

    impl PartialOrd for LongDouble {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            f64::from(*self).partial_cmp(&f64::from(*other))
        }
    }

    impl PartialEq for LongDouble {
        fn eq(&self, other: &Self) -> bool {
            f64::from(*self) == f64::from(*other)
        }
    }
}
