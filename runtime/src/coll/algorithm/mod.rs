//! One file for each algorithm. Each opens with its cost, for p ranks and n bytes from each.

mod bruck;
mod chain;
mod dissemination;
mod doubling;
mod flat;
mod halving;
mod inter;
mod linear;
mod pairwise;
mod scan;
mod segmented;
mod segments;
mod tree;
mod two_level;

pub use two_level::Groups;

use super::operands::Reduction;
use super::steps::Outcome;
use super::{Blocks, Op, Root, Round, Steps};
use crate::datatype::View;
use crate::types::Tree;
