//! Making and freeing datatypes.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::{Axis, Block, Datatype, Share};

use super::answer;
use crate::argument::{At, Out, Wide, WideArray};
use crate::check;
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::datatype::{Recipe, Type};

/// A constructor's arguments, which it reads in the order of its C prototype, and so records.
struct Arguments(Recipe);

/// Walking and freeing a datatype take stack for each level.
const DEEPEST: usize = 4096;

fn too_large() -> Error {
    Error::of(Problem::TooLarge)
}

impl Arguments {
    fn of(combiner: c_int) -> Self {
        Self(Recipe::new(combiner))
    }

    fn integer(&mut self, value: Wide) -> Outcome<isize> {
        self.0.add(value);
        value.value.try_into().map_err(|_| too_large())
    }

    fn natural(&mut self, value: At<Wide>) -> Outcome<usize> {
        self.integer(value.0).and(value.natural())
    }

    fn count(&mut self, value: Wide) -> Outcome<usize> {
        self.integer(value).map(isize::unsigned_abs)
    }

    /// The count of an array, which is as wide as a block's length.
    fn length_of(&mut self, array: WideArray, like: Wide) {
        self.0.add(Wide {
            value: array.length as i64,
            ..like
        });
    }

    fn naturals(&mut self, values: At<WideArray>) -> Outcome<Vec<usize>> {
        values
            .0
            .iter()
            .map(|value| self.natural(values.part(value)))
            .collect()
    }

    fn datatype(&mut self, old: &Type) -> Datatype {
        self.0.datatypes.push(old.handle);
        old.layout.clone()
    }

    fn finish(self, layout: Option<Datatype>, new: Out<Handle>) -> Outcome {
        let layout = layout.ok_or_else(too_large)?;
        if layout.measures().depth > DEEPEST {
            return Err(Error::with(Problem::TooDeep, 0, DEEPEST as isize));
        }
        answer(new, Type::create(layout, self.0))
    }

    fn vector(
        mut self,
        count: Wide,
        length: Wide,
        stride: Wide,
        unit: isize,
        old: Type,
        new: Out<Handle>,
    ) -> Outcome {
        let (rows, length) = (self.count(count)?, self.count(length)?);
        let stride = self
            .integer(stride)?
            .checked_mul(unit)
            .ok_or_else(too_large)?;
        let block = Block {
            offset: 0,
            rows,
            stride,
            length,
            item: self.datatype(&old),
        };
        self.finish(Datatype::of(vec![block]), new)
    }

    /// One block at each displacement.
    fn rows(
        &mut self,
        displacements: WideArray,
        unit: isize,
        row: impl Fn(usize) -> (usize, Datatype),
    ) -> Outcome<Vec<Block>> {
        let mut blocks = Vec::new();
        blocks
            .try_reserve_exact(displacements.length)
            .map_err(|_| Error::of(Problem::OutOfMemory))?;
        for (index, displacement) in displacements.iter().enumerate() {
            let (length, item) = row(index);
            // An empty block may have any displacement.
            let unit = if length == 0 { 0 } else { unit };
            let offset = self
                .integer(displacement)?
                .checked_mul(unit)
                .ok_or_else(too_large)?;
            blocks.push(Block::row(offset, length, item));
        }
        Ok(blocks)
    }

    fn lengths(&mut self, lengths: At<WideArray>) -> Outcome<Vec<usize>> {
        self.length_of(
            lengths.0,
            Wide {
                value: 0,
                width: lengths.0.integers.width,
            },
        );
        self.naturals(lengths)
    }

    fn indexed(
        mut self,
        lengths: At<WideArray>,
        displacements: WideArray,
        unit: isize,
        old: Type,
        new: Out<Handle>,
    ) -> Outcome {
        let (lengths, item) = (self.lengths(lengths)?, self.datatype(&old));
        let blocks = self.rows(displacements, unit, |index| (lengths[index], item.clone()))?;
        self.finish(Datatype::of(blocks), new)
    }

    fn indexed_block(
        mut self,
        length: Wide,
        displacements: WideArray,
        unit: isize,
        old: Type,
        new: Out<Handle>,
    ) -> Outcome {
        self.length_of(displacements, length);
        let (length, item) = (self.count(length)?, self.datatype(&old));
        let blocks = self.rows(displacements, unit, |_| (length, item.clone()))?;
        self.finish(Datatype::of(blocks), new)
    }

    fn array(
        mut self,
        mut axes: Vec<Axis>,
        order: At<c_int>,
        old: Type,
        new: Out<Handle>,
    ) -> Outcome {
        match order.0 {
            abi::MPI_ORDER_C => axes.reverse(),
            abi::MPI_ORDER_FORTRAN => {}
            _ => return Err(order.reject(Problem::BadValue)),
        }
        self.0.integers.push(order.0);
        let item = self.datatype(&old);
        let layout = if axes.is_empty() {
            Datatype::of(Vec::new())
        } else {
            item.array_part(axes)
        };
        self.finish(layout, new)
    }
}

fn extent(old: &Type) -> isize {
    old.layout.measures().extent
}

pub fn type_contiguous(count: Wide, old: Type, new: Out<Handle>) -> Outcome {
    let mut arguments = Arguments::of(abi::MPI_COMBINER_CONTIGUOUS);
    let block = Block::row(0, arguments.count(count)?, arguments.datatype(&old));
    arguments.finish(Datatype::of(vec![block]), new)
}

pub fn type_vector(
    count: Wide,
    length: Wide,
    stride: Wide,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_VECTOR).vector(count, length, stride, extent(&old), old, new)
}

pub fn type_create_hvector(
    count: Wide,
    length: Wide,
    stride: Wide,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_HVECTOR).vector(count, length, stride, 1, old, new)
}

pub fn type_indexed(
    lengths: At<WideArray>,
    displacements: WideArray,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_INDEXED).indexed(lengths, displacements, extent(&old), old, new)
}

pub fn type_create_hindexed(
    lengths: At<WideArray>,
    displacements: WideArray,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_HINDEXED).indexed(lengths, displacements, 1, old, new)
}

pub fn type_create_indexed_block(
    length: Wide,
    displacements: WideArray,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_INDEXED_BLOCK).indexed_block(
        length,
        displacements,
        extent(&old),
        old,
        new,
    )
}

pub fn type_create_hindexed_block(
    length: Wide,
    displacements: WideArray,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    Arguments::of(abi::MPI_COMBINER_HINDEXED_BLOCK).indexed_block(
        length,
        displacements,
        1,
        old,
        new,
    )
}

pub fn type_create_struct(
    lengths: At<WideArray>,
    displacements: WideArray,
    types: Vec<Type>,
    new: Out<Handle>,
) -> Outcome {
    let mut arguments = Arguments::of(abi::MPI_COMBINER_STRUCT);
    let lengths = arguments.lengths(lengths)?;
    arguments.0.datatypes = types.iter().map(|old| old.handle).collect();
    let blocks = arguments.rows(displacements, 1, |index| {
        (lengths[index], types[index].layout.clone())
    })?;
    arguments.finish(Datatype::structure(blocks), new)
}

pub fn type_create_subarray(
    sizes: At<WideArray>,
    lengths: At<WideArray>,
    starts: At<WideArray>,
    order: At<c_int>,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    let mut arguments = Arguments::of(abi::MPI_COMBINER_SUBARRAY);
    arguments.0.integers.push(sizes.0.length as c_int);
    let all = [
        arguments.naturals(sizes)?,
        arguments.naturals(lengths)?,
        arguments.naturals(starts)?,
    ];
    let axis = |index: usize| {
        let size = all[0][index];
        let length = lengths
            .part(all[1][index] as isize)
            .below(size + 1, Problem::OutOfRange)?;
        let start = starts
            .part(all[2][index] as isize)
            .below(size - length + 1, Problem::OutOfRange)?;
        Ok(Axis {
            size,
            share: Share {
                start,
                length,
                period: size.max(1),
            },
        })
    };
    arguments.array(
        (0..sizes.0.length).map(axis).collect::<Outcome<_>>()?,
        order,
        old,
        new,
    )
}

#[expect(clippy::too_many_arguments, reason = "they are the standard's")]
pub fn type_create_darray(
    ranks: At<c_int>,
    rank: At<c_int>,
    sizes: At<WideArray>,
    distributions: At<&[c_int]>,
    lengths: At<&[c_int]>,
    grid: At<&[c_int]>,
    order: At<c_int>,
    old: Type,
    new: Out<Handle>,
) -> Outcome {
    let (mut below, rank_number) = (
        ranks.natural()?,
        rank.below(ranks.natural()?, Problem::BadRank)?,
    );
    let mut arguments = Arguments::of(abi::MPI_COMBINER_DARRAY);
    arguments
        .0
        .integers
        .extend([ranks.0, rank.0, sizes.0.length as c_int]);
    let mut axes = Vec::new();
    for (index, size) in arguments.naturals(sizes)?.into_iter().enumerate() {
        let (sharers, length) = (grid.part(grid.0[index]), lengths.part(lengths.0[index]));
        let sharers = Some(sharers.natural()?)
            .filter(|&it| it > 0 && below.is_multiple_of(it))
            .ok_or_else(|| sharers.reject(Problem::BadValue))?;
        below /= sharers;
        let (sharers, length) = match (distributions.0[index], length.0) {
            (abi::MPI_DISTRIBUTE_NONE, _) => (1, size),
            (abi::MPI_DISTRIBUTE_BLOCK, abi::MPI_DISTRIBUTE_DFLT_DARG) => {
                (sharers, size.div_ceil(sharers))
            }
            (abi::MPI_DISTRIBUTE_CYCLIC, abi::MPI_DISTRIBUTE_DFLT_DARG) => (sharers, 1),
            (abi::MPI_DISTRIBUTE_BLOCK, it @ 1..) if it as usize >= size.div_ceil(sharers) => {
                (sharers, it as usize)
            }
            (abi::MPI_DISTRIBUTE_CYCLIC, it @ 1..) => (sharers, it as usize),
            (abi::MPI_DISTRIBUTE_BLOCK | abi::MPI_DISTRIBUTE_CYCLIC, _) => {
                return Err(length.reject(Problem::BadValue));
            }
            (other, _) => return Err(distributions.part(other).reject(Problem::BadValue)),
        };
        let start = length.saturating_mul(rank_number / below % sharers);
        axes.push(Axis {
            size,
            share: Share {
                start,
                length,
                period: length.saturating_mul(sharers).max(1),
            },
        });
    }
    arguments
        .0
        .integers
        .extend([distributions.0, lengths.0, grid.0].concat());
    arguments.array(axes, order, old, new)
}

pub fn type_create_resized(
    old: Type,
    lower_bound: Wide,
    extent: Wide,
    new: Out<Handle>,
) -> Outcome {
    let mut arguments = Arguments::of(abi::MPI_COMBINER_RESIZED);
    let layout = arguments
        .datatype(&old)
        .resized(arguments.integer(lower_bound)?, arguments.integer(extent)?);
    arguments.finish(layout, new)
}

pub fn type_dup(old: Type, new: Out<Handle>) -> Outcome {
    let mut arguments = Arguments::of(abi::MPI_COMBINER_DUP);
    let layout = match arguments.datatype(&old) {
        basic @ Datatype::Basic(_) => Datatype::of(vec![Block::row(0, 1, basic)]),
        derived => Some(derived),
    };
    arguments.finish(layout, new)?;
    let duplicate = check::oldtype(At(new.get(), 1))?;
    duplicate.is_committed.set(old.is_committed.get());
    old.attributes
        .copy_to(old.handle, &duplicate.attributes)
        .inspect_err(|_| {
            _ = Type::release(new.replace(Handle::NO_DATATYPE));
        })
}

pub fn type_commit(handle: At<Out<Handle>>) -> Outcome {
    check::oldtype(handle.part(handle.0.get())).map(|datatype| datatype.is_committed.set(true))
}

pub fn type_free(handle: At<Out<Handle>>) -> Outcome {
    let old = handle.part(handle.0.get());
    if check::oldtype(old)?.is_predefined() {
        return Err(old.reject(Problem::PredefinedDatatype));
    }
    Type::release(old.0)?;
    answer(handle.0, Handle::NO_DATATYPE)
}
