//! Keeps the scheduler from making more values at once than there are registers.

use std::collections::HashMap;

use crate::codegen::flow::Flow;
use crate::codegen::mir::{Function, Inst, Reg};
use crate::ir::Table;

/// How often each register is read. A loop that reads one from outside counts once more, since it
/// never sees the last of it.
pub fn count_reads(function: &Function, flow: &Flow) -> Table<Reg, u32> {
    let mut reads = function.regs.filled(0);
    let mut made_in = function.regs.filled(None);
    for &id in &flow.order {
        let block = &function.blocks[id];
        let results = block.body.iter().flat_map(|inst| &inst.results);
        (results.chain(&block.params)).for_each(|&reg| made_in[reg] = flow.header[id]);
        for reg in block.reads() {
            reads[reg] += 1 + u32::from(made_in[reg] != flow.header[id]);
        }
    }
    reads
}

/// The virtual registers that are live, as far as one region shows.
pub struct Pressure {
    /// How many reads of each are still to issue.
    reads: HashMap<Reg, u32>,
    live: usize,
    limit: usize,
}

impl Pressure {
    pub fn of(region: &[Inst], all_reads: &Table<Reg, u32>, limit: usize) -> Self {
        let mut reads = HashMap::new();
        let mut live = 0;
        for inst in region {
            for &source in inst.sources.iter().filter(|reg| reg.is_virtual()) {
                live += usize::from(reads.insert(source, all_reads[source]).is_none());
            }
            let results = inst.results.iter().filter(|reg| reg.is_virtual());
            reads.extend(results.map(|&result| (result, all_reads[result])));
        }
        Self { reads, live, limit }
    }

    pub fn allows(&self, inst: &Inst) -> bool {
        let frees = |source: &Reg| self.reads.get(source) == Some(&1);
        self.live < self.limit || inst.results.is_empty() || inst.sources.iter().any(frees)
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
