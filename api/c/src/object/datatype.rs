//! Datatypes, with what MPI keeps about them besides their layout.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};
use core::ffi::c_int;
use core::ops::Deref;

use moc_calls::abi::Family;
use moc_calls::{Problem, abi};
use moc_runtime::Element;
use moc_runtime::datatype::{Block, Datatype, Format};

use super::attribute::Attributes;
use crate::argument::{At, Wide, Width};
use crate::engine;
use crate::error::Outcome;
use crate::handle::{Handle, Kind, Table};
use crate::request::staging::STAGING;
use crate::state::{FORMAT, Global, HOOKS};

const PREDEFINED: &[Option<(Element, Family)>] =
    include!(concat!(env!("OUT_DIR"), "/datatypes.rs"));

#[inline(always)]
pub fn predefined(handle: Handle) -> Option<(Element, Family)> {
    *PREDEFINED.get(handle.0.wrapping_sub(abi::MPI_DATATYPE_NULL))?
}

/// The predefined datatypes, with their handles.
pub fn all_predefined() -> impl Iterator<Item = (Handle, Element, Family)> {
    (abi::MPI_DATATYPE_NULL..)
        .zip(PREDEFINED)
        .filter_map(|(handle, it)| it.map(|it| (Handle(handle), it.0, it.1)))
}

/// Whether [`layout_of`] may be derived for an element of this family.
#[inline(always)]
pub fn may_have_holes(family: Family) -> bool {
    cfg!(not(spu)) && family == Family::Pair
}

/// The layout of a predefined datatype.
///
/// A pair such as `MPI_DOUBLE_INT` is a struct with a hole. On a Cell it travels with its padding
/// instead, or else every program would have to link the code that packs.
pub fn layout_of(element: Element) -> Datatype {
    let has_hole = |value: &Element| value.size() != size_of::<c_int>();
    let value = element
        .located_value()
        .filter(|it| cfg!(not(spu)) && has_hole(it) && FORMAT.get() == Format::Native);
    let structure = value.and_then(|value| {
        HOOKS.staging.set(Some(&STAGING));
        let field = |offset, element| Block::row(offset as isize, 1, Datatype::Basic(element));
        Datatype::structure(alloc::vec![
            field(0, value),
            field(element.size() / 2, Element::I32)
        ])
    });
    structure.unwrap_or(Datatype::Basic(element))
}

/// The usual datatype for an element.
pub fn named_after(element: Element) -> Handle {
    let is_it = |&(handle, its, _): &(Handle, Element, Family)| {
        its == element && (handle.0 >= abi::FIRST_C_DATATYPE || element == Element::Aint)
    };
    all_predefined()
        .find(is_it)
        .map_or(Handle::NO_DATATYPE, |it| it.0)
}

/// The layout of a datatype that the program has made.
pub fn derived(handle: At<Handle>, needs_commit: bool) -> Outcome<Datatype> {
    let layout = |it: &Type| (it.is_committed.get() || !needs_commit).then(|| it.layout.clone());
    let found = TYPES
        .with(handle.0, layout)
        .ok_or_else(|| handle.reject(Problem::BadDatatype))?;
    found.ok_or_else(|| handle.reject(Problem::Uncommitted))
}

/// The family of a derived datatype that stands for a Fortran type.
pub fn fortran_family(handle: Handle) -> Option<Family> {
    TYPES.with(handle, |it| it.recipe.fortran_family())?
}

/// The arguments that a datatype was made of, sorted by their C types.
#[derive(Clone, Default, PartialEq)]
pub struct Recipe {
    pub combiner: c_int,
    pub integers: Vec<c_int>,
    pub addresses: Vec<isize>,
    pub large_counts: Vec<i64>,
    pub datatypes: Vec<Handle>,
}

impl Recipe {
    pub fn new(combiner: c_int) -> Self {
        Self {
            combiner,
            ..Self::default()
        }
    }

    pub fn add(&mut self, Wide { value, width }: Wide) {
        match width {
            Width::Int => self.integers.push(value as c_int),
            Width::Aint => self.addresses.push(value as isize),
            Width::Count => self.large_counts.push(value),
        }
    }

    fn is_predefined(&self) -> bool {
        self.combiner == abi::MPI_COMBINER_NAMED || self.fortran_family().is_some()
    }

    fn fortran_family(&self) -> Option<Family> {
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
    pub recipe: Recipe,
    pub is_committed: Cell<bool>,
    pub name: RefCell<Option<Vec<u8>>>,
    pub attributes: Attributes,
    /// How many times the program, and the recipes of other datatypes, hold its handle.
    uses: Cell<usize>,
}

#[derive(Clone)]
pub struct Type(Rc<Object>);

impl Deref for Type {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

static TYPES: Table<Type> = Table::new(Kind::Datatype);
/// The predefined datatypes that have been asked for as objects.
static NAMED: Global<RefCell<Vec<Type>>> = Global(RefCell::new(Vec::new()));

impl Type {
    fn new(handle: Handle, layout: Datatype, recipe: Recipe) -> Self {
        let is_committed = Cell::new(recipe.is_predefined());
        let (name, attributes) = Default::default();
        Self(Rc::new(Object {
            handle,
            layout,
            recipe,
            is_committed,
            name,
            attributes,
            uses: Cell::new(1),
        }))
    }

    pub fn find(handle: Handle) -> Option<Self> {
        let Some((element, _)) = predefined(handle) else {
            return TYPES.get(handle);
        };
        let mut named = NAMED.borrow_mut();
        named
            .iter()
            .find(|it| it.handle == handle)
            .cloned()
            .or_else(|| {
                named.push(Self::new(
                    handle,
                    layout_of(element),
                    Recipe::new(abi::MPI_COMBINER_NAMED),
                ));
                named.last().cloned()
            })
    }

    pub fn create(layout: Datatype, recipe: Recipe) -> Handle {
        if HOOKS.staging.replace(Some(&STAGING)).is_none() {
            // SAFETY: datatypes are made only while the library runs.
            unsafe { engine::accept_rows() };
        }
        recipe.datatypes.iter().for_each(|&part| Self::retain(part));
        TYPES.insert_with(|handle| Self::new(handle, layout, recipe))
    }

    /// The one datatype that has this recipe for a Fortran type.
    pub fn fortran(element: Element, recipe: Recipe) -> Handle {
        let known = TYPES.find(|it| it.recipe == recipe);
        known.unwrap_or_else(|| {
            TYPES.insert_with(|handle| Self::new(handle, Datatype::Basic(element), recipe))
        })
    }

    pub fn is_predefined(&self) -> bool {
        self.recipe.is_predefined()
    }

    /// Notes that something more holds a handle.
    pub fn retain(handle: Handle) {
        TYPES.with(handle, |it| it.uses.set(it.uses.get() + 1));
    }

    /// Retains a handle until the result is dropped.
    pub fn hold(handle: Handle) -> impl Any {
        struct Held(Handle);
        impl Drop for Held {
            fn drop(&mut self) {
                // No call is left to return an attribute's error.
                _ = Type::release(self.0);
            }
        }
        Self::retain(handle);
        Held(handle)
    }

    /// Notes that something has let go of a handle, and frees the datatype if that was the last.
    pub fn release(handle: Handle) -> Outcome {
        let mut released = alloc::vec![handle];
        while let Some(handle) = released.pop() {
            let Some(datatype) = TYPES.get(handle).filter(|it| !it.is_predefined()) else {
                continue;
            };
            if datatype.uses.get() == 1 {
                datatype.attributes.clear(handle)?;
                TYPES.remove(handle);
                released.extend(&datatype.recipe.datatypes);
            }
            datatype.uses.set(datatype.uses.get() - 1);
        }
        Ok(())
    }
}
