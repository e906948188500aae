//! Starting, cancelling and freeing requests, and the program's own.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;

use moc_calls::Problem;

use super::completion::Requests;
use crate::mpi::base::argument::At;
use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::request::freed::Freed;
use crate::mpi::request::generalised::{Generalised, RequestFunctions};
use crate::mpi::request::operation::{Operation, Phase, Remainder, Request};
use crate::mpi::state::Mpi;

impl<M: Machine> Mpi<M> {
    /// Checks that a request exists, and returns its operation if it is one.
    #[inline(never)]
    fn operation(&self, handle: At<Handle>) -> Outcome<Option<Rc<dyn Operation<M>>>> {
        match self.requests.borrow().get(handle.0) {
            Some(Request::Other(operation)) => Ok(Some(operation.clone())),
            None if !Self::ENDED.contains(&handle.0) => Err(handle.reject(Problem::BadRequest)),
            _ => Ok(None),
        }
    }

    pub(super) fn operation_as<T: Operation<M>>(&self, handle: At<Handle>) -> Outcome<Rc<T>> {
        let operation = self
            .operation(handle)?
            .and_then(|it| (it as Rc<dyn Any>).downcast().ok());
        operation.ok_or_else(|| Error::of(Problem::WrongRequest))
    }

    pub fn start(&self, handle: At<&Cell<Handle>>) -> Outcome {
        match self.operation(handle.get())? {
            Some(operation) if operation.phase(&self.engine) == Phase::Inactive => {
                operation.start(&self.engine)
            }
            other => {
                let error = Error::of(Problem::WrongRequest);
                Err(match other.as_ref().and_then(|it| it.comm()) {
                    Some(comm) => comm.claim(error),
                    None => error,
                })
            }
        }
    }

    pub fn startall(&self, requests: Requests) -> Outcome {
        requests
            .0
            .iter()
            .try_for_each(|handle| self.start(requests.part(handle)))
    }

    pub fn cancel(&self, handle: At<&Cell<Handle>>) -> Outcome {
        match self.operation(handle.get())? {
            Some(operation) => operation.cancel(&self.engine),
            None => self
                .requests
                .borrow()
                .get(handle.0.get())
                .map_or(Ok(()), |it| it.cancel(&self.engine)),
        }
    }

    pub fn request_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        let operation = self.operation(handle.get())?;
        let handle = handle.0.replace(Handle::NO_REQUEST);
        let take = || self.requests.borrow_mut().remove(handle);
        match operation.map_or(Remainder::Finish, |it| it.free(&self.engine)) {
            Remainder::Finish => take().into_iter().for_each(|it| self.finish_unwatched(it)),
            Remainder::KeepHandle => {}
            Remainder::Nothing(outcome) => return take().map_or(Ok(()), |_| outcome),
        }
        Ok(())
    }

    fn finish_unwatched(&self, request: Request<M>) {
        match request {
            // It has no error to lose, and its communicator cannot be disconnected.
            Request::Transfer(send, comm)
                if !send.is_receive() && self.predefined.iter().any(|it| Rc::ptr_eq(it, &comm)) =>
            {
                self.engine.detach(send)
            }
            request => {
                self.hooks.finish_freed.set(Some(Self::finish_freed));
                self.rare()
                    .freed
                    .get_or_init(|| Rc::new(Freed::new()))
                    .add(&self.engine, request);
            }
        }
    }

    fn finish_freed(&self) -> Outcome {
        if let Some(freed) = self.rare().freed.get() {
            freed.wait(&self.engine, &Request::sends);
            freed.close();
        }
        Ok(())
    }

    pub fn grequest_start(&self, functions: Box<dyn RequestFunctions>) -> Outcome<Handle> {
        let (functions, (is_complete, is_freed)) = (Callback::new(functions), Default::default());
        self.publish(|| {
            Ok(Request::of(Generalised {
                functions,
                is_complete,
                is_freed,
            }))
        })
    }

    pub fn grequest_complete(&self, handle: At<Handle>) -> Outcome {
        let request = self.operation_as::<Generalised>(handle)?;
        request.is_complete.set(true);
        match request.is_freed.get() {
            true => self.request_free(handle.part(&Cell::new(handle.0))),
            false => Ok(()),
        }
    }
}
