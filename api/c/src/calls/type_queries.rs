//! Asking about datatypes and addresses, and finding a datatype by its properties.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::abi::Family;
use moc_calls::{Problem, abi};
use moc_runtime::Element;
use moc_runtime::datatype::Datatype;

use super::{answer, fill};
use crate::argument::{At, Integers, Out, Text};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::datatype::{self, Recipe, Type};

pub fn type_size(datatype: Datatype, size: Integers) -> Outcome {
    size.set(datatype.measures().size);
    Ok(())
}

pub fn type_size_x(datatype: Datatype, size: Out<i64>) -> Outcome {
    answer(size, datatype.measures().size as i64)
}

pub fn type_get_extent(datatype: Datatype, lower_bound: Integers, extent: Integers) -> Outcome {
    let measures = datatype.measures();
    lower_bound.set(measures.lower_bound);
    extent.set(measures.extent);
    Ok(())
}

pub fn type_get_true_extent(
    datatype: Datatype,
    lower_bound: Integers,
    extent: Integers,
) -> Outcome {
    let measures = datatype.measures();
    lower_bound.set(measures.start);
    extent.set(measures.end.wrapping_sub(measures.start));
    Ok(())
}

pub fn type_get_extent_x(datatype: Datatype, lower_bound: Out<i64>, extent: Out<i64>) -> Outcome {
    type_get_extent(datatype, lower_bound.into(), extent.into())
}

pub fn type_get_true_extent_x(
    datatype: Datatype,
    lower_bound: Out<i64>,
    extent: Out<i64>,
) -> Outcome {
    type_get_true_extent(datatype, lower_bound.into(), extent.into())
}

fn narrow(datatype: &Type) -> Outcome<&Recipe> {
    Some(&datatype.recipe)
        .filter(|it| it.large_counts.is_empty())
        .ok_or_else(|| Error::of(Problem::LargeDatatype))
}

pub fn type_get_envelope(
    datatype: Type,
    integers: Out<c_int>,
    addresses: Out<c_int>,
    types: Out<c_int>,
    combiner: Out<c_int>,
) -> Outcome {
    let recipe = narrow(&datatype)?;
    integers.set(recipe.integers.len() as c_int);
    addresses.set(recipe.addresses.len() as c_int);
    types.set(recipe.datatypes.len() as c_int);
    answer(combiner, recipe.combiner)
}

pub fn type_get_envelope_c(
    datatype: Type,
    integers: Out<i64>,
    addresses: Out<i64>,
    counts: Out<i64>,
    types: Out<i64>,
    combiner: Out<c_int>,
) -> Outcome {
    let recipe = &datatype.recipe;
    integers.set(recipe.integers.len() as i64);
    addresses.set(recipe.addresses.len() as i64);
    counts.set(recipe.large_counts.len() as i64);
    types.set(recipe.datatypes.len() as i64);
    answer(combiner, recipe.combiner)
}

type Room<'a, T> = At<&'a [Cell<T>]>;

fn fill_whole<T: Copy>(room: Room<T>, values: &[T]) -> Outcome {
    if room.0.len() < values.len() {
        return Err(room
            .part(room.0.len() as isize)
            .reject_against(Problem::TooShort, values.len() as isize));
    }
    fill(room.0, values.iter().copied());
    Ok(())
}

pub fn type_get_contents(
    datatype: Type,
    integers: Room<c_int>,
    addresses: Room<isize>,
    types: Room<Handle>,
) -> Outcome {
    narrow(&datatype)?;
    type_get_contents_c(datatype, integers, addresses, types.part(&[]), types)
}

pub fn type_get_contents_c(
    datatype: Type,
    integers: Room<c_int>,
    addresses: Room<isize>,
    counts: Room<i64>,
    types: Room<Handle>,
) -> Outcome {
    let recipe = &datatype.recipe;
    if recipe.combiner == abi::MPI_COMBINER_NAMED {
        return Err(Error::with(
            Problem::PredefinedDatatype,
            datatype.handle.0 as isize,
            0,
        ));
    }
    fill_whole(integers, &recipe.integers)?;
    fill_whole(addresses, &recipe.addresses)?;
    fill_whole(counts, &recipe.large_counts)?;
    fill_whole(types, &recipe.datatypes)?;
    recipe.datatypes.iter().for_each(|&part| Type::retain(part));
    Ok(())
}

/// What is kept of a name that a program gives an object.
pub(super) fn object_name(name: &[u8]) -> Option<Vec<u8>> {
    Some(
        name[..name.len().min(abi::MPI_MAX_OBJECT_NAME as usize - 1)]
            .trim_ascii_end()
            .to_vec(),
    )
}

pub fn type_set_name(datatype: Type, name: &[u8]) -> Outcome {
    datatype.name.replace(object_name(name));
    Ok(())
}

/// An object's name is the one that it was given, or else that of its predefined handle.
pub(super) fn store_name(
    given: Option<Vec<u8>>,
    predefined: Option<&str>,
    text: Text,
    length: Out<c_int>,
) -> Outcome {
    let name = given
        .as_deref()
        .or(predefined.map(str::as_bytes))
        .unwrap_or_default();
    answer(length, text.store(name, abi::MPI_MAX_OBJECT_NAME))
}

/// The null datatype has a name, and so have the optional ones that are not supported.
pub fn type_get_name(handle: At<Handle>, text: Text, length: Out<c_int>) -> Outcome {
    let (datatype, predefined) = (Type::find(handle.0), abi::DATATYPE.name_of(handle.0.0));
    if datatype.is_none() && predefined.is_none() {
        return Err(handle.reject(Problem::BadDatatype));
    }
    store_name(
        datatype.and_then(|it| it.name.borrow().clone()),
        predefined,
        text,
        length,
    )
}

pub fn get_address(location: *mut u8, address: Out<isize>) -> Outcome {
    answer(address, location.expose_provenance() as isize)
}

pub fn aint_add(base: isize, displacement: isize) -> isize {
    base.wrapping_add(displacement)
}

pub fn aint_diff(one: isize, other: isize) -> isize {
    one.wrapping_sub(other)
}

fn fortran(combiner: c_int, integers: &[c_int], element: Element, new: Out<Handle>) -> Outcome {
    answer(
        new,
        Type::fortran(
            element,
            Recipe {
                integers: integers.to_vec(),
                ..Recipe::new(combiner)
            },
        ),
    )
}

pub fn type_create_f90_integer(digits: At<c_int>, new: Out<Handle>) -> Outcome {
    let element = match digits.0 {
        ..=2 => Element::I8,
        3..=4 => Element::I16,
        5..=9 => Element::I32,
        10..=18 => Element::I64,
        _ => return Err(digits.reject_against(Problem::OutOfRange, 18)),
    };
    fortran(abi::MPI_COMBINER_F90_INTEGER, &[digits.0], element, new)
}

/// The first of a single and a double type that has so many digits and such a decimal exponent.
fn by_precision(
    digits: At<c_int>,
    range: At<c_int>,
    [single, double]: [Element; 2],
) -> Outcome<Element> {
    match (digits.0, range.0) {
        (..=6, ..=37) => Ok(single),
        (..=15, ..=307) => Ok(double),
        (..=15, _) => Err(range.reject_against(Problem::OutOfRange, 307)),
        _ => Err(digits.reject_against(Problem::OutOfRange, 15)),
    }
}

pub fn type_create_f90_real(digits: At<c_int>, range: At<c_int>, new: Out<Handle>) -> Outcome {
    let element = by_precision(digits, range, [Element::F32, Element::F64])?;
    fortran(
        abi::MPI_COMBINER_F90_REAL,
        &[digits.0, range.0],
        element,
        new,
    )
}

pub fn type_create_f90_complex(digits: At<c_int>, range: At<c_int>, new: Out<Handle>) -> Outcome {
    let element = by_precision(digits, range, [Element::ComplexF32, Element::ComplexF64])?;
    fortran(
        abi::MPI_COMBINER_F90_COMPLEX,
        &[digits.0, range.0],
        element,
        new,
    )
}

pub fn type_match_size(class: At<c_int>, size: At<c_int>, found: Out<Handle>) -> Outcome {
    let family = match class.0 {
        abi::MPI_TYPECLASS_INTEGER => Family::Integer,
        abi::MPI_TYPECLASS_REAL => Family::Real,
        abi::MPI_TYPECLASS_COMPLEX => Family::Complex,
        abi::MPIX_TYPECLASS_LOGICAL => Family::Logical,
        _ => return Err(class.reject(Problem::BadValue)),
    };
    // Fortran's types of a named size come last.
    let last = datatype::all_predefined()
        .filter(|it| it.2 == family && it.1.size() == size.0 as usize)
        .last();
    answer(found, last.ok_or_else(|| size.reject(Problem::BadValue))?.0)
}

pub fn type_get_value_index(value: Type, index: Type, pair: Out<Handle>) -> Outcome {
    let element = |it: &Type| {
        datatype::predefined(it.handle)
            .filter(|it| matches!(it.1, Family::Integer | Family::Real))
            .map(|it| it.0)
    };
    let is_it = |pair: Element| {
        element(&value).is_some_and(|it| pair.located_value() == Some(it))
            && element(&index) == Some(Element::I32)
    };
    answer(
        pair,
        datatype::all_predefined()
            .find(|it| is_it(it.1))
            .map_or(Handle::NO_DATATYPE, |it| it.0),
    )
}
