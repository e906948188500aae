//! Datatypes, with what MPI keeps about them besides their layout.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::Deref;

use moc_calls::abi::{self, Family};

use super::attribute::Attributes;
use super::name::Name;
use crate::datatype::Datatype;
use crate::mpi::base::argument::Wide;
use crate::mpi::base::handle::{Handle, Handled, Kind};
use crate::mpi::base::predefined;
use crate::types::Element;

/// The element of a buffer that is plainly an array of it. Any other needs a closer look.
#[inline(always)]
pub fn plain_array(address: *mut u8, count: isize, datatype: Handle) -> Option<Element> {
    /// So many of the largest element still fit an `isize`.
    const SAFE_COUNT: usize = isize::MAX as usize / 32;
    match predefined::find(datatype) {
        Some((element, family))
            if family != Family::Pair
                && count as usize <= SAFE_COUNT
                && address.addr() > abi::MPI_IN_PLACE =>
        {
            Some(element)
        }
        _ => {
            core::hint::cold_path();
            None
        }
    }
}

/// The arguments that a datatype was made of, sorted by their C types.
#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    pub combiner: i32,
    pub integers: Vec<i32>,
    pub addresses: Vec<isize>,
    pub large_counts: Vec<i64>,
    pub datatypes: Vec<Handle>,
}

impl Contents {
    pub fn new(combiner: i32) -> Self {
        Self {
            combiner,
            ..Self::default()
        }
    }

    pub fn add(&mut self, value: Wide) {
        match value {
            Wide::Int(value) => self.integers.push(value),
            Wide::Aint(value) => self.addresses.push(value),
            Wide::Count(value) => self.large_counts.push(value),
        }
    }

    pub fn is_predefined(&self) -> bool {
        self.combiner == abi::MPI_COMBINER_NAMED || self.fortran_family().is_some()
    }

    /// Its family, if it stands for a Fortran type of a given precision.
    pub fn fortran_family(&self) -> Option<Family> {
        match self.combiner {
            abi::MPI_COMBINER_F90_INTEGER => Some(Family::Integer),
            abi::MPI_COMBINER_F90_REAL => Some(Family::Real),
            abi::MPI_COMBINER_F90_COMPLEX => Some(Family::Complex),
            _ => None,
        }
    }
}

pub struct Object {
    pub handle: Handle,
    pub layout: Datatype,
    pub(crate) contents: Contents,
    pub(crate) is_committed: Cell<bool>,
    pub(crate) name: Name,
    pub(crate) attributes: Attributes,
    /// How many times the program, and the contents of other datatypes, hold its handle.
    pub(crate) uses: Cell<usize>,
    /// Each reduction that will give the handle to a program's operator has a clone.
    pub(crate) reductions: Rc<()>,
}

#[derive(Clone)]
pub struct Type(Rc<Object>);

impl Handled for Type {
    const KIND: Kind = Kind::Datatype;
}

impl Deref for Type {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Type {
    pub(crate) fn new(handle: Handle, layout: Datatype, contents: Contents) -> Self {
        let is_committed = Cell::new(contents.is_predefined());
        let (name, attributes, reductions) = Default::default();
        let uses = Cell::new(1);
        Self(Rc::new(Object {
            handle,
            layout,
            contents,
            is_committed,
            name,
            attributes,
            uses,
            reductions,
        }))
    }
}
