//! Cartesian topologies.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};

use super::{answer, fill, publish_comm, split};
use crate::argument::{At, OpenArray, Out};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::Comm;
use crate::object::topology::{Axis, Grid, Topology};

pub(super) fn topology_of(comm: &Comm) -> Outcome<Rc<Topology>> {
    comm.details()
        .topology
        .borrow()
        .clone()
        .ok_or_else(|| Error::of(Problem::BadTopology))
}

/// This rank's number in a topology of the first `nodes` ranks, or `MPI_UNDEFINED`.
pub(super) fn place_among(comm: &Comm, nodes: usize) -> Outcome<c_int> {
    if nodes > comm.size() {
        return Err(Error::with(
            Problem::TopologyTooLarge,
            nodes.min(isize::MAX as usize) as isize,
            comm.size() as isize,
        ));
    }
    Ok(if comm.rank() < nodes {
        comm.rank() as c_int
    } else {
        abi::MPI_UNDEFINED
    })
}

/// Splits a communicator, and gives this rank's part a topology.
pub(super) fn with_topology(
    comm: &Comm,
    color: c_int,
    topology: Topology,
    new: Out<Handle>,
) -> Outcome {
    let part = split(comm, color, 0)?;
    part.inspect(|part| _ = part.details().topology.replace(Some(Rc::new(topology))));
    publish_comm(part, new)
}

fn with_grid(comm: &Comm, work: impl FnOnce(&Grid) -> Outcome) -> Outcome {
    let Topology::Grid(grid) = &*topology_of(comm)? else {
        return Err(Error::of(Problem::BadTopology));
    };
    work(grid)
}

pub fn topo_test(comm: &Comm, kind: Out<c_int>) -> Outcome {
    answer(
        kind,
        match comm.details().topology.borrow().as_deref() {
            Some(Topology::Grid(_)) => abi::MPI_CART,
            Some(Topology::Graph(_)) => abi::MPI_GRAPH,
            Some(Topology::Distributed(_)) => abi::MPI_DIST_GRAPH,
            None => abi::MPI_UNDEFINED,
        },
    )
}

fn place_in_grid(comm: &Comm, sizes: At<&[c_int]>) -> Outcome<c_int> {
    let multiply =
        |nodes: usize, &size| Ok::<_, Error>(nodes.saturating_mul(sizes.part(size).natural()?));
    place_among(comm, sizes.0.iter().try_fold(1, multiply)?)
}

pub fn cart_create(
    comm: &Comm,
    sizes: At<&[c_int]>,
    periods: &[c_int],
    _reorder: c_int,
    new: Out<Handle>,
) -> Outcome {
    let axes = sizes.0.iter().zip(periods).map(|(&size, &period)| Axis {
        size,
        is_periodic: period != 0,
    });
    with_topology(
        comm,
        place_in_grid(comm, sizes)?.min(0),
        Topology::Grid(Grid(axes.collect())),
        new,
    )
}

pub fn cart_map(comm: &Comm, sizes: At<&[c_int]>, _periods: &[c_int], rank: Out<c_int>) -> Outcome {
    answer(rank, place_in_grid(comm, sizes)?)
}

pub fn cart_sub(comm: &Comm, remain: OpenArray<c_int>, new: Out<Handle>) -> Outcome {
    with_grid(comm, |grid| {
        let (mut color, mut kept) = (0, Vec::new());
        for (index, (&axis, &remains)) in grid.0.iter().zip(remain.first(grid.0.len())?).enumerate()
        {
            match remains {
                0 => color = color * axis.size + grid.coordinate(comm.rank() as c_int, index),
                _ => kept.push(axis),
            }
        }
        with_topology(comm, color, Topology::Grid(Grid(kept)), new)
    })
}

pub fn cartdim_get(comm: &Comm, count: Out<c_int>) -> Outcome {
    with_grid(comm, |grid| answer(count, grid.0.len() as c_int))
}

pub fn cart_get(
    comm: &Comm,
    sizes: &[Cell<c_int>],
    periods: &[Cell<c_int>],
    coordinates: &[Cell<c_int>],
) -> Outcome {
    with_grid(comm, |grid| {
        fill(sizes, grid.0.iter().map(|axis| axis.size));
        fill(periods, grid.0.iter().map(|axis| axis.is_periodic.into()));
        cart_coords(comm, At(comm.rank() as c_int, 0), coordinates)
    })
}

pub fn cart_coords(comm: &Comm, rank: At<c_int>, coordinates: &[Cell<c_int>]) -> Outcome {
    with_grid(comm, |grid| {
        rank.below(comm.size(), Problem::BadRank)?;
        fill(
            coordinates,
            (0..grid.0.len()).map(|axis| grid.coordinate(rank.0, axis)),
        );
        Ok(())
    })
}

pub fn cart_rank(comm: &Comm, coordinates: At<OpenArray<c_int>>, rank: Out<c_int>) -> Outcome {
    with_grid(comm, |grid| {
        let mut number = 0;
        for (axis, &coordinate) in grid.0.iter().zip(coordinates.0.first(grid.0.len())?) {
            let outside = || {
                coordinates
                    .part(coordinate)
                    .reject_against(Problem::OutOfRange, axis.size as isize - 1)
            };
            number = number * axis.size + axis.wrap(coordinate.into()).ok_or_else(outside)?;
        }
        answer(rank, number)
    })
}

pub fn cart_shift(
    comm: &Comm,
    axis: At<c_int>,
    steps: c_int,
    source: Out<c_int>,
    dest: Out<c_int>,
) -> Outcome {
    with_grid(comm, |grid| {
        let axis = axis.below(grid.0.len(), Problem::OutOfRange)?;
        let shift = |steps| {
            grid.shift(comm.rank() as c_int, axis, steps)
                .unwrap_or(abi::MPI_PROC_NULL)
        };
        source.set(shift(-i64::from(steps)));
        answer(dest, shift(steps.into()))
    })
}

pub fn dims_create(nodes: c_int, sizes: &[Cell<c_int>]) -> Outcome {
    let impossible = || Error::with(Problem::BadDims, nodes as isize, 0);
    let (free, fixed): (Vec<_>, Vec<_>) = sizes.iter().partition(|size| size.get() == 0);
    let divide = |rest: c_int, size: &Cell<c_int>| {
        (size.get() > 0 && rest % size.get() == 0).then(|| rest / size.get())
    };
    let rest = fixed
        .into_iter()
        .try_fold(nodes, divide)
        .filter(|&rest| rest > 0)
        .ok_or_else(impossible)?;
    let mut search = Factors {
        divisors: divisors(rest),
        trial: Vec::new(),
        best: None,
    };
    search.extend(rest, free.len(), rest);
    free.iter()
        .zip(search.best.ok_or_else(impossible)?)
        .for_each(|(size, factor)| size.set(factor));
    Ok(())
}

/// In rising order.
fn divisors(number: c_int) -> Vec<c_int> {
    let small: Vec<_> = (1..=number.isqrt()).filter(|it| number % it == 0).collect();
    let large = small
        .iter()
        .rev()
        .map(|it| number / it)
        .filter(|&it| it > number.isqrt());
    small.iter().copied().chain(large).collect()
}

/// Searches for the falling list of factors whose first and last are closest, and among those
/// for the one whose smallest factors are greatest.
struct Factors {
    divisors: Vec<c_int>,
    trial: Vec<c_int>,
    best: Option<Vec<c_int>>,
}

impl Factors {
    fn spread(factors: &[c_int]) -> c_int {
        factors
            .first()
            .zip(factors.last())
            .map_or(0, |(first, last)| first - last)
    }

    fn can_win(&self, factors: &[c_int]) -> bool {
        self.best
            .as_ref()
            .is_none_or(|best| Self::spread(factors) <= Self::spread(best))
    }

    /// Tries each way to make `rest` of `count` more factors, none above `limit`.
    fn extend(&mut self, rest: c_int, count: usize, limit: c_int) {
        if rest == 1 {
            let whole = [self.trial.clone(), vec![1; count]].concat();
            let wins = |best: &Vec<c_int>| {
                let by_spread = Self::spread(best).cmp(&Self::spread(&whole));
                by_spread
                    .then(whole.iter().rev().cmp(best.iter().rev()))
                    .is_gt()
            };
            if self.best.as_ref().is_none_or(wins) {
                self.best = Some(whole);
            }
            return;
        }
        for index in 1..self.divisors.len() {
            let factor = self.divisors[index];
            if factor <= limit && rest % factor == 0 && factor.saturating_pow(count as u32) >= rest
            {
                self.trial.push(factor);
                if self.can_win(&self.trial) {
                    self.extend(rest / factor, count - 1, factor);
                }
                self.trial.pop();
            }
        }
    }
}
