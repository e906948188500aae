//! Requests.
//!
//! A plain send or receive is a request of the runtime, and its handle is that request's address.
//! Everything else is an [`Operation`] in a table, and a program links only the kinds that it makes.

pub mod background;
pub mod outbox;
pub mod persistent;
pub mod plan;
pub mod staging;
pub mod transfer;

use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::argument::{At, Out};
use crate::engine;
use crate::error::{Error, Outcome};
use crate::handle::{Handle, Kind, Table};
use crate::status::StatusOut;

/// A request that is more than one send or receive.
pub trait Operation: Any {
    /// Moves it on without waiting, and says whether it has ended.
    fn is_done(&self) -> bool;

    /// Describes how it has ended, and returns its error.
    fn report(&self, status: StatusOut) -> Outcome;

    /// Reports for the last time.
    fn finish(&self, status: StatusOut) -> Outcome {
        self.report(status)
    }

    fn cancel(&self) -> Outcome {
        Ok(())
    }

    /// The program has freed it, whether it has ended or not.
    fn abandon(self: Rc<Self>) -> Outcome;

    /// Whether a copy of its handle must still work after the program has freed it.
    fn keeps_handle(&self) -> bool {
        false
    }

    /// Whether `MPI_Finalize` must wait for it once it is abandoned: whether it sends.
    fn is_owed(&self) -> bool {
        false
    }

    /// If it outlives its completion: whether it has been started since.
    fn persists(&self) -> Option<bool> {
        None
    }

    fn start(&self) -> Outcome {
        Err(Error::of(Problem::WrongRequest))
    }
}

static OPERATIONS: Table<Rc<dyn Operation>> = Table::new(Kind::Request);

/// A live request. Only one copy may be finished or abandoned, and none is used after that.
#[derive(Clone)]
pub enum Request {
    Plain(moc_runtime::Handle),
    Other(Rc<dyn Operation>),
    /// It ended when it began, and has no status.
    Done,
    /// The same, but it had `MPI_PROC_NULL` for a source.
    NoSource,
}

/// The handles of the two requests that need no memory.
const DONE: usize = abi::FIRST_OBJECT_ADDRESS + Handle::KINDS - 2;
const NO_SOURCE: usize = DONE + 1;

impl Request {
    pub fn of(operation: impl Operation) -> Self {
        Self::Other(Rc::new(operation))
    }

    /// Hands the request to the program.
    #[inline(always)]
    pub fn publish(self, out: Out<Handle>) {
        out.set(match self {
            Self::Plain(handle) => Handle(handle.to_address()),
            Self::Other(operation) => OPERATIONS.insert(operation),
            Self::Done => Handle(DONE),
            Self::NoSource => Handle(NO_SOURCE),
        });
    }

    /// The request behind a handle. `None` is `MPI_REQUEST_NULL`.
    #[cfg_attr(not(spu), inline(always))]
    pub fn find(handle: At<Handle>) -> Outcome<Option<Self>> {
        let Handle(address) = handle.0;
        if address.is_multiple_of(Handle::KINDS) && address >= abi::FIRST_OBJECT_ADDRESS {
            // SAFETY: a program passes no address that it did not get from `publish`.
            if let Some(plain) = unsafe { moc_runtime::Handle::from_address(address) } {
                return Ok(Some(Self::Plain(plain)));
            }
        }
        match address {
            abi::MPI_REQUEST_NULL => Ok(None),
            DONE => Ok(Some(Self::Done)),
            _ => Self::find_other(handle).map(Some),
        }
    }

    #[cold]
    fn find_other(handle: At<Handle>) -> Outcome<Self> {
        match handle.0.0 {
            DONE => Ok(Self::Done),
            NO_SOURCE => Ok(Self::NoSource),
            _ => OPERATIONS
                .get(handle.0)
                .map(Self::Other)
                .ok_or_else(|| handle.reject(Problem::BadRequest)),
        }
    }

    /// The same, but `None` is also a persistent request that has not been started.
    #[inline(always)]
    pub fn find_active(handle: At<Handle>) -> Outcome<Option<Self>> {
        Ok(Self::find(handle)?.filter(|request| request.persists() != Some(false)))
    }

    /// The operation behind a handle, if it is of this kind.
    pub fn find_as<T: Operation>(handle: At<Handle>) -> Outcome<Rc<T>> {
        let Self::Other(operation) = Self::find_other(handle)? else {
            return Err(Error::of(Problem::WrongRequest));
        };
        (operation as Rc<dyn Any>)
            .downcast()
            .map_err(|_| Error::of(Problem::WrongRequest))
    }

    /// Whether the program has an operation of this kind that passes a test.
    pub fn any<T: Operation>(test: impl Fn(&T) -> bool) -> bool {
        let passes = |it: &Rc<dyn Operation>| (&**it as &dyn Any).downcast_ref().is_some_and(&test);
        OPERATIONS.find(passes).is_some()
    }

    #[inline(always)]
    fn persists(&self) -> Option<bool> {
        if let Self::Other(operation) = self {
            operation.persists()
        } else {
            None
        }
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn is_done(&self) -> bool {
        match self {
            // SAFETY: the request is live.
            &Self::Plain(handle) => unsafe { engine::is_done(handle) },
            Self::Other(operation) => operation.is_done(),
            Self::Done | Self::NoSource => true,
        }
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn wait(&self) {
        match self {
            // SAFETY: the request is live.
            &Self::Plain(handle) if !self.is_done() => unsafe { engine::wait(handle) },
            Self::Other(operation) => wait_until(|| operation.is_done()),
            _ => {}
        }
    }

    /// Describes a request that is done, and returns its error.
    #[cfg_attr(not(spu), inline(always))]
    pub fn report(&self, status: StatusOut) -> Outcome {
        match self {
            // SAFETY: the request is live.
            &Self::Plain(handle) => unsafe {
                if handle.was_cancelled() {
                    status.cancelled();
                } else if handle.is_receive() {
                    return status
                        .message(&handle.status())
                        .map_err(|it| it.within(handle.context()));
                } else {
                    status.empty();
                }
            },
            Self::Other(operation) => return operation.report(status),
            Self::NoSource => status.no_source(),
            Self::Done => status.empty(),
        }
        Ok(())
    }

    /// Reports a request that is done, and ends it.
    #[cfg_attr(not(spu), inline(always))]
    pub fn finish(self, status: StatusOut) -> Outcome {
        if let Self::Other(operation) = &self {
            return operation.finish(status);
        }
        let outcome = self.report(status);
        if let Self::Plain(handle) = self {
            // SAFETY: the request is live and done, and this was its last use.
            unsafe { engine::finish(handle) };
        }
        outcome
    }

    /// Waits for a request that the program has no handle of, and ends it.
    pub fn complete(self, status: StatusOut) -> Outcome {
        self.wait();
        self.finish(status)
    }

    /// Finishes a request that is done, and clears the program's handle unless it is persistent.
    #[cfg_attr(not(spu), inline(always))]
    pub fn retire(self, handle: &Cell<Handle>, status: StatusOut) -> Outcome {
        if self.persists().is_none() {
            self.withdraw(handle);
        }
        self.finish(status)
    }

    /// Takes the request back from the program.
    #[cfg_attr(not(spu), inline(always))]
    pub fn withdraw(&self, handle: &Cell<Handle>) {
        let handle = handle.replace(Handle::NO_REQUEST);
        if matches!(self, Self::Other(operation) if !operation.keeps_handle()) {
            OPERATIONS.remove(handle);
        }
    }

    pub fn cancel(&self) -> Outcome {
        match self {
            // SAFETY: the request is live.
            &Self::Plain(handle) => unsafe { engine::cancel(handle) },
            Self::Other(operation) => return operation.cancel(),
            Self::Done | Self::NoSource => {}
        }
        Ok(())
    }

    /// Lets the request end unwatched.
    pub fn abandon(self) -> Outcome {
        match self {
            // SAFETY: the request is live, and this was its last use.
            Self::Plain(handle) => unsafe { engine::detach(handle) },
            Self::Other(operation) => return operation.abandon(),
            Self::Done | Self::NoSource => {}
        }
        Ok(())
    }
}

/// Makes progress until `is_over` says so.
pub fn wait_until(mut is_over: impl FnMut() -> bool) {
    // SAFETY: bodies that wait run only while the library does.
    unsafe { engine::wait_until(&mut is_over) }
}

/// Does whatever can be done without waiting.
pub fn progress() {
    // SAFETY: bodies that test run only while the library does.
    unsafe { engine::progress() }
}

/// A program's array of handles, all of which were valid when the call began.
#[derive(Clone, Copy)]
pub struct Requests(At<&'static [Cell<Handle>]>);

impl Requests {
    #[cfg_attr(not(spu), inline(always))]
    pub fn new(handles: At<&'static [Cell<Handle>]>) -> Outcome<Self> {
        for handle in handles.0 {
            Request::find(handles.part(handle.get()))?;
        }
        Ok(Self(handles))
    }

    pub fn len(self) -> usize {
        self.0.0.len()
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn handle(self, index: usize) -> At<&'static Cell<Handle>> {
        self.0.part(&self.0.0[index])
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn active(self, index: usize) -> Option<Request> {
        Request::find_active(self.0.part(self.0.0[index].get())).ok()?
    }
}
