//! A job of several hosts, as each host sees it. `docs/hosts.md` describes the whole.
//!
//! The protocol only ever writes remotely and polls locally, so it needs no change. A rank that
//! would write into a remote rank's region appends a [`Record`] of the write to its [`Link`]; the
//! bridges carry that to the other host, and replay it there. Credits and acknowledgements travel
//! the same way, from end to end, so a bridge never waits for room and knows no queue's format.

mod errand;
mod fabric;
mod link;
mod pause;
mod record;

pub use errand::{Errand, Progress};
pub use fabric::BridgedFabric;
pub use link::{Link, Links, Stage, TRAY_BYTES};
pub use moc_launch::{Host, Placement};
pub use pause::Pause;
pub use record::{Action, Record};
