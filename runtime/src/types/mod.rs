//! The vocabulary that all layers share.

mod communicator;
mod data;
pub mod element;
pub mod long_double;
mod match_bits;
pub(crate) mod memory;
mod status;
mod tree;

pub use communicator::{Communicator, Destination, Member, Pattern};
pub use data::{Data, Rows};
pub use element::Element;
pub use match_bits::{Context, MatchBits, Rank};
pub use status::{Error, Status};
pub use tree::Tree;
