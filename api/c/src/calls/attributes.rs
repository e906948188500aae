//! Attributes.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::abi;

use super::{LAST_CLASS, answer, world};
use crate::argument::Out;
use crate::engine;
use crate::error::Outcome;
use crate::handle::Handle;
use crate::object::attribute::{Key, Owner};
use crate::object::comm::{self, Comm};
use crate::object::datatype::Type;
use crate::state::{Global, HOOKS, HOSTS};

/// The attributes that every communicator has, each a pointer to an `int`.
fn predefined(key: c_int) -> Outcome<Option<*const c_int>> {
    static APPLICATION: Global<Cell<c_int>> = Global(Cell::new(0));
    static UNIVERSE_SIZE: Global<Cell<c_int>> = Global(Cell::new(0));
    let value: *const c_int = match key {
        abi::MPI_TAG_UB => &c_int::MAX,
        abi::MPI_HOST => &abi::MPI_PROC_NULL,
        abi::MPI_IO => &abi::MPI_ANY_SOURCE,
        abi::MPI_WTIME_IS_GLOBAL if !HOSTS.get().is_empty() => &0,
        // Native ranks read the host's monotonic clock, and a Cell has one timebase.
        abi::MPI_WTIME_IS_GLOBAL => &1,
        abi::MPI_LASTUSEDCODE => LAST_CLASS.as_ptr(),
        abi::MPI_UNIVERSE_SIZE => {
            UNIVERSE_SIZE.set(world()?.size() as c_int);
            UNIVERSE_SIZE.as_ptr()
        }
        abi::MPI_APPNUM => {
            APPLICATION.set(engine::application());
            APPLICATION.as_ptr()
        }
        _ => return Ok(None),
    };
    Ok(Some(value))
}

fn found(attribute: Option<*mut u8>, value: Out<*mut u8>, flag: Out<c_int>) -> Outcome {
    flag.set(attribute.is_some().into());
    attribute.map_or(Ok(()), |attribute| answer(value, attribute))
}

fn free_key(key: Out<c_int>, owner: Owner) -> Outcome {
    Key::find(key.get(), owner)?.free();
    answer(key, abi::MPI_KEYVAL_INVALID)
}

/// The standard lets a library learn of `MPI_Finalize` by an attribute of `MPI_COMM_SELF`.
fn delete_at_finalize() -> Outcome {
    let mut comms = [Handle::SELF, Handle::WORLD]
        .into_iter()
        .filter_map(comm::find);
    comms.try_for_each(|comm| comm.details().attributes.clear(comm.handle))
}

pub fn comm_create_keyval(
    copy: *mut u8,
    delete: *mut u8,
    key: Out<c_int>,
    state: *mut u8,
) -> Outcome {
    HOOKS.delete_attributes.set(Some(delete_at_finalize));
    answer(key, Key::create(Owner::Comm, copy, delete, state))
}

pub fn comm_free_keyval(key: Out<c_int>) -> Outcome {
    free_key(key, Owner::Comm)
}

pub fn comm_set_attr(comm: &Comm, key: c_int, value: *mut u8) -> Outcome {
    comm.details()
        .attributes
        .set(comm.handle, Key::find(key, Owner::Comm)?, value)
}

pub fn comm_get_attr(comm: &Comm, key: c_int, value: Out<*mut u8>, flag: Out<c_int>) -> Outcome {
    let attribute = match predefined(key)? {
        Some(attribute) => Some(attribute.cast_mut().cast()),
        None => comm
            .details()
            .attributes
            .get(&*Key::find(key, Owner::Comm)?),
    };
    found(attribute, value, flag)
}

pub fn comm_delete_attr(comm: &Comm, key: c_int) -> Outcome {
    comm.details()
        .attributes
        .delete(comm.handle, &*Key::find(key, Owner::Comm)?)
}

pub fn type_create_keyval(
    copy: *mut u8,
    delete: *mut u8,
    key: Out<c_int>,
    state: *mut u8,
) -> Outcome {
    answer(key, Key::create(Owner::Datatype, copy, delete, state))
}

pub fn type_free_keyval(key: Out<c_int>) -> Outcome {
    free_key(key, Owner::Datatype)
}

pub fn type_set_attr(datatype: Type, key: c_int, value: *mut u8) -> Outcome {
    datatype
        .attributes
        .set(datatype.handle, Key::find(key, Owner::Datatype)?, value)
}

pub fn type_get_attr(datatype: Type, key: c_int, value: Out<*mut u8>, flag: Out<c_int>) -> Outcome {
    found(
        datatype.attributes.get(&*Key::find(key, Owner::Datatype)?),
        value,
        flag,
    )
}

pub fn type_delete_attr(datatype: Type, key: c_int) -> Outcome {
    datatype
        .attributes
        .delete(datatype.handle, &*Key::find(key, Owner::Datatype)?)
}
