//! The checks of handles.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::{Buffer, Datatype};

use crate::argument::{At, Integer, Out};
use crate::error::{Errhandler, Outcome};
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::object::datatype::{self, Type};
use crate::object::group::{self, Group};
use crate::object::info::{self, Info};
use crate::object::operator::Operator;
use crate::request::Requests;

#[inline(always)]
pub fn comm(handle: At<Handle>) -> Outcome<&'static Comm> {
    comm::find(handle.0).ok_or_else(|| handle.reject(Problem::BadComm))
}

pub fn intracomm(handle: At<Handle>) -> Outcome<&'static Comm> {
    Some(comm(handle)?)
        .filter(|it| !it.is_inter())
        .ok_or_else(|| handle.reject(Problem::NotIntracomm))
}

pub fn intercomm(handle: At<Handle>) -> Outcome<&'static Comm> {
    Some(comm(handle)?)
        .filter(|it| it.is_inter())
        .ok_or_else(|| handle.reject(Problem::NotIntercomm))
}

pub fn group(handle: At<Handle>) -> Outcome<Group> {
    group::find(handle.0).ok_or_else(|| handle.reject(Problem::BadGroup))
}

pub fn datatype(handle: At<Handle>) -> Outcome<Datatype> {
    match datatype::predefined(handle.0) {
        Some((element, _)) => Ok(datatype::layout_of(element)),
        None => datatype::derived(handle, false),
    }
}

pub fn oldtype(handle: At<Handle>) -> Outcome<Type> {
    Type::find(handle.0).ok_or_else(|| handle.reject(Problem::BadDatatype))
}

pub unsafe fn oldtypes(handles: At<*mut Handle>, count: At<impl Integer>) -> Outcome<Vec<Type>> {
    // SAFETY: as the caller promises.
    let all = unsafe { super::array(handles, count)? };
    all.iter()
        .map(|&handle| oldtype(handles.part(handle)))
        .collect()
}

/// An operator with the datatype that it is to work on. Like the buffers, it is checked only on
/// the ranks that use it.
#[derive(Clone, Copy)]
pub struct Op(At<Handle>, At<Handle>);

#[inline(always)]
pub fn op(operator: At<Handle>, datatype: At<Handle>) -> Outcome<Op> {
    Ok(Op(operator, datatype))
}

impl Op {
    /// One of the reduction's buffers. Pairs are combined, and travel, as whole C structs.
    #[inline(always)]
    pub fn operand(self, buffer: Buffer) -> Buffer {
        match datatype::predefined(self.1.0) {
            // SAFETY: the program's array is one of such structs, with their padding.
            Some((element, family)) if datatype::may_have_holes(family) => unsafe {
                Buffer::new(buffer.address(), buffer.count(), Datatype::Basic(element))
            },
            _ => buffer,
        }
    }

    pub fn handle(self) -> Handle {
        self.0.0
    }

    #[cfg_attr(spu, inline)]
    #[cfg_attr(not(spu), inline(always))]
    pub fn checked(self) -> Outcome<Operator> {
        Operator::find(self.0, self.1)
    }
}

pub fn errhandler(handle: At<Handle>) -> Outcome<Errhandler> {
    crate::calls::find_errhandler(handle.0).ok_or_else(|| handle.reject(Problem::BadErrhandler))
}

pub fn info_object(handle: At<Handle>) -> Outcome<Info> {
    info::find(handle.0).ok_or_else(|| handle.reject(Problem::BadInfo))
}

pub fn info(handle: At<Handle>) -> Outcome<Option<Info>> {
    // `MPI_INFO_ENV` holds no hints, and an SPE need not link it.
    if [abi::MPI_INFO_NULL, abi::MPI_INFO_ENV].contains(&handle.0.0) {
        return Ok(None);
    }
    let found = info::INFOS.get(handle.0).map(Some);
    found.ok_or_else(|| handle.reject(Problem::BadInfo))
}

pub use info as hints;

#[inline(always)]
pub unsafe fn request(handle: At<*mut Handle>) -> Outcome<Out<Handle>> {
    // SAFETY: as the caller promises.
    unsafe { super::out(handle) }
}

#[inline]
pub unsafe fn requests(handles: At<*mut Handle>, count: At<c_int>) -> Outcome<Requests> {
    // SAFETY: as the caller promises.
    let all: &[Cell<Handle>] = unsafe { super::array_out(handles, count)? };
    Requests::new(handles.part(all))
}

pub use requests as kept_requests;
