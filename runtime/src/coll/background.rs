//! The non-blocking and persistent forms: a [`Schedule`] that is run as a task of the engine.
//!
//! A non-blocking collective's messages carry its signature and a sequence number, which has few
//! bits. So the numbers are used in *epochs*, and a collective of one epoch begins only when all those
//! of the last have ended on this rank. The queues' order then keeps equal numbers apart.
//!
//! Persistent collectives may be started in any order, so each has a whole tag of its own, with no room
//! for a signature. Instead, making one starts a barrier that carries the signature, and every run
//! waits for that and shares its error.

use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};

use super::catalogue::SignatureCheck;
use super::schedule::{Schedule, Step};
use super::steps::Outcome;
use super::team::Addressing;
use super::{Collective, Team};
use crate::p2p::{Engine, Mode, Progress, Request, Task, Transport};
use crate::types::{Error, MatchBits};

/// Numbers the non-blocking and persistent collectives of one communicator.
#[derive(Default)]
pub struct Sequence {
    /// The last number of the present epoch.
    number: Cell<i32>,
    epoch: Cell<Option<Rc<Epoch>>>,
    persistent: Cell<i32>,
}

/// It lives while it is the present one, and while any of its collectives has not ended.
struct Epoch {
    previous: Weak<Epoch>,
}

impl Sequence {
    fn next(&self) -> (i32, Rc<Epoch>) {
        let number = self.number.get() % MatchBits::SEQUENCE + 1;
        let epoch = match self.epoch.take() {
            Some(present) if number > 1 => present,
            last => Rc::new(Epoch {
                previous: last.as_ref().map_or_else(Weak::new, Rc::downgrade),
            }),
        };
        self.number.set(number);
        self.epoch.set(Some(epoch.clone()));
        (number, epoch)
    }
}

/// What all the runs of a collective share.
struct Plan {
    schedule: Schedule,
    addressing: Addressing,
    /// Its communicator, which keeps its context from being used again.
    _keep: Rc<dyn Any>,
}

/// What a run must wait for before its first step.
enum Gate {
    EndOfPrevious(Rc<Epoch>),
    Check(Running),
}

/// A collective that has been started. It goes on even if this is dropped.
#[derive(Clone)]
pub struct Running(Rc<Run>);

impl Running {
    /// How it has ended, once it has.
    #[inline]
    pub fn outcome(&self) -> Option<Outcome> {
        self.0.outcome.get()
    }
}

struct Run {
    /// Gone once it has ended, so that it keeps nothing alive.
    cursor: RefCell<Option<Cursor>>,
    outcome: Cell<Option<Outcome>>,
}

/// How far a run has come.
struct Cursor {
    plan: Rc<Plan>,
    gate: Gate,
    addressing: Addressing,
    next: usize,
    /// The requests under way, each with its step.
    started: Vec<(usize, Request)>,
    outcome: Outcome,
}

/// Starts a collective. All its ranks must give the same signature, of up to 20 bits.
#[inline(always)]
pub fn start<T: Transport>(
    engine: &Engine<T>,
    team: Team,
    sequence: &Sequence,
    signature: u32,
    keep: Rc<dyn Any>,
    collective: impl Collective,
) -> Outcome<Running> {
    start_schedule(
        engine,
        &team,
        sequence,
        signature,
        keep,
        Schedule::of(engine, &team, collective),
    )
}

#[inline(never)]
fn start_schedule<T: Transport>(
    engine: &Engine<T>,
    team: &Team,
    sequence: &Sequence,
    signature: u32,
    keep: Rc<dyn Any>,
    schedule: Outcome<Schedule>,
) -> Outcome<Running> {
    // Even a collective that cannot start takes its number, as it does on the other ranks.
    let (number, epoch) = sequence.next();
    let addressing = Addressing::signed(engine.rank(), team, signature, number);
    let plan = Rc::new(Plan {
        schedule: schedule?,
        addressing,
        _keep: keep,
    });
    Ok(launch(engine, plan, Gate::EndOfPrevious(epoch)))
}

/// A collective that is planned once, and started many times.
pub struct Persistent {
    plan: Rc<Plan>,
    check: Running,
}

impl Persistent {
    /// The tags of persistent collectives lie below this, on the communicator's private side.
    pub const TAGS: i32 = 1 << 29;

    pub fn new<T: Transport>(
        engine: &Engine<T>,
        team: Team,
        sequence: &Sequence,
        signature: u32,
        keep: Rc<dyn Any>,
        collective: impl Collective,
    ) -> Outcome<Self> {
        let tag = sequence
            .persistent
            .replace((sequence.persistent.get() + 1) % Self::TAGS);
        let check = start(
            engine,
            team,
            sequence,
            signature,
            keep.clone(),
            SignatureCheck,
        )?;
        let plan = Rc::new(Plan {
            schedule: Schedule::of(engine, &team, collective)?,
            addressing: Addressing::tagged(engine.rank(), &team, tag),
            _keep: keep,
        });
        Ok(Self { plan, check })
    }

    /// Its last run must have ended.
    pub fn start<T: Transport>(&self, engine: &Engine<T>) -> Running {
        launch(engine, self.plan.clone(), Gate::Check(self.check.clone()))
    }
}

#[inline(never)]
fn launch<T: Transport>(engine: &Engine<T>, plan: Rc<Plan>, gate: Gate) -> Running {
    let cursor = Cursor {
        addressing: plan.addressing,
        plan,
        gate,
        next: 0,
        started: Vec::new(),
        outcome: Ok(()),
    };
    let run = Rc::new(Run {
        cursor: RefCell::new(Some(cursor)),
        outcome: Cell::new(None),
    });
    engine.spawn(run.clone());
    Running(run)
}

impl<T: Transport> Task<T> for Run {
    fn advance(&self, engine: &Engine<T>) -> Progress {
        let mut place = self.cursor.borrow_mut();
        let progress = place
            .as_mut()
            .map_or(Progress::Done, |it| it.advance(engine));
        if progress == Progress::Done {
            self.outcome.set(place.take().map(|it| it.outcome));
        }
        progress
    }
}

impl Cursor {
    /// Takes the steps that need no waiting.
    fn advance<T: Transport>(&mut self, engine: &Engine<T>) -> Progress {
        match &self.gate {
            Gate::EndOfPrevious(epoch) if epoch.previous.strong_count() > 0 => {
                return Progress::Idle;
            }
            Gate::Check(check) if self.next == 0 => match check.outcome() {
                None => return Progress::Idle,
                Some(Ok(())) => {}
                Some(Err(error)) => {
                    self.outcome = Err(error);
                    return Progress::Done;
                }
            },
            _ => {}
        }
        let (plan, mut progress) = (self.plan.clone(), Progress::Idle);
        loop {
            match plan.schedule.steps.get(self.next) {
                None | Some(Step::Wait) if !self.finish_started(engine, &plan.schedule) => {
                    return progress;
                }
                None => return Progress::Done,
                Some(step) => {
                    let outcome = self.take(engine, &plan.schedule, step);
                    self.note(outcome.err());
                }
            }
            (self.next, progress) = (self.next.saturating_add(1), Progress::Moved);
        }
    }

    fn take<T: Transport>(
        &mut self,
        engine: &Engine<T>,
        schedule: &Schedule,
        step: &Step,
    ) -> Outcome {
        let request = match (step, schedule.op()) {
            (&Step::Send(ref buffer, to), _) => {
                engine.start_send(buffer, self.addressing.to(to), Mode::Standard)?
            }
            (&Step::Receive(ref buffer, from), _) => {
                engine.start_receive(buffer, self.addressing.from(from))?
            }
            (Step::Copy { from, to }, _) => return engine.copy(from, to),
            // After an error, a program's operator is not called: its operands may never have been written.
            (
                &Step::Combine {
                    left,
                    right,
                    ref result,
                },
                Some(op),
            ) if op.is_predefined() || self.outcome.is_ok() => {
                let result = result.typed_view();
                // SAFETY: the operands were views in the result's shape, whose memory lasts as its does.
                return op.apply(engine, unsafe {
                    [result.at(left), result.at(right), result]
                });
            }
            (Step::StopIfFailed, _) if !matches!(self.outcome, Ok(()) | Err(Error::Overflow)) => {
                self.next = usize::MAX;
                return Ok(());
            }
            _ => return Ok(()),
        };
        if !request.is_trivial() {
            self.started.push((self.next, request));
        }
        Ok(())
    }

    /// Finishes the requests that have ended, and returns whether that is all of them.
    fn finish_started<T: Transport>(&mut self, engine: &Engine<T>, schedule: &Schedule) -> bool {
        let mut index = 0;
        while let Some((_, request)) = self.started.get(index) {
            if !engine.is_done(request) {
                index += 1;
                continue;
            }
            let (step, request) = self.started.swap_remove(index);
            let message = engine.finish(request);
            if let &Step::Receive(ref buffer, from) = &schedule.steps[step]
                && let expected = buffer.typed_view().bytes()
                && !(message.is_cancelled || self.addressing.agrees(&message, expected))
            {
                let error = self.addressing.disagreement(from, &message, expected);
                self.note(error);
                if let Some(Error::Mismatch { .. }) = error {
                    self.abandon(engine);
                    index = 0;
                }
            }
        }
        self.started.is_empty()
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
