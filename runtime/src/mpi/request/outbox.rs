//! Buffers for buffered sends.
//!
//! The engine keeps the copy of a buffered send in its own memory. An attached buffer is never
//! written: it bounds the size of a message, and flushing or detaching it waits for the copies to leave.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};

use moc_calls::{Problem, abi};

use super::operation::{Operation, Phase};
use crate::datatype::Buffer;
use crate::mpi::base::argument::Value;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::Comm;
use crate::p2p::{self, Mode, Progress, Task, Transport};
use crate::types::Destination;

/// A place to attach a buffer, as an extension of a communicator or for the whole rank.
#[derive(Default)]
pub struct Outbox {
    /// The buffer's address and size.
    pub attached: Cell<Option<(*mut u8, i64)>>,
    /// For the whole rank: the size of the largest buffer that a session has.
    pub session_bytes: Cell<i64>,
    /// The sends whose copies have not left yet, oldest first.
    sends: RefCell<VecDeque<p2p::Request>>,
    /// How many have left.
    gone: Cell<u64>,
    /// Whether the engine runs it as a task.
    is_running: Cell<bool>,
}

impl Outbox {
    pub fn send<T: Transport>(
        self: Rc<Self>,
        engine: &p2p::Engine<T>,
        buffer: &Buffer,
        to: Destination,
    ) -> Outcome {
        let (address, size) = self.attached.get().unwrap_or_default();
        let size = size.max(self.session_bytes.get());
        if address.addr() != abi::MPI_BUFFER_AUTOMATIC && buffer.bytes() as i64 > size {
            return Err(Error::with(
                Problem::BufferFull,
                buffer.bytes() as isize,
                size.nearest(),
            ));
        }
        let send = engine.start_send(buffer, to, Mode::Buffered)?;
        self.sends.borrow_mut().push_back(send);
        self.sweep(engine);
        if !self.sends.borrow().is_empty() && !self.is_running.replace(true) {
            engine.spawn(self);
        }
        Ok(())
    }

    /// Takes out the oldest sends while they are done, and returns whether there were any.
    fn sweep<T: Transport>(&self, engine: &p2p::Engine<T>) -> bool {
        let before = self.gone.get();
        let oldest = || {
            self.sends
                .borrow_mut()
                .pop_front_if(|it| engine.is_done(it))
        };
        while let Some(send) = oldest() {
            engine.finish(send);
            self.gone.update(|gone| gone + 1);
        }
        self.gone.get() != before
    }

    /// An operation that ends when all that it holds now has left.
    pub fn flush(self: Rc<Self>) -> Flush {
        let last = self.gone.get() + self.sends.borrow().len() as u64;
        Flush(self, last)
    }
}

impl<T: Transport> Task<T> for Outbox {
    fn advance(&self, engine: &p2p::Engine<T>) -> Progress {
        let has_moved = self.sweep(engine);
        self.is_running.set(!self.sends.borrow().is_empty());
        match (self.is_running.get(), has_moved) {
            (false, _) => Progress::Done,
            (true, true) => Progress::Moved,
            (true, false) => Progress::Idle,
        }
    }
}

/// It ends when so many sends have left an outbox.
pub struct Flush(Rc<Outbox>, u64);

impl Flush {
    pub fn is_done(&self) -> bool {
        self.0.gone.get() >= self.1
    }
}

impl<M: Machine> Operation<M> for Flush {
    fn comm(&self) -> Option<&Comm> {
        None
    }

    fn phase(&self, _engine: &Engine<M>) -> Phase {
        Phase::of(self.is_done())
    }

    fn report(&self, _engine: &Engine<M>) -> Completion {
        Status::EMPTY.into()
    }
}
