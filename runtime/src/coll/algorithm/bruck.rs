//! Bruck's allgather and alltoall of short blocks: ⌈log₂ p⌉ steps, in which a rank forwards others'
//! blocks with its own. It sends p n bytes in an allgather and up to p n ⌈log₂ p⌉ / 2 in an alltoall,
//! but talks to only 2 ⌈log₂ p⌉ ranks. Blocks travel as bytes, so all ranks must be of one kind.

use super::*;

/// Up to `count` of the blocks that make up an array.
#[cfg_attr(spu, inline(never))]
fn blocks_of(array: View<'_>, bytes: usize, first: u32, count: u32) -> View<'_> {
    array.part(first as usize * bytes, count as usize * bytes)
}

impl<S: Steps> Round<'_, S> {
    /// Room for `count` blocks. It gives so many of them from a first one on.
    fn packed(
        &mut self,
        bytes: usize,
        count: u32,
    ) -> Outcome<impl Fn(u32, u32) -> View<'static> + use<S>> {
        let all = (self.steps).scratch(View::shape_of_bytes(bytes * count as usize))?;
        Ok(move |first, count| blocks_of(all, bytes, first, count))
    }

    /// Each step doubles the run of blocks that a rank has. With a power of two of ranks, partners
    /// exchange theirs; else a run may go round the end, and then is two messages.
    #[inline(never)]
    pub(crate) fn bruck_allgather(&mut self, block: View, rooms: &Blocks) -> Outcome {
        let (team, size, bytes) = (self.team, self.team.size, block.bytes());
        let array = rooms.as_array(size);
        let all = array.map_or_else(
            || {
                self.steps
                    .scratch(View::shape_of_bytes(bytes * size as usize))
            },
            Ok,
        )?;
        let run = |first, count| blocks_of(all, bytes, first, count);
        self.steps.copy(block, run(team.me, 1));
        for distance in team.distances() {
            if size.is_power_of_two() {
                let (own, partner) = (team.me & !(distance - 1), team.me ^ distance);
                self.exchange(run(own, distance), run(own ^ distance, distance), partner);
                continue;
            }
            let (to, from, count) = (
                team.behind(distance),
                team.ahead(distance),
                distance.min(size - distance),
            );
            let wrapped = |first: u32| {
                (first + count)
                    .checked_sub(size + 1)
                    .map(|it| run(0, it + 1))
            };
            self.send(run(team.me, count), to);
            wrapped(team.me).inspect(|&it| self.send(it, to));
            self.receive(run(from, count), from);
            wrapped(from).inspect(|&it| self.receive(it, from));
            self.steps.wait();
        }
        if array.is_none() {
            (0..size).for_each(|it| self.steps.copy(run(it, 1), rooms.of(it)));
        }
        Ok(())
    }

    /// Block i of the packed ones has i places to go, and goes as far as each bit of i says in its
    /// step. The blocks may be the rooms.
    #[inline(never)]
    pub(crate) fn bruck_alltoall(&mut self, blocks: &Blocks, rooms: &Blocks) -> Outcome {
        let (team, size, bytes) = (self.team, self.team.size, rooms.of(0).bytes());
        let (packed, outgoing) = (self.packed(bytes, size)?, self.packed(bytes, size / 2)?);
        let incoming = self.packed(bytes, size / 2)?;
        (0..size).for_each(|it| self.steps.copy(blocks.of(team.ahead(it)), packed(it, 1)));
        for distance in team.distances() {
            // Each block that has this bit, with its place in the message.
            let moving = || (0..).zip((0..size).filter(|it| it & distance != 0));
            let count = moving().count() as u32;
            moving().for_each(|(place, it)| self.steps.copy(packed(it, 1), outgoing(place, 1)));
            self.send(outgoing(0, count), team.ahead(distance));
            self.receive_now(incoming(0, count), team.behind(distance));
            moving().for_each(|(place, it)| self.steps.copy(incoming(place, 1), packed(it, 1)));
        }
        (0..size).for_each(|it| self.steps.copy(packed(it, 1), rooms.of(team.behind(it))));
        Ok(())
    }
}
