//! Point-to-point messages: requests, the protocols that move payloads, and progress.
//!
//! | Type | Job |
//! |---|---|
//! | [`Endpoint`] | one rank's protocol state on one fabric. It never waits for another rank's call, and runs no code of the program's |
//! | [`Transport`] | an endpoint's interface, so that what lies above is compiled once for all the fabrics of a host |
//! | [`Engine`] | the waits, packing, background tasks and the lock; all that the layers above see |
//!
//! There is no progress thread: every call that waits or tests drains all queues and serves all
//! transfers.

mod backend;
mod endpoint;
mod engine;
pub mod monitor;
mod packing;
mod protocol;
mod receive;
#[cfg(not(spu))]
mod relay;
mod request;
mod send;
mod tasks;
#[cfg(test)]
mod tests;
pub mod trace;
mod transport;
mod wait_state;

pub use backend::Backend;
pub use endpoint::{Endpoint, Job};
pub use engine::Engine;
pub(crate) use engine::transport;
pub use protocol::{EAGER_BYTES, Mode, Offer, Stream};
#[cfg(not(spu))]
pub use relay::Transit;
pub(crate) use request::RequestList;
pub use request::{Handle, Request};
pub use tasks::{Progress, Task};
pub use transport::{Either, Transport};
pub use wait_state::{Awaited, EntryKind, HANDLE_KINDS, Handles, WaitEntry};

pub use crate::matching::MatchedMessage;
#[cfg(not(spu))]
pub(crate) use engine::Aliases;
