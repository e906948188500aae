//! One rank's part in one collective: what algorithms are methods of.

use super::Team;
use super::operands::Reduction;
use super::steps::{Outcome, Steps};
use crate::datatype::View;

/// [`Steps`] with a team, whose members they name by their numbers.
#[cfg_attr(spu, repr(align(16)))]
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
        self.steps.receive_in_turn(view, self.team.at(from));
        self.steps.wait();
    }

    /// Combines another rank's operand with this one's, which may be the left one, and does not wait
    /// for any send. The room is from [`room_to_absorb`](Self::room_to_absorb).
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    pub(super) fn absorb(&mut self, own: Reduction, is_left: bool, room: Option<View>, from: u32) {
        let Some(room) = room.map(|it| it.part(0, own.operand.bytes())) else {
            if self.steps.engine().can_stream() {
                self.steps
                    .receive_and_combine(own, is_left, self.team.at(from));
            }
            return;
        };
        self.steps.receive_in_turn(room, self.team.at(from));
        own.combine_with(self.steps, is_left, room);
    }

    #[inline(always)]
    pub(super) fn exchange(&mut self, outgoing: View, incoming: View, partner: u32) {
        self.steps
            .exchange(outgoing, incoming, self.team.at(partner));
    }

    #[inline(always)]
    pub(super) fn announce(&mut self, bytes: usize, to: u32) {
        self.steps.announce(bytes, self.team.at(to));
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, bytes: usize, from: u32) {
        self.steps.expect(bytes, self.team.at(from));
    }
}
