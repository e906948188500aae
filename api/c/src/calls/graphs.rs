//! Graph topologies, whole and distributed.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::Element;

use super::{answer, buffer_of, fill, place_among, run, topology_of, with_topology};
use crate::argument::{At, OpenArray, Out};
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::Comm;
use crate::object::topology::{Edges, Graph, Topology};

type Room<'a> = &'a [Cell<c_int>];
type Weights = At<Option<OpenArray<c_int>>>;

fn with_graph(comm: &Comm, work: impl FnOnce(&Graph) -> Outcome) -> Outcome {
    let Topology::Graph(graph) = &*topology_of(comm)? else {
        return Err(Error::of(Problem::BadTopology));
    };
    work(graph)
}

fn with_edges(comm: &Comm, work: impl FnOnce(&Edges) -> Outcome) -> Outcome {
    let Topology::Distributed(edges) = &*topology_of(comm)? else {
        return Err(Error::of(Problem::BadTopology));
    };
    work(edges)
}

fn require_ranks(ranks: At<&[c_int]>, count: usize) -> Outcome {
    ranks
        .0
        .iter()
        .try_for_each(|&rank| ranks.part(rank).below(count, Problem::BadRank).map(drop))
}

pub fn graph_create(
    comm: &Comm,
    ends: At<&[c_int]>,
    edges: At<OpenArray<c_int>>,
    _reorder: c_int,
    new: Out<Handle>,
) -> Outcome {
    let rising = |last, &end| {
        if end >= last {
            Ok(end)
        } else {
            Err(ends.part(end).reject(Problem::BadValue))
        }
    };
    let edges = edges.part(edges.0.first(ends.0.iter().try_fold(0, rising)? as usize)?);
    require_ranks(edges, ends.0.len())?;
    let graph = Graph {
        ends: ends.0.to_vec(),
        edges: edges.0.to_vec(),
    };
    with_topology(
        comm,
        place_among(comm, ends.0.len())?.min(0),
        Topology::Graph(graph),
        new,
    )
}

pub fn graph_map(
    comm: &Comm,
    ends: &[c_int],
    _edges: OpenArray<c_int>,
    rank: Out<c_int>,
) -> Outcome {
    answer(rank, place_among(comm, ends.len())?)
}

pub fn graphdims_get(comm: &Comm, nodes: Out<c_int>, edges: Out<c_int>) -> Outcome {
    with_graph(comm, |graph| {
        nodes.set(graph.ends.len() as c_int);
        answer(edges, graph.edges.len() as c_int)
    })
}

pub fn graph_get(comm: &Comm, ends: Room, edges: Room) -> Outcome {
    with_graph(comm, |graph| {
        fill(ends, graph.ends.iter().copied());
        fill(edges, graph.edges.iter().copied());
        Ok(())
    })
}

pub fn graph_neighbors_count(comm: &Comm, rank: At<c_int>, count: Out<c_int>) -> Outcome {
    with_graph(comm, |graph| {
        answer(
            count,
            graph
                .neighbours(rank.below(comm.size(), Problem::BadRank)?)
                .len() as c_int,
        )
    })
}

pub fn graph_neighbors(comm: &Comm, rank: At<c_int>, neighbours: Room) -> Outcome {
    with_graph(comm, |graph| {
        fill(
            neighbours,
            graph
                .neighbours(rank.below(comm.size(), Problem::BadRank)?)
                .iter()
                .copied(),
        );
        Ok(())
    })
}

/// Each rank with its weight. As in other MPIs, a neighbour may be `MPI_PROC_NULL`.
fn weighted(comm: &Comm, ranks: At<&[c_int]>, weights: Weights) -> Outcome<Vec<[c_int; 2]>> {
    for real in ranks.0.split(|&rank| rank == abi::MPI_PROC_NULL) {
        require_ranks(ranks.part(real), comm.size())?;
    }
    let values = weights
        .0
        .map(|weights| weights.first(ranks.0.len()))
        .transpose()?;
    let edge = |(index, &rank)| {
        Ok([
            rank,
            weights.part(values.map_or(1, |it| it[index])).natural()? as c_int,
        ])
    };
    ranks.0.iter().enumerate().map(edge).collect()
}

pub fn dist_graph_create_adjacent(
    comm: &Comm,
    sources: At<&[c_int]>,
    source_weights: Weights,
    destinations: At<&[c_int]>,
    destination_weights: Weights,
    _reorder: c_int,
    new: Out<Handle>,
) -> Outcome {
    let edges = Edges {
        sources: weighted(comm, sources, source_weights)?,
        destinations: weighted(comm, destinations, destination_weights)?,
        is_weighted: source_weights.0.is_some() || destination_weights.0.is_some(),
    };
    with_topology(comm, 0, Topology::Distributed(edges), new)
}

/// Any rank may name any edge, and tells both of its ends.
pub fn dist_graph_create(
    comm: &Comm,
    sources: At<&[c_int]>,
    degrees: At<&[c_int]>,
    destinations: At<OpenArray<c_int>>,
    weights: Weights,
    _reorder: c_int,
    new: Out<Handle>,
) -> Outcome {
    require_ranks(sources, comm.size())?;
    let total = degrees
        .0
        .iter()
        .map(|&degree| degrees.part(degree).natural())
        .sum::<Outcome<usize>>()?;
    let destinations = destinations.part(destinations.0.first(total)?);
    require_ranks(destinations, comm.size())?;
    let targets = weighted(comm, destinations, weights)?;
    let origins = sources
        .0
        .iter()
        .zip(degrees.0)
        .flat_map(|(&source, &degree)| (0..degree).map(move |_| source));
    // For each rank: whether an edge leaves it, the other end, and the weight.
    let mut news = vec![Vec::new(); comm.size()];
    for (source, [destination, weight]) in origins.zip(targets) {
        news[source as usize].extend([1, destination, weight].map(Cell::new));
        news[destination as usize].extend([0, source, weight].map(Cell::new));
    }
    let lengths: Vec<_> = news
        .iter()
        .map(|it| vec![Cell::new(it.len() as c_int)])
        .collect();
    let lengths = swap_with_all(comm, &lengths, |_| 1)?;
    let news = swap_with_all(comm, &news, |rank| lengths[rank][0].get() as usize)?;

    let mut edges = Edges {
        is_weighted: weights.0.is_some(),
        ..Edges::default()
    };
    for edge in news.iter().flat_map(|it| it.chunks_exact(3)) {
        let list = if edge[0].get() == 1 {
            &mut edges.destinations
        } else {
            &mut edges.sources
        };
        list.push([edge[1].get(), edge[2].get()]);
    }
    with_topology(comm, 0, Topology::Distributed(edges), new)
}

type Lists = Vec<Vec<Cell<c_int>>>;

fn swap_with_all(comm: &Comm, outgoing: &Lists, length: impl Fn(usize) -> usize) -> Outcome<Lists> {
    let incoming: Lists = (0..comm.size())
        .map(|rank| vec![Cell::new(0); length(rank)])
        .collect();
    let buffers = |lists: &Lists| {
        lists
            .iter()
            // SAFETY: the lists outlive the run.
            .map(|it| unsafe { buffer_of(it, Element::I32) })
            .collect::<Vec<_>>()
    };
    let mut planner = comm.planner();
    planner.all_to_all(&buffers(outgoing), &buffers(&incoming));
    run(planner).map(|()| incoming)
}

pub fn dist_graph_neighbors_count(
    comm: &Comm,
    sources: Out<c_int>,
    destinations: Out<c_int>,
    is_weighted: Out<c_int>,
) -> Outcome {
    with_edges(comm, |edges| {
        sources.set(edges.sources.len() as c_int);
        destinations.set(edges.destinations.len() as c_int);
        answer(is_weighted, edges.is_weighted.into())
    })
}

pub fn dist_graph_neighbors(
    comm: &Comm,
    sources: Room,
    source_weights: Room,
    destinations: Room,
    destination_weights: Room,
) -> Outcome {
    with_edges(comm, |edges| {
        for (list, ranks, weights) in [
            (&edges.sources, sources, source_weights),
            (&edges.destinations, destinations, destination_weights),
        ] {
            fill(ranks, list.iter().map(|edge| edge[0]));
            fill(
                weights,
                list.iter()
                    .filter(|_| edges.is_weighted)
                    .map(|edge| edge[1]),
            );
        }
        Ok(())
    })
}
