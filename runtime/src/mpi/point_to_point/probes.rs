//! Probes, and receives of the messages that they have matched.

use core::cell::Cell;

use moc_calls::{Problem, abi};

use crate::datatype::Buffer;
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::{Comm, Source};
use crate::mpi::request::operation::Request;
use crate::mpi::state::{Message, Mpi};
use crate::types::Pattern;

const NO_MESSAGE: Handle = Handle(abi::MPI_MESSAGE_NULL);

impl<M: Machine> Mpi<M> {
    pub fn probe(&self, source: Source, tag: Option<i32>, comm: &Comm) -> Outcome<Completion> {
        let from = comm.from(source, tag);
        let queued = from.and_then(|it| self.engine.probe_queue(it, true));
        Ok(queued.map_or_else(|| self.await_message(from), Completion::from))
    }

    pub fn iprobe(
        &self,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<(bool, Option<Completion>)> {
        let from = comm.from(source, tag);
        let queued = from.and_then(|it| self.engine.probe_queue(it, false));
        let found = queued
            .map(Completion::from)
            .or_else(|| self.find_message(from));
        Ok((found.is_some(), found))
    }

    fn await_message(&self, from: Option<Pattern>) -> Completion {
        from.map_or(Status::NO_SOURCE.into(), |it| self.engine.probe(it).into())
    }

    fn find_message(&self, from: Option<Pattern>) -> Option<Completion> {
        from.map_or(Some(Status::NO_SOURCE.into()), |it| {
            self.engine.try_probe(it).map(Completion::from)
        })
    }

    /// Takes the message that a probe has just found.
    fn match_message(&self, source: Source, tag: Option<i32>, comm: &Comm) -> Outcome<Handle> {
        let Some(from) = comm.from(source, tag) else {
            return Ok(Handle(abi::MPI_MESSAGE_NO_PROC));
        };
        let mut messages = self.rare().messages.borrow_mut();
        let message = messages
            .reserve()
            .then(|| self.engine.match_message(from))
            .flatten();
        Ok(messages.insert(Message(
            message.ok_or_else(|| Error::of(Problem::OutOfMemory))?,
            comm.keep(),
        )))
    }

    pub fn mprobe(
        &self,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<(Handle, Completion)> {
        let found = self.await_message(comm.from(source, tag));
        Ok((self.match_message(source, tag, comm)?, found))
    }

    pub fn improbe(
        &self,
        source: Source,
        tag: Option<i32>,
        comm: &Comm,
    ) -> Outcome<(bool, Handle, Option<Completion>)> {
        let found = self.find_message(comm.from(source, tag));
        let is_found = found.is_some();
        let message = if is_found {
            self.match_message(source, tag, comm)?
        } else {
            NO_MESSAGE
        };
        Ok((is_found, message, found))
    }

    fn start_matched(&self, buffer: &Buffer, handle: At<&Cell<Handle>>) -> Outcome<Request<M>> {
        let message = self.rare().messages.borrow_mut().remove(handle.0.get());
        if message.is_none() && handle.0.get() != Handle(abi::MPI_MESSAGE_NO_PROC) {
            return Err(handle.get().reject(Problem::BadMessage));
        }
        handle.0.set(NO_MESSAGE);
        let Some(Message(message, comm)) = message else {
            return Ok(Request::NoSource);
        };
        let receive = self
            .engine
            .start_matched(buffer, message)
            .map_err(|it| comm.claim(it.into()))?;
        Ok(Request::Transfer(receive, comm))
    }

    pub fn mrecv(&self, buffer: Buffer, message: At<&Cell<Handle>>) -> Outcome<Completion> {
        Ok(self.start_matched(&buffer, message)?.finish(&self.engine))
    }

    pub fn imrecv(&self, buffer: Buffer, message: At<&Cell<Handle>>) -> Outcome<Handle> {
        self.publish(|| self.start_matched(&buffer, message))
    }
}
