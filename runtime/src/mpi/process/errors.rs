//! Error handlers, classes and codes.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::sync::atomic::Ordering;

use moc_calls::{CallId, Problem, Report, abi};

use super::Process;
use crate::mpi::base::argument::{At, Text, shorten};
use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::{Details, Error, Origin, Outcome};
use crate::mpi::base::handle::{Handle, Handled, Kind, Table};
use crate::mpi::base::machine::Machine;
use crate::mpi::object::comm::Comm;
use crate::mpi::rma::Window;
use crate::mpi::session::Session;
use crate::mpi::state::Mpi;

/// A function that a program has made an error handler of.
pub trait ErrorHandler: Sync {
    fn handle(&self, comm: Handle, code: i32);
}

/// A handler, with what tells its function from others, and the null handle of the objects that it is for.
/// A function keeps its handle for ever, so nothing has to count who uses it.
struct Registered(usize, &'static Callback<dyn ErrorHandler>, Handle);

impl Handled for Registered {
    const KIND: Kind = Kind::Errhandler;
}

/// An error code that the program has added. A class is its own class.
struct Added {
    class: i32,
    meaning: Vec<u8>,
}

pub(super) struct Registry {
    handlers: Table<Registered>,
    /// The codes that follow `MPI_ERR_LASTCODE`.
    added: Vec<Option<Added>>,
}

const FIRST_ADDED: i32 = abi::MPI_ERR_LASTCODE + 1;

fn bad_code(code: i32) -> Error {
    Error::with(Problem::BadErrorCode, code as isize, 0)
}

fn is_fatal(errhandler: Handle) -> bool {
    matches!(
        errhandler.0,
        abi::MPI_ERRORS_ARE_FATAL | abi::MPI_ERRORS_ABORT
    )
}

impl Registry {
    pub const fn new() -> Self {
        Self {
            handlers: Table::new(),
            added: Vec::new(),
        }
    }

    fn added(&mut self, code: i32) -> Outcome<&mut Added> {
        let added = self.added.get_mut(code.wrapping_sub(FIRST_ADDED) as usize);
        added.and_then(Option::as_mut).ok_or_else(|| bad_code(code))
    }

    fn class_of(&mut self, code: i32) -> Outcome<i32> {
        match abi::is_error_class(code) {
            true => Ok(code),
            false => Ok(self.added(code)?.class),
        }
    }

    fn add(&mut self, class: Option<i32>) -> i32 {
        let code = FIRST_ADDED + self.added.len() as i32;
        self.added.push(Some(Added {
            class: class.unwrap_or(code),
            meaning: Vec::new(),
        }));
        code
    }
}

/// Whose handler gets an error of a call on `comm`.
///
/// An error that belongs to no communicator goes to `MPI_COMM_SELF`'s handler, as the standard has
/// said since version 4; but while that is fatal, to `MPI_COMM_WORLD`'s, as older programs expect.
fn origin<M: Machine>(mpi: &Mpi<M>, comm: Handle, error: &Details) -> Origin {
    let [world, alone] = &mpi.predefined;
    // SAFETY: the reference is gone before the program runs again.
    let own = (comm != Handle::NO_COMM)
        .then(|| unsafe { mpi.find_comm(comm) })
        .flatten();
    match (own, error.origin) {
        (None, Some(origin)) => origin,
        (own, _) => own
            .unwrap_or(if is_fatal(alone.errhandler()) {
                world
            } else {
                alone
            })
            .origin(),
    }
}

/// Handlers.
impl<M: Machine> Process<M> {
    /// Gives an error to its handler, and returns the code if that lets the program go on. The
    /// caller holds the engine's lock, if there is one.
    #[cold]
    #[inline(never)]
    pub fn handle_error(&self, error: Error, call: CallId, comm: Handle) -> i32 {
        let error = error.details();
        let found = self.mpi().map(|mpi| (mpi, origin(mpi, comm, &error)));
        let Some((mpi, origin)) = found.filter(|it| !is_fatal(it.1.errhandler)) else {
            M::fail(
                self.engine(),
                &Report {
                    call,
                    ..error.report
                },
            )
        };
        // For `MPI_ERR_IN_STATUS`, a handler gets the code of the request.
        let code = match error.report.problem {
            Problem::Raised => error.report.value as i32,
            problem => problem.class(),
        };
        self.call_handler(mpi, origin, code);
        error.code
    }

    /// The same for a call that is made without the engine's lock.
    #[cold]
    pub fn handle_error_unlocked(&self, error: Error, call: CallId, comm: Handle) -> i32 {
        let engine = self.engine().inspect(|it| it.lock());
        let code = self.handle_error(error, call, comm);
        // SAFETY: this thread has just taken the lock.
        engine.inspect(|it| unsafe { it.unlock() });
        code
    }

    /// A freed communicator has no handle to give a program's handler, so its errors are only returned.
    fn call_handler(&self, mpi: &Mpi<M>, Origin { comm, errhandler }: Origin, code: i32) {
        let handler = self.shared().errors.handlers.get(errhandler).map(|it| it.1);
        if let Some(handler) = handler.filter(|_| comm != Handle::NO_COMM) {
            handler.call(&mpi.engine, |it| it.handle(comm, code));
        }
    }

    /// Checks a handler for the objects that have this null handle, or else for any.
    pub fn errhandler(&self, handle: At<Handle>, objects: Option<Handle>) -> Outcome<Handle> {
        let is_predefined = is_fatal(handle.0) || handle.0.0 == abi::MPI_ERRORS_RETURN;
        match self.shared().errors.handlers.get(handle.0).map(|it| it.2) {
            None if !is_predefined => Err(handle.reject(Problem::BadErrhandler)),
            Some(own) if objects.is_some_and(|it| it != own) => {
                Err(handle.reject(Problem::OtherErrhandler))
            }
            _ => Ok(handle.0),
        }
    }

    /// Makes one for the objects that have this null handle. Handlers with the same `identity` do the same.
    pub fn create_errhandler(
        &self,
        objects: Handle,
        identity: usize,
        handler: Box<dyn ErrorHandler>,
    ) -> Outcome<Handle> {
        let handlers = &mut self.shared().errors.handlers;
        let known = handlers.find(|it| (it.0, it.2) == (identity, objects));
        Ok(known.unwrap_or_else(|| {
            handlers.insert(Registered(
                identity,
                Box::leak(Box::new(Callback::new(handler))),
                objects,
            ))
        }))
    }

    /// The caller holds the engine's lock, if there is one.
    fn raise(&self, call: CallId, origin: Origin, code: i32) -> Outcome {
        match (Error::raised(code), self.mpi()) {
            (Err(error), _) => {
                _ = self.handle_error(error.arising_in(origin), call, Handle::NO_COMM)
            }
            (Ok(()), mpi) => _ = mpi.inspect(|mpi| self.call_handler(mpi, origin, code)),
        }
        Ok(())
    }

    pub fn comm_call_errhandler(&self, comm: &Comm, code: i32) -> Outcome {
        self.raise(
            const { CallId::of("Comm_call_errhandler") },
            comm.origin(),
            code,
        )
    }

    pub fn win_call_errhandler(&self, window: &Window, code: i32) -> Outcome {
        self.raise(
            const { CallId::of("Win_call_errhandler") },
            window.comm.origin(),
            code,
        )
    }

    pub fn file_call_errhandler(&self, mpi: &Mpi<M>, file: At<Handle>, code: i32) -> Outcome {
        mpi.file_get_errhandler(file)?;
        self.raise(
            const { CallId::of("File_call_errhandler") },
            mpi.origin_of_file(file.0),
            code,
        )
    }

    pub fn session_call_errhandler(&self, session: &Session, code: i32) -> Outcome {
        self.raise(
            const { CallId::of("Session_call_errhandler") },
            session.origin(),
            code,
        )
    }

    pub fn errhandler_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        self.errhandler(handle.get(), None)
            .map(|_| handle.0.set(Handle(abi::MPI_ERRHANDLER_NULL)))
    }
}

/// Classes and codes.
impl<M: Machine> Process<M> {
    /// Where the value of the attribute `MPI_LASTUSEDCODE` is.
    pub fn last_used_code(&self) -> *mut i32 {
        self.last_class.as_ptr()
    }

    fn note_last_class(&self, errors: &Registry) {
        let classes = errors.added.iter().flatten().map(|added| added.class);
        // ORDER(last-class): writers hold the lock, and a program orders its reads by its own means.
        self.last_class.store(
            classes.fold(abi::MPI_ERR_LASTCODE, i32::max),
            Ordering::Relaxed,
        );
    }

    pub fn error_class(&self, code: i32) -> Outcome<i32> {
        self.shared().errors.class_of(code)
    }

    pub fn error_string(&self, code: i32) -> Outcome<Text> {
        let errors = &mut self.shared().errors;
        Ok(match abi::error_class(code) {
            Some(class) => class.meaning.as_bytes().into(),
            None => errors.added(code)?.meaning.clone().into(),
        })
    }

    pub fn add_error_class(&self) -> Outcome<i32> {
        let errors = &mut self.shared().errors;
        let class = errors.add(None);
        // ORDER(last-class): see `note_last_class`.
        self.last_class.store(class, Ordering::Relaxed);
        Ok(class)
    }

    pub fn add_error_code(&self, class: i32) -> Outcome<i32> {
        let errors = &mut self.shared().errors;
        match errors.class_of(class)? == class {
            true => Ok(errors.add(Some(class))),
            false => Err(bad_code(class)),
        }
    }

    pub fn add_error_string(&self, code: i32, meaning: &[u8]) -> Outcome {
        self.shared().errors.added(code)?.meaning =
            shorten(meaning, abi::MPI_MAX_ERROR_STRING).to_vec();
        Ok(())
    }

    pub fn remove_error_string(&self, code: i32) -> Outcome {
        self.add_error_string(code, b"")
    }

    /// Also removes a class. Its string, and a class's codes, must have been removed first.
    pub fn remove_error_code(&self, code: i32) -> Outcome {
        let errors = &mut self.shared().errors;
        let members = errors
            .added
            .iter()
            .flatten()
            .filter(|it| it.class == code)
            .count();
        if !errors.added(code)?.meaning.is_empty() || members > 1 {
            return Err(bad_code(code));
        }
        errors.added[(code - FIRST_ADDED) as usize] = None;
        while errors.added.pop_if(|last| last.is_none()).is_some() {}
        self.note_last_class(errors);
        Ok(())
    }
}
