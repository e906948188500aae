//! Between two groups: one step, in which each rank that needs data gets it from every rank of the
//! other group that has some.

use super::linear::{fold, receive_each, rooms_like};
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Blocks, Op, Root, Steps, Team};
use crate::datatype::View;

#[cold]
pub fn broadcast(steps: &mut impl Steps, team: &Team, view: View, root: Root) {
    match root {
        Root::Member(root) => steps.receive(view, team.at(root)),
        Root::Me => (0..team.size).for_each(|to| steps.send_in_turn(view, team.at(to))),
        Root::Neighbour => {}
    }
}

#[cold]
pub fn reduce(steps: &mut impl Steps, team: &Team, whole: Reduction, root: Root) -> Outcome {
    match root {
        Root::Member(root) => steps.send_in_turn(whole.operand, team.at(root)),
        Root::Me => receive_and_fold(steps, team, whole)?,
        Root::Neighbour => {}
    }
    Ok(())
}

#[cold]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, whole: Reduction) -> Outcome {
    let rooms = rooms_like(steps, whole.result, team.size)?;
    (0..team.size).for_each(|to| steps.send(whole.operand, team.at(to)));
    receive_each(steps, team, &rooms, 0..team.size, View::EMPTY);
    let total = fold(steps, &rooms, whole.op);
    steps.copy(total, whole.result);
    Ok(())
}

/// Neither group knows how the other divides the vector, so each rank reduces all of it and keeps
/// its part.
#[cold]
pub fn reduce_scatter(
    steps: &mut impl Steps,
    team: &Team,
    blocks: &Blocks,
    result: View,
    op: Op,
) -> Outcome {
    let items = |members| (0..members).map(|it| blocks.typed(it).count()).sum();
    // SAFETY: the blocks follow each other.
    let operand = unsafe { blocks.typed(0).items(0, items(team.local_size)) };
    let total = steps.scratch(operand)?;
    all_reduce(
        steps,
        team,
        Reduction {
            operand,
            result: total,
            op,
        },
    )?;
    // SAFETY: this rank's items lie within the total.
    steps.copy(
        unsafe { total.items(items(team.me), result.count()) },
        result,
    );
    Ok(())
}

/// Receives and combines every rank's operand, one at a time.
#[inline(always)]
fn receive_and_fold(
    steps: &mut impl Steps,
    team: &Team,
    Reduction { result, op, .. }: Reduction,
) -> Outcome {
    let incoming = steps.scratch(result)?;
    steps.receive(result, team.at(team.size - 1));
    for from in (0..team.size - 1).rev() {
        steps.receive(incoming, team.at(from));
        steps.wait();
        steps.combine(op, incoming, result, result);
    }
    Ok(())
}
