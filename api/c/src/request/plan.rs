//! Running a collective's schedule: at once, in the background, or at each `MPI_Start`.
//!
//! A run that meets an error goes on to its end, so that the other ranks are not left waiting. It
//! calls no more operators, since their operands may never have been written.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};

use moc_calls::Signature;
use moc_runtime::schedule::{Planner, Schedule, Step};
use moc_runtime::{Context, EAGER_BYTES, Mode};

use super::persistent::Persistent;
use super::{Operation, Request, background, transfer, wait_until};
use crate::argument::Out;
use crate::engine;
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::datatype::Type;
use crate::object::operator::Operator;
use crate::status::{Status, StatusOut};

/// A collective that is ready to run.
pub struct Plan {
    schedule: Schedule,
    operator: Option<Operator>,
    /// That of its communicator, whose handler gets its errors.
    context: Context,
    /// What its messages say that it is, if it blocks.
    signature: Option<Signature>,
    /// Keeps the handle that a program's operator is given, if the plan outlives its call.
    datatype: Option<Box<dyn Any>>,
}

impl Plan {
    pub fn new(planner: Planner, context: Context, operator: Option<Operator>) -> Self {
        Self {
            schedule: planner.finish(),
            operator,
            context,
            signature: None,
            datatype: None,
        }
    }

    pub fn run(self) -> Outcome {
        if cfg!(not(spu)) && self.schedule.steps.iter().all(is_small) {
            return self.run_in_order();
        }
        let mut cursor = Cursor::default();
        wait_until(|| cursor.advance(&self));
        cursor.error.map_or(Ok(()), Err)
    }

    /// Needs no requests, and so takes the fast paths of blocking sends and receives.
    fn run_in_order(&self) -> Outcome {
        let mut outcome = Ok(());
        for (index, step) in self.schedule.steps.iter().enumerate() {
            outcome = outcome.and(match step {
                Step::Send(buffer, to) => transfer::send(buffer, *to, Mode::Standard, true),
                Step::Receive(buffer, from) => self.conclude(index, |status| {
                    transfer::receive(buffer, *from, status, true)
                }),
                Step::Combine { .. } if outcome.is_err() => Ok(()),
                local => self.work(local),
            });
        }
        outcome
    }

    /// Takes a step that involves no other rank.
    fn work(&self, step: &Step) -> Outcome {
        match (step, self.operator) {
            (Step::Copy { from, to }, _) => Ok(transfer::copy(from, to)?),
            (Step::Combine { left, right }, Some(operator)) => operator.combine(left, right),
            _ => Ok(()),
        }
    }

    /// Runs it as a blocking collective of the program's, which all ranks must describe alike.
    pub fn run_as(mut self, signature: Signature) -> Outcome {
        for step in &mut self.schedule.steps {
            match step {
                Step::Send(_, to) => *to = to.signed(signature.0),
                Step::Receive(_, from) => *from = from.signed(),
                _ => {}
            }
        }
        self.signature = Some(signature);
        // SAFETY: the library is running.
        unsafe { engine::sign_collective(signature) };
        self.run()
    }

    /// Ends a step's transfer, and checks that its peer is in the same collective.
    fn conclude(&self, step: usize, end: impl FnOnce(StatusOut) -> Outcome) -> Outcome {
        let (Some(Signature(ours)), Step::Receive(buffer, from)) =
            (self.signature, &self.schedule.steps[step])
        else {
            return end(StatusOut::IGNORE);
        };
        let (status, capacity) = (Status::default(), buffer.bytes());
        let outcome = end(StatusOut(Some(&status)));
        let truncated = outcome.err().and_then(Error::truncated_bytes);
        let message = moc_runtime::Status {
            source: 0,
            tag: status.tag.get(),
            bytes: status.bytes() as usize,
            error: truncated.map(|bytes| moc_runtime::Error::Truncated { bytes, capacity }),
        };
        match message.disagreement(from.sender().unwrap_or_default(), ours, capacity) {
            Some(error) if outcome.is_ok() || truncated.is_some() => Err(error.into()),
            _ => outcome,
        }
    }

    fn lasting(mut self) -> Rc<Self> {
        if let Some(Operator::User { datatype, .. }) = self.operator {
            self.datatype = Some(Box::new(Type::hold(datatype)));
        }
        Rc::new(self)
    }

    pub fn start(self, request: Out<Handle>) -> Outcome {
        self.lasting().launch().publish(request);
        Ok(())
    }

    pub fn keep(self, request: Out<Handle>) -> Outcome {
        let plan = self.lasting();
        Request::of(Persistent::new(plan.context, move || {
            Ok(plan.clone().launch())
        }))
        .publish(request);
        Ok(())
    }

    fn launch(self: Rc<Self>) -> Request {
        let run = Rc::new(Run {
            plan: self,
            cursor: RefCell::default(),
            is_done: Cell::new(false),
        });
        background::drive(run.clone());
        Request::Other(run)
    }
}

/// Whether a step's message, if it has one, is sent without waiting for its receive.
fn is_small(step: &Step) -> bool {
    let (Step::Send(buffer, _) | Step::Receive(buffer, _)) = step else {
        return true;
    };
    buffer
        .as_array()
        .is_some_and(|data| data.bytes <= EAGER_BYTES)
}

/// How far a run has come.
#[derive(Default)]
struct Cursor {
    next: usize,
    /// The requests under way, each with its step.
    started: Vec<(usize, Request)>,
    error: Option<Error>,
}

impl Cursor {
    /// Takes the steps that need no waiting, and says whether the run has ended.
    fn advance(&mut self, plan: &Plan) -> bool {
        loop {
            let step = plan.schedule.steps.get(self.next);
            let outcome = match step {
                None | Some(Step::Wait) => {
                    match self.started.pop_if(|(_, request)| request.is_done()) {
                        Some((step, request)) => {
                            let outcome = plan.conclude(step, |status| request.finish(status));
                            self.error = self.error.or(outcome.err());
                            continue;
                        }
                        None if self.started.is_empty() && step.is_some() => Ok(()),
                        None => return self.started.is_empty(),
                    }
                }
                Some(Step::Send(buffer, to)) => transfer::start_send(buffer, *to, Mode::Standard)
                    .map(|it| self.started.push((self.next, it))),
                Some(Step::Receive(buffer, from)) => transfer::start_receive(buffer, *from)
                    .map(|it| self.started.push((self.next, it))),
                Some(Step::Combine { .. }) if self.error.is_some() => Ok(()),
                Some(local) => plan.work(local),
            };
            self.error = self.error.or(outcome.err());
            self.next += 1;
        }
    }
}

/// A run in the background.
struct Run {
    plan: Rc<Plan>,
    cursor: RefCell<Cursor>,
    is_done: Cell<bool>,
}

impl Operation for Run {
    fn is_done(&self) -> bool {
        // The cursor is taken if a program's operator has called the library.
        if let Ok(mut cursor) = self.cursor.try_borrow_mut() {
            let before = cursor.next;
            self.is_done.set(cursor.advance(&self.plan));
            if cursor.next != before {
                background::note_movement();
            }
        }
        self.is_done.get()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        status.empty();
        self.cursor
            .borrow()
            .error
            .map_or(Ok(()), |error| Err(error.within(self.plan.context)))
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        Ok(())
    }

    fn is_owed(&self) -> bool {
        true
    }
}
