//! Up and down a [`Tree`]: ⌈log₂ p⌉ steps of n bytes each way.

use super::segments;
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::coll::{Steps, Team};
use crate::datatype::View;
use crate::types::Tree;

/// The farthest child comes first, since it has the most to pass on.
#[cfg_attr(not(spu), inline(always))]
pub fn broadcast(steps: &mut impl Steps, team: &Team, tree: &Tree, view: View) {
    if tree.parent != team.me {
        steps.receive(view, team.at(tree.parent));
        steps.wait();
    }
    for &child in tree.children().iter().rev() {
        steps.send_in_turn(view, team.at(child));
    }
}

#[cold]
pub fn barrier(steps: &mut impl Steps, team: &Team, tree: &Tree) {
    for &child in tree.children() {
        steps.receive(View::EMPTY, team.at(child));
    }
    steps.wait();
    send_up(steps, team, tree, View::EMPTY);
    broadcast(steps, team, tree, View::EMPTY);
}

/// Leaves the total in the result of the tree's root. The others' results are not touched.
pub fn reduce(steps: &mut impl Steps, team: &Team, tree: &Tree, whole: Reduction) -> Outcome {
    let is_root = tree.parent == team.me;
    let segment = segments::first(steps, &whole);
    let [incoming, partial] = rooms(steps, tree, segment, is_root)?;
    let whole = Reduction {
        result: if is_root { whole.result } else { whole.operand },
        ..whole
    };
    segments::each_of(steps, whole, segment, |steps, part| {
        let bytes = part.operand.bytes();
        let result = if is_root {
            part.result
        } else {
            partial.part(0, bytes)
        };
        climb(
            steps,
            team,
            tree,
            Reduction { result, ..part },
            incoming.part(0, bytes),
        );
    });
    Ok(())
}

/// For an operator that need not commute: up the tree whose root is rank 0, and from there to `root`.
pub fn reduce_in_order(
    steps: &mut impl Steps,
    team: &Team,
    whole: Reduction,
    root: u32,
) -> Outcome {
    let result = (team.me == root).then_some(whole.result);
    let total = reduce_to_first(steps, team, whole, result)?;
    pass_on(steps, team, total, result, root);
    Ok(())
}

/// The first half of that, which returns the total on rank 0. It may use `room`.
pub fn reduce_to_first<'a>(
    steps: &mut impl Steps,
    team: &Team,
    whole: Reduction<'a>,
    room: Option<View<'a>>,
) -> Outcome<Option<View<'a>>> {
    let tree = Tree::binomial(team.size, team.me, 0);
    let [incoming, partial] = rooms(steps, &tree, whole.operand, room.is_some())?;
    let result = room.unwrap_or(partial);
    climb(steps, team, &tree, Reduction { result, ..whole }, incoming);
    steps.wait();
    Ok((team.me == 0).then_some(result))
}

/// The second half: moves the total from rank 0 into the root's result.
pub fn pass_on(
    steps: &mut impl Steps,
    team: &Team,
    total: Option<View>,
    result: Option<View>,
    root: u32,
) {
    match (total, result) {
        (Some(total), Some(result)) => steps.copy(total, result),
        (Some(total), None) => steps.send_in_turn(total, team.at(root)),
        (None, Some(result)) => steps.receive(result, team.at(0)),
        (None, None) => {}
    }
}

/// A reduction and then a broadcast, so that every rank gets the bits that one has computed.
#[cfg_attr(not(spu), inline(never))]
pub fn all_reduce(steps: &mut impl Steps, team: &Team, tree: &Tree, whole: Reduction) -> Outcome {
    segments::each(steps, whole, |steps, part, incoming| {
        climb(steps, team, tree, part, incoming);
        // The result may be what is being sent up.
        steps.wait();
        broadcast(steps, team, tree, part.result);
    })
}

/// Room for a child's operand, and for the partial result unless the rank has that. A leaf needs
/// neither, and gets the operand for both.
#[inline(always)]
fn rooms<'a>(
    steps: &mut impl Steps,
    tree: &Tree,
    operand: View<'a>,
    has_result: bool,
) -> Outcome<[View<'a>; 2]> {
    let mut room = |is_needed| match is_needed && !tree.children().is_empty() {
        true => steps.scratch(operand),
        false => Ok(operand),
    };
    Ok([room(true)?, room(!has_result)?])
}

/// Combines the children's partial results with the rank's operand in its result, and passes that up.
#[inline(never)]
fn climb(steps: &mut impl Steps, team: &Team, tree: &Tree, part: Reduction, incoming: View) {
    let mut partial = part.operand;
    for &child in tree.children() {
        steps.receive(incoming, team.at(child));
        steps.wait();
        steps.combine(part.op, partial, incoming, part.result);
        partial = part.result;
    }
    if tree.parent == team.me {
        steps.copy(partial, part.result);
    }
    send_up(steps, team, tree, partial);
}

#[inline(always)]
fn send_up(steps: &mut impl Steps, team: &Team, tree: &Tree, view: View) {
    if tree.parent != team.me {
        steps.send_in_turn(view, team.at(tree.parent));
    }
}
