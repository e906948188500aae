//! Keeps the scheduler from making more values at once than there are registers.

use std::collections::HashMap;

use crate::codegen::mir::{Inst, Reg};

/// The virtual registers that are live, as far as one region shows.
pub struct Pressure {
    /// How many reads of each are still to issue.
    reads: HashMap<Reg, usize>,
    live: usize,
}

impl Pressure {
    pub fn of(region: &[Inst]) -> Self {
        let mut reads = HashMap::new();
        let mut live = 0;
        for inst in region {
            for &source in inst.sources.iter().filter(|reg| reg.is_virtual()) {
                // A value from elsewhere is taken to outlive the region.
                *reads.entry(source).or_insert_with(|| {
                    live += 1;
                    1
                }) += 1;
            }
            let results = inst.results.iter().filter(|reg| reg.is_virtual());
            reads.extend(results.map(|&result| (result, 0)));
        }
        Self { reads, live }
    }

    pub fn allows(&self, inst: &Inst, limit: usize) -> bool {
        let frees = |source: &Reg| self.reads.get(source) == Some(&1);
        self.live < limit || inst.results.is_empty() || inst.sources.iter().any(frees)
    }

    pub fn issue(&mut self, inst: &Inst) {
        self.live += inst.results.iter().filter(|reg| reg.is_virtual()).count();
        for source in &inst.sources {
            if let Some(reads) = self.reads.get_mut(source) {
                *reads -= 1;
                self.live = self.live.saturating_sub(usize::from(*reads == 0));
            }
        }
    }
}
