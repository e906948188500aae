//! Generalised requests: operations of the program's own, which it completes through MPI.

use core::cell::Cell;

use super::operation::{Operation, Phase, Remainder};
use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::Completion;
use crate::mpi::object::comm::Comm;

/// The program's side of a generalised request.
pub trait RequestFunctions {
    fn query(&self) -> Completion;
    fn free(&self) -> Outcome;
    fn cancel(&self, is_complete: bool) -> Outcome;
}

pub struct Generalised {
    pub functions: Callback<dyn RequestFunctions>,
    pub is_complete: Cell<bool>,
    pub is_freed: Cell<bool>,
}

impl<M: Machine> Operation<M> for Generalised {
    fn comm(&self) -> Option<&Comm> {
        None
    }

    fn phase(&self, _engine: &Engine<M>) -> Phase {
        Phase::of(self.is_complete.get())
    }

    fn report(&self, engine: &Engine<M>) -> Completion {
        self.functions.call(engine, |it| it.query())
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        self.functions.call(engine, |it| {
            let Completion { status, outcome } = it.query();
            Completion {
                status,
                outcome: outcome.and(it.free()),
            }
        })
    }

    fn cancel(&self, engine: &Engine<M>) -> Outcome {
        let is_complete = self.is_complete.get();
        self.functions.call(engine, |it| it.cancel(is_complete))
    }

    fn free(&self, engine: &Engine<M>) -> Remainder {
        self.is_freed.set(true);
        match self.is_complete.get() {
            true => Remainder::Nothing(self.functions.call(engine, |it| it.free())),
            false => Remainder::KeepHandle,
        }
    }
}
