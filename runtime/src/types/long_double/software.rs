//! The `long double` of other hosts, which is computed in software.
//!
//! It is IEEE 754's binary128. PowerPC also has IBM's sum of two doubles, and a compiler's flag
//! chooses between them, so there `mpi.h` tells the library if a program has binary128.

use core::cmp::Ordering;
use core::ops::{Add, Mul, Sub};
use core::sync::atomic::{self, AtomicBool};

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

static IS_IBM: AtomicBool = AtomicBool::new(cfg!(any(
    target_arch = "powerpc",
    target_arch = "powerpc64"
)));

/// To be called before `main`, if the program's `long double` is binary128.
pub fn use_binary128() {
    // ORDER(long-double): a program starts its threads after its constructors have run.
    IS_IBM.store(false, atomic::Ordering::Relaxed);
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct LongDouble([u8; 16]);

/// One of the two formats.
trait Encoding: Float {
    fn load(value: LongDouble) -> Self;
    fn store(self) -> LongDouble;
    fn to_quad(self) -> Quad;
    fn from_quad(value: Quad) -> Self;
}

impl Encoding for Quad {
    fn load(LongDouble(bytes): LongDouble) -> Self {
        Self::from_bits(u128::from_ne_bytes(bytes))
    }

    fn store(self) -> LongDouble {
        LongDouble(self.to_bits().to_ne_bytes())
    }

    fn to_quad(self) -> Quad {
        self
    }

    fn from_quad(value: Quad) -> Self {
        value
    }
}

/// The larger double comes first in memory in either byte order, and is the low half of the bits.
impl Encoding for DoubleDouble {
    fn load(LongDouble(bytes): LongDouble) -> Self {
        Self::from_bits(u128::from_ne_bytes(bytes).rotate_left(HALVES_SWAP))
    }

    fn store(self) -> LongDouble {
        LongDouble(self.to_bits().rotate_left(HALVES_SWAP).to_ne_bytes())
    }

    fn to_quad(self) -> Quad {
        let [larger, smaller]: [Quad; 2] =
            [0, 64].map(|shift| round(Double::from_bits((self.to_bits() >> shift) as u64 as u128)));
        match larger.is_finite_non_zero() {
            true => (larger + smaller).value,
            false => larger,
        }
    }

    fn from_quad(value: Quad) -> Self {
        let larger: Double = round(value);
        let smaller = match larger.is_finite_non_zero() {
            true => round((value - round::<_, Quad>(larger)).value),
            false => Double::ZERO,
        };
        Self::from_bits(smaller.to_bits() << 64 | larger.to_bits())
    }
}

const HALVES_SWAP: u32 = if cfg!(target_endian = "big") { 64 } else { 0 };

fn round<A: FloatConvert<B>, B: Float>(value: A) -> B {
    value.convert(&mut false).value
}

/// Evaluates an expression in which the type `F` is the program's format.
macro_rules! in_format {
    ($body:expr) => {
        // ORDER(long-double): see `use_binary128`.
        if IS_IBM.load(atomic::Ordering::Relaxed) {
            type F = DoubleDouble;
            $body
        } else {
            type F = Quad;
            $body
        }
    };
}

pub fn to_binary128(value: LongDouble) -> u128 {
    in_format!(F::load(value).to_quad()).to_bits()
}

pub fn from_binary128(bits: u128) -> LongDouble {
    in_format!(F::from_quad(Quad::from_bits(bits)).store())
}

impl From<f64> for LongDouble {
    fn from(value: f64) -> Self {
        from_binary128(round::<_, Quad>(Double::from_bits(value.to_bits().into())).to_bits())
    }
}

impl From<LongDouble> for f64 {
    fn from(value: LongDouble) -> Self {
        Self::from_bits(round::<_, Double>(Quad::from_bits(to_binary128(value))).to_bits() as u64)
    }
}

macro_rules! arithmetic {
    ($($trait:ident::$method:ident),*) => {$(
        impl $trait for LongDouble {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                in_format!(F::load(self).$method(F::load(other)).value.store())
            }
        }
    )*};
}

arithmetic!(Add::add, Sub::sub, Mul::mul);

impl PartialOrd for LongDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        in_format!(F::load(*self).partial_cmp(&F::load(*other)))
    }
}

impl PartialEq for LongDouble {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quad(text: &str) -> Quad {
        text.parse().unwrap()
    }

    #[test]
    fn a_sum_of_two_doubles_has_the_larger_first() {
        let sum = quad("0x1.0000000000000000000000001p0");
        let LongDouble(bytes) = DoubleDouble::from_quad(sum).store();
        assert_eq!(
            bytes,
            *[1.0, 2_f64.powi(-100)].map(f64::to_ne_bytes).as_flattened()
        );
        assert_eq!(DoubleDouble::load(LongDouble(bytes)).to_quad(), sum);
        assert!(DoubleDouble::from_quad(quad("1e400")).is_infinite());
    }

    #[test]
    fn binary128_keeps_its_range_and_precision() {
        use_binary128();
        let of = |text| from_binary128(quad(text).to_bits());
        assert!(of("0x1p4000") * of("0x1p4000") == of("0x1p8000"));
        assert!(of("1") + of("0x1p-112") > of("1"));
        assert_eq!(f64::from(of("0.1")), 0.1);
    }
}
