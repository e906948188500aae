//! A collective's steps as a list, worked out before anything is sent.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::steps::{Arena, Outcome};
use super::{Collective, Op, Round, Steps, Team, UserOperator};
use crate::datatype::{Buffer, Operator, View};
use crate::p2p::{Engine, Transport};
use crate::types::{Error, Member};

/// One of [`Steps`]. Its buffers keep their datatypes alive.
pub(super) enum Step {
    Send(Buffer, Member),
    Receive(Buffer, Member),
    Wait,
    Copy {
        from: Buffer,
        to: Buffer,
    },
    /// The addresses of the operands, whose shape is the result's.
    Combine {
        left: *mut u8,
        right: *mut u8,
        result: Buffer,
    },
    StopIfFailed,
}

enum OwnedOp {
    Predefined(Operator),
    User(Rc<dyn UserOperator>),
}

/// One rank's part in a collective.
#[derive(Default)]
pub(super) struct Schedule {
    pub steps: Vec<Step>,
    op: Option<OwnedOp>,
    scratch: Arena,
}

impl Schedule {
    #[inline(always)]
    pub fn of<T: Transport>(
        engine: &Engine<T>,
        team: &Team,
        collective: impl Collective,
    ) -> Outcome<Self> {
        let mut recorder = Recorder {
            engine,
            schedule: Self::default(),
            is_whole: true,
        };
        collective.take_steps(&mut Round {
            steps: &mut recorder,
            team: *team,
        })?;
        recorder
            .is_whole
            .then_some(recorder.schedule)
            .ok_or(Error::OutOfMemory)
    }

    /// The operator of its combining steps.
    pub fn op(&self) -> Option<Op<'_>> {
        Some(match self.op.as_ref()? {
            &OwnedOp::Predefined(operator) => Op::Predefined(operator),
            OwnedOp::User(operator) => Op::User(operator),
        })
    }
}

struct Recorder<'a, T: 'static> {
    engine: &'a Engine<T>,
    schedule: Schedule,
    /// False if there was no memory for a step.
    is_whole: bool,
}

impl<T> Recorder<'_, T> {
    #[inline(never)]
    fn push(&mut self, step: Step) {
        /// Most schedules have no more.
        const FIRST_STEPS: usize = 12;
        let steps = &mut self.schedule.steps;
        match steps.try_reserve(if steps.is_empty() { FIRST_STEPS } else { 1 }) {
            Ok(()) => steps.push(step),
            Err(_) => self.is_whole = false,
        }
    }
}

impl<T: Transport> Steps for Recorder<'_, T> {
    type Transport = T;
    const BLOCKS: bool = false;

    fn engine(&self) -> &Engine<T> {
        self.engine
    }

    #[inline(never)]
    fn send(&mut self, view: View, to: Member) {
        self.push(Step::Send(view.to_buffer(), to));
    }

    #[inline(never)]
    fn receive(&mut self, view: View, from: Member) {
        self.push(Step::Receive(view.to_buffer(), from));
    }

    #[inline(never)]
    fn wait(&mut self) {
        self.push(Step::Wait);
    }

    #[inline(never)]
    fn copy(&mut self, from: View, to: View) {
        if !from.is(to) {
            self.push(Step::Copy {
                from: from.to_buffer(),
                to: to.to_buffer(),
            });
        }
    }

    #[inline(never)]
    fn combine(&mut self, op: Op, left: View, right: View, result: View) {
        self.schedule.op.get_or_insert_with(|| match op {
            Op::Predefined(operator) => OwnedOp::Predefined(operator),
            Op::User(operator) => OwnedOp::User(operator.clone()),
        });
        let (left, right, result) = (left.address(), right.address(), result.to_buffer());
        self.push(Step::Combine {
            left,
            right,
            result,
        });
    }

    fn scratch<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>> {
        self.schedule.scratch.allocate(like)
    }

    fn should_stop(&mut self) -> bool {
        self.push(Step::StopIfFailed);
        false
    }
}
