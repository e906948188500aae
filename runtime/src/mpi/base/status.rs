//! How an operation has ended.

use moc_calls::abi;

use super::error::{Error, Outcome};
use crate::datatype::Datatype;
use crate::types;

/// What an `MPI_Status` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub source: i32,
    pub tag: i32,
    pub bytes: u64,
    pub is_cancelled: bool,
    /// There was no active request. Only then does a call for one request set `MPI_ERROR`.
    pub is_inactive: bool,
}

impl Status {
    /// That of anything but a message.
    pub const EMPTY: Self = Self {
        source: abi::MPI_ANY_SOURCE,
        tag: abi::MPI_ANY_TAG,
        bytes: 0,
        is_cancelled: false,
        is_inactive: false,
    };
    pub const INACTIVE: Self = Self {
        is_inactive: true,
        ..Self::EMPTY
    };
    pub const CANCELLED: Self = Self {
        is_cancelled: true,
        ..Self::EMPTY
    };
    /// That of a receive from `MPI_PROC_NULL`.
    pub const NO_SOURCE: Self = Self {
        source: abi::MPI_PROC_NULL,
        ..Self::EMPTY
    };

    /// How many items of a datatype the message holds, or `MPI_UNDEFINED`.
    pub fn count(&self, datatype: &Datatype) -> i64 {
        let (items, rest) = match datatype {
            // An SPE has no instruction that divides.
            Datatype::Basic(element) => {
                let size = element.size();
                (
                    self.bytes >> size.trailing_zeros(),
                    self.bytes & (size as u64 - 1),
                )
            }
            derived => match derived.derived_measures().map_or(0, |it| it.bytes as u64) {
                0 => (0, self.bytes),
                size => (self.bytes / size, self.bytes % size),
            },
        };
        if rest == 0 {
            items as i64
        } else {
            abi::MPI_UNDEFINED.into()
        }
    }

    /// How many of a datatype's basic elements it holds, or `MPI_UNDEFINED`.
    pub fn elements(&self, datatype: &Datatype) -> i64 {
        datatype
            .values_in(self.bytes)
            .map_or(abi::MPI_UNDEFINED.into(), |values| values as i64)
    }
}

/// A status, which is valid even if the operation has failed, and the operation's outcome.
#[derive(Debug)]
pub struct Completion {
    pub status: Status,
    pub outcome: Outcome,
}

impl Completion {
    /// That of an operation without a message.
    #[inline(always)]
    pub(crate) fn of(outcome: Outcome) -> Self {
        Self {
            status: Status::EMPTY,
            outcome,
        }
    }
}

impl From<Status> for Completion {
    #[inline(always)]
    fn from(status: Status) -> Self {
        Self {
            status,
            outcome: Ok(()),
        }
    }
}

/// That of a message that was received or probed.
impl From<types::Status> for Completion {
    #[inline(always)]
    fn from(message: types::Status) -> Self {
        let (source, tag, bytes) = (message.source as i32, message.tag, message.bytes as u64);
        Self {
            status: Status {
                source,
                tag,
                bytes,
                ..Status::EMPTY
            },
            outcome: message
                .error
                .map_or(Ok(()), |error| Err(Error::from(error))),
        }
    }
}
