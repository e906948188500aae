//! What is going to happen to one unit, in order.

use std::collections::VecDeque;

use crate::Cycles;

/// Events by time. In one cycle, those that an SPU has scheduled for itself come last, and otherwise
/// they keep the order in which they were scheduled. So the order does not depend on how far that
/// SPU had run ahead.
///
/// An agenda is short and new events belong near its end, so a sorted queue beats a heap.
pub struct Agenda<T>(VecDeque<((Cycles, Source), T)>);

/// Who has scheduled an event.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Machine,
    Spu,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Agenda(VecDeque::new())
    }
}

impl<T> Agenda<T> {
    pub fn schedule(&mut self, at: Cycles, event: T) {
        self.insert((at, Source::Machine), event);
    }

    /// Schedules an event that the unit's own SPU has caused.
    pub fn schedule_own(&mut self, at: Cycles, event: T) {
        self.insert((at, Source::Spu), event);
    }

    fn insert(&mut self, rank: (Cycles, Source), event: T) {
        let place = self.0.partition_point(|(other, _)| *other <= rank);
        self.0.insert(place, (rank, event));
    }

    /// The time of the first event.
    pub fn due(&self) -> Cycles {
        self.0.front().map_or(Cycles::NEVER, |&((time, _), _)| time)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop_front().map(|(_, event)| event)
    }

    pub fn any(&self, is_sought: impl Fn(&T) -> bool) -> bool {
        self.0.iter().any(|(_, event)| is_sought(event))
    }

    pub fn cancel(&mut self, unwanted: impl Fn(&T) -> bool) {
        self.0.retain(|(_, event)| !unwanted(event));
    }
}
