//! Coalescing: the two sides of a move share a home if their lives do not overlap.

use super::live::{Life, Lives};
use crate::codegen::mir::Reg;
use crate::ir::Table;

/// Sets of virtual registers that share a home. The leader of each has the life of all.
pub struct Groups {
    pub lives: Table<Reg, Life>,
    leaders: Table<Reg, Reg>,
}

impl Groups {
    pub fn of(lives: &Lives, may_share: bool) -> Self {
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

    pub fn leader(&mut self, mut reg: Reg) -> Reg {
        while self.leaders[reg] != reg {
            self.leaders[reg] = self.leaders[self.leaders[reg]];
            reg = self.leaders[reg];
        }
        reg
    }

    fn join(&mut self, a: Reg, b: Reg) {
        let mut pair = [self.leader(a), self.leader(b)];
        pair.sort_by_key(|&reg| self.lives[reg].ranges.iter().len());
        let [small, large] = pair;
        let wants = pair.map(|reg| self.lives[reg].wants_frame);
        let disagree = matches!(wants, [Some(a), Some(b)] if a != b);
        if small == large
            || disagree
            || self.lives[small].ranges.overlaps(&self.lives[large].ranges)
        {
            return;
        }
        self.leaders[small] = large;
        let (small, large) = (
            std::mem::take(&mut self.lives[small]),
            &mut self.lives[large],
        );
        large.ranges.add(&small.ranges);
        large.is_local = false;
        large.wants_frame = wants[0].or(wants[1]);
        large.cost += small.cost;
        large.wishes.extend(small.wishes);
    }
}
