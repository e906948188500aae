//! The blocking form: each step is taken at once, by the fast paths of sends and receives. A short
//! collective so needs no request and no heap.

use core::hint::cold_path;
use core::mem::MaybeUninit;

use super::operands::Reduction;
use super::steps::{Arena, Exchange, Outcome};
use super::team::Addressing;
use super::{Collective, Op, Round, Steps, Team};
use crate::datatype::View;
use crate::fabric::Quad;
use crate::p2p::{Engine, Mode, RequestList, Transport};
use crate::types::{Data, Error, MatchBits, Member, Status};
use crate::wire::INLINE_BYTES;

/// Runs a collective to its end. All its ranks must give the same signature, of up to 20 bits.
#[inline(always)]
pub fn run<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    signature: u32,
    collective: impl Collective,
) -> Outcome {
    engine.signature.set(signature);
    let addressing = Addressing::signed(engine.rank(), &team, signature, 0);
    Blocking::run(engine, team, addressing, collective)
}

/// The same on the communicator's private side, so that other collectives may be under way on it.
pub fn run_tagged<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    tag: i32,
    collective: impl Collective,
) -> Outcome {
    Blocking::run(
        engine,
        team,
        Addressing::tagged(engine.rank(), &team, tag),
        collective,
    )
}

pub(super) struct Blocking<'a, T: 'static> {
    pub engine: &'a Engine<T>,
    pub addressing: Addressing,
    outcome: Outcome,
    /// The sends that could not leave at once.
    sends: RequestList,
    /// What is left of the scratch memory on the stack.
    stack: Data,
    heap: Arena,
    pub is_mutual: bool,
    /// During an exchange of parts of an operand, the size of the whole. Errors name that.
    pub whole_bytes: Option<usize>,
}

impl<T: Transport> Blocking<'_, T> {
    #[inline(always)]
    fn run(
        engine: &Engine<T>,
        team: Team,
        addressing: Addressing,
        collective: impl Collective,
    ) -> Outcome {
        let mut stack = MaybeUninit::<[Quad; 32]>::uninit();
        let mut steps = Blocking {
            engine,
            addressing,
            outcome: Ok(()),
            sends: RequestList::default(),
            stack: Data::raw(stack.as_mut_ptr().cast(), size_of_val(&stack)),
            heap: Arena::default(),
            is_mutual: false,
            whole_bytes: None,
        };
        if let Err(error) = collective.take_steps(&mut Round {
            steps: &mut steps,
            team,
        }) {
            steps.fail(error);
        }
        steps.wait();
        steps.outcome
    }

    /// Whether another rank has been found in a different collective.
    #[inline(always)]
    pub fn is_abandoned(&self) -> bool {
        matches!(self.outcome, Err(Error::Mismatch { .. }))
    }

    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, error: Error) {
        if error == Error::Overflow {
            self.addressing.note_overflow();
        }
        self.outcome = self.outcome.and(Err(error));
    }

    #[inline(always)]
    pub fn note(&mut self, outcome: Outcome) {
        outcome.unwrap_or_else(|error| self.fail(error));
    }

    #[cold]
    pub fn note_disagreement(&mut self, from: Member, message: &Status, expected: usize) {
        if let Some(mut error) = self.addressing.disagreement(from, message, expected) {
            if let Error::SizeMismatch { expected, .. } = &mut error {
                *expected = self.whole_bytes.unwrap_or(*expected);
            }
            self.fail(error);
        }
    }

    /// An SPE has no fastbox, and so no use for the hint.
    #[inline(always)]
    fn is_mutual(&self) -> bool {
        cfg!(not(spu)) && self.is_mutual
    }

    /// Sends an array at once if it can, and with an early copy if the traffic is mutual.
    #[inline(always)]
    fn try_send(&mut self, view: View, to: Member) -> bool {
        let (engine, to) = (self.engine, self.addressing.to(to));
        // SAFETY: whoever made the view has vouched for its memory.
        unsafe {
            match (view.as_array(), self.is_mutual()) {
                (Some(data), true) => engine.transport().try_send_mutual(data, to),
                (Some(data), false) => engine.try_send_compactly(data, to),
                (None, _) => false,
            }
        }
    }

    /// Waits a while for a message of mutual traffic to come through the fastbox.
    #[inline(always)]
    fn try_receive(&mut self, view: View, from: Member) -> bool {
        let (from, tag) = (self.addressing.from(from), self.addressing.tag());
        let (Some(data), true) = (view.as_array(), self.is_mutual()) else {
            return false;
        };
        // SAFETY: whoever made the view has vouched for its memory, and the pattern names a member.
        unsafe { self.engine.transport().try_receive_mutual(data, from, tag) }
    }

    #[cfg_attr(spu, inline(always))]
    #[cfg_attr(not(spu), inline(never))]
    fn receive_from_queue(&mut self, view: View, member: Member) {
        let message = (self.engine).receive_inlined(view, self.addressing.from(member));
        if !self.addressing.agrees(&message, view.bytes()) {
            cold_path();
            if cfg!(not(spu)) && message.tag == self.addressing.tag() | MatchBits::ANNOUNCEMENT {
                return self.receive_announced(view, member, &message);
            }
            self.note_disagreement(member, &{ message }, view.bytes());
        }
    }

    /// Does an exchange of inline data with every value in a register, since the partner waits for
    /// all that this rank does between two of them. Returns false if it is not one.
    #[inline(always)]
    fn exchange_inline(&mut self, exchange: Exchange) -> bool {
        let (outgoing, incoming, partner) =
            (exchange.outgoing, exchange.incoming, exchange.partner);
        let is_inline =
            self.is_mutual() && self.outcome.is_ok() && outgoing.bytes() <= INLINE_BYTES;
        if !(is_inline && self.try_send(outgoing, partner)) {
            return false;
        }
        if !self.try_receive(incoming, partner) {
            self.receive_from_queue(incoming, partner);
        }
        self.wait();
        true
    }

    #[inline(never)]
    fn end_sends(&mut self) {
        while let Some(send) = self.sends.pop() {
            // Nobody may ever take a send of a collective that was abandoned. An SPE has no room
            // for the code that cancels it.
            match self.is_abandoned() {
                true if cfg!(spu) => self.engine.detach(send),
                true => {
                    self.engine.cancel(&send);
                    self.engine.finish(send);
                }
                false => _ = self.engine.finish(send),
            }
        }
    }
}

impl<T: Transport> Steps for Blocking<'_, T> {
    type Transport = T;
    const BLOCKS: bool = true;

    #[inline(always)]
    fn engine(&self) -> &Engine<T> {
        self.engine
    }

    #[inline(never)]
    fn send(&mut self, view: View, to: Member) {
        if !(self.is_abandoned() || self.try_send(view, to)) {
            cold_path();
            match (self.engine).start_send_view(view, self.addressing.to(to), Mode::Standard) {
                Ok(send) => self.sends.push(send),
                Err(error) => self.fail(error),
            }
        }
    }

    #[inline(never)]
    fn send_in_turn(&mut self, view: View, to: Member) {
        if !(self.is_abandoned() || self.try_send(view, to)) {
            cold_path();
            let sent = (self.engine).send_view(view, self.addressing.to(to), Mode::Standard);
            self.note(sent);
        }
    }

    #[inline(never)]
    fn receive(&mut self, view: View, from: Member) {
        if !(self.is_abandoned() || self.try_receive(view, from)) {
            self.receive_from_queue(view, from);
        }
    }

    #[inline(always)]
    fn wait(&mut self) {
        if !self.sends.is_empty() {
            cold_path();
            self.end_sends();
        }
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn copy(&mut self, from: View, to: View) {
        let copied = self.engine.copy_view(from, to);
        self.note(copied);
    }

    /// After an error, a program's operator is not called: its operands may never have been written.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn combine(&mut self, op: Op, left: View, right: View, result: View) {
        if op.is_predefined() || self.outcome.is_ok() {
            let combined = op.apply(self.engine, [left, right, result]);
            self.note(combined);
        }
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn scratch<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>> {
        let Some(data) = like.as_array().filter(|it| it.bytes <= self.stack.bytes) else {
            return self.heap.allocate(like);
        };
        let room = self.stack.address;
        self.stack = (self.stack).part(data.bytes.next_multiple_of(size_of::<Quad>()), usize::MAX);
        // SAFETY: that part of the stack is aligned, is used for nothing else, and outlives the steps.
        Ok(unsafe { like.at(room) })
    }

    #[inline(always)]
    fn should_stop(&mut self) -> bool {
        !matches!(self.outcome, Ok(()) | Err(Error::Overflow))
    }

    #[inline(always)]
    fn expect_mutual_traffic(&mut self) {
        self.is_mutual = true;
    }

    #[inline(always)]
    fn exchange(&mut self, exchange: Exchange) {
        let is_done = self.exchange_inline(exchange)
            || self.may_stage(&exchange) && self.exchange_staged(exchange);
        if !is_done {
            exchange.by_messages(self);
        }
    }

    #[inline(always)]
    fn exchange_and_combine(&mut self, exchange: Exchange, own: Reduction, is_left: bool) {
        if !self.exchange_inline(exchange) {
            if self.may_stage(&exchange) && self.combine_staged(exchange, own, is_left) {
                return;
            }
            exchange.by_messages(self);
        }
        own.combine_with(self, is_left, exchange.incoming);
    }
}
