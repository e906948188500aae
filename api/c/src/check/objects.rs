//! The checks of handles and ranks.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::Problem;
use moc_runtime::coll::Root;
use moc_runtime::datatype::Datatype;
use moc_runtime::mpi::{
    At, Comm, File, Group, Handle, Info, Integer, Op, Outcome, Session, Source, Type, Window,
};

use crate::library::{Mpi, PROCESS};

#[cfg_attr(spu, inline(never))]
#[cfg_attr(not(spu), inline(always))]
pub unsafe fn comm(mpi: &Mpi, handle: At<Handle>) -> Outcome<&Comm> {
    // SAFETY: a program's callback may not free the communicator of the call that runs it, and where
    // another thread could, `host::guarded` keeps it.
    unsafe { mpi.find_comm(handle.0) }.ok_or_else(|| handle.reject(Problem::BadComm))
}

pub unsafe fn intracomm(mpi: &Mpi, handle: At<Handle>) -> Outcome<&Comm> {
    // SAFETY: as the caller promises.
    let comm = Some(unsafe { comm(mpi, handle)? }).filter(|it| !it.is_inter());
    comm.ok_or_else(|| handle.reject(Problem::NotIntracomm))
}

pub unsafe fn intercomm(mpi: &Mpi, handle: At<Handle>) -> Outcome<&Comm> {
    // SAFETY: as the caller promises.
    let comm = Some(unsafe { comm(mpi, handle)? }).filter(|it| it.is_inter());
    comm.ok_or_else(|| handle.reject(Problem::NotIntercomm))
}

#[inline(always)]
pub fn dest(comm: &Comm, rank: At<c_int>) -> Outcome<Option<u32>> {
    comm.dest(rank)
}

#[inline(always)]
pub fn source(comm: &Comm, rank: At<c_int>) -> Outcome<Source> {
    comm.source(rank)
}

#[inline(always)]
pub fn root(comm: &Comm, rank: At<c_int>) -> Outcome<Root> {
    comm.root(rank)
}

pub fn group(mpi: &Mpi, handle: At<Handle>) -> Outcome<Group> {
    mpi.group(handle)
}

pub fn datatype(mpi: &Mpi, handle: At<Handle>) -> Outcome<Datatype> {
    mpi.datatype(handle)
}

pub fn oldtype(mpi: &Mpi, handle: At<Handle>) -> Outcome<Type> {
    mpi.oldtype(handle)
}

pub unsafe fn oldtypes(
    mpi: &Mpi,
    handles: At<*mut Handle>,
    count: At<impl Integer>,
) -> Outcome<Vec<Type>> {
    // SAFETY: as the caller promises.
    let all = unsafe { super::array(handles, count)? };
    all.iter()
        .map(|&it| mpi.oldtype(handles.part(it)))
        .collect()
}

#[inline(always)]
pub fn op(operator: At<Handle>, datatype: At<Handle>) -> Outcome<Op> {
    Ok(Op { operator, datatype })
}

#[inline(always)]
pub fn win(mpi: &Mpi, handle: At<Handle>) -> Outcome<Rc<Window>> {
    mpi.window(handle)
}

pub fn file(mpi: &Mpi, handle: At<Handle>) -> Outcome<Rc<File>> {
    mpi.file(handle)
}

pub fn session(mpi: &Mpi, handle: At<Handle>) -> Outcome<Rc<Session>> {
    mpi.session(handle)
}

pub fn errhandler(handle: At<Handle>) -> Outcome<Handle> {
    PROCESS.errhandler(handle, Some(Handle::NO_COMM))
}

pub fn win_errhandler(handle: At<Handle>) -> Outcome<Handle> {
    PROCESS.errhandler(handle, Some(Handle::NO_WINDOW))
}

pub fn file_errhandler(handle: At<Handle>) -> Outcome<Handle> {
    PROCESS.errhandler(handle, Some(Handle::NO_FILE))
}

pub fn session_errhandler(handle: At<Handle>) -> Outcome<Handle> {
    PROCESS.errhandler(handle, Some(Handle::NO_SESSION))
}

pub fn info(handle: At<Handle>) -> Outcome<Info> {
    PROCESS.hints(handle)
}

pub fn hints(handle: At<Handle>) -> Outcome {
    PROCESS.ignore_hints(handle)
}

#[inline(always)]
pub unsafe fn requests(
    mpi: &Mpi,
    handles: At<*mut Handle>,
    count: At<c_int>,
) -> Outcome<&'static [Cell<Handle>]> {
    // SAFETY: as the caller promises.
    let all = unsafe { super::array_out(handles, count)? };
    mpi.requests(handles.part(all)).map(|()| all)
}

pub use requests as kept_requests;
