//! Requests that the program has freed before they ended.
//!
//! No call is left to return the error of one, so the standard makes it fatal.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use moc_calls::{CallId, Report};

use super::operation::Request;
use crate::mpi::base::machine::{Engine, Machine};
use crate::p2p::{Progress, Task};

pub struct Freed<M: Machine> {
    requests: RefCell<VecDeque<Request<M>>>,
    /// Whether the engine runs it as a task.
    is_running: Cell<bool>,
    /// Whether `MPI_Finalize` has begun, which does not wait for a receive.
    is_closed: Cell<bool>,
}

impl<M: Machine> Freed<M> {
    pub fn new() -> Self {
        let (requests, is_running, is_closed) = Default::default();
        Self {
            requests,
            is_running,
            is_closed,
        }
    }

    pub fn add(self: &Rc<Self>, engine: &Engine<M>, request: Request<M>) {
        self.requests.borrow_mut().push_front(request);
        if !self.finish_first(engine) && !self.is_running.replace(true) {
            engine.spawn(self.clone());
        }
    }

    /// Finishes the first request if it is done, and otherwise moves it to the back.
    fn finish_first(&self, engine: &Engine<M>) -> bool {
        let Some(request) = self.requests.borrow_mut().pop_front() else {
            return false;
        };
        if request.is_pending(engine) {
            self.requests.borrow_mut().push_back(request);
            return false;
        }
        if let Err(error) = request.finish(engine).outcome {
            let call = const { CallId::of("Request_free") };
            M::fail(
                Some(engine),
                &Report {
                    call,
                    ..error.details().report
                },
            );
        }
        true
    }

    /// Waits for the requests that pass a test, and finishes all that are done.
    pub fn wait(&self, engine: &Engine<M>, test: &dyn Fn(&Request<M>) -> bool) {
        engine.wait_until(|| {
            let count = self.requests.borrow().len();
            (0..count).for_each(|_| _ = self.finish_first(engine));
            !self.requests.borrow().iter().any(test)
        });
    }

    pub fn close(&self) {
        self.is_closed.set(true);
    }
}

impl<M: Machine> Task<M::Transport> for Freed<M> {
    /// A turn looks at one pending request, so that it costs the same however many there are.
    fn advance(&self, engine: &Engine<M>) -> Progress {
        let mut progress = Progress::Idle;
        while self.finish_first(engine) {
            progress = Progress::Moved;
        }
        self.is_running
            .set(!self.is_closed.get() && !self.requests.borrow().is_empty());
        if self.is_running.get() {
            progress
        } else {
            Progress::Done
        }
    }
}
