//! Making datatypes of blocks. A constructor reads its arguments in the order of its C prototype,
//! and so records them for `MPI_Type_get_contents`.

use alloc::vec;
use alloc::vec::Vec;

use moc_calls::{Problem, abi};

use crate::datatype::{Block, Datatype};
use crate::mpi::base::argument::{At, Integers, Wide};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::datatype::{Contents, Type};
use crate::mpi::state::Mpi;

fn too_large() -> Error {
    Error::of(Problem::TooLarge)
}

impl Contents {
    fn integer(&mut self, value: Wide) -> Outcome<isize> {
        self.add(value);
        value.value().try_into().map_err(|_| too_large())
    }

    fn count(&mut self, value: Wide) -> Outcome<usize> {
        self.integer(value).map(isize::unsigned_abs)
    }

    fn bytes(&mut self, value: Wide, unit: isize) -> Outcome<isize> {
        self.integer(value)?.checked_mul(unit).ok_or_else(too_large)
    }

    /// The length of an array, which is a large count if its items are.
    fn length_of(&mut self, array: Integers) {
        self.add(match array {
            Integers::Count(items) => Wide::Count(items.len() as i64),
            _ => Wide::Int(array.len() as i32),
        });
    }

    pub(super) fn naturals(&mut self, values: At<Integers>) -> Outcome<Vec<usize>> {
        let mut naturals = Vec::with_capacity(values.0.len());
        for value in (0..values.0.len()).map(|index| values.0.get(index)) {
            naturals.push(self.integer(value).and(values.part(value).natural())?);
        }
        Ok(naturals)
    }

    pub(super) fn datatype(&mut self, old: &Type) -> Datatype {
        self.datatypes.push(old.handle);
        old.layout.clone()
    }

    /// One block at each displacement.
    fn rows(
        &mut self,
        displacements: Integers,
        unit: isize,
        row: &dyn Fn(usize) -> (usize, Datatype),
    ) -> Outcome<Vec<Block>> {
        let mut blocks = Vec::new();
        blocks
            .try_reserve_exact(displacements.len())
            .map_err(|_| Error::of(Problem::OutOfMemory))?;
        for index in 0..displacements.len() {
            let (length, item) = row(index);
            // An empty block may have any displacement.
            let offset =
                self.bytes(displacements.get(index), if length == 0 { 0 } else { unit })?;
            blocks.push(Block::row(offset, length, item));
        }
        Ok(blocks)
    }
}

/// What a constructor's strides or displacements count: bytes, or items of the old datatype.
fn unit(combiner: i32, old: &Type) -> isize {
    match combiner {
        abi::MPI_COMBINER_VECTOR | abi::MPI_COMBINER_INDEXED | abi::MPI_COMBINER_INDEXED_BLOCK => {
            old.layout.measures().extent
        }
        _ => 1,
    }
}

impl<M: Machine> Mpi<M> {
    pub fn type_contiguous(&self, count: Wide, old: Type) -> Outcome<Handle> {
        let mut contents = Contents::new(abi::MPI_COMBINER_CONTIGUOUS);
        let block = Block::row(0, contents.count(count)?, contents.datatype(&old));
        self.derive(Datatype::of(vec![block]), contents)
    }

    fn vector(
        &self,
        combiner: i32,
        count: Wide,
        length: Wide,
        stride: Wide,
        old: Type,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(combiner);
        let (rows, length) = (contents.count(count)?, contents.count(length)?);
        let (stride, item) = (
            contents.bytes(stride, unit(combiner, &old))?,
            contents.datatype(&old),
        );
        self.derive(
            Datatype::of(vec![Block {
                offset: 0,
                rows,
                stride,
                length,
                item,
            }]),
            contents,
        )
    }

    pub fn type_vector(
        &self,
        count: Wide,
        length: Wide,
        stride: Wide,
        old: Type,
    ) -> Outcome<Handle> {
        self.vector(abi::MPI_COMBINER_VECTOR, count, length, stride, old)
    }

    pub fn type_create_hvector(
        &self,
        count: Wide,
        length: Wide,
        stride: Wide,
        old: Type,
    ) -> Outcome<Handle> {
        self.vector(abi::MPI_COMBINER_HVECTOR, count, length, stride, old)
    }

    fn indexed(
        &self,
        combiner: i32,
        lengths: At<Integers>,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(combiner);
        contents.length_of(displacements);
        let (lengths, item) = (contents.naturals(lengths)?, contents.datatype(&old));
        let blocks = contents.rows(displacements, unit(combiner, &old), &|index| {
            (lengths[index], item.clone())
        })?;
        self.derive(Datatype::of(blocks), contents)
    }

    pub fn type_indexed(
        &self,
        lengths: At<Integers>,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        self.indexed(abi::MPI_COMBINER_INDEXED, lengths, displacements, old)
    }

    pub fn type_create_hindexed(
        &self,
        lengths: At<Integers>,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        self.indexed(abi::MPI_COMBINER_HINDEXED, lengths, displacements, old)
    }

    fn indexed_block(
        &self,
        combiner: i32,
        length: Wide,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(combiner);
        contents.length_of(displacements);
        let (length, item) = (contents.count(length)?, contents.datatype(&old));
        let blocks = contents.rows(displacements, unit(combiner, &old), &|_| {
            (length, item.clone())
        })?;
        self.derive(Datatype::of(blocks), contents)
    }

    pub fn type_create_indexed_block(
        &self,
        length: Wide,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        self.indexed_block(abi::MPI_COMBINER_INDEXED_BLOCK, length, displacements, old)
    }

    pub fn type_create_hindexed_block(
        &self,
        length: Wide,
        displacements: Integers,
        old: Type,
    ) -> Outcome<Handle> {
        self.indexed_block(abi::MPI_COMBINER_HINDEXED_BLOCK, length, displacements, old)
    }

    pub fn type_create_struct(
        &self,
        lengths: At<Integers>,
        displacements: Integers,
        types: Vec<Type>,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(abi::MPI_COMBINER_STRUCT);
        contents.length_of(displacements);
        let lengths = contents.naturals(lengths)?;
        contents.datatypes = types.iter().map(|old| old.handle).collect();
        let blocks = contents.rows(displacements, 1, &|index| {
            (lengths[index], types[index].layout.clone())
        })?;
        self.derive(Datatype::structure(blocks), contents)
    }

    pub fn type_create_resized(
        &self,
        old: Type,
        lower_bound: Wide,
        extent: Wide,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(abi::MPI_COMBINER_RESIZED);
        let layout = contents
            .datatype(&old)
            .resized(contents.integer(lower_bound)?, contents.integer(extent)?);
        self.derive(layout, contents)
    }
}
