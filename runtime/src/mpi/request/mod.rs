//! The kinds of request.

mod directory;
pub mod exchange;
pub mod freed;
pub mod generalised;
pub mod operation;
pub mod outbox;
pub mod partitioned;
pub mod persistent;
