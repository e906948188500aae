//! Requests that are made once and started many times.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::cell::RefCell;

use moc_calls::Problem;

use super::{Operation, Request};
use crate::error::{Error, Outcome};
use crate::status::StatusOut;

/// A way to start a request, and the one that was started last.
pub struct Persistent {
    starter: Box<dyn Fn() -> Outcome<Request>>,
    current: RefCell<Option<Request>>,
}

impl Persistent {
    pub fn new(starter: impl Fn() -> Outcome<Request> + 'static) -> Self {
        Self {
            starter: Box::new(starter),
            current: RefCell::new(None),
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
        if self.persists() == Some(true) {
            return Err(Error::of(Problem::WrongRequest));
        }
        self.current.replace(Some((self.starter)()?));
        Ok(())
    }
}
