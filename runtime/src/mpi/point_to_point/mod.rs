//! Sends, receives and their requests.

mod buffered;
pub mod completion;
mod partitioned;
mod probes;
mod requests;
mod transfers;
