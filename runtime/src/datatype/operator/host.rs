//! The operators on a host: one vectorised loop for each operator and type.

use core::ffi::{c_char, c_long, c_ulong};
use core::hint::select_unpredictable;
use core::ops::{Add, Mul, Sub};

use super::{Arrays, Operator};
use crate::types::element::{Complex, Element, Located};
use crate::types::long_double::LongDouble;

/// # Safety
/// As for [`Operator::combine`].
pub unsafe fn combine(operator: Operator, element: Element, arrays: Arrays) {
    // SAFETY: each arm names the type that the element stands for.
    unsafe {
        match element {
            Element::U8 | Element::Packed | Element::HostPacked => arrays.combine::<u8>(operator),
            Element::I8 => arrays.combine::<i8>(operator),
            Element::Char => arrays.combine::<c_char>(operator),
            Element::U16 => arrays.combine::<u16>(operator),
            Element::I16 => arrays.combine::<i16>(operator),
            Element::U32 => arrays.combine::<u32>(operator),
            Element::I32 | Element::WideChar => arrays.combine::<i32>(operator),
            Element::U64 => arrays.combine::<u64>(operator),
            Element::I64 => arrays.combine::<i64>(operator),
            Element::UnsignedLong => arrays.combine::<c_ulong>(operator),
            Element::Long | Element::Aint => arrays.combine::<c_long>(operator),
            Element::F32 => arrays.combine::<f32>(operator),
            Element::F64 => arrays.combine::<f64>(operator),
            Element::LongDouble => arrays.combine::<LongDouble>(operator),
            Element::ComplexF32 => arrays.combine::<Complex<f32>>(operator),
            Element::ComplexF64 => arrays.combine::<Complex<f64>>(operator),
            Element::ComplexLongDouble => arrays.combine::<Complex<LongDouble>>(operator),
            Element::ShortInt => arrays.combine::<Located<i16>>(operator),
            Element::IntInt => arrays.combine::<Located<i32>>(operator),
            Element::LongInt => arrays.combine::<Located<c_long>>(operator),
            Element::FloatInt => arrays.combine::<Located<f32>>(operator),
            Element::DoubleInt => arrays.combine::<Located<f64>>(operator),
            Element::LongDoubleInt => arrays.combine::<Located<LongDouble>>(operator),
        }
    }
}

/// A type that operators work on.
trait Operand: Copy {
    fn apply(self, operator: Operator, other: Self) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Operand for $type {
            #[inline(always)]
            fn apply(self, operator: Operator, other: Self) -> Self {
                match operator {
                    Operator::Sum => self.wrapping_add(other),
                    Operator::Product => self.wrapping_mul(other),
                    Operator::Min => self.min(other),
                    Operator::Max => self.max(other),
                    Operator::BitAnd => self & other,
                    Operator::BitOr => self | other,
                    Operator::BitXor => self ^ other,
                    Operator::LogicalAnd => ((self != 0) & (other != 0)).into(),
                    Operator::LogicalOr => ((self != 0) | (other != 0)).into(),
                    Operator::LogicalXor => ((self != 0) ^ (other != 0)).into(),
                    Operator::MinLocation | Operator::MaxLocation => self,
                }
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! reals {
    ($($type:ty),*) => {$(
        impl Operand for $type {
            #[inline(always)]
            fn apply(self, operator: Operator, other: Self) -> Self {
                match operator {
                    Operator::Sum => self + other,
                    Operator::Product => self * other,
                    Operator::Min if other < self => other,
                    Operator::Max if other > self => other,
                    _ => self,
                }
            }
        }
    )*};
}

reals!(f32, f64, LongDouble);

/// Whether `MINLOC` or `MAXLOC` prefers the second of two values, each with its index.
#[inline(always)]
fn is_beaten<T: PartialOrd, I: PartialOrd>(operator: Operator, own: (T, I), other: (T, I)) -> bool {
    let is_better = match operator {
        Operator::MinLocation => other.0 < own.0,
        _ => other.0 > own.0,
    };
    is_better | (own.0 == other.0) & (other.1 < own.1)
}

/// It also stands for Fortran's pairs of reals: a value and its index.
impl<T> Operand for Complex<T>
where
    T: Copy + PartialOrd + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    #[inline(always)]
    fn apply(self, operator: Operator, other: Self) -> Self {
        match operator {
            Operator::Sum => Self {
                re: self.re + other.re,
                im: self.im + other.im,
            },
            Operator::Product => Self {
                re: self.re * other.re - self.im * other.im,
                im: self.re * other.im + self.im * other.re,
            },
            Operator::MinLocation | Operator::MaxLocation
                if is_beaten(operator, (self.re, self.im), (other.re, other.im)) =>
            {
                other
            }
            _ => self,
        }
    }
}

impl<T: Copy + PartialOrd> Operand for Located<T> {
    #[inline(always)]
    fn apply(self, operator: Operator, other: Self) -> Self {
        let [own, its] = [self, other].map(|it| (it.value, it.index));
        let is_beaten = is_beaten(operator, own, its);
        Self {
            value: select_unpredictable(is_beaten, other.value, self.value),
            index: select_unpredictable(is_beaten, other.index, self.index),
        }
    }
}

/// The methods ask that they be arrays of `T`.
impl Arrays {
    unsafe fn combine<T: Operand>(&self, operator: Operator) {
        macro_rules! one_loop_each {
            ($($name:ident),*) => {
                match operator {
                    // SAFETY: the caller's promise.
                    $(Operator::$name => unsafe { self.zip(|a: T, b| a.apply(Operator::$name, b)) }),*
                }
            };
        }
        one_loop_each!(
            Sum,
            Product,
            Min,
            Max,
            BitAnd,
            BitOr,
            BitXor,
            LogicalAnd,
            LogicalOr,
            LogicalXor,
            MinLocation,
            MaxLocation
        );
    }

    /// Uses the widest vectors that this processor has. They change no result.
    #[inline(always)]
    unsafe fn zip<T>(&self, function: impl Fn(T, T) -> T) {
        // SAFETY: the caller's promise, and the processor has the instructions.
        unsafe {
            if self.count == 1 {
                let [a, b] = [self.left, self.right].map(|it| it.cast::<T>().read_unaligned());
                return self.result.cast::<T>().write_unaligned(function(a, b));
            }
            #[cfg(target_arch = "x86_64")]
            if size_of::<T>() <= 16 && std::is_x86_feature_detected!("avx2") {
                return self.zip_with_avx2(function);
            }
            self.zip_loops(function)
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    unsafe fn zip_with_avx2<T>(&self, function: impl Fn(T, T) -> T) {
        // SAFETY: the caller's promise.
        unsafe { self.zip_loops(function) }
    }

    /// Has a loop for each way to alias: a vectorised loop gives up on pointers that it finds equal.
    #[inline(always)]
    unsafe fn zip_loops<T>(&self, function: impl Fn(T, T) -> T) {
        let (left, right) = (self.left.cast::<T>(), self.right.cast::<T>());
        let (result, count) = (self.result.cast::<T>(), self.count);
        let run = |left: *const T, right: *const T| {
            for index in 0..count {
                // SAFETY: the index is within all three arrays.
                unsafe {
                    let (a, b) = (
                        left.add(index).read_unaligned(),
                        right.add(index).read_unaligned(),
                    );
                    result.add(index).write_unaligned(function(a, b));
                }
            }
        };
        if left == result {
            run(result, right);
        } else if right == result {
            run(left, result);
        } else {
            run(left, right);
        }
    }
}
