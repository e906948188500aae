//! Meeting at the first rank: two steps, in which it handles p messages of n bytes each way.
//!
//! Ranks that take turns on the cores then need a turn only once, instead of once in each of log₂ p
//! steps. A reduction's operand must be an array.

use super::recursive_doubling::fold;
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Steps, Team};
use crate::datatype::View;

#[inline(never)]
pub fn barrier(steps: &mut impl Steps, team: &Team) {
    if team.me != 0 {
        return report(steps, team, View::EMPTY, View::EMPTY);
    }
    team.others()
        .for_each(|from| steps.receive(View::EMPTY, team.at(from)));
    steps.wait();
    team.others()
        .for_each(|to| steps.send(View::EMPTY, team.at(to)));
}

#[inline(never)]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, whole: Reduction) -> Outcome {
    if team.me != 0 {
        report(steps, team, whole.operand, whole.result);
        return Ok(());
    }
    Operands::new(steps, team, whole)?.collect_and_fold(steps, team, whole);
    team.others()
        .for_each(|to| steps.send(whole.result, team.at(to)));
    Ok(())
}

fn report(steps: &mut impl Steps, team: &Team, operand: View, result: View) {
    steps.send_in_turn(operand, team.at(0));
    steps.wait();
    steps.receive(result, team.at(0));
}

/// Room for every rank's operand.
pub struct Operands<'a>(View<'a>);

impl<'a> Operands<'a> {
    #[inline(always)]
    pub fn new(steps: &mut impl Steps, team: &Team, whole: Reduction<'a>) -> Outcome<Self> {
        steps
            .scratch(whole.operand.shape_times(team.size as usize))
            .map(Self)
    }

    #[inline(always)]
    pub fn collect_and_fold(&self, steps: &mut impl Steps, team: &Team, whole: Reduction) {
        let bytes = whole.operand.bytes();
        let of = |member: u32| self.0.part(member as usize * bytes, bytes);
        steps.copy(whole.operand, of(team.me));
        team.others()
            .for_each(|from| steps.receive(of(from), team.at(from)));
        steps.wait();
        fold(steps, team.size, whole.op, of);
        steps.copy(of(0), whole.result);
    }
}
