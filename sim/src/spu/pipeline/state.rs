//! The part of a pipeline that decides when later instructions issue.
//!
//! It is kept relative to the present, and whatever can no longer have an effect is left out. So the
//! same state recurs, and the same instructions take the same time from it.

use super::{Counts, Hint, NEVER, Pipeline};
use crate::spu::registers::{RegIndex, Scoreboard};
use crate::stats::Bucket::{self, *};

/// The stalls that the instructions of a block can cause, apart from waits for operands.
const STALLS: [Bucket; 5] = [
    BranchMiss,
    FetchMiss,
    FloatConflict,
    HintWait,
    DoublePrecision,
];

/// What a pipeline has counted in one block, in little room.
pub struct Tally {
    instructions: u16,
    nops: u16,
    pairs: [u16; 2],
    stalls: [u32; STALLS.len()],
}

/// A pipeline without its time and its counts. Cycles are counted from [`Pipeline::next`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pending: Vec<(RegIndex, u32)>,
    /// Whether the next instruction may issue together with the last.
    can_pair: bool,
    hint: Hint,
    float_busy: Option<u64>,
    /// When the port is free, and where its run of loads and stores began.
    port: Option<(u64, u32)>,
}

impl Pipeline {
    /// A pipeline of the same machine that is in `state` in cycle 0, and has counted nothing.
    pub fn fork(&self, state: &State) -> Pipeline {
        let mut fork = Pipeline {
            counts: Counts::default(),
            ..self.clone()
        };
        fork.resume(state, 0);
        fork
    }

    /// What a [fork](Pipeline::fork) has counted.
    pub fn tally(&self) -> Tally {
        let Counts {
            instructions,
            nops,
            pairs,
            ref stalls,
        } = self.counts;
        debug_assert_eq!(stalls.total(), STALLS.iter().map(|&it| stalls[it]).sum());
        Tally {
            instructions: instructions as u16,
            nops: nops as u16,
            pairs: pairs.map(|count| count as u16),
            stalls: STALLS.map(|bucket| stalls[bucket] as u32),
        }
    }

    /// Counts a tally so many times.
    pub fn add(&mut self, tally: &Tally, times: u64) {
        let counts = &mut self.counts;
        counts.instructions += u64::from(tally.instructions) * times;
        counts.nops += u64::from(tally.nops) * times;
        for (total, count) in counts.pairs.iter_mut().zip(tally.pairs) {
            *total += u64::from(count) * times;
        }
        for (&bucket, &cycles) in STALLS.iter().zip(&tally.stalls) {
            counts.stalls[bucket] += u64::from(cycles) * times;
        }
    }

    pub fn state(&self) -> State {
        // Naming every field makes sure that a new one is not forgotten here.
        let Pipeline {
            ref ready,
            next,
            last,
            hint,
            float_busy,
            port_free,
            port_run_start,
            ref counts,
            branch_miss: _,
            hint_latency: _,
            hint_distance: _,
            fetch_buffer_bytes: _,
            fetch_latency: _,
        } = *self;
        let ahead = |cycle: u64| cycle.checked_sub(next).filter(|_| cycle != NEVER);
        State {
            pending: ready.pending(next),
            can_pair: last == next,
            hint: Hint {
                ready: hint.ready.saturating_sub(next),
                usable_from: hint.usable_from.saturating_sub(counts.instructions),
                ..hint
            },
            float_busy: ahead(float_busy),
            port: ahead(port_free).map(|free| (free, port_run_start)),
        }
    }

    /// Goes on from `state` in cycle `next`, with the counts that it has.
    pub fn resume(&mut self, state: &State, next: u64) {
        self.ready = Scoreboard::default();
        for &(register, cycles) in &state.pending {
            self.ready[register] = next + u64::from(cycles);
        }
        self.next = next;
        self.last = next.wrapping_sub((!state.can_pair).into());
        self.hint = Hint {
            ready: next + state.hint.ready,
            usable_from: self.counts.instructions + state.hint.usable_from,
            ..state.hint
        };
        self.float_busy = state.float_busy.map_or(NEVER, |cycles| next + cycles);
        (self.port_free, self.port_run_start) =
            (state.port).map_or((NEVER, 0), |(cycles, start)| (next + cycles, start));
    }
}
