//! Graph topologies, whole and distributed. Weights of `None` are `MPI_UNWEIGHTED`.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::{Collective, Problem, abi};

use super::assembly::buffer_of;
use super::grids::place_among;
use crate::coll::{self, Blocks};
use crate::mpi::base::argument::{At, OpenArray, fill};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::collective::form::{Blocking, Form};
use crate::mpi::object::comm::Comm;
use crate::mpi::object::topology::{self, Edges, Graph};
use crate::mpi::state::Mpi;
use crate::types::Element;

type Room<'a> = &'a [Cell<i32>];
/// A list for each rank.
type Lists = Vec<Vec<Cell<i32>>>;

fn require_ranks(ranks: At<&[i32]>, count: usize) -> Outcome {
    ranks
        .0
        .iter()
        .try_for_each(|&rank| ranks.part(rank).below(count, Problem::BadRank).map(drop))
}

/// Each rank with its weight. As in other MPIs, a neighbour may be `MPI_PROC_NULL`.
fn weighted(comm: &Comm, ranks: At<&[i32]>, weights: Option<OpenArray>) -> Outcome<Vec<[i32; 2]>> {
    for real in ranks.0.split(|&rank| rank == abi::MPI_PROC_NULL) {
        require_ranks(ranks.part(real), comm.size())?;
    }
    let weights = weights.map(|it| it.first(ranks.0.len())).transpose()?;
    let weight = |index: usize| weights.map_or(Ok(1), |it| it.part(it.0[index]).natural());
    ranks
        .0
        .iter()
        .enumerate()
        .map(|(index, &rank)| Ok([rank, weight(index)? as i32]))
        .collect()
}

impl<M: Machine> Mpi<M> {
    pub fn graph_create(
        &self,
        comm: &Comm,
        ends: At<&[i32]>,
        edges: OpenArray,
        _reorder: i32,
    ) -> Outcome<Handle> {
        let rising = |last, &end| match end >= last {
            true => Ok(end),
            false => Err(ends.part(end).reject(Problem::BadValue)),
        };
        let edges = edges.first(ends.0.iter().try_fold(0, rising)? as usize)?;
        require_ranks(edges, ends.0.len())?;
        let color = place_among(comm, ends.0.len())?.min(0);
        let (ends, edges) = (ends.0.to_vec(), edges.0.to_vec());
        self.with_topology(
            Collective::GraphCreate,
            comm,
            color,
            Rc::new(Graph { ends, edges }),
        )
    }

    pub fn graph_map(&self, comm: &Comm, ends: &[i32], _edges: OpenArray) -> Outcome<i32> {
        place_among(comm, ends.len())
    }

    pub fn graphdims_get(&self, comm: &Comm) -> Outcome<(usize, usize)> {
        topology::of::<Graph>(comm).map(|graph| (graph.ends.len(), graph.edges.len()))
    }

    pub fn graph_get(&self, comm: &Comm, ends: Room, edges: Room) -> Outcome {
        let graph = topology::of::<Graph>(comm)?;
        fill(ends, graph.ends.iter().copied());
        fill(edges, graph.edges.iter().copied());
        Ok(())
    }

    pub fn graph_neighbors_count(&self, comm: &Comm, rank: At<i32>) -> Outcome<usize> {
        let graph = topology::of::<Graph>(comm)?;
        Ok(graph
            .neighbours(rank.below(comm.size(), Problem::BadRank)?)
            .len())
    }

    pub fn graph_neighbors(&self, comm: &Comm, rank: At<i32>, neighbours: Room) -> Outcome {
        let (graph, rank) = (
            topology::of::<Graph>(comm)?,
            rank.below(comm.size(), Problem::BadRank)?,
        );
        fill(neighbours, graph.neighbours(rank).iter().copied());
        Ok(())
    }

    pub fn dist_graph_create_adjacent(
        &self,
        comm: &Comm,
        sources: At<&[i32]>,
        source_weights: Option<OpenArray>,
        destinations: At<&[i32]>,
        destination_weights: Option<OpenArray>,
        _reorder: i32,
    ) -> Outcome<Handle> {
        let edges = Edges {
            sources: weighted(comm, sources, source_weights)?,
            destinations: weighted(comm, destinations, destination_weights)?,
            is_weighted: source_weights.is_some() || destination_weights.is_some(),
        };
        self.with_topology(Collective::DistGraphCreateAdjacent, comm, 0, Rc::new(edges))
    }

    /// Any rank may name any edge, and tells both of its ends.
    pub fn dist_graph_create(
        &self,
        comm: &Comm,
        sources: At<&[i32]>,
        degrees: At<&[i32]>,
        destinations: OpenArray,
        weights: Option<OpenArray>,
        _reorder: i32,
    ) -> Outcome<Handle> {
        require_ranks(sources, comm.size())?;
        let total = degrees
            .0
            .iter()
            .map(|&degree| degrees.part(degree).natural());
        let destinations = destinations.first(total.sum::<Outcome<usize>>()?)?;
        require_ranks(destinations, comm.size())?;
        let origins = sources
            .0
            .iter()
            .zip(degrees.0)
            .flat_map(|(&source, &degree)| (0..degree).map(move |_| source));
        // For each rank: whether an edge leaves it, the other end, and the weight.
        let mut news = vec![Vec::new(); comm.size()];
        for (source, [destination, weight]) in origins.zip(weighted(comm, destinations, weights)?) {
            news[source as usize].extend([1, destination, weight].map(Cell::new));
            news[destination as usize].extend([0, source, weight].map(Cell::new));
        }
        let lengths = news.iter().map(|it| vec![Cell::new(it.len() as i32)]);
        let lengths = self.swap_with_all(comm, &lengths.collect(), &|_| 1)?;
        let news = self.swap_with_all(comm, &news, &|rank| lengths[rank][0].get() as usize)?;

        let mut edges = Edges {
            is_weighted: weights.is_some(),
            ..Edges::default()
        };
        for edge in news.iter().flat_map(|it| it.chunks_exact(3)) {
            let list = match edge[0].get() {
                0 => &mut edges.sources,
                _ => &mut edges.destinations,
            };
            list.push([edge[1].get(), edge[2].get()]);
        }
        self.with_topology(Collective::DistGraphCreate, comm, 0, Rc::new(edges))
    }

    fn swap_with_all(
        &self,
        comm: &Comm,
        outgoing: &Lists,
        length: &dyn Fn(usize) -> usize,
    ) -> Outcome<Lists> {
        let incoming = (0..comm.size())
            .map(|rank| vec![Cell::new(0); length(rank)])
            .collect();
        let [blocks, rooms] = [outgoing, &incoming].map(|lists: &Lists| {
            // SAFETY: the lists outlive the collective.
            let buffers = lists
                .iter()
                .map(|it| unsafe { buffer_of(it, Element::I32) });
            buffers.collect::<Vec<_>>()
        });
        let (blocks, rooms) = (Some(Blocks::listed(&blocks)), Blocks::listed(&rooms));
        Blocking(Collective::DistGraphCreate).perform(
            self,
            comm,
            coll::Alltoall { blocks, rooms },
        )?;
        Ok(incoming)
    }

    pub fn dist_graph_neighbors_count(&self, comm: &Comm) -> Outcome<(usize, usize, bool)> {
        let edges = topology::of::<Edges>(comm)?;
        Ok((
            edges.sources.len(),
            edges.destinations.len(),
            edges.is_weighted,
        ))
    }

    pub fn dist_graph_neighbors(
        &self,
        comm: &Comm,
        sources: Room,
        source_weights: Room,
        destinations: Room,
        destination_weights: Room,
    ) -> Outcome {
        let edges = topology::of::<Edges>(comm)?;
        for (list, ranks, weights) in [
            (&edges.sources, sources, source_weights),
            (&edges.destinations, destinations, destination_weights),
        ] {
            fill(ranks, list.iter().map(|edge| edge[0]));
            if edges.is_weighted {
                fill(weights, list.iter().map(|edge| edge[1]));
            }
        }
        Ok(())
    }
}
