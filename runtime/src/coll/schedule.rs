//! A collective's steps as a list, worked out before anything is sent.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::operands::Reduction;
use super::steps::{Arena, Outcome};
use super::{Collective, Op, Round, Steps, Team, UserOperator};
use crate::datatype::{Buffer, Operator, View};
use crate::p2p::{Engine, Transport};
use crate::types::{Error, Member};

/// A view whose datatype its schedule keeps alive.
type Held = View<'static>;

/// One of [`Steps`].
#[derive(Clone, Copy)]
pub(super) enum Step {
    Send(Held, Member),
    Receive(Held, Member),
    /// The result, and the address of this rank's operand.
    ReceiveAndCombine {
        result: Held,
        own: *mut u8,
        is_left: bool,
        from: Member,
    },
    Announce(usize, Member),
    Expect(usize, Member),
    Wait,
    /// Waits only for the receive of the step before.
    WaitForLast,
    Copy {
        from: Held,
        to: Held,
    },
    /// The addresses of the operands, whose shape is the result's.
    Combine {
        left: *mut u8,
        right: *mut u8,
        result: Held,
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
    pub is_mutual: bool,
    op: Option<OwnedOp>,
    #[expect(clippy::vec_box, reason = "views point into the boxes")]
    derived: Vec<Box<Buffer>>,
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
    #[inline(always)]
    fn hold(&mut self, view: View) -> Held {
        // SAFETY: whoever made the view has vouched for its memory until the collective has ended.
        view.as_array()
            .map_or_else(|| self.hold_derived(view), |it| unsafe { View::of(it) })
    }

    #[cold]
    #[inline(never)]
    fn hold_derived(&mut self, view: View) -> Held {
        let buffer = self.schedule.derived.push_mut(Box::new(view.to_buffer()));
        // SAFETY: the box stays where it is for as long as the steps.
        unsafe { &*core::ptr::from_ref::<Buffer>(buffer) }.typed_view()
    }

    fn keep(&mut self, op: Op) {
        self.schedule.op.get_or_insert_with(|| match op {
            Op::Predefined(operator) => OwnedOp::Predefined(operator),
            Op::User(operator) => OwnedOp::User(operator.clone()),
        });
    }

    #[inline(always)]
    fn push(&mut self, step: Step) {
        let steps = &self.schedule.steps;
        if steps.len() < steps.capacity() || self.grow() {
            self.schedule.steps.push(step);
        }
    }

    #[inline(never)]
    fn grow(&mut self) -> bool {
        /// Most schedules have no more.
        const FIRST_STEPS: usize = 12;
        let steps = &mut self.schedule.steps;
        self.is_whole &= steps
            .try_reserve(if steps.is_empty() { FIRST_STEPS } else { 1 })
            .is_ok();
        self.is_whole
    }
}

impl<T: Transport> Steps for Recorder<'_, T> {
    type Transport = T;

    fn engine(&self) -> &Engine<T> {
        self.engine
    }

    #[inline(never)]
    fn send(&mut self, view: View, to: Member) {
        let view = self.hold(view);
        self.push(Step::Send(view, to));
    }

    #[inline(never)]
    fn receive(&mut self, view: View, from: Member) {
        let view = self.hold(view);
        self.push(Step::Receive(view, from));
    }

    #[inline(never)]
    fn receive_in_turn(&mut self, view: View, from: Member) {
        self.receive(view, from);
        self.push(Step::WaitForLast);
    }

    #[inline(never)]
    fn receive_and_combine(&mut self, own: Reduction, is_left: bool, from: Member) {
        self.keep(own.op);
        let (result, own) = (self.hold(own.result), own.operand.address());
        self.push(Step::ReceiveAndCombine {
            result,
            own,
            is_left,
            from,
        });
        self.push(Step::WaitForLast);
    }

    fn announce(&mut self, bytes: usize, to: Member) {
        self.push(Step::Announce(bytes, to));
    }

    fn expect(&mut self, bytes: usize, from: Member) {
        self.push(Step::Expect(bytes, from));
        self.push(Step::WaitForLast);
    }

    #[inline(never)]
    fn wait(&mut self) {
        if let Some(last @ (Step::Wait | Step::WaitForLast)) = self.schedule.steps.last_mut() {
            return *last = Step::Wait;
        }
        self.push(Step::Wait);
    }

    #[inline(never)]
    fn copy(&mut self, from: View, to: View) {
        if !from.is(to) {
            let (from, to) = (self.hold(from), self.hold(to));
            self.push(Step::Copy { from, to });
        }
    }

    #[inline(never)]
    fn combine(&mut self, op: Op, left: View, right: View, result: View) {
        self.keep(op);
        let (left, right, result) = (left.address(), right.address(), self.hold(result));
        self.push(Step::Combine {
            left,
            right,
            result,
        });
    }

    fn scratch<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>> {
        self.schedule.scratch.allocate(like)
    }

    fn expect_mutual_traffic(&mut self) {
        self.schedule.is_mutual = true;
    }

    fn should_stop(&mut self) -> bool {
        self.push(Step::StopIfFailed);
        false
    }
}
