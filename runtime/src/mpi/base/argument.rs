//! The forms in which calls take their arguments.

use alloc::borrow::Cow;
use core::cell::Cell;
use core::marker::PhantomData;
use core::slice;

use moc_calls::Problem;

use super::error::{Error, Outcome};
use super::handle::Handle;

/// An argument and its position in the C prototype, by which an error names it.
#[derive(Clone, Copy)]
pub struct At<T>(pub T, pub u8);

impl<T> At<T> {
    /// A part of this argument, such as an element of an array.
    #[inline(always)]
    pub fn part<U>(&self, value: U) -> At<U> {
        At(value, self.1)
    }
}

impl<T: Copy> At<&Cell<T>> {
    /// The present value of an argument that the call also writes.
    #[inline(always)]
    pub fn get(self) -> At<T> {
        self.part(self.0.get())
    }
}

/// What an error can quote.
pub trait Value: Copy {
    /// The nearest `isize`.
    fn nearest(self) -> isize;
}

impl Value for Handle {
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
        match self.0.nearest() as usize {
            value if value < end => Ok(value),
            _ => Err(self.reject_against(problem, end as isize - 1)),
        }
    }

    /// The value, if it is not negative.
    pub fn natural(self) -> Outcome<usize> {
        usize::try_from(self.0.nearest()).map_err(|_| self.reject(Problem::BadValue))
    }
}

impl At<i32> {
    /// The value, if it is a tag to send with.
    #[inline(always)]
    pub fn tag(self) -> Outcome<i32> {
        match self.0 {
            0.. => Ok(self.0),
            _ => Err(self.reject_against(Problem::BadTag, i32::MAX as isize)),
        }
    }
}

impl<T> At<*mut T> {
    #[inline(always)]
    pub fn not_null(self) -> Outcome<*mut T> {
        match self.0.is_null() {
            true => Err(Error::new(Problem::NullPointer, self.1, 0, 0)),
            false => Ok(self.0),
        }
    }

    /// # Safety
    /// The pointer is null, or valid for so many items for `'a`.
    #[inline]
    pub unsafe fn slice<'a>(self, length: usize) -> Outcome<&'a [T]> {
        match length {
            0 => Ok(&[]),
            // SAFETY: as the caller promises.
            _ => Ok(unsafe { slice::from_raw_parts(self.not_null()?, length) }),
        }
    }
}

/// An integer whose C type depends on the call. A datatype remembers that of each argument.
#[derive(Clone, Copy)]
pub enum Wide {
    Int(i32),
    Aint(isize),
    Count(i64),
}

impl Wide {
    pub fn value(self) -> i64 {
        match self {
            Self::Int(value) => value.into(),
            Self::Aint(value) => value as i64,
            Self::Count(value) => value,
        }
    }
}

impl Value for Wide {
    fn nearest(self) -> isize {
        self.value().nearest()
    }
}

/// An array of such integers.
#[derive(Clone, Copy)]
pub enum Integers<'a> {
    Int(&'a [i32]),
    Aint(&'a [isize]),
    Count(&'a [i64]),
}

impl Integers<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Int(values) => values.len(),
            Self::Aint(values) => values.len(),
            Self::Count(values) => values.len(),
        }
    }

    #[cfg_attr(spu, inline(never))]
    pub(crate) fn get(&self, index: usize) -> Wide {
        match self {
            Self::Int(values) => Wide::Int(values[index]),
            Self::Aint(values) => Wide::Aint(values[index]),
            Self::Count(values) => Wide::Count(values[index]),
        }
    }
}

/// `int`, `MPI_Aint` or `MPI_Count`.
pub trait Integer: Value + From<i16> + 'static {
    const GREATEST: Self;

    fn wide(self) -> Wide;
    fn array(values: &[Self]) -> Integers<'_>;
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
            const GREATEST: Self = Self::MAX;

            fn wide(self) -> Wide {
                Wide::$width(self)
            }

            fn array(values: &[Self]) -> Integers<'_> {
                Integers::$width(values)
            }
        }
    )*};
}

integers!(i32: Int, isize: Aint, i64: Count);

/// An array whose length follows from the call's other arguments.
#[derive(Clone, Copy)]
pub struct OpenArray<'a>(At<*mut i32>, PhantomData<&'a [i32]>);

impl<'a> OpenArray<'a> {
    /// # Safety
    /// The pointer is null, or valid for `'a` for as many items as the standard says.
    pub unsafe fn new(items: At<*mut i32>) -> Self {
        Self(items, PhantomData)
    }

    pub(crate) fn first(self, length: usize) -> Outcome<At<&'a [i32]>> {
        // SAFETY: calls ask only for what the standard says is there.
        Ok(self.0.part(unsafe { self.0.slice(length)? }))
    }
}

/// A string that a call returns. With a terminator, it fits the room that the standard lays down.
pub type Text = Cow<'static, [u8]>;

/// As much of a string as fits so many bytes with a terminator.
pub fn shorten(text: &[u8], capacity: i32) -> &[u8] {
    &text[..text.len().min(capacity as usize - 1)]
}

/// Writes as many values as there is room for.
pub fn fill<T>(room: &[Cell<T>], values: impl IntoIterator<Item = T>) {
    room.iter()
        .zip(values)
        .for_each(|(place, value)| place.set(value));
}
