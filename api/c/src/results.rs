//! Writing what a body returns to the places that the program has passed.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::abi;
use moc_runtime::mpi::{Completion, Handle, Info, Integer, Outcome, Text};

use crate::library::PROCESS;
use crate::status::Status;

/// Where a call writes a result. It is valid until the call returns.
pub type Out<T> = &'static Cell<T>;

/// Room for a string, of the size that the standard lays down for the call.
#[derive(Clone, Copy)]
pub struct Room(pub(crate) *mut u8);

/// A place that the program need not pass.
pub struct Optional<T: 'static>(pub Option<Out<T>>);

/// Room for a string, with its size. Either may be missing.
pub struct Label(pub(crate) *mut u8, pub(crate) Option<Out<c_int>>);

pub trait Answer<Place> {
    /// Fails only with the error of the operation that it describes.
    fn store(self, place: Place) -> Outcome;
}

macro_rules! answers {
    ($($(#[$doc:meta])* $([$($generics:tt)*])? |$value:ident: $type:ty, $place:ident: $its:ty| $store:expr;)*) => {$(
        $(#[$doc])*
        impl$(<$($generics)*>)? Answer<$its> for $type {
            #[inline(always)]
            fn store(self, $place: $its) -> Outcome {
                let $value = self;
                $store;
                Ok(())
            }
        }
    )*};
}

/// A number, or `MPI_UNDEFINED` if it does not fit.
#[inline(always)]
fn fitted<T: Integer>(value: impl TryInto<T>) -> T {
    value
        .try_into()
        .unwrap_or(T::from(abi::MPI_UNDEFINED as i16))
}

answers! {
    |value: bool, place: Out<c_int>| place.set(value.into());
    |value: c_int, place: Out<c_int>| place.set(value);
    [T: Integer + TryFrom<usize>] |value: usize, place: Out<T>| place.set(fitted(value));
    [T: Integer + TryFrom<isize>] |value: isize, place: Out<T>| place.set(fitted(value));
    [T: Integer + TryFrom<i64>] |value: i64, place: Out<T>| place.set(fitted(value));
    |value: *mut u8, place: Out<*mut u8>| place.set(value);
    |value: Handle, place: Out<Handle>| place.set(value);
    |value: Info, place: Out<Handle>| place.set(PROCESS.add_info(value));
    |value: Text, place: Room| place.write(&value);
    /// A string and its length.
    |value: Text, place: (Room, Out<c_int>)| {
        place.0.write(&value);
        place.1.set(value.len() as c_int)
    };
    /// As much of a string as fits, and the size that all of it needs.
    |value: Text, place: Label| if let Some(size) = place.1 {
        if size.get() > 0 && !place.0.is_null() {
            Room(place.0).write(&value[..value.len().min(size.get() as usize - 1)]);
        }
        size.set(value.len() as c_int + 1)
    };
    /// `None` leaves the place as it is.
    [P, V: Answer<P>] |value: Option<V>, place: P| value.map_or(Ok(()), |it| it.store(place))?;
    |value: Outcome, _place: ()| value?;
    /// A place of `None` is `MPI_STATUS_IGNORE`.
    |value: Completion, place: Option<&Status>| {
        place.inspect(|it| it.set_compactly(&value.status));
        value.outcome?
    };
}

macro_rules! optional_answers {
    ($($type:ty: $its:ty),*) => {
        answers! { $(|value: $type, place: Optional<$its>| place.0.map_or(Ok(()), |it| value.store(it))?;)* }
    };
}

optional_answers!(bool: c_int, c_int: c_int, usize: c_int, i64: i64, Handle: Handle, Info: Handle);

impl Room {
    pub fn write(self, text: &[u8]) {
        // SAFETY: a `Text` fits the room that the standard lays down, with its terminator.
        unsafe {
            self.0.copy_from_nonoverlapping(text.as_ptr(), text.len());
            self.0.add(text.len()).write(0);
        }
    }
}
