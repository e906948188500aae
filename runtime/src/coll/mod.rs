//! Collective operations, made of the runtime's own point-to-point messages.
//!
//! A collective is written once, for all its forms. Each algorithm has a file in `algorithm/`, and is
//! written over the trait `Steps`. That has two implementations: `Blocking` takes each step
//! at once, and `Schedule` records it, to be run in the background once or many times. The
//! `catalogue` chooses among the algorithms.
//!
//! Every message says what its sender takes the collective to be, and its receiver compares that and
//! the size with its own. A rank that meets an error goes on to the end, so that the others are not
//! left waiting, and returns the first; but one that finds another rank in a different collective
//! stops at once.

mod algorithm;
mod background;
mod blocking;
mod catalogue;
mod conditions;
#[cfg(test)]
mod costs;
mod cursor;
mod finalize;
mod operands;
mod round;
mod schedule;
mod steps;
mod team;
#[cfg(test)]
mod tests;

pub use background::{Persistent, Running, Sequence, start};
pub use blocking::{run, run_tagged};
pub use catalogue::{
    Allgather, Allreduce, Alltoall, Barrier, Broadcast, Gather, NeighborAlltoall, Reduce,
    ReduceScatter, Scan, Scatter,
};
pub use finalize::{finalize, meet_finally};
pub use operands::{Blocks, Op, UserOperator, reduce_local};
pub use round::{Collective, Round};
pub use steps::Steps;
pub use team::{Root, Team};
