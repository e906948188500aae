//! Topologies. Ranks are never reordered: on one machine all are equally near.

use alloc::vec::Vec;
use core::ffi::c_int;

pub enum Topology {
    Grid(Grid),
    Graph(Graph),
    Distributed(Edges),
}

/// The last axis varies fastest.
pub struct Grid(pub Vec<Axis>);

#[derive(Clone, Copy)]
pub struct Axis {
    pub size: c_int,
    pub is_periodic: bool,
}

pub struct Graph {
    /// Where each node's edges end.
    pub ends: Vec<c_int>,
    pub edges: Vec<c_int>,
}

/// One rank's neighbours, each with its weight.
#[derive(Default)]
pub struct Edges {
    pub sources: Vec<[c_int; 2]>,
    pub destinations: Vec<[c_int; 2]>,
    pub is_weighted: bool,
}

impl Axis {
    /// The coordinate on the axis that any integer stands for.
    pub fn wrap(self, coordinate: i64) -> Option<c_int> {
        let wrapped = coordinate.rem_euclid(self.size.into());
        (self.is_periodic || wrapped == coordinate).then_some(wrapped as c_int)
    }
}

impl Grid {
    /// How far apart in rank the neighbours on an axis are.
    fn stride(&self, axis: usize) -> c_int {
        self.0[axis + 1..].iter().map(|axis| axis.size).product()
    }

    pub fn coordinate(&self, rank: c_int, axis: usize) -> c_int {
        rank / self.stride(axis) % self.0[axis].size
    }

    /// The rank that lies some steps along an axis from another.
    pub fn shift(&self, rank: c_int, axis: usize, steps: i64) -> Option<c_int> {
        let from = self.coordinate(rank, axis);
        Some(rank + (self.0[axis].wrap(i64::from(from) + steps)? - from) * self.stride(axis))
    }
}

impl Graph {
    pub fn neighbours(&self, node: usize) -> &[c_int] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.edges[start as usize..self.ends[node] as usize]
    }
}

impl Topology {
    /// A rank's sources and destinations. `None` is `MPI_PROC_NULL`, as beyond the edge of a grid.
    pub fn neighbours(&self, rank: c_int) -> [Vec<Option<c_int>>; 2] {
        let both = |ranks: Vec<_>| [ranks.clone(), ranks];
        match self {
            Self::Grid(grid) => {
                let pair = |axis| [-1, 1].map(|steps| grid.shift(rank, axis, steps));
                both((0..grid.0.len()).flat_map(pair).collect())
            }
            Self::Graph(graph) => both(
                graph
                    .neighbours(rank as usize)
                    .iter()
                    .copied()
                    .map(Some)
                    .collect(),
            ),
            Self::Distributed(edges) => [&edges.sources, &edges.destinations].map(|it| {
                it.iter()
                    .map(|edge| (edge[0] >= 0).then_some(edge[0]))
                    .collect()
            }),
        }
    }
}
