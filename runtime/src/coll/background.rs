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
use core::any::Any;
use core::cell::{Cell, RefCell};

use super::catalogue::SignatureCheck;
use super::cursor::{Cursor, IfAbsent};
use super::schedule::Schedule;
use super::steps::Outcome;
use super::team::Addressing;
use super::{Collective, Team};
use crate::p2p::{Engine, Progress, Task, Transport};
use crate::types::MatchBits;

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

    /// Takes it as far as a moment's spinning can, for a caller that is about to wait for it.
    #[inline]
    pub fn hasten<T: Transport>(&self, engine: &Engine<T>) {
        if self.outcome().is_none() {
            engine.hasten(&self.0);
        }
    }
}

struct Run {
    /// That of a non-blocking one is gone once it has ended, so that it keeps nothing alive.
    plan: RefCell<Option<Plan>>,
    outcome: Cell<Option<Outcome>>,
}

struct Plan {
    schedule: Schedule,
    gate: Gate,
    cursor: Cursor,
    /// Its communicator, which keeps its context from being used again.
    _keep: Rc<dyn Any>,
}

impl Run {
    #[inline(always)]
    fn new(schedule: Schedule, addressing: Addressing, gate: Gate, keep: Rc<dyn Any>) -> Rc<Self> {
        let plan = Plan {
            schedule,
            gate,
            cursor: Cursor::new(addressing),
            _keep: keep,
        };
        Rc::new(Self {
            plan: RefCell::new(Some(plan)),
            outcome: Cell::new(None),
        })
    }

    #[inline(never)]
    fn turn<T: Transport>(&self, engine: &Engine<T>, if_absent: IfAbsent) -> Progress {
        let mut place = self.plan.borrow_mut();
        let Some(Plan {
            schedule,
            gate,
            cursor,
            ..
        }) = place.as_mut()
        else {
            return Progress::Done;
        };
        let verdict = match gate {
            Gate::EndOfPrevious(epoch) => (epoch.previous.strong_count() == 0).then_some(Ok(())),
            Gate::Check(check) => check.outcome(),
        };
        let progress = match verdict {
            None => Progress::Idle,
            Some(Ok(())) => cursor.advance(engine, schedule, if_absent),
            Some(Err(_)) => Progress::Done,
        };
        if progress == Progress::Done {
            self.outcome.set(verdict.map(|it| it.and(cursor.outcome)));
            match gate {
                Gate::EndOfPrevious(_) => *place = None,
                Gate::Check(_) => cursor.rewind(),
            }
        }
        progress
    }
}

impl<T: Transport> Task<T> for Run {
    fn advance(&self, engine: &Engine<T>) -> Progress {
        self.turn(engine, IfAbsent::Post)
    }

    fn begin(&self, engine: &Engine<T>) -> Progress {
        self.turn(engine, IfAbsent::Return)
    }

    fn hasten(&self, engine: &Engine<T>) -> Progress {
        self.turn(engine, IfAbsent::Spin)
    }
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
    let addressing = Addressing::signed(engine, team, signature, number);
    let run = Run::new(schedule?, addressing, Gate::EndOfPrevious(epoch), keep);
    engine.spawn(run.clone());
    Ok(Running(run))
}

/// A collective that is planned once, and started many times.
pub struct Persistent(Running);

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
        let (schedule, addressing) = (
            Schedule::of(engine, &team, collective)?,
            Addressing::tagged(engine, &team, tag),
        );
        Ok(Self(Running(Run::new(
            schedule,
            addressing,
            Gate::Check(check),
            keep,
        ))))
    }

    /// Its last run must have ended.
    pub fn start<T: Transport>(&self, engine: &Engine<T>) -> &Running {
        let Running(run) = &self.0;
        run.outcome.set(None);
        engine.spawn(run.clone());
        &self.0
    }

    /// The run that was started last.
    pub fn last_run(&self) -> &Running {
        &self.0
    }
}
