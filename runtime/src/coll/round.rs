//! One rank's part in one collective: what algorithms are methods of.

use super::steps::{Exchange, Outcome, Steps};
use super::{Op, Team};
use crate::datatype::View;

/// [`Steps`] with a team, whose members they name by their numbers.
pub struct Round<'a, S> {
    pub(super) steps: &'a mut S,
    pub(super) team: Team<'a>,
}

/// A collective operation with its arguments.
pub trait Collective {
    /// Takes this rank's steps. It fails only for want of scratch memory.
    fn take_steps<S: Steps>(self, round: &mut Round<S>) -> Outcome;
}

impl<S: Steps> Round<'_, S> {
    /// The round of some members, if this rank is one of them.
    pub(super) fn among<'b>(&'b mut self, members: &'b [u32]) -> Option<Round<'b, S>> {
        let (steps, team) = (&mut *self.steps, self.team.among(members)?);
        Some(Round { steps, team })
    }

    #[inline(always)]
    pub(super) fn send(&mut self, view: View, to: u32) {
        self.steps.send(view, self.team.at(to));
    }

    #[inline(always)]
    pub(super) fn send_in_turn(&mut self, view: View, to: u32) {
        self.steps.send_in_turn(view, self.team.at(to));
    }

    #[inline(always)]
    pub(super) fn receive(&mut self, view: View, from: u32) {
        self.steps.receive(view, self.team.at(from));
    }

    /// Receives, and waits for that and for all before it.
    #[inline(always)]
    pub(super) fn receive_now(&mut self, view: View, from: u32) {
        self.receive(view, from);
        self.steps.wait();
    }

    /// Receives an operand into scratch memory, and combines `left` with it.
    #[inline(always)]
    pub(super) fn absorb(&mut self, op: Op, [left, scratch, result]: [View; 3], from: u32) {
        self.receive_now(scratch, from);
        self.steps.combine(op, left, scratch, result);
    }

    /// An exchange of two views of one size.
    #[inline(always)]
    pub(super) fn with<'v>(&self, partner: u32, views: [View<'v>; 2]) -> Exchange<'v> {
        Exchange::even(self.team.at(partner), views)
    }
}
