//! Requests that are made once and started many times.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::cell::RefCell;

use super::operation::{Operation, Phase, Request};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::Comm;

pub type Starter<M> = dyn Fn(&Engine<M>, &Comm) -> Outcome<Request<M>>;

/// A way to start a request, and the one that was started last.
pub struct Persistent<M: Machine> {
    starter: Box<Starter<M>>,
    current: RefCell<Option<Request<M>>>,
    comm: Rc<Comm>,
}

impl<M: Machine> Persistent<M> {
    pub fn new(comm: &Comm, starter: Box<Starter<M>>) -> Self {
        Self {
            starter,
            current: RefCell::new(None),
            comm: comm.keep(),
        }
    }
}

impl<M: Machine> Operation<M> for Persistent<M> {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.comm)
    }

    fn phase(&self, engine: &Engine<M>) -> Phase {
        self.current
            .borrow()
            .as_ref()
            .map_or(Phase::Inactive, |it| it.phase(engine))
    }

    fn report(&self, engine: &Engine<M>) -> Completion {
        self.current
            .borrow()
            .as_ref()
            .map_or(Status::INACTIVE.into(), |it| it.report(engine))
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        self.current
            .take()
            .map_or(Status::INACTIVE.into(), |it| it.finish(engine))
    }

    fn cancel(&self, engine: &Engine<M>) -> Outcome {
        self.current
            .borrow()
            .as_ref()
            .map_or(Ok(()), |it| it.cancel(engine))
    }

    fn sends(&self) -> bool {
        self.current.borrow().as_ref().is_some_and(Request::sends)
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn start(self: Rc<Self>, engine: &Engine<M>) -> Outcome {
        let started = (self.starter)(engine, &self.comm).map_err(|it| self.comm.claim(it))?;
        self.current.replace(Some(started));
        Ok(())
    }
}
