//! The forms in which bodies get their arguments. They are valid until the call returns.

use core::cell::Cell;
use core::ffi::c_int;
use core::slice;

use moc_calls::{Problem, abi};

use crate::error::{Error, Outcome};

/// An argument and its position, by which an error names it.
#[derive(Clone, Copy)]
pub struct At<T>(pub T, pub u8);

/// A body takes an argument with its position or without, as it needs.
pub trait Parameter<T> {
    fn from_argument(argument: At<T>) -> Self;
}

impl<T> Parameter<T> for T {
    #[inline(always)]
    fn from_argument(argument: At<T>) -> T {
        argument.0
    }
}

impl<T> Parameter<T> for At<T> {
    #[inline(always)]
    fn from_argument(argument: Self) -> Self {
        argument
    }
}

impl<T> At<T> {
    #[inline(always)]
    pub fn pass<P: Parameter<T>>(self) -> P {
        P::from_argument(self)
    }

    /// A part of this argument, such as an element of an array.
    #[inline(always)]
    pub fn part<U>(&self, value: U) -> At<U> {
        At(value, self.1)
    }
}

/// What an error can quote.
pub trait Value: Copy {
    /// The nearest `isize`.
    fn nearest(self) -> isize;
}

impl Value for crate::handle::Handle {
    fn nearest(self) -> isize {
        self.0 as isize
    }
}

impl<T: Value> At<T> {
    #[inline(always)]
    pub fn reject(self, problem: Problem) -> Error {
        self.reject_against(problem, 0)
    }

    #[inline(always)]
    pub fn reject_against(self, problem: Problem, limit: isize) -> Error {
        Error::new(problem, self.1, self.0.nearest(), limit)
    }

    /// The value, if it is not negative and is below `end`.
    #[inline(always)]
    pub fn below(self, end: usize, problem: Problem) -> Outcome<usize> {
        let value = self.0.nearest() as usize;
        if value < end {
            Ok(value)
        } else {
            Err(self.reject_against(problem, end as isize - 1))
        }
    }

    /// The value, if it is not negative.
    pub fn natural(self) -> Outcome<usize> {
        usize::try_from(self.0.nearest()).map_err(|_| self.reject(Problem::BadValue))
    }
}

/// Which C type an integer has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Int,
    Aint,
    Count,
}

pub trait Integer: Value + 'static {
    const WIDTH: Width;
    const GREATEST: Self;

    fn widen(self) -> i64;
}

macro_rules! integers {
    ($($type:ty: $width:ident),*) => {$(
        impl Value for $type {
            #[inline(always)]
            fn nearest(self) -> isize {
                self.try_into().unwrap_or(if self < 0 { isize::MIN } else { isize::MAX })
            }
        }

        impl Integer for $type {
            const WIDTH: Width = Width::$width;
            const GREATEST: Self = Self::MAX;

            fn widen(self) -> i64 {
                self as i64
            }
        }
    )*};
}

integers!(c_int: Int, isize: Aint, i64: Count);

/// An integer whose C type depends on whether the call is a large-count one.
#[derive(Clone, Copy)]
pub struct Wide {
    pub value: i64,
    pub width: Width,
}

impl Wide {
    pub fn of<T: Integer>(value: T) -> Self {
        Self {
            value: value.widen(),
            width: T::WIDTH,
        }
    }
}

impl Value for Wide {
    fn nearest(self) -> isize {
        self.value.nearest()
    }
}

/// Where a call writes a result.
pub type Out<T> = &'static Cell<T>;

/// Where a call reads or writes integers of any width.
#[derive(Clone, Copy)]
pub struct Integers {
    address: *mut u8,
    pub width: Width,
}

impl Integers {
    /// # Safety
    /// As many integers as the call's other arguments say are there.
    pub unsafe fn new<T: Integer>(address: *mut T) -> Self {
        Self {
            address: address.cast(),
            width: T::WIDTH,
        }
    }

    pub fn is_null(self) -> bool {
        self.address.is_null()
    }

    #[cfg_attr(spu, inline(never))]
    pub fn get(self, index: usize) -> i64 {
        // SAFETY: bodies ask only for what the call's other arguments promise.
        unsafe {
            match self.width {
                Width::Int => self.address.cast::<c_int>().add(index).read().into(),
                Width::Aint => self.address.cast::<isize>().add(index).read() as i64,
                Width::Count => self.address.cast::<i64>().add(index).read(),
            }
        }
    }

    /// Writes the first, or `MPI_UNDEFINED` if the value does not fit.
    pub fn set(self, value: impl TryInto<i64>) {
        let value = value.try_into().unwrap_or(abi::MPI_UNDEFINED.into());
        // SAFETY: a result has room for one integer.
        unsafe {
            match self.width {
                Width::Int => *self.address.cast() = value.try_into().unwrap_or(abi::MPI_UNDEFINED),
                Width::Aint => *self.address.cast() = value as isize,
                Width::Count => *self.address.cast() = value,
            }
        }
    }
}

impl From<Out<i64>> for Integers {
    fn from(out: Out<i64>) -> Self {
        // SAFETY: it is one integer that may be written.
        unsafe { Self::new(out.as_ptr()) }
    }
}

/// An array of integers of any width.
#[derive(Clone, Copy)]
pub struct WideArray {
    pub integers: Integers,
    pub length: usize,
}

impl WideArray {
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Wide> + ExactSizeIterator {
        let Self { integers, length } = self;
        (0..length).map(move |index| Wide {
            value: integers.get(index),
            width: integers.width,
        })
    }
}

/// An array whose length only the body can work out.
#[derive(Clone, Copy)]
pub struct OpenArray<T>(pub(crate) At<*mut T>);

impl<T> OpenArray<T> {
    pub fn first(self, length: usize) -> Outcome<&'static [T]> {
        // SAFETY: bodies ask only for what the call's other arguments promise.
        unsafe { self.0.slice(length) }
    }
}

impl<T> At<*mut T> {
    /// # Safety
    /// The pointer is null, or valid for so many items until the call returns.
    #[inline]
    pub unsafe fn slice<'a>(self, length: usize) -> Outcome<&'a [T]> {
        match length {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(Error::new(Problem::NullPointer, self.1, 0, 0)),
            // SAFETY: as the caller promises.
            _ => Ok(unsafe { slice::from_raw_parts(self.0, length) }),
        }
    }
}

/// Room for a string, of the size that the standard lays down for the call.
#[derive(Clone, Copy)]
pub struct Text(pub(crate) *mut u8);

impl Text {
    /// Stores as much of `text` as `capacity` bytes hold with a terminator, and returns that length.
    pub fn store(self, text: &[u8], capacity: c_int) -> c_int {
        let length = text.len().min(capacity as usize - 1);
        // SAFETY: there is room for `capacity` bytes.
        unsafe {
            self.0.copy_from_nonoverlapping(text.as_ptr(), length);
            self.0.add(length).write(0);
        }
        length as c_int
    }
}
