//! Errors.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::ffi::c_int;
use core::fmt;

use moc_calls::abi;

use crate::machine;

/// The result of a call.
pub type Result<T = (), E = Error> = core::result::Result<T, E>;

/// Why a call failed. It displays as a message for the person who runs the program.
///
/// After an error in a collective, the contents of its buffers are unspecified, and other ranks may
/// still be waiting in it. Returning the error from [`run`](crate::run) ends them all.
///
/// ```
/// # moc::test(1, |world| {
/// let error = world.send(&1.5, 9, 0).unwrap_err();
/// assert_eq!(error.kind(), moc::ErrorKind::Rank);
/// assert_eq!(error.to_string(), "rank 9 is not in this communicator of 1");
/// # Ok(()) });
/// ```
pub struct Error(Box<(ErrorKind, String)>);

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The communicator has no such rank.
    Rank,
    /// The tag is above `i32::MAX`.
    Tag,
    /// A message is longer than its buffer, or the lengths in a collective do not agree.
    Length,
    /// A message is not made of the items that it was received as.
    Type,
    /// Ranks are in different collectives, or disagree about the root or the operator.
    Mismatch,
    /// A `usize` or an `isize`, or a sum or a product of them, is too large for an SPE.
    Overflow,
    /// The library is out of memory.
    OutOfMemory,
    /// An operation on a window is outside it, or outside its epoch.
    Window,
    /// A file cannot be opened, read or written.
    File,
    /// Anything else, and whatever [`Error::other`] makes.
    Other,
}

impl Error {
    /// Wraps an error of the program's own, so that a rank can end the job with it.
    ///
    /// ```
    /// # moc::test(1, |world| {
    /// let steps: u32 = "12".parse().map_err(moc::Error::other)?;
    /// # Ok(()) });
    /// ```
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, format_args!("{message}"))
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    #[cold]
    #[inline(never)]
    fn returned(call: &str, code: c_int) -> Self {
        let kind = match code {
            abi::MPI_ERR_TRUNCATE | abi::MPI_ERR_COUNT => ErrorKind::Length,
            abi::MPI_ERR_TYPE => ErrorKind::Type,
            abi::MPI_ERR_NOT_SAME => ErrorKind::Mismatch,
            abi::MPI_ERR_CONVERSION => ErrorKind::Overflow,
            abi::MPI_ERR_NO_MEM => ErrorKind::OutOfMemory,
            abi::MPI_ERR_RMA_RANGE | abi::MPI_ERR_RMA_SYNC | abi::MPI_ERR_DISP => ErrorKind::Window,
            _ if call.starts_with("MPI_File") => ErrorKind::File,
            _ => ErrorKind::Other,
        };
        Self(Box::new((kind, machine::explain(call, code))))
    }
}

/// The outcome of the C function `call`, which has just returned `code`.
#[inline(always)]
pub fn check(call: &str, code: c_int) -> Result {
    match code {
        abi::MPI_SUCCESS => Ok(()),
        _ => Err(Error::returned(call, code)),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {}

#[cfg(not(spu))]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::other(error)
    }
}
