//! Taking the steps of a [`Schedule`], as far as they need no waiting.

use alloc::vec::Vec;

use super::operands::Reduction;
use super::schedule::{Schedule, Step};
use super::steps::Outcome;
use super::team::Addressing;
use crate::datatype::View;
use crate::p2p::{EAGER_BYTES, Engine, Mode, Progress, Request, Transport, transport};
use crate::types::{Error, Member, Rank, Status};

/// Up to so many bytes, a receive tries the fast path before it is posted.
const SHORT_BYTES: usize = if cfg!(spu) { 2048 } else { EAGER_BYTES };

/// What a short receive does if its message has not come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfAbsent {
    /// It ends the turn, since the next may be that of a wait.
    Return,
    Post,
    /// It spins for a moment first.
    Spin,
}

/// How far a run of a schedule has come.
pub(super) struct Cursor {
    addressing: Addressing,
    next: usize,
    /// The requests under way, each with its step.
    started: Vec<(usize, Request)>,
    pub outcome: Outcome,
}

impl Cursor {
    pub fn new(addressing: Addressing) -> Self {
        Self {
            addressing,
            next: 0,
            started: Vec::new(),
            outcome: Ok(()),
        }
    }

    /// Goes back to the first step, after a run without signatures has ended.
    pub fn rewind(&mut self) {
        (self.next, self.outcome) = (0, Ok(()));
    }

    #[inline(never)]
    pub fn advance<T: Transport>(
        &mut self,
        engine: &Engine<T>,
        schedule: &Schedule,
        if_absent: IfAbsent,
    ) -> Progress {
        let mut progress = Progress::Idle;
        loop {
            let step = schedule.steps.get(self.next);
            let is_taken = match step {
                None | Some(Step::Wait) => {
                    self.started.is_empty() || self.finish_started(engine, schedule)
                }
                Some(Step::WaitForLast) => {
                    self.started.is_empty() || self.finish_last(engine, schedule)
                }
                Some(&Step::Send(view, to)) if self.try_send(engine, schedule, view, to) => true,
                Some(step @ &Step::Receive(view, from)) if view.bytes() <= SHORT_BYTES => {
                    self.try_receive(engine, schedule, (step, view, from), if_absent)
                        || if_absent != IfAbsent::Return && self.take(engine, schedule, step)
                }
                Some(step) => self.take(engine, schedule, step),
            };
            match step {
                _ if !is_taken => return progress,
                None => return Progress::Done,
                Some(_) => (self.next, progress) = (self.next.saturating_add(1), Progress::Moved),
            }
        }
    }

    #[inline(always)]
    fn try_send<T: Transport>(
        &self,
        engine: &Engine<T>,
        schedule: &Schedule,
        view: View,
        to: Member,
    ) -> bool {
        engine.try_send_view(view, self.addressing.to(to), schedule.is_mutual)
    }

    #[inline(always)]
    fn try_receive<T: Transport>(
        &mut self,
        engine: &Engine<T>,
        schedule: &Schedule,
        (step, view, from): (&Step, View, Member),
        if_absent: IfAbsent,
    ) -> bool {
        let (from, tag, spins) = (
            self.addressing.from(from),
            self.addressing.tag(),
            if_absent == IfAbsent::Spin,
        );
        if let (Some(data), true) = (view.as_array(), cfg!(not(spu)) && spins && schedule.is_mutual)
            // SAFETY: whoever made the view has vouched for its memory, and the pattern names a member.
            && unsafe { engine.transport().try_receive_mutual(data, from, tag) }
        {
            return true;
        }
        // A look at the queue would take its line from a sender that is about to use the fastbox.
        let is_worth_a_look = if_absent == IfAbsent::Post || cfg!(spu) || !schedule.is_mutual;
        let may_try = spins || is_worth_a_look && transport!(engine.has_arrival(from.peer));
        let Some(envelope) = may_try.then(|| engine.try_receive(view, from)).flatten() else {
            return false;
        };
        if !self.addressing.accepts(&envelope, view.bytes()) {
            self.check(engine, step, &envelope.status(view.bytes()));
        }
        true
    }

    /// Takes a step by the general path, which always can.
    #[inline(never)]
    fn take<T: Transport>(&mut self, engine: &Engine<T>, schedule: &Schedule, step: &Step) -> bool {
        match self.start(engine, schedule, step) {
            Ok(request) if request.is_trivial() => {}
            Ok(request) => self.started.push((self.next, request)),
            Err(error) => {
                self.note(Some(error));
                if error == Error::OutOfMemory {
                    self.abandon(engine);
                }
            }
        }
        true
    }

    #[inline(always)]
    fn start<T: Transport>(
        &mut self,
        engine: &Engine<T>,
        schedule: &Schedule,
        step: &Step,
    ) -> Outcome<Request> {
        match (*step, schedule.op()) {
            (Step::Send(view, to), _) => {
                return engine.start_send_view(view, self.addressing.to(to), Mode::Collective);
            }
            (Step::Receive(view, from), _) => {
                return engine.start_receive_view(view, self.addressing.from(from));
            }
            (Step::Expect(_, from), _) => {
                return engine.start_receive_view(View::EMPTY, self.addressing.from(from));
            }
            (
                Step::ReceiveAndCombine {
                    result,
                    own,
                    is_left,
                    from,
                },
                Some(op),
            ) if engine.can_stream() => {
                // SAFETY: the operand was a view in the result's shape, whose memory lasts as its does.
                unsafe {
                    let own = Reduction {
                        operand: result.at(own),
                        result,
                        op,
                    };
                    if let Some((data, stream)) = own.stream(is_left) {
                        return engine.start_streamed(data, self.addressing.from(from), stream);
                    }
                }
            }
            (Step::Announce(bytes, to), _) => engine.announce(bytes, self.addressing.to(to))?,
            (Step::Copy { from, to }, _) => engine.copy_view(from, to)?,
            // After an error, a program's operator is not called: its operands may never have been written.
            (
                Step::Combine {
                    left,
                    right,
                    result,
                },
                Some(op),
            ) if op.is_predefined() || self.outcome.is_ok() => {
                // SAFETY: the operands were views in the result's shape, whose memory lasts as its does.
                op.apply(engine, unsafe {
                    [result.at(left), result.at(right), result]
                })?
            }
            (Step::StopIfFailed, _) if !matches!(self.outcome, Ok(()) | Err(Error::Overflow)) => {
                self.next = usize::MAX
            }
            _ => {}
        }
        Ok(Request::DONE)
    }

    /// Finishes the requests that have ended, and returns whether that is all of them.
    fn finish_started<T: Transport>(&mut self, engine: &Engine<T>, schedule: &Schedule) -> bool {
        let mut index = 0;
        while let Some((_, request)) = self.started.get(index) {
            match engine.is_done(request) {
                true => self.finish(engine, schedule, index),
                false => index += 1,
            }
        }
        self.started.is_empty()
    }

    /// The same for the request that the last step has started, if it could.
    fn finish_last<T: Transport>(&mut self, engine: &Engine<T>, schedule: &Schedule) -> bool {
        match self
            .started
            .last()
            .filter(|(step, _)| step + 1 == self.next)
        {
            Some((_, request)) if !engine.is_done(request) => return false,
            Some(_) => self.finish(engine, schedule, self.started.len() - 1),
            None => {}
        }
        true
    }

    fn finish<T: Transport>(&mut self, engine: &Engine<T>, schedule: &Schedule, index: usize) {
        let (step, request) = self.started.swap_remove(index);
        self.check(engine, &schedule.steps[step], &engine.finish(request));
    }

    /// Notes what is wrong with the message that a step has received, if it has.
    fn check<T: Transport>(&mut self, engine: &Engine<T>, step: &Step, message: &Status) {
        let (expected, from) = match *step {
            Step::Receive(view, from)
            | Step::ReceiveAndCombine {
                result: view, from, ..
            } => (view.bytes(), from),
            Step::Expect(bytes, from) => (bytes, from),
            _ => return,
        };
        if !(message.is_cancelled || self.addressing.agrees(message, expected)) {
            let error = self
                .addressing
                .disagreement(Rank(from.rank.into()), message, expected);
            self.note(error);
            if matches!(
                (step, error),
                (Step::Expect(..), Some(_)) | (_, Some(Error::Mismatch { .. }))
            ) {
                self.abandon(engine);
            }
        }
    }

    /// Takes no more steps, and takes back what it can of those under way.
    #[cold]
    fn abandon<T: Transport>(&mut self, engine: &Engine<T>) {
        if core::mem::replace(&mut self.next, usize::MAX) != usize::MAX {
            self.started
                .iter()
                .for_each(|(_, request)| engine.cancel(request));
        }
    }

    #[inline(always)]
    fn note(&mut self, error: Option<Error>) {
        if let Some(error) = error {
            if error == Error::Overflow {
                self.addressing.note_overflow();
            }
            self.outcome = self.outcome.and(Err(error));
        }
    }
}
