//! Making datatypes for parts of arrays of several dimensions.

use alloc::vec::Vec;

use moc_calls::{Problem, abi};

use crate::datatype::{Axis, Datatype, Share};
use crate::mpi::base::argument::{At, Integers};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::datatype::{Contents, Type};
use crate::mpi::state::Mpi;

impl<M: Machine> Mpi<M> {
    fn array(
        &self,
        mut contents: Contents,
        mut axes: Vec<Axis>,
        order: At<i32>,
        old: Type,
    ) -> Outcome<Handle> {
        match order.0 {
            abi::MPI_ORDER_C => axes.reverse(),
            abi::MPI_ORDER_FORTRAN => {}
            _ => return Err(order.reject(Problem::BadValue)),
        }
        contents.integers.push(order.0);
        let item = contents.datatype(&old);
        self.derive(
            if axes.is_empty() {
                Datatype::of(Vec::new())
            } else {
                item.array_part(axes)
            },
            contents,
        )
    }

    pub fn type_create_subarray(
        &self,
        sizes: At<Integers>,
        lengths: At<Integers>,
        starts: At<Integers>,
        order: At<i32>,
        old: Type,
    ) -> Outcome<Handle> {
        let mut contents = Contents::new(abi::MPI_COMBINER_SUBARRAY);
        contents.integers.push(sizes.0.len() as i32);
        let all = [
            contents.naturals(sizes)?,
            contents.naturals(lengths)?,
            contents.naturals(starts)?,
        ];
        let mut axes = Vec::new();
        for (index, &size) in all[0].iter().enumerate() {
            let length = lengths
                .part(all[1][index] as isize)
                .below(size + 1, Problem::OutOfRange)?;
            let start = starts
                .part(all[2][index] as isize)
                .below(size - length + 1, Problem::OutOfRange)?;
            let share = Share {
                start,
                length,
                period: size.max(1),
            };
            axes.push(Axis { size, share });
        }
        self.array(contents, axes, order, old)
    }

    #[expect(clippy::too_many_arguments, reason = "they are the standard's")]
    pub fn type_create_darray(
        &self,
        ranks: At<i32>,
        rank: At<i32>,
        sizes: At<Integers>,
        distributions: At<&[i32]>,
        lengths: At<&[i32]>,
        grid: At<&[i32]>,
        order: At<i32>,
        old: Type,
    ) -> Outcome<Handle> {
        let mut below = ranks.natural()?;
        let rank_number = rank.below(below, Problem::BadRank)?;
        let mut contents = Contents::new(abi::MPI_COMBINER_DARRAY);
        contents
            .integers
            .extend([ranks.0, rank.0, sizes.0.len() as i32]);
        let mut axes = Vec::new();
        for (index, size) in contents.naturals(sizes)?.into_iter().enumerate() {
            let (sharers, length) = (grid.part(grid.0[index]), lengths.part(lengths.0[index]));
            let sharers = Some(sharers.natural()?)
                .filter(|&it| it > 0 && below.is_multiple_of(it))
                .ok_or_else(|| sharers.reject(Problem::BadValue))?;
            below /= sharers;
            let least = size.div_ceil(sharers);
            let (sharers, length) = match (distributions.0[index], length.0) {
                (abi::MPI_DISTRIBUTE_NONE, _) => (1, size),
                (abi::MPI_DISTRIBUTE_BLOCK, abi::MPI_DISTRIBUTE_DFLT_DARG) => (sharers, least),
                (abi::MPI_DISTRIBUTE_CYCLIC, abi::MPI_DISTRIBUTE_DFLT_DARG) => (sharers, 1),
                (abi::MPI_DISTRIBUTE_BLOCK, it @ 1..) if it as usize >= least => {
                    (sharers, it as usize)
                }
                (abi::MPI_DISTRIBUTE_CYCLIC, it @ 1..) => (sharers, it as usize),
                (abi::MPI_DISTRIBUTE_BLOCK | abi::MPI_DISTRIBUTE_CYCLIC, _) => {
                    return Err(length.reject(Problem::BadValue));
                }
                (other, _) => return Err(distributions.part(other).reject(Problem::BadValue)),
            };
            let start = length.saturating_mul(rank_number / below % sharers);
            let share = Share {
                start,
                length,
                period: length.saturating_mul(sharers).max(1),
            };
            axes.push(Axis { size, share });
        }
        contents
            .integers
            .extend([distributions.0, lengths.0, grid.0].concat());
        self.array(contents, axes, order, old)
    }
}
