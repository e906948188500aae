//! List scheduling: orders each stretch of code between calls so that both pipes stay busy.
//!
//! Cycle by cycle, each pipe takes the ready instruction with the longest chain of latencies after
//! it. Pipes and latencies come from the instruction table, which also times the simulator. The
//! scheduler runs before register allocation, when only true dependences bind it, and again after,
//! to fit in moves, spills, the prologue and the epilogue.

use std::collections::{BTreeSet, HashMap};

use moc_isa::{Class, Pipe};

use super::alias::{Object, Place};
use super::flow::Flow;
use super::mir::{Effect, Function, Goal, Inst, Opcode, Reg};

/// An instruction is never issued this far ahead of the oldest that waits, which keeps time linear.
const WINDOW: usize = 256;
/// After this many accesses the next is ordered against all, which keeps the graph linear in size.
const MOST_ACCESSES: usize = 192;
/// Values live at once beyond which the scheduler makes no more: what fits in the volatile
/// registers, or in a loop, where saving the others pays, in nearly all.
const PRESSURE: usize = 60;
const LOOP_PRESSURE: usize = 108;
/// Cycles after a double-precision instruction in which nothing issues.
pub const DOUBLE_STALL: u32 = 6;

/// Reorders the instructions of every block.
pub fn schedule(function: &mut Function, flow: &Flow) {
    for &id in &flow.order {
        let successors = match function.goal {
            Goal::Speed => HashMap::new(),
            _ => successors_of_params(function, id),
        };
        let block = &mut function.blocks[id];
        let limit = flow.header[id].map_or(PRESSURE, |_| LOOP_PRESSURE);
        let mut region = Vec::new();
        let insts = std::mem::take(&mut block.body);
        let count = insts.len();
        for (index, inst) in insts.into_iter().chain([block.exit.clone()]).enumerate() {
            let ends_region = index == count || inst.effect == Effect::Boundary;
            region.push(inst);
            if ends_region {
                let order = Graph::of(&region, &successors).order(&region, limit);
                (block.body).extend(order.into_iter().map(|index| region[index].clone()));
                region.clear();
            }
        }
        block.body.pop();
    }
}

/// For each value that leaves the block for a parameter, that parameter. If the parameter's old
/// value is dead when the new one is made, the two can share a register and save a move.
fn successors_of_params(function: &Function, id: super::mir::BlockId) -> HashMap<Reg, Reg> {
    let block = &function.blocks[id];
    let next = block.edges.iter().map(|edge| &function.blocks[edge.target]);
    let onward = next.filter(|next| next.exit.opcode == Opcode::Jump);
    let edges = (block.edges.iter()).chain(onward.flat_map(|next| &next.edges));
    let pairs = edges.flat_map(|edge| edge.args.iter().zip(&function.blocks[edge.target].params));
    pairs.map(|(&arg, &param)| (arg, param)).collect()
}

#[derive(Clone, Default)]
struct Node {
    /// Later instructions, each with the cycles by which it must follow.
    successors: Vec<(usize, u32)>,
    /// How many earlier instructions it still waits for.
    waiting: usize,
    earliest: u32,
    /// Cycles from its issue to the end of the region, at least.
    height: u32,
}

/// The order that the instructions of a region must keep. The last stays last.
struct Graph(Vec<Node>);

/// The last instruction to write a register, and those that have read it since.
#[derive(Default)]
struct History {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Graph {
    fn of(region: &[Inst], replaces: &HashMap<Reg, Reg>) -> Self {
        let mut graph = Self(vec![Node::default(); region.len()]);
        graph.order_registers(region, replaces);
        graph.order_memory(region);
        for (index, inst) in region.iter().enumerate().rev() {
            let through = |&(next, delay): &(usize, u32)| delay + graph.0[next].height;
            let longest = graph.0[index].successors.iter().map(through).max();
            let own = if inst.results.is_empty() {
                0
            } else {
                inst.latency()
            };
            graph.0[index].height = longest.unwrap_or(own);
        }
        graph
    }

    fn add(&mut self, from: usize, to: usize, delay: u32) {
        if from != to {
            self.0[from].successors.push((to, delay));
            self.0[to].waiting += 1;
        }
    }

    fn order_registers(&mut self, region: &[Inst], replaces: &HashMap<Reg, Reg>) {
        let mut histories: HashMap<Reg, History> = HashMap::new();
        for (index, inst) in region.iter().enumerate() {
            for &source in &inst.sources {
                let history = histories.entry(source).or_default();
                if let Some(writer) = history.writer {
                    // The destination of a branch is needed early, by its hint.
                    let is_target = inst.indirect_target() == Some(source)
                        || inst.opcode == Opcode::Return && source == super::abi::LINK;
                    let lead = if is_target { Class::Hint.latency() } else { 0 };
                    self.add(writer, index, region[writer].latency() + lead);
                }
                history.readers.push(index);
            }
            for &result in &inst.results {
                let history = histories.entry(result).or_default();
                for earlier in history.readers.drain(..).chain(history.writer) {
                    self.add(earlier, index, 0);
                }
                history.writer = Some(index);
                if let Some(old) = replaces.get(&result).and_then(|old| histories.get(old)) {
                    (old.readers.iter()).for_each(|&reader| self.add(reader, index, 0));
                }
            }
        }
    }

    fn order_memory(&mut self, region: &[Inst]) {
        // Private accesses ignore barriers, so the two kinds are ordered apart.
        for private in [false, true] {
            let mut barrier = None;
            let mut accesses: Vec<(usize, Place, bool)> = Vec::new();
            for (index, inst) in region.iter().enumerate() {
                let access = match inst.effect {
                    Effect::Load(place) => Some((place, false)),
                    Effect::Store(place) => Some((place, true)),
                    Effect::Barrier => None,
                    Effect::Pure | Effect::Boundary => continue,
                };
                if access.is_some_and(|(place, _)| place.object == Object::Private) != private {
                    continue;
                }
                barrier.inspect(|&barrier| self.add(barrier, index, 0));
                match access {
                    Some((place, stores)) if accesses.len() < MOST_ACCESSES => {
                        for &(earlier, other, stored) in &accesses {
                            let conflicts = (stores || stored) && place.may_overlap(&other);
                            if conflicts || place.volatile && other.volatile {
                                self.add(earlier, index, 0);
                            }
                        }
                        accesses.push((index, place, stores));
                    }
                    _ => {
                        (accesses.drain(..)).for_each(|(earlier, ..)| self.add(earlier, index, 0));
                        barrier = Some(index);
                    }
                }
            }
        }
    }

    /// The indices of the instructions in the order of their issue.
    fn order(mut self, region: &[Inst], pressure_limit: usize) -> Vec<usize> {
        let last = region.len() - 1;
        let mut pressure = Pressure::of(region);
        let mut ready: BTreeSet<usize> = (0..last).filter(|&i| self.0[i].waiting == 0).collect();
        let mut order = Vec::with_capacity(region.len());
        let mut cycle = 0;
        // The oldest instruction that has not issued waits for no other, so it is the first here.
        while let Some(&oldest) = ready.first() {
            for pipe in [Pipe::Even, Pipe::Odd] {
                let is_eligible = |&index: &usize| {
                    let inst = &region[index];
                    self.0[index].earliest <= cycle
                        && inst.class().is_none_or(|class| class.pipe() == pipe)
                        && (index == oldest || pressure.allows(inst, pressure_limit))
                };
                let candidates = ready.range(..oldest + WINDOW).copied().filter(is_eligible);
                let Some(best) = candidates.rev().max_by_key(|&index| self.0[index].height) else {
                    continue;
                };
                ready.remove(&best);
                order.push(best);
                pressure.issue(&region[best]);
                for (next, delay) in std::mem::take(&mut self.0[best].successors) {
                    let node = &mut self.0[next];
                    node.earliest = node.earliest.max(cycle + delay);
                    node.waiting -= 1;
                    if node.waiting == 0 && next != last {
                        ready.insert(next);
                    }
                }
                if region[best].class() == Some(Class::Double) {
                    cycle += DOUBLE_STALL;
                    break;
                }
            }
            cycle += 1;
        }
        order.push(last);
        order
    }
}

/// The virtual registers that are live, as far as one region shows.
struct Pressure {
    /// How many reads of each are still to issue.
    reads: HashMap<Reg, usize>,
    live: usize,
}

impl Pressure {
    fn of(region: &[Inst]) -> Self {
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

    fn allows(&self, inst: &Inst, limit: usize) -> bool {
        let frees = |source: &Reg| self.reads.get(source) == Some(&1);
        self.live < limit || inst.results.is_empty() || inst.sources.iter().any(frees)
    }

    fn issue(&mut self, inst: &Inst) {
        self.live += inst.results.iter().filter(|reg| reg.is_virtual()).count();
        for source in &inst.sources {
            if let Some(reads) = self.reads.get_mut(source) {
                *reads -= 1;
                self.live = self.live.saturating_sub(usize::from(*reads == 0));
            }
        }
    }
}
