//! All to all with one partner at a time: p steps of n bytes each way. In step s, the partners are
//! those whose ranks add up to s.

use crate::coll::steps::{Exchange, Outcome};
use crate::coll::{Blocks, Steps, Team};
use crate::datatype::View;

fn partners(team: &Team) -> impl Iterator<Item = u32> {
    (0..team.size)
        .map(|step| team.after(step, team.size - team.me))
        .filter(|&it| it != team.me)
}

/// For blocks of one size. It is an allgather too, if they are all the same.
#[inline(never)]
pub fn all_to_all(steps: &mut impl Steps, team: &Team, blocks: &Blocks, rooms: &Blocks) {
    for partner in partners(team) {
        steps.exchange(Exchange::even(
            team.at(partner),
            blocks.of(partner),
            rooms.of(partner),
        ));
    }
    steps.copy(blocks.of(team.me), rooms.of(team.me));
}

/// It needs room for one block if all are alike.
#[inline(never)]
pub fn all_to_all_in_place(steps: &mut impl Steps, team: &Team, blocks: &Blocks) -> Outcome {
    let mut spare = View::EMPTY;
    for partner in partners(team) {
        let block = blocks.of(partner);
        if !spare.is_like(block) {
            spare = steps.scratch(block)?;
        }
        steps.copy(block, spare);
        Exchange::even(team.at(partner), spare, block).by_messages(steps);
    }
    Ok(())
}
