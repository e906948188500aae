//! The fabric of ranks that are Linux processes of one host.

mod capabilities;
mod fabric;
mod get;

pub use fabric::{HostFabric, NativeFabric, TracedFabric};
