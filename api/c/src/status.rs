//! `MPI_Status`.

use core::cell::Cell;
use core::ffi::c_int;

use moc_calls::abi;

use crate::error::Outcome;

/// A status in a program's memory.
#[repr(C)]
pub struct Status {
    pub source: Cell<c_int>,
    pub tag: Cell<c_int>,
    /// Only a call that completes several requests sets it.
    pub error: Cell<c_int>,
    /// The length of the message: the low half, then the high one. The crate `moc` reads it.
    bytes: [Cell<u32>; 2],
    pub is_cancelled: Cell<c_int>,
    unused: [Cell<c_int>; 2],
}

impl Status {
    pub fn bytes(&self) -> u64 {
        u64::from(self.bytes[0].get()) | u64::from(self.bytes[1].get()) << 32
    }

    #[inline]
    pub fn set_bytes(&self, bytes: u64) {
        self.bytes[0].set(bytes as u32);
        self.bytes[1].set((bytes >> 32) as u32);
    }
}

/// Where a call describes a message, unless the program has passed `MPI_STATUS_IGNORE`.
#[derive(Clone, Copy)]
pub struct StatusOut<'a>(pub Option<&'a Status>);

impl StatusOut<'_> {
    pub const IGNORE: Self = Self(None);

    #[inline(always)]
    fn set(self, source: c_int, tag: c_int, bytes: usize, is_cancelled: bool) {
        if let Some(status) = self.0 {
            status.source.set(source);
            status.tag.set(tag);
            status.set_bytes(bytes as u64);
            status.is_cancelled.set(is_cancelled.into());
        }
    }

    /// Describes a message that was received or probed, and returns its error.
    #[inline(always)]
    pub fn message(self, message: &moc_runtime::Status) -> Outcome {
        self.set(message.source as c_int, message.tag, message.bytes, false);
        message.error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Says that there was no message.
    pub fn empty(self) {
        self.set(abi::MPI_ANY_SOURCE, abi::MPI_ANY_TAG, 0, false);
    }

    /// Says that there was no request.
    pub fn no_request(self) {
        self.empty();
        self.set_error(abi::MPI_SUCCESS);
    }

    /// Says that the source was `MPI_PROC_NULL`.
    pub fn no_source(self) {
        self.set(abi::MPI_PROC_NULL, abi::MPI_ANY_TAG, 0, false);
    }

    pub fn cancelled(self) {
        self.set(abi::MPI_ANY_SOURCE, abi::MPI_ANY_TAG, 0, true);
    }

    pub fn set_error(self, code: c_int) {
        if let Some(status) = self.0 {
            status.error.set(code);
        }
    }
}

impl Default for Status {
    fn default() -> Self {
        let zero = || Cell::new(0);
        let (source, tag) = (Cell::new(abi::MPI_ANY_SOURCE), Cell::new(abi::MPI_ANY_TAG));
        Self {
            source,
            tag,
            error: zero(),
            bytes: Default::default(),
            is_cancelled: zero(),
            unused: Default::default(),
        }
    }
}

/// An array of statuses, which is empty if the program has passed `MPI_STATUSES_IGNORE`.
#[derive(Clone, Copy)]
pub struct Statuses(pub &'static [Status]);

impl Statuses {
    #[inline]
    pub fn at(self, index: usize) -> StatusOut<'static> {
        StatusOut(self.0.get(index))
    }
}
