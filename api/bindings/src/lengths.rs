//! The lengths of the arrays that no argument counts.

use moc_calls::abi::{MPI_CART, MPI_DIST_GRAPH, MPI_GRAPH, MPI_IN_PLACE};

use crate::argument::elements;
use crate::{Address, standard};

/// The integer that a call gives about a communicator, or zero if it fails.
fn ask(call: unsafe fn(usize, Address) -> i32, comm: usize) -> i32 {
    let mut answer = 0;
    // SAFETY: the call checks the handle, and writes an integer.
    unsafe { call(comm, (&raw mut answer).cast()) };
    answer
}

/// How many ranks a collective exchanges blocks with.
pub fn peers(comm: usize) -> i32 {
    match ask(standard::Comm_test_inter, comm) {
        0 => ask(standard::Comm_size, comm),
        _ => ask(standard::Comm_remote_size, comm),
    }
}

pub fn peers_unless_in_place(comm: usize, buffer: Address) -> i32 {
    if buffer.addr() == MPI_IN_PLACE {
        0
    } else {
        peers(comm)
    }
}

/// How many neighbours this rank receives from, and how many it sends to.
pub fn neighbours(comm: usize) -> (i32, i32) {
    let mut counts = [0; 3];
    let [sources, destinations, weighted] = counts.each_mut().map(|it| (&raw mut *it).cast());
    // SAFETY: the calls check the handle, and write integers.
    unsafe {
        match ask(standard::Topo_test, comm) {
            MPI_CART => [2 * ask(standard::Cartdim_get, comm); 2].into(),
            MPI_GRAPH => {
                standard::Graph_neighbors_count(comm, ask(standard::Comm_rank, comm), sources);
                (counts[0], counts[0])
            }
            MPI_DIST_GRAPH => {
                standard::Dist_graph_neighbors_count(comm, sources, destinations, weighted);
                (counts[0], counts[1])
            }
            _ => (0, 0),
        }
    }
}

pub fn is_root(root: i32, comm: usize) -> bool {
    ask(standard::Comm_rank, comm) == root
}

pub unsafe fn sum(first: Address, count: i32) -> i32 {
    // SAFETY: see the crate.
    let terms = unsafe { elements::<i32>(first, count.into()) };
    terms.iter().fold(0, |sum, it| sum.saturating_add(*it))
}

/// A length that is passed by its address.
pub unsafe fn stated(length: Address) -> i32 {
    // SAFETY: see the crate.
    unsafe { sum(length, 1) }
}
