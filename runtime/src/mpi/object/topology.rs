//! Topologies. Each is an extension of its communicator. Ranks are never reordered.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use moc_calls::{Problem, abi};

use super::comm::Comm;
use crate::mpi::base::error::{Error, Outcome};

/// Each kind, with its name in the standard.
pub const KINDS: [(TypeId, i32); 3] = [
    (TypeId::of::<Grid>(), abi::MPI_CART),
    (TypeId::of::<Graph>(), abi::MPI_GRAPH),
    (TypeId::of::<Edges>(), abi::MPI_DIST_GRAPH),
];

/// A communicator's topology, which must be of this kind.
pub fn of<T: Any>(comm: &Comm) -> Outcome<Rc<T>> {
    comm.extension()
        .ok_or_else(|| Error::of(Problem::BadTopology))
}

/// The last axis varies fastest.
pub struct Grid(pub Vec<Axis>);

#[derive(Clone, Copy)]
pub struct Axis {
    pub size: i32,
    pub is_periodic: bool,
}

pub struct Graph {
    /// Where each node's edges end.
    pub ends: Vec<i32>,
    pub edges: Vec<i32>,
}

/// One rank's neighbours in a distributed graph, each with its weight.
#[derive(Default)]
pub struct Edges {
    pub sources: Vec<[i32; 2]>,
    pub destinations: Vec<[i32; 2]>,
    pub is_weighted: bool,
}

impl Axis {
    /// The coordinate on the axis that any integer stands for.
    pub fn wrap(self, coordinate: i64) -> Option<i32> {
        let wrapped = coordinate.rem_euclid(self.size.into());
        (self.is_periodic || wrapped == coordinate).then_some(wrapped as i32)
    }
}

impl Grid {
    /// How far apart in rank the neighbours on an axis are.
    fn stride(&self, axis: usize) -> i32 {
        self.0[axis + 1..].iter().map(|axis| axis.size).product()
    }

    pub fn coordinate(&self, rank: usize, axis: usize) -> i32 {
        rank as i32 / self.stride(axis) % self.0[axis].size
    }

    /// The rank that lies some steps along an axis from another, or `MPI_PROC_NULL`.
    pub fn shift(&self, rank: usize, axis: usize, steps: i64) -> i32 {
        let from = self.coordinate(rank, axis);
        let to = self.0[axis].wrap(i64::from(from) + steps);
        to.map_or(abi::MPI_PROC_NULL, |to| {
            rank as i32 + (to - from) * self.stride(axis)
        })
    }
}

impl Graph {
    pub fn neighbours(&self, node: usize) -> &[i32] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.edges[start as usize..self.ends[node] as usize]
    }
}

/// This rank's neighbours, as collectives want them. `None` is `MPI_PROC_NULL`.
pub struct Neighbours {
    pub sources: Vec<Option<u32>>,
    pub destinations: Vec<Option<u32>>,
    pub is_grid: bool,
}

impl Neighbours {
    /// They are worked out for a communicator's first neighbourhood collective.
    pub fn of(comm: &Comm) -> Outcome<Rc<Self>> {
        if let Some(known) = comm.extension() {
            return Ok(known);
        }
        let list = |ranks: &mut dyn Iterator<Item = i32>| -> Vec<_> {
            ranks.map(|rank| u32::try_from(rank).ok()).collect()
        };
        let (rank, grid) = (comm.rank(), comm.extension::<Grid>());
        let [sources, destinations] = if let Some(grid) = &grid {
            let side = |side: usize| grid.shift(rank, side / 2, [-1, 1][side % 2]);
            [(); 2].map(|()| list(&mut (0..2 * grid.0.len()).map(side)))
        } else if let Some(graph) = comm.extension::<Graph>() {
            [(); 2].map(|()| list(&mut graph.neighbours(rank).iter().copied()))
        } else {
            let edges = of::<Edges>(comm)?;
            [&edges.sources, &edges.destinations].map(|it| list(&mut it.iter().map(|edge| edge[0])))
        };
        Ok(comm.extension_or(|| Self {
            sources,
            destinations,
            is_grid: grid.is_some(),
        }))
    }
}
