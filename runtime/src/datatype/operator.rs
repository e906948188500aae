//! The predefined reduction operators.
//!
//! A host gets one vectorised loop for each operator and type. An SPE has no room for that: it gets
//! one loop for each type, which chooses the operator inside, and all integers share one.

use core::ffi::{c_char, c_long, c_ulong};
use core::ops::{Add, Mul, Sub};

use crate::types::element::{Complex, Element, Located};
use crate::types::long_double::LongDouble;

/// How a reduction combines two values. All of these commute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Operator {
    Sum = 1,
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
    MaxLocation,
}

impl Operator {
    /// Sets `result[i] = left[i] ∘ right[i]` for `count` elements.
    ///
    /// The caller has checked that the operator applies to the element; if it does not, the
    /// result's values mean nothing.
    ///
    /// # Safety
    ///
    /// All three hold `count` elements, which on an SPE are aligned as C aligns them. `result` is
    /// the same as an operand or does not overlap it.
    pub unsafe fn combine(
        self,
        element: Element,
        left: *const u8,
        right: *const u8,
        result: *mut u8,
        count: usize,
    ) {
        let arrays = Arrays {
            left,
            right,
            result,
            count,
        };
        // SAFETY: each arm names the type that the element stands for.
        unsafe {
            match element {
                Element::U8 | Element::Packed | Element::HostPacked => arrays.integers::<u8>(self),
                Element::I8 => arrays.integers::<i8>(self),
                Element::Char => arrays.integers::<c_char>(self),
                Element::U16 => arrays.integers::<u16>(self),
                Element::I16 => arrays.integers::<i16>(self),
                Element::U32 => arrays.integers::<u32>(self),
                Element::I32 | Element::WideChar => arrays.integers::<i32>(self),
                Element::U64 => arrays.integers::<u64>(self),
                Element::I64 => arrays.integers::<i64>(self),
                Element::UnsignedLong => arrays.integers::<c_ulong>(self),
                Element::Long | Element::Aint => arrays.integers::<c_long>(self),
                Element::F32 => arrays.combine::<f32>(self),
                Element::F64 => arrays.combine::<f64>(self),
                Element::LongDouble => arrays.combine::<LongDouble>(self),
                Element::ComplexF32 => arrays.combine::<Complex<f32>>(self),
                Element::ComplexF64 => arrays.combine::<Complex<f64>>(self),
                Element::ComplexLongDouble => arrays.combine::<Complex<LongDouble>>(self),
                Element::ShortInt => arrays.combine::<Located<i16>>(self),
                Element::IntInt => arrays.combine::<Located<i32>>(self),
                Element::LongInt => arrays.combine::<Located<c_long>>(self),
                Element::FloatInt => arrays.combine::<Located<f32>>(self),
                Element::DoubleInt => arrays.combine::<Located<f64>>(self),
                Element::LongDoubleInt => arrays.combine::<Located<LongDouble>>(self),
            }
        }
    }

    /// Whether a result would not fit an SPE's type, where a host has a wider one.
    ///
    /// # Safety
    /// Both hold `count` elements as an SPE holds them.
    #[inline(never)]
    pub unsafe fn overflows(
        self,
        element: Element,
        [left, right]: [*const u8; 2],
        count: usize,
    ) -> bool {
        // SAFETY: the index is within both arrays, and each arm names the element's type on an SPE.
        let overflows = |index| unsafe {
            match element {
                Element::Long | Element::Aint | Element::UnsignedLong => {
                    let widen = |word: u32| match element {
                        Element::UnsignedLong => i64::from(word),
                        _ => i64::from(word.cast_signed()),
                    };
                    let [a, b] = [left, right].map(|it| widen(*it.cast::<u32>().add(index)));
                    let exact = if self == Self::Sum {
                        a + b
                    } else {
                        a.wrapping_mul(b)
                    };
                    exact != widen(exact as u32)
                }
                _ => {
                    let (size, mut result) = (element.size(), [0.0_f64; 2]);
                    let [a, b] = [left, right].map(|it| it.add(index * size));
                    let to = result.as_mut_ptr().cast();
                    self.combine(element, a, b, to, 1);
                    let is_finite = |at: *const u8| {
                        [0, size - 8].map(|it| (*at.add(it).cast::<f64>()).is_finite()) == [true; 2]
                    };
                    !is_finite(to) && is_finite(a) && is_finite(b)
                }
            }
        };
        use Element::{Aint, ComplexLongDouble, Long, LongDouble, UnsignedLong};
        matches!(self, Self::Sum | Self::Product)
            && matches!(
                element,
                Long | Aint | UnsignedLong | LongDouble | ComplexLongDouble
            )
            && (0..count).any(overflows)
    }
}

/// A type that operators work on.
trait Operand: Copy {
    fn apply(self, operator: Operator, other: Self) -> Self;
}

trait Integer: Operand {
    #[cfg(spu)]
    const IS_SIGNED: bool;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            #[cfg(spu)]
            const IS_SIGNED: bool = Self::MIN != 0;
        }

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

reals!(f32, f64);
#[cfg(not(spu))]
reals!(LongDouble);

/// Whether `MINLOC` or `MAXLOC` prefers the second of two values, each with its index.
#[inline(always)]
fn is_beaten<T: PartialOrd, I: PartialOrd>(operator: Operator, own: (T, I), other: (T, I)) -> bool {
    match operator {
        _ if own.0 == other.0 => other.1 < own.1,
        Operator::MinLocation => other.0 < own.0,
        _ => other.0 > own.0,
    }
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
        if is_beaten(operator, own, its) {
            other
        } else {
            self
        }
    }
}

/// The arguments of [`Operator::combine`]. The methods ask that they be arrays of `T`.
struct Arrays {
    left: *const u8,
    right: *const u8,
    result: *mut u8,
    count: usize,
}

#[cfg(not(spu))]
impl Arrays {
    unsafe fn integers<T: Integer>(&self, operator: Operator) {
        // SAFETY: the caller's promise.
        unsafe { self.combine::<T>(operator) }
    }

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
            if size_of::<T>() <= 8 && std::is_x86_feature_detected!("avx2") {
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

#[cfg(spu)]
impl Arrays {
    #[inline(never)]
    unsafe fn combine<T: Operand>(&self, operator: Operator) {
        for index in 0..self.count {
            // SAFETY: the index is within all three arrays, which are aligned.
            unsafe {
                let (a, b) = (
                    *self.left.cast::<T>().add(index),
                    *self.right.cast::<T>().add(index),
                );
                *self.result.cast::<T>().add(index) = a.apply(operator, b);
            }
        }
    }

    #[inline(always)]
    unsafe fn integers<T: Integer>(&self, operator: Operator) {
        // SAFETY: the caller's promise.
        unsafe {
            match (size_of::<T>(), T::IS_SIGNED) {
                (4, true) => self.combine::<i32>(operator),
                (size, is_signed) => self.widened(operator, size, is_signed),
            }
        }
    }

    /// Combines integers of any size as 64-bit ones.
    #[inline(never)]
    unsafe fn widened(&self, operator: Operator, size: usize, is_signed: bool) {
        // With its sign bit flipped, a signed number compares as an unsigned one.
        let compares = matches!(operator, Operator::Min | Operator::Max);
        let flip = u64::from(is_signed && compares) << (8 * size - 1);
        for offset in (0..self.count).map(|index| index * size) {
            // SAFETY: the offset is that of an element of all three arrays, which are aligned.
            unsafe {
                let [a, b] = [self.left, self.right].map(|array| match size {
                    1 => u64::from(*array.add(offset)),
                    2 => u64::from(*array.add(offset).cast::<u16>()),
                    4 => u64::from(*array.add(offset).cast::<u32>()),
                    _ => *array.add(offset).cast::<u64>(),
                });
                let value = (a ^ flip).apply(operator, b ^ flip) ^ flip;
                let result = self.result.add(offset);
                match size {
                    1 => *result = value as u8,
                    2 => *result.cast() = value as u16,
                    4 => *result.cast() = value as u32,
                    _ => *result.cast() = value,
                }
            }
        }
    }
}
