//! The fabric of ranks that are Linux processes. Their regions lie side by side in one file that
//! has no name, and whose pages exist only once they are touched.

#[cfg(not(test))]
mod copy;
mod deadlock;
mod deputy;
mod fabric;
mod header;
#[cfg_attr(test, path = "model/mapping.rs")]
mod mapping;
#[cfg(test)]
mod model;
mod pair;
mod parcel;
mod proxy;
mod race;
#[cfg_attr(test, path = "model/shim.rs")]
mod shim;
mod single_copy;
mod slate;
mod sleep;

pub use deputy::Deputy;
pub use fabric::{HostFabric, NativeFabric, TracedFabric};
pub use proxy::Proxy;
pub(crate) use single_copy::is_allowed as is_single_copy_allowed;
