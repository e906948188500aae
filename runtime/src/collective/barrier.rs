//! The barrier: ⌈log₂ p⌉ steps of one empty message each way, by dissemination, or in pairs where
//! those have slates. Ranks that take turns on the cores meet on the board or at the first one
//! instead, so that each needs only one turn.

use super::Round;
use crate::{Communicator, Data, Error, Fabric, Runtime};

impl<F: Fabric> Runtime<F> {
    /// Returns once every member has called it.
    pub fn barrier(&mut self, communicator: &Communicator) -> Result<(), Error> {
        let (me, size) = (communicator.rank(), communicator.size());
        let mut round = Round::new(self, communicator);
        if let Some(tree) = &round.runtime.fabric.tree(communicator, 0) {
            round.barrier_along(tree);
            return round.outcome;
        }
        if round.has_board() {
            round.meet(0, 0, |_, _| {});
            return round.outcome;
        }
        if round.is_crowded() {
            let others = if me == 0 { 1..size } else { 0..1 };
            // SAFETY: nothing is read or written.
            unsafe {
                others
                    .clone()
                    .filter(|_| me == 0)
                    .for_each(|other| round.receive(Data::EMPTY, other));
                others
                    .clone()
                    .for_each(|other| round.send(Data::EMPTY, other));
                others
                    .filter(|_| me != 0)
                    .for_each(|first| round.receive(Data::EMPTY, first));
            }
            return round.outcome;
        }
        let mut distance = 1;
        while distance < size {
            // SAFETY: nothing is read or written.
            unsafe {
                if F::TRAY_BYTES > 0 && size.is_power_of_two() {
                    round.swap_tiny(Data::EMPTY, me ^ distance, Data::EMPTY);
                } else {
                    round.send(Data::EMPTY, round.after(me, distance));
                    round.receive(Data::EMPTY, round.after(me, size - distance));
                }
            }
            distance *= 2;
        }
        round.outcome
    }
}
