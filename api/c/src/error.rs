//! Errors, and the handlers that decide what becomes of them.
//!
//! An [`Error`] is only its code, so that an [`Outcome`] fits a register. The rest of the latest
//! one is kept aside, in case it proves fatal.

use core::cell::Cell;
use core::ffi::c_int;
use core::num::NonZero;

use moc_calls::{CallId, Problem, Report, abi};
use moc_runtime::{Context, Rank};

use crate::engine;
use crate::handle::Handle;
use crate::object::comm::{self, Comm};
use crate::object::context::FREED_TOLERANT;
use crate::object::datatype;
use crate::state::Global;

pub type Outcome<T = ()> = Result<T, Error>;

#[derive(Clone, Copy)]
pub struct Error(NonZero<c_int>);

static LATEST: Global<Cell<Report>> = Global(Cell::new(Report {
    call: CallId(0),
    problem: Problem::Unknown,
    argument: 0,
    peer: 0,
    value: 0,
    limit: 0,
}));

/// The context of the request that met the latest error, if a request did.
static CULPRIT: Global<Cell<Option<Context>>> = Global(Cell::new(None));

/// The name of the last unsupported call that was made, for `MPI_Error_string`.
pub static LATEST_UNSUPPORTED: Global<Cell<Option<&str>>> = Global(Cell::new(None));

impl Error {
    /// [`Problem`] says what the values mean.
    #[cold]
    #[inline(never)]
    pub fn new(problem: Problem, argument: u8, value: isize, limit: isize) -> Self {
        LATEST.set(Report {
            call: CallId(0),
            problem,
            argument,
            peer: 0,
            value,
            limit,
        });
        CULPRIT.set(None);
        Self(NonZero::new(problem.class()).unwrap_or(NonZero::<c_int>::MAX))
    }

    pub fn of(problem: Problem) -> Self {
        Self::with(problem, 0, 0)
    }

    /// An error that is no one argument's fault.
    pub fn with(problem: Problem, value: isize, limit: isize) -> Self {
        Self::new(problem, u8::MAX, value, limit)
    }

    /// What a function of the program's has returned.
    pub fn raised(code: c_int) -> Outcome {
        let Some(code) = NonZero::new(code) else {
            return Ok(());
        };
        Self::with(Problem::Raised, code.get() as isize, 0);
        Err(Self(code))
    }

    /// The same error as a call for several requests returns it.
    pub fn in_status(self) -> Self {
        Self(const { NonZero::new(abi::MPI_ERR_IN_STATUS).unwrap() })
    }

    /// The same error, for the handler of the communicator with this context.
    pub fn within(self, context: Context) -> Self {
        CULPRIT.set(Some(context));
        self
    }

    /// The size of the message, if this is the latest error and a truncation.
    pub fn truncated_bytes(self) -> Option<usize> {
        let Report { problem, value, .. } = LATEST.get();
        (problem == Problem::Truncated).then_some(value as usize)
    }

    pub fn code(self) -> c_int {
        self.0.get()
    }
}

impl From<moc_runtime::Error> for Error {
    #[cold]
    #[inline(never)]
    fn from(error: moc_runtime::Error) -> Self {
        use moc_runtime::Error::*;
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
            } => (
                Problem::TypeMismatch,
                peer,
                datatype::named_after(sent).0,
                datatype::named_after(received).0,
            ),
        };
        let error = Self::with(problem, value as isize, limit as isize);
        LATEST.set(Report {
            peer: peer.0 as u16,
            ..LATEST.get()
        });
        error
    }
}

/// All that is kept aside of an error, so that it can be made the latest again.
#[derive(Clone, Copy)]
pub struct Circumstances(Report, Option<Context>);

impl Circumstances {
    pub fn of_latest() -> Self {
        Self(LATEST.get(), CULPRIT.get())
    }

    pub fn restore(self) {
        LATEST.set(self.0);
        CULPRIT.set(self.1);
    }
}

/// The whole of the error that `call` has just returned.
pub fn latest_error(call: CallId) -> Report {
    Report {
        call,
        ..LATEST.get()
    }
}

/// A function that a program has made an error handler of.
pub type HandlerFunction = unsafe extern "C" fn(*mut Handle, *mut c_int, ...);

#[derive(Clone, Copy)]
pub struct Errhandler {
    pub handle: Handle,
    pub function: Option<HandlerFunction>,
}

impl Errhandler {
    pub const FATAL: Self = Self {
        handle: Handle(abi::MPI_ERRORS_ARE_FATAL),
        function: None,
    };

    /// Calls the program's function, if it has one.
    pub fn call(self, mut comm: Handle, mut code: c_int) {
        if let Some(function) = self.function {
            // SAFETY: the program has said that the function takes these.
            unsafe { function(&mut comm, &mut code) };
        }
    }

    pub fn is_fatal(self) -> bool {
        self.function.is_none() && self.handle != Handle(abi::MPI_ERRORS_RETURN)
    }
}

/// Gives an `MPI_` call's error to its handler, and returns the code if that lets the program go on.
///
/// An error that belongs to no communicator goes to `MPI_COMM_SELF`'s handler, as the standard has
/// said since version 4; but while that is fatal, to `MPI_COMM_WORLD`'s, as older programs expect.
#[cold]
#[inline(never)]
pub fn handle(error: Error, call: CallId, comm: Handle) -> c_int {
    let tolerant = |comm: &&Comm| !comm.errhandler.get().is_fatal();
    let owner = comm::find(comm).or_else(|| comm::with_context(CULPRIT.get()?));
    if owner.is_none() && CULPRIT.get().is_some_and(|it| FREED_TOLERANT.has(it)) {
        return error.code();
    }
    let owner = owner
        .or_else(|| comm::find(Handle::SELF).filter(tolerant))
        .or_else(|| comm::find(Handle::WORLD));
    let Some(owner) = owner.filter(tolerant) else {
        engine::fail(&latest_error(call))
    };
    // For `MPI_ERR_IN_STATUS`, a handler gets the code of the request.
    let code = match (error.code(), LATEST.get()) {
        (abi::MPI_ERR_IN_STATUS, it) if it.problem == Problem::Raised => it.value as c_int,
        (abi::MPI_ERR_IN_STATUS, it) => it.problem.class(),
        (code, _) => code,
    };
    owner.errhandler.get().call(owner.handle, code);
    error.code()
}
