//! Each block goes straight to its owner, all at once: one step, of up to p messages of n bytes each
//! way. On one machine every rank is one hop from every other, so a block is copied only once.

use alloc::vec::Vec;

use crate::coll::steps::Outcome;
use crate::coll::{Blocks, NeighborAlltoall, Op, Root, Steps, Team};
use crate::datatype::View;

#[inline(never)]
pub fn barrier(steps: &mut impl Steps, team: &Team) {
    team.others()
        .for_each(|to| steps.send_in_turn(View::EMPTY, team.at(to)));
    team.others()
        .for_each(|from| steps.receive(View::EMPTY, team.at(from)));
}

pub fn gather(
    steps: &mut impl Steps,
    team: &Team,
    block: Option<View>,
    rooms: &Blocks,
    root: Root,
) {
    match (root, block) {
        _ if team.is_root(root) => {
            if let Some(block) = block.filter(|_| !team.is_inter()) {
                steps.copy(block, rooms.of(team.me));
            }
            team.others()
                .for_each(|from| steps.receive(rooms.of(from), team.at(from)));
        }
        (Root::Member(root), Some(block)) => steps.send_in_turn(block, team.at(root)),
        _ => {}
    }
}

pub fn scatter(
    steps: &mut impl Steps,
    team: &Team,
    blocks: &Blocks,
    room: Option<View>,
    root: Root,
) {
    match (root, room) {
        _ if team.is_root(root) => {
            team.others()
                .for_each(|to| steps.send(blocks.of(to), team.at(to)));
            if let Some(room) = room.filter(|_| !team.is_inter()) {
                steps.copy(blocks.of(team.me), room);
            }
        }
        (Root::Member(root), Some(room)) => steps.receive(room, team.at(root)),
        _ => {}
    }
}

/// It is an allgather too, if all the blocks are the same.
#[cfg_attr(not(spu), inline(always))]
pub fn all_to_all(steps: &mut impl Steps, team: &Team, blocks: &Blocks, rooms: &Blocks) {
    steps.expect_mutual_traffic();
    team.others()
        .for_each(|to| steps.send(blocks.of(to), team.at(to)));
    if !team.is_inter() {
        steps.copy(blocks.of(team.me), rooms.of(team.me));
    }
    (team.others().rev()).for_each(|from| steps.receive(rooms.of(from), team.at(from)));
}

pub fn with_neighbours(steps: &mut impl Steps, team: &Team, all: &NeighborAlltoall) {
    for (index, destination) in (0..).zip(all.destinations) {
        destination.inspect(|&to| steps.send(all.blocks.of(index), team.at(to)));
    }
    // What a rank sends down an axis arrives from above. The order matters if both are one rank.
    for index in (0..all.sources.len() as u32).map(|index| index ^ u32::from(all.is_grid)) {
        all.sources[index as usize]
            .inspect(|&from| steps.receive(all.rooms.of(index), team.at(from)));
    }
}

/// Each rank receives its block from every other, and combines them itself.
pub fn reduce_scatter(
    steps: &mut impl Steps,
    team: &Team,
    blocks: &Blocks,
    result: View,
    op: Op,
) -> Outcome {
    let operands = rooms_like(steps, result, team.size)?;
    team.others()
        .for_each(|to| steps.send(blocks.typed(to), team.at(to)));
    receive_each(steps, team, &operands, 0..team.size, blocks.typed(team.me));
    let total = fold(steps, &operands, op);
    steps.copy(total, result);
    Ok(())
}

pub fn rooms_like<'a>(
    steps: &mut impl Steps,
    model: View<'a>,
    count: u32,
) -> Outcome<Vec<View<'a>>> {
    let mut rooms = Vec::with_capacity(count as usize);
    for _ in 0..count {
        rooms.push(steps.scratch(model)?);
    }
    Ok(rooms)
}

/// Takes an operand from each of these members into the rooms. This rank's, if it is one of them, is
/// `own`.
pub fn receive_each(
    steps: &mut impl Steps,
    team: &Team,
    rooms: &[View],
    members: impl Iterator<Item = u32>,
    own: View,
) {
    for (&room, member) in rooms.iter().zip(members) {
        match member == team.me && !team.is_inter() {
            true => steps.copy(own, room),
            false => steps.receive(room, team.at(member)),
        }
    }
}

/// Waits for the operands, combines them in order into the last, and returns that.
pub fn fold<'a>(steps: &mut impl Steps, operands: &[View<'a>], op: Op) -> View<'a> {
    steps.wait();
    let (&total, rest) = operands.split_last().unwrap_or((&View::EMPTY, &[]));
    rest.iter()
        .rev()
        .for_each(|&operand| steps.combine(op, operand, total, total));
    total
}
