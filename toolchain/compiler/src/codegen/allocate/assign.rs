//! Chooses a home for each virtual register.
//!
//! Values that span blocks choose first, the most valuable ahead. The rest follow in the order of
//! their definitions, which packs them well, and may evict others that are worth less.

use std::collections::HashMap;

use super::Home;
use super::groups::Groups;
use super::live::{Life, Lives, Point, weight};
use super::ranges::{Occupancy, Ranges};
use crate::codegen::abi::{self, RegSet};
use crate::codegen::flow::Flow;
use crate::codegen::mir::{Function, Reg};
use crate::ir::Table;

/// A spilled value looks for room in this many of the latest places before it takes a new one.
const PLACES_TRIED: usize = 64;

/// The result of allocation.
pub struct Assignment {
    pub homes: Table<Reg, Home>,
    /// Where each physical register holds a value.
    pub occupied: Vec<Occupancy>,
    /// For a call, the registers that wait in the frame until it returns, with their offsets.
    pub parked: HashMap<Point, Vec<(Reg, i32)>>,
}

pub fn assign(function: &mut Function, flow: &Flow, lives: &Lives) -> Assignment {
    let mut groups = Groups::of(lives, !function.calls_returns_twice);
    let usable = RegSet::VOLATILE | RegSet::CALLEE_SAVED;
    let usable = usable.without([function.frame.base()].into_iter().collect());
    let allowed = |life: &Life| usable.without(lives.clobbered(&life.ranges));
    let mut chooser = Chooser {
        lives,
        groups: &groups.lives,
        allowed: groups.lives.values().map(allowed).collect(),
        density: groups.lives.values().map(Life::density).collect(),
        registers: function.regs.filled(None),
        occupied: vec![Occupancy::default(); moc_isa::Reg::COUNT],
        unsaved: RegSet::CALLEE_SAVED,
        save_cost: 2.0 * weight(function, flow, function.entry),
        may_park: !function.calls_returns_twice,
    };
    let queue = chooser.queue();
    chooser.grant_wishes(&queue);
    for &reg in &queue {
        if chooser.registers[reg].is_none() && !chooser.choose(reg) {
            chooser.evict_for(reg);
        }
    }

    let mut assignment = chooser.finish(function, &queue);
    for reg in function.regs.ids() {
        assignment.homes[reg] = assignment.homes[groups.leader(reg)];
    }
    assignment
}

struct Chooser<'a> {
    lives: &'a Lives,
    groups: &'a Table<Reg, Life>,
    /// The registers that no call overwrites during each life.
    allowed: Table<Reg, RegSet>,
    density: Table<Reg, f32>,
    registers: Table<Reg, Option<Reg>>,
    occupied: Vec<Occupancy>,
    /// The callee-saved registers that the prologue does not have to save so far.
    unsaved: RegSet,
    /// What it costs to save and restore one.
    save_cost: f32,
    may_park: bool,
}

impl Chooser<'_> {
    /// The values that need a home, in the order in which they choose.
    fn queue(&self) -> Vec<Reg> {
        let is_needed = |life: &Life| life.constant.is_none() || life.cost >= 0.0;
        let lives = self.groups.iter().filter(|(_, life)| is_needed(life));
        let mut queue: Vec<_> = (lives.filter_map(|(reg, life)| {
            let is_local = life.is_local && self.lives.calls_within(&life.ranges).next().is_none();
            let start = life.ranges.iter().next()?.0;
            Some((reg, is_local.then_some(start)))
        }))
        .collect();
        queue.sort_by(|a, b| (a.1.cmp(&b.1)).then(self.density[b.0].total_cmp(&self.density[a.0])));
        queue.into_iter().map(|(reg, _)| reg).collect()
    }

    fn grant_wishes(&mut self, queue: &[Reg]) {
        let wishes_of = |&reg: &Reg| self.groups[reg].wishes.iter().map(move |&wish| (reg, wish));
        let mut wishes: Vec<_> = queue.iter().flat_map(wishes_of).collect();
        let rank = |&(reg, (_, gain)): &(Reg, (Reg, f32))| (gain, self.density[reg]);
        wishes.sort_by(|a, b| {
            rank(b)
                .partial_cmp(&rank(a))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        for (reg, (want, _)) in wishes {
            if self.registers[reg].is_none()
                && self.allowed[reg].contains(want)
                && self.is_free(want, reg)
            {
                self.take(reg, want);
            }
        }
    }

    fn is_free(&self, physical: Reg, reg: Reg) -> bool {
        let mut holders = self.occupied[physical.index()].holders(&self.groups[reg].ranges);
        holders.next().is_none()
    }

    fn take(&mut self, reg: Reg, physical: Reg) {
        self.registers[reg] = Some(physical);
        self.occupied[physical.index()].add(&self.groups[reg].ranges, reg);
        self.unsaved = self.unsaved.without([physical].into_iter().collect());
    }

    /// Takes a free register, if one is worth its cost. Low registers come first, which leaves the
    /// high ones to the function's callers.
    fn choose(&mut self, reg: Reg) -> bool {
        let (life, mut allowed) = (&self.groups[reg], self.allowed[reg]);
        if life.cost <= self.save_cost {
            allowed = allowed.without(self.unsaved);
        }
        let free = allowed.iter().find(|&free| self.is_free(free, reg));
        let cost = match free {
            Some(physical) if self.unsaved.contains(physical) => self.save_cost,
            Some(_) => 0.0,
            None => life.cost,
        };
        let choice = self.parking(reg, cost).or(free);
        choice
            .inspect(|&physical| self.take(reg, physical))
            .is_some()
    }

    /// A volatile register that is stored before each call and loaded after it, if that costs less
    /// than `budget`. So a path without calls pays nothing for those on rare paths.
    fn parking(&self, reg: Reg, mut budget: f32) -> Option<Reg> {
        let life = &self.groups[reg];
        let mut calls = self.lives.calls_within(&life.ranges).peekable();
        let is_possible = self.may_park && life.constant.is_none() && calls.peek().is_some();
        let is_affordable = calls.all(|call| {
            budget -= 2.0 * call.weight;
            budget > 0.0
        });
        let wished = life.wishes.iter().map(|wish| wish.0);
        let mut choices = wished.chain(RegSet::VOLATILE.iter());
        (is_possible && is_affordable).then(|| choices.find(|&free| self.is_free(free, reg)))?
    }

    /// Takes a register from values that lose less by it. They may move, but evict no others.
    fn evict_for(&mut self, reg: Reg) {
        let life = &self.groups[reg];
        let price = |physical: Reg| {
            let mut holders = self.occupied[physical.index()].holders(&life.ranges);
            let dearest = holders.try_fold(0.0f32, |dearest, holder| {
                let is_cheaper = 2.0 * self.density[holder] < self.density[reg];
                is_cheaper.then(|| dearest.max(self.density[holder]))
            })?;
            Some((physical, dearest))
        };
        // A value that lives across a call has lost to others of its kind, in a fair order.
        if self.allowed[reg].within(RegSet::VOLATILE) != RegSet::VOLATILE {
            return;
        }
        let offers = self.allowed[reg]
            .without(self.unsaved)
            .iter()
            .filter_map(price);
        let Some((physical, _)) = offers.min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return;
        };
        let mut evicted = Vec::new();
        let occupied = &mut self.occupied[physical.index()];
        while let Some(holder) = { occupied.holders(&life.ranges).next() } {
            occupied.remove(&self.groups[holder].ranges);
            self.registers[holder] = None;
            evicted.push(holder);
        }
        self.take(reg, physical);
        evicted
            .into_iter()
            .for_each(|holder| _ = self.choose(holder));
    }

    /// Finds places in the frame for the values that are spilled or parked.
    fn finish(self, function: &mut Function, queue: &[Reg]) -> Assignment {
        let unused = |reg: Reg| match reg.is_virtual() {
            true => Home::Remade(reg),
            false => Home::Register(reg),
        };
        let mut homes: Table<Reg, Home> = function.regs.ids().map(unused).collect();
        let mut parked: HashMap<Point, Vec<_>> = HashMap::new();
        let mut places = Vec::new();
        for &reg in queue {
            let life = &self.groups[reg];
            match self.registers[reg] {
                Some(physical) if self.allowed[reg].contains(physical) => {
                    homes[reg] = Home::Register(physical)
                }
                Some(physical) => {
                    homes[reg] = Home::Register(physical);
                    let offset = place_for(function, &mut places, &life.ranges);
                    let calls = self.lives.calls_within(&life.ranges);
                    for call in calls.filter(|call| call.clobbered.contains(physical)) {
                        parked
                            .entry(call.point)
                            .or_default()
                            .push((physical, offset));
                    }
                }
                None if life.constant.is_some() => {}
                None => homes[reg] = Home::Frame(place_for(function, &mut places, &life.ranges)),
            }
        }
        Assignment {
            homes,
            occupied: self.occupied,
            parked,
        }
    }
}

/// An offset in the frame that is free during `ranges`. `places` tells when each is occupied.
fn place_for(function: &mut Function, places: &mut Vec<(i32, Ranges)>, ranges: &Ranges) -> i32 {
    let tried = if function.calls_returns_twice {
        0
    } else {
        PLACES_TRIED
    };
    let mut latest = places.iter_mut().rev().take(tried);
    if let Some((offset, occupied)) = latest.find(|place| !place.1.overlaps(ranges)) {
        occupied.add(ranges);
        return *offset;
    }
    let offset = function.frame.reserve(abi::QUADWORD);
    places.push((offset, ranges.clone()));
    offset
}
