//! What is going to happen to one unit, in order.

use std::collections::VecDeque;

use crate::Cycles;

/// Events by time. Those of one cycle keep the order in which they were scheduled.
///
/// An agenda is short and new events belong near its end, so a sorted queue beats a heap.
pub struct Agenda<T>(VecDeque<(Cycles, T)>);

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Agenda(VecDeque::new())
    }
}

impl<T> Agenda<T> {
    pub fn schedule(&mut self, at: Cycles, event: T) {
        let place = self.0.partition_point(|&(time, _)| time <= at);
        self.0.insert(place, (at, event));
    }

    /// The time of the first event.
    pub fn due(&self) -> Cycles {
        self.0.front().map_or(Cycles::NEVER, |&(time, _)| time)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop_front().map(|(_, event)| event)
    }

    pub fn cancel(&mut self, unwanted: impl Fn(&T) -> bool) {
        self.0.retain(|(_, event)| !unwanted(event));
    }
}
