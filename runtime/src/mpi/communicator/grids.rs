//! Cartesian topologies, and what all topologies share.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::Cell;

use moc_calls::{Collective, Problem, abi};

use super::assembly::handle_of;
use crate::mpi::base::argument::{At, OpenArray, fill};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::topology::{self, Axis, Grid};
use crate::mpi::state::Mpi;

/// This rank's number in a topology of the first `nodes` ranks, or `MPI_UNDEFINED`.
pub fn place_among(comm: &Comm, nodes: usize) -> Outcome<i32> {
    if nodes > comm.size() {
        return Err(Error::with(
            Problem::TopologyTooLarge,
            nodes.min(isize::MAX as usize) as isize,
            comm.size() as isize,
        ));
    }
    Ok(if comm.rank() < nodes {
        comm.rank() as i32
    } else {
        abi::MPI_UNDEFINED
    })
}

impl<M: Machine> Mpi<M> {
    /// Splits a communicator, and gives this rank's part a topology.
    pub(super) fn with_topology(
        &self,
        call: Collective,
        comm: &Comm,
        color: i32,
        topology: Rc<dyn Any>,
    ) -> Outcome<Handle> {
        Ok(handle_of(
            self.split(call, comm, color, 0)?
                .inspect(|part| part.extend(topology)),
        ))
    }

    pub fn topo_test(&self, comm: &Comm) -> Outcome<i32> {
        let kind = topology::KINDS
            .iter()
            .find(|kind| comm.find_extension(kind.0).is_some());
        Ok(kind.map_or(abi::MPI_UNDEFINED, |kind| kind.1))
    }

    pub fn cart_map(&self, comm: &Comm, sizes: At<&[i32]>, _periods: &[i32]) -> Outcome<i32> {
        let multiply = |nodes: usize, &size| {
            sizes
                .part(size)
                .natural()
                .map(|it| nodes.saturating_mul(it))
        };
        place_among(comm, sizes.0.iter().try_fold(1, multiply)?)
    }

    pub fn cart_create(
        &self,
        comm: &Comm,
        sizes: At<&[i32]>,
        periods: &[i32],
        _reorder: i32,
    ) -> Outcome<Handle> {
        let color = self.cart_map(comm, sizes, periods)?.min(0);
        let axes = sizes.0.iter().zip(periods).map(|(&size, &period)| Axis {
            size,
            is_periodic: period != 0,
        });
        self.with_topology(
            Collective::CartCreate,
            comm,
            color,
            Rc::new(Grid(axes.collect())),
        )
    }

    pub fn cart_sub(&self, comm: &Comm, remain: OpenArray) -> Outcome<Handle> {
        let (grid, mut color, mut kept) = (topology::of::<Grid>(comm)?, 0, Vec::new());
        for (index, (&axis, &remains)) in
            grid.0.iter().zip(remain.first(grid.0.len())?.0).enumerate()
        {
            match remains {
                0 => color = color * axis.size + grid.coordinate(comm.rank(), index),
                _ => kept.push(axis),
            }
        }
        self.with_topology(Collective::CartSub, comm, color, Rc::new(Grid(kept)))
    }

    pub fn cartdim_get(&self, comm: &Comm) -> Outcome<i32> {
        Ok(topology::of::<Grid>(comm)?.0.len() as i32)
    }

    pub fn cart_get(
        &self,
        comm: &Comm,
        sizes: &[Cell<i32>],
        periods: &[Cell<i32>],
        coordinates: &[Cell<i32>],
    ) -> Outcome {
        let grid = topology::of::<Grid>(comm)?;
        fill(sizes, grid.0.iter().map(|axis| axis.size));
        fill(periods, grid.0.iter().map(|axis| axis.is_periodic.into()));
        self.cart_coords(comm, At(comm.rank() as i32, 0), coordinates)
    }

    pub fn cart_coords(&self, comm: &Comm, rank: At<i32>, coordinates: &[Cell<i32>]) -> Outcome {
        let (grid, rank) = (
            topology::of::<Grid>(comm)?,
            rank.below(comm.size(), Problem::BadRank)?,
        );
        fill(
            coordinates,
            (0..grid.0.len()).map(|axis| grid.coordinate(rank, axis)),
        );
        Ok(())
    }

    pub fn cart_rank(&self, comm: &Comm, coordinates: OpenArray) -> Outcome<i32> {
        let (grid, mut rank) = (topology::of::<Grid>(comm)?, 0);
        let coordinates = coordinates.first(grid.0.len())?;
        for (axis, &it) in grid.0.iter().zip(coordinates.0) {
            let outside = || {
                coordinates
                    .part(it)
                    .reject_against(Problem::OutOfRange, axis.size as isize - 1)
            };
            rank = rank * axis.size + axis.wrap(it.into()).ok_or_else(outside)?;
        }
        Ok(rank)
    }

    /// Returns the source and the destination.
    pub fn cart_shift(&self, comm: &Comm, axis: At<i32>, steps: i32) -> Outcome<(i32, i32)> {
        let (grid, steps) = (topology::of::<Grid>(comm)?, i64::from(steps));
        let axis = axis.below(grid.0.len(), Problem::OutOfRange)?;
        Ok((
            grid.shift(comm.rank(), axis, -steps),
            grid.shift(comm.rank(), axis, steps),
        ))
    }
}
