//! The hints for one branch, on the paths that lead to it.
//!
//! The search walks back from the branch until a hint would be in time. At the top of a block it
//! weighs one late hint there against earlier ones in the blocks before.

use std::ops::Range;

use moc_isa::{Class, Pipe};

use super::{Hint, LONGEST_GAP, MISS, Planner, SHORTEST_GAP, target_register};
use crate::codegen::abi;
use crate::codegen::mir::BlockId;

/// A hint this many cycles ahead of its branch is never waited for.
const LEAD: u32 = Class::Hint.latency() + 2;
/// Paths that bring a smaller share of a branch's executions are not followed.
const NEGLIGIBLE: f32 = 0.1;
/// How many blocks a path may have.
const LONGEST_PATH: usize = 8;

/// A place for a hint, and how far it is from the branch.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The index of the line that the hint would go before.
    before: usize,
    instructions: usize,
    cycles: u32,
}

impl Place {
    fn padding(&self) -> usize {
        SHORTEST_GAP.saturating_sub(self.instructions)
    }

    fn is_in_time(&self) -> bool {
        self.cycles > LEAD && self.padding() == 0
    }
}

/// Some hints for a branch.
#[derive(Default)]
struct Plan {
    places: Vec<Place>,
    /// The lines from them to the branch.
    stretches: Vec<Range<usize>>,
    /// The cycles that they save in a call of the function.
    gain: f32,
}

impl Planner<'_> {
    /// Hints for `branch` that upset no others, if they save enough time for their size.
    pub fn hint_ahead(&mut self, branch: usize) -> Vec<Hint> {
        let block = self.lines[branch].block;
        let end = Place {
            before: branch,
            ..Place::default()
        };
        if self.is_taken[branch] {
            return Vec::new();
        }
        let plan = self.plan(branch, block, end, 1.0, LONGEST_PATH);
        plan.stretches
            .into_iter()
            .for_each(|lines| self.is_taken[lines].fill(true));
        let hint = |place: &Place| Hint {
            before: place.before,
            block: self.lines[place.before - 1].block,
            branch,
            padding: place.padding(),
        };
        plan.places.iter().map(hint).collect()
    }

    /// The best hints at or before `end`, for the `share` of the branch's executions that pass it.
    fn plan(&self, branch: usize, block: BlockId, end: Place, share: f32, depth: usize) -> Plan {
        let places = self.places(branch, block, end);
        let Some(&earliest) = places.last() else {
            return Plan::default();
        };
        let in_time = places.iter().filter(|place| place.is_in_time());
        let free = in_time
            .clone()
            .find(|place| self.has_free_slot(place.before));
        let place = *free.or(in_time.clone().next()).unwrap_or(&earliest);

        let line = &self.lines[branch];
        let wait =
            (Class::Hint.latency().saturating_sub(place.cycles)).max(place.padding() as u32 / 2);
        let gain = (2.0 * line.taken - 1.0) * MISS - wait as f32 - 1.0;
        let here = Plan {
            places: vec![place],
            stretches: std::iter::once(place.before..end.before + 1).collect(),
            gain: gain * share * line.frequency(self.flow),
        };
        let mut plans = vec![here, Plan::default()];
        if !place.is_in_time() && place.before == self.spans[block].start + 1 && depth > 0 {
            let mut earlier = self.plan_before(branch, block, place, share, depth - 1);
            earlier.stretches.push(place.before..end.before + 1);
            plans.push(earlier);
        }
        let profit = |plan: &Plan| {
            let padding = plan.places.iter().map(Place::padding).max().unwrap_or(0);
            plan.gain - (plan.places.len() + padding) as f32 * self.function.exchange_rate()
        };
        plans.retain(|plan| !plan.places.is_empty() || plan.stretches.is_empty());
        let best = plans
            .into_iter()
            .max_by(|a, b| profit(a).total_cmp(&profit(b)));
        best.unwrap_or_default()
    }

    /// The same in the predecessors of a block whose first instruction is at `top`.
    fn plan_before(
        &self,
        branch: usize,
        block: BlockId,
        top: Place,
        share: f32,
        depth: usize,
    ) -> Plan {
        let mut all = Plan::default();
        for &source in &self.flow.predecessors[block] {
            let edges = self.function.blocks[source].edges.iter();
            let chance: f32 = edges
                .filter(|e| e.target == block)
                .map(|e| e.probability)
                .sum();
            let share = share * chance * self.flow.frequency[source] / self.flow.frequency[block];
            let last = self.spans[source].end.saturating_sub(1);
            let is_outside = self.flow.header[source] != self.flow.header[block];
            if share < NEGLIGIBLE
                || self.spans[source].is_empty()
                || is_outside
                || self.flow.is_backward(source, block)
            {
                continue;
            }
            // A way in that is not the one straight ahead has no hint, and so takes its time.
            let falls = last + 1 == self.spans[block].start;
            let is_branch = self.lines[last].taken > 0.0;
            if self.is_taken[last] || self.lines[last].is_call() || self.lacks_target(branch, last)
            {
                continue;
            }
            let end = Place {
                before: if is_branch { last } else { last + 1 },
                instructions: top.instructions + usize::from(is_branch),
                cycles: top.cycles + if falls { 1 } else { MISS as u32 },
            };
            let plan = self.plan(branch, source, end, share.min(1.0), depth);
            all.places.extend(plan.places);
            all.stretches.extend(plan.stretches);
            all.gain += plan.gain;
        }
        // Paths that part after a common block need only the earlier of their hints there.
        all.places
            .sort_by_key(|place| (place.before, place.instructions));
        all.places
            .dedup_by_key(|place| self.lines[place.before - 1].block);
        all
    }

    /// The places in `block` from `end` backwards, until a few are in time.
    fn places(&self, branch: usize, block: BlockId, end: Place) -> Vec<Place> {
        let earlier = |place: &Place| {
            let previous = place.before - 1;
            let is_blocked = previous == self.spans[block].start
                || self.is_taken[previous]
                || self.lines[previous].is_call()
                || self.lacks_target(branch, previous);
            let next = self
                .cycles
                .get(place.before)
                .unwrap_or(&self.cycles[previous]);
            (!is_blocked).then(|| Place {
                before: previous,
                instructions: place.instructions
                    + usize::from(self.lines[previous].inst.class().is_some()),
                cycles: place.cycles + next - self.cycles[previous],
            })
        };
        let mut in_time = 0;
        let is_wanted = |place: &Place| {
            in_time += usize::from(place.is_in_time());
            place.before.abs_diff(branch) < LONGEST_GAP && in_time <= SHORTEST_GAP
        };
        std::iter::successors(Some(end), earlier)
            .take_while(is_wanted)
            .collect()
    }

    /// Whether the register to which `branch` goes lacks its value before a line.
    fn lacks_target(&self, branch: usize, line: usize) -> bool {
        match target_register(&self.lines[branch].inst) {
            Some(abi::LINK) => !self.has_link[line],
            target => target.is_some_and(|target| self.lines[line].inst.results.contains(&target)),
        }
    }

    /// Whether the odd pipe is idle just before a line.
    fn has_free_slot(&self, before: usize) -> bool {
        let gap = self
            .cycles
            .get(before)
            .map_or(0, |cycle| cycle - self.cycles[before - 1]);
        let previous = self.lines[before - 1].inst.class().map(Class::pipe);
        previous.is_some() && gap > u32::from(previous == Some(Pipe::Odd))
    }
}
