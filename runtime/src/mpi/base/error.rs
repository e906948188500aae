//! Errors.
//!
//! An [`Outcome`] fits a register. On a host an error owns its details, on the heap, so no other
//! thread's error can be taken for it. An SPE has one thread and may be out of memory, so it keeps
//! the details of the latest error in a static.

use core::fmt;

use moc_calls::{CallId, Problem, Report, abi};

use super::handle::Handle;
use super::predefined::named_after;
use crate::types::{self, Element, Rank};

pub type Outcome<T = ()> = Result<T, Error>;

#[cfg(not(spu))]
pub struct Error(alloc::boxed::Box<Details>);

#[cfg(spu)]
pub struct Error(());

/// All that is known of an error.
#[derive(Clone, Copy, Debug)]
pub struct Details {
    /// What the call returns.
    pub code: i32,
    pub report: Report,
    /// The communicator that it belongs to, if that is not the call's own.
    pub(crate) origin: Option<Origin>,
}

/// An error's communicator, window, file or session, and that one's error handler. A communicator is null
/// once it has been freed.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub comm: Handle,
    pub errhandler: Handle,
}

impl Details {
    const fn new(problem: Problem, argument: u8, value: isize, limit: isize) -> Self {
        let report = Report {
            call: CallId(0),
            problem,
            argument,
            peer: 0,
            value,
            limit,
        };
        Self {
            code: problem.class(),
            report,
            origin: None,
        }
    }
}

#[cfg(not(spu))]
impl Error {
    pub(crate) fn from_details(details: Details) -> Self {
        Self(details.into())
    }

    fn with_details<R>(&mut self, work: impl FnOnce(&mut Details) -> R) -> R {
        work(&mut self.0)
    }

    pub fn details(&self) -> Details {
        *self.0
    }
}

#[cfg(spu)]
impl Error {
    pub(crate) fn from_details(details: Details) -> Self {
        Self(()).change(|latest| *latest = details)
    }

    fn with_details<R>(&mut self, work: impl FnOnce(&mut Details) -> R) -> R {
        static mut LATEST: Details = Details::new(Problem::Unknown, 0, 0, 0);
        // SAFETY: an SPE has one thread, and no `work` of this file makes an error.
        work(unsafe { &mut *&raw mut LATEST })
    }

    pub fn details(&self) -> Details {
        Self(()).with_details(|latest| *latest)
    }
}

impl Error {
    /// [`Problem`] says what the values mean.
    #[cold]
    #[inline(never)]
    pub fn new(problem: Problem, argument: u8, value: isize, limit: isize) -> Self {
        Self::from_details(Details::new(problem, argument, value, limit))
    }

    pub fn of(problem: Problem) -> Self {
        Self::with(problem, 0, 0)
    }

    /// An error that is no one argument's fault.
    pub fn with(problem: Problem, value: isize, limit: isize) -> Self {
        Self::new(problem, u8::MAX, value, limit)
    }

    fn change(mut self, change: impl FnOnce(&mut Details)) -> Self {
        self.with_details(change);
        self
    }

    /// What a function of the program's has returned.
    pub fn raised(code: i32) -> Outcome {
        match code {
            abi::MPI_SUCCESS => Ok(()),
            _ => Err(Self::with(Problem::Raised, code as isize, 0).change(|it| it.code = code)),
        }
    }

    /// One of the `MPI_T_ERR_` codes, which no handler ever sees.
    pub fn code_of_tools(code: i32) -> Self {
        Self::of(Problem::Unknown).change(|it| it.code = code)
    }

    /// The same error as a call for several requests returns it.
    pub(crate) fn in_status(self) -> Self {
        self.change(|it| it.code = abi::MPI_ERR_IN_STATUS)
    }

    pub(crate) fn arising_in(self, origin: Origin) -> Self {
        self.change(|it| it.origin = Some(origin))
    }

    /// The same error for that handler, unless it has one.
    pub(crate) fn or_arising_in(self, origin: Origin) -> Self {
        self.change(|it| _ = it.origin.get_or_insert(origin))
    }

    pub fn code(&self) -> i32 {
        self.details().code
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.details().fmt(f)
    }
}

impl From<types::Error> for Error {
    #[cold]
    #[inline(never)]
    fn from(error: types::Error) -> Self {
        use types::Error::*;
        let nobody = Rank(0);
        let (problem, peer, value, limit) = match error {
            Truncated { bytes, capacity } => (Problem::Truncated, nobody, bytes, capacity),
            Overflow => (Problem::Overflow, nobody, 0, 0),
            Exhausted => (Problem::MessageIdsExhausted, nobody, 0, 0),
            OutOfMemory => (Problem::OutOfMemory, nobody, 0, 0),
            Mismatch { peer, theirs, ours } => {
                (Problem::Mismatch, peer, theirs as usize, ours as usize)
            }
            SizeMismatch {
                peer,
                bytes,
                expected,
            } => (Problem::SizeMismatch, peer, bytes, expected),
            TypeMismatch {
                peer,
                sent,
                received,
            } if sent.is_packed() && received.is_packed() => (Problem::OtherFields, peer, 0, 0),
            TypeMismatch {
                peer,
                sent,
                received,
            } => {
                let name =
                    |it: Element| named_after(if it.is_packed() { Element::Packed } else { it }).0;
                (Problem::TypeMismatch, peer, name(sent), name(received))
            }
        };
        Self::with(problem, value as isize, limit as isize)
            .change(|it| it.report.peer = peer.0 as u16)
    }
}
