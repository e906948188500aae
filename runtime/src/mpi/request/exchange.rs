//! A send and a receive as one request.

use alloc::rc::Rc;
use core::cell::RefCell;

use super::operation::{Operation, Phase, Request};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::Completion;
use crate::mpi::object::comm::Comm;

pub struct Exchange<M: Machine> {
    pub send: RefCell<Request<M>>,
    pub receive: RefCell<Request<M>>,
    pub comm: Rc<Comm>,
}

impl<M: Machine> Operation<M> for Exchange<M> {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.comm)
    }

    fn phase(&self, engine: &Engine<M>) -> Phase {
        Phase::of(
            !self.send.borrow().is_pending(engine) && !self.receive.borrow().is_pending(engine),
        )
    }

    fn report(&self, engine: &Engine<M>) -> Completion {
        self.receive.borrow().report(engine)
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        self.send.replace(Request::Done).finish(engine);
        self.receive.replace(Request::Done).finish(engine)
    }

    fn cancel(&self, engine: &Engine<M>) -> Outcome {
        self.receive.borrow().cancel(engine)
    }

    fn sends(&self) -> bool {
        true
    }
}
