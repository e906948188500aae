//! Bruck's allgather and alltoall of short blocks: ⌈log₂ p⌉ steps, in which a rank forwards others'
//! blocks with its own. It sends p n bytes in an allgather and up to p n ⌈log₂ p⌉ / 2 in an alltoall,
//! but talks to only 2 ⌈log₂ p⌉ ranks. Blocks travel as bytes, so all ranks must be of one kind.

use crate::coll::steps::Outcome;
use crate::coll::{Blocks, Steps, Team};
use crate::datatype::View;

/// Room for blocks of one size.
#[derive(Clone, Copy)]
struct Packed<'a> {
    all: View<'a>,
    each: usize,
}

impl<'a> Packed<'a> {
    fn new(steps: &mut impl Steps, each: usize, count: u32) -> Outcome<Self> {
        let all = steps.scratch(View::shape_of_bytes(each * count as usize))?;
        Ok(Self { all, each })
    }

    fn blocks(self, first: u32, count: u32) -> View<'a> {
        self.all
            .part(first as usize * self.each, count as usize * self.each)
    }
}

fn distances(team: &Team) -> impl Iterator<Item = u32> {
    (0..team.size.next_power_of_two().ilog2()).map(|step| 1 << step)
}

/// Block i of the packed ones is that of the rank i places after this one.
#[inline(never)]
pub fn all_gather(steps: &mut impl Steps, team: &Team, block: View, rooms: &Blocks) -> Outcome {
    let (me, size) = (team.me, team.size);
    let packed = Packed::new(steps, block.bytes(), size)?;
    steps.copy(block, packed.blocks(0, 1));
    for distance in distances(team) {
        let count = distance.min(size - distance);
        steps.send(
            packed.blocks(0, count),
            team.at(team.after(me, size - distance)),
        );
        steps.receive(
            packed.blocks(distance, count),
            team.at(team.after(me, distance)),
        );
        steps.wait();
    }
    (0..size)
        .for_each(|index| steps.copy(packed.blocks(index, 1), rooms.of(team.after(me, index))));
    Ok(())
}

/// Block i of the packed ones has i places to go, and goes as far as each bit of i says in its step.
/// The blocks may be the rooms.
#[inline(never)]
pub fn all_to_all(steps: &mut impl Steps, team: &Team, blocks: &Blocks, rooms: &Blocks) -> Outcome {
    let (me, size, each) = (team.me, team.size, rooms.of(0).bytes());
    let packed = Packed::new(steps, each, size)?;
    let (outgoing, incoming) = (
        Packed::new(steps, each, size / 2)?,
        Packed::new(steps, each, size / 2)?,
    );
    (0..size)
        .for_each(|index| steps.copy(blocks.of(team.after(me, index)), packed.blocks(index, 1)));
    for distance in distances(team) {
        // The runs of blocks that have this bit, each with its place in the message.
        let runs = (distance..size)
            .step_by(2 * distance as usize)
            .zip((0..).step_by(distance as usize));
        let runs = runs.map(|(first, place)| (first, place, distance.min(size - first)));
        let count = runs.clone().map(|run| run.2).sum();
        for (first, place, length) in runs.clone() {
            steps.copy(packed.blocks(first, length), outgoing.blocks(place, length));
        }
        steps.send(outgoing.blocks(0, count), team.at(team.after(me, distance)));
        steps.receive(
            incoming.blocks(0, count),
            team.at(team.after(me, size - distance)),
        );
        steps.wait();
        for (first, place, length) in runs {
            steps.copy(incoming.blocks(place, length), packed.blocks(first, length));
        }
    }
    (0..size).for_each(|index| {
        steps.copy(
            packed.blocks(index, 1),
            rooms.of(team.after(me, size - index)),
        )
    });
    Ok(())
}
