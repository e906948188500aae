//! The hint for one branch, on the likely path that leads to it.

use moc_isa::{Class, Pipe};

use super::{Hint, LIKELY, LONGEST_GAP, Planner, SHORTEST_GAP, exchange_rate, target_register};
use crate::codegen::mir::Opcode;

/// What a branch costs that goes where no hint said.
pub const MISS: f32 = 18.0;
/// A hint this many cycles ahead of its branch is never waited for.
const LEAD: u32 = Class::Hint.latency() + 2;
/// A hint covers a branch if at least this share of the branch's executions pass the hint first.
const COVERED: f32 = 0.6;

/// A place for a hint, and how far it is from the branch.
#[derive(Clone, Copy)]
struct Place {
    /// The index of the line that the hint would go before.
    before: usize,
    instructions: usize,
    cycles: u32,
}

impl Planner<'_> {
    /// A hint for `branch` that upsets no other, if it saves enough time for its size.
    pub fn hint_ahead(&mut self, branch: usize) -> Option<Hint> {
        let places = self.approach(branch);
        let is_in_time = |place: &Place| place.cycles > LEAD && place.instructions >= SHORTEST_GAP;
        let latest = places
            .iter()
            .position(is_in_time)
            .unwrap_or(places.len().checked_sub(1)?);
        let mut nearby = places[latest..].iter().take(SHORTEST_GAP);
        let place = *nearby
            .find(|place| self.has_free_slot(place.before))
            .unwrap_or(&places[latest]);

        let line = &self.lines[branch];
        let padding = SHORTEST_GAP.saturating_sub(place.instructions);
        let wait = (Class::Hint.latency().saturating_sub(place.cycles)).max(padding as u32 / 2);
        let gain = (2.0 * line.taken - 1.0) * MISS - wait as f32 - 1.0;
        let price = (1 + padding) as f32 * exchange_rate(self.function);
        (gain * self.flow.frequency[line.block] >= price).then(|| {
            self.is_taken[place.before..=branch].fill(true);
            Hint {
                before: place.before,
                block: self.lines[place.before - 1].block,
                branch,
                padding,
            }
        })
    }

    /// The places from which a hint would reach `branch` on most paths, nearest first.
    fn approach(&self, branch: usize) -> Vec<Place> {
        let target = target_register(&self.lines[branch].inst);
        let is_obstacle = |index: usize| {
            let line = &self.lines[index];
            self.is_taken[index]
                || super::is_call(line)
                || target.is_some_and(|target| line.inst.results.contains(&target))
        };
        let mut places = Vec::new();
        let mut place = Place {
            before: branch,
            instructions: 0,
            cycles: 0,
        };
        let mut covered = 1.0;
        while branch - place.before < LONGEST_GAP && !self.is_taken[place.before] {
            places.push(place);
            let previous = place.before - 1;
            let line = &self.lines[previous];
            if previous == 0 || is_obstacle(previous) {
                break;
            }
            if line.inst.opcode != Opcode::Label {
                place.instructions += usize::from(line.inst.class().is_some());
                place.cycles += self.cycles[place.before] - self.cycles[previous];
                place.before = previous;
                continue;
            }
            let share = self.share_falling_into(previous);
            if covered * share >= COVERED {
                covered *= share;
                place.cycles += self.cycles[place.before] - self.cycles[previous];
                place.before = previous;
                continue;
            }
            // Paths meet here. All of them come from the dominator, whatever they pass on the way.
            let dominator = self.flow.dominator[line.block];
            let exit = self.spans[dominator].end - 1;
            let is_near = exit < previous && branch - exit < LONGEST_GAP;
            let leads_here = self.flow.header[dominator] == self.flow.header[line.block]
                && self.flow.frequency[line.block] >= COVERED * self.flow.frequency[dominator];
            let is_conditional = 0.0 < self.lines[exit].taken && self.lines[exit].taken < 1.0;
            if !is_near || !leads_here || !is_conditional || (exit..previous).any(is_obstacle) {
                break;
            }
            place.instructions += 1;
            place.cycles += MISS as u32 / 2;
            place.before = exit;
        }
        places
    }

    /// The share of a block's executions that come from the line before its label, or 0 if that
    /// line mostly leads elsewhere.
    fn share_falling_into(&self, label: usize) -> f32 {
        let (from, to) = (self.lines[label - 1].block, self.lines[label].block);
        let edges = self.function.blocks[from].edges.iter();
        let chance: f32 = edges
            .filter(|e| e.target == to)
            .map(|e| e.probability)
            .sum();
        match chance >= 1.0 - LIKELY && self.lines[label - 1].taken < 1.0 {
            true => (self.flow.frequency[from] * chance / self.flow.frequency[to]).min(1.0),
            false => 0.0,
        }
    }

    /// Whether the odd pipe is idle just before a line.
    fn has_free_slot(&self, before: usize) -> bool {
        let gap = self.cycles[before] - self.cycles[before - 1];
        let previous = self.lines[before - 1].inst.class().map(Class::pipe);
        previous.is_some() && gap > u32::from(previous == Some(Pipe::Odd))
    }
}
