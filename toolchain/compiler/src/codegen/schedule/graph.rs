//! The dependences among the instructions of a region.

use std::collections::HashMap;

use moc_isa::{Class, Pipe};

use crate::codegen::abi;
use crate::codegen::alias::{Object, Place};
use crate::codegen::mir::{Effect, Inst, Opcode, Reg};

/// After this many accesses the next is ordered against all, which keeps the graph linear in size.
const MOST_ACCESSES: usize = 192;

#[derive(Clone, Default)]
pub struct Node {
    /// Later instructions, each with the cycles by which it must follow.
    pub successors: Vec<(usize, u32)>,
    /// How many earlier instructions it still waits for.
    pub waiting: usize,
    pub earliest: u32,
    /// Cycles from its issue to the end of the region, at least.
    pub height: u32,
    /// How many branches stand before it.
    pub segment: usize,
}

/// The order that the instructions of a region must keep.
#[derive(Clone)]
pub struct Graph(pub Vec<Node>);

/// The last instruction to write a register, and those that have read it since.
#[derive(Default)]
struct History {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Graph {
    /// `replaces` gives, for a result, a register whose readers should all come first.
    pub fn of(region: &[Inst], replaces: &HashMap<Reg, Reg>) -> Self {
        let mut graph = Self(vec![Node::default(); region.len()]);
        graph.order_registers(region, replaces);
        graph.order_memory(region);
        graph.order_branches(region);
        for (index, inst) in region.iter().enumerate().rev() {
            let through = |&(next, delay): &(usize, u32)| delay + graph.0[next].height;
            let longest = graph.0[index].successors.iter().map(through).max();
            let own = if inst.results.is_empty() {
                0
            } else {
                inst.latency()
            };
            graph.0[index].height = longest.unwrap_or(0).max(own);
        }
        graph
    }

    /// Raises the heights to what they are if the busier pipe issues its instructions in `order`.
    /// The other pipe then works first for those that are due first.
    pub fn weigh_busier_pipe(&mut self, region: &[Inst], order: &[usize]) {
        let pipe = |index: usize| region[index].class().map(Class::pipe);
        let count = |wanted| {
            order
                .iter()
                .filter(|&&index| pipe(index) == Some(wanted))
                .count()
        };
        let busier = if count(Pipe::Even) >= count(Pipe::Odd) {
            Pipe::Even
        } else {
            Pipe::Odd
        };
        let mut queue = 0;
        for &index in order.iter().rev() {
            let through = |&(next, delay): &(usize, u32)| delay + self.0[next].height;
            let mut height = self.0[index]
                .successors
                .iter()
                .map(through)
                .fold(self.0[index].height, u32::max);
            if pipe(index) == Some(busier) {
                height = height.max(queue + 1);
                queue = height;
            }
            self.0[index].height = height;
        }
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
                        || inst.opcode == Opcode::Return && source == abi::LINK;
                    let lead = if is_target { Class::Hint.latency() } else { 0 };
                    // A call or return need not wait for what it only passes on.
                    let is_passed = !is_target && inst.arguments().contains(&source);
                    let delay = region[writer].latency() + lead;
                    self.add(writer, index, if is_passed { 0 } else { delay });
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

    /// Nothing sinks below a branch, and only what is harmless rises above one.
    fn order_branches(&mut self, region: &[Inst]) {
        let (mut start, mut segment) = (0, 0);
        for (index, inst) in region.iter().enumerate() {
            self.0[index].segment = segment;
            if start > 0 && !may_speculate(inst) {
                self.add(start - 1, index, 0);
            }
            if inst.opcode == Opcode::Branch || index + 1 == region.len() {
                (start..index).for_each(|earlier| self.add(earlier, index, 0));
                (start, segment) = (index + 1, segment + 1);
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
                            if conflicts || place.volatile || other.volatile {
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
}

/// Whether it costs nothing to run `inst` in an idle slot when its result may not be wanted. No
/// load can fault. What reads the stack pointer stays, or the prologue would have to rise with it.
fn may_speculate(inst: &Inst) -> bool {
    matches!(inst.results[..], [result] if result.is_virtual())
        && !inst.has_side_effect()
        && !inst.sources.contains(&abi::STACK)
        && inst.class() != Some(Class::Double)
}
