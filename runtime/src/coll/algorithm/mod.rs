//! One file for each algorithm. Each opens with its cost, for p ranks and n bytes from each.

pub mod bruck;
pub mod dissemination;
pub mod flat;
pub mod halving;
pub mod hosts;
pub mod inter;
pub mod linear;
pub mod one_step;
pub mod pairwise;
pub mod prefix;
pub mod recursive_doubling;
pub mod segments;
pub mod tree;
