//! Running an SPU further ahead than is safe, and taking that back if something reaches it.
//!
//! A speculating SPU runs only instructions that concern it alone, so a checkpoint of the SPU is all
//! that is needed to undo them, and nothing else has to be undone in turn.

use std::ops::RangeInclusive;

use super::{Spe, State};
use crate::observe::Watcher;
use crate::spu::Checkpoint;
use crate::{Cycles, MachineSpec};

/// The cycles that one speculation can span. A shorter one would not repay its checkpoint.
const SPANS: RangeInclusive<u64> = 1 << 10..=1 << 22;
/// A speculation spans at most this part of the time since the last one was taken back, which
/// bounds the share of the work that is done twice.
const RISKED_PART: u64 = 4;
/// An SPE that has had an event within so many cycles is probably communicating.
const CALM_CYCLES: u32 = 1024;
/// An SPU that has used a channel within so many will probably use one again at once.
const QUIET_CYCLES: u32 = 512;
/// How far an SPU speculates right after it has used a channel. From there the span doubles, so
/// SPUs that began to compute at about the same time soon reach their horizons together.
const FIRST_SPAN: u64 = 1 << 13;

/// An SPE's present speculation, and what decides the length of the next.
#[derive(Default)]
pub struct Speculation {
    /// While one is open, the time before which its instructions were due.
    reached: Option<Cycles>,
    /// Where the latest began.
    checkpoint: Option<Box<Checkpoint>>,
    last_rollback: Cycles,
    last_event: Cycles,
    /// When the SPU last came to an instruction that involves the rest of the SPE.
    pub last_control: Cycles,
}

impl Spe {
    /// How far it is worth speculating now, if at all. Spans are powers of two and end at multiples
    /// of themselves, so SPUs with equal spans stay in step.
    #[inline]
    pub fn speculation_horizon(&self, limit: Cycles) -> Option<Cycles> {
        let Speculation {
            last_rollback,
            last_event,
            last_control,
            ..
        } = self.speculation;
        let now = Cycles(self.spu.pipeline.next());
        if now < (last_control + QUIET_CYCLES).max(last_event + CALM_CYCLES) {
            return None;
        }
        let span = ((now - last_rollback).0 / RISKED_PART)
            .min((now - last_control).0.max(FIRST_SPAN))
            .min(*SPANS.end());
        let can_run = self.state == State::Running && !self.events.interrupt_is_due();
        if span < *SPANS.start() || !can_run || self.blocks.is_none() || self.is_exposed {
            return None;
        }
        let least = self.spu.due() + Cycles(SPANS.start() / 2);
        let end = Cycles(least.0.next_multiple_of(1 << span.ilog2()));
        Some(end.min(limit).min(self.next_event())).filter(|&end| end >= least)
    }

    /// Runs the SPU to `horizon`, or to an instruction that involves the rest of the SPE. Nothing
    /// may be able to reach the SPE before the instructions that it has already run.
    pub fn speculate(&mut self, horizon: Cycles) {
        self.spu.checkpoint(&mut self.speculation.checkpoint);
        self.watcher.iter_mut().for_each(Watcher::checkpoint);
        let unfinished = self.run_alone(horizon);
        self.speculation.reached = Some(unfinished.map_or(horizon, |due| due + 1));
    }

    /// Makes the SPU stand just before `now`, when an event of its SPE is due.
    #[inline]
    pub fn prepare_for_event(&mut self, now: Cycles, spec: &MachineSpec) {
        self.speculation.last_event = now;
        self.rewind(now, spec);
    }

    /// Ends any speculation, and takes back its instructions that were due at `time` or later.
    #[inline]
    pub fn rewind(&mut self, time: Cycles, spec: &MachineSpec) {
        if self
            .speculation
            .reached
            .is_some_and(|reached| time < reached)
        {
            self.roll_back(time, spec);
        }
        self.commit();
    }

    /// Ends any speculation, and keeps all of it.
    #[inline]
    pub fn commit(&mut self) {
        if self.speculation.reached.take().is_some() {
            self.watcher.iter_mut().for_each(Watcher::commit);
        }
    }

    #[cold]
    fn roll_back(&mut self, time: Cycles, spec: &MachineSpec) {
        let Speculation {
            checkpoint,
            last_rollback,
            last_control,
            ..
        } = &mut self.speculation;
        (*last_rollback, *last_control) = (time, time.min(*last_control));
        let checkpoint = checkpoint.as_ref().expect("a speculation begins with one");
        self.spu.roll_back(checkpoint, spec);
        self.watcher.iter_mut().for_each(Watcher::roll_back);
        let unfinished = self.run_alone(time);
        debug_assert_eq!(unfinished, None, "the speculation had come further");
    }
}
