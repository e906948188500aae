//! Allreduce by recursive doubling: log₂ p steps, in each of which partners exchange n bytes and both
//! combine them.
//!
//! It needs a power of two of ranks. If there are r more, the first 2r pair up beforehand, and each
//! pair takes part as one. Operands so stay in the order of the ranks, and need not commute.

use crate::coll::operands::Reduction;
use crate::coll::steps::Exchange;
use crate::coll::{Steps, Team};
use crate::datatype::View;
use crate::types::Member;

/// The power of two of ranks that are left once the surplus has paired up.
pub struct Survivors<'a> {
    team: &'a Team<'a>,
    /// This rank's number among them.
    pub me: u32,
    pub size: u32,
}

impl Survivors<'_> {
    #[inline(always)]
    pub fn at(&self, number: u32) -> Member {
        self.team.at(survivor(self.team.size, number))
    }
}

/// The number in a team of this size of one of its survivors.
#[inline(always)]
pub fn survivor(size: u32, number: u32) -> u32 {
    number + number.min(size - (1 << size.ilog2()))
}

/// Has the survivors `reduce`, and gives the result to those that have paired up with them.
#[inline(always)]
pub fn among_survivors<S: Steps>(
    steps: &mut S,
    team: &Team,
    mut whole: Reduction,
    incoming: View,
    reduce: impl FnOnce(&mut S, &Survivors, Reduction),
) {
    let size = 1 << team.size.ilog2();
    let (me, surplus) = (team.me, team.size - size);
    let twin = (me < 2 * surplus).then(|| team.at(me ^ 1));
    steps.expect_mutual_traffic();
    if let Some(twin) = twin {
        core::hint::cold_path();
        if me % 2 == 1 {
            steps.send_in_turn(whole.operand, twin);
            // The operand may be the result.
            steps.wait();
            return steps.receive(whole.result, twin);
        }
        steps.receive(incoming, twin);
        steps.wait();
        steps.combine(whole.op, whole.operand, incoming, whole.result);
        whole.operand = whole.result;
    }
    let me = if twin.is_some() { me / 2 } else { me - surplus };
    reduce(steps, &Survivors { team, me, size }, whole);
    if let Some(twin) = twin {
        steps.send_in_turn(whole.result, twin);
    }
}

#[cfg_attr(not(spu), inline(always))]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, whole: Reduction, incoming: View) {
    among_survivors(
        steps,
        team,
        whole,
        incoming,
        #[inline(always)]
        |steps, team, whole| {
            let (mut partial, mut distance) = (whole.operand, 1);
            while distance < team.size {
                let exchange = Exchange::even(team.at(team.me ^ distance), partial, incoming);
                steps.exchange_and_combine(
                    exchange,
                    whole.op,
                    partial,
                    team.me & distance == 0,
                    whole.result,
                );
                (partial, distance) = (whole.result, 2 * distance);
            }
            if team.size == 1 {
                steps.copy(partial, whole.result);
            }
        },
    );
}

/// Combines all the ranks' operands on one rank, in the very order of the steps above. The total ends
/// up in the first, and the others are spoilt.
#[inline(always)]
pub fn fold<'a>(
    steps: &mut impl Steps,
    ranks: u32,
    op: crate::coll::Op,
    operand: impl Fn(u32) -> View<'a>,
) {
    let size = 1 << ranks.ilog2();
    let mut combine = |left, right| steps.combine(op, operand(left), operand(right), operand(left));
    (0..ranks - size).for_each(|pair| combine(2 * pair, 2 * pair + 1));
    for distance in (0..size.ilog2()).map(|step| 1 << step) {
        for left in (0..size).step_by(2 * distance as usize) {
            combine(survivor(ranks, left), survivor(ranks, left + distance));
        }
    }
}
