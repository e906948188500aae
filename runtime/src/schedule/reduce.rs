//! Reductions. All combine their operands in the order of the ranks, so no operator need commute.
//!
//! A result may be the same buffer as the operand.

use alloc::vec::Vec;

use super::{Planner, Root};
use crate::Error;
use crate::datatype::Buffer;

impl Planner<'_> {
    /// Up a binomial tree to rank 0, in ⌈log₂ p⌉ rounds, and from there to the root. Between two
    /// groups, the root receives every operand.
    pub fn reduce(&mut self, operand: &Buffer, result: &Buffer, root: Root) -> Result<(), Error> {
        match (self.me, root) {
            (Some(me), Root::Member(root)) => {
                match self.climb(me, operand, (root == me).then_some(result))? {
                    Some(total) if root == me => self.copy(&total, result),
                    Some(total) => self.send(&total, root),
                    None if root == me => self.receive(result, 0),
                    None => {}
                }
            }
            (None, Root::Member(root)) => self.send(operand, root),
            (_, Root::Me) => self.fold_all(result)?,
            (_, Root::Neighbour) => {}
        }
        Ok(())
    }

    /// A reduction and a broadcast, so that all get the same bits even if their floats differ.
    pub fn all_reduce(&mut self, operand: &Buffer, result: &Buffer) -> Result<(), Error> {
        if self.me.is_none() {
            let rooms = self.rooms_like(result)?;
            self.exchange(|_| operand, |rank| &rooms[rank]);
            self.fold(&rooms, result);
        } else {
            self.reduce(operand, result, Root::Member(0))?;
            self.broadcast(result, Root::Member(0));
        }
        Ok(())
    }

    /// Each rank receives its block from every other, and combines them itself.
    pub fn reduce_scatter(&mut self, blocks: &[Buffer], result: &Buffer) -> Result<(), Error> {
        #[cfg(not(spu))]
        if let Some(runs) = self.groups(true) {
            return self.reduce_scatter_runs(&runs, blocks, result);
        }
        let rooms = self.rooms_like(result)?;
        self.all_to_all(blocks, &rooms);
        self.fold(&rooms, result);
        Ok(())
    }

    /// Between two groups, which do not know how the other one divides the vector: each rank
    /// reduces all of it, and keeps the items from `first` on.
    pub fn reduce_part(
        &mut self,
        operand: &Buffer,
        first: usize,
        result: &Buffer,
    ) -> Result<(), Error> {
        let total = self.room_like(operand)?;
        self.all_reduce(operand, &total)?;
        self.copy(&total.items(first, result.count()), result);
        Ok(())
    }

    /// In ⌈log₂ p⌉ rounds, each of which doubles the run of ranks that a partial result covers.
    pub fn scan(&mut self, operand: &Buffer, result: &Buffer) -> Result<(), Error> {
        self.copy(operand, result);
        self.extend_runs(result, None)
    }

    /// The same without the rank's own operand. Rank 0 gets nothing.
    pub fn exclusive_scan(&mut self, operand: &Buffer, result: &Buffer) -> Result<(), Error> {
        let run = self.room_like(operand)?;
        self.copy(operand, &run);
        self.extend_runs(&run, Some(result))
    }

    pub(super) fn extend_runs(
        &mut self,
        run: &Buffer,
        exclusive: Option<&Buffer>,
    ) -> Result<(), Error> {
        #[cfg(not(spu))]
        if let Some(runs) = self.groups(true) {
            return self.scan_runs(&runs, run, exclusive);
        }
        let (me, incoming) = (self.me.unwrap_or(0), self.room_like(run)?);
        let mut distance = 1;
        while distance < self.size {
            if me + distance < self.size {
                self.send(run, me + distance);
            }
            if me >= distance {
                self.receive(&incoming, me - distance);
                self.wait();
                self.combine(&incoming, run);
                match exclusive {
                    Some(result) if distance == 1 => self.copy(&incoming, result),
                    Some(result) => self.combine(&incoming, result),
                    None => {}
                }
            }
            distance *= 2;
        }
        Ok(())
    }

    /// This rank's part of the tree. Rank 0 is left with the total. It needs up to two rooms, of
    /// which `result` can be the second, since the operand has been used by then.
    pub(super) fn climb(
        &mut self,
        me: u32,
        operand: &Buffer,
        result: Option<&Buffer>,
    ) -> Result<Option<Buffer>, Error> {
        #[cfg(not(spu))]
        if let Some(runs) = self.groups(true) {
            return self.climb_runs(&runs, operand);
        }
        let (mut partial, mut spare, mut distance) = (operand.clone(), None, 1);
        while distance < self.size {
            if me & distance != 0 {
                self.send(&partial, me - distance);
                self.wait();
                return Ok(None);
            }
            if me + distance < self.size {
                let incoming = spare.map_or_else(|| self.room_like(operand), Ok)?;
                self.receive(&incoming, me + distance);
                self.wait();
                self.combine(&partial, &incoming);
                spare = if distance > 1 {
                    Some(partial)
                } else {
                    result.cloned()
                };
                partial = incoming;
            }
            distance *= 2;
        }
        Ok(Some(partial))
    }

    /// Receives and combines every rank's operand, one at a time.
    fn fold_all(&mut self, result: &Buffer) -> Result<(), Error> {
        let incoming = self.room_like(result)?;
        self.receive(result, self.size - 1);
        for rank in (0..self.size - 1).rev() {
            self.receive(&incoming, rank);
            self.wait();
            self.combine(&incoming, result);
        }
        Ok(())
    }

    /// Waits for the operands, and combines them.
    pub(super) fn fold(&mut self, operands: &[Buffer], result: &Buffer) {
        let Some((last, rest)) = operands.split_last() else {
            return;
        };
        self.wait();
        self.copy(last, result);
        rest.iter()
            .rev()
            .for_each(|operand| self.combine(operand, result));
    }

    fn rooms_like(&mut self, model: &Buffer) -> Result<Vec<Buffer>, Error> {
        let mut rooms = Vec::with_capacity(self.size as usize);
        for _ in 0..self.size {
            rooms.push(self.room_like(model)?);
        }
        Ok(rooms)
    }
}
