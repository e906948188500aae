//! The ways in which a payload travels, one in each file, and the table that chooses among them.
//!
//! | Who chooses | When | Protocol |
//! |---|---|---|
//! | sender | the payload is within the fabric's inline limit | [`eager`]: in the envelope, with an early copy in the [`fastbox`] if the sender holds that |
//! | sender | it is within the eager limit | [`eager`]: in the queue's ring |
//! | sender | it is longer | an RTS, which gives its address: in the sender's buffer, in a [`bounce`] buffer if one is to spare, of its strided [`rows`], or of a [`buffered`] copy. It gives none if the payload is to be packed in chunks |
//! | sender of an RTS | an SPE's receiver has said where it wants the payload | a put, by that [`rtr`] |
//! | receiver of an RTS | the pair has pipeline buffers, the payload is in no bounce buffer, and it is to be packed, unpacked or combined | a [`cts`] |
//! | receiver of an RTS | it can reach the address | [`get`] |
//! | receiver of an RTS | it cannot | a [`cts`] |
//! | sender, on a CTS | it can write the receiver's buffer | a put, in [`cts`] |
//! | sender, on a CTS | it cannot | a [`pipeline`] of chunks |
//!
//! Beside them are an SPE's [`offer`] of an RTS without a request, [`cancel`], [`convert`] for unlike
//! ranks, and the [`stream`] that packs, unpacks or combines a payload as it travels.

mod bounce;
mod buffered;
mod cancel;
mod convert;
mod cts;
mod eager;
mod fastbox;
mod get;
mod offer;
mod pipeline;
mod rows;
mod rtr;
mod stream;

pub(super) use cts::{Inbound, Outbound};
pub use offer::Offer;
pub(super) use rtr::{OVERLAPPED_FROM, Readiness};
pub use stream::Stream;

use crate::fabric::{Fabric, Limits};

/// On every machine, a standard send of up to so many bytes does not wait for its receive. Where
/// that is more than a queue carries, the receiver gets it at once into memory of its own.
pub const EAGER_BYTES: usize = 16384;

/// When a send ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// When its buffer is free.
    Standard,
    /// The same, but one that is too long for the queue may wait for its receive, however short.
    Collective,
    /// When a receive has matched it.
    Synchronous,
    /// Its buffer is free at once: the payload is copied if it cannot leave yet.
    Buffered,
}

impl Mode {
    /// Whether the receiver of an RTS is to get its payload at once. A collective's short message is
    /// an RTS only on its way to the PPU, and ends as soon as it would to any other rank.
    #[inline(always)]
    pub(super) fn is_prompt<F: Fabric>(self, bytes: usize) -> bool {
        let most = match self {
            Self::Collective => F::GEOMETRY.largest_eager() as usize,
            _ => EAGER_BYTES,
        };
        (self != Self::Synchronous) & (bytes <= most)
    }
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
