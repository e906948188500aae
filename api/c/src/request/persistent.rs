//! Requests that are made once and started many times.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::any::Any;
use core::cell::RefCell;

use moc_calls::Problem;
use moc_runtime::Context;

use super::{Operation, Request};
use crate::error::{Error, Outcome};
use crate::object::comm;
use crate::status::StatusOut;

/// A way to start a request, and the one that was started last.
pub struct Persistent {
    starter: Box<dyn Fn() -> Outcome<Request>>,
    current: RefCell<Option<Request>>,
    /// That of its communicator, which it may outlive.
    pub context: Context,
    _held: Option<Rc<dyn Any>>,
}

impl Persistent {
    pub fn new(context: Context, starter: impl Fn() -> Outcome<Request> + 'static) -> Self {
        Self {
            starter: Box::new(starter),
            current: RefCell::new(None),
            context,
            _held: comm::hold(context),
        }
    }

    fn current(&self) -> Request {
        self.current.borrow().clone().unwrap_or(Request::Done)
    }

    /// Makes it inactive, and returns the request that it had.
    pub fn take(&self) -> Request {
        self.current.take().unwrap_or(Request::Done)
    }
}

impl Operation for Persistent {
    fn is_done(&self) -> bool {
        self.current().is_done()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        self.current().report(status)
    }

    fn finish(&self, status: StatusOut) -> Outcome {
        self.take().finish(status)
    }

    fn cancel(&self) -> Outcome {
        self.current().cancel()
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        self.take().abandon()
    }

    fn persists(&self) -> Option<bool> {
        Some(self.current.borrow().is_some())
    }

    fn start(&self) -> Outcome {
        let started = match self.persists() {
            Some(true) => Err(Error::of(Problem::WrongRequest)),
            _ => (self.starter)(),
        };
        self.current
            .replace(Some(started.map_err(|it| it.within(self.context))?));
        Ok(())
    }
}
