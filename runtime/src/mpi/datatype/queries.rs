//! Asking about datatypes, and finding a datatype by its properties.

use core::cell::Cell;

use moc_calls::abi::Family;
use moc_calls::{Problem, abi};

use crate::datatype::Datatype;
use crate::mpi::base::argument::{At, Text, fill};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::predefined;
use crate::mpi::object::datatype::{Contents, Type};
use crate::mpi::object::name::Name;
use crate::mpi::state::Mpi;
use crate::types::Element;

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

/// The first of a single and a double type that has so many digits and such a decimal exponent.
fn by_precision(
    digits: At<i32>,
    range: At<i32>,
    [single, double]: [Element; 2],
) -> Outcome<Element> {
    match (digits.0, range.0) {
        (..=6, ..=37) => Ok(single),
        (..=15, ..=307) => Ok(double),
        (..=15, _) => Err(range.reject_against(Problem::OutOfRange, 307)),
        _ => Err(digits.reject_against(Problem::OutOfRange, 15)),
    }
}

impl<M: Machine> Mpi<M> {
    /// The standard's way to ask whether an optional datatype is there.
    pub fn type_size(&self, datatype: At<Handle>) -> Outcome<isize> {
        match abi::ABSENT_DATATYPES.contains(&datatype.0.0) {
            true => Ok(abi::MPI_UNDEFINED as isize),
            false => Ok(self.datatype(datatype)?.measures().bytes as isize),
        }
    }

    pub fn type_get_extent(&self, datatype: Datatype) -> Outcome<(isize, isize)> {
        let measures = datatype.measures();
        Ok((measures.lower_bound, measures.extent))
    }

    pub fn type_get_true_extent(&self, datatype: Datatype) -> Outcome<(isize, isize)> {
        let measures = datatype.measures();
        Ok((measures.start, measures.end.wrapping_sub(measures.start)))
    }

    pub fn type_get_envelope(&self, datatype: Type) -> Outcome<(usize, usize, usize, i32)> {
        match self.type_get_envelope_c(datatype)? {
            (integers, addresses, 0, types, combiner) => Ok((integers, addresses, types, combiner)),
            _ => Err(Error::of(Problem::LargeDatatype)),
        }
    }

    pub fn type_get_envelope_c(
        &self,
        datatype: Type,
    ) -> Outcome<(usize, usize, usize, usize, i32)> {
        let Contents {
            combiner,
            integers,
            addresses,
            large_counts,
            datatypes,
        } = &datatype.contents;
        Ok((
            integers.len(),
            addresses.len(),
            large_counts.len(),
            datatypes.len(),
            *combiner,
        ))
    }

    pub fn type_get_contents(
        &self,
        datatype: Type,
        integers: Room<i32>,
        addresses: Room<isize>,
        types: Room<Handle>,
    ) -> Outcome {
        self.type_get_envelope(datatype.clone())?;
        self.type_get_contents_c(datatype, integers, addresses, types.part(&[]), types)
    }

    pub fn type_get_contents_c(
        &self,
        datatype: Type,
        integers: Room<i32>,
        addresses: Room<isize>,
        counts: Room<i64>,
        types: Room<Handle>,
    ) -> Outcome {
        let contents = &datatype.contents;
        if contents.combiner == abi::MPI_COMBINER_NAMED {
            return Err(Error::with(
                Problem::PredefinedDatatype,
                datatype.handle.0 as isize,
                0,
            ));
        }
        fill_whole(integers, &contents.integers)?;
        fill_whole(addresses, &contents.addresses)?;
        fill_whole(counts, &contents.large_counts)?;
        fill_whole(types, &contents.datatypes)?;
        self.retain_types(&contents.datatypes);
        Ok(())
    }

    pub fn type_set_name(&self, datatype: Type, name: &[u8]) -> Outcome {
        datatype.name.set(name);
        Ok(())
    }

    /// The null datatype has a name, and so have the optional ones that are absent.
    pub fn type_get_name(&self, handle: At<Handle>) -> Outcome<Text> {
        match (self.oldtype(handle), abi::DATATYPE.name_of(handle.0.0)) {
            (Err(error), None) => Err(error),
            (datatype, predefined) => Ok(Name::or(
                datatype.as_ref().ok().map(|it| &it.name),
                predefined,
            )),
        }
    }

    /// The one datatype that stands for a Fortran type with these parameters.
    fn fortran(&self, combiner: i32, integers: &[i32], element: Element) -> Outcome<Handle> {
        let contents = Contents {
            integers: integers.to_vec(),
            ..Contents::new(combiner)
        };
        let known = self.types.borrow().find(|it| it.contents == contents);
        Ok(known.unwrap_or_else(|| self.add_type(Datatype::Basic(element), contents)))
    }

    pub fn type_create_f90_integer(&self, digits: At<i32>) -> Outcome<Handle> {
        let element = match digits.0 {
            ..=2 => Element::I8,
            3..=4 => Element::I16,
            5..=9 => Element::I32,
            10..=18 => Element::I64,
            _ => return Err(digits.reject_against(Problem::OutOfRange, 18)),
        };
        self.fortran(abi::MPI_COMBINER_F90_INTEGER, &[digits.0], element)
    }

    pub fn type_create_f90_real(&self, digits: At<i32>, range: At<i32>) -> Outcome<Handle> {
        let element = by_precision(digits, range, [Element::F32, Element::F64])?;
        self.fortran(abi::MPI_COMBINER_F90_REAL, &[digits.0, range.0], element)
    }

    pub fn type_create_f90_complex(&self, digits: At<i32>, range: At<i32>) -> Outcome<Handle> {
        let element = by_precision(digits, range, [Element::ComplexF32, Element::ComplexF64])?;
        self.fortran(abi::MPI_COMBINER_F90_COMPLEX, &[digits.0, range.0], element)
    }

    pub fn type_match_size(&self, class: At<i32>, size: At<i32>) -> Outcome<Handle> {
        let family = match class.0 {
            abi::MPI_TYPECLASS_INTEGER => Family::Integer,
            abi::MPI_TYPECLASS_REAL => Family::Real,
            abi::MPI_TYPECLASS_COMPLEX => Family::Complex,
            abi::MPIX_TYPECLASS_LOGICAL => Family::Logical,
            _ => return Err(class.reject(Problem::BadValue)),
        };
        // Fortran's types of a named size come last.
        let last = predefined::all()
            .filter(|it| it.2 == family && it.1.size() == size.0 as usize)
            .last();
        Ok(last.ok_or_else(|| size.reject(Problem::BadValue))?.0)
    }

    pub fn type_get_value_index(&self, value: Type, index: Type) -> Outcome<Handle> {
        M::use_pairs();
        let element = |it: &Type| {
            predefined::find(it.handle)
                .filter(|it| matches!(it.1, Family::Integer | Family::Real))
                .map(|it| it.0)
        };
        let value = element(&value).filter(|_| element(&index) == Some(Element::I32));
        let pair = predefined::all().find(|it| value.is_some() && it.1.located_value() == value);
        Ok(pair.map_or(Handle::NO_DATATYPE, |it| it.0))
    }
}
