//! The argument checks: one function for each kind of argument in the table of calls.
//!
//! Each takes the C value, and after it the parts that its row names, or the call's communicator.
//! Those that are `unsafe` ask what the standard asks of a program: that a pointer which is not
//! null is valid for what the call does with it.

mod buffers;
mod objects;

use core::cell::Cell;
use core::ffi::{CStr, c_int};

use moc_calls::{Problem, abi};
use moc_runtime::schedule::Root;

pub use buffers::*;
pub use objects::*;

use crate::argument::{At, Integer, Integers, OpenArray, Out, Text, Wide, WideArray};
use crate::error::{Error, Outcome};
use crate::object::comm::Comm;
use crate::status::{Status, StatusOut, Statuses};

#[inline(always)]
pub fn not_null<T>(pointer: At<*mut T>) -> Outcome<*mut T> {
    match pointer.0.is_null() {
        true => Err(Error::new(Problem::NullPointer, pointer.1, 0, 0)),
        false => Ok(pointer.0),
    }
}

#[inline(always)]
fn length<T: Integer>(count: At<T>) -> Outcome<usize> {
    let limit = T::GREATEST.nearest();
    usize::try_from(count.0.nearest()).map_err(|_| count.reject_against(Problem::BadCount, limit))
}

pub fn count<T: Integer>(count: At<T>) -> Outcome<Wide> {
    length(count).and(wide(count))
}

pub fn wide<T: Integer>(value: At<T>) -> Outcome<Wide> {
    Ok(Wide::of(value.0))
}

#[inline(always)]
pub unsafe fn out<T: 'static>(pointer: At<*mut T>) -> Outcome<Out<T>> {
    // SAFETY: as the caller promises. A `Cell` has the layout of its contents.
    Ok(unsafe { &*not_null(pointer)?.cast() })
}

pub use out as flag;

pub unsafe fn address_out(pointer: At<*mut u8>) -> Outcome<Out<*mut u8>> {
    // SAFETY: as the caller promises.
    unsafe { out(pointer.part(pointer.0.cast())) }
}

pub unsafe fn wide_out<T: Integer>(pointer: At<*mut T>) -> Outcome<Integers> {
    // SAFETY: as the caller promises.
    Ok(unsafe { Integers::new(not_null(pointer)?) })
}

pub unsafe fn array<T>(items: At<*mut T>, count: At<impl Integer>) -> Outcome<&'static [T]> {
    // SAFETY: as the caller promises.
    unsafe { items.slice(length(count)?) }
}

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
) -> Outcome<WideArray> {
    // SAFETY: as the caller promises.
    unsafe {
        Ok(WideArray {
            length: array(items, count)?.len(),
            integers: Integers::new(items.0),
        })
    }
}

pub unsafe fn open_array<T>(items: At<*mut T>) -> Outcome<OpenArray<T>> {
    Ok(OpenArray(items))
}

pub unsafe fn ranges(ranges: At<*mut c_int>, count: At<c_int>) -> Outcome<&'static [[c_int; 3]]> {
    // SAFETY: as the caller promises.
    unsafe { array(ranges.part(ranges.0.cast()), count) }
}

/// `None` is `MPI_UNWEIGHTED`.
pub unsafe fn weights(weights: At<*mut c_int>) -> Outcome<Option<OpenArray<c_int>>> {
    Ok(match weights.0.addr() {
        abi::MPI_UNWEIGHTED => None,
        abi::MPI_WEIGHTS_EMPTY => Some(OpenArray(weights.part(core::ptr::null_mut()))),
        _ => Some(OpenArray(weights)),
    })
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

pub fn location(address: At<*mut u8>) -> Outcome<*mut u8> {
    Ok(address.0)
}

pub unsafe fn text(room: At<*mut u8>) -> Outcome<Text> {
    not_null(room).map(Text)
}

pub unsafe fn string(text: At<*mut u8>) -> Outcome<&'static [u8]> {
    // SAFETY: as the caller promises.
    Ok(unsafe { CStr::from_ptr(not_null(text)?.cast()) }.to_bytes())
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

pub unsafe fn datarep(name: At<*mut u8>) -> Outcome {
    // SAFETY: as the caller promises.
    match unsafe { string(name)? } {
        b"external32" => Ok(()),
        _ => Err(name.part(0).reject(Problem::BadDatarep)),
    }
}

#[inline(always)]
pub unsafe fn status(status: At<*mut Status>) -> Outcome<StatusOut<'static>> {
    // SAFETY: as the caller promises.
    Ok(StatusOut(unsafe { status.0.as_ref() }))
}

pub unsafe fn status_in(status: At<*mut Status>) -> Outcome<&'static Status> {
    // SAFETY: as the caller promises.
    Ok(unsafe { &*not_null(status)? })
}

pub use status_in as status_out;

pub unsafe fn statuses(statuses: At<*mut Status>, count: At<c_int>) -> Outcome<Statuses> {
    Ok(Statuses(if statuses.0.is_null() {
        &[]
    } else {
        // SAFETY: as the caller promises.
        unsafe { array(statuses, count)? }
    }))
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

/// `None` is `MPI_PROC_NULL`.
#[inline(always)]
pub fn dest(rank: At<c_int>, comm: &Comm) -> Outcome<Option<u32>> {
    match rank.0 {
        abi::MPI_PROC_NULL => Ok(None),
        _ => Ok(Some(rank.below(comm.peers(), Problem::BadRank)? as u32)),
    }
}

/// Whom a receive is from.
#[derive(Clone, Copy)]
pub enum Source {
    Member(u32),
    Any,
    Nobody,
}

#[inline(always)]
pub fn source(rank: At<c_int>, comm: &Comm) -> Outcome<Source> {
    match rank.0 {
        abi::MPI_ANY_SOURCE => Ok(Source::Any),
        _ => Ok(dest(rank, comm)?.map_or(Source::Nobody, Source::Member)),
    }
}

#[inline]
pub fn root(rank: At<c_int>, comm: &Comm) -> Outcome<Root> {
    match rank.0 {
        abi::MPI_ROOT if comm.is_inter() => Ok(Root::Me),
        abi::MPI_PROC_NULL if comm.is_inter() => Ok(Root::Neighbour),
        _ => Ok(Root::Member(
            rank.below(comm.peers(), Problem::BadRoot)? as u32
        )),
    }
}

#[inline(always)]
pub fn tag(tag: At<c_int>) -> Outcome<c_int> {
    if tag.0 >= 0 {
        Ok(tag.0)
    } else {
        Err(tag.reject_against(Problem::BadTag, c_int::MAX as isize))
    }
}

/// `None` is `MPI_ANY_TAG`.
#[inline(always)]
pub fn any_tag(wanted: At<c_int>) -> Outcome<Option<c_int>> {
    if wanted.0 == abi::MPI_ANY_TAG {
        Ok(None)
    } else {
        tag(wanted).map(Some)
    }
}
