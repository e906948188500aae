//! A request is one send or receive of the engine, or else an [`Operation`]. A program links only
//! the kinds of operation that it makes. Each holds its communicator.

use alloc::rc::Rc;
use core::any::Any;

use moc_calls::Problem;

use crate::datatype::Buffer;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::{Handled, Kind};
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::Comm;
use crate::p2p::{self, Mode};
use crate::types::{self, Destination, Pattern};

/// How far a request has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// It is null, or persistent and not started.
    Inactive,
    Pending,
    Done,
}

impl Phase {
    #[inline(always)]
    pub fn of(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Pending }
    }
}

/// What is left to do with an operation that the program has freed.
pub enum Remainder {
    /// It is finished when it is done.
    Finish,
    /// The program still needs a copy of its handle, and the operation ends by itself.
    KeepHandle,
    Nothing(Outcome),
}

/// A request that is more than one send or receive.
pub trait Operation<M: Machine>: Any {
    fn comm(&self) -> Option<&Comm>;

    /// It makes no progress and calls no function of the program's.
    fn phase(&self, engine: &Engine<M>) -> Phase;

    /// A call is about to wait for it.
    fn hasten(&self, _engine: &Engine<M>) {}

    /// Describes how it has ended.
    fn report(&self, engine: &Engine<M>) -> Completion;

    /// Reports for the last time, or for the last time until it is started again.
    fn finish(&self, engine: &Engine<M>) -> Completion {
        self.report(engine)
    }

    fn cancel(&self, _engine: &Engine<M>) -> Outcome {
        Ok(())
    }

    /// The program has freed it, whether it has ended or not.
    fn free(&self, _engine: &Engine<M>) -> Remainder {
        Remainder::Finish
    }

    /// Whether other ranks count on it, so that `MPI_Finalize` must wait for it.
    fn sends(&self) -> bool {
        false
    }

    /// Whether its handle outlives its completion.
    fn is_persistent(&self) -> bool {
        false
    }

    /// Starts a persistent one that is inactive.
    fn start(self: Rc<Self>, _engine: &Engine<M>) -> Outcome {
        Err(Error::of(Problem::WrongRequest))
    }
}

pub enum Request<M: Machine> {
    Transfer(p2p::Request, Rc<Comm>),
    Other(Rc<dyn Operation<M>>),
    /// It ended when it began, and has no status.
    Done,
    /// The same, but it had `MPI_PROC_NULL` for a source.
    NoSource,
}

impl<M: Machine> Handled for Request<M> {
    const KIND: Kind = Kind::Request;
}

impl<M: Machine> Request<M> {
    pub fn of(operation: impl Operation<M>) -> Self {
        Self::Other(Rc::new(operation))
    }

    /// It is inlined where the mode is a constant, so that an SPE links only the code for that.
    #[inline(always)]
    pub fn send(
        engine: &Engine<M>,
        buffer: &Buffer,
        to: Option<Destination>,
        mode: Mode,
        comm: &Comm,
    ) -> Outcome<Self> {
        let Some(to) = to else { return Ok(Self::Done) };
        let send = engine.start_send(buffer, to, mode)?;
        Ok(if send.is_trivial() {
            Self::Done
        } else {
            Self::Transfer(send, comm.keep())
        })
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn receive(
        engine: &Engine<M>,
        buffer: &Buffer,
        from: Option<Pattern>,
        comm: &Comm,
    ) -> Outcome<Self> {
        let Some(from) = from else {
            return Ok(Self::NoSource);
        };
        Ok(Self::Transfer(
            engine.start_receive(buffer, from)?,
            comm.keep(),
        ))
    }

    pub fn is_on(&self, comm: &Comm) -> bool {
        let own = match self {
            Self::Transfer(_, own) => Some(&**own),
            Self::Other(operation) => operation.comm(),
            Self::Done | Self::NoSource => None,
        };
        own.is_some_and(|own| core::ptr::eq(own, comm))
    }

    #[cfg_attr(not(spu), inline(always))]
    pub fn phase(&self, engine: &Engine<M>) -> Phase {
        match self {
            Self::Transfer(transfer, _) => Phase::of(engine.is_done(transfer)),
            Self::Other(operation) => operation.phase(engine),
            Self::Done | Self::NoSource => Phase::Done,
        }
    }

    pub fn is_pending(&self, engine: &Engine<M>) -> bool {
        self.phase(engine) == Phase::Pending
    }

    /// As [`Operation::sends`].
    pub fn sends(&self) -> bool {
        match self {
            Self::Transfer(transfer, _) => !transfer.is_receive(),
            Self::Other(operation) => operation.sends(),
            Self::Done | Self::NoSource => false,
        }
    }

    /// Describes a request that is done.
    pub fn report(&self, engine: &Engine<M>) -> Completion {
        match self {
            Self::Transfer(transfer, comm) => {
                describe(engine.status(transfer), transfer.is_receive(), comm)
            }
            Self::Other(operation) => operation.report(engine),
            Self::Done => Status::EMPTY.into(),
            Self::NoSource => Status::NO_SOURCE.into(),
        }
    }

    /// Ends a request, and describes it. It waits for a transfer, and an operation must be done.
    #[cfg_attr(not(spu), inline(always))]
    pub fn finish(self, engine: &Engine<M>) -> Completion {
        match self {
            Self::Transfer(transfer, comm) => finish_transfer(engine, transfer, comm),
            Self::Other(operation) => operation.finish(engine),
            Self::Done => Status::EMPTY.into(),
            Self::NoSource => Status::NO_SOURCE.into(),
        }
    }

    pub fn cancel(&self, engine: &Engine<M>) -> Outcome {
        match self {
            Self::Transfer(transfer, _) => engine.cancel(transfer),
            Self::Other(operation) => return operation.cancel(engine),
            Self::Done | Self::NoSource => {}
        }
        Ok(())
    }
}

/// Waits for a send or a receive, and describes it.
#[cfg_attr(spu, inline(never))]
#[cfg_attr(not(spu), inline(always))]
pub fn finish_transfer<T: p2p::Transport>(
    engine: &p2p::Engine<T>,
    transfer: p2p::Request,
    comm: Rc<Comm>,
) -> Completion {
    let is_receive = transfer.is_receive();
    describe(engine.finish(transfer), is_receive, &comm)
}

#[inline(always)]
fn describe(status: types::Status, is_receive: bool, comm: &Comm) -> Completion {
    match (status.is_cancelled, is_receive) {
        (true, _) => Status::CANCELLED.into(),
        (false, false) => Status::EMPTY.into(),
        (false, true) => {
            let Completion { status, outcome } = status.into();
            Completion {
                status,
                outcome: outcome.map_err(|error| comm.claim(error)),
            }
        }
    }
}
