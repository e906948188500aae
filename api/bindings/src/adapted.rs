//! The calls that need more than the conversion of each argument. They take the standard ABI's.

#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "they are the standard's"
)]

use std::ffi::CStr;

use moc_calls::abi::{MPI_COMBINER_DARRAY, MPI_COMBINER_SUBARRAY};

use crate::abi::{self, Class, Family, MPI_LB, MPI_UB};
use crate::argument::{elements, read, write};
use crate::conversion::Conversion;
use crate::{Address, standard};

fn at<T>(value: &mut T) -> Address {
    std::ptr::from_mut(value).cast()
}

/// A library of another ABI says -1.
pub unsafe fn Abi_get_version(major: Address, minor: Address) -> i32 {
    // SAFETY: see the crate.
    unsafe {
        let code = standard::Abi_get_version(major, minor);
        if abi::current().family != Family::Standard {
            write(major, -1);
            write(minor, -1);
        }
        code
    }
}

/// # Safety
/// `version` is a [`Room`](crate::text::Room), which also sets the length.
pub unsafe fn Get_library_version(version: Address, length: Address) -> i32 {
    let family = abi::current().family;
    // SAFETY: see the crate. MOC's version leaves most of the room free.
    unsafe {
        let code = standard::Get_library_version(version, length);
        if code == 0 && family != Family::Standard {
            let end = version.add(CStr::from_ptr(version.cast()).count_bytes());
            let addition = format!(", with the ABI of {}\0", family.name());
            end.copy_from_nonoverlapping(addition.as_ptr(), addition.len());
        }
        code
    }
}

/// The lower bound and the extent of a datatype.
unsafe fn bounds(datatype: usize, with: impl FnOnce(isize, isize)) -> i32 {
    let (mut lower, mut extent) = (0, 0);
    // SAFETY: the call checks the handle, and writes two addresses.
    let code = unsafe { standard::Type_get_extent(datatype, at(&mut lower), at(&mut extent)) };
    if code == 0 {
        with(lower, extent);
    }
    code
}

pub unsafe fn Type_extent(datatype: usize, result: Address) -> i32 {
    // SAFETY: see the crate.
    unsafe { bounds(datatype, |_, extent| write(result, extent)) }
}

pub unsafe fn Type_lb(datatype: usize, result: Address) -> i32 {
    // SAFETY: see the crate.
    unsafe { bounds(datatype, |lower, _| write(result, lower)) }
}

pub unsafe fn Type_ub(datatype: usize, result: Address) -> i32 {
    // SAFETY: see the crate.
    unsafe { bounds(datatype, |lower, extent| write(result, lower + extent)) }
}

/// A struct with `MPI_LB` or `MPI_UB` is made without them, and then resized.
pub unsafe fn Type_create_struct(
    count: i32,
    lengths: Address,
    displacements: Address,
    types: Address,
    result: Address,
) -> i32 {
    // SAFETY: see the crate.
    unsafe {
        let all_types = elements::<usize>(types, count.into());
        let is_marker = |it: &usize| matches!(*it, MPI_LB | MPI_UB);
        if !all_types.iter().any(is_marker) || result.is_null() {
            return standard::Type_create_struct(count, lengths, displacements, types, result);
        }
        let mut blocks: (Vec<i32>, Vec<isize>, Vec<usize>) = Default::default();
        let (mut lower, mut upper) = (None::<isize>, None::<isize>);
        let lengths = elements::<i32>(lengths, count.into()).iter();
        let places = elements::<isize>(displacements, count.into()).iter();
        for ((&length, &place), &datatype) in lengths.zip(places).zip(&*all_types) {
            match datatype {
                MPI_LB | MPI_UB if length == 0 => {}
                MPI_LB => lower = Some(lower.map_or(place, |it| it.min(place))),
                MPI_UB => upper = upper.max(Some(place)),
                _ => blocks.extend([(length, place, datatype)]),
            }
        }
        let (mut plain, mut natural) = (0_usize, (0, 0));
        let code = standard::Type_create_struct(
            blocks.0.len() as i32,
            blocks.0.as_mut_ptr().cast(),
            blocks.1.as_mut_ptr().cast(),
            blocks.2.as_mut_ptr().cast(),
            at(&mut plain),
        );
        if code != 0 {
            return code;
        }
        bounds(plain, |lower, extent| natural = (lower, lower + extent));
        let (lower, upper) = (lower.unwrap_or(natural.0), upper.unwrap_or(natural.1));
        let code = standard::Type_create_resized(plain, lower, upper - lower, result);
        standard::Type_free(at(&mut plain));
        code
    }
}

/// Converts the constants among the integers that an array type was made with.
unsafe fn export_contents(datatype: usize, integers: Address) {
    let (mut counts, mut combiner) = ([0_i64; 4], 0);
    let [a, b, c, d] = counts.each_mut().map(at);
    // SAFETY: the call writes four counts and an integer, and the program's array has been filled.
    let integers = unsafe {
        standard::Type_get_envelope_c(datatype, a, b, c, d, at(&mut combiner));
        elements::<i32>(integers, read(a))
    };
    let convert =
        |class: Class, all: &mut [i32]| all.iter_mut().for_each(|it| *it = class.export(*it));
    match (combiner, integers) {
        (MPI_COMBINER_SUBARRAY, [.., order]) => *order = Class::Order.export(*order),
        (MPI_COMBINER_DARRAY, [_, _, dimensions, rest @ .., order]) => {
            *order = Class::Order.export(*order);
            // From the end: the grid of processes, the sizes of blocks, the distributions.
            let arrays = rest.rchunks_mut((*dimensions).max(1) as usize).skip(1);
            for (array, class) in arrays.zip([Class::BlockSize, Class::Distribution]) {
                convert(class, array);
            }
        }
        _ => {}
    }
}

macro_rules! contents {
    ($($name:ident($($limit:ident: $type:ty),*; $($array:ident),*);)*) => {$(
        pub unsafe fn $name(
            datatype: usize, $($limit: $type,)* integers: Address, $($array: Address),*
        ) -> i32 {
            // SAFETY: see the crate.
            unsafe {
                let code = standard::$name(datatype, $($limit,)* integers, $($array),*);
                if code == 0 {
                    export_contents(datatype, integers);
                }
                code
            }
        }
    )*};
}

contents! {
    Type_get_contents(a: i32, b: i32, c: i32; addresses, datatypes);
    Type_get_contents_c(a: i64, b: i64, c: i64, d: i64; addresses, counts, datatypes);
}
