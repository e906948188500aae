//! The argument checks: one function for each kind of argument in the table of calls.
//!
//! Each takes the C value, and after it the parts that its row names. Before it comes the rank, or
//! the call's communicator, if the check needs one. Those that are `unsafe` ask what the standard
//! asks of a program: that a pointer which is not null is valid for what the call does with it.

mod buffers;
mod objects;

use core::cell::Cell;
use core::ffi::{CStr, c_int};

use moc_calls::{Problem, abi};
use moc_runtime::mpi::{At, Integer, Integers, OpenArray, Outcome, Wide};

pub use buffers::*;
pub use objects::*;

use crate::results::{Label, Optional, Out, Room};
use crate::status::{Status, Statuses};

#[inline(always)]
fn length<T: Integer>(count: At<T>) -> Outcome<usize> {
    let limit = T::GREATEST.nearest();
    usize::try_from(count.0.nearest()).map_err(|_| count.reject_against(Problem::BadCount, limit))
}

pub fn count<T: Integer>(count: At<T>) -> Outcome<Wide> {
    length(count).and(wide(count))
}

pub fn wide<T: Integer>(value: At<T>) -> Outcome<Wide> {
    Ok(value.0.wide())
}

#[inline(always)]
pub unsafe fn out<T: 'static>(pointer: At<*mut T>) -> Outcome<Out<T>> {
    // SAFETY: as the caller promises. A `Cell` has the layout of its contents.
    Ok(unsafe { &*pointer.not_null()?.cast() })
}

pub use {out as flag, out as request, out as wide_out};

pub unsafe fn optional<T: 'static>(pointer: At<*mut T>) -> Outcome<Optional<T>> {
    // SAFETY: as the caller promises. A `Cell` has the layout of its contents.
    Ok(Optional(unsafe { pointer.0.cast::<Cell<T>>().as_ref() }))
}

/// The body says of what type it is.
pub unsafe fn value<T: 'static>(pointer: At<*mut u8>) -> Outcome<Out<T>> {
    // SAFETY: as the caller promises.
    unsafe { out(pointer.part(pointer.0.cast())) }
}

pub use {location as optional_array, value as value_room};

pub unsafe fn address_out(pointer: At<*mut u8>) -> Outcome<Out<*mut u8>> {
    // SAFETY: as the caller promises.
    unsafe { value(pointer) }
}

pub unsafe fn label(room: At<*mut u8>, size: At<*mut c_int>) -> Outcome<Label> {
    // SAFETY: as the caller promises.
    Ok(Label(room.0, unsafe { optional(size)? }.0))
}

#[inline]
pub unsafe fn array<T>(items: At<*mut T>, count: At<impl Integer>) -> Outcome<&'static [T]> {
    // SAFETY: as the caller promises.
    unsafe { items.slice(length(count)?) }
}

#[inline]
pub unsafe fn array_out<T>(
    items: At<*mut T>,
    count: At<impl Integer>,
) -> Outcome<&'static [Cell<T>]> {
    // SAFETY: as the caller promises. A `Cell` has the layout of its contents.
    unsafe { array(items.part(items.0.cast()), count) }
}

pub unsafe fn wide_array<T: Integer>(
    items: At<*mut T>,
    count: At<impl Integer>,
) -> Outcome<Integers<'static>> {
    // SAFETY: as the caller promises.
    unsafe { array(items, count) }.map(T::array)
}

pub unsafe fn open_array(items: At<*mut c_int>) -> Outcome<OpenArray<'static>> {
    // SAFETY: as the caller promises.
    Ok(unsafe { OpenArray::new(items) })
}

pub unsafe fn ranges(ranges: At<*mut c_int>, count: At<c_int>) -> Outcome<&'static [[c_int; 3]]> {
    // SAFETY: as the caller promises.
    unsafe { array(ranges.part(ranges.0.cast()), count) }
}

/// `None` is `MPI_UNWEIGHTED`.
pub unsafe fn weights(weights: At<*mut c_int>) -> Outcome<Option<OpenArray<'static>>> {
    let items = match weights.0.addr() {
        abi::MPI_UNWEIGHTED => return Ok(None),
        abi::MPI_WEIGHTS_EMPTY => core::ptr::null_mut(),
        _ => weights.0,
    };
    // SAFETY: as the caller promises.
    unsafe { open_array(weights.part(items)) }.map(Some)
}

/// It is empty if the program does not want the weights.
pub unsafe fn weights_out(
    weights: At<*mut c_int>,
    count: At<c_int>,
) -> Outcome<&'static [Cell<c_int>]> {
    match weights.0.addr() {
        0 | abi::MPI_UNWEIGHTED | abi::MPI_WEIGHTS_EMPTY => Ok(&[]),
        // SAFETY: as the caller promises.
        _ => unsafe { array_out(weights, count) },
    }
}

/// An argument that the body looks at by itself.
pub fn location<T>(argument: At<T>) -> Outcome<T> {
    Ok(argument.0)
}

pub use location as info_object;

pub unsafe fn text(room: At<*mut u8>) -> Outcome<Room> {
    room.not_null().map(Room)
}

pub unsafe fn string(text: At<*mut u8>) -> Outcome<&'static [u8]> {
    // SAFETY: as the caller promises.
    Ok(unsafe { CStr::from_ptr(text.not_null()?.cast()) }.to_bytes())
}

pub unsafe fn info_key(key: At<*mut u8>) -> Outcome<&'static [u8]> {
    const LONGEST: isize = abi::MPI_MAX_INFO_KEY as isize - 1;
    // SAFETY: as the caller promises.
    let text = unsafe { string(key)? };
    match text.len() as isize {
        1..=LONGEST => Ok(text),
        length => Err(key
            .part(length)
            .reject_against(Problem::BadInfoKey, LONGEST)),
    }
}

pub unsafe fn datarep(name: At<*mut u8>) -> Outcome<moc_runtime::datatype::Format> {
    // SAFETY: as the caller promises.
    match unsafe { string(name)? } {
        b"external32" => Ok(moc_runtime::datatype::Format::External32),
        _ => Err(name.part(0).reject(Problem::BadDatarep)),
    }
}

/// `None` is `MPI_STATUS_IGNORE`.
#[inline(always)]
pub unsafe fn status(status: At<*mut Status>) -> Outcome<Option<&'static Status>> {
    // SAFETY: as the caller promises.
    Ok(unsafe { status.0.as_ref() })
}

pub unsafe fn status_in(status: At<*mut Status>) -> Outcome<&'static Status> {
    // SAFETY: as the caller promises.
    Ok(unsafe { &*status.not_null()? })
}

pub use status_in as status_out;

#[inline]
pub unsafe fn statuses(statuses: At<*mut Status>, count: At<c_int>) -> Outcome<Statuses> {
    match statuses.0.is_null() {
        true => Ok(Statuses(&[])),
        // SAFETY: as the caller promises.
        false => unsafe { array(statuses, count) }.map(Statuses),
    }
}

pub fn thread_level(level: At<c_int>) -> Outcome<c_int> {
    use abi::{MPI_THREAD_FUNNELED, MPI_THREAD_MULTIPLE, MPI_THREAD_SERIALIZED, MPI_THREAD_SINGLE};
    match level.0 {
        MPI_THREAD_SINGLE | MPI_THREAD_FUNNELED | MPI_THREAD_SERIALIZED | MPI_THREAD_MULTIPLE => {
            Ok(level.0)
        }
        _ => Err(level.reject(Problem::BadValue)),
    }
}

#[inline(always)]
pub fn tag(tag: At<c_int>) -> Outcome<c_int> {
    tag.tag()
}

/// `None` is `MPI_ANY_TAG`.
#[inline(always)]
pub fn any_tag(tag: At<c_int>) -> Outcome<Option<c_int>> {
    match tag.0 {
        abi::MPI_ANY_TAG => Ok(None),
        _ => tag.tag().map(Some),
    }
}
