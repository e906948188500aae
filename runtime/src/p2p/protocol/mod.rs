//! The ways in which a payload travels, one in each file, and the table that chooses among them.
//!
//! | Who chooses | When | Protocol |
//! |---|---|---|
//! | sender | the payload is within the fabric's inline limit | [`eager`]: in the envelope, with an early copy in the [`fastbox`] if the sender holds that |
//! | sender | it is within the eager limit | [`eager`]: in the queue's ring |
//! | sender | it is longer | an RTS, which gives its address: in the sender's buffer, in a [`bounce`] buffer if one is to spare, of its strided [`rows`], or of a [`buffered`] copy |
//! | receiver of an RTS | it can reach that address | [`get`] |
//! | receiver of an RTS | it cannot | a [`cts`] |
//! | sender, on a CTS | it can write the receiver's buffer | a put, in [`cts`] |
//! | sender, on a CTS | it cannot | chunks, pipelined through the ring, in [`cts`] |
//!
//! Beside them are [`cancel`], [`convert`] for unlike ranks, and the [`staging`] buffers that
//! collectives borrow.

mod bounce;
mod buffered;
mod cancel;
mod convert;
mod cts;
mod eager;
mod fastbox;
mod get;
mod rows;
mod staging;

pub(super) use cts::{Inbound, Outbound};
pub use staging::StagingClaim;
pub(super) use staging::StagingState;

use crate::fabric::Limits;

/// On every machine, a standard send of up to so many bytes does not wait for its receive. Where
/// that is more than a queue carries, the receiver gets it at once into memory of its own.
pub const EAGER_BYTES: usize = 16384;

/// When a send ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// When its buffer is free.
    Standard,
    /// When a receive has matched it.
    Synchronous,
    /// Its buffer is free at once: the payload is copied if it cannot leave yet.
    Buffered,
}

/// The sender's choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Inline,
    Eager,
    Rendezvous,
}

impl Protocol {
    #[inline(always)]
    pub fn for_size(bytes: usize, limits: Limits) -> Self {
        match bytes {
            _ if bytes <= limits.inline => Self::Inline,
            _ if bytes <= limits.eager => Self::Eager,
            _ => Self::Rendezvous,
        }
    }
}
