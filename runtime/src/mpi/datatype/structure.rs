//! What windows and files must know of how a datatype was made.

use alloc::vec;
use alloc::vec::Vec;

use moc_calls::{Problem, abi};

use crate::datatype::{Buffer, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::datatype::Type;
use crate::mpi::state::Mpi;

/// A buffer with the handle of its datatype.
pub struct Typed {
    pub buffer: Buffer,
    pub datatype: At<Handle>,
}

/// Whether a constructor counts its distances in items, and not in bytes.
fn counts_items(combiner: i32) -> bool {
    use abi::*;
    matches!(
        combiner,
        MPI_COMBINER_DUP
            | MPI_COMBINER_CONTIGUOUS
            | MPI_COMBINER_VECTOR
            | MPI_COMBINER_INDEXED
            | MPI_COMBINER_INDEXED_BLOCK
            | MPI_COMBINER_SUBARRAY
            | MPI_COMBINER_DARRAY
    )
}

/// What a datatype is made of.
pub struct Makeup {
    /// Its predefined datatype, unless it has several.
    pub unit: Option<Type>,
    /// Whether it means the same elements of an array on every machine.
    pub is_portable: bool,
}

impl<M: Machine> Mpi<M> {
    /// The different datatypes that one was made of.
    fn ingredients(&self, datatype: &Type) -> Outcome<Vec<Type>> {
        let mut found: Vec<Type> = Vec::new();
        for &handle in &datatype.contents.datatypes {
            if found.iter().all(|it| it.handle != handle) {
                found.push(self.oldtype(At(handle, u8::MAX))?);
            }
        }
        Ok(found)
    }

    pub(in crate::mpi) fn makeup(&self, datatype: At<Handle>) -> Outcome<Makeup> {
        let (mut rest, mut unit, mut is_mixed, mut is_portable) =
            (vec![self.oldtype(datatype)?], None::<Type>, false, true);
        while let Some(next) = rest.pop() {
            if next.contents.is_predefined() {
                is_mixed |= unit.get_or_insert_with(|| next.clone()).handle != next.handle;
            } else {
                is_portable &= counts_items(next.contents.combiner);
                rest.append(&mut self.ingredients(&next)?);
            }
        }
        Ok(Makeup {
            unit: unit.filter(|_| !is_mixed),
            is_portable,
        })
    }

    /// The layout that a datatype would have if each predefined one had the layout that `of_unit` gives.
    pub(in crate::mpi) fn layout_with(
        &self,
        datatype: &Type,
        of_unit: &dyn Fn(&Type) -> Outcome<Datatype>,
    ) -> Outcome<Datatype> {
        if datatype.contents.is_predefined() {
            return of_unit(datatype);
        }
        let mut items = Vec::new();
        for old in self.ingredients(datatype)? {
            items.push((old.layout.clone(), self.layout_with(&old, of_unit)?));
        }
        let replace =
            |item: &Datatype| items.iter().find(|it| it.0.is(item)).map(|it| it.1.clone());
        let scale = |distance: isize| {
            let (old, new) = items.first()?;
            distance
                .checked_div(old.measures().extent)
                .unwrap_or(0)
                .checked_mul(new.measures().extent)
        };
        let layout = match datatype.contents.combiner {
            combiner if counts_items(combiner) => datatype.layout.rebuilt(&replace, Some(&scale)),
            abi::MPI_COMBINER_RESIZED => datatype.layout.rebuilt(&replace, Some(&Some)),
            _ => datatype.layout.rebuilt(&replace, None),
        };
        layout.ok_or_else(|| Error::of(Problem::TooLarge))
    }
}
