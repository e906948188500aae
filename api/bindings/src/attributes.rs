//! The values of attributes.
//!
//! C sets and gets pointers. Fortran sets an integer, which C gets a pointer to; and what C has set,
//! Fortran gets as an integer. So an integer of Fortran's is kept in a *cell*, and the attribute is
//! the cell's address. Any number of attributes may share a cell, so none is ever freed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use moc_calls::abi::*;

use crate::Address;
use crate::abi::Class;
use crate::argument::read;
use crate::conversion::Conversion;

struct Cells {
    by_value: BTreeMap<isize, &'static isize>,
    addresses: BTreeSet<usize>,
}

fn cells() -> MutexGuard<'static, Cells> {
    static CELLS: Mutex<Cells> = Mutex::new(Cells {
        by_value: BTreeMap::new(),
        addresses: BTreeSet::new(),
    });
    CELLS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The cell that holds a value. On a little-endian machine C may read it as an `int` too.
pub fn cell(value: isize) -> Address {
    let mut cells = cells();
    let cell = *(cells.by_value.entry(value)).or_insert_with(|| Box::leak(Box::new(value)));
    let address = std::ptr::from_ref(cell).cast_mut().cast::<u8>();
    cells.addresses.insert(address.addr());
    address
}

/// The class of the constant that a predefined attribute points to.
fn class_of(key: i32) -> Option<Class> {
    match key {
        MPI_HOST | MPI_IO => Some(Class::Rank),
        MPI_LASTUSEDCODE => Some(Class::Error),
        MPI_WIN_CREATE_FLAVOR => Some(Class::Flavor),
        MPI_WIN_MODEL => Some(Class::Model),
        _ => None,
    }
}

pub unsafe fn in_c(key: i32, value: Address) -> Address {
    // SAFETY: such an attribute points to an `int`.
    class_of(key).map_or(value, |it| cell(it.export(unsafe { read(value) }) as isize))
}

pub unsafe fn in_fortran(key: i32, value: Address) -> isize {
    // SAFETY: a predefined attribute points to what the standard says, and a cell to an `isize`.
    unsafe {
        let value = in_c(key, value);
        match key {
            MPI_TAG_UB | MPI_WTIME_IS_GLOBAL | MPI_APPNUM | MPI_UNIVERSE_SIZE
            | MPI_WIN_DISP_UNIT => read::<i32>(value) as isize,
            MPI_WIN_SIZE => read(value),
            _ if cells().addresses.contains(&value.addr()) => read(value),
            _ => value.expose_provenance() as isize,
        }
    }
}
