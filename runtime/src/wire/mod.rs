//! The layout of the memory that ranks share, and the lock-free code that reads and writes it.
//!
//! A rank writes remotely and polls locally. Its segment has a status array, and a [`Channel`] for
//! each rank that may send to it. A change to this layer needs a new version of the layout, by which
//! a host refuses SPE executables that were linked before.

mod channel;
mod envelope;
pub mod fastbox;
mod layout;
mod pipeline;
mod queue;
mod rtr;
mod status_array;

pub use channel::{Channel, Cts, head_and_tail};
pub(crate) use envelope::Flag;
pub use envelope::{Envelope, INLINE_BYTES, Kind, Remarks};
pub use layout::MESSAGE_IDS;
pub use pipeline::{HeldBuffers, PipelineBuffer};
pub use queue::{Consumer, Producer};
pub use rtr::Rtr;
pub use status_array::{Acknowledgement, MessageId, StatusArray};
