//! The fabric of ranks that are Linux processes of one host.

mod capabilities;
mod external;
mod fabric;
mod get;
mod remote_memory;

pub use fabric::{HostFabric, NativeFabric, TracedFabric};
