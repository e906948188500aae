//! The dissemination barrier: ⌈log₂ p⌉ steps of one empty message each way.

use super::Round;
use crate::{Communicator, Data, Error, Fabric, Runtime};

impl<F: Fabric> Runtime<F> {
    /// Returns once every member has called it.
    pub fn barrier(&mut self, communicator: &Communicator) -> Result<(), Error> {
        let (me, size) = (communicator.rank(), communicator.size());
        let mut round = Round::new(self, communicator);
        let mut distance = 1;
        while distance < size {
            // SAFETY: nothing is read or written.
            unsafe {
                round.send(Data::EMPTY, round.after(me, distance));
                round.receive(Data::EMPTY, round.after(me, size - distance));
            }
            distance *= 2;
        }
        round.outcome
    }
}
