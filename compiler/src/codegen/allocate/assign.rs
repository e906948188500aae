//! Chooses a home for each virtual register.

use std::collections::HashMap;

use super::Home;
use super::live::{Life, Lives, Point, Ranges, weight};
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
    pub occupied: Vec<Ranges>,
    /// For a call, the registers that wait in the frame until it returns, with their offsets.
    pub parked: HashMap<Point, Vec<(Reg, i32)>>,
}

pub fn assign(function: &mut Function, flow: &Flow, lives: &Lives) -> Assignment {
    let mut groups = Groups::of(lives, !function.calls_returns_twice);
    let mut usable = RegSet::VOLATILE | RegSet::CALLEE_SAVED;
    usable = usable.without([function.frame.base()].into_iter().collect());
    let home = |reg: Reg| match reg.is_virtual() {
        true => Home::Remade(reg),
        false => Home::Register(reg),
    };
    let mut chooser = Chooser {
        assignment: Assignment {
            homes: function.regs.ids().map(home).collect(),
            occupied: vec![Ranges::default(); moc_isa::Reg::COUNT],
            parked: HashMap::new(),
        },
        lives,
        usable,
        unsaved: RegSet::CALLEE_SAVED,
        save_cost: 2.0 * weight(function, flow, function.entry),
        places: Vec::new(),
    };

    let needs_home = |(_, life): &(Reg, &Life)| life.ranges.stretches() > 0;
    let density = |(reg, life): (Reg, &Life)| (reg, life.cost / life.ranges.points() as f32);
    let mut queue: Vec<_> = groups
        .lives
        .iter()
        .filter(needs_home)
        .map(density)
        .collect();
    queue.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut wishes = Vec::new();
    for &(reg, _) in &queue {
        wishes.extend((groups.lives[reg].wishes.iter()).map(|&(want, gain)| (reg, want, gain)));
    }
    wishes.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut allowed = function.regs.filled(RegSet::default());
    for &(reg, _) in &queue {
        allowed[reg] = chooser.allowed(&groups.lives[reg]);
    }
    for (reg, want, _) in wishes {
        let life = &groups.lives[reg];
        if chooser.is_homeless(reg) && allowed[reg].contains(want) && chooser.is_free(want, life) {
            chooser.take(reg, want, life);
        }
    }
    for (reg, _) in queue {
        if chooser.is_homeless(reg) {
            chooser.choose(function, reg, allowed[reg], &groups.lives[reg]);
        }
    }

    let mut assignment = chooser.assignment;
    for reg in function.regs.ids() {
        assignment.homes[reg] = assignment.homes[groups.leader(reg)];
    }
    assignment
}

/// Sets of virtual registers that share a home. The leader of each has the life of all.
struct Groups {
    lives: Table<Reg, Life>,
    leaders: Table<Reg, Reg>,
}

impl Groups {
    fn of(lives: &Lives, may_share: bool) -> Self {
        let mut groups = Self {
            lives: lives.of.clone(),
            leaders: lives.of.ids().collect(),
        };
        if may_share {
            let mut affinities = lives.affinities.clone();
            affinities.sort_by(|a, b| b.2.total_cmp(&a.2));
            affinities.iter().for_each(|&(a, b, _)| groups.join(a, b));
        }
        groups
    }

    fn leader(&mut self, mut reg: Reg) -> Reg {
        while self.leaders[reg] != reg {
            self.leaders[reg] = self.leaders[self.leaders[reg]];
            reg = self.leaders[reg];
        }
        reg
    }

    fn join(&mut self, a: Reg, b: Reg) {
        let mut pair = [self.leader(a), self.leader(b)];
        pair.sort_by_key(|&reg| self.lives[reg].ranges.stretches());
        let [small, large] = pair;
        if small == large || self.lives[small].ranges.overlaps(&self.lives[large].ranges) {
            return;
        }
        self.leaders[small] = large;
        let (small, large) = (
            std::mem::take(&mut self.lives[small]),
            &mut self.lives[large],
        );
        large.ranges.add(&small.ranges);
        large.cost += small.cost;
        large.wishes.extend(small.wishes);
    }
}

struct Chooser<'a> {
    assignment: Assignment,
    lives: &'a Lives,
    usable: RegSet,
    /// The callee-saved registers that the prologue does not have to save so far.
    unsaved: RegSet,
    /// What it costs to save and restore one.
    save_cost: f32,
    /// The places for spilled values, and where each is occupied.
    places: Vec<(i32, Ranges)>,
}

impl Chooser<'_> {
    fn allowed(&self, life: &Life) -> RegSet {
        self.usable.without(self.lives.clobbered(&life.ranges))
    }

    fn is_homeless(&self, reg: Reg) -> bool {
        matches!(self.assignment.homes[reg], Home::Remade(_))
    }

    fn is_free(&self, physical: Reg, life: &Life) -> bool {
        !self.assignment.occupied[physical.index()].overlaps(&life.ranges)
    }

    fn take(&mut self, reg: Reg, physical: Reg, life: &Life) {
        self.assignment.homes[reg] = Home::Register(physical);
        self.assignment.occupied[physical.index()].add(&life.ranges);
        self.unsaved = self.unsaved.without([physical].into_iter().collect());
    }

    /// Low registers come first, which leaves the high ones to the function's callers.
    fn choose(&mut self, function: &mut Function, reg: Reg, mut allowed: RegSet, life: &Life) {
        if life.cost <= self.save_cost {
            allowed = allowed.without(self.unsaved);
        }
        if life.constant.is_some() && life.cost < 0.0 {
            return;
        }
        let free = allowed.iter().find(|&free| self.is_free(free, life));
        let cost = match free {
            Some(physical) if self.unsaved.contains(physical) => self.save_cost,
            Some(_) => 0.0,
            None => life.cost,
        };
        if life.constant.is_none() && self.park(function, reg, life, cost) {
            return;
        }
        if let Some(physical) = free {
            self.take(reg, physical, life);
        } else if life.constant.is_none() {
            self.assignment.homes[reg] = Home::Frame(self.spill(function, life));
        }
    }

    /// Takes a volatile register that is stored before each call and loaded after it, if that
    /// costs less than `budget`. So a path without calls pays nothing for those on rare paths.
    fn park(&mut self, function: &mut Function, reg: Reg, life: &Life, mut budget: f32) -> bool {
        let calls = || self.lives.calls_within(&life.ranges);
        let is_affordable = calls().all(|call| {
            budget -= 2.0 * call.weight;
            budget > 0.0
        });
        if !is_affordable || calls().next().is_none() || function.calls_returns_twice {
            return false;
        }
        let wished = life.wishes.iter().map(|wish| wish.0);
        let mut choices = wished.chain(RegSet::VOLATILE.iter());
        let Some(physical) = choices.find(|&free| self.is_free(free, life)) else {
            return false;
        };
        self.take(reg, physical, life);
        let offset = self.spill(function, life);
        for call in calls().filter(|call| call.clobbered.contains(physical)) {
            let parked = self.assignment.parked.entry(call.point).or_default();
            parked.push((physical, offset));
        }
        true
    }

    fn spill(&mut self, function: &mut Function, life: &Life) -> i32 {
        let tried = if function.calls_returns_twice {
            0
        } else {
            PLACES_TRIED
        };
        let mut latest = self.places.iter_mut().rev().take(tried);
        if let Some((offset, occupied)) = latest.find(|place| !place.1.overlaps(&life.ranges)) {
            occupied.add(&life.ranges);
            return *offset;
        }
        let offset = function.frame.reserve(abi::QUADWORD);
        self.places.push((offset, life.ranges.clone()));
        offset
    }
}
