//! A job of several hosts, as each host sees it. `docs/hosts.md` describes the whole.
//!
//! The protocol only ever writes remotely and polls locally, so it needs no change. A rank that
//! would write into a remote rank's segment appends a [`Record`] of the write to its [`Link`]; the
//! bridges carry that to the other host, where a [`Proxy`] replays it. Credits and acknowledgements
//! travel the same way, from end to end, so a bridge never waits for room and knows no queue's
//! format.

mod fabric;
mod link;
mod links;
mod pause;
mod proxy;
mod record;

pub use fabric::BridgedFabric;
pub(crate) use link::Writer;
pub use link::{Link, Stage};
pub use links::{CHUNK_BYTES, Links};
pub use moc_launch::{Host, Placement};
pub use pause::Pause;
pub use proxy::{Proxy, SleepProxy};
pub use record::{Action, Record};

pub use crate::transfer::Outcome;
