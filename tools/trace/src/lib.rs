//! Showing what a job does. `docs/tracing.md` describes it for users.
//!
//! ```text
//! a process's calls, and its runtime's steps ─┐                       ┌─ the trace ── report
//!                       rank                  ├─ events ── collect ───┤
//! the simulator's observations of SPEs ───────┘  (channel)            └─ the profile
//! ```
//!
//! Ranks write [`event`]s into shared memory. One collector process reads them, so a rank that
//! crashes loses none, and memory does not grow with the length of a run.
//!
//! This crate is internal to MOC: its interface may change in any release.

mod call_site;
mod channel;
pub mod collect;
pub mod event;
mod format;
pub mod log;
mod python;
pub mod rank;
pub mod report;

pub use call_site::CallSite;

pub use channel::VARIABLE as EVENTS_VARIABLE;
