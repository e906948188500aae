//! How an operation has ended.

use moc_calls::abi;

use super::error::{Error, Outcome};
use crate::datatype::{Datatype, Format};
use crate::types::{self, Element};

/// What an `MPI_Status` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub source: i32,
    pub tag: i32,
    pub bytes: u64,
    /// See [`types::Status::element`].
    pub element: u8,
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
        element: 0,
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

    /// The message's length for a receive with this datatype, and the format that it is counted in.
    /// Only a probe on a host, in a job whose packed format is an SPE's, finds it in another.
    #[inline(always)]
    fn length(&self, datatype: &Datatype, packed: Format) -> (u64, Format) {
        let sent = Element::from_number(self.element).filter(|_| packed != Format::Native);
        match sent {
            Some(Element::Packed) => (self.bytes, packed),
            Some(sent) if datatype.measures().element == Some(Element::Packed) => (
                self.bytes / sent.size() as u64 * packed.size(sent) as u64,
                packed,
            ),
            _ => (self.bytes, Format::Native),
        }
    }

    /// How many items of a datatype the message holds, or `MPI_UNDEFINED`. `packed` is the job's
    /// format of packed data.
    #[inline(always)]
    pub fn count(&self, datatype: &Datatype, packed: Format) -> i64 {
        let (bytes, format) = self.length(datatype, packed);
        let divided = |size: usize| match size as u64 {
            0 => (0, bytes),
            size => (bytes / size, bytes % size),
        };
        let (items, rest) = match datatype {
            _ if format != Format::Native => divided(datatype.packed_bytes(format)),
            // An SPE has no instruction that divides.
            Datatype::Basic(element) => {
                let size = element.size();
                (bytes >> size.trailing_zeros(), bytes & (size as u64 - 1))
            }
            derived => divided(derived.derived_measures().map_or(0, |it| it.bytes)),
        };
        if rest == 0 {
            items as i64
        } else {
            abi::MPI_UNDEFINED.into()
        }
    }

    /// How many of a datatype's basic elements it holds, or `MPI_UNDEFINED`.
    pub fn elements(&self, datatype: &Datatype, packed: Format) -> i64 {
        let (bytes, format) = self.length(datatype, packed);
        datatype
            .values_in(bytes, format)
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
                element: if cfg!(spu) { 0 } else { message.element },
                ..Status::EMPTY
            },
            outcome: message
                .error
                .map_or(Ok(()), |error| Err(Error::from(error))),
        }
    }
}
