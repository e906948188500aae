//! The origin's side of a window that is reached by messages.
//!
//! A server takes one origin's requests in order, and answers them in order. So the origin posts a
//! receive for each answer as it asks, and a flush is one more round trip.

use alloc::collections::VecDeque;
use core::cell::{Cell, RefCell};
use core::ops::Range;

use super::access::{Access, Update};
use super::lock::Mode;
use super::request::{Plan, Request};
use super::window::{Note, Window};
use crate::datatype::Buffer;
use crate::mpi::base::error::Outcome;
use crate::p2p::{self, Engine, Transport};
use crate::types::{self, Element};

/// An origin waits for its oldest transfer to one target before it has more than so many.
const MOST_PENDING: usize = if cfg!(spu) { 24 } else { 4096 };

/// The transfers to and from one target that have not been found to have ended, oldest first.
#[derive(Default)]
pub struct Pending {
    transfers: RefCell<VecDeque<p2p::Request>>,
    /// How many have.
    ended: Cell<u64>,
    /// Whether a write has been requested since the target last answered.
    is_unconfirmed: Cell<bool>,
    /// The first error, until a synchronisation returns it.
    error: Cell<Option<types::Error>>,
}

impl Pending {
    /// How many transfers have ever been started.
    fn started(&self) -> u64 {
        self.ended.get() + self.transfers.borrow().len() as u64
    }

    /// Whether the first so many have ended. It makes no progress.
    fn have_ended(&self, engine: &Engine<impl Transport>, count: u64) -> bool {
        let oldest = || {
            self.transfers
                .borrow_mut()
                .pop_front_if(|it| engine.is_done(it))
        };
        while let Some(transfer) = oldest() {
            self.error
                .set(self.error.get().or(engine.finish(transfer).error));
            self.ended.update(|ended| ended + 1);
        }
        self.ended.get() >= count
    }

    fn wait(&self, engine: &Engine<impl Transport>, count: u64) {
        let awaited = || {
            self.transfers
                .borrow()
                .back()
                .map_or(p2p::Awaited::ANYTHING, p2p::Request::awaited)
        };
        engine.wait_lazily(awaited, || self.have_ended(engine, count));
    }

    fn finish(&self, engine: &Engine<impl Transport>) -> Outcome {
        self.wait(engine, self.started());
        Ok(self.error.take().map_or(Ok(()), Err)?)
    }

    fn add(&self, transfer: p2p::Request) {
        if !transfer.is_trivial() {
            self.transfers.borrow_mut().push_back(transfer);
        }
    }
}

impl Window {
    fn pending(&self, member: u32) -> &Pending {
        &self.targets[member as usize].pending
    }

    /// A mark for [`has_passed`](Self::has_passed): the operations on a member so far.
    pub fn mark(&self, member: u32) -> u64 {
        self.pending(member).started()
    }

    /// Whether the operations before a mark have ended here. It makes no progress.
    pub fn has_passed(&self, engine: &Engine<impl Transport>, member: u32, mark: u64) -> bool {
        self.pending(member).have_ended(engine, mark)
    }

    /// Sends a copy of some numbers.
    #[inline(never)]
    fn send_numbers(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        note: Note,
        numbers: &[i64],
    ) -> Outcome {
        // SAFETY: a buffered send has copied them when it returns.
        let buffer = unsafe { Buffer::of_slice(numbers, Element::I64) };
        self.pending(member).add(engine.start_send(
            &buffer,
            self.to(member, note),
            p2p::Mode::Buffered,
        )?);
        Ok(())
    }

    /// Sends a request, and posts the receive for its answer if it has one.
    #[inline(never)]
    fn ask(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        request: Request,
        answer: Option<&Buffer>,
    ) -> Outcome {
        let pending = self.pending(member);
        if let Some(answer) = answer {
            pending.add(engine.start_receive(answer, self.from(Some(member), Note::Reply))?);
        }
        pending.is_unconfirmed.set(answer.is_none());
        self.send_numbers(engine, member, Note::Request, &request.to_header())
    }

    #[inline(never)]
    pub(super) fn request_access(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        access: &Access,
    ) -> Outcome {
        let pending = self.pending(member);
        pending.wait(
            engine,
            pending.started().saturating_sub(MOST_PENDING as u64),
        );
        let (plan, pieces) = Plan::of(access, engine.job().placement.is_uniform)?;
        self.ask(engine, member, Request::Access(plan), access.result)?;
        if !pieces.is_empty() {
            self.send_numbers(engine, member, Note::Payload, pieces.as_flattened())?;
        }
        let to = self.to(member, Note::Payload);
        pending.add(match access.action.update {
            Update::Keep => return Ok(()),
            // The operand is the library's own, and is gone on return.
            Update::ReplaceIfEqual => engine.start_send(access.operand, to, p2p::Mode::Buffered)?,
            _ => engine.start_send(access.operand, to, p2p::Mode::Collective)?,
        });
        Ok(())
    }

    #[inline(never)]
    pub(super) fn request_flush(
        &self,
        engine: &Engine<impl Transport>,
        members: Range<u32>,
        is_local: bool,
    ) -> Outcome {
        for member in members
            .clone()
            .filter(|&it| !is_local && self.pending(it).is_unconfirmed.get())
        {
            self.ask(engine, member, Request::Flush, Some(&Buffer::EMPTY))?;
        }
        let outcomes = members.map(|member| self.pending(member).finish(engine));
        outcomes.reduce(Result::and).unwrap_or(Ok(()))
    }

    /// Returns a holder, if this rank must wait for a grant.
    #[inline(never)]
    pub(super) fn request_lock(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        mode: Mode,
    ) -> Outcome<Option<u32>> {
        let holder = [Cell::new(-1_i64)];
        // SAFETY: the receive has ended before the function returns, or else has no request to answer it.
        let answer = unsafe { Buffer::of_slice(&holder, Element::I64) };
        self.ask(engine, member, Request::Lock(mode), Some(&answer))?;
        self.pending(member).finish(engine)?;
        Ok(holder[0].get().try_into().ok())
    }

    /// The next holder must not change what this rank is still getting.
    #[inline(never)]
    pub(super) fn request_unlock(&self, engine: &Engine<impl Transport>, member: u32) -> Outcome {
        let outcome = self.pending(member).finish(engine);
        self.ask(engine, member, Request::Unlock, Some(&Buffer::EMPTY))?;
        outcome.and(self.pending(member).finish(engine))
    }
}
