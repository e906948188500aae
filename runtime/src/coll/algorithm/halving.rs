//! Allreduce by recursive halving and then doubling (Rabenseifner's algorithm): 2 log₂ p steps, in
//! which a rank sends 2n bytes and combines n in all.
//!
//! Partners exchange halves and combine one each, finish those with the ranks further away, and
//! exchange the results. The operand must be an array.

use super::recursive_doubling::{Survivors, among_survivors};
use crate::coll::operands::Reduction;
use crate::coll::steps::Exchange;
use crate::coll::{Steps, Team};
use crate::datatype::View;

#[inline(never)]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, whole: Reduction, incoming: View) {
    among_survivors(steps, team, whole, incoming, |steps, team, whole| {
        halve(steps, team, whole, incoming, 1)
    });
}

fn halve(
    steps: &mut impl Steps,
    team: &Survivors,
    whole: Reduction,
    incoming: View,
    distance: u32,
) {
    if distance == team.size {
        return steps.copy(whole.operand, whole.result);
    }
    let (bytes, size) = (
        whole.operand.bytes(),
        whole.element().map_or(1, |it| it.size()),
    );
    let (is_lower, middle) = (team.me & distance == 0, bytes / size / 2 * size);
    let (lower, upper) = (whole.part(0, middle), whole.part(middle, usize::MAX));
    let (mine, theirs) = if is_lower {
        (lower, upper)
    } else {
        (upper, lower)
    };
    let partner = team.at(team.me ^ distance);
    let exchange = |outgoing, incoming| Exchange {
        partner,
        outgoing,
        incoming,
        agreed_bytes: bytes,
    };

    let halves = exchange(theirs.operand, incoming.part(0, mine.operand.bytes()));
    steps.exchange_and_combine(halves, whole.op, mine.operand, is_lower, mine.result);
    halve(
        steps,
        team,
        Reduction {
            operand: mine.result,
            ..mine
        },
        incoming,
        2 * distance,
    );
    steps.exchange(exchange(mine.result, theirs.result));
}
