//! How an operation ends.

use super::{Element, Rank};

/// Why an operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(spu, repr(u32, align(16)))]
pub enum Error {
    /// A message of `bytes` met a buffer of `capacity`, which now holds its start.
    Truncated {
        bytes: usize,
        capacity: usize,
    },
    /// A value was out of the range of its type on an SPE, or in packed data.
    Overflow,
    /// No message ID is free, and nothing was sent.
    Exhausted,
    OutOfMemory,
    /// `peer` is in another collective than this rank, by their signatures.
    Mismatch {
        peer: Rank,
        theirs: u32,
        ours: u32,
    },
    /// `peer` has sent `bytes` in a collective, where this rank expected `expected`.
    SizeMismatch {
        peer: Rank,
        bytes: usize,
        expected: usize,
    },
    /// Where types are checked: a message was received as another type than it was sent as.
    TypeMismatch {
        peer: Rank,
        sent: Element,
        received: Element,
    },
}

/// What a receive or a probe found. That of a send is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Status {
    /// The sender's number in the communicator.
    pub source: u32,
    pub tag: i32,
    /// The bytes that were received, or that a probed message has.
    pub bytes: usize,
    pub error: Option<Error>,
    pub is_cancelled: bool,
    /// On a host, the number of a probed message's element. Otherwise that of bytes, which is zero.
    pub element: u8,
}

impl Status {
    /// That of an operation that could not start.
    #[cold]
    pub(crate) fn failed(error: Error) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }
}
