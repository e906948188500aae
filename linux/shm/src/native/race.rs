//! Finds out whether parcels or single copies bring a peer's payloads sooner.
//!
//! That depends on the processor, on the price of a system call, and on whether the payloads are
//! still in the receiver's cache, by a factor of two in either direction. So every so often both
//! ways get a few turns against the clock, and the winner has the rest. The clock runs from one
//! payload to the next, since a single copy also slows the sender's next write to its buffer.

use std::ops::Range;
use std::time::Instant;

/// How an offered payload travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Parcel,
    SingleCopy,
}

/// The turns of single copies follow those of parcels. They are more, since the first still bring
/// the parcels that the peer holds.
const SINGLE_COPY_TURNS: Range<u8> = 5..11;

/// A single copy must win by this factor. Where the program's own work hides the difference, its
/// payloads are fresh, and parcels suit those.
const HANDICAP: f32 = 1.05;

pub struct Race {
    /// Counts payloads. The race is run again whenever it wraps.
    turn: u8,
    last_arrival: Option<Instant>,
    /// The least seconds for a byte by each way, in this race.
    best: [f32; 2],
}

impl Race {
    pub const NEW: Self = Self {
        turn: 0,
        last_arrival: None,
        best: [f32::INFINITY; 2],
    };

    /// The way that payloads should take now.
    #[inline]
    pub fn way(&self) -> Way {
        let [parcel, single_copy] = self.best;
        let has_won = self.turn >= SINGLE_COPY_TURNS.end && single_copy * HANDICAP < parcel;
        match has_won || SINGLE_COPY_TURNS.contains(&self.turn) {
            true => Way::SingleCopy,
            false => Way::Parcel,
        }
    }

    /// Counts a payload that has just arrived.
    pub fn record(&mut self, way: Way, bytes: usize, clock: impl FnOnce() -> Instant) {
        if self.turn < SINGLE_COPY_TURNS.end {
            let now = clock();
            if let Some(before) = self.last_arrival.replace(now) {
                let best = &mut self.best[way as usize];
                *best = best.min((now - before).as_secs_f32() / bytes as f32);
            }
        }
        match self.turn.checked_add(1) {
            Some(turn) => self.turn = turn,
            None => *self = Self::NEW,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// How many of the 256 payloads of a race go by parcel, given the microseconds of each way at
    /// each turn.
    fn parcels(race: &mut Race, microseconds: impl Fn(u8) -> [u64; 2]) -> usize {
        let mut now = Instant::now();
        let by_parcel = (0..=u8::MAX).filter(|&turn| {
            let way = race.way();
            now += Duration::from_micros(microseconds(turn)[way as usize]);
            race.record(way, 65536, || now);
            way == Way::Parcel
        });
        by_parcel.count()
    }

    #[test]
    fn the_quicker_way_has_all_but_the_turns_of_the_other_and_each_race_starts_afresh() {
        let mut race = Race::NEW;
        assert_eq!(parcels(&mut race, |_| [10, 20]), 250);
        assert_eq!(parcels(&mut race, |_| [40, 30]), 5);
        assert_eq!(parcels(&mut race, |_| [100, 98]), 250);
    }

    #[test]
    fn a_cold_or_interrupted_turn_does_not_count() {
        let microseconds = |turn| [if turn == 2 { 10 } else { 90 }, 20];
        assert_eq!(parcels(&mut { Race::NEW }, microseconds), 250);
    }
}
