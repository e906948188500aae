//! The ranks' side: turning calls and the runtime's steps into events.
//!
//! A process reports its own calls to [`process`]. The host reports those of SPEs, with the same
//! [`CallInfo`] and [`Activity`].

mod activity;
mod call;
mod nvtx;
pub mod process;
mod site;
pub mod stream;

pub use activity::Activity;
pub use call::{CallInfo, Operands};
